"""A file's hunks and the gaps between them, which open to show more of the file."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter

from rbtui.core.prs.diffs import Hunk
from rbtui.tui.diff.blocks import Block, Context, Gap, HunkBlock, Run

CONTEXT = 3


class Folds:
    """The folded file is laid out once. Opening lines only replaces the gaps that they are in."""

    def __init__(self, hunks: Sequence[Hunk]) -> None:
        self.hunks = [HunkBlock(hunk) for hunk in hunks]
        self._gaps: list[Gap] = []
        self._folded: list[Block] = []
        old = new = 1
        for hunk, block in zip(hunks, self.hunks, strict=True):
            self._gaps.append(Gap(old, new, block.new_start - new, hunk.heading))
            self._folded += self._gaps[-1], block
            old, new = block.old_start + hunk.old_count, block.new_start + hunk.new_count
        self.end = old, new
        self._sizes: dict[bool, list[int]] = {}

    def lay_out(
        self, lines: Sequence[str] | None, awaited: bool, wanted: list[range], split: bool
    ) -> Run:
        """The file with the wanted lines open, as far as its `lines` are known."""
        if split not in self._sizes:
            self._sizes[split] = [block.size(split) for block in self._folded]
        gaps = [*self._gaps, self._last_gap(lines, awaited)]
        folded = [*self._folded, gaps[-1]]
        folded_sizes = [*self._sizes[split], gaps[-1].size(split)]
        inside: dict[int, list[range]] = {}
        for opened in sorted(wanted if lines else (), key=attrgetter("start")):
            first, last = (
                bisect_right(gaps, line, key=attrgetter("new_start"))
                for line in (opened.start, opened.stop - 1)
            )
            for gap in range(max(0, first - 1), last):
                inside.setdefault(gap, []).append(opened)
        blocks: list[Block] = []
        sizes: list[int] = []
        done = 0
        for gap in sorted(inside):
            parts = list(_open(gaps[gap], inside[gap], lines or ()))
            blocks += folded[done : 2 * gap] + parts
            sizes += folded_sizes[done : 2 * gap] + [part.size(split) for part in parts]
            done = 2 * gap + 1
        return Run(blocks + folded[done:], split, sizes + folded_sizes[done:])

    def _last_gap(self, lines: Sequence[str] | None, awaited: bool) -> Gap:
        if lines is not None:
            return Gap(*self.end, max(0, len(lines) + 1 - self.end[1]))
        # Git gives less context after a change only at the end of a file.
        may_go_on = awaited and self.hunks and self.hunks[-1].kinds.endswith(" " * CONTEXT)
        return Gap(*self.end, None if may_go_on else 0)


def _open(gap: Gap, wanted: list[range], lines: Sequence[str]) -> Iterator[Block]:
    at, end = gap.new_start, gap.new_start + (gap.length or 0)
    shift = gap.old_start - gap.new_start
    for opened in wanted:
        start, stop = max(opened.start, at), min(opened.stop, end)
        if start >= stop:
            continue
        # A fold of one line would take the room of that line.
        start, stop = (at if start - at == 1 else start), stop + (end - stop == 1)
        if at < start:
            yield Gap(at + shift, at, start - at)
        yield Context(start + shift, start, lines[start - 1 : stop - 1])
        at = stop
    if at < end:
        yield Gap(at + shift, at, end - at, gap.heading if at == gap.new_start else "")
