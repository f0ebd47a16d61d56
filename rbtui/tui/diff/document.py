"""Every row of the view, as one list made of the files' sections."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from rbtui.core.prs.diffs import FileDiff
from rbtui.tui.diff.model import Mark, NoteRow, Row
from rbtui.tui.diff.section import FileSection


class RowPosition(NamedTuple):
    """A row and its file, which find the row again after a new layout. A notice has no file."""

    section: FileSection | None
    row: Row


class Document:
    """The changed files, then other files that marks name, then the marks that name no file.

    `files` is None when there is no code. A notice comes before everything.
    """

    def __init__(
        self, files: Sequence[FileDiff] | None, notice: str = "", split: bool = False
    ) -> None:
        self.split = split
        self._has_code = files is not None
        self._notice = [NoteRow(notice)] if notice else []
        self.changed = [FileSection(file.path, file) for file in files or ()]
        self._by_path = {s.diff.old_path: s for s in self.changed if s.diff and s.diff.old_path}
        self._by_path |= {section.path: section for section in self.changed}
        self.sections = self.changed
        self._starts = [0]
        self._hunk_rows: list[int] | None = None
        self._matches: dict[re.Pattern[str], list[int]] = {}
        self.lay_out(self.sections)

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, index: int) -> RowPosition:
        position = bisect_right(self._starts, index) - 1
        if position < 0:
            return RowPosition(None, self._notice[index])
        section = self.sections[position]
        return RowPosition(section, section.row(index - self._starts[position]))

    def sections_between(self, first: int, last: int) -> list[FileSection]:
        """Those that hold these two rows, and any between them."""
        start, stop = (bisect_right(self._starts, row) for row in (first, last))
        return self.sections[max(0, start - 1) : stop]

    def lay_out(self, sections: Iterable[FileSection]) -> None:
        """Take in changes to some sections."""
        for section in sections:
            section.lay_out(self.split)
        self._starts = list(accumulate(map(len, self.sections), initial=len(self._notice)))
        self._hunk_rows = None
        self._matches = {}

    def set_marks(self, marks: Sequence[Mark]) -> None:
        held: defaultdict[FileSection, list[Mark]] = defaultdict(list)
        for mark in marks:
            path = mark.file or ""
            if path not in self._by_path:
                self._by_path[path] = FileSection(path, has_code=self._has_code)
            held[self._by_path[path]].append(mark)
        others = sorted((s for s in held if s.diff is None), key=lambda s: (not s.path, s.path))
        self.sections = [*self.changed, *others]
        stale = [s for s in self.sections if s.diff is None or list(s.marks) != held[s]]
        for section in stale:
            section.marks = held[section]
        self.lay_out(stale)

    def start_of(self, section: FileSection) -> int:
        return self._starts[self.sections.index(section)]

    def index_of(self, place: RowPosition) -> int:
        """Where a place of an earlier layout is now; the last row if its file has gone."""
        if place.section is None:
            return 0
        if place.section not in self.sections:
            return max(0, len(self) - 1)
        return self.start_of(place.section) + place.section.index_of(place.row)

    def rows_of(self, mark_id: str | None) -> range:
        """The rows that a mark spans; none if there is no such mark."""
        for start, section in self._placed():
            if mark_id is not None and any(mark.id == mark_id for mark in section.marks):
                rows = section.rows_of(mark_id)
                return range(start + rows.start, start + rows.stop)
        return range(0)

    def file_rows(self) -> list[int]:
        return self._starts[:-1]

    def hunk_rows(self) -> list[int]:
        if self._hunk_rows is None:
            self._hunk_rows = [at + row for at, s in self._placed() for row in s.hunk_rows()]
        return self._hunk_rows

    def matching(self, pattern: re.Pattern[str]) -> list[int]:
        """The rows whose code or path matches. Folded lines are left out."""
        if pattern not in self._matches:
            rows = [at + row for at, s in self._placed() for row in s.matching(pattern)]
            self._matches = {pattern: rows}
        return self._matches[pattern]

    def _placed(self) -> Iterable[tuple[int, FileSection]]:
        return zip(self._starts, self.sections, strict=False)
