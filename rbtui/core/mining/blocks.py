"""The lines that a replay shows as newly written: whole functions, with code around them.

Statements are told apart by indentation, which works in any language, and in files with no grammar.
"""

import re
from collections.abc import Container, Sequence
from typing import TypeAlias

from rbtui.core.mining.sampling import draw

Block: TypeAlias = tuple[int, int]  # its first and last line, counted from 1

LEAST_LINES = 40  # so that the diff's size does not point at the fault
_MOST_LINES = 200
_CONTINUES = re.compile(
    r"\s*(?:[)\]{}]|(?:else|elif|elsif|except|catch|finally|rescue|ensure|end|fi|done|esac)\b|</)"
)
# These stand at any depth, whatever block they are in: directives, comments and labels. A file
# keeps its first line too.
_FLOATS = re.compile(
    r"\s*(?:$|#|//|/\*|\*[\s/]|\*$)|(?!(?:try|else|except|finally):)\w+:\s*$|package |<\?"
)
_DESCRIBES_NEXT = re.compile(r"\s*(?:@|#\s|#\[|//|/\*|\*[\s/]|\*$)")


class Statements:
    """One file. A grammar gives its outermost `functions`, and the lines `inside` long strings."""

    def __init__(
        self, lines: Sequence[str], functions: Sequence[Block] = (), inside: Container[int] = ()
    ) -> None:
        self._lines, self._functions, self._inside = lines, functions, inside
        self._indents = {
            number: len(wide) - len(wide.lstrip())
            for number, line in enumerate(lines, 1)
            for wide in [line.expandtabs()]
            if number not in inside and not _FLOATS.match(line)
        }
        # Of the lines on which a statement starts.
        self._depths = {
            n: d for n, d in self._indents.items() if not _CONTINUES.match(lines[n - 1])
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
        depth = self._depths[start]
        starts = [n for n in self._body(start) if self._depths.get(n) == depth]
        extents = sorted({self._extent(n) for n in starts})
        while _size(block) < least:
            above = [one for one in extents if one[1] < block[0]][-1:]
            below = [one for one in extents if one[0] > block[1]][:1]
            wider = [(min(block[0], a), max(block[1], b)) for a, b in above + below]
            if not (fitting := [one for one in wider if _size(one) <= _MOST_LINES]):
                break
            # A side is drawn, or the fault would always be in the middle.
            block = min(fitting, key=lambda one: draw(0, f"{one}{self._lines[start - 1]}"))
        if _size(block) < least and block[0] <= starts[0] and starts[-1] <= block[1]:
            parent = self._parent(start)
            if parent and _size(self._extent(parent)) <= _MOST_LINES:
                return self._with_neighbours(parent, self._extent(parent), least)
        return block

    def with_block(self, numbers: set[int], block: Block) -> set[int]:
        """Adds the blank lines after it, and any statement that it would leave without a body."""
        first, last = block
        while last < len(self._lines) and not self._lines[last].strip():
            last += 1
        numbers = numbers.union(range(first, last + 1))
        start = next((n for n in range(first, last + 1) if n in self._depths), 0)
        if start and (parent := self._parent(start)) and numbers.issuperset(self._body(start)):
            return self.with_block(numbers, self._extent(parent))
        return numbers

    def _body(self, start: int) -> list[int]:
        """The lines of code around a statement, as far as the next that stand further left."""
        depth = self._depths[start]
        outer = [n for n, indent in self._indents.items() if indent < depth]
        low = max((n for n in outer if n < start), default=0)
        high = min((n for n in outer if n > start), default=len(self._lines) + 1)
        return [n for n in self._indents if low < n < high]

    def _parent(self, start: int) -> int:
        depth = self._depths[start]
        return next((n for n in range(start - 1, 0, -1) if self._depths.get(n, depth) < depth), 0)

    def _extent(self, start: int) -> Block:
        """A statement, with the comments and decorators before it."""
        lines, depth = self._lines, self._depths[start]
        first = last = start
        for number in range(start + 1, len(lines) + 1):
            if (indent := self._indents.get(number)) is None:
                is_text = number in self._inside and lines[number - 1].strip()
                last = number if is_text and not _FLOATS.match(lines[number - 1]) else last
                continue
            decorated = lines[last - 1].lstrip()[:1] == "@"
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
