"""Draws any row as strips: headers, folds and notes here, and code through `code_rows`."""

import re
from collections.abc import Hashable
from dataclasses import replace

from rich.cells import cell_len
from rich.segment import Segment
from textual.cache import FIFOCache
from textual.strip import Strip

from rbtui.core.text import counted, one_line, visible_line
from rbtui.tui.diff.code_rows import CodePainter, Line, Look, glyph_of, left_width, number_columns
from rbtui.tui.diff.document import Document
from rbtui.tui.diff.model import CodeRow, FoldRow, HeaderRow, Mark, MarkRow, NoteRow
from rbtui.tui.diff.palette import Background, Emphasis, Foreground
from rbtui.tui.diff.section import LANES, FileSection
from rbtui.tui.render.lines import breaks, column_of, fit, shortened

Drawn = FIFOCache[Hashable, list[Strip]]

_WIDEST_GUTTER = 18
_POINTERS: dict[Emphasis, str] = {"": " ", "range": "┊", "cursor": "▌"}
_CHANGES: dict[str, tuple[str, Foreground]] = {
    "added": ("A", "success"),
    "deleted": ("D", "error"),
    "modified": ("M", "warning"),
    "renamed": ("R", "primary"),
    "retyped": ("T", "primary"),
}


class Painter:
    """Draws one layout of a document. Every strip starts with one cell for the cursor.

    `drawn` holds rows of code from one painter to the next.
    """

    def __init__(self, look: Look, document: Document, selected: str | None, drawn: Drawn) -> None:
        self.look = look
        self.selected = selected
        self._drawn = drawn
        self._document = document
        self._inner = replace(look, width=look.width - 1)
        self._width = look.width - 1
        self._style = look.palette.style
        self.blank = Strip(fit([], look.width, self._style("text", " ")), look.width)
        # The selected mark's note follows its last row, or its first if they may not fit together.
        rows = document.rows_of(selected)
        self.note_row = rows[-1 if len(rows) <= look.height // 4 else 0] if rows else None

    def paint(self, index: int, emphasis: Emphasis) -> list[Strip]:
        """A header comes with the blank strip that parts it from the file before."""
        section, row = self._document[index]
        if isinstance(row, NoteRow):
            return self._strips(self._note(row.text, emphasis), emphasis)
        assert section is not None
        match row:
            case HeaderRow():
                return [self.blank, self.header(section, emphasis)]
            case FoldRow():
                return self._strips([self._fold(section, row, emphasis)], emphasis, "fold")
            case MarkRow(mark=mark):
                return self._strips(self._mark_note(section, mark, 0, emphasis), emphasis)
            case CodeRow():
                note = self._selected_note(section) if index == self.note_row else []
                code = CodePainter(self._inner, section, row, emphasis, self.selected, bool(note))
                if (strips := self._drawn.get(key := code.key)) is None:
                    strips = self._drawn[key] = self._strips(code.paint(), emphasis)
                return strips + self._strips(note, "")

    def header(self, section: FileSection, emphasis: Emphasis = "", function: str = "") -> Strip:
        """The file's name and size. What does not fit goes, least useful first."""

        def piece(text: str, foreground: Foreground, bold: bool = False) -> Segment:
            return Segment(text, self._style(foreground, "header", emphasis, bold))

        facts = []
        letter, foreground = _CHANGES[section.diff.change] if section.diff else ("·", "muted")
        if section.diff:
            added, removed = section.counts
            changed = self._document.changed
            facts += [piece(f" +{added:,}", "success")] if added else []
            facts += [piece(f" −{removed:,}", "error")] if removed else []
            facts.append(piece(f"  {changed.index(section) + 1}/{len(changed)}", "muted"))
        elif section.path:
            state = "not found" if section.missing else "not changed"
            facts.append(piece(f" {state if section.has_code else 'no code'}", "muted"))
        path = visible_line(section.path[-1000:]) or "Whole pull request"
        name = path.rpartition("/")[2]
        while facts and self._width - 4 - Segment.get_line_length(facts) < cell_len(name):
            facts.pop()
        room = self._width - 3 - Segment.get_line_length(facts)
        folder, slash, name = shortened(path, room, keep_end=True).rpartition("/")
        title = [piece(folder + slash, "muted"), piece(name, "text", True)]
        spare = room - Segment.get_line_length(title)
        if function and spare > 10:
            title.append(piece(shortened(f" › {one_line(function)}", spare - 1), "function"))
        fill = self._style("text", "header", emphasis)
        line = [piece(f"{letter} ", foreground, True), *fit(title, room, fill), *facts]
        return self._strips([line], emphasis, "header")[0]

    def shift_to(self, match: re.Match[str]) -> int:
        """How far to scroll sideways so that a match in a line is sure to be in view."""
        start, end = (column_of(match.string, index) for index in match.span())
        width = self._width // (2 if self._document.split else 1) - _WIDEST_GUTTER
        in_view = width * max(1, self.look.most_rows // 3)
        return 0 if end <= in_view else max(0, start - max(0, width) // 3)

    def _strips(
        self, lines: list[Line], emphasis: Emphasis, background: Background = " "
    ) -> list[Strip]:
        if not lines:
            return []
        pointer = Segment(_POINTERS[emphasis], self._style("primary", background, emphasis))
        fill = self._style("text", background, emphasis)
        width = self.look.width
        return [Strip(fit([pointer, *line], width, fill), width) for line in lines]

    def _note(self, text: str, emphasis: Emphasis) -> list[Line]:
        style = self._style("muted", " ", emphasis)
        rows = _wrapped(one_line(text, 1000), self._width - 3, self.look.height)
        return [[Segment(f"  {row}", style)] for row in rows]

    def _fold(self, section: FileSection, fold: FoldRow, emphasis: Emphasis) -> Line:
        label = counted(fold.length, "unchanged line") if fold.length else "unchanged lines"
        numbers = (section.digits + 1) * number_columns(self._inner, section)
        lead = "⋯".rjust(numbers + LANES * (not section.split)) + "   "
        heading = fold.heading
        if fold.length and (highlights := section.highlights.get("new")):
            after = fold.start + fold.length
            function = highlights.function_at(after)
            heading = function.name if function and function.start_line < after else heading
        room = self._width - len(lead) - len(label) - 1
        return [
            Segment(lead, self._style("primary", "fold", emphasis, True)),
            Segment(label, self._style("muted", "fold", emphasis)),
            Segment(
                shortened(f" · {one_line(heading)}", room) if heading else "",
                self._style("comment", "fold", emphasis),
            ),
        ]

    def _selected_note(self, section: FileSection) -> list[Line]:
        mark, _, lane = next(held for held in section.lanes if held[0].id == self.selected)
        return self._mark_note(section, mark, left_width(self._inner, section) + lane, "")

    def _mark_note(
        self, section: FileSection, mark: Mark, column: int, emphasis: Emphasis
    ) -> list[Line]:
        """A mark's title and what is unusual about its place: in full if selected, else one row."""
        selected = mark.id == self.selected
        background = mark.tone if selected else " "
        tone = self._style(mark.tone, background, emphasis, True)
        text = self._style("text", background, emphasis)
        quiet = self._style("comment", background, emphasis)
        room = self._width - column - 5
        remark = section.remark(mark)
        title = one_line(mark.title, 1000)
        if selected:
            most = max(2, min(5, self.look.height // 4))
            rows = [[Segment(row, text)] for row in _wrapped(title, room, most)]
            if remark and Segment.get_line_length(rows[-1]) + len(remark) + 2 <= room:
                rows[-1].append(Segment(f"  {remark}", quiet))
            elif remark:
                rows += [[Segment(row, quiet)] for row in _wrapped(remark, room, 2)]
        else:
            spare = max(room // 3, room - cell_len(title))
            remark = shortened(f"  {remark}", spare) if section.path else ""
            rows = [[Segment(shortened(title, room - len(remark)), text), Segment(remark, quiet)]]
        margin = Segment(" " * column, self._style("text", " ", emphasis))
        bar = "┃" if selected else " "
        leads = [f"{bar} {glyph_of(mark)} ", *[f"{bar}   "] * (len(rows) - 1)]
        return [
            [margin, *fit([Segment(lead, tone), *row], self._width - column, text)]
            for lead, row in zip(leads, rows, strict=True)
        ]


def _wrapped(text: str, width: int, most: int) -> list[str]:
    ends = breaks(text, width, 0, most)
    rows = [text[start:end].rstrip() for start, end in zip([0, *ends], ends, strict=False)]
    if ends[-1] < len(text):
        rows[-1] = shortened(text[[0, *ends][-2] :], width)
    return rows
