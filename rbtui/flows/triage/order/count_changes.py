"""Why the queue has grown or shrunk, beyond the questions that were answered."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.queue import MISSED, REWORDED, QueueQuestion


class Cause(NamedTuple):
    one: str
    many: str = ""  # where it differs


REPEATS = Cause("it repeats another question", "they repeat other questions")
SPLIT = Cause("a group was split")
ELSEWHERE = Cause("findings, judgments or verdicts changed outside this queue")
_MATCHED = Cause("a matched finding needs no label", "matched findings need no label")
_UNMATCHED = Cause("a finding with no match needs a label", "findings with no match need labels")
_CAUGHT = Cause("that golden finding is caught now")
_UNCAUGHT = Cause("a finding is on a missed one's lines", "findings are on a missed one's lines")
_READS_ALIKE = Cause("it reads like a decided finding", "they read like decided findings")
_FOLLOWS = Cause("it followed from that verdict", "they followed from that verdict")


class CountChanges:
    def __init__(self) -> None:
        self._changes: Counter[tuple[Cause, bool]] = Counter()
        self._answered: set[tuple[str, str]] = set()  # an undo brings these back

    @property
    def sentence(self) -> str:
        return " ".join(
            f"{size:,} {'more' if more else 'fewer'}: {(size > 1 and cause.many) or cause.one}."
            for (cause, more), size in self._changes.items()
        )

    def clear(self) -> None:
        self._changes.clear()

    def add(self, cause: Cause, change: int) -> None:
        if change:
            self._changes[cause, change > 0] += abs(change)

    def compare(
        self,
        case: Case,
        before: Sequence[QueueQuestion],
        after: Sequence[QueueQuestion],
        decided: Collection[str],
        ours: bool,
    ) -> None:
        """Of those changed. `decided`: the last verdict's subjects. `ours`: nobody else wrote."""
        gone, new = _without(before, after), _without(after, before)
        for question in gone:
            if _is_answered(case, question, decided):
                self._answered.update(question.keys)
            else:
                self.add(_why_gone(case, question) if ours else ELSEWHERE, -1)
        for question in new:
            if self._answered.isdisjoint(question.keys):
                self.add(_why_new(question) if ours else ELSEWHERE, 1)
        regrouped = len(after) - len(before) - len(new) + len(gone)
        self.add(SPLIT if regrouped > 0 else REPEATS, regrouped)


def _without(these: Iterable[QueueQuestion], those: Iterable[QueueQuestion]) -> list[QueueQuestion]:
    keys = {key for question in those for key in question.keys}
    return [question for question in these if keys.isdisjoint(question.keys)]


def _is_answered(case: Case, question: QueueQuestion, decided: Collection[str]) -> bool:
    about = case.evidence.verdicts.about
    return any(
        subject in decided
        and any(other == (golden_id if question.members else "") for _, other in about(subject))
        for subject, golden_id in question.keys
    )


def _why_gone(case: Case, question: QueueQuestion) -> Cause:
    if question.priority[0] == MISSED:
        return _CAUGHT
    matched = question.asks == "valid" and any(case.resolver.links(question.lead).values())
    return _MATCHED if matched else _FOLLOWS


def _why_new(question: QueueQuestion) -> Cause:
    if cause := {MISSED: _UNCAUGHT, REWORDED: _READS_ALIKE}.get(question.priority[0]):
        return cause
    return _UNMATCHED if question.asks == "valid" else _FOLLOWS
