"""The leaderboard with its intervals, ties and approvals, as a table and as JSON."""

from typing import Any

from rbtui.core.analysis.sections import Grid, Section
from rbtui.core.scoring import columns
from rbtui.core.scoring.metric_specs import GROUNDED_PRECISION
from rbtui.core.scoring.metrics import COLUMNS
from rbtui.core.text import counted
from rbtui.flows.analysis.versions.publish import Approvals
from rbtui.flows.scoring.estimates import ESTIMATED, MARK, Estimates, SampleEstimate
from rbtui.flows.scoring.intervals import TIE_MARK, Intervals, interval_json
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.scoring.score_rows import ScoreRow
from rbtui.flows.scoring.slices import is_small

_LEGEND = (
    "G grounded, A augmented; P precision, R recall, in percent. ± is the deviation over rounds. "
    "A range holds every outcome of what is pending."
)
MAYBE_UNDEFINED = "holds only if a pending finding counts here"
TIE_NOTE = f"{TIE_MARK} is too close to call against the row above, on the same PRs."


def board_heading(board: Leaderboard) -> str:
    return (
        f"{board.heading} · {counted(board.golden_tp_count, 'true golden finding')} · ranked by "
        f"{columns.title(board.view.rank_by, board.view.beta)}"
    )


def has_maybe_undefined(board: Leaderboard) -> bool:
    return any(board.cell(row, column).endswith("?") for row in board.rows for column in COLUMNS)


def written_rank(drawn: Intervals, row: ScoreRow) -> str:
    tie = TIE_MARK if drawn.tied_with_above(row.agent) else ""
    return f"{tie}{row.rank or columns.UNDEFINED}"


def written_spread(row: ScoreRow, column: str) -> str:
    deviation = row.spread(column)
    return "" if deviation is None else f"±{columns.figure(column, deviation)}"


def written_checked(row: ScoreRow) -> str:
    return columns.UNDEFINED if row.checked_share is None else columns.percent(row.checked_share)


def board_section(drawn: Intervals, known: Approvals, title: str = "") -> Section:
    board = drawn.board
    view = board.view
    headers = ["#", "Agent", "Rounds"]
    for column in COLUMNS:
        headers.append(columns.title(column, view.beta, short=True))
        headers += ["95% interval"] if column == view.rank_by else []
    headers += ["Pending", "Checked"]
    rows = [_cells(drawn, row) for row in board.rows]
    # Until something is published or tuned, every row would say "draft" and "1".
    if known.published or any(known.configurations_tried(row.agent) > 1 for row in board.rows):
        headers += ["Tried", "State"]
        for cells, row in zip(rows, board.rows, strict=True):
            cells += [str(known.configurations_tried(row.agent)), known.state(row.agent)]
    ties = [TIE_NOTE] if any(cells[0].startswith(TIE_MARK) for cells in rows) else []
    notes = [_LEGEND, columns.AVERAGES[view.micro], *ties]
    notes += [f"? {MAYBE_UNDEFINED}."] if has_maybe_undefined(board) else []
    if sample := Estimates(board):
        below = [_estimated(sample, row, len(headers)) for row in board.rows]
        rows = [cells for pair in zip(rows, below, strict=True) for cells in pair if cells]
        notes += [estimates_note(sample)] if any(below) or sample.why_not_covered else []
    return Section(title, grid=Grid(headers, rows, words=(1,)), notes=notes)


def estimates_note(sample: Estimates) -> str:
    return (
        f"{MARK} is an estimate from {counted(sample.answered, 'blind answer')}, with the 95% "
        "interval of what answering every question on these PRs would give. "
        f"{sample.why_not_covered}"
    ).strip()


def estimates_of(sample: Estimates, agent: str) -> dict[str, SampleEstimate]:
    """By column, those that are worth showing. With all answered, they only repeat the row."""
    fixed = GROUNDED_PRECISION.key if sample.board.precision_by_construction else None
    shown = {c: found for c in ESTIMATED if c != fixed and (found := sample.of(agent, c))}
    return shown if sample.can_ask(agent) or not all(e.is_exact for e in shown.values()) else {}


def _estimated(sample: Estimates, row: ScoreRow, length: int) -> list[str]:
    """The row under an agent's own. It is empty without a sample of that agent."""
    found = estimates_of(sample, row.agent)
    cells = ["", "  estimate", ""]
    for column in COLUMNS:
        cells.append(found[column].written(column) if column in found else "")
        cells += [""] if column == sample.board.view.rank_by else []
    return [*cells, *[""] * (length - len(cells))] if found else []


def _cells(drawn: Intervals, row: ScoreRow) -> list[str]:
    board = drawn.board
    cells = [written_rank(drawn, row), row.title, str(len(row.runs))]
    for column in COLUMNS:
        cell = board.cell(row, column)
        if column == board.view.rank_by:
            with_spread = f"{cell} {written_spread(row, column)}".rstrip()
            cells += [with_spread, drawn.written(row.agent, column)]
        else:
            cells.append(cell)
    return [*cells, str(row.pending_count), written_checked(row)]


def board_json(drawn: Intervals, known: Approvals) -> list[dict[str, Any]]:
    board = drawn.board
    sample = Estimates(board)
    return [
        {
            **board.row_json(row),
            "intervals": interval_json(drawn, row.agent),
            "estimates": sample.json(row.agent),
            "tied_with_above": drawn.tied_with_above(row.agent),
            "true_golden_count": board.golden_tp_count,
            "small_slice": is_small(board),
            "state": known.state(row.agent),
            "configurations_tried": known.configurations_tried(row.agent),
        }
        for row in board.rows
    ]
