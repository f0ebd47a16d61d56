"""Panes that draw their own lines. Changing what they show never lays the screen out again."""

from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from rbtui.tui import ink
from rbtui.tui.keys import bind


class LinePane(ScrollView, can_focus=True, inherit_bindings=False):
    """Scrolls with the keys that every pane shares."""

    ALLOW_SELECT = False
    DEFAULT_CSS = """
    LinePane {
        background: $background;
        overflow: hidden auto;
        scrollbar-size-vertical: 1;
        scrollbar-gutter: stable;
        scrollbar-background: $background;
        scrollbar-color: $panel;
        text-wrap: nowrap;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("down", "step(1)"),
        bind("up", "step(-1)"),
        bind("top"),
        bind("bottom"),
        bind("half_down", "page(0.5)"),
        bind("half_up", "page(-0.5)"),
        bind("page_down", "page(1)"),
        bind("page_up", "page(-1)"),
    ]

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self._sought = ""

    def repaint(self) -> None:
        """Forget what was drawn."""
        self.refresh()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        if self.is_mounted:
            self.repaint()

    def on_resize(self) -> None:
        self.repaint()

    def strips(self, content: Content, width: int) -> list[Strip]:
        return Visual.to_strips(self, content, width, None, self.visual_style, pad=True)

    def strip(self, content: Content) -> Strip:
        """One line, as wide as the pane."""
        return self.strips(content or Content(" "), max(1, self.size.width))[0]

    def action_step(self, rows: int) -> None:
        self.scroll_to(y=self.scroll_y + rows, animate=False, immediate=True)

    def action_page(self, pages: float) -> None:
        self.action_step(round(pages * self.size.height))

    def action_top(self) -> None:
        self.action_step(-self.virtual_size.height)

    def action_bottom(self) -> None:
        self.action_step(self.virtual_size.height)


class TextPane(LinePane):
    """Wrapped text."""

    DEFAULT_CSS = "TextPane { text-wrap: wrap; padding: 0 0 0 1; }"

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.text = ink.BLANK
        self._strips: list[Strip] = []

    def show(self, text: Content) -> None:
        if not text.is_same(self.text):
            self.text = text
            self.repaint()
            self.scroll_to(y=0, animate=False, immediate=True)

    def repaint(self) -> None:
        width = self.scrollable_content_region.width
        self._strips = self.strips(self.text, width) if width > 0 else []
        # Text that fits keeps one size, which spares a layout on each change.
        self.virtual_size = Size(0, max(len(self._strips), self.size.height))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        return self._strips[y] if y < len(self._strips) else self.strip(ink.BLANK)

    def search(self, text: str) -> int:
        self._sought = text.casefold()
        return self.next_match(0)

    def next_match(self, step: int = 1) -> int:
        rows = [
            i
            for i, s in enumerate(self._strips)
            if self._sought and self._sought in s.text.casefold()
        ]
        if rows:
            top, way = self.scroll_offset.y, -1 if step < 0 else 1
            self.action_step(
                min(rows, key=lambda row: (row - top - step) * way % len(self._strips)) - top
            )
        return len(rows)
