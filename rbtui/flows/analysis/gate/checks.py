"""The CI gate: a candidate passes only on what has been shown, never on what is unknown."""

import functools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from rbtui.core.analysis.gate import Objection, objections
from rbtui.core.analysis.sections import ListItem, Section
from rbtui.core.records import claim_of
from rbtui.core.scoring import columns
from rbtui.core.scoring.bootstrap import ROUNDING
from rbtui.core.scoring.metrics import Estimate
from rbtui.core.text import counted
from rbtui.flows.analysis.compare import (
    NOISE,
    RECALL,
    HeadToHead,
    in_a_sentence,
    paired,
    significance_sentence,
)
from rbtui.flows.analysis.gate.lost import Lost, lost_findings
from rbtui.flows.analysis.set_analysis import row_of
from rbtui.flows.scoring.case_cache import CaseCache


class Threshold(NamedTuple):
    column: str
    limit: float
    at_least: bool

    def is_met(self, figure: Estimate) -> bool:
        """By every outcome of what is pending."""
        if figure.low is None or figure.high is None:
            return False
        margin = figure.low - self.limit if self.at_least else self.limit - figure.high
        return margin >= -ROUNDING


class GateResult(NamedTuple):
    pairing: HeadToHead
    failures: list[str]  # why the candidate, A, may not replace the baseline, B
    lost: list[Lost] | None  # None unless that was asked

    def lines(self) -> list[str]:
        a, b = self.pairing.a, self.pairing.b
        passed = f"Gate passed: {a} shows no significant regression from {b}."
        return [f"Gate failed: {failure}" for failure in self.failures] or [passed]

    def section(self) -> Section:
        if not self.failures:
            return Section("Gate passed", self.lines())
        return Section("Gate failed", items=list(map(ListItem, self.failures)))

    def as_json(self) -> dict[str, Any]:
        lost = None if self.lost is None else [one.as_json(self.pairing.a) for one in self.lost]
        return {"passed": not self.failures, "failures": self.failures, "lost": lost}


def run_gate(
    cache: CaseCache,
    pairing: HeadToHead,
    thresholds: Iterable[Threshold] = (),
    no_lost: str | None = None,
) -> GateResult:
    """`no_lost` is the least severity of a golden finding that the candidate may not lose."""
    failures = _on_figures(cache, pairing, thresholds)
    if no_lost is None:
        return GateResult(pairing, failures, None)
    identical_on = functools.cache(lambda key: _are_identical(cache, pairing, {key}))
    lost = list(lost_findings(cache, pairing, no_lost, identical_on))
    failures += [one.sentence(pairing.a, pairing.b) for one in lost]
    return GateResult(pairing, failures, lost)


def _on_figures(
    cache: CaseCache, pairing: HeadToHead, thresholds: Iterable[Threshold]
) -> list[str]:
    board = pairing.board
    failures = list(_unranked(pairing))
    drawn, keys = paired(board, pairing.a, pairing.b)
    place = drawn.agents.index
    found = objections(drawn.bootstrap, place(pairing.a), place(pairing.b), board.view.rank_by)
    if found and not _are_identical(cache, pairing, keys):
        failures += [_sentence(pairing, objection) for objection in found]
    for threshold in thresholds:
        column, figure = threshold.column, row_of(board, pairing.a).metrics[threshold.column]
        if not threshold.is_met(figure):
            failures.append(
                f"{pairing.a}'s {in_a_sentence(column, board.view.beta)} is "
                f"{columns.written(column, figure)}, and must be at "
                f"{'least' if threshold.at_least else 'most'} "
                f"{columns.figure(column, threshold.limit)}."
            )
    return list(dict.fromkeys(failures))


def _unranked(pairing: HeadToHead) -> Iterator[str]:
    """The baseline too: on a PR that it lacks, the candidate is compared with nothing."""
    for row in (row_of(pairing.board, agent) for agent in (pairing.a, pairing.b)):
        if row.missing_reviews:
            yield f"{row.agent} has {counted(row.missing_reviews, 'failed or missing review')}."
        elif not row.complete:
            yield f"{row.agent} is unranked. `rbtui score` says why, and what to do."


def _are_identical(cache: CaseCache, pairing: HeadToHead, keys: set[str]) -> bool:
    """Whether both said the same on every PR, and it counts the same, whatever is pending.

    Rounds are compared in proportion, so that one round equals three that repeat it.
    """
    board = pairing.board
    ours, theirs = (row_of(board, agent).runs for agent in (pairing.a, pairing.b))
    for place, summary in enumerate(board.prs):
        if summary.pr.key not in keys:
            continue
        reviews = cache.case(summary.pr.key).reviews
        balance: Counter[object] = Counter()
        for runs, weight in ((ours, len(theirs)), (theirs, -len(ours))):
            for run in runs:
                claims = Counter(map(claim_of, reviews[run].findings))
                counts = board.counts.array[..., board.runs.index(run), place]
                balance[frozenset(claims.items()), tuple(counts.flat)] += weight
        if any(balance.values()):
            return False
    return True


def _sentence(pairing: HeadToHead, objection: Objection) -> str:
    reason, column, ours, theirs, prs = objection
    what = in_a_sentence(column, pairing.board.view.beta)
    if reason != "too few":
        said = significance_sentence(reason, pairing.a, pairing.b, what)
    else:
        said = (
            f"On {what}, {pairing.a} has {columns.written(column, ours)} and {pairing.b} has "
            f"{columns.written(column, theirs)}. With {counted(prs, 'PR')} to go by, there are too "
            f"few to rule out a large {'rise' if columns.lower_is_better(column) else 'drop'}."
        )
    if reason == "pending" and pairing.board.needs_judging:
        said += f" Run `rbtui judge --judge {pairing.board.judge.name}`."
    if column not in (pairing.board.view.rank_by, RECALL, NOISE):
        said += " That figure stands in for false alarms, which wait for labels."
    return said
