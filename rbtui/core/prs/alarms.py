"""Which of a scanner's alarms at head it also raised on the base."""

import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from rbtui.core.mining.moves import Moves
from rbtui.core.prs.diffs import FileDiff
from rbtui.core.prs.line_map import LineMap

_FOLDERS = re.compile(r"""(?<![^\s'"`(\[])[^\s'"`(\[]*[/\\]""")
_LINE_NUMBERS = re.compile(
    r"(?:\b(?:lines?|ln|rows?|col(?:umn)?)\b[ :#=]{0,2}|\bL|(?<=[A-Za-z]):\[?|\.\w{1,5}\()"
    r"\d++(?:(?:[-–:,] ?| and | to )L?\d++)*+",
    re.IGNORECASE,
)


class Alarm(NamedTuple):
    """No file is "", and no line is 0."""

    path: str
    start: int
    end: int
    rule: str
    message: str


class CodeChange:
    """A diff, as it bears on alarms."""

    def __init__(self, diff: Sequence[FileDiff]) -> None:
        self._diff = diff
        self.files = {file.path: file for file in diff}
        self._added = {
            file.path: {
                line.new: line.text
                for hunk in file.hunks
                for line in hunk.lines
                if line.new and not line.old
            }
            for file in diff
        }

    @cached_property
    def _moves(self) -> Moves:
        return Moves(self._diff)

    def added_lines(self, alarm: Alarm) -> list[int]:
        """Those of its lines at head that the change added or rewrote."""
        added = self._added.get(alarm.path, {})
        if alarm.end - alarm.start > len(added):
            return [line for line in added if alarm.start <= line <= alarm.end]
        return [line for line in range(alarm.start, alarm.end + 1) if line in added]

    def wrote(self, alarm: Alarm) -> bool:
        """Whether it is on code that is new, and not only moved or formatted."""
        lines = self.added_lines(alarm)
        code = [line for line in lines if self._added[alarm.path][line].strip()] or lines
        return not all(self._moves.source_of(alarm.path, line) for line in code)

    def raised_before(self, base: Sequence[Alarm], head: Sequence[Alarm]) -> set[int]:
        """The indices in `head` of the alarms that `base` has too. Each accounts for only one."""
        line_map = LineMap(self._diff)
        waiting: dict[object, deque[int]] = defaultdict(deque)
        for index, alarm in enumerate(base):
            path = line_map.path(alarm.path) or alarm.path
            span = line_map.span(alarm.path, alarm.start, alarm.end) if alarm.start else None
            complaint = self._complaint(alarm, path)
            for place in (
                ("head", path, span and span.start),
                ("base", alarm.path, alarm.start),
                ("number", path, alarm.start),
                ("file", path),
            ):
                waiting[complaint, place].append(index)

        # The surest sign comes first, so that of two alike the one that is left is the new one.
        signs: tuple[Callable[[Alarm], object], ...] = (
            lambda alarm: ("head", alarm.path, alarm.start),
            lambda alarm: ("base", *(self._moves.source_of(alarm.path, alarm.start) or ())),
            lambda alarm: ("number", alarm.path, alarm.start),  # about the file, at its first line
            lambda alarm: alarm.path not in self.files and ("file", alarm.path),
        )
        unmatched = {index: self._complaint(one, one.path) for index, one in enumerate(head)}
        used: set[int] = set()
        for sign in signs:
            for index, complaint in list(unmatched.items()):
                earlier = waiting.get((complaint, sign(head[index])))
                while earlier and earlier[0] in used:
                    earlier.popleft()
                if earlier:
                    used.add(earlier.popleft())
                    del unmatched[index]
        return set(range(len(head))) - unmatched.keys()

    def _complaint(self, alarm: Alarm, path_at_head: str) -> tuple[str, str]:
        """What it says, without the line numbers, folders and file name that a change shifts."""
        message = _LINE_NUMBERS.sub("", _FOLDERS.sub("", alarm.message))
        file = self.files.get(path_at_head)
        if file and file.old_path and file.old_path != file.path:
            for path in (file.old_path, file.path):
                stem = posixpath.splitext(posixpath.basename(path))[0]
                message = re.sub(rf"\b{re.escape(stem)}\b", "", message)
        return alarm.rule, " ".join(message.split())
