"""A leaderboard for every choice that a report's reader can make.

The page only swaps them, so its figures come from the same code as the command line's.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rbtui.core.analysis.sections import Section
from rbtui.core.labels import UNCLASSIFIED
from rbtui.core.progress import Flow, Progress
from rbtui.core.scoring import columns
from rbtui.core.scoring.metrics import COLUMNS, PER_PR, Estimate
from rbtui.core.scoring.outcomes import EVERYTHING, UNKNOWN
from rbtui.core.text import counted
from rbtui.flows.analysis.board_table import (
    MAYBE_UNDEFINED,
    TIE_NOTE,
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
from rbtui.flows.reports.opening import Background, figure_notes, opening
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.estimates import ESTIMATED, MARK, Estimates
from rbtui.flows.scoring.intervals import TIE_MARK, Intervals, intervals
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
)

_MAYBE = f"? {MAYBE_UNDEFINED}."


class _ReaderSlice(NamedTuple):
    """What holds under every β."""

    severity: str
    category: str
    together: Section


def reader_boards(
    cache: CaseCache,
    board: Leaderboard,
    by_facet: Breakdowns,
    known: Approvals,
    background: Background,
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
            boards.append(_board(each, known, background, chosen))
    return boards


def _slices(
    cache: CaseCache, board: Leaderboard, by_facet: Breakdowns
) -> Iterator[tuple[str, str, Leaderboard]]:
    severities = _choices(by_facet["severity"], board.view.slice.severities)
    categories = _choices(by_facet["category"], board.view.slice.categories)
    for severity, part in {"": board, **severities}.items():
        within = breakdown(cache, part, "category") if severity and categories else categories
        for category, smaller in {"": part, **within}.items():
            yield severity, category, smaller


def _choices(parts: dict[str, Leaderboard], chosen: Sequence[str]) -> dict[str, Leaderboard]:
    """None where the report is limited to one value, or no known problem has any."""
    return parts if len(chosen) != 1 and parts.keys() - {UNKNOWN, UNCLASSIFIED} else {}


def _board(
    drawn: Intervals, known: Approvals, background: Background, chosen: _ReaderSlice
) -> Board:
    board, conclusion, sample = drawn.board, conclude(drawn), Estimates(drawn.board)
    view, leaders = board.view, conclusion.leaders
    labelled = noise_is_known(board.rows) or (sample and view.slice == EVERYTHING)
    noise = [NOISE, "augmented_precision"] if labelled else ["hit_rate", "findings_per_pr"]
    # An F that is only recall again would add no chart.
    ranking = [] if basis_of(board).by_minutes else [view.rank_by]
    charted = list(dict.fromkeys([*ranking, RECALL, *noise]))[:3]
    charts = [_chart(drawn, sample, column, leaders) for column in charted]
    rows = [_board_row(drawn, sample, known, row, row.agent in leaders) for row in board.rows]
    return Board(
        severity=chosen.severity,
        category=chosen.category,
        beta=f"{view.beta:g}",
        opening=opening(board, conclusion, background),
        average=board.view.average,
        rank_by=view.rank_by,
        rows=rows,
        charts=charts,
        trade_off=_trade_off(board, leaders),
        notes=figure_notes(board),
        has_estimates=any(row.estimates for row in rows),
        table_marks=_table_marks(rows, sample),
        chart_marks=_chart_marks(charts),
        together=chosen.together,
    )


def _board_row(
    drawn: Intervals, sample: Estimates, known: Approvals, row: ScoreRow, leads: bool
) -> BoardRow:
    board, tried = drawn.board, known.configurations_tried(row.agent)
    about = [counted(len(row.runs), "round")]
    about += [known.state(row.agent)] if known.published else []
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


def _chart(drawn: Intervals, sample: Estimates, column: str, leaders: tuple[str, ...]) -> Chart:
    board, sign = drawn.board, 1 if columns.lower_is_better(column) else -1
    estimated = sample and column in ESTIMATED

    def mark(row: ScoreRow) -> ChartMark:
        figure, leads = row.metrics[column], row.agent in leaders
        if figure.pending and estimated and (found := sample.of(row.agent, column)):
            point = Estimate(found.value, found.value)
            written = found.written(column, interval=False)
            return ChartMark(row.title, point, written, True, (found.low, found.high), (), leads)
        rounds = [r.value for r in row.by_round[column] if r.value is not None]
        return ChartMark(
            row.title,
            figure,
            board.cell(row, column),
            False,
            drawn.of(row.agent, column),
            tuple(rounds) * (len(row.runs) > 1),
            leads,
        )

    def best_first(one: ChartMark) -> tuple[float, str]:
        end = columns.worse_end(column, one.figure)
        return math.inf if end is None else round(sign * end, 12), one.agent

    title = columns.title(column, board.view.beta)
    if column not in PER_PR:
        title += f", {board.view.average} average"
    marks = tuple(sorted(map(mark, board.rows), key=best_first))
    return Chart(title, columns.MEANINGS[column], column not in PER_PR, marks)


def _chart_marks(charts: Sequence[Chart]) -> list[str]:
    marks = [mark for chart in charts for mark in chart.marks]
    meanings = {
        "The dot is the figure, and the band its 95% interval over PRs.": True,
        "A bar holds every outcome of what is pending.": any(m.figure.pending for m in marks),
        "Small ticks are single rounds.": any(m.rounds for m in marks),
        f"{MARK} is an estimate, with the sample's own interval.": any(m.estimated for m in marks),
        _MAYBE: any(m.written.endswith("?") for m in marks),
        "Blue marks the choice, and those too close to call against it.": any(
            m.leads for m in marks
        ),
    }
    return [meaning for meaning, shown in meanings.items() if shown]


def _table_marks(rows: Sequence[BoardRow], sample: Estimates) -> list[str]:
    meanings = {
        "The shaded column ranks. Under each figure in it is its 95% interval.": True,
        "± is the deviation over rounds.": any(row.spread for row in rows),
        TIE_NOTE: any(row.rank.startswith(TIE_MARK) for row in rows),
        _MAYBE: any(cell.endswith("?") for row in rows for cell in row.cells.values()),
    }
    estimates = [estimates_note(sample)] if any(row.estimates for row in rows) else []
    return [meaning for meaning, shown in meanings.items() if shown] + estimates
