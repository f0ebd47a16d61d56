"""The CI gate: a candidate passes only on what has been shown, never on what is unknown."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rbtui.core.analysis.gate import Objection, objections
from rbtui.core.scoring import columns
from rbtui.core.scoring.metrics import Estimate
from rbtui.core.text import counted
from rbtui.flows.analysis.compare import (
    NOISE,
    RECALL,
    HeadToHead,
    in_a_sentence,
    paired,
    verdict_sentence,
)
from rbtui.flows.analysis.set_analysis import row_of
from rbtui.flows.scoring.case_cache import CaseCache

_ROUNDING = 1e-9


class Threshold(NamedTuple):
    column: str
    limit: float
    at_least: bool

    def is_met(self, figure: Estimate) -> bool:
        """By every outcome of what is pending."""
        if figure.low is None or figure.high is None:
            return False
        margin = figure.low - self.limit if self.at_least else self.limit - figure.high
        return margin >= -_ROUNDING


def gate_failures(
    cache: CaseCache, duel: HeadToHead, thresholds: Iterable[Threshold] = ()
) -> list[str]:
    """Why the candidate, A, may not replace the baseline, B. Empty when it may."""
    board = duel.board
    failures = list(_unranked(duel))
    drawn, keys = paired(board, duel.a, duel.b)
    place = drawn.agents.index
    found = objections(drawn.bootstrap, place(duel.a), place(duel.b), board.view.rank_by)
    if found and not _are_identical(cache, duel, keys):
        failures += [_sentence(duel, objection) for objection in found]
    for threshold in thresholds:
        column, figure = threshold.column, row_of(board, duel.a).metrics[threshold.column]
        if not threshold.is_met(figure):
            failures.append(
                f"{duel.a}'s {in_a_sentence(column, board.view.beta)} is "
                f"{columns.written(column, figure)}, and must be at "
                f"{'least' if threshold.at_least else 'most'} "
                f"{columns.figure(column, threshold.limit)}."
            )
    return list(dict.fromkeys(failures))


def _unranked(duel: HeadToHead) -> Iterator[str]:
    """The baseline too: on a PR that it lacks, the candidate is compared with nothing."""
    for row in (row_of(duel.board, agent) for agent in (duel.a, duel.b)):
        if row.missing_reviews:
            yield f"{row.agent} has {counted(row.missing_reviews, 'failed or missing review')}."
        elif not row.complete:
            yield f"{row.agent} is unranked. `rbtui score` says why, and what to do."


def _are_identical(cache: CaseCache, duel: HeadToHead, keys: set[str]) -> bool:
    """Whether both said the same on every PR, and it counts the same, whatever is pending.

    Rounds are compared in proportion, so that one round equals three that repeat it.
    """
    board = duel.board
    ours, theirs = (row_of(board, agent).runs for agent in (duel.a, duel.b))
    for place, summary in enumerate(board.prs):
        if summary.pr.key not in keys:
            continue
        reviews = cache.case(summary.pr.key).reviews
        balance: Counter[object] = Counter()
        for runs, weight in ((ours, len(theirs)), (theirs, -len(ours))):
            for run in runs:
                claims = Counter(
                    (f.file, f.start_line, f.end_line, f.message, f.rule)
                    for f in reviews[run].findings
                )
                counts = board.counts.array[..., board.runs.index(run), place]
                balance[frozenset(claims.items()), tuple(counts.flat)] += weight
        if any(balance.values()):
            return False
    return True


def _sentence(duel: HeadToHead, objection: Objection) -> str:
    reason, column, ours, theirs, prs = objection
    what = in_a_sentence(column, duel.board.view.beta)
    if reason != "too few":
        said = verdict_sentence(reason, duel.a, duel.b, what)
    else:
        said = (
            f"On {what}, {duel.a} has {columns.written(column, ours)} and {duel.b} has "
            f"{columns.written(column, theirs)}. With {counted(prs, 'PR')} to go by, there are too "
            f"few to rule out a large {'rise' if columns.lower_is_better(column) else 'drop'}."
        )
    if column not in (duel.board.view.rank_by, RECALL, NOISE):
        said += " That figure stands in for false alarms, which wait for labels."
    return said
