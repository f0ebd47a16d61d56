"""What the diff view is given, and the rows it makes of that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, TypeAlias

from rbtui.core.prs.diffs import DiffLine, FileDiff
from rbtui.core.scoring.statuses import Tone

Side: TypeAlias = Literal["old", "new"]


class CodeSource(Protocol):
    """A pull request's code. Its methods may be slow, and are called off the UI thread."""

    def diff(self) -> Sequence[FileDiff]: ...

    def diff_start(self) -> Sequence[FileDiff]: ...

    def new_text(self, path: str) -> str | None: ...

    def old_text(self, path: str) -> str | None: ...


@dataclass(frozen=True, slots=True)
class Mark:
    """A finding in the gutter. Lines are the new file's, or the old one's if it was deleted."""

    id: str
    file: str | None
    start_line: int | None
    end_line: int | None
    glyph: str
    tone: Tone
    title: str

    @property
    def lines(self) -> range:
        ends = [line for line in (self.start_line, self.end_line) if line and line > 0]
        return range(min(ends), max(ends) + 1) if ends else range(0)


class Lane(NamedTuple):
    """A mark's place in the gutter: those of its lines that exist, and its column."""

    mark: Mark
    lines: range
    column: int


class HeaderRow(NamedTuple):
    path: str


class NoteRow(NamedTuple):
    text: str


class MarkRow(NamedTuple):
    """A mark that has no line of code to sit beside."""

    mark: Mark


class FoldRow(NamedTuple):
    """Hidden lines from new line `start`. `length` is None while the file's end is unknown."""

    start: int
    length: int | None
    heading: str


class CodeRow(NamedTuple):
    """The lines drawn on a row; an unchanged one is both `old` and `new`.

    `at` is the new line that the row is, or stands before. In a unified row, `partner` is the
    line that replaces it or that it replaces.
    """

    old: DiffLine | None
    new: DiffLine | None
    at: int
    partner: DiffLine | None = None


Row: TypeAlias = HeaderRow | NoteRow | MarkRow | FoldRow | CodeRow
