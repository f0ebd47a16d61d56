"""What people decide, and which of their decisions stand."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

from rbtui.core.labels import Label
from rbtui.core.succession import Succession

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
    "retraction",  # the value is the uid of the decision that it takes back
]
Value: TypeAlias = bool | str
LABEL_KINDS: tuple[Kind, ...] = ("valid", "severity", "category", "scope", "actionable")


class Change(NamedTuple):
    """One thing that a person says about the finding whose id is `subject`."""

    kind: Kind
    subject: str
    value: Value
    other: str = ""
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Decision:
    """A change as it is stored. Decisions are only ever appended."""

    uid: str
    pr_key: str
    change: Change
    author: str
    created_at: str
    origin: str = "triage"  # how it was made: triage, audit, bulk, carried, ...
    settles: tuple[str, ...] = ()  # the disagreeing decisions that its author saw and overruled


class Standing(NamedTuple):
    """Each person's latest word on one question, oldest first."""

    decisions: tuple[Decision, ...]

    @property
    def disputed(self) -> bool:
        return len({decision.change.value for decision in self.decisions}) > 1

    @property
    def value(self) -> Value | None:
        return None if self.disputed else self.decisions[-1].change.value

    @property
    def authors(self) -> str:
        return ", ".join(decision.author for decision in self.decisions)


def _standing(decisions: Iterable[Decision]) -> Standing:
    """Of the decisions on one question, oldest first."""
    latest: dict[str, Decision] = {}
    overruled: set[str] = set()
    for decision in decisions:
        latest.pop(decision.author, None)
        latest[decision.author] = decision
        overruled.update(decision.settles)
    return Standing(tuple(d for d in latest.values() if d.uid not in overruled))


class Verdicts:
    """The decisions that stand, out of a PR's whole history."""

    def __init__(self, history: Iterable[Decision] = ()) -> None:
        ordered = sorted(history, key=lambda decision: (decision.created_at, decision.uid))
        retracted = {d.change.value for d in ordered if d.change.kind == "retraction"}
        questions: dict[tuple[str, Kind, str], list[Decision]] = defaultdict(list)
        for decision in ordered:
            kind, subject, _, other, _ = decision.change
            if kind != "retraction" and decision.uid not in retracted:
                questions[subject, kind, other].append(decision)
        self.succession = Succession(questions, _standing)
        self._by_subject: dict[str, dict[tuple[Kind, str], Standing]] = {}
        for (subject, kind, other), decisions in questions.items():
            if (standing := _standing(decisions)).decisions:
                self._by_subject.setdefault(subject, {})[kind, other] = standing

    def about(self, subject: str) -> dict[tuple[Kind, str], Standing]:
        """Every standing decision on a finding, by (kind, other)."""
        return self._by_subject.get(subject, {})

    def get(self, kind: Kind, subject: str, other: str = "") -> Standing | None:
        return self.about(subject).get((kind, other))

    def value(self, kind: Kind, subject: str, other: str = "") -> Value | None:
        """What people say; None when nobody has, or when they disagree."""
        standing = self.get(kind, subject, other)
        return standing.value if standing else None

    def disputed(self, kind: Kind, subject: str, other: str = "") -> bool:
        standing = self.get(kind, subject, other)
        return standing is not None and standing.disputed

    def notes(self, subject: str) -> list[tuple[str, str]]:
        """Each person's note, as (author, text). Notes never dispute each other."""
        standing = self.get("note", subject)
        decisions = standing.decisions if standing else ()
        return [(d.author, str(d.change.value)) for d in decisions if d.change.value]

    def relabel(self, subject: str, label: Label) -> Label:
        """A label with people's decisions on top. A disputed field becomes unknown."""
        for (kind, _), standing in self.about(subject).items():
            if kind == "valid" and standing.value != label.valid:
                label = replace(label, reason=standing.decisions[-1].change.reason)
            if kind in LABEL_KINDS:
                label = replace(label, **{kind: standing.value})  # type: ignore[arg-type]
        return label


NOBODY = Verdicts()
