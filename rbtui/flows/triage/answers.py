"""The verdicts that each answer to a question stands for. Nothing here stores them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.golden.proposals import suggestion
from rbtui.core.labels import NO_LABEL
from rbtui.core.records import Finding, Membership, one_for_each_claim
from rbtui.core.triage.reviewer_labels import claimed_label
from rbtui.core.triage.verdicts import CLAIM_KINDS, Kind, NewVerdict
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.queue import QueueQuestion
from rbtui.flows.triage.suggestions import SuggestedVerdict
from rbtui.flows.triage.verdicts import Seen, Step, VerdictRecorder, link_changes


class PlannedStep(NamedTuple):
    """The arguments of `VerdictRecorder.checked`."""

    seen: Seen
    make_step: Callable[[VerdictRecorder], Step]


def plan(question: QueueQuestion, changes: Sequence[NewVerdict], summary: str) -> PlannedStep:
    if len(question.members) > 1:
        summary += f" ×{len(question.members)}"
    linked = [change.other for change in changes if change.kind == "link"]
    golden: dict[str, Membership] = dict.fromkeys(
        linked if question.members else [question.lead.id], "accepted"
    )
    return PlannedStep(
        Seen(question.pr_key, question.members, golden),
        lambda recorder: recorder.decide(question.pr_key, changes, summary),
    )


def subjects_of(question: QueueQuestion, kind: Kind) -> list[Finding]:
    findings = question.findings or [question.lead]
    return one_for_each_claim(findings) if kind in CLAIM_KINDS else findings


def set_value(question: QueueQuestion, kind: Kind, value: str | bool, summary: str) -> PlannedStep:
    changes = [NewVerdict(kind, finding.id, value) for finding in subjects_of(question, kind)]
    return plan(question, changes, summary)


def answer(case: Case, question: QueueQuestion, yes: bool) -> PlannedStep:
    if question.asks == "link" and question.golden:
        changes = link_changes(question.findings, question.golden, yes)
        return plan(question, changes, "Same issue" if yes else "Different")
    if question.asks == "valid":
        return set_value(question, "valid", yes, "True" if yes else "False")
    golden_id = question.lead.id
    changes = [NewVerdict("valid", golden_id, yes)]
    if case.evidence.verdicts.disputed("membership", golden_id):
        changes.append(NewVerdict("membership", golden_id, "accepted" if yes else "removed"))
    return plan(question, changes, f"Golden finding is {'true' if yes else 'false'}")


def suggested_changes(question: QueueQuestion, suggested: SuggestedVerdict) -> list[NewVerdict]:
    return [
        NewVerdict(kind, finding.id, value, other)
        for (kind, other), value in suggested.values.items()
        for finding in subjects_of(question, kind)
    ]


def accept(question: QueueQuestion, suggested: SuggestedVerdict) -> PlannedStep:
    return plan(question, suggested_changes(question, suggested), f"As before: {suggested.verdict}")


def toggle_duplicate(case: Case, question: QueueQuestion) -> PlannedStep:
    marked = not case.evidence.verdicts.value("duplicate", question.lead.id)
    return set_value(question, "duplicate", marked, "Duplicate" if marked else "Not a duplicate")


def toggle_resolution(case: Case, question: QueueQuestion, value: str) -> PlannedStep:
    """`value` is "fixed" or "wont_fix"."""
    if case.evidence.verdicts.value("resolution", question.lead.id) == value:
        return set_value(question, "resolution", "open", "Open again")
    return set_value(question, "resolution", value, "Fixed" if value == "fixed" else "Won't fix")


def to_relabel(question: QueueQuestion) -> QueueQuestion:
    """A matched finding takes its golden finding's severity and category."""
    return question._replace(asks="golden", members=()) if question.golden else question


def offered_label(finding: Finding, kind: str, case: Case | None = None) -> str | None:
    """Where a picker of labels opens. With a case, the finding is an agent's, and else golden."""
    own, guess = finding.label, suggestion(finding)[0]
    if case:
        assessment = case.evidence.assessments.get(finding.id)
        own, guess = case.evidence.label(finding)[0], assessment.label if assessment else NO_LABEL
    values = (getattr(label, kind) for label in (own, claimed_label(finding), guess))
    return next(filter(None, values), None)


def link(question: QueueQuestion, golden: Finding) -> PlannedStep:
    return plan(question, link_changes(question.findings, golden, True), "Linked")


def unlink(case: Case, question: QueueQuestion) -> PlannedStep | None:
    """None if it is linked to nothing."""
    changes = [
        change
        for index, entry in enumerate(case.golden)
        for change in link_changes(
            (one for one in question.findings if index in case.resolver.links(one)),
            entry.finding,
            False,
        )
    ]
    return plan(question, changes, "Unlinked") if changes else None


def promote(case: Case, question: QueueQuestion) -> PlannedStep:
    if any(case.resolver.links(question.lead).values()):
        raise RbtuiError(
            "The golden set already has this issue.",
            "Unlink the finding first if it is another one.",
        )
    # A golden label scores, so neither a claim nor the judge's guess becomes one.
    label = case.evidence.verdicts.relabel(question.lead.id, question.lead.label)
    label = replace(label, valid=label.valid is not False)
    agent = question.members[0].run.agent
    return PlannedStep(
        Seen(question.pr_key, question.members),
        lambda recorder: recorder.promote(question.pr_key, agent, question.findings, label),
    )
