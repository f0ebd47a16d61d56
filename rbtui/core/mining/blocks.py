"""The lines that a replay shows as newly written: whole functions, with code around them.

Statements are told apart by indentation, which works in any language, and in files with no grammar.
"""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from rbtui.core.mining.sampling import draw

Block: TypeAlias = tuple[int, int]  # its first and last line, counted from 1

LEAST_LINES = 40  # so that the diff's size does not point at the fault
_MOST_LINES = 200
_CONTINUES = re.compile(
    r"\s*(?:[)\]{}]|(?:else|elif|elsif|except|catch|finally|rescue|ensure|end|fi|done|esac)\b|</)"
)
# These stand at any depth, whatever block they are in: directives, comments and labels.
_FLOATS = re.compile(r"\s*(?:$|#|//|/\*|\*[\s/]|\*$)|\w+:\s*$(?<!try:)(?<!else:)")
_DESCRIBES_NEXT = re.compile(r"\s*(?:@|#\s|#\[|//|/\*|\*[\s/]|\*$)")


class Statements:
    """One file. `functions` are its outermost ones, if a grammar found them."""

    def __init__(self, lines: Sequence[str], functions: Sequence[Block] = ()) -> None:
        self._lines, self._functions = lines, functions
        self._depths = {
            number: len(wide) - len(wide.lstrip())
            for number, line in enumerate(lines, 1)
            for wide in [line.expandtabs()]
            if not _FLOATS.match(line) and not _CONTINUES.match(line)
        }

    def block_around(self, line: int, least: int = 0) -> Block:
        """The largest statement or function that holds the line and is not very long, with its
        neighbours until there are `least` lines."""
        start = max((n for n in self._depths if n <= line), default=min(self._depths, default=0))
        if not start:
            return 1, len(self._lines)
        block = self._extent(start)
        while (parent := self._parent(start)) and self._is_taken(self._extent(parent), block):
            start, block = parent, self._extent(parent)
        block = self._with_neighbours(start, block, least)
        if _size(block) > 2 * _MOST_LINES:  # one long table, say
            first = max(block[0], line - round(LEAST_LINES * draw(0, self._lines[line - 1])))
            block = first, min(block[1], first + LEAST_LINES)
        return min(block[0], line), max(block[1], line)

    def _is_taken(self, parent: Block, block: Block) -> bool:
        """A class is not taken for the sake of one method."""
        whole_function = any(block[0] <= a and b <= block[1] for a, b in self._functions)
        return _size(parent) <= (LEAST_LINES if whole_function else _MOST_LINES)

    def _with_neighbours(self, start: int, block: Block, least: int) -> Block:
        parent = self._parent(start)
        low, high = (parent, self._extent(parent)[1]) if parent else (0, len(self._lines))
        depth = self._depths[start]
        starts = [n for n, own in self._depths.items() if low < n <= high and own == depth]
        extents = sorted({self._extent(n) for n in starts})
        while _size(block) < least:
            above = [one for one in extents if one[1] < block[0]][-1:]
            below = [one for one in extents if one[0] > block[1]][:1]
            wider = [(min(block[0], a), max(block[1], b)) for a, b in above + below]
            if not (fitting := [one for one in wider if _size(one) <= _MOST_LINES]):
                break
            # A side is drawn, or the fault would always be in the middle.
            block = min(fitting, key=lambda one: draw(0, f"{one}{self._lines[start - 1]}"))
        if parent and block[0] <= extents[0][0] and extents[-1][1] <= block[1]:
            # Without a body, what is left of the parent might not parse.
            return self._with_neighbours(parent, self._extent(parent), least)
        return block

    def _parent(self, start: int) -> int:
        depth = self._depths[start]
        return next((n for n in range(start - 1, 0, -1) if self._depths.get(n, depth) < depth), 0)

    def _extent(self, start: int) -> Block:
        """A statement, with the comments and decorators before it."""
        lines, depth = self._lines, self._depths[start]
        first = last = start
        for number in range(start + 1, len(lines) + 1):
            line = lines[number - 1].expandtabs()
            if _FLOATS.match(line):
                continue
            indent, decorated = len(line) - len(line.lstrip()), lines[last - 1].lstrip()[:1] == "@"
            if indent < depth or (indent == depth and number in self._depths and not decorated):
                break
            last = number
        # A string or a label can stand further left than the function that it is in.
        for a, b in self._functions:
            if a <= start <= b and (first <= a or self._depths.get(a, -1) >= depth):
                first, last = min(first, a), max(last, b)
        while first > 1 and _DESCRIBES_NEXT.match(lines[first - 2]):
            first -= 1
        return first, last


def _size(block: Block) -> int:
    return block[1] - block[0] + 1


def lines_in(blocks: Iterable[Block], lines: Sequence[str]) -> set[int]:
    """With the blank lines after each, which would otherwise pile up where it was."""
    numbers: set[int] = set()
    for first, last in blocks:
        while last < len(lines) and not lines[last].strip():
            last += 1
        numbers.update(range(first, last + 1))
    return numbers
