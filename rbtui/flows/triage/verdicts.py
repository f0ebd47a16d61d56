"""Recording people's verdicts, with undo and redo."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from rbtui.core.errors import RbtuiError
from rbtui.core.labels import Label
from rbtui.core.records import Finding, Membership, RunKey, one_for_each_claim
from rbtui.core.triage.reviewer_labels import CATEGORY, claimed_label
from rbtui.core.triage.verdicts import LABEL_KINDS, NewVerdict, Verdict
from rbtui.flows.prs.carry import carry_new_verdicts, scored_revisions
from rbtui.flows.scoring.cases import golden_entries
from rbtui.flows.workspace import Workspace


def record(
    workspace: Workspace,
    pr_key: str,
    changes: Iterable[NewVerdict],
    origin: str = "triage",
    author: str | None = None,
) -> list[Verdict]:
    """Store changes in one transaction. Deciding something that is disputed settles it."""
    store = workspace.store
    with store.transaction():
        history = store.decisions.of_pr(pr_key)
        current = store.decisions.current(pr_key, history)
        # Order decides which verdict is a person's latest, so it must not follow a clock backwards.
        moment = max(
            [datetime.now(UTC), *(datetime.fromisoformat(d.created_at) for d in history[-1:])]
        )
        verdicts = []
        for change in changes:
            moment += timedelta(microseconds=1)
            said = current.get(change.kind, change.subject, change.other)
            disputed = said.verdicts if said and said.disputed and change.kind != "note" else ()
            verdicts.append(
                Verdict(
                    uid=uuid.uuid4().hex,
                    pr_key=pr_key,
                    change=change,
                    author=author or workspace.author,
                    created_at=moment.isoformat(timespec="microseconds"),
                    origin=origin,
                    settles=tuple(verdict.uid for verdict in disputed),
                )
            )
        store.decisions.append(verdicts)
        carry_new_verdicts(workspace, pr_key, verdicts)
    return verdicts


def label_changes(findings: Iterable[Finding], label: Label) -> list[NewVerdict]:
    """A label's known fields, for each finding of a group."""
    return [
        NewVerdict(kind, finding.id, getattr(label, kind))
        for finding in findings
        for kind in LABEL_KINDS
        if getattr(label, kind) is not None
    ]


def link_changes(findings: Iterable[Finding], golden: Finding, same: bool) -> list[NewVerdict]:
    return [NewVerdict("link", one.id, same, golden.id) for one in one_for_each_claim(findings)]


class FindingChanged(RbtuiError):
    """Another command replaced or removed what a verdict was about."""

    def __init__(self, pr_key: str) -> None:
        super().__init__(
            "Another command has replaced or removed that finding.",
            "Decide again on what is there now.",
        )
        self.pr_key = pr_key


@dataclass(frozen=True, slots=True)
class Seen:
    """The findings that a verdict is about, as they were on screen."""

    pr_key: str
    findings: Sequence[tuple[RunKey, Finding]] = ()
    golden: Mapping[str, Membership] = field(default_factory=dict)  # by id

    def check(self, workspace: Workspace) -> None:
        """An id leaves out the rule, so another rule's alarm can take over a finding's id."""
        runs = {run for run, _ in self.findings}
        reviews = filter(None, (workspace.store.reviews.get(run, self.pr_key) for run in runs))
        stored = {(f.id, f.rule) for review in reviews for f in review.findings}
        entries = golden_entries(workspace, self.pr_key) if self.golden else ()
        memberships = {entry.finding.id: entry.membership for entry in entries}
        if not (
            stored >= {(f.id, f.rule) for _, f in self.findings}
            and memberships.items() >= self.golden.items()
        ):
            raise FindingChanged(self.pr_key)


@dataclass(frozen=True, slots=True)
class Step:
    """One key press's verdicts."""

    pr_key: str
    summary: str
    verdicts: Sequence[Verdict]
    seen: Seen | None = None

    @property
    def subjects(self) -> set[str]:
        return {verdict.change.subject for verdict in self.verdicts}


class VerdictRecorder:
    """The verdicts since a start. Undo appends retractions, and redo decides again."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.done: list[Step] = []
        self._undone: list[Step] = []
        self.touched: set[str] = set()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """If the commit fails, as on a full disk, the undo history is put back too."""
        before = list(self.done), list(self._undone), set(self.touched)
        try:
            with self.workspace.store.transaction():
                yield
        except BaseException:
            self.done, self._undone, self.touched = before
            raise

    def checked(self, seen: Seen, make_step: Callable[["VerdictRecorder"], Step]) -> Step:
        """Take a step only if its findings still are as the person saw them."""
        with self.transaction():
            seen.check(self.workspace)
            step = self.done[-1] = replace(make_step(self), seen=seen)
        return step

    def decide(
        self, pr_key: str, changes: Iterable[NewVerdict], summary: str, origin: str = "triage"
    ) -> Step:
        step = Step(pr_key, summary, record(self.workspace, pr_key, changes, origin))
        self.done.append(step)
        self._undone.clear()
        self.touched |= {pr_key, *(pr.key for pr in scored_revisions(self.workspace, pr_key))}
        return step

    def undo(self) -> Step | None:
        if not self.done:
            return None
        step = self.done[-1]
        retractions = [NewVerdict("retraction", d.change.subject, d.uid) for d in step.verdicts]
        record(self.workspace, step.pr_key, retractions)
        self._undone.append(self.done.pop())
        return step

    def redo(self) -> Step | None:
        if not self._undone:
            return None
        step = self._undone[-1]
        changes = [verdict.change for verdict in step.verdicts]
        origin = step.verdicts[0].origin if step.verdicts else "triage"
        with self.workspace.store.transaction():
            if step.seen:
                step.seen.check(self.workspace)
            verdicts = record(self.workspace, step.pr_key, changes, origin)
        self.done.append(replace(step, verdicts=verdicts))
        return self._undone.pop()

    def draft_golden(self, pr_key: str, finding: Finding) -> tuple[Finding, NewVerdict]:
        """Store a new golden finding, and give the change that accepts it, which can be undone."""
        (stored,) = self.workspace.store.golden.add(
            pr_key, [finding], "removed", self.workspace.author, ""
        )
        return stored, NewVerdict("membership", stored.id, "accepted")

    def promote(self, pr_key: str, agent: str, group: Sequence[Finding], label: Label) -> Step:
        """Make the first of a group of findings a golden one, linked to each of them."""
        source = {"type": "promoted", "agent": agent, "by": self.workspace.author}
        if category := claimed_label(group[0]).category:
            source[CATEGORY] = category
        draft = replace(group[0], producer=f"agent:{agent}", label=label, source=source)
        with self.transaction():
            golden, accept = self.draft_golden(pr_key, draft)
            return self.decide(
                pr_key,
                [accept, *link_changes(group, golden, True)],
                "Promoted to golden" + (", as known false" if label.valid is False else ""),
                "promote",
            )
