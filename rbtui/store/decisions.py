"""People's decisions, which are only ever appended."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from rbtui.core.records import Claim, claim_id, make_claim
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.verdicts import CLAIM_KINDS, NewVerdict, Verdict
from rbtui.store.connection import Connection, to_json
from rbtui.store.findings.rows import storable

CLAIM_COLUMNS = ", ".join(Claim._fields)
_NO_CLAIM = (None,) * len(Claim._fields)


def decision_from_row(row: Sequence[Any]) -> Verdict:
    uid, pr_key, kind, subject, value, other, reason, author, at, origin, settles = row[:11]
    change = NewVerdict(kind, subject, json.loads(value), other, reason)
    claim = make_claim(*row[11:-1]) if row[-1] else None
    settled = tuple(json.loads(settles))
    return Verdict(uid, pr_key, change, author, at, origin, settled, claim, row[-1])


class Decisions:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def append(self, decisions: Iterable[Verdict]) -> int:
        """Gives how many were new. Known uids are skipped, so two histories merge."""
        sql = f"INSERT OR IGNORE INTO decisions VALUES ({', '.join('?' * 17)})"
        return self._db.write_many(sql, list(map(self._to_row, decisions)))

    def _to_row(self, verdict: Verdict) -> tuple[Any, ...]:
        kind, subject, value, other, reason = verdict.change
        claim = (verdict.claim or self._claim_of(subject)) if kind in CLAIM_KINDS else None
        return (
            verdict.uid, verdict.pr_key, kind, subject, to_json(value), other, storable(reason),
            storable(verdict.author), verdict.created_at, verdict.origin, to_json(verdict.settles),
            *(claim or _NO_CLAIM), claim_id(verdict.pr_key, *claim) if claim else "",
        )  # fmt: skip

    def _claim_of(self, finding_id: str) -> Claim | None:
        """None for a golden finding."""
        sql = f"SELECT {CLAIM_COLUMNS} FROM findings WHERE id = ? AND run_id IS NOT NULL"
        return next((Claim(*row) for row in self._db.rows(sql, [finding_id])), None)

    def current(self, pr_key: str, history: Sequence[Verdict] | None = None) -> CurrentVerdicts:
        """What stands on a PR. A caller that has read its `history` gives it."""
        with self._db.snapshot():
            history = self.of_pr(pr_key) if history is None else history
            sql = "SELECT finding_id, claim_id FROM claims WHERE pr_key = ?"
            return CurrentVerdicts(history, dict(self._db.rows(sql, [pr_key])) if history else {})

    def of_pr(self, pr_key: str) -> list[Verdict]:
        """Oldest first, retracted ones and retractions included."""
        sql = "SELECT * FROM decisions WHERE pr_key = ? ORDER BY created_at, uid"
        return [decision_from_row(row) for row in self._db.rows(sql, [pr_key])]

    def all(self) -> list[Verdict]:
        sql = "SELECT * FROM decisions ORDER BY created_at, uid"
        return [decision_from_row(row) for row in self._db.rows(sql)]
