"""Each PR's open questions, kept between runs like its summary.

Only ids are kept. Taking them up again reads the findings that are asked about, and no judgment.
"""

from typing import Any, NamedTuple

from rbtui.core.records import RunKey
from rbtui.core.scoring.counts import PrOutcomes
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.cases import golden_entries
from rbtui.flows.triage.order.effects import LinkDoubt, LinkDoubts
from rbtui.flows.triage.order.open_ranks import RankBounds
from rbtui.flows.triage.queue import Member, QueueQuestion


class Asked(NamedTuple):
    """A PR's questions, one for each finding, and what their order is worked out from."""

    questions: list[QueueQuestion]
    doubts: LinkDoubts
    outcomes: PrOutcomes


class _StoredQuestions(NamedTuple):
    """`Asked` as it is stored. A row is plain JSON, which is much the quickest to read."""

    runs: list[RunKey]
    rows: list[Any]
    outcomes: PrOutcomes


class CachedQuestions:
    """Make it and use it inside one `store.snapshot()`."""

    def __init__(self, cache: CaseCache, bounds: RankBounds) -> None:
        self._workspace, self._lock = cache.workspace, bounds.lock
        self._kept = cache.keeping(_StoredQuestions, bounds.counter)

    def put(self, pr_key: str, asked: Asked) -> None:
        runs: dict[RunKey, int] = {}
        rows = []
        for question in asked.questions:
            priority, _, asks, members, _, order = question
            run = runs.setdefault(members[0].run, len(runs)) if members else None
            rows.append((priority, asks, run, *question.key, order, asked.doubts.get(question.key)))
        with self._lock:
            self._kept.put(pr_key, _StoredQuestions(list(runs), rows, asked.outcomes))

    def get(self, pr_key: str) -> Asked | None:
        with self._lock:
            kept = self._kept.get(pr_key)
        if kept is None:
            return None
        workspace, (runs, rows, outcomes) = self._workspace, kept
        findings = workspace.store.reviews.findings(pr_key, [row[3] for row in rows])
        entries = golden_entries(workspace, pr_key) if any(row[4] for row in rows) else ()
        golden = {entry.finding.id: entry.finding for entry in entries}
        questions, doubts = [], {}
        for priority, asks, run, finding_id, golden_id, order, doubt in rows:
            members = () if run is None else (Member(runs[run], findings[finding_id]),)
            about = golden[golden_id] if golden_id else None
            question = QueueQuestion(tuple(priority), pr_key, asks, members, about, tuple(order))
            questions.append(question)
            if doubt:
                doubts[question.key] = LinkDoubt(*doubt)
        return Asked(questions, doubts, outcomes)
