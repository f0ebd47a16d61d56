"""What two findings have in common, as numbers. Every measure is the same in either order."""

import math
from itertools import starmap
from typing import NamedTuple

from rbtui.core.records import Finding, comparable
from rbtui.judge.matchers.terms import FindingTerms, Passage

Evidence = dict[str, float]

# It takes about this many words to state an issue. A finding with fewer, such as "null check",
# is not fully answered just because a longer one uses them.
LEAST_MASS = 4.0


class Distance(NamedTuple):
    gap: int  # lines from one range to the other; 0 if they overlap
    span: int = 1  # lines in the longer range


class Overlap(NamedTuple):
    """The passage of each finding that is most like the other, and the terms they share."""

    first: Passage
    second: Passage
    shared: dict[str, float]


def closest_passages(first: FindingTerms, second: FindingTerms) -> Overlap:
    """A long finding may raise several points, so it is judged by its best passage.

    One of the two is always a whole finding or its opening. Two later passages that agree are
    more often a stock footer than an issue.
    """
    if len(first.passages) == len(second.passages) == 1:
        return _overlap(first.passages[0], second.passages[0])
    choices = [(one, other) for one in first.passages[:2] for other in second.passages]
    choices += [(one, other) for one in first.passages[2:] for other in second.passages[:2]]
    return max(starmap(_overlap, choices), key=_cosine)


def _overlap(one: Passage, other: Passage) -> Overlap:
    ours, theirs = one.weights, other.weights
    return Overlap(one, other, {t: ours[t] * theirs[t] for t in ours.keys() & theirs.keys()})


def _cosine(overlap: Overlap) -> tuple[float, float]:
    """Of two that are equally close, the longer is the better evidence."""
    mass = overlap.first.mass * overlap.second.mass
    return math.fsum(overlap.shared.values()) / math.sqrt(mass), mass


def word_evidence(first: FindingTerms, second: FindingTerms, overlap: Overlap) -> Evidence:
    one, other, shared = overlap
    common = math.fsum(shared.values())
    lighter, heavier = sorted((one.mass, other.mass))
    of_heavier = math.sqrt(common / heavier)
    of_lighter = math.sqrt(common / max(lighter, min(heavier, LEAST_MASS)))
    return {
        "words": (of_heavier + of_lighter) / 2,
        "sameness": of_heavier,
        "shared_names": math.log1p(len(one.names & other.names)),
        "own_names": math.log1p(min(len(one.names - other.names), len(other.names - one.names))),
        "passages": math.log(len(first.passages) * len(second.passages)),
    }


def distance(first: Finding, second: Finding) -> Distance | None:
    """None unless both have lines in one file."""
    ours, theirs = line_range(first), line_range(second)
    if not (ours and theirs and comparable(first, second)):
        return None
    return Distance(gap(ours, theirs), span=1 + max(ours[1] - ours[0], theirs[1] - theirs[0]))


def line_range(finding: Finding) -> tuple[int, int] | None:
    """Its first and last line, if it has a file and lines."""
    if not finding.file or finding.start_line is None:
        return None
    return finding.start_line, max(finding.start_line, finding.end_line or 0)


def gap(ours: tuple[int, int], theirs: tuple[int, int]) -> int:
    return max(0, ours[0] - theirs[1], theirs[0] - ours[1])
