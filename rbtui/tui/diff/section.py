"""One file in the view: its hunks, the context opened around them, and its marks."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from operator import attrgetter

from rbtui.core.diffs import FileDiff
from rbtui.core.text import counted
from rbtui.syntax.highlight import Highlights
from rbtui.tui.diff.blocks import Block, Change, Context, Fixed, blocks_of, first_lines
from rbtui.tui.diff.model import CodeRow, FoldRow, HeaderRow, Mark, MarkRow, NoteRow, Row, Side

CONTEXT = 3
LANES = 2
_STEP = 10
_MODES = {"120000": "symbolic link", "160000": "submodule", "100755": "executable"}


class Section:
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
        self.marks: Sequence[Mark] = ()
        self.lanes: list[tuple[Mark, range, int]] = []
        self.whole = False
        self.split = False
        self._opened: list[range] = []
        self._hunk_blocks = [list(blocks_of(hunk)) for hunk in self.hunks]
        self._blocks: list[Block] = []
        self._starts = [0]

    def __len__(self) -> int:
        return self._starts[-1]

    def row(self, index: int) -> Row:
        block = bisect_right(self._starts, index) - 1
        return self._blocks[block].row(index - self._starts[block], self.split)

    def lay_out(self, split: bool) -> None:
        self.split = split and bool(self.hunks) and not self.one_sided
        loose = [mark for mark in self.marks if not self._has_line(mark)]
        last = [mark for mark in loose if self._is_past_end(mark)]
        first = [MarkRow(mark) for mark in loose if mark not in last]
        self._assign_lanes([mark for mark in self.marks if self._has_line(mark)])
        self._blocks = [
            Fixed(0, 0, [HeaderRow(self.path), *map(NoteRow, self._notes()), *first]),
            *self._body(),
            Fixed(0, 0, [MarkRow(mark) for mark in last]),
        ]
        self._starts = [0, *accumulate([block.size(self.split) for block in self._blocks])]

    def index_of_line(self, side: Side, line: int) -> int:
        """The row of a line, or of the fold that hides it."""
        start = attrgetter(f"{side}_start")
        block = bisect_right(self._blocks, line, hi=len(self._blocks) - 1, key=start) - 1
        return self._starts[block] + self._blocks[block].index_of(side, line, self.split)

    def index_of(self, row: Row) -> int:
        """Where a row of an earlier layout is now."""
        match row:
            case CodeRow(old=old, new=None) if old and old.old:
                return self.index_of_line("old", old.old)
            case CodeRow(at=line):
                return self.index_of_line("new", line)
            case FoldRow(start=start, length=length):
                # Folds open from their ends, so the middle is what stays folded longest.
                return self.index_of_line("new", start + (length or 0) // 2)
            case MarkRow(mark=mark):
                return self.rows_of(mark.id).start
        return 0

    def rows_of(self, mark_id: str) -> range:
        for mark, lines, _ in self.lanes:
            if mark.id == mark_id:
                first, last = (self.index_of_line(self.side, n) for n in (lines[0], lines[-1]))
                return range(first, last + 1)
        for index in (*range(self._starts[1]), *range(self._starts[-2], len(self))):
            if isinstance(row := self.row(index), MarkRow) and row.mark.id == mark_id:
                return range(index, index + 1)
        return range(1)

    def hunk_rows(self) -> Iterator[int]:
        """The first changed row of each hunk."""
        firsts = {
            id(next((b for b in h if isinstance(b, Change)), None)) for h in self._hunk_blocks
        }
        return (at for at, b in zip(self._starts, self._blocks, strict=False) if id(b) in firsts)

    def matching(self, pattern: re.Pattern[str]) -> Iterator[int]:
        if pattern.search(self.path):
            yield 0
        for start, block in zip(self._starts, self._blocks, strict=False):
            for index in block.matching(pattern, self.split):
                yield start + index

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

    def own_line(self, row: Row) -> int | None:
        """A row's number on the side that marks use, if it has a line there."""
        if not isinstance(row, CodeRow):
            return None
        return (row.old and row.old.old) if self.deleted else (row.new and row.new.new)

    def expand(self, index: int) -> None:
        """Open more of the fold on a row, or else of the nearest folds above and below it."""
        here = bisect_right(self._starts, index) - 1
        folds = {
            position: block.rows[0]
            for position, block in enumerate(self._blocks)
            if isinstance(block, Fixed) and block.rows and isinstance(block.rows[0], FoldRow)
        }
        above = max((position for position in folds if position <= here), default=None)
        below = min((position for position in folds if position >= here), default=None)
        # A fold at a file's edge opens only from the end that touches code.
        if above is not None and above < len(self._blocks) - 2 + (len(self._blocks) == 3):
            end = folds[above].start + (folds[above].length or 0)
            self._opened.append(range(end - _STEP, end))
        if below is not None and (below > 1 or len(self._blocks) == 3):
            self._opened.append(range(folds[below].start, folds[below].start + _STEP))

    def toggle_whole(self) -> None:
        self.whole = not self.whole
        self._opened.clear()

    def remark(self, mark: Mark) -> str:
        """What is unusual about a mark's place, in a few words."""
        lines = mark.lines
        if not self.path:
            return "names no file"
        if not lines:
            return "about the whole file"
        where = f"line {lines[0]}" if lines[0] == lines[-1] else f"lines {lines[0]}–{lines[-1]}"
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
        changes = [b for blocks in self._hunk_blocks for b in blocks if isinstance(b, Change)]
        return sum(len(c.added) for c in changes), sum(len(c.removed) for c in changes)

    @property
    def length(self) -> int | None:
        """How many lines the file has, once that is known."""
        if self.one_sided and self.diff and not self.diff.binary:
            return sum(len(hunk.lines) for hunk in self.hunks)
        return None if self.lines is None else len(self.lines)

    @property
    def digits(self) -> int:
        last = self.hunks[-1] if self.hunks else None
        ends = (
            (last.old_start + last.old_count, last.new_start + last.new_count) if last else (0, 0)
        )
        return max(3, len(str(max(*ends, (self.length or 0) + max(0, ends[0] - ends[1])))))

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
            self.lanes.append((mark, lines, lane))

    def _notes(self) -> Iterator[str]:
        diff = self.diff
        if diff is None:
            if self.has_code and not self.awaits_text and self.lines is None:
                yield "This revision has no such text file."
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

    def _body(self) -> Iterator[Block]:
        wanted = [*self._opened]
        wanted += [range(at.start - CONTEXT, at.stop + CONTEXT) for _, at, _ in self.lanes]
        if self.length and self.whole:
            wanted.append(range(1, self.length + 1))
        if self.length and any(map(self._is_past_end, self.marks)):
            wanted.append(range(self.length + 1 - CONTEXT, self.length + 1))
        wanted.sort(key=attrgetter("start"))
        old = new = 1
        for hunk, blocks in zip(self.hunks, self._hunk_blocks, strict=True):
            first_old, first_new = first_lines(hunk)
            yield from self._gap(range(new, first_new), old - new, wanted, hunk.heading)
            yield from blocks
            old, new = first_old + hunk.old_count, first_new + hunk.new_count
        if self.lines is not None:
            yield from self._gap(range(new, len(self.lines) + 1), old - new, wanted, "")
        elif self.awaits_text and self._may_go_on():
            yield Fixed(old, new, [FoldRow(new, None, "")])

    def _may_go_on(self) -> bool:
        """Git gives less context after a change only at the end of a file."""
        return bool(self.hunks) and all(x.kind == " " for x in self.hunks[-1].lines[-CONTEXT:])

    def _gap(self, gap: range, shift: int, wanted: list[range], heading: str) -> Iterator[Block]:
        """The lines between hunks: those wanted, and folds for the rest."""
        at = gap.start
        for lines in wanted if self.lines else ():
            start, stop = max(lines.start, at), min(lines.stop, gap.stop)
            if start >= stop:
                continue
            # A fold of one line would take the room of that line.
            start, stop = (at if start - at == 1 else start), stop + (gap.stop - stop == 1)
            if at < start:
                yield Fixed(at + shift, at, [FoldRow(at, start - at, "")])
            if texts := (self.lines or [])[start - 1 : stop - 1]:
                yield Context(start + shift, start, texts)
            at = stop
        if at < gap.stop:
            heading = heading if at == gap.start else ""
            yield Fixed(at + shift, at, [FoldRow(at, gap.stop - at, heading)])
