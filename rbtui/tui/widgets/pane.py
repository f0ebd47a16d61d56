"""Panes that draw their own lines.

A key must repaint within a frame or two. So a change never lays the screen out again, and only
the lines that differ from what is on screen are sent.
"""

from itertools import pairwise
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style as RichStyle
from textual.binding import BindingType
from textual.content import Content
from textual.geometry import Region, Size
from textual.reactive import Reactive
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style
from textual.visual import Visual

from rbtui.tui import ink
from rbtui.tui.keys import SCROLLING


class LinePane(ScrollView, can_focus=True, inherit_bindings=False):
    """Subclasses give each `line` in view, and `fit` themselves to the pane's size and theme."""

    ALLOW_SELECT = False
    DEFAULT_CSS = """
    LinePane {
        background: $background;
        overflow: hidden scroll;
        scrollbar-size-vertical: 1;
        scrollbar-background: $background;
        scrollbar-color: $foreground 20%;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [*SCROLLING]
    virtual_size = Reactive(Size(0, 0), layout=False, repaint=False)

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self.room = Size(0, 0)
        self._sought = ""
        self._heading = ink.BLANK
        self._styles_by_names: dict[tuple[str | Style, ...], RichStyle] = {}
        self._on_screen: dict[int, Strip] = {}

    def line(self, y: int) -> Strip:
        raise NotImplementedError

    def fit(self) -> None:
        raise NotImplementedError

    def entitle(self, *parts: object) -> None:
        """Set the title in the pane's top rule."""
        if not (heading := ink.title(*parts)).is_same(self._heading):
            self.border_title = self._heading = heading

    def set_length(self, lines: int) -> None:
        self.virtual_size = Size(0, lines)
        self.vertical_scrollbar.window_virtual_size = lines
        self.vertical_scrollbar.window_size = self.room.height
        self.scroll_y = min(self.scroll_y, self.max_scroll_y)

    def render_line(self, y: int) -> Strip:
        self._on_screen[y] = line = self.line(y)
        return line

    def send_changes(self) -> None:
        width, height = self.room
        changed = [y for y in range(height) if self._on_screen.get(y) != self.line(y)]
        if changed:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._styles_by_names.clear()
        if self.is_mounted:
            self.on_resize()

    def on_resize(self) -> None:
        self.room = self.scrollable_content_region.size
        self.fit()
        self.refresh()

    def style_of(self, *names: str | Style) -> RichStyle:
        if names not in self._styles_by_names:
            style = sum(map(self._get_style, names), self.visual_style)
            self._styles_by_names[names] = style.rich_style
        return self._styles_by_names[names]

    def segments(self, content: Content, *under: str) -> list[Segment]:
        """One line of text over some styles. Several times quicker than Textual's own way."""
        text, spans = content.plain, content.spans
        edges = sorted({0, len(text), *(edge for span in spans for edge in span[:2])})
        return [
            Segment(
                text[a:b], self.style_of(*under, *(s.style for s in spans if s.start <= a < s.end))
            )
            for a, b in pairwise(edges)
        ]

    def strip(self, content: Content) -> Strip:
        """One line, as wide as the pane."""
        return Strip(self.segments(content)).adjust_cell_length(self.room.width, self.style_of())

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


class TextPane(LinePane):
    """Wrapped text."""

    DEFAULT_CSS = "TextPane { padding: 0 0 0 1; }"

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.text = ink.BLANK
        self._strips: list[Strip] = []
        self._blank = Strip([])

    def show(self, text: Content) -> None:
        if not text.is_same(self.text):
            self.text = text
            self.fit()
            self.scroll_to(y=0, animate=False, immediate=True)
            self.send_changes()

    def fit(self) -> None:
        if width := self.room.width:
            self._blank = self.strip(ink.BLANK)
            self._strips = Visual.to_strips(
                self, self.text, width, None, self.visual_style, pad=True
            )
            self.set_length(len(self._strips))

    def line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        return self._strips[y] if y < len(self._strips) else self._blank

    def search(self, text: str) -> int:
        self._sought = text.casefold()
        return self.next_match(0)

    def next_match(self, step: int = 1) -> int:
        sought, top = self._sought, self.scroll_offset.y
        rows = [i for i, s in enumerate(self._strips) if sought and sought in s.text.casefold()]
        if rows:
            self.action_step(nearest_match(rows, top, step, len(self._strips)) - top)
        return len(rows)
