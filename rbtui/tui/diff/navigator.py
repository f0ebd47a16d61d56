"""Moving about a document by key and mouse: steps, jumps, search and ranges."""

import re
from bisect import bisect_left, bisect_right

from textual import events

from rbtui.tui.diff.model import CodeRow
from rbtui.tui.diff.viewport import Landing, Viewport
from rbtui.tui.render.lines import column_of

_SIDEWAYS = 8


class Navigator(Viewport, inherit_bindings=False):
    def __init__(
        self, *, name: str | None = None, id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(name=name, id=id, classes=classes)
        # Until the user moves, the selected mark is kept in view as code arrives around it.
        self._following = False
        self._range_ended = False
        self._drag_from: int | None = None

    def location(self) -> tuple[str, int] | None:
        """The cursor's file and line. A removed line gives the line that follows it."""
        section, row = self._document[self._cursor] if len(self._document) else (None, None)
        if section is None or row is None or not section.path:
            return None
        return section.path, section.line_at(row)

    def selection(self) -> tuple[str, int, int] | None:
        """The file and lines of the range, if there is one, within the file where it began."""
        if (
            self._range_from is None
            or (section := self._document[self._range_from].section) is None
        ):
            return None
        start = self._document.start_of(section)
        first, last = max(self._range[0] - start, 0), min(self._range[-1] - start, len(section) - 1)
        rows = [row for i in range(first, last + 1) if isinstance(row := section.row(i), CodeRow)]
        lines = [line for row in rows if (line := section.own_line(row))]
        lines = lines or [section.line_at(row) for row in rows]
        return (section.path, min(lines), max(lines)) if lines else None

    def search(self, text: str) -> int:
        """Go to the first row with a text, from the cursor on; say how many rows have it.

        Case matters only if the text has a capital. An empty text ends the search.
        """
        flags = re.IGNORECASE if text == text.lower() else re.NOFLAG
        self._pattern = re.compile(re.escape(text), flags) if text else None
        self.refresh()
        return self._go_to_match(self._cursor - 1, 1)

    def next_match(self, step: int = 1) -> int:
        """Go to the next (1) or previous (-1) match, round the ends; say how many there are."""
        return self._go_to_match(self._cursor, step)

    def action_step(self, rows: int) -> None:
        in_view = self._rows_in_view()
        if in_view and self._cursor not in in_view:
            # The mouse has scrolled away, so go on from what is in view.
            self._go(in_view[len(in_view) // 2])
        else:
            self._go(self._cursor + rows)

    def action_top(self) -> None:
        self._go(0)

    def action_bottom(self) -> None:
        self._go(len(self._document) - 1)

    def action_page(self, pages: float) -> None:
        if not (in_view := self._rows_in_view()):
            return
        top, share = self._top, abs(pages)
        if pages > 0:
            rows = max(1, in_view[int((len(in_view) - 1) * share)] - top)
        else:
            above = top - self._highest_top(top, int(self._height * share) + 1)
            rows = -(above or len(in_view))
        self._set_top(top + rows)
        self._go(max(in_view[0], min(self._cursor, in_view[-1])) + rows)

    def action_sideways(self, direction: int) -> None:
        rows = [self._document[index].row for index in self._rows_in_view()]
        lines = [line for row in rows if isinstance(row, CodeRow) for line in (row.old, row.new)]
        longest = max((column_of(x.text, len(x.text)) for x in lines if x), default=0)
        self._shift = max(0, min(self._shift + direction * _SIDEWAYS, longest - _SIDEWAYS))
        self._redraw()

    def action_next_hunk(self) -> None:
        self._go_to_next(self._document.hunk_rows(), 1, "third")

    def action_previous_hunk(self) -> None:
        self._go_to_next(self._document.hunk_rows(), -1, "third")

    def action_next_file(self) -> None:
        self._go_to_next(self._document.file_rows(), 1, "top")

    def action_previous_file(self) -> None:
        self._go_to_next(self._document.file_rows(), -1, "top")

    def action_range(self) -> None:
        """Start a range, or end it. An ended range stays until the cursor moves."""
        if self._range_from is None or self._range_ended:
            self._range_from = self._cursor if len(self._document) else None
            self._range_ended = self._following = False
        else:
            self._range_ended = True
        self.refresh()

    def action_clear(self) -> None:
        self._range_from = self._pattern = None
        self.refresh()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._drag_from = self._row_under(event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        row = self._row_under(event) if event.button == 1 else None
        if row is not None and self._drag_from is not None and row != self._drag_from:
            self._range_from, self._cursor = self._drag_from, row
            self._range_ended, self._following = True, False
            self.refresh()

    def on_mouse_scroll_down(self) -> None:
        self._following = False

    def on_mouse_scroll_up(self) -> None:
        self._following = False

    def on_mouse_scroll_left(self) -> None:
        self.action_sideways(-1)

    def on_mouse_scroll_right(self) -> None:
        self.action_sideways(1)

    def _row_under(self, event: events.MouseEvent) -> int | None:
        at, rows = event.get_content_offset(self), self._screen_rows()
        return rows[at.y].row if at is not None and at.y < len(rows) else None

    def _leave(self) -> None:
        self._following = False
        if self._range_ended:
            self._range_from = None

    def _go(self, index: int, landing: Landing = "near") -> None:
        self._leave()
        self._move(index, landing)

    def _go_to_next(self, rows: list[int], step: int, landing: Landing) -> None:
        at = bisect_right(rows, self._cursor) if step > 0 else bisect_left(rows, self._cursor) - 1
        if 0 <= at < len(rows):
            self._go(rows[at], landing)

    def _go_to_match(self, origin: int, step: int) -> int:
        if self._pattern is None or not (rows := self._document.matching(self._pattern)):
            return 0
        at = bisect_right(rows, origin) if step > 0 else bisect_left(rows, origin) - 1
        index = rows[at % len(rows)]
        if isinstance(row := self._document[index].row, CodeRow):
            found = (self._pattern.search(line.text) for line in (row.new, row.old) if line)
            match = next(filter(None, found))
            self._shift = self._painter().shift_to(match)
        self._go(index, "third")
        return len(rows)
