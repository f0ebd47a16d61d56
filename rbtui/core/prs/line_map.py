"""Following lines from one commit to another."""

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from rbtui.core.prs.diffs import FileDiff


class LineSpan(NamedTuple):
    path: str
    start: int
    end: int


class _Edits(NamedTuple):
    new_path: str | None  # None when the file's lines are all gone
    removed: list[int]  # old numbers
    insertions: list[int]  # for each added line, how many surviving lines lie above it


class LineMap:
    """Where the old side's lines lie on the new side of a diff."""

    def __init__(self, diff: Iterable[FileDiff]) -> None:
        self._edits = {file.old_path: _edits(file) for file in diff if file.old_path}

    def differs(self, path: str) -> bool:
        return path in self._edits

    def path(self, path: str) -> str | None:
        """The file's new name, or None when it is gone."""
        edits = self._edits.get(path)
        return edits.new_path if edits else path

    def span(self, path: str, start: int, end: int) -> LineSpan | None:
        """From the first to the last of these lines that survive unchanged; None if none does."""
        edits = self._edits.get(path)
        if edits is None:
            return LineSpan(path, start, end)
        first = start - bisect_left(edits.removed, start)
        last = end - bisect_right(edits.removed, end)
        if edits.new_path is None or last < first:
            return None
        return LineSpan(
            edits.new_path,
            first + bisect_left(edits.insertions, first),
            last + bisect_left(edits.insertions, last),
        )

    def unchanged(self, path: str, start: int, end: int) -> LineSpan | None:
        """The same if all of these lines survive, and nothing came between them."""
        edits, span = self._edits.get(path), self.span(path, start, end)
        lost = edits and bisect_left(edits.removed, start) != bisect_right(edits.removed, end)
        return span if span and not lost and span.end - span.start == end - start else None

    def between_neighbours(self, path: str, start: int, end: int) -> range:
        """The new lines between the nearest unchanged ones above and below these."""
        above = self.span(path, 1, start - 1) if start > 1 else None
        below = self.span(path, end + 1, sys.maxsize)
        return range(above.end + 1 if above else 1, below.start if below else 1)


def _edits(file: FileDiff) -> _Edits:
    lines = [line for hunk in file.hunks for line in hunk.lines]
    removed = [line.old for line in lines if line.old and not line.new]
    added = [line.new for line in lines if line.new and not line.old]
    insertions = [number - 1 - earlier for earlier, number in enumerate(added)]
    return _Edits(None if file.binary else file.new_path, removed, insertions)
