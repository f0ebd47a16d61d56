"""A small leaderboard that shows how far each agent has moved."""

from textual.content import Content

from rbtui.core.scoring import columns
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.scoring.score_rows import ScoreRow
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.table import Column, Table

_MOST_ROWS = 12


def _agent(row: ScoreRow, room: int) -> Content:
    if row.blind is not False:
        return styled_text.line(row.agent)
    # A narrow column cuts the end, so there the mark comes first.
    text = row.title if len(row.title) <= room else f"{columns.NOT_BLIND}: {row.agent}"
    return styled_text.line(text, styled_text.TONES["warning"])


class MiniLeaderboard(Table[ScoreRow], can_focus=False):
    """Changes are measured from the first board that it showed of the same view."""

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id, cursor=False)
        self._start: Leaderboard | None = None
        self._shown: Leaderboard | None = None
        self.entitle("Leaderboard")

    def show_board(self, board: Leaderboard | None) -> None:
        self.set_class(not (board and board.rows), "-unused")
        if board is None or board is self._shown:
            return
        self._shown = board
        if self._start is None or (self._start.view, self._start.judge) != (
            board.view,
            board.judge,
        ):
            self._start = board
        shown = [
            board.view.rank_by,
            "augmented_f" if board.view.rank_by != "augmented_f" else "grounded_f",
        ]
        table: list[Column[ScoreRow]] = [
            Column(
                "#", 2, lambda row, _: styled_text.muted(row.rank or columns.UNDEFINED), right=True
            ),
            Column("Agent", 8, _agent, grow=1),
        ]
        for name in shown:
            table += self._columns(board, name)
        self.styles.height = min(len(board.rows), _MOST_ROWS) + 2
        self.show(table, board.rows)

    def _columns(self, board: Leaderboard, name: str) -> list[Column[ScoreRow]]:
        def ranked_by(row: ScoreRow) -> float | None:
            return columns.worse_end(name, row.metrics[name])

        started = {row.agent: ranked_by(row) for row in self._start.rows} if self._start else {}

        def change(row: ScoreRow, _width: int) -> Content:
            was, now = started.get(row.agent), ranked_by(row)
            if (
                was is None
                or now is None
                or not float(size := columns.figure(name, abs(now - was)))
            ):
                return styled_text.BLANK
            better = (now < was) == columns.lower_is_better(name)
            return styled_text.line(
                "▼▲"[now > was] + size, styled_text.TONES["success" if better else "error"]
            )

        title = columns.title(name, board.view.beta, short=True)
        width = max(
            len(title), *(len(board.cell(row, name, compact=True)) for row in board.rows), 0
        )
        return [
            Column(
                title,
                width,
                lambda row, _: styled_text.line(board.cell(row, name, compact=True)),
                right=True,
            ),
            Column("", 5, change),
        ]
