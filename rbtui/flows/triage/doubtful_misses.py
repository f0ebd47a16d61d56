"""Misses that may be the judge's and not the reviewer's."""

from collections import defaultdict
from collections.abc import Iterable

from rbtui.core.records import Finding, RunKey, comparable
from rbtui.core.scoring.resolution import Evidence, ResolvedFinding
from rbtui.flows.scoring.cases import Case
from rbtui.judge.matchers.evidence import gap, line_range


def share_lines(first: Finding, second: Finding) -> bool:
    ours, theirs = line_range(first), line_range(second)
    return bool(ours and theirs and not gap(ours, theirs) and comparable(first, second))


def doubtful_misses(case: Case, run: RunKey) -> dict[int, list[ResolvedFinding]]:
    """For each true golden finding that a review missed, by index: its `possible_matches`."""
    review = case.resolved[run]
    compared = defaultdict(list)
    for resolved in review.findings:
        for index in case.resolver.comparable_with(resolved.finding):
            compared[index].append(resolved)
    return {
        index: found
        for index in sorted(compared)
        if review.covered[index] is False
        and (golden := case.golden[index].finding).label.valid
        and (found := possible_matches(case.evidence, compared[index], golden))
    }


def possible_matches(
    evidence: Evidence, compared: Iterable[ResolvedFinding], missed: Finding
) -> list[ResolvedFinding]:
    """The findings that may be a missed golden one, the likeliest first.

    They are on its lines, or the judge is unsure of them, and no person has ruled on the pair.
    """
    found = []
    for resolved in compared:
        answer = evidence.comparison(finding := resolved.finding, missed)
        near = (answer and answer.unsure) or share_lines(finding, missed)
        if near and not evidence.verdicts.get("link", finding.id, missed.id):
            found.append(((answer and answer.probability) or 0.0, resolved))
    return [one for _, one in sorted(found, key=lambda pair: -pair[0])]
