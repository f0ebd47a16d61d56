"""Which of people's verdicts stand."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any

from rbtui.core.labels import Label
from rbtui.core.records import Claim
from rbtui.core.triage.succession import Question, Succession
from rbtui.core.triage.verdicts import (
    BY_RULE,
    CLAIM_KINDS,
    DECIDING_KINDS,
    LABEL_KINDS,
    CurrentVerdict,
    Kind,
    Value,
    Verdict,
    current_of,
    decides,
)


class CurrentVerdicts:
    """The verdicts that stand, out of a PR's whole history.

    `claims` gives the claim id of each agent's finding. A link or a label is a verdict on the
    claim, so the findings that make it all read the same one. Nothing is copied.

    `ruled` is what standing rules say. It counts only where no person has decided.
    """

    def __init__(
        self,
        history: Iterable[Verdict] = (),
        claims: Mapping[str, str] | None = None,
        ruled: Iterable[Verdict] = (),
    ) -> None:
        self._ordered = ordered = sorted(history, key=attrgetter("created_at", "uid"))
        retracted = {d.change.value for d in ordered if d.change.kind == "retraction"}
        self._claims = {d.change.subject: d.claim_id for d in ordered if d.claim_id}
        self._claims |= claims or {}
        questions: dict[Question, list[Verdict]] = defaultdict(list)
        for verdict in ordered:
            if verdict.uid not in retracted and (change := verdict.change).kind != "retraction":
                questions[self._topic(verdict), change.kind, change.other].append(verdict)
        self.succession = Succession(questions, self._claims)
        self._questions = questions
        for verdict in ruled:
            question = self._topic(verdict), verdict.change.kind, ""
            if question not in questions and not self.by_a_person(verdict.change.subject):
                questions[question] = [verdict]
        # Each question once. Its subject is a claim's id, or else a finding's.
        self.standing = {
            question: current
            for question, verdicts in questions.items()
            if (current := current_of(verdicts)).verdicts
        }
        about: dict[str, dict[tuple[Kind, str], CurrentVerdict]] = {}
        for (topic, kind, other), current in self.standing.items():
            about.setdefault(topic, {})[kind, other] = current
        for finding_id, claim_id in self._claims.items():
            if on_claim := about.get(claim_id):
                own = about.get(finding_id)
                about[finding_id] = on_claim | own if own else on_claim
        self._by_subject = about

    @cached_property
    def wordings(self) -> dict[str, Claim]:
        """By claim id, for each that was ever decided."""
        return {d.claim_id: d.claim for d in self._ordered if d.claim}

    @cached_property
    def _makers(self) -> dict[str, list[str]]:
        makers = defaultdict(list)
        for finding_id, claim_id in self._claims.items():
            makers[claim_id].append(finding_id)
        return makers

    def given(self, kind: Kind, subject: str, other: str = "") -> Sequence[Verdict]:
        """Every verdict on a question that was not retracted, oldest first."""
        topic = self._claims.get(subject, subject) if kind in CLAIM_KINDS else subject
        return self._questions.get((topic, kind, other), ())

    def by_a_person(self, subject: str) -> bool:
        """Whether one has decided it, so that no standing rule does."""
        latest = (one for kind in DECIDING_KINDS for one in self.given(kind, subject)[-1:])
        return any(one.origin != BY_RULE and decides(one.change) for one in latest)

    def _topic(self, verdict: Verdict) -> str:
        kind, subject = verdict.change[:2]
        if kind not in CLAIM_KINDS:
            return subject
        return verdict.claim_id or self._claims.get(subject, subject)

    def holds_for(self, verdict: Verdict) -> list[str]:
        """The ids of the findings that a verdict is about. Some may be gone."""
        topic = self._topic(verdict)
        return self._makers.get(topic, [] if verdict.claim_id else [topic])

    def changed_since(self, earlier: "CurrentVerdicts") -> set[str]:
        """The subjects on which something else stands now."""
        subjects = self._by_subject.keys() | earlier._by_subject.keys()
        now, then = self._by_subject.get, earlier._by_subject.get
        return {one for one in subjects if now(one) != then(one)}

    def about(self, subject: str) -> dict[tuple[Kind, str], CurrentVerdict]:
        """Every current verdict on a finding or a claim, by (kind, other)."""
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
                label = _with_field(label, "reason", current.verdicts[-1].change.reason)
            if kind in LABEL_KINDS:
                label = _with_field(label, kind, current.value)
        return label


@lru_cache(maxsize=256)  # a bulk verdict gives thousands of findings one label
def _with_field(label: Label, name: str, value: Any) -> Label:
    return replace(label, **{name: value})


NOBODY = CurrentVerdicts()
