"""Recording people's verdicts, with undo and redo."""

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from rbtui.core.decisions import LABEL_KINDS, Change, Decision, Verdicts
from rbtui.core.labels import Label
from rbtui.core.records import Finding
from rbtui.flows.workspace import Workspace


def record(
    workspace: Workspace,
    pr_key: str,
    changes: Iterable[Change],
    origin: str = "triage",
    author: str | None = None,
) -> list[Decision]:
    """Store changes in one transaction. Deciding something that is disputed settles it."""
    store = workspace.store
    with store.transaction():
        history = store.decisions.of_pr(pr_key)
        verdicts = Verdicts(history)
        # Order decides which word is a person's latest, so it must not follow a clock backwards.
        moment = max(
            [datetime.now(UTC), *(datetime.fromisoformat(d.created_at) for d in history[-1:])]
        )
        decisions = []
        for change in changes:
            moment += timedelta(microseconds=1)
            standing = verdicts.get(change.kind, change.subject, change.other)
            disputed = (
                standing.decisions
                if standing and standing.disputed and change.kind != "note"
                else ()
            )
            decisions.append(
                Decision(
                    uid=uuid.uuid4().hex,
                    pr_key=pr_key,
                    change=change,
                    author=author or workspace.author,
                    created_at=moment.isoformat(timespec="microseconds"),
                    origin=origin,
                    settles=tuple(decision.uid for decision in disputed),
                )
            )
        store.decisions.append(decisions)
    return decisions


def label_changes(findings: Iterable[Finding], label: Label) -> list[Change]:
    """A label's known fields, for each finding of a group."""
    return [
        Change(kind, finding.id, getattr(label, kind))
        for finding in findings
        for kind in LABEL_KINDS
        if getattr(label, kind) is not None
    ]


def link_changes(findings: Iterable[Finding], golden: Finding, same: bool) -> list[Change]:
    return [Change("link", finding.id, same, golden.id) for finding in findings]


@dataclass(frozen=True, slots=True)
class Step:
    """One key press's decisions."""

    pr_key: str
    summary: str
    decisions: Sequence[Decision]

    @property
    def subjects(self) -> set[str]:
        return {decision.change.subject for decision in self.decisions}


class Desk:
    """One sitting's verdicts. Undo appends retractions, and redo decides again."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.done: list[Step] = []
        self._undone: list[Step] = []
        self.touched: set[str] = set()

    def decide(
        self, pr_key: str, changes: Iterable[Change], summary: str, origin: str = "triage"
    ) -> Step:
        step = Step(pr_key, summary, record(self.workspace, pr_key, changes, origin))
        self.done.append(step)
        self._undone.clear()
        self.touched.add(pr_key)
        return step

    def undo(self) -> Step | None:
        if not self.done:
            return None
        step = self.done[-1]
        retractions = [Change("retraction", d.change.subject, d.uid) for d in step.decisions]
        record(self.workspace, step.pr_key, retractions)
        self._undone.append(self.done.pop())
        return step

    def redo(self) -> Step | None:
        if not self._undone:
            return None
        step = self._undone[-1]
        changes = [decision.change for decision in step.decisions]
        origin = step.decisions[0].origin if step.decisions else "triage"
        self.done.append(
            replace(step, decisions=record(self.workspace, step.pr_key, changes, origin))
        )
        return self._undone.pop()

    def draft_golden(self, pr_key: str, finding: Finding) -> tuple[Finding, Change]:
        """Store a new golden finding, and give the change that accepts it, which can be undone."""
        (stored,) = self.workspace.store.golden.add(
            pr_key, [finding], "removed", self.workspace.author, ""
        )
        return stored, Change("membership", stored.id, "accepted")

    def promote(self, pr_key: str, agent: str, group: Sequence[Finding], label: Label) -> Step:
        """Make the first of a group of findings a golden one, linked to each of them."""
        source = {"type": "promoted", "agent": agent, "by": self.workspace.author}
        draft = replace(group[0], producer=f"agent:{agent}", label=label, source=source)
        with self.workspace.store.transaction():
            golden, accept = self.draft_golden(pr_key, draft)
            return self.decide(
                pr_key,
                [accept, *link_changes(group, golden, True)],
                "Promoted to golden",
                "promote",
            )
