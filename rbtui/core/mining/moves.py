"""Lines that a change only moved or restyled."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias

from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.suspects import essence
from rbtui.core.prs.diffs import FileDiff

Place: TypeAlias = tuple[str, int]
_CONVINCING = 24  # characters that must have moved together, unless they stay in their hunk
_REACH, _MOST_TWINS = 4, 200


class Moves:
    def __init__(self, diff: Iterable[FileDiff]) -> None:
        self._added: dict[Place, tuple[str, int]] = {}  # its text, and its hunk's id
        self._removed: dict[Place, tuple[str, int]] = {}
        self._twins: dict[str, list[Place]] = defaultdict(list)
        hunks = (
            (file, hunk) for file in diff if role_of(file.path) == "code" for hunk in file.hunks
        )
        for number, (file, hunk) in enumerate(hunks):
            for line in hunk.lines:
                if line.kind == "+" and line.new:
                    self._added[file.path, line.new] = essence(line.text), number
                elif line.kind == "-" and line.old and file.old_path:
                    self._removed[file.old_path, line.old] = (text := essence(line.text)), number
                    self._twins[text].append((file.old_path, line.old))

    def source_of(self, path: str, line: int) -> Place | None:
        """The removed line that an added one is. Of several alike, its neighbours decide."""
        text, hunk = self._added.get((path, line), ("", 0))

        def likeness(twin: Place) -> int:
            shared = _CONVINCING * (self._removed[twin][1] == hunk)
            for step in range(-_REACH, _REACH + 1):
                own, _ = self._added.get((path, line + step), ("", 0))
                shared += len(own) * (own == self._removed.get((twin[0], twin[1] + step), [""])[0])
            return shared

        best = max(self._twins.get(text, [])[:_MOST_TWINS], key=likeness, default=None)
        return best if text and best and likeness(best) >= _CONVINCING else None
