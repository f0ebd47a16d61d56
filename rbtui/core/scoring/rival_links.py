"""A finding is usually about one issue, so an unsure link gives way to a much stronger one.

This is applied when a case is read, and never stored, so that it follows the golden set as it
stands, whatever was judged first.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from rbtui.core.judgments import LEAST_UNSURE, Comparison
from rbtui.core.records import Finding, Review, comparable

Key = TypeVar("Key")
Answers = Mapping[str, Mapping[str, Comparison]]  # by finding id, then golden id

_WAITING = Comparison(None, reason="It is unsure, and waits for the finding's other pairs.")


def without_weak_links(answers: Mapping[Key, Comparison]) -> dict[Key, Comparison]:
    """One finding's answers. An unsure link's odds fall by the ratio of the strongest link's."""
    strongest = max((a.probability or 0.0 for a in answers.values() if a.linked), default=0.0)
    return {key: _beside(answer, strongest) for key, answer in answers.items()}


def _beside(answer: Comparison, strongest: float) -> Comparison:
    if not (answer.linked and answer.unsure and answer.probability):
        return answer
    odds = (answer.probability / (1 - answer.probability)) ** 2 * (1 - strongest) / strongest
    if odds >= 1 or answer.probability == strongest:
        return answer
    # It stays unsure, so that triage still offers it.
    reason = (
        f"{answer.reason} That alone gives {answer.probability:.0%}, but it fits another golden "
        f"finding better, at {strongest:.0%}."
    )
    return Comparison(False, max(LEAST_UNSURE, round(odds / (1 + odds), 4)), reason.lstrip())


def weigh_rival_links(
    answers: Answers, reviews: Iterable[Review], golden: Sequence[Finding]
) -> Answers:
    """A PR's answers, where only the given golden findings compete."""
    weighed = dict(answers)
    for finding in (finding for review in reviews for finding in review.findings):
        own = answers.get(finding.id, {})
        if weak := [id_ for id_, answer in own.items() if answer.linked and answer.unsure]:
            rivals = [one.id for one in golden if comparable(finding, one)]
            weighed[finding.id] = {**own, **_weighed(own, weak, rivals)}
    return weighed


def _weighed(
    own: Mapping[str, Comparison], weak: Collection[str], rivals: Sequence[str]
) -> Mapping[str, Comparison]:
    if all(id_ in own and own[id_].linked is not None for id_ in rivals):
        return without_weak_links({id_: own[id_] for id_ in rivals})
    return dict.fromkeys(weak, _WAITING)
