"""A dialog in which several things are ticked."""

from collections.abc import Collection, Sequence
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input

from rbtui.tui.render import styled_text
from rbtui.tui.widgets.bars import Part, hint
from rbtui.tui.widgets.dialogs import Choice, Dialog
from rbtui.tui.widgets.table import Column, Table


class Checklist(Dialog[list[str]]):
    """Gives the ticked values, in their order. A filter hides rows, and leaves their ticks."""

    DEFAULT_CSS = """
    Checklist Table { height: 1fr; }
    Checklist Input, Checklist Input:focus { background: $panel; }
    """
    AUTO_FOCUS = "Table"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "tick", show=False),
        Binding("asterisk", "tick_all", show=False),
        Binding("slash", "filter", show=False),
    ]

    def __init__(self, title: str, options: Sequence[Choice[str]], ticked: Collection[str]) -> None:
        super().__init__(title, large=True)
        self._options, self._ticked = options, set(ticked)
        self._filter = Input(placeholder="/ filters the list", compact=True)
        self._table: Table[Choice[str]] = Table(identity=lambda option: option.value)

    def body(self) -> ComposeResult:
        yield from (self._filter, self._table)

    def hints(self) -> list[Part]:
        return [hint("space", "tick", "tick"), hint("*", "all", "tick_all"), hint("enter", "save")]

    def on_mount(self) -> None:
        self._draw()

    def _box(self, option: Choice[str], _width: int) -> Content:
        if option.value in self._ticked:
            return styled_text.line("[✓]", styled_text.TONES["success"])
        return styled_text.muted("[ ]")

    @on(Input.Changed)
    def _draw(self) -> None:
        words = self._filter.value.casefold().split()
        shown = [o for o in self._options if all(w in o.label.plain.casefold() for w in words)]
        title = f"{len(self._ticked):,} of {len(self._options):,} ticked"
        columns: list[Column[Choice[str]]] = [
            Column("", 3, self._box),
            Column(title, 10, lambda option, _: option.label, grow=1),
        ]
        self._table.show(columns, shown, "Nothing matches.")

    def action_tick(self) -> None:
        if option := self._table.current:
            self._ticked ^= {option.value}
            self._table.move_to(self._table.row + 1)
            self._draw()

    def action_tick_all(self) -> None:
        """Of those on show. If all are ticked, none is."""
        shown = {option.value for option in self._table.items}
        self._ticked = self._ticked - shown if shown <= self._ticked else self._ticked | shown
        self._draw()

    def action_filter(self) -> None:
        self._filter.focus()

    @on(Input.Submitted)
    def _filtered(self) -> None:
        self._table.focus()

    @on(Table.Chosen)
    def _save(self) -> None:
        self.dismiss([option.value for option in self._options if option.value in self._ticked])
