"""Stored scores, in a table that plain SQL can read."""

from collections.abc import Mapping, Sequence
from typing import Any

from rbtui.store.connection import Connection, now, to_json


class Snapshots:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def save(self, occasion: str, rows: Sequence[Mapping[str, Any]]) -> int | None:
        """Store one leaderboard and give its number. Keys are columns of `score_snapshots`.

        If its set's last snapshot under that judge says the same, that one's number is given.
        """
        if not rows:
            return None
        columns = ", ".join(rows[0])
        values = [
            tuple(to_json(v) if isinstance(v, dict) else v for v in row.values()) for row in rows
        ]
        with self._db.transaction():
            last: int | None = self._db.value(
                "SELECT max(snapshot) FROM score_snapshots WHERE set_name = :set_name AND judge "
                "= :judge",
                rows[0],
            )
            sql = f"SELECT {columns} FROM score_snapshots WHERE snapshot = ?"
            if set(self._db.rows(sql, [last])) == set(values):
                return last
            number: int = self._db.value(
                "SELECT coalesce(max(snapshot), 0) + 1 FROM score_snapshots"
            )
            taken_at = now()
            self._db.write_many(
                f"""INSERT INTO score_snapshots (snapshot, taken_at, occasion, {columns})
                VALUES (?, ?, ?, {", ".join("?" * len(rows[0]))})""",
                [(number, taken_at, occasion, *row) for row in values],
            )
            return number
