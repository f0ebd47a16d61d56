"""The blind audit: a person answers a random sample, and recall is corrected from it.

Answers are ordinary link verdicts whose origin is "audit", so they undo, merge and travel in
packs like any other. The sample's order is random and ignores the judge, so it is a fair sample
wherever the person stops, and it serves to correct any judge.
"""

import secrets
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rbtui.core.golden.entries import scored
from rbtui.core.judgments import JudgeIdentity
from rbtui.core.records import Finding, PullRequest, RunKey, digest
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.core.trust.agreement import Agreement, Rated, measure_agreement
from rbtui.core.trust.audit import CorrectedRecall, Unit, corrected_recall
from rbtui.core.trust.blinding import blinded
from rbtui.flows.judges.choice import stored_judge
from rbtui.flows.scoring.cases import golden_entries, load_case
from rbtui.flows.triage.verdicts import Seen, Step, VerdictRecorder
from rbtui.flows.workspace import Workspace

ORIGIN = "audit"
_SEED_SETTING = "audit_seed"


@dataclass(frozen=True, slots=True)
class AuditQuestion:
    """Which of these findings, if any, is the golden one? Nothing here tells whose they are."""

    pr: PullRequest
    golden: Finding
    candidates: tuple[Finding, ...]


@dataclass(frozen=True, slots=True)
class AuditRow:
    """An agent's grounded recall by the judge alone (None while pending), and as corrected."""

    agent: str
    judged_recall: float | None
    corrected: CorrectedRecall | None  # None until one of its questions is answered
    audited: int
    questions: int
    judge_errors: int


class AuditItem(NamedTuple):
    """A true golden finding against a review that has findings to compare with it."""

    run: RunKey
    pr_key: str
    golden_id: str
    candidate_ids: tuple[str, ...]
    unit: Unit

    @property
    def key(self) -> tuple[RunKey, str]:
        return self.run, self.golden_id


class Audit:
    """Give it the workbench's `recorder` to share that undo history."""

    def __init__(
        self,
        workspace: Workspace,
        set_name: str | None = None,
        judge: str | None = None,
        recorder: VerdictRecorder | None = None,
        micro: bool = False,
    ) -> None:
        self.workspace = workspace
        self.set_name = workspace.find_set(set_name)
        self.judge = stored_judge(workspace, judge)
        self.recorder = recorder or VerdictRecorder(workspace)
        self._skipped: set[tuple[RunKey, str]] = set()
        self._asked: dict[AuditQuestion, tuple[AuditItem, Seen]] = {}
        seed = _seed(workspace)
        with workspace.store.snapshot():
            self.items = sorted(
                _items(workspace, self.set_name, self.judge, micro),
                key=lambda item: digest(seed, item.golden_id, item.run),
            )
            self.refresh()

    @property
    def answered(self) -> int:
        return sum(item.unit.audited is not None for item in self.items)

    def question(self, current: AuditQuestion | None = None) -> AuditQuestion | None:
        """The next one, from an agent with the fewest so far. None when none is left.

        `current` stays if it is still open. One whose findings were replaced is passed over.
        """
        key = self._asked[current][0].key if current else None
        while item := self._next(key):
            if question := self._question(item):
                return question
            self.items.remove(item)
        return None

    def _next(self, wanted: tuple[RunKey, str] | None) -> AuditItem | None:
        dealt: Counter[str] = Counter()
        waiting: dict[str, AuditItem] = {}
        for item in self.items:
            if item.unit.audited is not None or item.key in self._skipped:
                dealt[item.run.agent] += 1
            elif item.key == wanted:
                return item
            else:
                waiting.setdefault(item.run.agent, item)
        return waiting[min(waiting, key=lambda agent: dealt[agent])] if waiting else None

    def go_on_from(self, earlier: "Audit") -> None:
        """Take over from the sample that was drawn before the workspace changed."""
        self._skipped, self._asked = earlier._skipped, earlier._asked

    def seen(self, question: AuditQuestion) -> Seen:
        return self._asked[question][1]

    def answer(self, question: AuditQuestion, matching: Collection[str]) -> None:
        self.decide(question, matching)
        self.refresh(question.pr.key)

    def decide(self, question: AuditQuestion, matching: Collection[str]) -> Step:
        """`matching` holds the ids of candidates that are the golden finding: often none.

        Naming some says nothing of the others, which may repeat them.
        """
        changes = [
            NewVerdict("link", finding.id, bool(matching), question.golden.id)
            for finding in question.candidates
            if finding.id in matching or not matching
        ]
        return self.recorder.decide(question.pr.key, changes, "Answered an audit question", ORIGIN)

    def skip(self, question: AuditQuestion) -> None:
        """Not stored. Skipping the hard ones makes the judge look better than it is."""
        self._skipped.add(self._asked[question][0].key)

    def undo(self) -> bool:
        """Take back the recorder's last step, if it was an audit answer."""
        if not self.recorder.done or any(
            d.origin != ORIGIN for d in self.recorder.done[-1].verdicts
        ):
            return False
        step = self.recorder.undo()
        self.refresh(step.pr_key if step else None)
        return True

    def refresh(self, pr_key: str | None = None) -> None:
        """Read the answers again: of one PR, or of all."""
        verdicts: dict[str, CurrentVerdicts] = {}
        for index, item in enumerate(self.items):
            if pr_key not in (None, item.pr_key):
                continue
            if item.pr_key not in verdicts:
                verdicts[item.pr_key] = self._blind_verdicts(item.pr_key)
            said = [
                verdicts[item.pr_key].value("link", c, item.golden_id) for c in item.candidate_ids
            ]
            audited = any(said) or (None if None in said else False)
            self.items[index] = item._replace(unit=item.unit._replace(audited=audited))

    def rows(self) -> list[AuditRow]:
        """One for each agent that has a question, by corrected recall."""
        by_agent: dict[str, list[Unit]] = {}
        for item in self.items:
            by_agent.setdefault(item.run.agent, []).append(item.unit)
        rows = [_row(agent, units) for agent, units in sorted(by_agent.items())]
        return sorted(rows, key=lambda row: -row.corrected.value if row.corrected else 1)

    def agreement(self) -> Agreement:
        """The judge (first) against the audit's answers."""
        return measure_agreement(
            Rated(item.pr_key, item.unit.judged, item.unit.audited)
            for item in self.items
            if item.unit.judged is not None and item.unit.audited is not None
        )

    def _blind_verdicts(self, pr_key: str) -> CurrentVerdicts:
        """Each about its own finding: another review's answer was not drawn for this one."""
        history = self.workspace.store.decisions.of_pr(pr_key)
        return CurrentVerdicts(
            d.moved(d.change)
            for d in history
            if d.origin == ORIGIN or d.change.kind == "retraction"
        )

    def _question(self, item: AuditItem) -> AuditQuestion | None:
        store = self.workspace.store
        with store.snapshot():
            pr, review = store.prs.get(item.pr_key), store.reviews.get(item.run, item.pr_key)
            entries = scored(golden_entries(self.workspace, item.pr_key))
        findings = [f for f in review.findings if f.id in item.candidate_ids] if review else []
        golden = next((e.finding for e in entries if e.finding.id == item.golden_id), None)
        if not (pr and golden) or len(findings) < len(item.candidate_ids):
            return None
        candidates = tuple(blinded(finding, [item.run.agent]) for finding in findings)
        question = AuditQuestion(pr, blinded(golden), candidates)
        seen = Seen(pr.key, [(item.run, finding) for finding in findings], {golden.id: "accepted"})
        self._asked[question] = item, seen
        return question


def _seed(workspace: Workspace) -> str:
    settings = workspace.store.settings
    if settings.get(_SEED_SETTING) is None:
        with workspace.store.transaction():
            settings.set(_SEED_SETTING, settings.get(_SEED_SETTING) or secrets.token_hex(8))
    return str(settings.get(_SEED_SETTING))


def _items(
    workspace: Workspace, set_name: str, judge: JudgeIdentity, micro: bool
) -> Iterator[AuditItem]:
    """Weights make each agent's covered items add up to its recall: the mean of its rounds."""
    items: list[AuditItem] = []
    totals: dict[RunKey, float] = {}
    for key in workspace.store.sets.members(set_name):
        case = load_case(workspace, key, judge, judge_only=True)
        true = [index for index, entry in enumerate(case.golden) if entry.finding.label.valid]
        for run, resolved in case.resolved.items() if true else ():
            weight = 1.0 if micro else 1 / len(true)
            totals[run] = totals.get(run, 0.0) + weight * len(true)
            for index in true:
                if ids := tuple(
                    finding.id
                    for finding in resolved.review.findings
                    if index in case.resolver.comparable_with(finding)
                ):
                    unit = Unit(weight, resolved.covered[index])
                    items.append(AuditItem(run, key, case.golden[index].finding.id, ids, unit))
    rounds = Counter(run.agent for run in totals)
    for item in items:
        weight = item.unit.weight / totals[item.run] / rounds[item.run.agent]
        yield item._replace(unit=item.unit._replace(weight=weight))


def _row(agent: str, units: list[Unit]) -> AuditRow:
    audited = [unit for unit in units if unit.audited is not None]
    pending = any(unit.judged is None for unit in units)
    return AuditRow(
        agent,
        None if pending else float(sum(unit.weight for unit in units if unit.judged)),
        corrected_recall(units) if audited else None,
        len(audited),
        len(units),
        sum(unit.judged not in (None, unit.audited) for unit in audited),
    )
