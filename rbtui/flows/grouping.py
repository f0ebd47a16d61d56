"""Gathers findings that report one issue."""

from collections.abc import Sequence
from itertools import combinations

from rbtui.core.progress import Flow, Progress, finish
from rbtui.core.records import Finding, PullRequest, comparable
from rbtui.judge.base import Judge


def group_same_issue(
    judge: Judge, pr: PullRequest, findings: Sequence[Finding]
) -> list[list[Finding]]:
    return finish(grouping(judge, pr, findings))


def grouping(
    judge: Judge, pr: PullRequest, findings: Sequence[Finding]
) -> Flow[list[list[Finding]]]:
    """Every finding in exactly one group. Groups and their members keep the order given.

    The surest links are followed first, and two groups join only if most pairs across them
    link. So a finding that names two issues does not chain them, and no group spans two files.
    """
    pairs = [
        (first, second)
        for first, second in combinations(range(len(findings)), 2)
        if comparable(findings[first], findings[second])
    ]
    answers = judge.compare(pr, [(findings[second], findings[first]) for first, second in pairs])
    links, step = {}, Progress("Grouping")
    for pair, answer in zip(pairs, answers, strict=True):
        yield step
        if answer.linked:
            links[pair] = answer.probability or 1.0

    def belong_together(one: list[int], other: list[int]) -> bool:
        across = [(min(a, b), max(a, b)) for a in one for b in other]
        mostly_linked = 2 * sum(pair in links for pair in across) > len(across)
        return mostly_linked and all(comparable(findings[a], findings[b]) for a, b in across)

    group_of = [[index] for index in range(len(findings))]
    for first, second in sorted(links, key=lambda pair: -links[pair]):
        one, other = group_of[first], group_of[second]
        if one is not other and belong_together(one, other):
            joined = sorted(one + other)
            for index in joined:
                group_of[index] = joined
    return [
        [findings[member] for member in group]
        for index, group in enumerate(group_of)
        if group[0] == index
    ]
