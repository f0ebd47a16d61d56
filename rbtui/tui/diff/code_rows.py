"""Draws rows of code: the gutter with its marks and numbers, and the highlighted text."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import TypeVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from rbtui.core.prs.diffs import DiffLine
from rbtui.core.text import cells, visible_line
from rbtui.tui.diff.model import CodeRow, Mark, Side
from rbtui.tui.diff.palette import Background, Emphasis, Foreground, Palette
from rbtui.tui.diff.section import LANES, FileSection
from rbtui.tui.diff.words import changed_words
from rbtui.tui.render.lines import LONG_LINE, breaks, cut, fit, styled

Line = list[Segment]
T = TypeVar("T")

_BOTH_NUMBERS_FROM = 76
_SIGN_FOREGROUNDS: dict[str, Foreground] = {" ": "faint", "+": "success", "-": "error"}
_WORD_BACKGROUNDS: dict[str, Background] = {"+": "+word", "-": "-word"}
_GUTTER_BACKGROUNDS: dict[str, Background] = {" ": " ", "+": "+gutter", "-": "-gutter"}


@dataclass(frozen=True)
class Look:
    """Everything besides a row that decides how it is drawn."""

    palette: Palette
    width: int
    height: int
    wrap: bool
    shift: int
    pattern: re.Pattern[str] | None

    @property
    def most_rows(self) -> int:
        """How many rows a wrapped line may take; the rest is reached by scrolling sideways."""
        return max(1, min(8, self.height // 2)) if self.wrap else 1


def glyph_of(mark: Mark) -> str:
    """A mark's glyph, as one cell."""
    glyph = visible_line(mark.glyph[:1])
    return glyph if cell_len(glyph) == 1 else "•"


def left_width(look: Look, section: FileSection) -> int:
    """The width of the old side and the rule after it, when there are two sides."""
    return (look.width - LANES) // 2 if section.split else 0


def number_columns(look: Look, section: FileSection) -> int:
    two_sides = section.hunks and not section.one_sided and not section.split
    return 2 if two_sides and look.width >= _BOTH_NUMBERS_FROM else 1


class CodePainter:
    """Draws one row. `noted` says that the selected mark's note comes under it."""

    def __init__(
        self,
        look: Look,
        section: FileSection,
        row: CodeRow,
        emphasis: Emphasis,
        selected: str | None,
        noted: bool,
    ) -> None:
        self._look = look
        self._section = section
        self._row = row
        self._emphasis = emphasis
        self._selected = selected
        self._noted = noted
        self._style = look.palette.style
        self._coloured: dict[tuple[Side, range], Line] = {}

    @property
    def key(self) -> Hashable:
        """All that the drawing depends on, so that it can outlast a new layout or selection."""
        section, lanes = self._section, self._section.lanes_at(self._row)
        return (
            (self._look, self._row, self._emphasis, self._noted),
            (section, section.split, section.digits, len(section.highlights)),
            tuple((lane, lane.mark.id == self._selected) for lane in lanes),
            section.own_line(self._row) == section.length,
        )

    def paint(self) -> list[Line]:
        row, look = self._row, self._look
        left = left_width(look, self._section)
        if not left:
            line = row.new or row.old
            assert line
            side: Side = "new" if row.new else "old"
            two = number_columns(look, self._section) == 2
            numbers = [line.old, line.new] if two else [line.new or line.old]
            rows = self._half(line, row.partner, side, numbers, look.width - LANES)
            return [[*self._lanes(index, len(rows)), *half] for index, half in enumerate(rows)]
        widths = (left - 1, look.width - left - LANES)
        # An unchanged line is the same on both sides, so the new file's parse serves both.
        side = "new" if row.old is row.new else "old"
        old = self._half(row.old, row.new, side, [row.old and row.old.old], widths[0])
        new = self._half(row.new, row.old, "new", [row.new and row.new.new], widths[1])
        height = max(len(old), len(new))
        for rows, own, width in zip((old, new), (row.old, row.new), widths, strict=True):
            rows += [self._filler(own, width) for _ in range(height - len(rows))]
        rule = Segment("▕", self._style("faint", " "))
        return [[*old[i], rule, *self._lanes(i, height), *new[i]] for i in range(height)]

    def _lanes(self, index: int, height: int) -> Line:
        """The marks beside screen row `index` of the `height` that this row takes."""
        cells = [(0, Segment(" ", self._style("text", " ", self._emphasis)))] * LANES
        own = self._section.own_line(self._row)
        for mark, lines, lane in self._section.lanes_at(self._row):
            selected = mark.id == self._selected
            first = own == lines.start and index == 0
            last = own == lines[-1] and index == height - 1 and not (selected and self._noted)
            sign = glyph_of(mark) if first else ("│╵", "┃╹")[selected][last]
            rank = 1 + first + 2 * selected
            if first and cells[lane][0] == rank:
                sign = "+"
            if rank >= cells[lane][0]:
                background = mark.tone if selected else " "
                cells[lane] = (
                    rank,
                    Segment(sign, self._style(mark.tone, background, self._emphasis, first)),
                )
        return [cell for _, cell in cells]

    def _filler(self, line: DiffLine | None, width: int) -> Line:
        if line is None:
            return fit([], width, self._style("text", "void", self._emphasis))
        gutter = Segment(" " * (self._section.digits + 2), self._gutter_style(line))
        return fit([gutter], width, self._style("text", line.kind, self._emphasis))

    def _gutter_style(self, line: DiffLine) -> Style:
        cursor = self._emphasis == "cursor"
        foreground: Foreground = "text" if cursor else "faint" if line.kind == " " else "muted"
        return self._style(foreground, _GUTTER_BACKGROUNDS[line.kind], self._emphasis, cursor)

    def _half(
        self,
        line: DiffLine | None,
        partner: DiffLine | None,
        side: Side,
        numbers: list[int | None],
        width: int,
    ) -> list[Line]:
        """A line with its numbers and sign, on as many rows as it needs."""
        if line is None:
            return [self._filler(None, width)]
        digits = self._section.digits
        label = "".join(f" {number or '':>{digits}}" for number in numbers) + " "
        gutter = self._gutter_style(line)
        sign = self._style(_SIGN_FOREGROUNDS[line.kind], line.kind, self._emphasis, True)
        faint = self._style("faint", line.kind, self._emphasis)
        rows = self._text(line, partner, side, max(2, width - len(label) - 2))
        first = [Segment(label, gutter), Segment(f"{line.kind} ", sign)]
        further = [Segment("↪ ".rjust(len(label)), gutter), Segment(f"{line.kind} ", faint)]
        return [
            fit([*(further if index else first), *row], width, faint)
            for index, row in enumerate(rows)
        ]

    def _text(self, line: DiffLine, partner: DiffLine | None, side: Side, width: int) -> list[Line]:
        look = self._look
        text = line.text
        # A CRLF file's line ends are shown only where they are what changed.
        if text.endswith("\r") and (partner is None or partner.text.endswith("\r")):
            text = text[:-1]
        room = width * look.most_rows
        # Wrapped lines stay put when the view scrolls sideways, unless they overflow even so.
        shift = look.shift if not look.wrap or len(text) > room // 3 else 0
        skipped = min(shift, len(text)) if len(text) > LONG_LINE else 0
        window = range(skipped, min(len(text), shift + 2 * room))
        if (side, window) not in self._coloured:  # an unchanged line is drawn on both sides
            self._coloured[side, window] = self._segments(line, partner, side, window)
        segments = list(self._coloured[side, window])
        if shift and not skipped:
            segments = list(Strip(segments).crop(shift))
        is_last = line.kind == "+" and line.new == self._section.length
        if is_last and partner and partner.text == line.text:
            remark = self._style("comment", line.kind, self._emphasis)
            segments.append(Segment("  only the final newline differs", remark))
        shown = "".join(segment.text for segment in segments)
        if not shift and window.stop == len(text) and cells(shown) <= width:
            return [segments]
        indent = min(len(shown) - len(shown.lstrip(" ")) + 2, width // 2)
        ends = breaks(shown, width, indent, look.most_rows) if look.wrap else [len(shown)]
        plain = self._style("text", line.kind, self._emphasis)
        rows = [
            [Segment(" " * (indent if start else 0), plain), *cut(segments, start, end)]
            for start, end in zip([0, *ends], ends, strict=False)
        ]
        edge = self._style("accent", line.kind, self._emphasis, True)
        if shift and text.strip():
            rows[0] = [Segment("‹", edge), *Strip(rows[0]).crop(1)]
        overflows = not look.wrap and cell_len(shown) > width
        if overflows or ends[-1] < len(shown) or window.stop < len(text):
            rows[-1] = [*fit(rows[-1], width - 1, plain), Segment("›", edge)]
        return rows

    def _segments(
        self, line: DiffLine, partner: DiffLine | None, side: Side, window: range
    ) -> Line:
        """The window's characters, in their token's colour on their change's or match's."""
        text = line.text[window.start : window.stop]
        foregrounds: list[Foreground] = ["text"] * len(text)
        backgrounds: list[Background] = [line.kind] * len(text)
        edges = {0, len(text)}

        def cover(layer: list[T], start: int, end: int, value: T) -> None:
            start, end = max(0, start - window.start), min(len(text), end - window.start)
            if start < end:
                layer[start:end] = [value] * (end - start)
                edges.update((start, end))

        if highlights := self._section.highlights.get(side):
            for start, end, kind in highlights[
                ((line.new if side == "new" else line.old) or 0) - 1
            ]:
                cover(foregrounds, start, end, kind)
        if partner and line.kind != " ":
            old, new = (line, partner) if side == "old" else (partner, line)
            for start, end in changed_words(old.text, new.text)[side == "new"]:
                cover(backgrounds, start, end, _WORD_BACKGROUNDS[line.kind])
        if pattern := self._look.pattern:
            for match in pattern.finditer(line.text, window.start, window.stop):
                cover(backgrounds, match.start(), match.end(), "match")
        style, emphasis = self._style, self._emphasis
        pieces = [
            (text[a:b], style(foregrounds[a], backgrounds[a], emphasis))
            for a, b in pairwise(sorted(edges))
        ]
        if text.isprintable():
            return list(starmap(Segment, pieces))
        return styled(pieces, style("text", "match", emphasis, True))
