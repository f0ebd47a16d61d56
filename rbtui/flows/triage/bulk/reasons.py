"""Saying why findings are false: those of the last verdict, of one row, or of a filter."""

from collections import defaultdict
from collections.abc import Iterable

from rbtui.core.triage.noise_reasons import STANDARD_REASONS, reason_of, reason_title
from rbtui.core.triage.verdicts import BULK, NewVerdict
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage import answers
from rbtui.flows.triage.answers import PlannedStep
from rbtui.flows.triage.queue import QueueQuestion
from rbtui.flows.triage.standing_rules import RuleChange
from rbtui.flows.triage.verdicts import Seen, Step, VerdictRecorder, record
from rbtui.flows.workspace import Workspace

_BEFORE_REASON = " · "


def known_reasons(workspace: Workspace) -> list[str]:
    """The standard ones, then the team's own."""
    return list(dict.fromkeys([*STANDARD_REASONS, *workspace.store.decisions.reasons()]))


def _is_false(change: NewVerdict) -> bool:
    return change.kind == "valid" and change.value is False


def last_false(recorder: VerdictRecorder) -> Step | None:
    """The last step, if it said that something is false."""
    if not recorder.done:
        return None
    step = recorder.done[-1]
    ruled = step.rules and any(rule.verdict == "false" for rule in step.rules.made)
    return step if ruled or any(_is_false(one.change) for one in step.verdicts) else None


def _summary(verdict: str, reason: str) -> str:
    return f"{verdict.partition(_BEFORE_REASON)[0]}{_BEFORE_REASON}{reason_title(reason)}"


def for_step(step: Step, reason: str) -> PlannedStep:
    """The reason becomes a part of that step, so that one undo takes both back."""
    changes: dict[str, list[NewVerdict]] = defaultdict(list)
    for verdict in step.verdicts:
        if _is_false(verdict.change):
            changes[verdict.pr_key].append(NewVerdict("reason", verdict.change.subject, reason))
    rules = step.rules and RuleChange(
        [rule._replace(reason=reason_title(reason)) for rule in step.rules.made]
    )
    added = Step(step.pr_key, _summary(step.summary, reason), rules=rules)
    return PlannedStep(step.seen or Seen(step.pr_key), lambda by: by.amend(added, changes))


def is_noise(case: Case, question: QueueQuestion) -> bool:
    """Whether a row's finding counts as false, whoever said so."""
    if question.asks == "golden":
        return question.lead.label.valid is False
    if question.asks == "link":
        return False
    return case.evidence.label(question.lead)[0].valid is False


def for_question(case: Case, question: QueueQuestion, reason: str) -> PlannedStep:
    """To give a reason for what only the judge calls false is to agree with it."""
    changes = []
    for finding in answers.subjects_of(question, "reason"):
        if question.members and case.evidence.verdicts.value("valid", finding.id) is None:
            changes.append(NewVerdict("valid", finding.id, False))
        changes.append(NewVerdict("reason", finding.id, reason))
    return answers.plan(question, changes, _summary("False", reason))


def give_reason(workspace: Workspace, pr_key: str, finding_ids: Iterable[str], reason: str) -> None:
    """To those of the findings that are false, and do not have it yet."""
    verdicts = workspace.store.decisions.current(pr_key)
    changes = [
        NewVerdict("reason", id_, reason)
        for id_ in finding_ids
        if verdicts.value("valid", id_) is False and reason_of(verdicts, id_) != reason
    ]
    record(workspace, pr_key, changes, BULK)
