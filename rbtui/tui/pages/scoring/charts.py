"""The plot of all agents, beside the selected one's heat map."""

from textual.app import ComposeResult
from textual.containers import Horizontal

from rbtui.core.scoring import columns
from rbtui.flows.analysis.choice import standings
from rbtui.flows.analysis.short_table import FRONT_MARK
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.explain import recall_by_kind
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.scoring.score_rows import ScoreRow
from rbtui.tui.widgets.heat_map import HeatMap
from rbtui.tui.widgets.plot import PENDING_POINT, Plot, Point


class Charts(Horizontal):
    def __init__(self) -> None:
        super().__init__(id="charts")
        self.heat, self._plot = HeatMap(id="heat"), Plot(id="plot")
        self._heat_of: object = None

    def compose(self) -> ComposeResult:
        yield self._plot
        yield self.heat

    def show(self, cache: CaseCache, board: Leaderboard, row: ScoreRow) -> None:
        rounds = f" over {len(row.runs)} rounds" if len(row.runs) > 1 else ""
        self.heat.entitle(
            f"{row.agent}'s recall", f"micro{rounds}", "no filter" * bool(board.view.filters)
        )
        # It depends on neither the slice nor the ranking, only on the agent and the PRs' data.
        if self._heat_of != (heat_of := (row.agent, board.prs)):
            self._heat_of = heat_of
            self.heat.show_cells(recall_by_kind(cache, board, row))
        if board.precision_by_construction and not board.view.rank_by.startswith("augmented"):
            self._show_front(board, row)
        else:
            self._show_precision(board, row)

    def _show_front(self, board: Leaderboard, selected: ScoreRow) -> None:
        points = [
            Point(
                s.row.title,
                s.to_read,
                s.caught / board.golden_tp_count,
                s.row.counts["golden_covered_count"].pending,
                s.row is selected,
                s.on_front,
            )
            for s in standings(board)
        ]
        self._plot.entitle("Recall (micro)", f"{FRONT_MARK} unbeaten on both", _pending(points))
        self._plot.show_front(points)

    def _show_precision(self, board: Leaderboard, selected: ScoreRow) -> None:
        family = "augmented" if board.view.rank_by.startswith("augmented") else "grounded"
        points = []
        for row in board.rows:
            recall, precision = (row.metrics[f"{family}_{of}"] for of in ("recall", "precision"))
            if recall.low is not None and precision.low is not None:
                pending = recall.pending or precision.pending
                points.append(Point(row.title, recall.low, precision.low, pending, row is selected))
        lines = f"lines of equal F{board.view.beta:g}"
        self._plot.entitle(columns.title(f"{family}_precision"), _pending(points), lines)
        self._plot.show_precision(points, board.view.beta)


def _pending(points: list[Point]) -> str:
    return f"{PENDING_POINT} at least" if any(point.pending for point in points) else ""
