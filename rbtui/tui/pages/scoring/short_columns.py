"""The leaderboard's short table."""

from functools import partial

from textual.content import Content

from rbtui.flows.analysis.short_table import CHOICE_MARK, FRONT_MARK, ShortColumn, ShortTable
from rbtui.flows.scoring.explain import PENDING_COLUMN
from rbtui.flows.scoring.score_rows import ScoreRow
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.scores import ESTIMATE_STYLE
from rbtui.tui.widgets.table import Column


def column_key(column: ShortColumn) -> str:
    """An estimate stands beside its figure, and the cursor must tell them apart."""
    return column.key + "~" * column.estimated


def short_columns(table: ShortTable) -> list[Column[ScoreRow]]:
    def mark(row: ScoreRow, _: int) -> Content:
        glyph = table.marks.get(row.agent, "")
        return styled_text.line(glyph, "bold $text-accent" if glyph == CHOICE_MARK else "")

    def name(row: ScoreRow, _: int = 0) -> Content:
        remark = "" if row.complete else "incomplete"
        return styled_text.joined(
            styled_text.line(row.title, "bold" if row.agent in table.marks else ""),
            styled_text.line(FRONT_MARK * (row.agent in table.front), "$text-primary"),
            styled_text.line(remark, styled_text.TONES["warning"]),
            gap=" ",
        )

    def cell(column: ShortColumn, row: ScoreRow, _: int) -> Content:
        style = "bold" if column is table.columns[0] else ESTIMATE_STYLE * column.estimated
        if column.key == PENDING_COLUMN:
            style = styled_text.TONES["warning" if row.pending_count else "muted"]
        return styled_text.line(column.cells[row.agent], style)

    longest = max(8, *(name(standing.row).cell_length for standing in table.standings))
    return [
        Column("", 1, mark),
        Column("Agent", min(longest, 16), name, grow=3, most=longest + 2),
        *(
            Column(
                column.title,
                (width := max(map(len, (column.title, *column.cells.values())))),
                partial(cell, column),
                grow=1,
                most=width + 3,
                right=True,
                key=column_key(column),
                marked=column is table.columns[0],
            )
            for column in table.columns
        ),
    ]
