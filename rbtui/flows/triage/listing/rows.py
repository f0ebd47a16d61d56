"""The rows that a list can hold, open and decided, and what a query can ask about each."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from rbtui.core.labels import severity_order
from rbtui.core.prs.scan_marks import is_new, is_reopened
from rbtui.core.records import Finding, claim_of
from rbtui.core.triage.query import DECIDED, OPEN, Queried, Query
from rbtui.core.triage.verdicts import BULK, BY_RULE, CARRIED, DECIDING_KINDS, Verdict, decides
from rbtui.flows.prs.carry import SUGGESTED
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.bulk.plan import deciding, state_of
from rbtui.flows.triage.queue import DISPUTED, REWORDED, Asks, Member, QueueQuestion
from rbtui.flows.triage.workbench_state import WorkbenchState

ANSWERED = 100  # in place of a tier of the queue


class RowVerdict(NamedTuple):
    """What became of a decided row."""

    state: str  # a value of `is:`
    ways: tuple[str, ...]  # of BULK, BY_RULE and CARRIED
    verdict: Verdict


class _DecidedRows(NamedTuple):
    reading: object  # of the PR that they come from
    rows: list[QueueQuestion]
    verdicts: dict[tuple[str, str], RowVerdict]  # by the row's key


def is_decided(row: QueueQuestion) -> bool:
    return row.priority[0] == ANSWERED


class RowSource:
    """What is worked out for a row is kept for as long as the queue keeps the row."""

    def __init__(self, state: WorkbenchState) -> None:
        self._state = state
        self._decided: dict[str, _DecidedRows] = {}
        self._all_decided: tuple[object, list[QueueQuestion]] = None, []
        # By the row's id, so it is held too: the id is then no other's.
        self._queried: dict[int, tuple[QueueQuestion, list[Queried]]] = {}
        self._matches: tuple[Query | None, dict[int, bool]] = None, {}  # likewise by the row's id
        self._severities: tuple[object, dict[str, str]] = None, {}

    def version(self) -> object:
        """Another value whenever a row may have changed."""
        state, done = self._state, self._state.recorder.done
        return _Same(state.cache), _Same(state.queue), len(done), _Same(done[-1] if done else None)

    def decided(self) -> list[QueueQuestion]:
        """In the order of their PRs and places."""
        state = self._state
        if self._all_decided[0] != self.version():
            with_verdicts = state.workspace.store.decisions.pr_keys("link", *DECIDING_KINDS)
            rows = [
                row
                for key in state.queued_prs()
                if key in with_verdicts or state.cache.summary(key).pr.kind == "scan"
                for row in self._decided_of(key).rows
            ]
            self._all_decided = self.version(), rows
        return self._all_decided[1]

    def forget(self, pr_key: str) -> None:
        """Its decided rows are put together anew."""
        self._all_decided = None, []
        if known := self._decided.get(pr_key):
            self._decided[pr_key] = known._replace(reading=None)

    def verdict(self, row: QueueQuestion) -> RowVerdict | None:
        """None for an open row."""
        return self._decided[row.pr_key].verdicts.get(row.key) if is_decided(row) else None

    @property
    def set_severities(self) -> dict[str, str]:
        """Those that people gave, by finding id."""
        return self._severities[1]

    def severity(self, *rows: QueueQuestion) -> str | None:
        """The worst of their findings'."""
        return min({one.severity for row in rows for one in self.queried(row)}, key=severity_order)

    def queried(self, row: QueueQuestion) -> list[Queried]:
        """One for each of its findings."""
        if (known := self._queried.get(id(row))) is None:
            states, set_by_people = self._states(row), self.set_severities
            members = [(run.agent, f) for run, f in row.members] or [("golden", row.lead)]
            number = self._state.cache.summary(row.pr_key).pr.number
            found = [
                Queried(
                    finding,
                    agent,
                    set_by_people.get(finding.id) or finding.severity,
                    (*states, *_scan_states(finding, states)) if finding.source else states,
                    row.pr_key,
                    number,
                )
                for agent, finding in members
            ]
            known = self._queried[id(row)] = row, found
        return known[1]

    def matching(self, rows: Sequence[QueueQuestion], query: Query) -> list[QueueQuestion]:
        """Those with a finding that matches. After a verdict, only new rows are tested."""
        if self._matches[0] is not query:
            self._matches = query, {}
        known, matches, found = self._matches[1], query.matches, []
        for row in rows:
            if (fits := known.get(id(row))) is None:
                fits = known[id(row)] = any(map(matches, self.queried(row)))
            if fits:
                found.append(row)
        return found

    def catch_up(self) -> None:
        """Call it when the version has changed, before asking about rows."""
        state = self._state
        single = (step for step in state.recorder.done if step.answered is None)
        given = [d.uid for step in single for d in step.verdicts if d.change.kind == "severity"]
        if self._severities[0] != (now := (_Same(state.cache), state.only_pr, given)):
            keys = state.workspace.store.decisions.pr_keys("severity") & {*state.queued_prs()}
            self._severities = (
                now,
                dict(pair for key in keys for pair in self._read_severities(key)),
            )
            self._queried, self._matches = {}, (None, {})
        elif len(self._queried) > 4 * (len(state.queue) + len(self._all_decided[1])) + 1000:
            self._queried, self._matches = {}, (None, {})

    def _read_severities(self, pr_key: str) -> Iterator[tuple[str, str]]:
        case = self._state.case(pr_key)
        for review in case.reviews.values():
            for finding in review.findings:
                if severity := case.evidence.verdicts.value("severity", finding.id):
                    yield finding.id, str(severity)

    def _states(self, row: QueueQuestion) -> tuple[str, ...]:
        match = ("match",) if row.asks == "link" else ()
        if said := self.verdict(row):
            return DECIDED, said.state, *said.ways, *match
        why = {DISPUTED: ("disputed",), REWORDED: ("suggested",)}.get(row.priority[0], ())
        return OPEN, *why, *match

    def _decided_of(self, pr_key: str) -> _DecidedRows:
        state, known = self._state, self._decided.get(pr_key)
        if known is None or known.reading is not state.golden_counts(pr_key):
            case = state.case(pr_key)
            known = _DecidedRows(state.golden_counts(pr_key), *self._read(case))
            self._decided[pr_key] = known
        return known

    def _read(self, case: Case) -> tuple[list[QueueQuestion], dict[tuple[str, str], RowVerdict]]:
        """Findings of one issue are one row, as in the queue, where their verdicts agree."""
        state, verdicts, key = self._state, case.evidence.verdicts, case.pr.key
        asked = {
            (finding.id, row.key[1])
            for row in state.queue
            if row.pr_key == key
            for _, finding in row.members
        }
        golden = {entry.finding.id: entry.finding for entry in case.golden}
        found = [
            (Member(run, finding), other, said[-1])
            for run, review in case.resolved.items()
            for finding in review.review.findings
            if (about := verdicts.about(finding.id))
            for other in (
                "",
                *(other for kind, other in about if kind == "link" and other in golden),
            )
            if (finding.id, other) not in asked and (said := _telling(case, finding.id, other))
        ]
        origins = state.workspace.store.decisions.first_origins(verdict for *_, verdict in found)
        issues = state.questions.issues(key)
        groups: dict[Hashable, list[Member]] = defaultdict(list)
        outcomes: dict[Hashable, RowVerdict] = {}
        for member, other, verdict in found:
            finding, how = member.finding, (origins[verdict.uid], verdict.origin)
            ways = tuple(way for way in (BULK, BY_RULE, CARRIED) if way in how)
            said_to_be = state_of(verdicts, finding.id, other)
            group: Hashable = issues.get(finding.id) or claim_of(finding), other, said_to_be, ways
            groups[group].append(member)
            outcomes.setdefault(group, RowVerdict(said_to_be, ways, verdict))
        rows, by_key = [], {}
        for group, members in groups.items():
            linked = golden.get(outcomes[group].verdict.change.other)
            asks: Asks = "link" if linked else "valid"
            rows.append(QueueQuestion((ANSWERED, 0), key, asks, tuple(members), linked))
            by_key[rows[-1].key] = outcomes[group]
        return sorted(rows, key=by_place), by_key


def by_place(row: QueueQuestion) -> tuple[str, int]:
    return row.lead.file or "", row.lead.start_line or 0


def _telling(case: Case, finding_id: str, golden_id: str) -> list[Verdict]:
    """The verdicts that decide it, oldest first."""
    said = deciding(case.evidence.verdicts, finding_id, golden_id)
    return sorted((one for one in said if decides(one.change)), key=lambda one: one.created_at)


def _scan_states(finding: Finding, states: Sequence[str]) -> list[str]:
    suggested = OPEN in states and SUGGESTED in finding.source
    marks = {"new": is_new(finding), "reopened": is_reopened(finding), "suggested": suggested}
    return [name for name, marked in marks.items() if marked]


class _Same:
    """Equal only for the very same object, which it keeps alive."""

    def __init__(self, held: object) -> None:
        self._held = held

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and self._held is other._held

    def __hash__(self) -> int:
        return id(self._held)
