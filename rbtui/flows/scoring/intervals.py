"""A leaderboard's 95% intervals and ties."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rbtui.core.scoring import columns
from rbtui.core.scoring.bootstrap import Bootstrap, Difference, Interval
from rbtui.core.scoring.metrics import COLUMNS, Estimate
from rbtui.flows.scoring.results import Leaderboard

TIE_MARK = "≈"


@dataclass(frozen=True, slots=True)
class Intervals:
    board: Leaderboard
    agents: list[str]
    bootstrap: Bootstrap

    def figure(self, agent: str, column: str) -> Estimate:
        """Over the PRs that were resampled."""
        return self.bootstrap.of(column).figure(self.agents.index(agent))

    def of(self, agent: str, column: str) -> Interval | None:
        """None where the figure is undefined, fixed by construction, or rests on too few PRs."""
        if column == "grounded_precision" and self.board.precision_by_construction:
            return None
        return self.bootstrap.of(column).interval(self.agents.index(agent))

    def written(self, agent: str, column: str) -> str:
        """Such as '41.0–78.5'."""
        return written_interval(column, self.of(agent, column))

    def difference(self, first: str, second: str, column: str) -> Difference:
        place = self.agents.index
        return self.bootstrap.of(column).difference(place(first), place(second))

    def tied_with_above(self, agent: str) -> bool:
        """Whether the paired test cannot put this agent below the one ranked just above it."""
        ranked = [row.agent for row in self.board.rows if row.rank]
        if agent not in ranked[1:]:
            return False
        above = ranked[ranked.index(agent) - 1]
        return self.difference(above, agent, self.board.view.rank_by).significance != "better"

    def for_board(self, board: Leaderboard) -> "Intervals":
        """For a board that differs from this one only in β or in its ranking column."""
        return Intervals(board, self.agents, self.bootstrap.with_beta(board.view.beta))


def intervals(
    board: Leaderboard, agents: Sequence[str] | None = None, pr_keys: Collection[str] | None = None
) -> Intervals:
    """Of all its agents and PRs, or of some. Reads only the board, so any thread may call it."""
    names = sorted(set(agents or (row.agent for row in board.rows)))
    runs = [index for index, run in enumerate(board.runs) if run.agent in names]
    # In the order of their keys, so that the order in which PRs arrived changes nothing.
    keyed = sorted((summary.pr.key, index) for index, summary in enumerate(board.prs))
    prs = [index for key, index in keyed if pr_keys is None or key in pr_keys]
    counts, membership = board.counts.of_runs(runs).of_prs(prs), board.membership(names)[:, runs]
    view = board.view
    return Intervals(board, names, Bootstrap(counts, membership, view.beta, view.micro))


def written_interval(column: str, interval: Interval | None) -> str:
    if interval is None:
        return columns.UNDEFINED
    return "–".join(columns.figure(column, end) for end in interval)


def interval_json(drawn: Intervals, agent: str) -> dict[str, Interval | None]:
    return {column: drawn.of(agent, column) for column in COLUMNS}


def estimate_json(figures: Mapping[str, Estimate]) -> dict[str, Any]:
    """As in a leaderboard's row: a pending figure is null, and `bounds` holds its range."""
    bounds = {name: [figure.low, figure.high] for name, figure in figures.items() if figure.pending}
    return {**{name: figure.value for name, figure in figures.items()}, "bounds": bounds}
