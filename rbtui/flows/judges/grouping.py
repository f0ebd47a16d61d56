"""Gathers findings that report one issue."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import Protocol, TypeAlias

from rbtui.core.errors import RbtuiError
from rbtui.core.judgments import Comparison
from rbtui.core.progress import Flow, Progress, finish
from rbtui.core.records import Finding, PullRequest, RunKey, claim_of, normalise_path, split_agent
from rbtui.flows.judges.likely_pairs import likely_pairs

Pair: TypeAlias = tuple[int, int]
# What must have one value throughout a group, such as its file, and that value.
Marks: TypeAlias = dict[Hashable, Hashable]

ALL_PAIRS_UP_TO = 200  # findings in a PR; with more, only likely pairs are judged
# Then a sample of the pairs across two groups stands for all. It must show a clear majority, or
# chance would join loosely related groups one after another.
_SAMPLE, _SAMPLE_LINKS = 9, 7
_REFUSALS = 2  # after these, a group's weaker links to larger ones are not tried
_STEP = Progress("Grouping")


class Comparer(Protocol):
    """The part of a judge that grouping needs."""

    def compare(
        self, pr: PullRequest, pairs: Sequence[tuple[Finding, Finding]]
    ) -> Iterator[Comparison]: ...


@dataclass(slots=True)
class _Group:
    members: list[int] = field(default_factory=list)
    marks: Marks = field(default_factory=dict)
    refusals: int = 0


def group_same_issue(
    judge: Comparer,
    pr: PullRequest,
    findings: Sequence[Finding],
    runs: Sequence[RunKey | None] = (),
) -> list[list[Finding]]:
    return finish(grouping(judge, pr, findings, runs))


def grouping(
    judge: Comparer,
    pr: PullRequest,
    findings: Sequence[Finding],
    runs: Sequence[RunKey | None] = (),
) -> Flow[list[list[Finding]]]:
    """Every finding in exactly one group. Groups and their members keep the order given.

    The surest links are followed first, and two groups join only if most pairs across them
    link. So a finding that names two issues does not chain them. `runs` has each finding's run.
    """
    # The first finding with a claim stands for it. Groups hold its number once for each repeat.
    numbers: dict[Hashable, int] = {}
    claim_numbers = [numbers.setdefault(claim_of(finding), len(numbers)) for finding in findings]
    claims: list[Finding] = []
    group_of = [_Group() for _ in numbers]
    runs_of: list[set[RunKey]] = [set() for _ in numbers]
    for index, (number, finding) in enumerate(zip(claim_numbers, findings, strict=True)):
        if number == len(claims):
            claims.append(finding)
        group_of[number].members.append(number)
        run = runs[index] if runs else None
        group_of[number].marks |= _marks(finding, run)
        runs_of[number] |= {run} if run else set()

    def may_join(first: int, second: int) -> bool:
        ours, theirs = group_of[first].marks, group_of[second].marks
        return all(ours[mark] == theirs[mark] for mark in ours.keys() & theirs.keys())

    few = len(findings) <= ALL_PAIRS_UP_TO
    if few:
        pairs = [pair for pair in combinations(range(len(claims)), 2) if may_join(*pair)]
    else:
        pairs = likely_pairs(claims, may_join)
    links = _Links(judge, pr, claims, runs_of)
    yield from links.ask(pairs)

    refused = set()
    for first, second in links.surest_first():
        one, other = sorted((group_of[first], group_of[second]), key=lambda g: -len(g.members))
        attempt = one.members[0], len(one.members), other.members[0], len(other.members)
        if one is other or attempt in refused or not may_join(first, second):
            continue
        if not few and other.refusals >= _REFUSALS:
            continue
        total = len(one.members) * len(other.members)
        if few or total <= _SAMPLE:
            across, needed = list(product(one.members, other.members)), total // 2 + 1
        else:
            across, needed = _sample(one, other), _SAMPLE_LINKS
        if (yield from links.at_least(needed, [(min(pair), max(pair)) for pair in across])):
            one.members += other.members
            one.marks |= other.marks
            for number in other.members:
                group_of[number] = one
        else:
            refused.add(attempt)
            other.refusals += 1
    groups: dict[int, list[Finding]] = {}
    for number, finding in zip(claim_numbers, findings, strict=True):
        groups.setdefault(group_of[number].members[0], []).append(finding)
    return list(groups.values())


def _marks(finding: Finding, run: RunKey | None) -> Marks:
    """An issue lies in one file. A tool reports it under one rule, and once in a run.

    Two tools may name one issue differently, as S608 and B608, but not within one numbered
    series, as CVE-2099-1 and CVE-2099-2. One review that speaks of two lines means two things,
    however alike they read.
    """
    marks: Marks = {"file": normalise_path(finding.file)} if finding.file else {}
    if run and finding.start_line is not None:
        marks["line", run] = finding.start_line
    if rule := finding.rule:
        tools = {finding.producer, split_agent(run.agent)[0] if run else ""} - {""}
        marks |= {("tool", tool): rule for tool in tools}
        marks["series", re.sub(r"\d+", "0", rule)] = rule
        if run:
            marks[run] = claim_of(finding)
    return marks


def _sample(one: _Group, other: _Group) -> list[Pair]:
    """Pairs spread evenly over both groups."""
    width = len(other.members)
    total = len(one.members) * width
    cells = (divmod((2 * step + 1) * total // (2 * _SAMPLE), width) for step in range(_SAMPLE))
    return [(one.members[row], other.members[(column + row) % width]) for row, column in cells]


class _Links:
    """A judge's answers on pairs of findings, each asked for once."""

    def __init__(
        self,
        judge: Comparer,
        pr: PullRequest,
        findings: Sequence[Finding],
        runs: Sequence[set[RunKey]],
    ) -> None:
        self._judge = judge
        self._pr = pr
        self._findings = findings
        self._runs = runs  # that reported each finding
        self._strength: dict[Pair, float] = {}  # 0 if the pair does not link

    def ask(self, pairs: Sequence[Pair]) -> Flow[None]:
        questions = [(self._findings[second], self._findings[first]) for first, second in pairs]
        for pair, answer in zip(pairs, self._judge.compare(self._pr, questions), strict=True):
            yield _STEP
            if answer.linked is None:  # it would pass for "two issues", and so for a vote withheld
                raise RbtuiError(
                    f"The judge could not compare two findings of {self._pr.key}: {answer.reason}",
                    "Try again once it works, or choose another with --judge.",
                )
            # A review seldom says one thing twice, so there only a sure link counts.
            doubtful = answer.unsure and self._runs[pair[0]] & self._runs[pair[1]]
            linked = answer.linked and not doubtful
            self._strength[pair] = (answer.probability or 1.0) if linked else 0.0

    def surest_first(self) -> list[Pair]:
        """One rule in one place is surer than any likeness of words."""

        def turn(pair: Pair) -> tuple[bool, float, Pair]:
            one, other = (self._findings[index] for index in pair)
            same_alarm = one.rule and one.rule == other.rule and one.place == other.place
            return not same_alarm, -self._strength[pair], pair

        return sorted(filter(self._strength.get, self._strength), key=turn)

    def at_least(self, needed: int, pairs: Sequence[Pair]) -> Flow[bool]:
        """Whether so many of the pairs link. Asks only until that is certain."""
        left = len(pairs)
        for pair in sorted(pairs, key=lambda pair: pair not in self._strength):
            if not 0 < needed <= left:
                break
            if pair not in self._strength:
                yield from self.ask([pair])
            needed, left = needed - bool(self._strength[pair]), left - 1
        return needed <= 0
