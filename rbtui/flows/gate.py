"""The CI gate: a candidate passes only on what has been shown, never on what is unknown."""

from collections.abc import Iterable
from typing import NamedTuple

from rbtui.core import columns
from rbtui.core.metrics import Estimate
from rbtui.core.text import counted
from rbtui.flows.compare import HeadToHead, in_a_sentence
from rbtui.flows.study import row_of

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


def gate_failures(duel: HeadToHead, thresholds: Iterable[Threshold] = ()) -> list[str]:
    """Why the candidate, A, may not replace the baseline, B. Empty when it may."""
    board = duel.board
    row = row_of(board, duel.a)
    failures = []
    if row.missing_reviews:
        failures.append(f"{duel.a} has {counted(row.missing_reviews, 'failed or missing review')}.")
    for question in ("ranking", "recall", "noise"):
        verdict = duel.measures[question].difference.verdict
        # Most judges label no unmatched findings, so pending noise alone would fail every run.
        if verdict == "worse" or (verdict in ("pending", "undefined") and question != "noise"):
            failures.append(duel.sentence(question))
    for threshold in thresholds:
        column, figure = threshold.column, row.metrics[threshold.column]
        if not threshold.is_met(figure):
            failures.append(
                f"{duel.a}'s {in_a_sentence(column, board.view.beta)} is "
                f"{columns.written(column, figure)}, and must be at "
                f"{'least' if threshold.at_least else 'most'} "
                f"{columns.figure(column, threshold.limit)}."
            )
    return list(dict.fromkeys(failures))
