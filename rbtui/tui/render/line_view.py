"""The base of every scrolling pane, on Textual's Line API."""

from textual.geometry import Size
from textual.reactive import Reactive
from textual.scroll_view import ScrollView


class LineView(ScrollView, inherit_bindings=False):
    """Subclasses give `render_line`, and say how many lines there are with `set_length`."""

    DEFAULT_CSS = """
    LineView {
        background: $background;
        overflow: hidden scroll;
        scrollbar-size-vertical: 1;
        scrollbar-background: $background;
    }
    """
    ALLOW_SELECT = False
    # Only the scroll bar depends on it. By default each change lays the whole screen out again.
    virtual_size = Reactive(Size(0, 0), layout=False, repaint=False)

    def set_length(self, lines: int, in_view: int) -> None:
        self.virtual_size = Size(0, lines)
        self.vertical_scrollbar.window_virtual_size = lines
        self.vertical_scrollbar.window_size = in_view
