"""One verdict for many findings. It is counted first, and then stored as one step."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from rbtui.core.prs.scan_marks import is_reopened
from rbtui.core.records import Finding, Membership, claim_of
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.triaged import STATE_OF_STATUS, status_of
from rbtui.core.triage.verdicts import (
    BULK,
    BY_RULE,
    CARRIED,
    CLAIM_KINDS,
    DECIDING_KINDS,
    OUTCOMES,
    NewVerdict,
    Verdict,
)
from rbtui.flows.triage.answers import PlannedStep
from rbtui.flows.triage.queue import Member, QueueQuestion
from rbtui.flows.triage.verdicts import Seen, Step, retraction
from rbtui.flows.workspace import Workspace

REOPEN = "open"  # in place of a verdict: take one's own verdicts back


@dataclass(slots=True)
class BulkPlan:
    """The counts are of findings, and for a match of pairs."""

    changes: dict[str, list[NewVerdict]] = field(default_factory=dict)  # by PR
    taken_back: list[Verdict] = field(default_factory=list)
    questions: list[QueueQuestion] = field(default_factory=list)  # with the findings that change
    changed: int = 0
    replaced: int = 0  # of those, the ones that had another verdict
    already: int = 0
    kept: int = 0  # they keep a verdict that this one may not replace

    def step(self, summary: str, origin: str = BULK, answered: int | None = None) -> PlannedStep:
        first = self.questions[0].pr_key
        step = Step(first, summary, taken_back=self.taken_back, answered=answered)
        return PlannedStep(
            seen_in(self.questions), lambda recorder: recorder.take(step, self.changes, origin)
        )


def plan_bulk(
    workspace: Workspace,
    questions: Iterable[QueueQuestion],
    verdict: str,
    *,
    override: bool = False,
    reason: str = "",
    verdicts_of: Callable[[str], CurrentVerdicts] | None = None,
) -> BulkPlan:
    """`verdict` is a key of `OUTCOMES`, or `REOPEN`. For a match, true means the same issue.

    It replaces a standing rule's verdict and one's own earlier bulk verdict. One that was given
    to a single finding or by someone else, and a dispute, stay unless it may `override`.
    """
    by_pr: dict[str, list[QueueQuestion]] = defaultdict(list)
    for question in questions:
        by_pr[question.pr_key].append(question)
    plan = BulkPlan()
    for pr_key, own in by_pr.items():
        verdicts = (verdicts_of or workspace.store.decisions.current)(pr_key)
        _PrPlanner(workspace, plan, verdict, verdicts, override, reason).add(pr_key, own)
    return plan


def seen_in(questions: Sequence[QueueQuestion]) -> Seen:
    members: dict[str, list[Member]] = defaultdict(list)
    golden: dict[str, dict[str, Membership]] = defaultdict(dict)
    for question in questions:
        members[question.pr_key] += question.members
        if question.golden:
            golden[question.pr_key][question.golden.id] = "accepted"
    first, *others = (Seen(key, own, golden[key]) for key, own in members.items())
    return replace(first, others=others)


def deciding(verdicts: CurrentVerdicts, finding_id: str, golden_id: str = "") -> list[Verdict]:
    """The verdicts that stand on what became of a finding, or on its link to a golden one."""
    about = verdicts.about(finding_id)
    if not about:
        return []
    asked = [("link", golden_id)] if golden_id else [(kind, "") for kind in DECIDING_KINDS]
    return [one for key, current in about.items() if key in asked for one in current.verdicts]


def state_of(verdicts: CurrentVerdicts, finding_id: str, golden_id: str = "") -> str:
    """In the words of `is:`."""
    if not (said := deciding(verdicts, finding_id, golden_id)):
        return "open"
    if len(said) > 1 and any(verdicts.disputed(d.change.kind, finding_id, golden_id) for d in said):
        return "disputed"
    if golden_id:
        return "same" if said[-1].change.value else "different"
    status = status_of(finding_id, verdicts)
    return STATE_OF_STATUS.get(status, status)


@dataclass(slots=True)
class _PrPlanner:
    workspace: Workspace
    plan: BulkPlan
    verdict: str
    verdicts: CurrentVerdicts
    override: bool
    reason: str
    origins: dict[str, str] = field(default_factory=dict)

    def add(self, pr_key: str, questions: Sequence[QueueQuestion]) -> None:
        self.origins = self.workspace.store.decisions.first_origins(
            verdict
            for question in questions
            for _, finding in question.members
            for verdict in self._given(finding, question.key[1])
        )
        changes: dict[object, NewVerdict] = {}
        for question in questions:
            changing = []
            for member in question.members:
                own = self._changes(member.finding, question.key[1])
                changing += [member] * bool(own)
                for change in own:  # findings that make one claim share a verdict
                    kind, subject, value, other, _ = change
                    topic = claim_of(member.finding) if kind in CLAIM_KINDS else subject
                    changes.setdefault(
                        value if kind == "retraction" else (kind, topic, other), change
                    )
            if changing:
                self.plan.changed += len(changing)
                self.plan.questions.append(question._replace(members=tuple(changing)))
        if changes:
            self.plan.changes[pr_key] = list(changes.values())
        if any(change.kind == "retraction" for change in changes.values()):
            given = {
                one.uid: one
                for question in questions
                for _, finding in question.members
                for one in self._given(finding, question.key[1])
                if one.uid in changes
            }
            self.plan.taken_back += (
                replace(one, origin=self._origin(one)) for one in given.values()
            )

    def _origin(self, verdict: Verdict) -> str:
        origin = self.origins[verdict.uid]
        return "triage" if origin == CARRIED else origin  # the scan that it was given on is gone

    def _given(self, finding: Finding, golden_id: str) -> Iterator[Verdict]:
        """By people, with those that a later one of theirs hides."""
        if self.verdicts.about(finding.id):
            for kind in ("link",) if golden_id else DECIDING_KINDS:
                given = self.verdicts.given(kind, finding.id, golden_id)
                yield from (one for one in given if one.origin != BY_RULE)

    def _changes(self, finding: Finding, golden_id: str) -> list[NewVerdict]:
        plan, verdict, author = self.plan, self.verdict, self.workspace.author
        state = state_of(self.verdicts, finding.id, golden_id)
        said = [d for d in deciding(self.verdicts, finding.id, golden_id) if d.origin != BY_RULE]
        wanted = (
            {"true": "same", "false": "different"}.get(verdict, verdict) if golden_id else verdict
        )
        if state == wanted and (said or verdict == REOPEN) and not _asked_anew(finding, said):
            plan.already += 1
            return []
        # To fix what is true, or to leave it, goes on from that verdict and not against it.
        follows = state in ("open", wanted) or (state == "true" and wanted in ("fixed", "wont-fix"))
        in_bulk = all(self._origin(one) == BULK and one.author == author for one in said)
        if verdict == REOPEN:
            own = [one for one in self._given(finding, golden_id) if one.author == author]
            changes = list(map(retraction, own))
        elif golden_id:
            changes = [NewVerdict("link", finding.id, verdict == "true", golden_id)]
        else:
            own = [one for one in self._given(finding, "") if one.author == author]
            changes = _leading_to(verdict, finding.id, said, own)
            changes[0] = changes[0]._replace(reason=self.reason)
        if not (changes and (follows or in_bulk or self.override)):
            plan.kept += 1
            return []
        plan.replaced += not follows
        return changes


def _asked_anew(finding: Finding, said: Sequence[Verdict]) -> bool:
    return is_reopened(finding) and all(verdict.origin == CARRIED for verdict in said)


def _leading_to(
    verdict: str, subject: str, said: Sequence[Verdict], own: Sequence[Verdict]
) -> list[NewVerdict]:
    """The verdict itself, and the end of each earlier one that would hide it.

    Won't fix does not say that a finding is true, so one's own "false" is only taken back.
    """
    kind, value = OUTCOMES[verdict]
    changes, taken_back = {kind: value}, []
    for earlier in said:
        hiding, was = earlier.change.kind, earlier.change.value
        if hiding == "valid" and was is False:
            if any(one.uid == earlier.uid for one in own):
                taken_back = [one for one in own if one.change.kind == hiding]
            else:
                changes.setdefault(hiding, True)
        elif hiding == "resolution" and was != "open":
            changes.setdefault(hiding, "open")
        elif hiding == "duplicate" and was and verdict in ("true", "wont-fix"):
            changes.setdefault(hiding, False)
    given = [NewVerdict(kind, subject, value) for kind, value in changes.items()]
    return given if "valid" in changes else [*given, *map(retraction, taken_back)]
