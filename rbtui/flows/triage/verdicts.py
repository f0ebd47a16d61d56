"""Recording people's verdicts, with undo and redo."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Protocol

from rbtui.core.errors import RbtuiError
from rbtui.core.labels import Label
from rbtui.core.progress import finish
from rbtui.core.records import Finding, Membership, PullRequest, RunKey, one_for_each_claim
from rbtui.core.triage.current_verdicts import NOBODY
from rbtui.core.triage.reviewer_labels import CATEGORY, claimed_label
from rbtui.core.triage.verdicts import LABEL_KINDS, NewVerdict, Verdict, is_blind
from rbtui.flows.prs.carry import carry_new_verdicts, carry_verdicts, scored_revisions
from rbtui.flows.scoring.cases import golden_entries
from rbtui.flows.triage.standing_rules import RuleChange, change_rules
from rbtui.flows.workspace import Workspace

_ANSWERS = ("link", "valid", "duplicate")


def record(
    workspace: Workspace,
    pr_key: str,
    changes: Iterable[NewVerdict],
    origin: str = "triage",
    author: str | None = None,
) -> list[Verdict]:
    """Store changes in one transaction. Deciding a dispute settles it, unless done blind."""
    store = workspace.store
    with store.transaction():
        latest = store.decisions.latest_by_author(pr_key)
        # One person has no disputes, and reading thousands of verdicts takes a while.
        may_settle = len(latest) > 1 and not is_blind(origin)
        current = store.decisions.current(pr_key) if may_settle else NOBODY
        # Order decides which verdict is a person's latest, so it must not follow a clock backwards.
        moment = max([datetime.now(UTC), *map(datetime.fromisoformat, latest.values())])
        verdicts = []
        for change in changes:
            moment += timedelta(microseconds=1)
            said = current.get(change.kind, change.subject, change.other)
            disputed = said.verdicts if said and said.disputed else ()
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


def retraction(verdict: Verdict, uid: str = "") -> NewVerdict:
    return NewVerdict("retraction", verdict.change.subject, uid or verdict.uid)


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
    others: Sequence["Seen"] = ()  # on further PRs

    def check(self, workspace: Workspace) -> None:
        """An id leaves out the rule, so another rule's alarm can take over a finding's id."""
        stored = workspace.store.decisions.rules_of_findings([f.id for _, f in self.findings])
        entries = golden_entries(workspace, self.pr_key) if self.golden else ()
        memberships = {entry.finding.id: entry.membership for entry in entries}
        if not (
            stored.items() >= {(f.id, f.rule) for _, f in self.findings}
            and memberships.items() >= self.golden.items()
        ):
            raise FindingChanged(self.pr_key)
        for other in self.others:
            other.check(workspace)


class OutsideChange(Protocol):
    """What a step does outside the database, such as editing a file.

    Each method does all of its work, or raises `RbtuiError` and does none.
    """

    def apply(self) -> None: ...
    def revert(self) -> None: ...


@dataclass(frozen=True, slots=True)
class Step:
    """One key press's verdicts. Those of a bulk verdict may be on other PRs than `pr_key` too."""

    pr_key: str
    summary: str
    verdicts: Sequence[Verdict] = ()
    seen: Seen | None = None
    outside: OutsideChange | None = None
    rules: RuleChange | None = None
    taken_back: Sequence[Verdict] = ()  # what its retractions retract
    answered: int | None = None  # how many questions, if it is a bulk verdict

    def by_pr(self) -> list["Step"]:
        own: dict[str, list[Verdict]] = {self.pr_key: []}
        for verdict in self.verdicts:
            own.setdefault(verdict.pr_key, []).append(verdict)
        return [replace(self, pr_key=key, verdicts=verdicts) for key, verdicts in own.items()]

    @property
    def subjects(self) -> set[str]:
        """A standing rule stores no verdict, so its subjects are the findings it was made for."""
        ruled = self.seen.findings if self.rules and self.seen else ()
        return {verdict.change.subject for verdict in self.verdicts} | {f.id for _, f in ruled}


class VerdictRecorder:
    """The verdicts since a start. Undo appends retractions, and redo decides again."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.done: list[Step] = []
        self._undone: list[Step] = []
        self.touched: set[str] = set()
        self.newest_scan: PullRequest | None = None  # an undo on an earlier scan reaches it too
        self._given_again: dict[str, str] = {}  # a retracted verdict's uid, and its copy's
        self._on_rollback: list[Callable[[], None]] | None = None  # None between transactions

    @property
    def answered_count(self) -> int:
        """A note or a new severity answers no question."""
        return sum(
            any(verdict.change.kind in _ANSWERS for verdict in step.verdicts)
            if step.answered is None
            else step.answered
            for step in self.done
        )

    @contextmanager
    def transaction(self) -> Iterator[list[Callable[[], None]]]:
        """If the commit fails, as on a full disk, the undo history is put back too.

        Gives a list for what else must then be taken back.
        """
        before = list(self.done), list(self._undone), set(self.touched), dict(self._given_again)
        outer, own = self._on_rollback, list[Callable[[], None]]()
        self._on_rollback = own
        try:
            with self.workspace.store.transaction():
                yield own
        except BaseException:
            self.done, self._undone, self.touched, self._given_again = before
            while own:
                own.pop()()
            raise
        finally:
            self._on_rollback = outer
            if outer is not None:
                outer += own

    def checked(self, seen: Seen, make_step: Callable[["VerdictRecorder"], Step]) -> Step:
        """Take a step only if its findings still are as the person saw them."""
        with self.transaction():
            seen.check(self.workspace)
            step = self.done[-1] = replace(make_step(self), seen=seen)
        return step

    def decide(
        self,
        pr_key: str,
        changes: Iterable[NewVerdict],
        summary: str,
        origin: str = "triage",
        outside: OutsideChange | None = None,
    ) -> Step:
        return self.take(Step(pr_key, summary, outside=outside), {pr_key: changes}, origin)

    def take(
        self,
        step: Step,
        changes: Mapping[str, Iterable[NewVerdict]],
        origin: str = "triage",
    ) -> Step:
        """Do what a step holds, with changes by PR: all of it or none."""
        with self.transaction() as on_rollback:
            verdicts = [
                verdict
                for pr_key, own in changes.items()
                for verdict in record(self.workspace, pr_key, own, origin)
            ]
            rules = step.rules and change_rules(self.workspace, step.rules)
            if step.outside:  # last, so that only the commit can fail after it
                step.outside.apply()
                on_rollback.append(step.outside.revert)
            self.done.append(replace(step, verdicts=verdicts, rules=rules))
            self._undone.clear()
            for pr_key in changes:
                self.touched |= {pr_key, *(r.key for r in scored_revisions(self.workspace, pr_key))}
        return self.done[-1]

    def amend(self, added: Step, changes: Mapping[str, Iterable[NewVerdict]]) -> Step:
        """Add to the last step. `added` has its new summary, and rules in place of its own."""
        with self.transaction():
            last = self.done.pop()
            added = self.take(added, changes, next((v.origin for v in last.verdicts), "triage"))
            rules = last.rules and added.rules and last.rules._replace(made=added.rules.made)
            verdicts = [*last.verdicts, *added.verdicts]
            self.done[-1] = replace(last, summary=added.summary, verdicts=verdicts, rules=rules)
        return self.done[-1]

    def undo(self) -> Step | None:
        if not self.done:
            return None
        step = self.done[-1]
        with self.transaction() as on_rollback:
            given = (verdict for verdict in step.verdicts if verdict.change.kind != "retraction")
            for pr_key, own in groupby(given, lambda verdict: verdict.pr_key):
                retractions = [retraction(one, self._standing_uid(one.uid)) for one in own]
                record(self.workspace, pr_key, retractions)
            self._give_again(step.taken_back)
            if step.rules:
                change_rules(self.workspace, step.rules.reversed)
            self._carry_to_newest_scan(step)
            if step.outside:
                step.outside.revert()
                on_rollback.append(step.outside.apply)
            self._undone.append(self.done.pop())
        return step

    def redo(self) -> Step | None:
        if not self._undone:
            return None
        step = self._undone[-1]
        with self.transaction() as on_rollback:
            if step.seen:
                step.seen.check(self.workspace)
            verdicts = self._give_again(step.verdicts)
            if step.rules:
                change_rules(self.workspace, step.rules)
            self._carry_to_newest_scan(step)
            if step.outside:
                step.outside.apply()
                on_rollback.append(step.outside.revert)
            self.done.append(replace(step, verdicts=verdicts))
            return self._undone.pop()

    def _standing_uid(self, uid: str) -> str:
        while uid in self._given_again:
            uid = self._given_again[uid]
        return uid

    def _give_again(self, verdicts: Sequence[Verdict]) -> list[Verdict]:
        """A retraction is final, so a copy takes the place of what it took back."""
        copies = []
        for (pr_key, origin), own in groupby(verdicts, lambda one: (one.pr_key, one.origin)):
            changes = [
                change._replace(value=self._standing_uid(str(change.value)))
                if (change := verdict.change).kind == "retraction"
                else change
                for verdict in own
            ]
            copies += record(self.workspace, pr_key, changes, origin)
        for verdict, copy in zip(verdicts, copies, strict=True):
            self._given_again[self._standing_uid(verdict.uid)] = copy.uid
        return copies

    def _carry_to_newest_scan(self, step: Step) -> None:
        if (scan := self.newest_scan) and scan.key != step.pr_key and step.verdicts:
            finish(carry_verdicts(self.workspace, scan, step.subjects))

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
