"""Text in which listed findings can be selected, and opened in the code."""

from typing import ClassVar

from rich.style import Style as RichStyle
from textual import events
from textual.binding import BindingType
from textual.content import Content
from textual.message import Message
from textual.strip import Strip
from textual.style import Style

from rbtui.core.analysis.sections import CellLink
from rbtui.tui.keys import bind
from rbtui.tui.widgets.pane import TextPane

_META = "example"


def linked(line: Content, link: CellLink) -> Content:
    return line.stylize(Style.from_meta({_META: tuple(link)}))


def _link_in(style: RichStyle | None) -> CellLink | None:
    return CellLink(*style.meta[_META]) if style and _META in style.meta else None


class ExamplePane(TextPane):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"example-pane--selected"}
    DEFAULT_CSS = (
        "ExamplePane > .example-pane--selected { background: $primary 30%; color: $text; }"
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("next_match", "select(1)"),
        bind("previous_match", "select(-1)"),
        bind("choose", "open"),
    ]

    class Opened(Message):
        def __init__(self, link: CellLink) -> None:
            super().__init__()
            self.link = link

    def __init__(self, selected: CellLink | None = None) -> None:
        super().__init__()
        self._selected, self._resuming = selected, selected is not None
        self._rows: dict[CellLink, list[int]] = {}

    @property
    def has_examples(self) -> bool:
        return bool(self._rows)

    def show(self, text: Content) -> None:
        had_examples = self.has_examples
        super().show(text)
        if self.has_examples and not had_examples and self._resuming:
            self._resuming = False
            self._reveal()

    def fit(self) -> None:
        super().fit()
        self._rows = {}
        for row, strip in enumerate(self._strips):
            for link in filter(None, {_link_in(segment.style) for segment in strip}):
                self._rows.setdefault(link, []).append(row)

    def render_line(self, y: int) -> Strip:
        strip = super().render_line(y)
        if not self._selected or y + round(self.scroll_y) not in self._rows.get(self._selected, ()):
            return strip
        colour = self.get_component_rich_style("example-pane--selected")
        return Strip(
            segment._replace(style=segment.style + colour)
            if segment.style and _link_in(segment.style) == self._selected
            else segment
            for segment in strip
        )

    def _is_in_view(self, link: CellLink | None) -> bool:
        rows = self._rows.get(link, ()) if link else ()
        return any(0 <= row - self.scroll_y < self.room.height for row in rows)

    def _reveal(self) -> None:
        if self._selected in self._rows:
            first, last = min(self._rows[self._selected]), max(self._rows[self._selected])
            if first < self.scroll_y or last >= self.scroll_y + self.room.height:
                self.action_step(first - self.room.height // 3 - round(self.scroll_y))
        self.refresh()

    def action_select(self, step: int) -> None:
        """After scrolling away from the selection, it starts from what is in view."""
        if not (links := list(self._rows)):
            return
        if self._selected and self._is_in_view(self._selected):
            self._selected = links[(links.index(self._selected) + step) % len(links)]
        else:
            ahead = (link for link in links if self._rows[link][0] >= self.scroll_y)
            self._selected = next(ahead, links[-1])
        self._reveal()

    def action_open(self) -> None:
        if self._selected and self._is_in_view(self._selected):
            self.post_message(self.Opened(self._selected))
        else:
            self.action_select(1)

    def on_click(self, event: events.Click) -> None:
        if link := _link_in(event.style):
            self.post_message(self.Opened(link))
