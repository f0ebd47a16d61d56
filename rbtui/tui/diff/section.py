"""One file in the view: its header, its lines and its marks."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from rbtui.core.prs.diffs import FileDiff
from rbtui.core.text import counted
from rbtui.syntax.tokens import Highlights
from rbtui.tui.diff.blocks import Gap, HunkBlock, Run
from rbtui.tui.diff.folds import CONTEXT, Folds
from rbtui.tui.diff.model import (
    CodeRow,
    FoldRow,
    HeaderRow,
    Lane,
    Mark,
    MarkRow,
    NoteRow,
    Row,
    Side,
)

LANES = 2
_STEP = 10
_MODES = {"120000": "symbolic link", "160000": "submodule", "100755": "executable"}


class FileSection:
    """`diff` is None for a file that the PR leaves alone, and `path` is empty for the PR itself.

    Call `lay_out` after changing what it shows.
    """

    def __init__(self, path: str, diff: FileDiff | None = None, has_code: bool = True) -> None:
        self.path = path
        self.diff = diff
        self.has_code = has_code and bool(path)
        self.deleted = diff is not None and diff.new_path is None
        self.side: Side = "old" if self.deleted else "new"
        self.hunks = diff.hunks if diff else ()
        self.lines: list[str] | None = None
        # An added or deleted file is all in its hunk.
        self.one_sided = diff is not None and diff.change in ("added", "deleted")
        self.awaits_text = self.has_code and not self.one_sided and not (diff and diff.binary)
        self.highlights: dict[Side, Highlights] = {}
        self.awaits_highlights = True
        self.marks: Sequence[Mark] = ()
        self.lanes: list[Lane] = []
        self.whole = False
        self.split = False
        self._opened: list[range] = []
        self._folds = Folds(self.hunks)
        self.digits = 0
        # The rows: a header with its notes, the file's lines, then marks past its end.
        self._head: list[Row] = []
        self._body = Run([], False)
        self._tail: list[Row] = []

    def __len__(self) -> int:
        return len(self._head) + len(self._body) + len(self._tail)

    def row(self, index: int) -> Row:
        if index < len(self._head):
            return self._head[index]
        index -= len(self._head)
        body = len(self._body)
        return self._body.row(index) if index < body else self._tail[index - body]

    def lay_out(self, split: bool) -> None:
        self.split = split and bool(self.hunks) and not self.one_sided
        loose = [mark for mark in self.marks if not self._has_line(mark)]
        first = [MarkRow(mark) for mark in loose if not self._is_past_end(mark)]
        self._head = [HeaderRow(self.path), *map(NoteRow, self._notes()), *first]
        self._tail = [MarkRow(mark) for mark in loose if self._is_past_end(mark)]
        self._assign_lanes([mark for mark in self.marks if self._has_line(mark)])
        self._body = self._folds.lay_out(self.lines, self.awaits_text, self._wanted(), self.split)
        old, new = self._folds.end
        self.digits = max(3, len(str(max(old, new, (self.length or 0) + max(0, old - new)))))

    def _index_of_line(self, side: Side, line: int) -> int:
        return min(len(self._head) + self._body.index_of(side, line), len(self) - 1)

    def index_of(self, row: Row) -> int:
        """Where a row of an earlier layout is now."""
        match row:
            case CodeRow(old=old, new=None) if old and old.old:
                return self._index_of_line("old", old.old)
            case CodeRow(at=line):
                return self._index_of_line("new", line)
            case FoldRow(start=start, length=length):
                # Folds open from their ends, so the middle is what stays folded longest.
                return self._index_of_line("new", start + (length or 0) // 2)
            case MarkRow(mark=mark):
                return self.rows_of(mark.id).start
        return 0

    def rows_of(self, mark_id: str) -> range:
        for mark, lines, _ in self.lanes:
            if mark.id == mark_id:
                first, last = (self._index_of_line(self.side, n) for n in (lines[0], lines[-1]))
                return range(first, last + 1)
        for index in (*range(len(self._head)), *range(len(self) - len(self._tail), len(self))):
            if isinstance(row := self.row(index), MarkRow) and row.mark.id == mark_id:
                return range(index, index + 1)
        return range(1)

    def hunk_rows(self) -> list[int]:
        """The first changed row of each hunk."""
        return [
            len(self._head) + start + len(block.kinds) - len(block.kinds.lstrip())
            for start, block in zip(self._body.starts, self._body.blocks, strict=False)
            if isinstance(block, HunkBlock)
        ]

    def matching(self, pattern: re.Pattern[str]) -> list[int]:
        header = [0] if pattern.search(self.path) else []
        return header + [len(self._head) + row for row in self._body.matching(pattern)]

    def line_at(self, row: Row) -> int:
        """The line that a row stands for, on the side that marks use."""
        match row:
            case CodeRow(old=old) if self.deleted and old and old.old:
                return old.old
            case CodeRow(at=line) | FoldRow(start=line):
                return max(1, min(line, self.length or line))
            case MarkRow(mark=mark) if mark.lines:
                return mark.lines[0]
        return max(1, self.hunks[0].new_start) if self.hunks else 1

    def marks_at(self, row: Row) -> list[Mark]:
        if isinstance(row, MarkRow):
            return [row.mark]
        line = self.own_line(row)
        return [mark for mark, lines, _ in self.lanes if line and line in lines]

    def lanes_at(self, row: CodeRow) -> tuple[Lane, ...]:
        """The marks beside a row. A removed line between two marked lines is inside the mark."""
        own = self.own_line(row)
        return tuple(
            lane
            for lane in self.lanes
            if (own in lane.lines if own else lane.lines.start < row.at < lane.lines.stop)
        )

    def own_line(self, row: Row) -> int | None:
        """A row's number on the side that marks use, if it has a line there."""
        if not isinstance(row, CodeRow):
            return None
        return (row.old and row.old.old) if self.deleted else (row.new and row.new.new)

    def expand(self, index: int) -> None:
        """Open more of the fold on a row, or else of the nearest folds above and below it."""
        blocks = self._body.blocks
        here = max(0, min(self._body.block_at(index - len(self._head)), len(blocks) - 1))
        above, below = (
            next((block for block in side if isinstance(block, Gap) and block.length != 0), None)
            for side in (reversed(blocks[: here + 1]), blocks[here:])
        )
        # A fold at a file's edge opens only from the end that touches code.
        if above and above.length and above is not blocks[-1]:
            end = above.new_start + above.length
            self._opened.append(range(end - _STEP, end))
        if below and (below.new_start > 1 or below is blocks[-1]):
            self._opened.append(range(below.new_start, below.new_start + _STEP))

    def toggle_whole(self) -> None:
        self.whole = not self.whole
        self._opened.clear()

    def remark(self, mark: Mark) -> str:
        """What is unusual about a mark's place, in a few words."""
        lines = mark.lines
        if not self.path:
            return "names no file"
        where = "about the whole file"
        if lines:
            where = f"line {lines[0]}" if lines[0] == lines[-1] else f"lines {lines[0]}–{lines[-1]}"
        if self.missing:
            return f"{where}; this revision has no such text file"
        if not lines:
            return where
        if self.length is not None and lines[-1] > self.length:
            return f"{where}, past the end: the file has {counted(self.length, 'line')}"
        if not self._has_line(mark):
            return where
        if self.deleted:
            return "in a deleted file"
        if self.diff is None:
            return "in a file that this PR does not change"
        return "" if self._touches_hunk(lines) else "outside the diff"

    @cached_property
    def counts(self) -> tuple[int, int]:
        """Lines added and removed."""
        kinds = "".join(hunk.kinds for hunk in self._folds.hunks)
        return kinds.count("+"), kinds.count("-")

    @property
    def length(self) -> int | None:
        """How many lines the file has, once that is known."""
        if self.one_sided and self.diff and not self.diff.binary:
            return sum(len(hunk.lines) for hunk in self.hunks)
        return None if self.lines is None else len(self.lines)

    @property
    def missing(self) -> bool:
        """Whether a mark names a file that the code turned out not to have."""
        return self.has_code and not self.diff and not self.awaits_text and self.lines is None

    def _has_line(self, mark: Mark) -> bool:
        if not mark.lines:
            return False
        if self.length is not None:
            return mark.lines[0] <= self.length
        return self.awaits_text or self._touches_hunk(mark.lines[:1])

    def _is_past_end(self, mark: Mark) -> bool:
        return bool(mark.lines) and self.length is not None and mark.lines[0] > self.length

    def _touches_hunk(self, lines: range) -> bool:
        return any(
            hunk.new_start < lines.stop and lines.start < hunk.new_start + hunk.new_count
            for hunk in self.hunks
        )

    def _assign_lanes(self, marks: list[Mark]) -> None:
        """Give overlapping marks different columns of the gutter, as far as there are columns."""
        self.lanes = []
        free_from = [0] * LANES
        for mark in sorted(marks, key=lambda mark: (mark.lines.start, -mark.lines.stop)):
            lines = mark.lines[: self.length - mark.lines.start + 1] if self.length else mark.lines
            lane = next((i for i, free in enumerate(free_from) if free <= lines.start), LANES - 1)
            free_from[lane] = max(free_from[lane], lines.stop)
            self.lanes.append(Lane(mark, lines, lane))

    def _notes(self) -> Iterator[str]:
        diff = self.diff
        if diff is None:
            return
        old, new = (_MODES.get(mode, "file") for mode in (diff.old_mode, diff.new_mode))
        if diff.old_path and diff.new_path and diff.old_path != diff.new_path:
            yield f"Renamed from {diff.old_path}"
        if diff.old_path and diff.new_path and old != new:
            yield f"Changed from {old} to {new}."
        if diff.binary:
            yield "Binary file, not shown."
        elif self.one_sided and not self.hunks:
            yield "Empty file."

    def _wanted(self) -> list[range]:
        """The lines to show besides the hunks."""
        wanted = [range(at.start - CONTEXT, at.stop + CONTEXT) for _, at, _ in self.lanes]
        if self.length and self.whole:
            wanted.append(range(1, self.length + 1))
        if self.length and self._tail:
            wanted.append(range(self.length + 1 - CONTEXT, self.length + 1))
        return wanted + self._opened
