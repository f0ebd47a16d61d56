"""Misses that may be the judge's and not the reviewer's."""

from collections import defaultdict

from rbtui.core.records import Finding, RunKey
from rbtui.core.scoring.resolution import ResolvedFinding
from rbtui.flows.scoring.cases import Case
from rbtui.judge.matchers.evidence import distance


def share_lines(first: Finding, second: Finding) -> bool:
    apart = distance(first, second)
    return apart is not None and apart.gap == 0


def doubtful_misses(case: Case, run: RunKey) -> dict[int, list[ResolvedFinding]]:
    """For each true golden finding that a review missed, by index: its findings that may be it.

    They are on its lines, or the judge is unsure of them, and no person has ruled on the pair. The
    likeliest comes first.
    """
    review, evidence = case.resolved[run], case.evidence
    missed = {
        index: entry.finding
        for index, entry in enumerate(case.golden)
        if review.covered[index] is False and entry.finding.label.valid
    }
    found = defaultdict(list)
    for resolved in review.findings if missed else ():
        finding = resolved.finding
        for index in missed.keys() & case.resolver.comparable_with(finding):
            answer = evidence.comparison(finding, golden := missed[index])
            near = (answer and answer.unsure) or share_lines(finding, golden)
            if near and not evidence.verdicts.get("link", finding.id, golden.id):
                found[index].append(((answer and answer.probability) or 0.0, resolved))
    return {
        index: [one for _, one in sorted(found[index], key=lambda pair: -pair[0])]
        for index in sorted(found)
    }
