"""Following lines and edits from a file as it was to the file as it is."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import Match, SequenceMatcher
from functools import cached_property
from itertools import pairwise

from rbtui.core.fixing.source_file import LINE_BREAK, SourceFile, TextEdit, line_keys
from rbtui.core.prs.diffs import DiffLine, Hunk, split_lines

_CONTEXT = 3
_EXACT_UNTIL = 1_000_000  # pairs of lines. Beyond it, difflib passes over the commonest lines


def _common_ends(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[int, int]:
    most = min(len(old), len(new))
    head = next((i for i in range(most) if old[i] != new[i]), most)
    return head, next((i for i in range(most - head) if old[~i] != new[~i]), most - head)


def _blocks(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Match]:
    """Runs of equal lines. The first starts both files and the last ends them, even if empty."""
    head, tail = _common_ends(old, new)
    a, b = old[head : len(old) - tail], new[head : len(new) - tail]
    found = SequenceMatcher(None, a, b, len(a) * len(b) > _EXACT_UNTIL).get_matching_blocks()
    inner = (Match(head + i, head + j, size) for i, j, size in found[:-1])
    return [Match(0, 0, head), *inner, Match(len(old) - tail, len(new) - tail, tail)]


def _differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[range, range]]:
    blocks = _blocks(old, new)
    for (i, j, size), after in pairwise(blocks):
        if (i + size, j + size) != after[:2]:
            yield range(i + size, after.a), range(j + size, after.b)


def edits_between(old: SourceFile, new: SourceFile) -> list[TextEdit]:
    return [
        TextEdit(
            old.starts[gone.start],
            old.starts[gone.stop],
            new.data[new.starts[come.start] : new.starts[come.stop]],
        )
        for gone, come in _differences(old.keys, new.keys)
    ]


def hunks_between(old_text: str, new_text: str) -> tuple[Hunk, ...]:
    """As git would show them, but blind to a change of line endings."""
    old, new = split_lines(old_text), split_lines(new_text)
    old_keys, new_keys = (
        line_keys(text.encode())[: len(lines)] for text, lines in ((old_text, old), (new_text, new))
    )
    groups: list[list[tuple[range, range]]] = []
    for change in _differences(old_keys, new_keys):
        if not groups or change[0].start - groups[-1][-1][0].stop > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append(change)
    return tuple(_hunk(old, new, group) for group in groups)


def _hunk(old: list[str], new: list[str], changes: list[tuple[range, range]]) -> Hunk:
    above = min(_CONTEXT, changes[0][0].start)
    first_old, first_new = i, j = changes[0][0].start - above, changes[0][1].start - above
    end = min(len(old), changes[-1][0].stop + _CONTEXT)
    lines: list[DiffLine] = []
    for gone, come in [*changes, (range(end, end), range(0))]:
        lines += [DiffLine(" ", new[j + n], i + n + 1, j + n + 1) for n in range(gone.start - i)]
        lines += [DiffLine("-", old[n], n + 1, None) for n in gone]
        lines += [DiffLine("+", new[n], None, n + 1) for n in come]
        i, j = gone.stop, j + gone.start - i + len(come)
    old_count, new_count = i - first_old, j - first_new
    starts = first_old + bool(old_count), first_new + bool(new_count)
    return Hunk(starts[0], old_count, starts[1], new_count, "", tuple(lines))


class TrackedFile:
    """With `key`, lines count as unchanged where it gives the same."""

    def __init__(
        self, old: SourceFile, new: SourceFile, key: Callable[[bytes], bytes] | None = None
    ) -> None:
        self.old, self.new, self._key = old, new, key

    @cached_property
    def _kept(self) -> dict[int, int]:
        """Where each unchanged line is now."""
        old, new = self.old.keys, self.new.keys
        if self._key and old != new:
            old, new = list(map(self._key, old)), list(map(self._key, new))
        blocks, times = _blocks(old, new), Counter([*old, *new])
        kept: dict[int, int] = {}
        for n, (i, j, size) in enumerate(blocks):
            # A lone `pass` amid rewritten code is not known to be the same `pass`.
            in_step = n in (0, len(blocks) - 1) or any(
                one.b - one.a == j - i for one in (blocks[n - 1], blocks[n + 1])
            )
            if size > 1 or in_step or times[old[i]] == 2:
                kept |= dict(zip(range(i, i + size), range(j, j + size), strict=True))
        return kept

    @cached_property
    def _kept_in_order(self) -> list[int]:
        return list(self._kept)

    def unchanged(self, first: int, last: int) -> int | None:
        """Where these lines start now, if all are there with nothing new between them."""
        start = self._kept.get(first)
        if start is None or last >= len(self.old.keys):
            return None
        intact = all(self._kept.get(n) == start + n - first for n in range(first, last + 1))
        return start if intact else None

    def nearest(self, line: int) -> int:
        """Where a line is now, or else what stands in its place."""
        if line in self._kept or line >= len(self.old.keys):
            return self._kept.get(line, line)
        gone, come = self._gap(line, line + 1)
        last_of_file = len(self.new.keys) - 1 - (not self.new.keys[-1])
        at = come.start + min(line - gone.start, max(0, len(come) - 1))
        return max(0, min(at, last_of_file))

    def moved(self, edit: TextEdit) -> TextEdit | None:
        """The same edit to the new file, in its line endings. None if its lines have changed."""
        old, new = self.old, self.new
        first, last = self._lines_of(edit)
        if (start := self.unchanged(first, last)) is None:
            return None

        def offset(at: int) -> int:
            line = min(old.line_of(at), last)
            now = start + line - first
            if at >= old.starts[line + 1]:
                return new.starts[now + 1]
            return min(new.starts[now] + at - old.starts[line], new.end_of(now))

        text = LINE_BREAK.sub(new.line_break(start), edit.text)
        return TextEdit(offset(edit.start), offset(edit.end), text)

    def is_made(self, edit: TextEdit) -> bool:
        """Whether the new file has it already, as when two fixes add the same import."""
        old = self.old
        first, last = self._lines_of(edit)
        before, after = (
            old.data[old.starts[first] : edit.start],
            old.data[edit.end : old.starts[last + 1]],
        )
        was, wanted = old.keys[first : last + 1], line_keys(before + edit.text + after)
        if last + 1 < len(old.keys):
            wanted.pop()  # nothing follows the last break
        head, tail = _common_ends(was, wanted)
        gone, come = range(first + head, last + 1 - tail), wanted[head : len(wanted) - tail]
        if was == wanted or any(line in self._kept for line in gone):
            return False
        _, gap = self._gap(gone.start, gone.stop)
        there = self.new.keys[gap.start : gap.stop]
        if gone or not b"".join(come).strip():
            return there == come
        return any(there[n : n + len(come)] == come for n in range(len(there)))

    def _lines_of(self, edit: TextEdit) -> tuple[int, int]:
        """With the next line, if the edit joins something to it."""
        old = self.old
        first, after = old.line_of(edit.start), old.line_of(edit.end)
        ending = (old.data[old.starts[first] : edit.start] + edit.text)[-1:]
        ends_a_line = after > first and edit.end == old.starts[after] and ending in (b"", b"\n")
        return first, after - ends_a_line

    def _gap(self, start: int, stop: int) -> tuple[range, range]:
        """The old and the new lines between the unchanged ones around a stretch."""
        kept = self._kept_in_order
        below, above = bisect_left(kept, stop), bisect_left(kept, start) - 1
        top = (kept[above] + 1, self._kept[kept[above]] + 1) if above >= 0 else (0, 0)
        ends = len(self.old.keys), len(self.new.keys)
        bottom = (kept[below], self._kept[kept[below]]) if below < len(kept) else ends
        return range(top[0], bottom[0]), range(top[1], bottom[1])
