"""The figure that decides which reviewer to take, and each reviewer's standing on it."""

from dataclasses import dataclass
from typing import NamedTuple

from rbtui.core.analysis.front import pareto_front
from rbtui.core.analysis.minutes import Minutes, minutes_saved, minutes_saved_so_far
from rbtui.core.scoring import columns
from rbtui.core.scoring.bootstrap import Resampled, resample_weights
from rbtui.core.scoring.counts import Counts, Floats
from rbtui.core.scoring.metrics import Bounds, Estimate, mean_of_rounds
from rbtui.flows.scoring.estimates import ColumnFigure
from rbtui.flows.scoring.intervals import Intervals
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.scoring.score_rows import ScoreRow

MINUTES = "minutes_saved_per_pr"


@dataclass(frozen=True, slots=True)
class Basis(ColumnFigure):
    """What the choice is made by: a column of the leaderboard, or MINUTES."""

    minutes: Minutes

    @property
    def by_minutes(self) -> bool:
        return self.column == MINUTES

    @property
    def lower_is_better(self) -> bool:
        return not self.by_minutes and columns.lower_is_better(self.column)

    @property
    def title(self) -> str:
        return "Minutes saved per PR" if self.by_minutes else columns.title(self.column, self.beta)

    def rounds(self, counts: Counts, weights: Floats | None = None) -> Bounds:
        """The figure of each run, as [run, weighting], like `score_rounds`."""
        if self.by_minutes:
            return minutes_saved(counts, self.minutes, weights)
        return ColumnFigure.rounds(self, counts, weights)


def basis_of(board: Leaderboard) -> Basis:
    view = board.view
    if board.chosen_by_minutes:
        return Basis(MINUTES, 1.0, False, board.minutes)  # no β or average bears on them
    return Basis(view.rank_by, view.beta, view.micro, board.minutes)


class Standing(NamedTuple):
    """One reviewer, by what is known so far."""

    row: ScoreRow
    figure: Estimate  # minutes are one figure even while findings are pending
    possible: Estimate  # every outcome of what is pending
    caught: float  # the least that an average round caught
    to_read: float  # the most findings for each PR
    on_front: bool  # of recall against findings to read, among the ranked

    @property
    def agent(self) -> str:
        return self.row.agent

    @property
    def ranked(self) -> bool:
        return self.row.complete and self.figure.low is not None


def standings(board: Leaderboard) -> list[Standing]:
    """The best first, and those that are not ranked last. It draws no resamples."""
    basis, rows = basis_of(board), board.rows
    points = {
        row.agent: (
            (row.counts["golden_covered_count"].low or 0) / len(row.runs),
            round(row.metrics["findings_per_pr"].high or 0, 9),
        )
        for row in rows
    }
    front = pareto_front({row.agent: points[row.agent] for row in rows if row.complete})
    if basis.by_minutes:
        membership = board.membership([row.agent for row in rows])
        figures, possible = (
            mean_of_rounds(of(board.counts, basis.minutes), membership).estimates()[0]
            for of in (minutes_saved_so_far, minutes_saved)
        )
    else:
        figures = possible = [row.metrics[basis.column] for row in rows]
    found = [
        Standing(row, figure, span, *points[row.agent], row.agent in front)
        for row, figure, span in zip(rows, figures, possible, strict=True)
    ]
    return sorted(found, key=_by_minutes) if basis.by_minutes else found


def _by_minutes(standing: Standing) -> tuple[bool, float, float]:
    return not standing.ranked, -round(standing.figure.low or 0, 9), standing.to_read


def resampled_minutes(drawn: Intervals) -> Resampled:
    """The minutes saved so far, under the resamples of the leaderboard's own intervals."""
    counts, membership = drawn.bootstrap.counts, drawn.bootstrap.membership
    weights = resample_weights(counts.array.shape[-1])
    rounds = minutes_saved_so_far(counts, drawn.board.minutes, weights)
    prs = drawn.bootstrap.prs_with("review_count")
    return Resampled(None, mean_of_rounds(rounds, membership), prs)
