"""A pull request's change, as records."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

LineKind: TypeAlias = Literal[" ", "+", "-"]
ChangeKind: TypeAlias = Literal["added", "deleted", "modified", "renamed", "retyped"]


class DiffLine(NamedTuple):
    """One line without its LF (a CR stays), and its number on each side that has it."""

    kind: LineKind
    text: str
    old: int | None
    new: int | None


@dataclass(frozen=True, slots=True)
class Hunk:
    old_start: int
    old_count: int
    new_start: int
    new_count: int
    heading: str
    lines: tuple[DiffLine, ...]


@dataclass(frozen=True, slots=True)
class FileDiff:
    """One file's change. `old_path` is None when it is added, and `new_path` when deleted."""

    old_path: str | None
    new_path: str | None
    change: ChangeKind
    hunks: tuple[Hunk, ...] = ()
    binary: bool = False
    old_mode: str = ""
    new_mode: str = ""

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    def count(self, kind: LineKind) -> int:
        return sum(line.kind == kind for hunk in self.hunks for line in hunk.lines)


def split_lines(text: str) -> list[str]:
    """Lines as git counts them. `str.splitlines` would also split at form feeds and lone CRs."""
    lines = text.split("\n")
    return lines[:-1] if lines[-1] == "" else lines
