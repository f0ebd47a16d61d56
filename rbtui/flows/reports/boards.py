"""A leaderboard for every choice that a report's reader can make.

The page only swaps them, so its figures come from the same code as the command line's.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rbtui.core.analysis.sections import Section
from rbtui.core.progress import Flow, Progress
from rbtui.core.scoring import columns
from rbtui.core.scoring.metrics import COLUMNS, PER_PR
from rbtui.core.text import counted
from rbtui.flows.analysis.board_table import (
    estimates_note,
    estimates_of,
    written_checked,
    written_rank,
    written_spread,
)
from rbtui.flows.analysis.choice import basis_of, standings
from rbtui.flows.analysis.combinations import best_combinations, combinations_section
from rbtui.flows.analysis.compare import NOISE, RECALL
from rbtui.flows.analysis.conclusion import conclude
from rbtui.flows.analysis.sensitivity import betas_with, under_betas
from rbtui.flows.analysis.versions.publish import Approvals
from rbtui.flows.reports.opening import hit_note, opening
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.estimates import Estimates
from rbtui.flows.scoring.intervals import Intervals, intervals
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.scoring.score_rows import ScoreRow, noise_is_known
from rbtui.flows.scoring.slices import Breakdowns, breakdown
from rbtui.formats.reports.model import (
    Board,
    BoardRow,
    Chart,
    ChartMark,
    TradeOff,
    TradeOffPoint,
    TrustPoint,
)


class Top(NamedTuple):
    """What the top of the page says beside the conclusion."""

    about_judge: Sequence[TrustPoint]
    caveats: Callable[[Leaderboard], list[str]]


class _ReaderSlice(NamedTuple):
    """What holds under every β."""

    severity: str
    category: str
    together: Section


def reader_boards(
    cache: CaseCache, board: Leaderboard, by_facet: Breakdowns, known: Approvals, top: Top
) -> Flow[list[Board]]:
    """The board as it is comes first."""
    parts = list(_slices(cache, board, by_facet))
    other_betas = [beta for beta in betas_with(board.view.beta) if beta != board.view.beta]
    boards = []
    for done, (severity, category, part) in enumerate(parts):
        yield Progress("Scoring each slice", done, len(parts))
        drawn = intervals(part)
        chosen = _ReaderSlice(
            severity, category, combinations_section(best_combinations(cache, part))
        )
        for each in (drawn, *map(drawn.for_board, under_betas(part, other_betas))):
            boards.append(_board(each, known, top, chosen))
    return boards


def _slices(
    cache: CaseCache, board: Leaderboard, by_facet: Breakdowns
) -> Iterator[tuple[str, str, Leaderboard]]:
    for severity, part in {"": board, **by_facet["severity"]}.items():
        categories = breakdown(cache, part, "category") if severity else by_facet["category"]
        for category, smaller in {"": part, **categories}.items():
            yield severity, category, smaller


def _board(drawn: Intervals, known: Approvals, top: Top, chosen: _ReaderSlice) -> Board:
    board, conclusion, sample = drawn.board, conclude(drawn), Estimates(drawn.board)
    view, leaders = board.view, conclusion.leaders
    noise = [NOISE] if noise_is_known(board.rows) else []
    # An F that is only recall again would add no chart.
    ranking = [] if basis_of(board).by_minutes else [view.rank_by]
    charted = list(dict.fromkeys([*ranking, RECALL, *noise, "hit_rate", "findings_per_pr"]))[:3]
    return Board(
        severity=chosen.severity,
        category=chosen.category,
        beta=f"{view.beta:g}",
        opening=opening(board, conclusion, top.about_judge),
        caveats=top.caveats(board),
        average=_average(board),
        rank_by=view.rank_by,
        rows=[_board_row(drawn, sample, known, row, row.agent in leaders) for row in board.rows],
        charts=[_chart(drawn, column, leaders) for column in charted],
        trade_off=_trade_off(board, leaders),
        notes=hit_note(board),
        estimates_note=estimates_note(sample) if sample else "",
        together=chosen.together,
    )


def _average(board: Leaderboard) -> str:
    return "micro" if board.view.micro else "macro"


def _board_row(
    drawn: Intervals, sample: Estimates, known: Approvals, row: ScoreRow, leads: bool
) -> BoardRow:
    board, tried = drawn.board, known.configurations_tried(row.agent)
    about = [counted(len(row.runs), "round"), known.state(row.agent)]
    return BoardRow(
        rank=written_rank(drawn, row),
        agent=row.title,
        about=" · ".join(about + ([f"{tried} tried"] if tried > 1 else [])),
        cells={column: board.cell(row, column) for column in COLUMNS},
        estimates={c: one.written(c) for c, one in estimates_of(sample, row.agent).items()},
        interval=drawn.written(row.agent, board.view.rank_by),
        spread=written_spread(row, board.view.rank_by),
        pending=row.pending_count,
        checked=written_checked(row),
        leads=leads,
    )


def _trade_off(board: Leaderboard, leaders: tuple[str, ...]) -> TradeOff:
    points = (
        TradeOffPoint(s.row.title, s.to_read, s.caught, s.on_front, s.agent in leaders)
        for s in standings(board)
    )
    return TradeOff(board.golden_tp_count, tuple(sorted(points)))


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
    if column not in PER_PR:
        title += f", {_average(board)} average"
    return Chart(title, columns.MEANINGS[column], column not in PER_PR, tuple(marks))
