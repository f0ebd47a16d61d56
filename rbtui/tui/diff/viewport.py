"""A window on a document: the frame on screen, the cursor, and scrolling.

The scroll position counts the document's rows, not the screen's. A row may wrap or carry a note,
and this way only the rows in view are ever measured.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from textual.cache import FIFOCache
from textual.geometry import Region
from textual.strip import Strip

from rbtui.tui.diff.code_rows import Look
from rbtui.tui.diff.document import Document
from rbtui.tui.diff.model import CodeRow, HeaderRow
from rbtui.tui.diff.painter import Drawn, Painter
from rbtui.tui.diff.palette import Emphasis, Palette
from rbtui.tui.diff.section import FileSection
from rbtui.tui.render.line_view import LineView

# Where a row that was out of view ends up: just inside, a third of the way down, or first.
Landing = Literal["near", "third", "top"]


class ScreenRow(NamedTuple):
    """A strip on screen, and the document's row that it shows."""

    strip: Strip
    row: int | None


class Viewport(LineView, inherit_bindings=False):
    DEFAULT_CSS = "Viewport { scrollbar-color: $foreground 25%; }"

    def __init__(
        self, *, name: str | None = None, id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(name=name, id=id, classes=classes)
        self._document = Document(None)
        self._cursor = 0
        self._range_from: int | None = None
        self._wrap = True
        self._shift = 0
        self._pattern: re.Pattern[str] | None = None
        self._selected: str | None = None
        self._palette: tuple[object, Palette] | None = None
        self._current_painter: Painter | None = None
        self._painted: FIFOCache[tuple[int, Emphasis], list[Strip]] = FIFOCache(200)
        self._drawn: Drawn = FIFOCache(400)
        self._frame: list[ScreenRow] = []
        self._frame_state: object = None

    def render_lines(self, crop: Region) -> list[Strip]:
        self._screen_rows()  # once for all the lines
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        return self._frame[y].strip if y < len(self._frame) else Strip([])

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._bound_scrolling(round(new_value))

    def _frame_drawn(self) -> None:
        """Called when other rows may have come into view."""

    @property
    def _top(self) -> int:
        return max(0, min(round(self.scroll_y), len(self._document) - 1))

    @property
    def _height(self) -> int:
        return self.scrollable_content_region.height

    def _painter(self) -> Painter:
        """The painter for the present size, theme and settings."""
        theme, background = self.app.current_theme, self.background_colors[1]
        if self._palette is None or self._palette[0] != (theme, background):
            depth = None if self.app.is_headless else self.app.console.color_system
            palette = Palette(theme, background, self.app.no_color, depth)
            self._palette = (theme, background), palette
        width, height = self.scrollable_content_region.size
        look = Look(
            self._palette[1],
            max(1, width),
            max(1, height),
            self._wrap,
            self._shift,
            self._pattern,
        )
        if self._current_painter is None or self._current_painter.look != look:
            self._current_painter = Painter(look, self._document, self._selected, self._drawn)
            self._painted.clear()
        return self._current_painter

    def _strips(self, painter: Painter, index: int) -> list[Strip]:
        emphasis: Emphasis = (
            "cursor" if index == self._cursor else "range" if index in self._range else ""
        )
        if (strips := self._painted.get((index, emphasis))) is None:
            strips = self._painted[index, emphasis] = painter.paint(index, emphasis)
        return strips

    @property
    def _range(self) -> range:
        if self._range_from is None:
            return range(0)
        first, last = sorted((self._range_from, self._cursor))
        return range(first, last + 1)

    def _screen_rows(self) -> list[ScreenRow]:
        painter = self._painter()
        state = (painter, self._top, self._cursor, self._range_from)
        if state != self._frame_state:
            self._frame_state = state
            self._frame = self._draw(painter)
            self._frame_drawn()
        return self._frame

    def _draw(self, painter: Painter) -> list[ScreenRow]:
        document, top, height = self._document, self._top, painter.look.height
        rows: list[ScreenRow] = []
        for index in range(top, len(document)):
            rows += [ScreenRow(strip, index) for strip in self._strips(painter, index)]
            if len(rows) > height:
                break
        section, row = document[top] if rows else (None, None)
        if isinstance(row, HeaderRow):
            del rows[0]
        elif section is not None:
            rows.insert(0, ScreenRow(painter.header(section, "", self._function(section)), None))
        return rows[:height]

    def _function(self, section: FileSection) -> str:
        """The name of the function that the cursor is in, if it is in this file."""
        place = self._document[self._cursor]
        highlights = section.highlights.get(section.side)
        if highlights and place.section is section and isinstance(place.row, CodeRow):
            function = highlights.function_at(section.line_at(place.row))
            return function.name if function else ""
        return ""

    def _rows_in_view(self) -> list[int]:
        return [row for _, row in self._screen_rows() if row is not None]

    def _highest_top(self, index: int, height: int, earliest: int = 0) -> int:
        """The first top row, from `earliest` on, with which a row still ends within a height."""
        painter = self._painter()
        used = len(self._strips(painter, index))
        while index > earliest:
            size = len(self._strips(painter, index - 1))
            # The first strip is a header: the top row itself, or one pinned above it.
            if (
                used + (1 if isinstance(self._document[index - 1].row, HeaderRow) else size + 1)
                > height
            ):
                break
            index, used = index - 1, used + size
        return index

    def _set_top(self, top: int) -> None:
        if self.is_mounted:
            self._bound_scrolling(top)
            self.scroll_to(y=top, animate=False, force=True)

    def _bound_scrolling(self, top: int) -> None:
        """Let scrolling stop at the last row. The last page is measured only when it is near."""
        rows, height = len(self._document), self._height
        last_top = max(0, rows - height)
        if rows and height and top >= last_top:
            last_top = self._highest_top(rows - 1, height)
        self.set_length(last_top + height, height)

    def _move(self, index: int, landing: Landing = "near") -> None:
        """Put the cursor on a row and bring it into view."""
        if not len(self._document):
            return
        upward = index < max(self._cursor, self._top)
        self._cursor = index = max(0, min(index, len(self._document) - 1))
        if self._height:
            self._set_top(index if landing == "top" else self._top_for(index, landing, upward))
            self.refresh()

    def _top_for(self, index: int, landing: Landing, upward: bool) -> int:
        """Where to scroll so that a row is in view, with a few more in the direction of travel."""
        top, height = self._top, self._height
        margin = min(3, height // 8)
        latest = max(0, index - margin * upward)
        last_needed = min(len(self._document) - 1, index + margin)
        far = not top <= index < top + height
        if landing == "third" and (
            far or not self._highest_top(last_needed, height, top) <= top <= latest
        ):
            return self._highest_top(index, height // 3 + 1)
        if latest < top:
            return self._highest_top(index, height, latest)
        return min(index, self._highest_top(last_needed, height, top))

    def _redraw(self) -> None:
        """Draw afresh, since the document or the settings changed."""
        self._current_painter = None
        self._set_top(self._top)
        self.refresh()

    @contextmanager
    def _keeping_place(self) -> Iterator[None]:
        """Change the layout, while the cursor stays on its line and its line where it is."""
        document = self._document
        if not len(document):
            yield
            self._redraw()
            return
        before = self._screen_rows() if self.is_mounted and self._height else []
        depths = {row: y for y, (_, row) in enumerate(before)}
        steady = self._cursor if self._cursor in depths else self._top
        depth, distance = depths.get(steady, 0), steady - self._top
        rows = (self._cursor, self._range_from or 0, steady, self._top)
        places = [document[index] for index in rows]
        yield
        self._cursor, range_from, steady, top = map(document.index_of, places)
        if self._range_from is not None:
            self._range_from = range_from
        if not before or not len(document):
            self._redraw()
            return
        self._current_painter = None
        same = steady - top == distance and self._highest_top(steady, self._height, top) <= top
        self._set_top(top if same else self._highest_top(steady, depth + 1))
        self.refresh()
