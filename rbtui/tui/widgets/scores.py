"""The leaderboard's table, and the words that explain a cell."""

from functools import partial
from typing import NamedTuple

from textual.content import Content

from rbtui.core.scoring import columns
from rbtui.core.scoring.metrics import COLUMNS, HEADLINE, PER_PR, RATIOS
from rbtui.core.text import counted
from rbtui.flows.scoring.explain import PENDING_COLUMN, fraction
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.scoring.score_rows import ScoreRow
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.table import Column

_BAR_STYLES = {"Grounded": "$primary", "Augmented": "$secondary"}
_GROUP_TITLES = {"Noise": "Noise, for each PR"}


def score_columns(board: Leaderboard, tied: set[str], width: int) -> list[Column[ScoreRow]]:
    """`tied` names the agents that cannot be told from the one above them."""
    roomy = width >= 136

    def place(row: ScoreRow, _: int) -> Content:
        if row.metrics[board.view.rank_by].low is None:
            return styled_text.muted(columns.UNDEFINED)
        return styled_text.line(
            f"{'≈' if row.agent in tied else ''}{row.rank or columns.UNDEFINED}",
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
        checked = f"{rounds} · {row.checked_share:.0%} checked" if row.checked_share else rounds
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
        name: {row.agent: _figure(board, row, name, not roomy) for row in board.rows}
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


def _figure(board: Leaderboard, row: ScoreRow, name: str, compact: bool) -> _Figure:
    text, deviation = board.cell(row, name, compact=compact), row.spread(name)
    if deviation is None or text == columns.BY_CONSTRUCTION:
        return _Figure(text, "")
    return _Figure(text, f"±{columns.figure(name, deviation)}")


def _figure_columns(
    board: Leaderboard, figures: dict[str, dict[str, _Figure]], roomy: bool, with_spread: bool
) -> list[Column[ScoreRow]]:
    def needed(name: str, figure: _Figure) -> int:
        if name in HEADLINE and with_spread:
            return len(" ".join(figure).strip())
        return max(len(figure.text), len(figure.spread) if with_spread and name in PER_PR else 0)

    def cell(name: str, row: ScoreRow, width: int) -> list[Content]:
        estimate, (text, spread) = row.metrics[name], figures[name][row.agent]
        if text == columns.BY_CONSTRUCTION:
            return [
                styled_text.muted(text),
                styled_text.muted("no false golden" if width > 15 else ""),
            ]
        style = styled_text.TONES["warning"] if estimate.pending else ""
        figure = styled_text.line(text, f"bold {style}" if name == board.view.rank_by else style)
        beside = styled_text.muted(spread if with_spread else "")
        if name in PER_PR:
            return [figure, beside]
        colour = _BAR_STYLES.get(columns.SPECS[name].group, "$accent")
        bar = styled_text.bar(estimate, width - (width > 6), colour)
        return [styled_text.joined(figure, beside if name in HEADLINE else None, gap=" "), bar]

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
    board: Leaderboard, row: ScoreRow, name: str, interval: tuple[float, float] | None
) -> Content:
    who = styled_text.line(row.agent, "bold $text-accent")
    if name == PENDING_COLUMN:
        meaning = (
            "Findings that wait for a judge or a person. Figures that depend on them are ranges."
        )
        return styled_text.lines(
            styled_text.joined(who, styled_text.line(f"{row.pending_count:,} pending", "bold")),
            styled_text.muted(meaning),
        )
    parts = [
        who,
        styled_text.line(
            f"{columns.title(name, board.view.beta)} {board.cell(row, name)}",
            "bold",
        ),
    ]
    if name == "grounded_precision" and board.precision_by_construction:
        return styled_text.lines(
            styled_text.joined(*parts), styled_text.muted(columns.BY_CONSTRUCTION_NOTE)
        )
    if interval:
        parts.append(
            styled_text.line(
                "95% interval " + " to ".join(columns.figure(name, end) for end in interval)
            )
        )
    if counts := fraction(board, row, name):
        word = "of" if name in RATIOS else "in"
        parts.append(
            styled_text.line(
                f"{styled_text.count(counts[0])} {word} {styled_text.count(counts[1])}"
                + (" reviews" if word == "in" else "")
            )
        )
    if len(row.runs) > 1:
        parts.append(
            styled_text.muted(
                "rounds " + ", ".join(columns.written(name, r) for r in row.by_round[name])
            )
        )
    averaged = " Each PR weighs the same." if name in RATIOS and not board.view.micro else ""
    return styled_text.lines(
        styled_text.joined(*parts), styled_text.muted(columns.MEANINGS[name] + averaged)
    )
