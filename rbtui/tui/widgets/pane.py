"""Panes that draw their own lines, through Textual's Line API."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from rich.segment import Segment
from textual.binding import BindingType
from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip

from rbtui.tui.keys import SCROLLING
from rbtui.tui.render import styled_text
from rbtui.tui.render.line_view import LineView
from rbtui.tui.render.lines import cut, fitting


class LinePane(LineView, can_focus=True, inherit_bindings=False):
    """Subclasses give `render_line`, and `fit` themselves to the pane's size and theme."""

    DEFAULT_CSS = "LinePane { scrollbar-color: $foreground 20%; }"
    BINDINGS: ClassVar[list[BindingType]] = [*SCROLLING]

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.room = Size(0, 0)
        self._sought = ""
        self._heading = styled_text.BLANK

    def fit(self) -> None:
        raise NotImplementedError

    def entitle(self, *parts: object) -> None:
        """Set the title in the pane's top rule."""
        if not (heading := styled_text.title(*parts)).is_same(self._heading):
            self.border_title = self._heading = heading

    def scroll_over(self, lines: int) -> None:
        self.set_length(lines, self.room.height)
        self.scroll_y = min(self.scroll_y, self.max_scroll_y)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        if self.is_mounted:
            self.on_resize()

    def on_resize(self) -> None:
        self.room = self.scrollable_content_region.size
        self.fit()
        self.refresh()

    def strip(self, content: Content) -> Strip:
        return Strip(content.render_segments(self.visual_style))

    def action_step(self, rows: int) -> None:
        self.scroll_to(y=self.scroll_y + rows, animate=False, immediate=True)

    def action_page(self, pages: float) -> None:
        self.action_step(round(pages * self.room.height))

    def action_top(self) -> None:
        self.action_step(-self.virtual_size.height)

    def action_bottom(self) -> None:
        self.action_step(self.virtual_size.height)


def nearest_match(rows: list[int], here: int, step: int, length: int) -> int:
    """The first of `rows` from `here + step` on, round the ends, in the direction of `step`."""
    way = -1 if step < 0 else 1
    return min(rows, key=lambda row: (row - here - step) * way % length)


def share_rows(room: int, wanted: Sequence[int]) -> list[int]:
    """Each pane gets the rows it wants. Where they are too few, the largest give way equally."""
    given = list(wanted)
    for left, index in zip(
        range(len(given), 0, -1), sorted(range(len(given)), key=given.__getitem__), strict=True
    ):
        given[index] = min(given[index], max(0, room) // left)
        room -= given[index]
    return given


def rows_of_text(text: str, width: int) -> int:
    """How many rows a text takes in a pane this wide, beside its margin and scrollbar."""
    return sum(1 for _ in _rows(text, max(1, width - 2)))


def _rows(text: str, width: int) -> Iterator[tuple[int, int]]:
    """Where each row starts and ends. Rows break at spaces, and inside a word that fills one."""
    start = 0
    for paragraph in text.split("\n"):
        stop = start + len(paragraph)
        while (end := start + fitting(text[start : min(stop, start + 8 * width)], width)) < stop:
            space = text.rfind(" ", start, end + 1)
            end = space if space > start and text[start:space].strip() else end
            yield start, end
            start = end
            while start < stop and text[start] == " ":
                start += 1
        if start < stop or not paragraph:
            yield start, stop
        start = stop + 1


class TextPane(LinePane):
    """Wrapped text."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.text = styled_text.BLANK
        self._strips: list[Strip] = []

    def show(self, text: Content) -> None:
        if not text.is_same(self.text):
            self.text = text
            self.fit()
            self.scroll_to(y=0, animate=False, immediate=True)
            self.refresh()

    def rows_at(self, width: int) -> int:
        return rows_of_text(self.text.plain, width)

    def fit(self) -> None:
        if (width := self.room.width) > 1:
            margin = Segment(" ", self.visual_style.rich_style)
            segments = self.text.render_segments(self.visual_style)
            self._strips = [
                Strip([margin, *cut(segments, start, end)])
                for start, end in _rows(self.text.plain, width - 1)
            ]
            self.scroll_over(len(self._strips))

    def render_line(self, y: int) -> Strip:
        y += round(self.scroll_y)
        return self._strips[y] if y < len(self._strips) else self.strip(styled_text.BLANK)

    def search(self, text: str) -> int:
        self._sought = text.casefold()
        return self.next_match(0)

    def next_match(self, step: int = 1) -> int:
        sought, top = self._sought, self.scroll_offset.y
        rows = [i for i, s in enumerate(self._strips) if sought and sought in s.text.casefold()]
        if rows:
            self.action_step(nearest_match(rows, top, step, len(self._strips)) - top)
        return len(rows)
