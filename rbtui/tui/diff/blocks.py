"""Runs of rows. A block knows its size at once and makes a row only when it is drawn.

`old_start` and `new_start` are the numbers of its first line on each side, or of the next line
on a side where it has none.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import TypeAlias

from rbtui.core.diffs import DiffLine, Hunk
from rbtui.tui.diff.model import CodeRow, Row, Side
from rbtui.tui.diff.words import align

_RUNS = re.compile(r"( +)|(?=.)(-*)\+*")


@dataclass
class Fixed:
    """Rows that are not code."""

    old_start: int
    new_start: int
    rows: Sequence[Row]

    def size(self, split: bool) -> int:
        return len(self.rows)

    def row(self, index: int, split: bool) -> Row:
        return self.rows[index]

    def index_of(self, side: Side, line: int, split: bool) -> int:
        return 0

    def matching(self, pattern: re.Pattern[str], split: bool) -> list[int]:
        return []


@dataclass
class Context:
    """Unchanged lines."""

    old_start: int
    new_start: int
    texts: Sequence[str]

    def size(self, split: bool) -> int:
        return len(self.texts)

    def row(self, index: int, split: bool) -> Row:
        at = self.new_start + index
        line = DiffLine(" ", self.texts[index], self.old_start + index, at)
        return CodeRow(line, line, at)

    def index_of(self, side: Side, line: int, split: bool) -> int:
        return min(
            line - (self.new_start if side == "new" else self.old_start), len(self.texts) - 1
        )

    def matching(self, pattern: re.Pattern[str], split: bool) -> list[int]:
        return [index for index, text in enumerate(self.texts) if pattern.search(text)]


@dataclass
class Change:
    """Removed lines and the added lines after them. Side by side, likest lines share a row."""

    old_start: int
    new_start: int
    removed: Sequence[DiffLine]
    added: Sequence[DiffLine]

    def size(self, split: bool) -> int:
        removed, added = len(self.removed), len(self.added)
        return max(removed, added) if split else removed + added

    def row(self, index: int, split: bool) -> Row:
        if split:
            old, new = self._pair(index)
            return CodeRow(old, new, self._at(new))
        if index < len(self.removed):
            old, new = self._pair(self._split_index("old", index))
            return CodeRow(old, None, self.new_start, new)
        old, new = self._pair(self._split_index("new", index - len(self.removed)))
        return CodeRow(None, new, self._at(new), old)

    def index_of(self, side: Side, line: int, split: bool) -> int:
        lines = self.added if side == "new" else self.removed
        if not lines:
            return 0
        index = min(line - (self.new_start if side == "new" else self.old_start), len(lines) - 1)
        if split:
            return self._split_index(side, index)
        return index + len(self.removed) * (side == "new")

    def matching(self, pattern: re.Pattern[str], split: bool) -> list[int]:
        found = {
            self.index_of("new" if line.new else "old", line.new or line.old or 0, split)
            for line in (*self.removed, *self.added)
            if pattern.search(line.text)
        }
        return sorted(found)

    def _at(self, new: DiffLine | None) -> int:
        return (new and new.new) or self.new_start

    @property
    def _shorter(self) -> Side:
        return "old" if len(self.removed) <= len(self.added) else "new"

    @cached_property
    def _places(self) -> list[int]:
        """The split row of each line of the shorter side."""
        fewer, more = sorted((self.removed, self.added), key=len)
        return align([line.text for line in fewer], [line.text for line in more]) if fewer else []

    @cached_property
    def _placed(self) -> dict[int, DiffLine]:
        fewer = self.removed if self._shorter == "old" else self.added
        return dict(zip(self._places, fewer, strict=True))

    def _split_index(self, side: Side, index: int) -> int:
        return self._places[index] if side == self._shorter else index

    def _pair(self, index: int) -> tuple[DiffLine | None, DiffLine | None]:
        if self._shorter == "old":
            return self._placed.get(index), self.added[index]
        return self.removed[index], self._placed.get(index)


Block: TypeAlias = Fixed | Context | Change


def first_lines(hunk: Hunk) -> tuple[int, int]:
    """A hunk's first old and new line. Git numbers an empty side by the line before it."""
    return hunk.old_start + (not hunk.old_count), hunk.new_start + (not hunk.new_count)


def blocks_of(hunk: Hunk) -> Iterator[Context | Change]:
    old, new = first_lines(hunk)
    lines = hunk.lines
    for run in _RUNS.finditer("".join(map(itemgetter(0), lines))):
        start, end = run.span()
        if run[1]:
            yield Context(old, new, [line.text for line in lines[start:end]])
            old, new = old + end - start, new + end - start
        else:
            middle = run.end(2)
            yield Change(old, new, lines[start:middle], lines[middle:end])
            old, new = old + middle - start, new + end - middle
