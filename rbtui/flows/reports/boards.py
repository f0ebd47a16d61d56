"""A leaderboard for every choice that a report's reader can make.

The page only swaps them, so its figures come from the same code as the command line's.
"""

from collections.abc import Iterator

from rbtui.core.progress import Flow, Progress
from rbtui.core.scoring import columns
from rbtui.core.scoring.metrics import COLUMNS, PER_PR
from rbtui.core.text import counted
from rbtui.flows.analysis.board_table import written_checked, written_rank, written_spread
from rbtui.flows.analysis.compare import NOISE, RECALL
from rbtui.flows.analysis.conclusion import conclude, noise_is_known
from rbtui.flows.analysis.publish import Approvals
from rbtui.flows.analysis.sensitivity import betas_with, under_betas
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.intervals import Intervals, intervals
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.scoring.score_rows import ScoreRow
from rbtui.flows.scoring.slices import Breakdowns, breakdown
from rbtui.formats.reports.model import Board, BoardRow, Chart, ChartMark


def reader_boards(
    cache: CaseCache, board: Leaderboard, by_facet: Breakdowns, known: Approvals
) -> Flow[list[Board]]:
    """The board as it is comes first."""
    parts = list(_slices(cache, board, by_facet))
    other_betas = [beta for beta in betas_with(board.view.beta) if beta != board.view.beta]
    boards = []
    for done, (severity, category, part) in enumerate(parts):
        yield Progress("Scoring each slice", done, len(parts))
        drawn = intervals(part)
        boards.append(_board(drawn, known, severity, category))
        for varied in under_betas(part, other_betas):
            boards.append(_board(drawn.for_board(varied), known, severity, category))
    return boards


def _slices(
    cache: CaseCache, board: Leaderboard, by_facet: Breakdowns
) -> Iterator[tuple[str, str, Leaderboard]]:
    for severity, part in {"": board, **by_facet["severity"]}.items():
        categories = breakdown(cache, part, "category") if severity else by_facet["category"]
        for category, smaller in {"": part, **categories}.items():
            yield severity, category, smaller


def _board(drawn: Intervals, known: Approvals, severity: str, category: str) -> Board:
    board, conclusion = drawn.board, conclude(drawn)
    view, leaders = board.view, conclusion.leaders
    noise = [NOISE] if noise_is_known(board.rows) else []
    charted = list(dict.fromkeys([view.rank_by, RECALL, *noise, "hit_rate", "findings_per_pr"]))[:3]
    charts = {
        column: _chart(drawn, column, leaders) for column in {*charted, RECALL, "findings_per_pr"}
    }
    golden = counted(board.golden_tp_count, "true golden finding")
    return Board(
        severity=severity,
        category=category,
        beta=f"{view.beta:g}",
        headline=conclusion.headline,
        counts=f"{golden} in {counted(len(board.prs), 'PR')}",
        rank_by=view.rank_by,
        rows=[_board_row(drawn, known, row, row.agent in leaders) for row in board.rows],
        charts=[charts[column] for column in charted],
        trade_off=(charts["findings_per_pr"], charts[RECALL]),
        warnings=board.warnings,
    )


def _board_row(drawn: Intervals, known: Approvals, row: ScoreRow, leads: bool) -> BoardRow:
    board, tried = drawn.board, known.configurations_tried(row.agent)
    about = [counted(len(row.runs), "round"), known.state(row.agent)]
    return BoardRow(
        rank=written_rank(drawn, row),
        agent=row.title,
        about=" · ".join(about + ([f"{tried} tried"] if tried > 1 else [])),
        cells={column: board.cell(row, column) for column in COLUMNS},
        interval=drawn.written(row.agent, board.view.rank_by),
        spread=written_spread(row, board.view.rank_by),
        pending=row.pending_count,
        checked=written_checked(row),
        leads=leads,
    )


def _chart(drawn: Intervals, column: str, leaders: tuple[str, ...]) -> Chart:
    board = drawn.board
    marks = [
        ChartMark(
            row.title,
            row.metrics[column],
            board.cell(row, column),
            drawn.of(row.agent, column),
            tuple(r.value for r in row.by_round[column] if r.value is not None)
            * (len(row.runs) > 1),
            row.agent in leaders,
        )
        for row in board.rows
    ]
    title = columns.title(column, board.view.beta)
    return Chart(title, columns.MEANINGS[column], column not in PER_PR, tuple(marks))
