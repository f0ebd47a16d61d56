"""A table that draws only the rows in view, so that its length costs nothing."""

import textwrap
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from typing import Any, ClassVar, Generic, TypeVar

from rich.segment import Segment
from textual import events
from textual.binding import BindingType
from textual.content import Content
from textual.strip import Strip
from textual.style import Style

from rbtui.core.text import cells
from rbtui.tui.keys import bind
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.pane import LinePane, nearest_match

Item = TypeVar("Item")
_ROWS_KEPT = 500


@dataclass(frozen=True, slots=True)
class Column(Generic[Item]):
    """`cell` gets an item and the column's width. Spare room is shared out by `grow`."""

    title: str
    width: int
    cell: Callable[[Item, int], Content | Sequence[Content]]
    grow: int = 0
    most: int = 1000
    right: bool = False
    centred: bool = False  # the title only
    key: str = ""  # only columns with a key take the column cursor
    group: str = ""  # a heading over neighbouring columns
    marked: bool = False


class Table(LinePane, Generic[Item]):
    """The first `frozen` columns stay, and the rest scroll with the column cursor."""

    BINDINGS: ClassVar[list[BindingType]] = [
        bind("left", "sideways(-1)"),
        bind("right", "sideways(1)"),
        bind("choose"),
    ]

    @dataclass
    class Moved(events.Event):
        """The user moved the cursor. An event, so that `Page.on_event` reports its errors."""

        table: "Table[Any]"

        @property
        def control(self) -> "Table[Any]":
            return self.table

    class Chosen(Moved):
        """Enter, or a click on what was already selected."""

    class HeaderClicked(Moved):
        """The column cursor is on the column whose title was clicked."""

    def __init__(
        self,
        *,
        id: str | None = None,
        identity: Callable[[Item], Hashable] | None = None,
        text: Callable[[Item], str] = str,
        row_height: int = 1,
        frozen: int = 0,
        cursor: bool | None = True,  # None: only while it has the focus
        steady: bool = False,  # the same item always looks the same in the same columns
    ) -> None:
        super().__init__(id=id)
        self.items: Sequence[Item] = ()
        self.columns: Sequence[Column[Item]] = ()
        self.row = 0
        self.column_key = ""
        self.empty = ""
        self.header_height = 0
        self.row_height = row_height
        self._identity, self._text, self._frozen = identity, text, frozen
        self._first_scrolled, self._cursor = frozen, cursor
        self._placed: list[tuple[Column[Item], int]] = []
        # By the item's id, so it is held too: the id is then no other's.
        self._drawn: dict[Hashable, tuple[Item | None, list[Strip]]] = {}
        self._steady = steady

    @property
    def current(self) -> Item | None:
        return self.items[self.row] if self.row < len(self.items) else None

    def show(self, columns: Sequence[Column[Item]], items: Sequence[Item], empty: str = "") -> None:
        """The cursor stays on its item, or goes to the first that is left of those after it."""
        following = self.items[self.row :] if self._identity else ()
        drawn = self._drawn.copy() if self._steady and columns is self.columns else {}
        self.columns, self.items, self.empty = columns, items, empty
        self.header_height = any(c.title for c in columns) + any(c.group for c in columns)
        keys = [column.key for column in columns if column.key]
        if keys and self.column_key not in keys:
            self.column_key = keys[0]
        self.fit()
        self._drawn = drawn
        if following and (identity := self._identity):
            rows = {identity(item): row for row, item in enumerate(items)}
            self.row = next((rows[i] for i in map(identity, following) if i in rows), self.row)
        self.move_to(self.row)

    def select(self, identity: Hashable) -> bool:
        """Move to an item, without a message."""
        assert self._identity is not None
        for row, item in enumerate(self.items):
            if self._identity(item) == identity:
                self.move_to(row)
                return True
        return False

    def move_to(self, row: int) -> None:
        """Move to a row, without a message."""
        self.row = max(0, min(row, len(self.items) - 1))
        self._scroll_to_cursor()
        self.refresh()

    def show_cursor(self, shown: bool) -> None:
        if shown != self._cursor:
            self._cursor = shown
            self.refresh()

    def _scroll_to_cursor(self) -> None:
        room = max(self.row_height, self.room.height - self.header_height)
        margin = self.row_height if room >= 5 * self.row_height else 0
        top = self.row * self.row_height
        scroll = min(max(self.scroll_y, top + self.row_height + margin - room), top - margin)
        if self.room.height and max(0, scroll) != self.scroll_y:
            self.scroll_to(y=max(0, scroll), animate=False, force=True, immediate=True)

    def fit(self) -> None:
        self.scroll_over(self.header_height + len(self.items) * self.row_height)
        self._drawn.clear()
        self._place()
        self._scroll_to_cursor()

    def _point_at(self, column_key: str) -> None:
        self.column_key, before = column_key, [(id(c), width) for c, width in self._placed]
        self._place()
        if before != [(id(c), width) for c, width in self._placed]:
            self._drawn.clear()
        self.refresh()

    def action_step(self, rows: int) -> None:
        self._go(self.row + rows)

    def action_page(self, pages: float) -> None:
        self._go(self.row + round(pages * max(2, self.size.height // self.row_height - 1)))

    def action_top(self) -> None:
        self._go(0)

    def action_bottom(self) -> None:
        self._go(len(self.items) - 1)

    def action_sideways(self, step: int) -> None:
        keys = [column.key for column in self.columns if column.key]
        at = keys.index(self.column_key) + step
        self._point_at(keys[max(0, min(at, len(keys) - 1))])
        self._announce_move()

    def action_choose(self) -> None:
        self.post_message(self.Chosen(self))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "choose":
            return bool(self.items)
        return action != "sideways" or any(column.key for column in self.columns)

    def search(self, text: str) -> int:
        self._sought = text.casefold()
        return self.next_match(0)

    def next_match(self, step: int = 1) -> int:
        sought = self._sought
        rows = [
            i
            for i, item in enumerate(self.items)
            if sought and sought in self._text(item).casefold()
        ]
        if rows:
            self._go(nearest_match(rows, self.row, step, len(self.items)))
        return len(rows)

    def on_click(self, event: events.Click) -> None:
        if (at := event.get_content_offset(self)) is None:
            return
        before, edge = (self.row, self.column_key), 1
        for column, width in self._placed:
            if column.key and edge <= at.x <= edge + width:
                self._point_at(column.key)
                break
            edge += width + 1
        row = (at.y - self.header_height + self.scroll_offset.y) // self.row_height
        if at.y < self.header_height:
            self.post_message(self.HeaderClicked(self))
        elif row < len(self.items):
            self._go(row)
            if event.chain > 1 and before == (self.row, self.column_key):
                self.action_choose()

    def _go(self, row: int) -> None:
        self.move_to(row)
        self._announce_move()

    def _announce_move(self) -> None:
        # Bubbling up would take long enough for the cursor to be painted in a frame of its own.
        self.screen.post_message(self.Moved(self))

    def _place(self) -> None:
        """Choose the columns in view and their widths."""
        room = self.room.width - 1
        frozen, rest = list(self.columns[: self._frozen]), self.columns
        cursor = (
            next((i for i, c in enumerate(rest) if c.key == self.column_key), 0)
            if self.column_key
            else 0
        )

        def needed(columns: Sequence[Column[Item]]) -> int:
            return sum(column.width + 1 for column in (*frozen, *columns))

        first = max(self._frozen, min(self._first_scrolled, cursor))
        while first < cursor and needed(rest[first : cursor + 1]) > room:
            first += 1
        while first > self._frozen and needed(rest[first - 1 :]) <= room:
            first -= 1
        last = len(rest)
        while last > max(first, cursor) + 1 and needed(rest[first:last]) > room:
            last -= 1
        self._first_scrolled = first
        shown = [*frozen, *rest[first:last]]
        widths, spare = [c.width for c in shown], room - needed(rest[first:last])
        while spare > 0 and (
            growing := [i for i, c in enumerate(shown) if c.grow and widths[i] < c.most]
        ):
            for index in growing:
                alone = (shown[index].most - widths[index]) * (len(growing) == 1)
                extra = min(alone or shown[index].grow, spare)
                widths[index], spare = widths[index] + extra, spare - extra
        self._placed = list(zip(shown, widths, strict=True))

    def render_line(self, y: int) -> Strip:
        if not self.items:
            rows = textwrap.wrap(self.empty, max(1, self.room.width - 2))
            return self.strip(
                styled_text.muted(rows[y]).pad_left(1) if y < len(rows) else styled_text.BLANK
            )
        if y < self.header_height:
            return self._lines(-1)[y]
        row, part = divmod(y - self.header_height + round(self.scroll_y), self.row_height)
        return self._lines(min(row, len(self.items)))[part]

    def _lines(self, row: int) -> list[Strip]:
        selected = row == self.row and (self._cursor or (self._cursor is None and self.has_focus))
        item = self.items[row] if 0 <= row < len(self.items) else None
        which = row < 0 if item is None else id(item)
        key = (which, (self.column_key, self.has_focus) if selected else None)
        if key not in self._drawn:
            if len(self._drawn) > _ROWS_KEPT:
                self._drawn.clear()
            if item is not None:
                lines = self._row(item, bool(selected))
            elif row < 0:
                lines = list(map(self.strip, self._header()))
            else:
                lines = [self.strip(styled_text.BLANK)] * self.row_height
            self._drawn[key] = item, lines
        return self._drawn[key][1]

    def _header(self) -> list[Content]:
        titles = []
        for column, width in self._placed:
            title = styled_text.line(
                column.title, styled_text.KEY if column.marked else f"bold {styled_text.MUTED}"
            )
            gap = max(0, width - title.cell_length)
            before = gap if column.right else gap // 2 * column.centred
            titles.append(title.truncate(width, ellipsis=True).pad(before, gap - before))
        earlier = "‹" if self._first_scrolled > self._frozen else " "
        later = "›" if self._placed and self._placed[-1][0] is not self.columns[-1] else ""
        header = [Content.assemble(earlier, Content(" ").join(titles), later)]
        if self.header_height > 1:
            groups = []
            for name, members in groupby(self._placed, lambda placed: placed[0].group):
                width = sum(width + 1 for _, width in members) - 1
                rule = Content.assemble(
                    styled_text.muted(name), (" " + "─" * width, styled_text.FAINT)
                )
                groups.append(
                    rule.truncate(width - 1).pad_right(1) if name else Content(" " * width)
                )
            header.insert(0, Content.assemble(" ", Content(" ").join(groups)))
        return header

    def _row(self, item: Item, selected: bool) -> list[Strip]:
        focused = self.has_focus
        shade = ["on $primary 16%" if focused else "on $foreground 6%"] if selected else []
        edge = ("▌" if focused else "▏") if selected else " "
        plain = self._style(*shade).rich_style
        lines = [
            [Segment(edge, self._style(*shade, "$primary").rich_style)]
            for _ in range(self.row_height)
        ]
        space = Segment(" ", plain)
        for column, width in self._placed:
            cell = column.cell(item, width)
            parts = [cell] if isinstance(cell, Content) else cell
            pointed = selected and focused and bool(column.key) and column.key == self.column_key
            under = ["on $primary 40%"] if pointed else shade
            ground = self._style(*under).rich_style if pointed else plain
            for line, part in zip_longest(lines, parts[: self.row_height]):
                content = part or styled_text.BLANK
                if (spare := width - cells(content.plain)) < 0:
                    content, spare = styled_text.cut(content, width), 0
                stress = ["bold underline"] if pointed and line is lines[0] else []
                text = content.render_segments(self._style(*under, *stress))
                if spare:
                    text.insert(0 if column.right else len(text), Segment(" " * spare, ground))
                line += [*text, space]
        return [Strip(line).adjust_cell_length(self.room.width, plain) for line in lines]

    def _style(self, *names: str) -> Style:
        return sum(map(Style.parse, names), self.visual_style)
