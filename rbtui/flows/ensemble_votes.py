"""Counting the votes for each issue that several reviews of one PR report."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import cast

from rbtui.core.errors import RbtuiError
from rbtui.core.judgments import Comparison
from rbtui.core.records import Finding, PullRequest, Review, RunKey
from rbtui.flows.grouping import group_same_issue
from rbtui.judge.base import Judge


def elect(
    judge: Judge, pr: PullRequest, reviews: Sequence[Review], votes: int
) -> tuple[Finding, ...]:
    """Each issue with enough votes, in the words of the first voter that gave it a line."""
    run_of = {finding.id: review.run for review in reviews for finding in review.findings}
    findings = [finding for review in reviews for finding in review.findings]
    witness = _Witness(judge)
    elected = []
    for group in group_same_issue(cast(Judge, witness), pr, findings):
        for issue in _kept_apart(group, run_of, witness):
            voters = list(dict.fromkeys(run_of[finding.id].owner for finding in issue))
            if len(voters) >= votes:
                first = min(issue, key=lambda one: (not one.file, one.start_line is None))
                elected.append(replace(first, source={**first.source, "voters": voters}))
    return tuple(elected)


class _Witness:
    """Remembers a judge's answers. One that failed would count as a vote withheld, so it stops."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._likeness: dict[frozenset[str], float] = {}

    def compare(
        self, pr: PullRequest, pairs: Sequence[tuple[Finding, Finding]]
    ) -> Iterator[Comparison]:
        for (one, other), answer in zip(pairs, self._judge.compare(pr, pairs), strict=True):
            if answer.linked is None:
                raise RbtuiError(
                    f"The judge could not compare two findings of {pr.key}: {answer.reason}",
                    "Merge again once it works, or choose another with --judge.",
                )
            self._likeness[frozenset((one.id, other.id))] = answer.probability or answer.linked
            yield answer

    def nearest(self, finding: Finding, choices: Sequence[Finding]) -> Finding:
        def closeness(choice: Finding) -> tuple[bool, bool, float]:
            likeness = self._likeness.get(frozenset((finding.id, choice.id)), 0.0)
            return _alarm(choice) == _alarm(finding), choice.place == finding.place, likeness

        return max(choices, key=closeness)


def _alarm(finding: Finding) -> tuple[str | None, str]:
    return finding.rule, finding.place


def _kept_apart(
    group: list[Finding], run_of: Mapping[str, RunKey], witness: _Witness
) -> list[list[Finding]]:
    """A scanner's alarms under two rules, or in two places, are two issues, however alike."""
    alarms: dict[RunKey, dict[object, Finding]] = defaultdict(dict)
    for finding in group:
        if finding.rule:
            alarms[run_of[finding.id]].setdefault(_alarm(finding), finding)
    distinct = max((list(one.values()) for one in alarms.values()), key=len, default=[])
    if len(distinct) < 2:
        return [group]
    issues = defaultdict(list)
    for finding in group:
        issues[witness.nearest(finding, distinct).id].append(finding)
    return list(issues.values())
