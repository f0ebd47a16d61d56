"""Who caught which golden finding."""

from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from rbtui.core.prs.names import shown_title
from rbtui.core.records import RunKey
from rbtui.core.scoring import statuses
from rbtui.core.scoring.statuses import golden_badge
from rbtui.flows.scoring.cases import Case
from rbtui.tui.keys import bind
from rbtui.tui.render import describe, styled_text
from rbtui.tui.widgets.bars import Part, hint
from rbtui.tui.widgets.dialogs import Dialog
from rbtui.tui.widgets.pane import TextPane
from rbtui.tui.widgets.table import Column, Table


class Matrix(Dialog[tuple[RunKey | None, str]]):
    """Answers with a run and a golden finding's id."""

    BINDINGS: ClassVar[list[BindingType]] = [bind("matrix", "close")]
    DEFAULT_CSS = "Matrix TextPane { height: 30%; border-top: solid $panel; }"

    def __init__(self, case: Case) -> None:
        super().__init__(f"Who caught what: {shown_title(case.pr)}", large=True)
        self._case = case
        self._table: Table[int] = Table(frozen=3)

    def body(self) -> ComposeResult:
        yield self._table
        yield TextPane()

    def hints(self) -> list[Part]:
        marks = (statuses.MATCHED, statuses.MISSED, statuses.MATCHED_FALSE, statuses.AVOIDED)
        return [
            hint("enter", "compare"),
            *(Part(styled_text.badge(b)) for b in marks),
            Part(styled_text.muted("one mark a round")),
        ]

    def on_mount(self) -> None:
        golden = [entry.finding for entry in self._case.golden]
        columns: list[Column[int]] = [
            Column("#", 2, lambda i, _: styled_text.muted(i + 1), right=True),
            Column("", 6, lambda i, _: styled_text.severity(golden[i].label.severity)),
            Column("Golden finding", 24, lambda i, _: styled_text.line(golden[i].message), grow=1),
        ]
        for agent in dict.fromkeys(run.agent for run in self._case.reviews):
            width = max(min(len(agent), 14), 2 * len(self._runs(agent)))
            columns.append(Column(agent, width, partial(self._cell, agent), key=agent))
        self._table.show(columns, range(len(golden)), "This PR has no golden findings.")
        self._moved()

    def _runs(self, agent: str) -> list[RunKey]:
        return [run for run in self._case.reviews if run.agent == agent]

    def _cell(self, agent: str, index: int, _width: int) -> Content:
        reviews = map(self._case.resolved.get, self._runs(agent))
        badges = [
            golden_badge(self._case.golden[index], r.covered[index]) if r else statuses.UNREVIEWED
            for r in reviews
        ]
        return styled_text.joined(
            *(styled_text.badge(badge, word=False) for badge in badges), gap=" "
        )

    @on(Table.Moved)
    def _moved(self) -> None:
        if self._case.golden:
            self.query_one(TextPane).show(
                describe.golden_text(self._case, self._case.golden[self._table.row])
            )

    @on(Table.Chosen)
    def _chosen(self) -> None:
        row, resolved = self._table.row, self._case.resolved
        runs = self._runs(self._table.column_key)
        run = max(
            runs, key=lambda run: run in resolved and bool(resolved[run].covered[row]), default=None
        )
        self.dismiss((run, self._case.golden[row].finding.id))
