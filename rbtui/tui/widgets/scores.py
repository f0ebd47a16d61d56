"""The leaderboard's table, and the words that explain a cell."""

from functools import partial
from typing import NamedTuple, TypeAlias

from textual.content import Content

from rbtui.core.scoring import columns
from rbtui.core.scoring.metrics import COLUMNS, HEADLINE, PER_PR, RATIOS
from rbtui.core.text import counted
from rbtui.flows.analysis.board_table import MAYBE_UNDEFINED, has_maybe_undefined, written_checked
from rbtui.flows.analysis.choice import MINUTES, standings
from rbtui.flows.analysis.short_table import (
    CAUGHT_COLUMN,
    minutes_note,
    written_caught,
    written_minutes,
)
from rbtui.flows.scoring.estimates import MARK, SampleEstimate
from rbtui.flows.scoring.explain import PENDING_COLUMN, fraction
from rbtui.flows.scoring.intervals import TIE_MARK
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.scoring.score_rows import ScoreRow
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.table import Column

ESTIMATE_STYLE = "italic $text-secondary"
_BAR_STYLES = {"Grounded": "$primary", "Augmented": "$secondary"}
_PENDING_MEANING = (
    "Findings that wait for a judge or a person. Figures that depend on them are ranges."
)
_GROUP_TITLES = {"Noise": "Noise, for each PR"}


ByAgent: TypeAlias = dict[str, dict[str, SampleEstimate]]


def full_legend(board: Leaderboard, tied: set[str], estimates: ByAgent) -> list[tuple[str, str]]:
    """Each mark that the table has, and what it means."""
    rows = board.rows
    marks = (
        (TIE_MARK, "too close to the row above", tied),
        ("±", "between rounds", any(len(row.runs) > 1 for row in rows)),
        ("a–b ┅", "range while pending", any(row.pending_count for row in rows)),
        ("?", MAYBE_UNDEFINED, has_maybe_undefined(board)),
        (MARK, "estimate", any(estimates.values())),
    )
    return [(mark, meaning) for mark, meaning, shown in marks if shown]


def score_columns(
    board: Leaderboard, tied: set[str], estimates: ByAgent, width: int
) -> list[Column[ScoreRow]]:
    """`tied` names the agents that cannot be told from the one above them."""
    roomy = width >= 136

    def place(row: ScoreRow, _: int) -> Content:
        if row.metrics[board.view.rank_by].low is None:
            return styled_text.muted(columns.UNDEFINED)
        return styled_text.line(
            f"{TIE_MARK if row.agent in tied else ''}{row.rank or columns.UNDEFINED}",
            "bold" if row.rank == 1 else styled_text.MUTED,
        )

    def agent(row: ScoreRow, room: int) -> list[Content]:
        if not row.complete:
            return [
                styled_text.line(row.agent),
                styled_text.line("incomplete", styled_text.TONES["warning"]),
            ]
        if row.blind is False:
            return [
                styled_text.line(row.agent, "bold"),
                styled_text.line(columns.NOT_BLIND, styled_text.TONES["warning"]),
            ]
        rounds = counted(len(row.runs), "round")
        checked = f"{rounds} · {written_checked(row)} checked" if row.checked_share else rounds
        return [
            styled_text.line(row.agent, "bold"),
            styled_text.muted(checked if len(checked) <= room else rounds),
        ]

    def pending(row: ScoreRow, _: int) -> Content:
        return styled_text.line(
            f"{row.pending_count:,}",
            styled_text.TONES["warning"] if row.pending_count else styled_text.MUTED,
        )

    longest = max(10, *(len(row.agent) for row in board.rows))
    table: list[Column[ScoreRow]] = [
        Column("#", 2 + (len(board.rows) > 9), place, right=True),
        Column(
            "Agent", min(longest, 10 if width < 100 else 16), agent, grow=1, most=max(longest, 24)
        ),
    ]
    last = Column(
        "Pending" if width >= 100 else "Pend",
        7 if width >= 100 else 4,
        pending,
        right=True,
        key=PENDING_COLUMN,
    )
    figures = {
        name: {
            row.agent: _figure(board, row, name, estimates.get(row.agent, {}).get(name), roomy)
            for row in board.rows
        }
        for name in COLUMNS
    }
    # Spreads show in every cell or in none, so that a bare figure never reads as a steady one.
    for with_spread in (True, False):
        scores = _figure_columns(board, figures, roomy, with_spread)
        if sum(column.width + 1 for column in (*table, *scores, last)) < width - 1:
            break
    return [*table, *scores, last]


class _Figure(NamedTuple):
    text: str
    spread: str
    estimate: str


def _figure(
    board: Leaderboard, row: ScoreRow, name: str, found: SampleEstimate | None, roomy: bool
) -> _Figure:
    text, deviation = board.cell(row, name, compact=not roomy), row.spread(name)
    steady = deviation is None or text == columns.BY_CONSTRUCTION
    spread = "" if steady else f"±{columns.figure(name, deviation or 0)}"
    return _Figure(text, spread, found.written(name, interval=roomy) if found else "")


def _figure_columns(
    board: Leaderboard, figures: dict[str, dict[str, _Figure]], roomy: bool, with_spread: bool
) -> list[Column[ScoreRow]]:
    def needed(name: str, figure: _Figure) -> int:
        text, spread, estimate = figure
        if name in HEADLINE and with_spread:
            text = f"{text} {spread}".strip()
        return max(len(text), len(estimate), len(spread) if with_spread and name in PER_PR else 0)

    def cell(name: str, row: ScoreRow, width: int) -> list[Content]:
        estimate, (text, spread, sampled) = row.metrics[name], figures[name][row.agent]
        if text == columns.BY_CONSTRUCTION:
            return [
                styled_text.muted(text),
                styled_text.muted("no false golden" if width > 15 else ""),
            ]
        style = styled_text.TONES["warning"] if estimate.pending else ""
        figure = styled_text.line(text, f"bold {style}" if name == board.view.rank_by else style)
        beside = styled_text.muted(spread if with_spread else "")
        below = styled_text.line(sampled, ESTIMATE_STYLE)
        if name in PER_PR:
            return [figure, below or beside]
        colour = _BAR_STYLES.get(columns.SPECS[name].group, "$accent")
        bar = styled_text.bar(estimate, width - (width > 6), colour)
        return [
            styled_text.joined(figure, beside if name in HEADLINE else None, gap=" "),
            below or bar,
        ]

    widths = {name: max(needed(name, f) for f in figures[name].values()) for name in COLUMNS}
    if roomy:  # bars of one length
        widths |= dict.fromkeys(HEADLINE, max(widths[name] for name in HEADLINE))
    table = []
    for name in COLUMNS:
        group = columns.SPECS[name].group
        ranked, headline = name == board.view.rank_by, name in HEADLINE
        title = columns.heading(name, board.view.beta, short=not roomy)
        if ranked:
            title += "▴" if columns.lower_is_better(name) else "▾"
        table.append(
            Column(
                title,
                max(len(title), widths[name]),
                partial(cell, name),
                grow=2 if headline and roomy else 1,
                most=22 if headline else 12,
                key=name,
                group=_GROUP_TITLES.get(group, group),
                marked=ranked,
            )
        )
    return table


def explanation(
    board: Leaderboard,
    row: ScoreRow,
    name: str,
    interval: tuple[float, float] | None,
    estimate: SampleEstimate | None,
) -> Content:
    """Of a column of either table."""
    facts, meaning = _explained(board, row, name)
    parts = [styled_text.line(row.agent, "bold $text-accent"), styled_text.line(facts[0], "bold")]
    parts += map(styled_text.line, facts[1:])
    if interval:
        ends = " to ".join(columns.figure(name, end) for end in interval)
        parts.append(styled_text.line(f"95% interval {ends}"))
    if estimate:
        parts.append(styled_text.line(f"estimate {estimate.written(name)}", ESTIMATE_STYLE))
    if len(row.runs) > 1 and name in COLUMNS:
        rounds = ", ".join(columns.written(name, each) for each in row.by_round[name])
        parts.append(styled_text.muted(f"rounds {rounds}"))
    return styled_text.lines(styled_text.joined(*parts), styled_text.muted(meaning))


def _explained(board: Leaderboard, row: ScoreRow, name: str) -> tuple[list[str], str]:
    if name == PENDING_COLUMN:
        return [f"{row.pending_count:,} pending"], _PENDING_MEANING
    if name == MINUTES:
        own = next(standing for standing in standings(board) if standing.row is row)
        saved, least, most = map(written_minutes, (own.figure.low, *own.possible[:2]))
        open_ = [f"{least} to {most} once nothing is pending"] if own.possible.pending else []
        return [f"{saved} minutes", *open_], minutes_note(board)
    if name == CAUGHT_COLUMN:
        rounds = ", from its worst round to its best" if len(row.runs) > 1 else ""
        return [f"caught {written_caught(board, row)}"], f"True golden findings{rounds}."
    figure = f"{columns.title(name, board.view.beta)} {board.cell(row, name)}"
    if name == "grounded_precision" and board.precision_by_construction:
        return [figure], board.by_construction_note
    facts, meaning = [figure], columns.MEANINGS[name]
    if counts := fraction(board, row, name):
        part, whole = map(styled_text.count, counts)
        facts.append(
            f"{part} of {whole} in all" if name in RATIOS else f"{part} in {whole} reviews"
        )
    if name in RATIOS and not board.view.micro:
        meaning += " Macro: the mean of each PR's share."
    return facts, meaning
