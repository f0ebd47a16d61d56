"""What people say about findings."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal[
    "link",  # bool; `other` is the golden finding
    "valid",  # bool
    "severity",
    "category",
    "scope",
    "actionable",  # bool
    "membership",  # of the golden set: "accepted", "proposed" or "removed"
    "duplicate",  # bool
    "resolution",  # "fixed", "wont_fix" or "open"
    "note",
    "reason",  # why a finding is false
    "tag",  # bool; `other` is the tag
    "retraction",  # the value is the uid of the verdict that it takes back
]
Value: TypeAlias = bool | str
LABEL_KINDS: tuple[Kind, ...] = ("valid", "severity", "category", "scope", "actionable")


class NewVerdict(NamedTuple):
    """One thing that a person says about the finding whose id is `subject`."""

    kind: Kind
    subject: str
    value: Value
    other: str = ""
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Verdict:
    """A change as it is stored. Verdicts are only ever appended."""

    uid: str
    pr_key: str
    change: NewVerdict
    author: str
    created_at: str
    origin: str = "triage"  # how it was made: triage, audit, bulk, carried, ...
    settles: tuple[str, ...] = ()  # the disagreeing verdicts that its author saw and overruled


class CurrentVerdict(NamedTuple):
    """Each person's latest verdict on one question, oldest first."""

    verdicts: tuple[Verdict, ...]

    @property
    def disputed(self) -> bool:
        return len({verdict.change.value for verdict in self.verdicts}) > 1

    @property
    def value(self) -> Value | None:
        return None if self.disputed else self.verdicts[-1].change.value

    @property
    def authors(self) -> str:
        return ", ".join(verdict.author for verdict in self.verdicts)


def current_of(verdicts: Iterable[Verdict]) -> CurrentVerdict:
    """Of the verdicts on one question, oldest first."""
    latest: dict[str, Verdict] = {}
    overruled: set[str] = set()
    for verdict in verdicts:
        latest.pop(verdict.author, None)
        latest[verdict.author] = verdict
        overruled.update(verdict.settles)
    return CurrentVerdict(tuple(d for d in latest.values() if d.uid not in overruled))
