"""What mining remembers, and the few changes that only it makes."""

from collections.abc import Mapping
from typing import Any

from rbtui.store.connection import Connection, to_json
from rbtui.store.findings.rows import INPUT_HASH


class Mined:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def record(self, set_name: str, pr_key: str, landed: str, last_commit: str) -> None:
        with self._db.transaction():
            if landed:
                sql = "UPDATE pull_requests SET landed = ? WHERE key = ?"
                self._db.write(sql, [landed, pr_key])
            self._db.write(
                "INSERT OR REPLACE INTO mined_prs VALUES (?, ?, ?)", [set_name, pr_key, last_commit]
            )

    def keys_by_landing(self, set_name: str) -> dict[str, str]:
        sql = """SELECT landed, pr_key FROM mined_prs JOIN pull_requests ON key = pr_key
            WHERE set_name = ? ORDER BY mined_prs.rowid"""
        return dict(self._db.rows(sql, [set_name]))

    def sets_of(self, pr_key: str) -> list[str]:
        """The sets that the PR was put in, whether or not a person has taken it out since."""
        return self._db.column(
            "SELECT set_name FROM mined_prs JOIN sets ON name = set_name WHERE pr_key = ?", [pr_key]
        )

    def forget(self, pr_key: str) -> None:
        self._db.write("DELETE FROM mined_prs WHERE pr_key = ?", [pr_key])

    def forget_set(self, set_name: str) -> None:
        """For a set that starts afresh."""
        self._db.write("DELETE FROM mined_prs WHERE set_name = ?", [set_name])

    def withdraw_proposal(self, finding_id: str) -> None:
        """Only for one that nobody has decided on: a person's removal is a verdict."""
        sql = "UPDATE findings SET membership = 'removed' WHERE id = ? AND membership = 'proposed'"
        self._db.write(sql, [finding_id])

    def last_commit(self, pr_key: str) -> str | None:
        """The PR's final revision, which its mirror holds. None for a PR that was not mined."""
        sha: str | None = self._db.value(
            "SELECT last_commit FROM mined_prs WHERE pr_key = ?", [pr_key]
        )
        return sha

    def set_source(self, finding_id: str, source: Mapping[str, Any]) -> bool:
        """Change a golden finding's provenance, which no score depends on. Imports stay as read."""
        sql = "UPDATE findings SET source = ? WHERE id = ? AND run_id IS NULL AND NOT imported"
        return bool(self._db.write(sql, [to_json(dict(source)), finding_id]))

    def set_cwe(self, finding_id: str, cwe: str | None) -> None:
        """A judge reads it, so its answers about the finding no longer count."""
        own = "WHERE id = ? AND run_id IS NULL AND NOT imported"
        with self._db.transaction():
            self._db.write(f"UPDATE findings SET cwe = ? {own}", [cwe, finding_id])
            self._db.write(f"UPDATE findings SET input_hash = {INPUT_HASH} {own}", [finding_id])

    def is_untouched(self, pr_key: str) -> bool:
        """Whether a PR is in one mined set, with nothing but proposals that mining makes again."""
        return not self._db.value(
            """SELECT EXISTS (SELECT 1 FROM decisions WHERE pr_key = :key)
            OR EXISTS (SELECT 1 FROM reviews WHERE pr_key = :key)
            OR EXISTS (SELECT 1 FROM attempts WHERE pr_key = :key)
            OR (SELECT count(*) FROM mined_prs WHERE pr_key = :key) > 1
            OR EXISTS (SELECT 1 FROM findings WHERE pr_key = :key
                AND (membership = 'accepted' OR producer <> 'later_fix'))""",
            {"key": pr_key},
        )

    def withdraw(self, pr_key: str) -> None:
        """Delete an untouched PR, for which another was chosen."""
        with self._db.transaction():
            for table in ("findings", "claims", "golden_log", "set_members", "mined_prs"):
                self._db.write(f"DELETE FROM {table} WHERE pr_key = ?", [pr_key])
            self._db.write("DELETE FROM pull_requests WHERE key = ?", [pr_key])
