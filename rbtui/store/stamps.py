"""Stamps, which tell whether a PR has changed. Triggers in `schema/*_stamps.sql` draw them."""

import re

from rbtui.core.judgments import JudgeIdentity
from rbtui.store.connection import Connection
from rbtui.store.migrations import SCHEMA


def triggers_sql() -> str:
    return "".join(path.read_text(encoding="utf-8") for path in SCHEMA.glob("*_stamps.sql"))


def current_stamps(connection: Connection) -> set[str]:
    return set(connection.column("SELECT hex(stamp) FROM pr_stamps"))


class Stamps:
    """Those of each PR's case under one judge, or of all that no judge has a part in."""

    def __init__(self, connection: Connection, judge: JudgeIdentity | None = None) -> None:
        self._db = connection
        needed = re.findall(r"CREATE TRIGGER (\w+)", triggers_sql())
        present = connection.column("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        self._drawn = set(needed) <= set(present)
        sql = "SELECT id, details FROM judges WHERE name = ? AND fingerprint = ?"
        row = judge and (judge.fingerprint, connection.rows(sql, [judge.name, judge.fingerprint]))
        # The schema's version tells of a time without the triggers, as when a dump is loaded.
        self.shared = repr((row, connection.value("PRAGMA schema_version")))

    def of(self, pr_key: str) -> str | None:
        """It counts only together with `shared`. None if a change might go unnoticed."""
        sql = "SELECT hex(stamp) FROM pr_stamps WHERE pr_key = ?"
        stamp: str | None = self._db.value(sql, [pr_key])
        return stamp if self._drawn else None
