"""Runs of rows. A block knows its size at once and makes a row only when it is drawn.

`old_start` and `new_start` are the numbers of its first line on each side, or of the next line
on a side where it has none.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from operator import attrgetter, itemgetter
from typing import TypeAlias

from rbtui.core.prs.diffs import DiffLine, Hunk
from rbtui.tui.diff.model import CodeRow, FoldRow, Row, Side
from rbtui.tui.diff.words import align

_RUNS = re.compile(r"( +)|(?=.)(-*)\+*")
_REPLACEMENTS = re.compile(r"(?<!-)(-+)(\++)")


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
        start = self.new_start if side == "new" else self.old_start
        return max(0, min(line - start, len(self.texts) - 1))

    def matching(self, pattern: re.Pattern[str], split: bool) -> list[int]:
        return [index for index, text in enumerate(self.texts) if pattern.search(text)]


@dataclass
class ChangedLines:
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
        start = self.new_start if side == "new" else self.old_start
        index = max(0, min(line - start, len(lines) - 1))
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


@dataclass
class Gap:
    """Folded lines: one row, or none if there are no lines. See `FoldRow`."""

    old_start: int
    new_start: int
    length: int | None
    heading: str = ""

    def size(self, split: bool) -> int:
        return 0 if self.length == 0 else 1

    def row(self, index: int, split: bool) -> Row:
        return FoldRow(self.new_start, self.length, self.heading)

    def index_of(self, side: Side, line: int, split: bool) -> int:
        return 0

    def matching(self, pattern: re.Pattern[str], split: bool) -> list[int]:
        return []


class HunkBlock:
    """A hunk, which is parted into context and changes only once it is looked at."""

    def __init__(self, hunk: Hunk) -> None:
        # Git numbers an empty side by the line before it.
        self.old_start = hunk.old_start + (not hunk.old_count)
        self.new_start = hunk.new_start + (not hunk.new_count)
        self._lines = hunk.lines
        self.kinds = "".join(map(itemgetter(0), hunk.lines))

    def size(self, split: bool) -> int:
        return len(self.kinds) - (_pairs(self.kinds) if split else 0)

    def row(self, index: int, split: bool) -> Row:
        return self._runs[split].row(index)

    def index_of(self, side: Side, line: int, split: bool) -> int:
        return self._runs[split].index_of(side, line)

    def matching(self, pattern: re.Pattern[str], split: bool) -> list[int]:
        if not pattern.search("\n".join(map(itemgetter(1), self._lines))):
            return []
        return self._runs[split].matching(pattern)

    @cached_property
    def _runs(self) -> dict[bool, "Run"]:
        parts = list(self._parts())
        return {split: Run(parts, split) for split in (False, True)}

    def _parts(self) -> Iterator["Block"]:
        old, new, lines = self.old_start, self.new_start, self._lines
        for run in _RUNS.finditer(self.kinds):
            start, end = run.span()
            if run[1]:
                yield Context(old, new, [line.text for line in lines[start:end]])
                old, new = old + end - start, new + end - start
            else:
                middle = run.end(2)
                yield ChangedLines(old, new, lines[start:middle], lines[middle:end])
                old, new = old + middle - start, new + end - middle


@lru_cache(maxsize=1024)
def _pairs(kinds: str) -> int:
    """How many removed lines share a row with an added one, side by side."""
    return sum(min(map(len, sides)) for sides in _REPLACEMENTS.findall(kinds))


Block: TypeAlias = Gap | Context | ChangedLines | HunkBlock


class Run:
    """Blocks one after another. `sizes` spares asking each block, when they are known."""

    def __init__(self, blocks: list[Block], split: bool, sizes: list[int] | None = None) -> None:
        self.blocks = blocks
        self.starts = [0, *accumulate(sizes or [block.size(split) for block in blocks])]
        self._split = split

    def __len__(self) -> int:
        return self.starts[-1]

    def block_at(self, index: int) -> int:
        return bisect_right(self.starts, index) - 1

    def row(self, index: int) -> Row:
        at = self.block_at(index)
        return self.blocks[at].row(index - self.starts[at], self._split)

    def index_of(self, side: Side, line: int) -> int:
        """The row of a line, or of the fold that hides it."""
        if not len(self):
            return 0
        at = max(0, bisect_right(self.blocks, line, key=attrgetter(f"{side}_start")) - 1)
        return min(
            len(self) - 1, self.starts[at] + self.blocks[at].index_of(side, line, self._split)
        )

    def matching(self, pattern: re.Pattern[str]) -> list[int]:
        placed = zip(self.starts, self.blocks, strict=False)
        return [at + row for at, block in placed for row in block.matching(pattern, self._split)]
