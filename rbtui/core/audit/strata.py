"""The groups from which questions are drawn: by their kind, and by what the judge believes."""

from typing import Literal, NamedTuple, TypeAlias

QuestionKind: TypeAlias = Literal["validity", "match"]


class Stratum(NamedTuple):
    """`prior` is Beta(yes, no) for the share of yes. It shapes intervals, and never an estimate.

    It leans the judge's way by no more than one answer would, so that a bad judge is found out.
    A known false golden finding is seldom repeated, and its prior says so.
    """

    kind: QuestionKind
    prior: tuple[float, float]
    guess: float  # the share of yes until somebody has answered
    golden_is_true: bool = True


_EVEN, _LIKELY, _UNLIKELY = (0.5, 0.5), (1.5, 0.5), (0.5, 1.5)
STRATA = (
    Stratum("validity", _EVEN, 0.5),
    Stratum("validity", _EVEN, 0.5),
    Stratum("validity", _LIKELY, 1.0),
    Stratum("validity", _UNLIKELY, 0.0),
    Stratum("match", _LIKELY, 1.0),
    Stratum("match", _EVEN, 0.5),
    Stratum("match", _UNLIKELY, 0.0),
    Stratum("match", _LIKELY, 1.0, golden_is_true=False),
    Stratum("match", _EVEN, 0.5, golden_is_true=False),
    Stratum("match", (0.5, 4.5), 0.0, golden_is_true=False),
)
# NEAR is a finding that the judge links, or nearly links, and that is unmatched all the same.
UNLABELLED, NEAR, LABELLED_TRUE, LABELLED_FALSE, COVERED, UNSURE, NOT_COVERED = range(7)
FALSE_GOLDEN = 3  # added to the last three
