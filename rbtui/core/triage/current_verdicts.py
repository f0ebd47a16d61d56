"""Which of people's verdicts stand."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from rbtui.core.labels import Label
from rbtui.core.triage.succession import Succession
from rbtui.core.triage.verdicts import (
    LABEL_KINDS,
    CurrentVerdict,
    Kind,
    Value,
    Verdict,
    current_of,
)


class CurrentVerdicts:
    """The verdicts that stand, out of a PR's whole history."""

    def __init__(self, history: Iterable[Verdict] = ()) -> None:
        ordered = sorted(history, key=lambda verdict: (verdict.created_at, verdict.uid))
        retracted = {d.change.value for d in ordered if d.change.kind == "retraction"}
        questions: dict[tuple[str, Kind, str], list[Verdict]] = defaultdict(list)
        for verdict in ordered:
            kind, subject, _, other, _ = verdict.change
            if kind != "retraction" and verdict.uid not in retracted:
                questions[subject, kind, other].append(verdict)
        self.succession = Succession(questions)
        self._by_subject: dict[str, dict[tuple[Kind, str], CurrentVerdict]] = {}
        for (subject, kind, other), verdicts in questions.items():
            if (current := current_of(verdicts)).verdicts:
                self._by_subject.setdefault(subject, {})[kind, other] = current

    def about(self, subject: str) -> dict[tuple[Kind, str], CurrentVerdict]:
        """Every current verdict on a finding, by (kind, other)."""
        return self._by_subject.get(subject, {})

    def get(self, kind: Kind, subject: str, other: str = "") -> CurrentVerdict | None:
        return self.about(subject).get((kind, other))

    def value(self, kind: Kind, subject: str, other: str = "") -> Value | None:
        """What people say; None when nobody has, or when they disagree."""
        current = self.get(kind, subject, other)
        return current.value if current else None

    def disputed(self, kind: Kind, subject: str, other: str = "") -> bool:
        current = self.get(kind, subject, other)
        return current is not None and current.disputed

    def notes(self, subject: str) -> list[tuple[str, str]]:
        """Each person's note, as (author, text). Notes never dispute each other."""
        current = self.get("note", subject)
        verdicts = current.verdicts if current else ()
        return [(d.author, str(d.change.value)) for d in verdicts if d.change.value]

    def relabel(self, subject: str, label: Label) -> Label:
        """A label with people's verdicts on top. A disputed field becomes unknown."""
        for (kind, _), current in self.about(subject).items():
            if kind == "valid" and current.value != label.valid:
                label = replace(label, reason=current.verdicts[-1].change.reason)
            if kind in LABEL_KINDS:
                label = replace(label, **{kind: current.value})  # type: ignore[arg-type]
        return label


NOBODY = CurrentVerdicts()
