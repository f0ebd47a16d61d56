"""The few figures that the choice rests on, for each reviewer."""

import math
from typing import NamedTuple

from rbtui.core.analysis.sections import Grid, Section
from rbtui.core.scoring import columns
from rbtui.flows.analysis.choice import MINUTES, Standing, basis_of, standings
from rbtui.flows.analysis.compare import NOISE
from rbtui.flows.analysis.conclusion import Conclusion
from rbtui.flows.scoring.estimates import MARK, SampleEstimate
from rbtui.flows.scoring.explain import PENDING_COLUMN, caught_range
from rbtui.flows.scoring.intervals import TIE_MARK
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.scoring.score_rows import ScoreRow, noise_is_known

CAUGHT_COLUMN = "golden_covered_count"
CHOICE_MARK, FRONT_MARK = "►", "◆"
_RANGE = "a–b"
MARKS = {
    CHOICE_MARK: "the choice",
    TIE_MARK: "too close to call",
    FRONT_MARK: "none catches more for less",
    MARK: "estimate",
    _RANGE: "differs by round, or pending",
}


class ShortColumn(NamedTuple):
    key: str  # a column of the leaderboard, MINUTES, CAUGHT_COLUMN or PENDING_COLUMN
    title: str
    cells: dict[str, str]  # by agent
    estimated: bool = False
    full_title: str = ""  # where `title` is cut to fit a terminal


class ShortTable(NamedTuple):
    standings: list[Standing]  # in the order of the deciding figure
    marks: dict[str, str]  # by agent: the choice's mark, a tie's, or nothing
    front: set[str]  # empty unless the choice is made from it
    columns: list[ShortColumn]  # the deciding figure first

    @property
    def legend(self) -> list[tuple[str, str]]:
        """Each mark that the table has, and what it means."""
        shown = {*self.marks.values(), *([FRONT_MARK] if self.front else [])}
        shown |= {MARK for column in self.columns if column.estimated}
        exact = (cell for c in self.columns if not c.estimated for cell in c.cells.values())
        shown |= {_RANGE for cell in exact if "–" in cell[1:]}
        return [(mark, meaning) for mark, meaning in MARKS.items() if mark in shown]


def short_table(board: Leaderboard, conclusion: Conclusion | None = None) -> ShortTable:
    """Without a conclusion it needs no resamples, and has neither marks nor estimates."""
    basis, found = basis_of(board), standings(board)
    made = conclusion.recommendation if conclusion else None
    if made:
        found = [made.choice, *made.rivals, *(s for s in found if not s.ranked)]
    leaders = conclusion.leaders if conclusion else ()
    return ShortTable(
        found,
        {agent: TIE_MARK if place else CHOICE_MARK for place, agent in enumerate(leaders)},
        {s.agent for s in found if s.on_front and basis.by_minutes and len(found) > 1},
        _columns(board, found, made.estimates if made else {}),
    )


def _columns(
    board: Leaderboard, found: list[Standing], estimates: dict[tuple[str, str], SampleEstimate]
) -> list[ShortColumn]:
    basis, rows = basis_of(board), board.rows

    def exact(key: str, title: str, full_title: str = "") -> list[ShortColumn]:
        cells = {row.agent: board.cell(row, key) for row in rows}
        return [ShortColumn(key, title, cells, full_title=full_title)]

    def estimated(key: str, title: str, full_title: str = "") -> list[ShortColumn]:
        cells = {row.agent: _written_estimate(key, estimates.get((row.agent, key))) for row in rows}
        column = ShortColumn(key, title, cells, True, full_title)
        return [column] if any(key == of for _, of in estimates) else []

    if basis.by_minutes:
        saved = {s.agent: written_minutes(s.figure.low) for s in found}
        deciding = [
            ShortColumn(MINUTES, "Minutes", saved, full_title="Minutes saved so far")
            if estimates
            else ShortColumn(MINUTES, "Minutes saved", saved)
        ]
    else:
        deciding = exact(basis.column, basis.title)
    pending = {row.agent: f"{row.pending_count:,}" for row in rows}
    noise = exact(NOISE, "False per PR") if noise_is_known(rows) else []
    others = [
        ShortColumn(
            CAUGHT_COLUMN, "Caught", {s.agent: written_caught(board, s.row) for s in found}
        ),
        *exact("findings_per_pr", "Per PR" if estimates else "Findings per PR", "Findings per PR"),
        *(noise or estimated(NOISE, "False per PR")),
    ]
    if any(row.pending_count for row in rows) and not estimates:
        others.append(ShortColumn(PENDING_COLUMN, "Pending", pending))
    figure = "Minutes" if basis.by_minutes else basis.title
    return [
        *deciding,
        *estimated(basis.column, "Estimated", f"{figure}, estimated"),
        *(other for other in others if other.key != basis.column),
    ]


def written_minutes(saved: float | None, digits: int = 1) -> str:
    if saved is None:
        return columns.UNDEFINED
    return f"{round(saved, digits) + 0:.{digits}f}".replace("-", "−")


def _written_estimate(column: str, found: SampleEstimate | None) -> str:
    if found is None:
        return "none yet"
    if column != MINUTES:
        return found.written(column)
    if math.isclose(found.low, found.high):
        return MARK + written_minutes(found.value)
    value, low, high = (
        written_minutes(one, 0)
        for one in (found.value, math.floor(found.low), math.ceil(found.high))
    )
    return f"{MARK}{value} ({low}{' to ' if found.low < 0 else '–'}{high})"


def written_caught(board: Leaderboard, row: ScoreRow) -> str:
    """'11 of 14', or '9–11 of 14' where its rounds differ or matches are pending."""
    ends = dict.fromkeys(f"{end:,}" for end in caught_range(board, row))
    return f"{'–'.join(ends)} of {board.golden_tp_count:,}"


def minutes_note(board: Leaderboard) -> str:
    minutes = board.minutes
    return (
        f"Minutes saved for each PR: a true finding saves {minutes.per_true:g}, a false one wastes "
        f"{minutes.per_false:g}, and a pending one takes {minutes.per_pending:g} to read."
    )


def short_section(board: Leaderboard, conclusion: Conclusion, full_titles: bool = False) -> Section:
    table = short_table(board, conclusion)
    rows = [
        [
            table.marks.get(s.agent, ""),
            s.row.title
            + ("" if s.row.complete else " (incomplete)")
            + (f" {FRONT_MARK}" if s.agent in table.front else ""),
            *(column.cells[s.agent] for column in table.columns),
        ]
        for s in table.standings
    ]
    titles = ((full_titles and column.full_title) or column.title for column in table.columns)
    headers = ["", "Reviewer", *titles]
    notes = [" · ".join(map(" ".join, table.legend))] if table.legend else []
    notes += [minutes_note(board)] if basis_of(board).by_minutes else []
    return Section("", grid=Grid(headers, rows, words=(0, 1)), notes=notes)
