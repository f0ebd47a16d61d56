"""People's decisions, which are only ever appended."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from rbtui.core.triage.verdicts import NewVerdict, Verdict
from rbtui.store.connection import Connection, to_json
from rbtui.store.findings.rows import storable


def decision_from_row(row: Sequence[Any]) -> Verdict:
    uid, pr_key, kind, subject, value, other, reason, author, created_at, origin, settles = row
    change = NewVerdict(kind, subject, json.loads(value), other, reason)
    return Verdict(uid, pr_key, change, author, created_at, origin, tuple(json.loads(settles)))


def _to_row(verdict: Verdict) -> tuple[Any, ...]:
    kind, subject, value, other, reason = verdict.change
    return (
        verdict.uid, verdict.pr_key, kind, subject, to_json(value), other, storable(reason),
        storable(verdict.author), verdict.created_at, verdict.origin, to_json(verdict.settles),
    )  # fmt: skip


class Decisions:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def append(self, decisions: Iterable[Verdict]) -> int:
        """Gives how many were new. Known uids are skipped, so two histories merge."""
        sql = f"INSERT OR IGNORE INTO decisions VALUES ({', '.join('?' * 11)})"
        return self._db.write_many(sql, map(_to_row, decisions))

    def of_pr(self, pr_key: str) -> list[Verdict]:
        """Oldest first, retracted ones and retractions included."""
        sql = "SELECT * FROM decisions WHERE pr_key = ? ORDER BY created_at, uid"
        return [decision_from_row(row) for row in self._db.rows(sql, [pr_key])]

    def all(self) -> list[Verdict]:
        sql = "SELECT * FROM decisions ORDER BY created_at, uid"
        return [decision_from_row(row) for row in self._db.rows(sql)]
