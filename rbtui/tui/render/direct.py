"""Widgets that hand their lines straight to Textual's compositor.

Textual restyles, filters, cuts and copies every line that it sends, for each widget that lies under
it. On a large screen that alone takes longer than a key may.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby, zip_longest
from typing import TYPE_CHECKING, Any, Self

from rich.segment import Segment
from textual.containers import Container, Horizontal, Vertical
from textual.content import Content
from textual.filter import ANSIToTruecolor
from textual.geometry import Region, Size
from textual.reactive import Reactive
from textual.scroll_view import ScrollView
from textual.scrollbar import ScrollBar
from textual.strip import Strip
from textual.widget import Widget

# Textual takes a widget's CSS from its first base that is a widget, so a mixin must not be one.
if TYPE_CHECKING:
    Mixin = Widget
else:
    Mixin = object


class LightStrip(Strip):
    """A strip that makes its seven caches only if one is wanted, which is hardly ever."""

    __slots__ = ()

    def __init__(self, segments: list[Segment], cell_length: int) -> None:
        self._segments, self._cell_length, self._render_cache = segments, cell_length, None

    def __getattr__(self, name: str) -> Any:
        Strip.__init__(self, self._segments, self._cell_length)
        return object.__getattribute__(self, name)

    def divide(self, cuts: Iterable[int]) -> Sequence[Strip]:
        cuts = list(cuts)
        return [self] if cuts and cuts[0] == self._cell_length else super().divide(cuts)


def filtered(widget: Widget, strips: list[Strip]) -> list[Strip]:
    """Under NO_COLOR and such. Textual's usual filter does nothing to colours given as numbers."""
    app, filters = widget.app, widget.get_line_filters()
    if app.console.color_system in ("truecolor", "256") and not app.current_theme.ansi:
        filters = [each for each in filters if not isinstance(each, ANSIToTruecolor)]
    for each in filters:
        background = widget.background_colors[1]
        strips = [strip.apply_filter(each, background) for strip in strips]
    return strips


def _is_whole_width(widget: Widget, crop: Region) -> bool:
    return crop.column_span == (0, widget.outer_size.width)


class Backdrop(Mixin):
    """A screen that is only a background, which shows in the gaps between its widgets."""

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual cuts one strip only once at the same places.
        wanted = crop.width, self.visual_style.rich_style
        if getattr(self, "_blank_for", None) != wanted:
            self._blank_for, self._blank = wanted, Strip.blank(*wanted)
        return filtered(self, [self._blank]) * crop.height


class _Unseen(Mixin):
    """Only arranges its children. The backdrop behind it fills the gaps."""

    def render_lines(self, crop: Region) -> list[Strip]:
        return []


class Box(_Unseen, Container):
    pass


class Across(_Unseen, Horizontal):
    pass


class Down(_Unseen, Vertical):
    pass


class _ScrollBar(ScrollBar):
    """Textual's own bar, without the trip through Rich's console."""

    _drawn: tuple[object, list[Strip]] = (None, [])

    def render_lines(self, crop: Region) -> list[Strip]:
        bar: Any = self.render()
        size = self.outer_size.height
        state = size, bar.virtual_size, bar.window_size, bar.position, bar.style
        if state != self._drawn[0]:
            cells = bar.render_bar(
                *state[:4], back_color=bar.style.bgcolor, bar_color=bar.style.color
            ).segments
            strips = {id(cell): LightStrip([cell], 1) for cell in cells}
            self._drawn = state, [strips[id(cell)] for cell in cells]
        return filtered(self, self._drawn[1][crop.y : crop.bottom])


class DirectView(ScrollView, inherit_bindings=False):
    """Subclasses give their `frame`. A rule or padding may lie above it, and a bar on its right."""

    # Its length is only its scroll bar's concern, and must not lay the screen out again.
    virtual_size = Reactive(Size(0, 0), layout=False, repaint=False)
    ALLOW_SELECT = False

    def __init__(
        self, *, name: str | None = None, id: str | None = None, classes: str | None = None
    ) -> None:
        self._above: tuple[int, list[Strip]] | None = None
        super().__init__(name=name, id=id, classes=classes)
        self.auto_links = False

    def frame(self) -> Sequence[Strip]:
        """A strip for each line in view, as wide as the content. It is asked for very often."""
        raise NotImplementedError

    def set_length(self, lines: int, in_view: int) -> None:
        self.virtual_size = Size(0, lines)
        self.vertical_scrollbar.window_virtual_size = lines
        self.vertical_scrollbar.window_size = in_view

    def set_title(self, title: Content) -> None:
        """As `border_title`, which would repaint every line."""
        self._border_title, self._above = title, None
        super().refresh(Region(0, -1, self.outer_size.width, 1))

    def send_differences(self, before: Sequence[Strip], after: Sequence[Strip]) -> None:
        """Repaint only the lines that differ."""
        differs = (old is not new and old != new for old, new in zip_longest(before, after))
        regions, y, width = [], 0, self.outer_size.width
        for changed, run in groupby(differs):
            height = len(list(run))
            regions += [Region(0, y, width, height)] if changed else []
            y += height
        if regions:
            super().refresh(*regions)

    def refresh(self, *regions: Region, **how: bool) -> Self:
        if not regions:
            self._above = None
        return super().refresh(*regions, **how)

    def render_line(self, y: int) -> Strip:
        frame = self.frame()
        return frame[y] if y < len(frame) else Strip([])

    def render_lines(self, crop: Region) -> list[Strip]:
        top, *other_sides = self.styles.gutter
        frame = self.frame()
        if any(other_sides) or not _is_whole_width(self, crop) or not self._fills(frame, top):
            self._styles_cache.clear()
            return super().render_lines(crop)
        if self._above is None or self._above[0] != crop.width:
            rule = super().render_lines(Region(0, 0, crop.width, top)) if top else []
            self._above = crop.width, rule
        return [*self._above[1], *filtered(self, list(frame))][crop.y : crop.bottom]

    def _fills(self, frame: Sequence[Strip], top: int) -> bool:
        """A frame does not between a change of size and the news of it."""
        width, height = self.outer_size
        if not frame or len(frame) != height - top:
            return False
        return frame[0].cell_length == width - self.scrollbar_size_vertical

    @property
    def vertical_scrollbar(self) -> ScrollBar:
        if self._vertical_scrollbar is None:
            self._vertical_scrollbar = bar = _ScrollBar(name="vertical", thickness=1)
            bar.display = False
            self.app._start_widget(self, bar)
        return self._vertical_scrollbar
