"""Findings of an analysis as plain text, which the terminal, the workbench and reports each draw.

Nothing here is markup. Whoever draws a section escapes all of it.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rbtui.core.text import all_of


class CellLink(NamedTuple):
    """Where a cell or an item leads: to a finding, and what an agent said."""

    pr_key: str
    finding_id: str
    agent: str = ""
    tone: str = ""
    round: int = 1


@dataclass(frozen=True, slots=True)
class Grid:
    """A table. Columns hold figures, apart from those whose indices are in `words`."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Collection[int] = (0,)
    links: Mapping[tuple[int, int], CellLink] = field(default_factory=dict)  # by row and column


class ListItem(NamedTuple):
    """An entry of a list. The other fields are set off from its text."""

    text: str
    severity: str = ""
    kind: str = ""
    detail: str = ""
    link: CellLink | None = None

    @property
    def headed(self) -> str:
        """The text after its tags, where they cannot be styled."""
        tags = f"{self.severity} {self.kind}".strip()
        return f"[{tags}] {self.text}" if tags else self.text


@dataclass(frozen=True, slots=True)
class Section:
    """Drawn in the order of its fields. Empty ones are left out."""

    title: str
    text: Sequence[str] = ()
    grid: Grid | None = None
    items: Sequence[ListItem] = ()
    notes: Sequence[str] = ()
    diff: Sequence[str] = ()  # lines of a unified diff; no report holds one


def listed(names: Sequence[str], most: int = 4) -> str:
    """'a, b and c', or 'a, b, c and 5 others'."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return all_of(names)
