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
    standing_of,
)


class CurrentVerdicts:
    """The decisions that stand, out of a PR's whole history."""

    def __init__(self, history: Iterable[Verdict] = ()) -> None:
        ordered = sorted(history, key=lambda decision: (decision.created_at, decision.uid))
        retracted = {d.change.value for d in ordered if d.change.kind == "retraction"}
        questions: dict[tuple[str, Kind, str], list[Verdict]] = defaultdict(list)
        for decision in ordered:
            kind, subject, _, other, _ = decision.change
            if kind != "retraction" and decision.uid not in retracted:
                questions[subject, kind, other].append(decision)
        self.succession = Succession(questions)
        self._by_subject: dict[str, dict[tuple[Kind, str], CurrentVerdict]] = {}
        for (subject, kind, other), decisions in questions.items():
            if (standing := standing_of(decisions)).decisions:
                self._by_subject.setdefault(subject, {})[kind, other] = standing

    def about(self, subject: str) -> dict[tuple[Kind, str], CurrentVerdict]:
        """Every standing decision on a finding, by (kind, other)."""
        return self._by_subject.get(subject, {})

    def get(self, kind: Kind, subject: str, other: str = "") -> CurrentVerdict | None:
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


NOBODY = CurrentVerdicts()
