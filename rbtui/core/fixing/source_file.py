"""A file's bytes, and edits to them. Whatever lies outside an edit stays byte for byte."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from rbtui.core.details import Replacement
from rbtui.core.encoding import ASCII_COMPATIBLE, detect_encoding
from rbtui.core.fixing.refusal import SCAN_AGAIN, EditRefused

_UNITS = ("characters", "utf-16", "bytes")
_DECLARED = re.compile(rb"(?:.*\n)?[ \t]*#.*?coding[:=][ \t]*([-\w.]+)")
LINE_BREAK = re.compile(rb"\r?\n")


class TextEdit(NamedTuple):
    """`text` in place of a slice of bytes."""

    start: int
    end: int
    text: bytes

    def collides(self, other: "TextEdit") -> bool:
        """An insertion also collides with what it touches, since their order is unknown."""
        if self.start == self.end or other.start == other.end:
            return self.start <= other.end and other.start <= self.end
        return self.start < other.end and other.start < self.end


def edited(data: bytes, edits: Iterable[TextEdit]) -> bytes:
    """Insertions at one place keep their order."""
    pieces, done = [], 0
    for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [data[done:start], text]
        done = end
    return b"".join([*pieces, data[done:]])


def line_keys(data: bytes) -> list[bytes]:
    """Lines to compare, alike in LF and CRLF. The last has no break, and may be empty."""
    *lines, last = LINE_BREAK.split(data)
    return [*(line + b"\n" for line in lines), last]


class SourceFile:
    """Lines are indexed from 0 here, and leave out a byte order mark."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.data = path, data
        mark = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
        self.keys = line_keys(data[mark:])
        lengths = (len(line) + 1 for line in data[mark:].split(b"\n")[:-1])
        self.starts = [*accumulate(lengths, initial=mark), len(data)]

    @cached_property
    def encoding(self) -> str:
        with suppress(LookupError, UnicodeError):
            if declared := _DECLARED.match(self.data):
                name = declared[1].decode()
                if "#\n".encode(name) == b"#\n":
                    self.data.decode(name)
                    return name
        with suppress(UnicodeError):
            self.data.decode()
            return "utf-8"
        return detect_encoding(self.data, ASCII_COMPATIBLE)

    @cached_property
    def lines(self) -> list[str]:
        """Without their breaks."""
        return [self._decoded(key.removesuffix(b"\n")) for key in self.keys]

    def line_of(self, offset: int) -> int:
        return max(0, min(bisect_right(self.starts, offset), len(self.keys)) - 1)

    def end_of(self, line: int) -> int:
        """Where its break starts."""
        return self.starts[line] + len(self.keys[line].removesuffix(b"\n"))

    def line_break(self, line: int) -> bytes:
        """The last line has none, and takes that of the line before."""
        line = max(0, min(line, len(self.keys) - 2))
        return self.data[self.end_of(line) : self.starts[line + 1]] or b"\n"

    def encoded(self, text: str) -> bytes:
        try:
            return text.encode(self.encoding)
        except UnicodeError:
            raise EditRefused(
                "with letters that the file's encoding lacks",
                f"The new text has letters that {self.path} cannot hold in {self.encoding}.",
            ) from None

    def edit_for(self, replacement: Replacement) -> TextEdit:
        """Where the unit of its columns is unknown, every unit must give the same place."""
        text = self.encoded(replacement.text)
        if replacement.offset is None and not (replacement.start_column or replacement.end_column):
            return self._of_whole_lines(replacement, text)
        units = [replacement.unit] if replacement.unit in _UNITS else _UNITS
        spans = {self._span(replacement, unit) for unit in units}
        if len(spans) > 1:
            raise EditRefused(
                "with columns in an unknown unit",
                f"The fix's line in {self.path} has letters beyond ASCII, and the tool does not "
                "say how it counts columns.",
            )
        if (span := spans.pop()) is None:
            raise self._misfit()
        return TextEdit(*span, text)

    def _of_whole_lines(self, replacement: Replacement, text: bytes) -> TextEdit:
        first = replacement.start_line or 0
        last = replacement.end_line or first
        if not 0 < first <= last <= len(self.keys) - (not self.keys[-1]):
            raise self._misfit()
        if not text:
            return TextEdit(self.starts[first - 1], self.starts[last], b"")
        # The last line keeps its break, or its lack of one.
        return TextEdit(
            self.starts[first - 1], self.end_of(last - 1), re.sub(rb"\r?\n\Z", b"", text)
        )

    def _span(self, replacement: Replacement, unit: str) -> tuple[int, int] | None:
        _, _, first, last, start_column, end_column, offset, length, _ = replacement
        start: int | None
        end: int | None
        if offset is not None:
            start, end = (
                self._after(0, len(self.data), count, unit)
                for count in (offset, offset + (length or 0))
            )
        else:
            start = self._at(first or 0, start_column or 1, unit)
            end = self._at(last or first or 0, end_column, unit)
        if start is None or end is None or end < start:
            return None
        return max(start, self.starts[0]), max(end, self.starts[0])

    def _at(self, line: int, column: int | None, unit: str) -> int | None:
        """Both count from 1. No column is the end of the line."""
        if not 0 < line <= len(self.keys):
            return len(self.data) if (line, column) == (len(self.keys) + 1, 1) else None
        if column is None:
            return self.end_of(line - 1)
        start = self.starts[line - 1] if line > 1 else 0
        return self._after(start, self.starts[line], column - 1, unit)

    def _after(self, start: int, stop: int, count: int, unit: str) -> int | None:
        """The offset `count` units on. Only bytes count a byte order mark."""
        if count < 0:
            return None
        if unit == "bytes":
            offset = start + count
            splits = (
                self.encoding == "utf-8" and b"\x80" <= self.data[offset : offset + 1] < b"\xc0"
            )
            return None if splits or offset > stop else offset
        start = max(start, self.starts[0])
        text = self._decoded(self.data[start:stop])
        if unit == "utf-16":
            units = text.encode("utf-16-le", "surrogatepass")
            before = units[: 2 * count].decode("utf-16-le", "surrogatepass")
            if 2 * count > len(units) or not text.startswith(before):  # or half of an emoji
                return None
        elif len(before := text[:count]) < count:
            return None
        return start + len(before.encode(self.encoding, "surrogateescape"))

    def _decoded(self, data: bytes) -> str:
        return data.decode(self.encoding, "surrogateescape")

    def _misfit(self) -> EditRefused:
        return EditRefused(
            "that do not fit their file",
            f"The fix names a place that {self.path} does not have.",
            SCAN_AGAIN,
        )
