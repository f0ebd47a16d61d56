"""From a position in a file, as some scanners give it, to its lines."""

from bisect import bisect_right
from functools import cache
from itertools import accumulate

from rbtui.core.prs.patches import decode_code, is_binary
from rbtui.formats.common.items import Offsets
from rbtui.repos.mirror import Mirror


class OffsetLines:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._line_ends = cache(self._measure)

    def span(self, commit: str, path: str, offsets: Offsets) -> tuple[int, int] | None:
        """None for a position that the file does not have."""
        ends = self._line_ends(commit, path, offsets.unit)
        if not ends or offsets.start >= ends[-1]:
            return None
        last = min(offsets.start + max(offsets.length, 1), ends[-1]) - 1
        return bisect_right(ends, offsets.start) + 1, bisect_right(ends, last) + 1

    def _measure(self, commit: str, path: str, unit: str) -> list[int]:
        content = self._mirror.read(commit, path)
        if not content or is_binary(content):
            return []
        if unit == "bytes":
            lengths = list(map(len, content.split(b"\n")))
        else:
            lines = decode_code(content).removeprefix("\ufeff").split("\n")
            lengths = [
                len(line.encode("utf-16-le")) // 2 if unit == "utf-16" else len(line)
                for line in lines
            ]
        ends = list(accumulate(length + 1 for length in lengths))
        ends[-1] -= 1  # no line feed follows the last
        return ends
