"""Who caught which golden finding."""

from collections.abc import Iterable
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from rbtui.core.prs.names import shown_title
from rbtui.core.records import RunKey
from rbtui.core.scoring import statuses
from rbtui.core.scoring.statuses import Badge, golden_badge
from rbtui.flows.scoring.cases import Case
from rbtui.tui.keys import bind
from rbtui.tui.render import describe, styled_text
from rbtui.tui.render.legend import legend
from rbtui.tui.widgets.bars import Bar, Part, hint
from rbtui.tui.widgets.dialogs import Dialog
from rbtui.tui.widgets.pane import TextPane, rows_of_text
from rbtui.tui.widgets.table import Column, Table

_LEAST_WIDTH, _FRAME = 76, 6  # columns: the dialog's, and those of its border and margins


def best_run(case: Case, agent: str, golden: int) -> RunKey | None:
    """The agent's first round that raised a golden finding, or else its first."""
    resolved, runs = case.resolved, (run for run in case.reviews if run.agent == agent)
    return max(
        runs, key=lambda run: run in resolved and bool(resolved[run].covered[golden]), default=None
    )


class Matrix(Dialog[tuple[RunKey | None, str]]):
    """A row for each agent, since a PR has few golden findings and names are long.

    Answers with a run and a golden finding's id.
    """

    BINDINGS: ClassVar[list[BindingType]] = [bind("matrix", "close")]
    DEFAULT_CSS = """
    Matrix TextPane { border-top: solid $panel; border-title-color: $foreground 70%; }
    """

    def __init__(self, case: Case, ranked: Iterable[str]) -> None:
        super().__init__(f"Who caught what: {shown_title(case.pr)}")
        self._case = case
        self._runs: dict[str, list[RunKey]] = {agent: [] for agent in ranked}
        for run in case.reviews:
            self._runs.setdefault(run.agent, []).append(run)
        self._agents = [agent for agent, runs in self._runs.items() if runs]
        self._rounds = max(map(len, self._runs.values()), default=1)
        self._table: Table[str] = Table(frozen=1)
        self._text, self._legend = TextPane(), Bar()

    def body(self) -> ComposeResult:
        yield from (self._table, self._legend, self._text)

    def hints(self) -> list[Part]:
        each = styled_text.muted("one mark a round" if self._rounds > 1 else "")
        return [hint("←→", "golden finding"), hint("enter", "compare"), Part(each)]

    def on_mount(self) -> None:
        golden, agents = self._case.golden, self._agents
        widest = max(map(len, ["Golden finding", *agents]))
        columns: list[Column[str]] = [
            Column("Golden finding", min(widest, 24), lambda agent, _: styled_text.line(agent)),
            *(
                Column(str(at + 1), max(3, self._rounds + 1), partial(self._cell, at), key=str(at))
                for at in range(len(golden))
            ),
        ]
        empty = "No reviewer has results for this PR." if golden else "It has no golden findings."
        self._table.show(columns, agents if golden else (), empty)
        badges = (b for at in range(len(golden)) for a in agents for b in self._badges(at, a))
        self._legend.show([*map(Part, legend(badges))])
        self._moved()

    def on_resize(self) -> None:
        wanted = sum(column.width + 1 for column in self._table.columns) + _FRAME
        outer = min(max(_LEAST_WIDTH, wanted), self.size.width * 96 // 100)
        self.query_one("#box").styles.width, width = outer, outer - _FRAME
        texts = (describe.golden_text(self._case, entry).plain for entry in self._case.golden)
        longest = max((rows_of_text(text, width) for text in texts), default=0)
        room = self.size.height * 94 // 100 - 4  # the border, the legend and the hints
        table = min(max(1, len(self._agents)) + 1, room - 4)  # all the agents come first
        self._table.styles.height = table
        self._text.styles.height = min(room - table, longest + 1)

    def _badges(self, golden: int, agent: str) -> list[Badge]:
        entry, reviews = self._case.golden[golden], map(self._case.resolved.get, self._runs[agent])
        return [
            golden_badge(entry, r.covered[golden]) if r else statuses.UNREVIEWED for r in reviews
        ]

    def _cell(self, golden: int, agent: str, _width: int) -> Content:
        marks = (styled_text.badge(badge, word=False) for badge in self._badges(golden, agent))
        return styled_text.joined(*marks, gap="")

    @on(Table.Moved)
    def _moved(self) -> None:
        if self._case.golden:
            at = int(self._table.column_key)
            entry = self._case.golden[at]
            self._text.entitle(f"Golden {at + 1}", entry.finding.short_place)
            self._text.show(describe.golden_text(self._case, entry))

    @on(Table.Chosen)
    def _chosen(self) -> None:
        at, agent = int(self._table.column_key), self._agents[self._table.row]
        self.dismiss((best_run(self._case, agent, at), self._case.golden[at].finding.id))
