"""A pack's records, held beside the workspace until they are merged.

They lie in a temporary database that has no name, so even a killed import leaves nothing.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rbtui.core import limits
from rbtui.core.errors import RbtuiError
from rbtui.core.triage.verdicts import Verdict
from rbtui.store.connection import Connection
from rbtui.store.decisions import CLAIM_COLUMNS, decision_from_row

_SCHEMA = Path(__file__).with_suffix(".sql")
_FROM_FORMAT_1 = _SCHEMA.with_name("format_1.sql")


def inconsistent(problem: str) -> RbtuiError:
    return RbtuiError(
        f"The pack's records do not fit together: {problem}. Nothing was imported.",
        "Make the pack again with `rbtui pack create`.",
    )


class Incoming:
    def __init__(self, connection: Connection) -> None:
        self.db = connection

    def add(self, kind: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        marks = ", ".join("?" * len(columns))
        sql = f"INSERT INTO pack.{kind} ({', '.join(columns)}) VALUES ({marks})"
        # Unlike `transaction`, this leaves the workspace free for other writers.
        with self.db.snapshot():
            try:
                self.db.database.conn.executemany(sql, rows)
            except (sqlite3.IntegrityError, UnicodeEncodeError) as error:
                raise inconsistent(f"{kind} ({error})") from None
            except sqlite3.OperationalError as error:
                raise RbtuiError(
                    f"The pack cannot be unpacked into the temporary folder ({error}).",
                    "Free some space there, or set TMPDIR to a folder that has room.",
                ) from error

    def upgrade_from_format_1(self) -> None:
        with self.db.explained():
            self.db.database.conn.executescript(_FROM_FORMAT_1.read_text(encoding="utf-8"))

    def check(self) -> None:
        """What keys alone cannot refuse."""
        crowded = self.db.rows(
            """SELECT count(*), pr_key FROM pack.findings GROUP BY pr_key, agent, round
            UNION ALL SELECT count(*), pr_key FROM pack.golden WHERE imported GROUP BY pr_key
            ORDER BY 1 DESC LIMIT 1"""
        )
        for count, pr_key in crowded:
            limits.check_findings_per_pr(count, pr_key)
        stolen = self.db.value(
            """SELECT id FROM pack.golden JOIN pack.findings USING (id)
            UNION ALL
            SELECT id FROM pack.golden AS theirs JOIN main.findings AS ours USING (id)
            WHERE ours.pr_key <> theirs.pr_key OR run_id IS NOT NULL
            UNION ALL
            SELECT theirs.id FROM pack.findings AS theirs JOIN main.findings AS ours USING (id)
            LEFT JOIN main.runs AS run ON run.id = run_id
            WHERE (ours.pr_key, run.agent, run.round)
                IS NOT (theirs.pr_key, theirs.agent, theirs.round)
            LIMIT 1"""
        )
        if stolen is not None:
            raise inconsistent(f"two different findings have the id {stolen}")

    def settings(self) -> dict[str, Any]:
        return self._json_by_name("SELECT name, value FROM pack.settings")

    def agents(self) -> dict[str, Any]:
        return self._json_by_name("SELECT address, spec FROM pack.agents ORDER BY rowid")

    def result_details(self) -> dict[str, list[dict[str, Any]]]:
        """The different details of each agent's ok reviews."""
        found = defaultdict(list)
        sql = "SELECT DISTINCT agent, details FROM pack.reviews WHERE status = 'ok'"
        for agent, details in self.db.rows(sql):
            found[agent].append(json.loads(details))
        return found

    def prompt(self, agent: str) -> str:
        sql = "SELECT prompt FROM pack.configurations WHERE agent = ?"
        return "".join(self.db.column(sql, [agent]))

    def discard_results(self, agent: str) -> None:
        own = "finding_id IN (SELECT id FROM pack.findings WHERE agent = ?)"
        for kind in ("comparisons", "assessments"):
            self.db.write(f"DELETE FROM pack.{kind} WHERE {own}", [agent])
        for kind in (
            "findings",
            "outside_findings",
            "attempts",
            "reviews",
            "runs",
            "configurations",
        ):
            self.db.write(f"DELETE FROM pack.{kind} WHERE agent = ?", [agent])

    def repositories(self) -> set[str]:
        return set(self.db.column("SELECT DISTINCT nwo FROM pack.pull_requests"))

    def decisions(self) -> list[Verdict]:
        """Oldest first. A claim's id is worked out here, as its text may have been masked."""
        rows = self.db.rows(
            f"""SELECT *, iif(message IS NULL, '', claim_id(pr_key, {CLAIM_COLUMNS}))
            FROM pack.decisions ORDER BY created_at, uid"""
        )
        return list(map(decision_from_row, rows))

    def _json_by_name(self, sql: str) -> dict[str, Any]:
        return {name: json.loads(text) for name, text in self.db.rows(sql)}


@contextmanager
def receiving(connection: Connection) -> Iterator[Incoming]:
    connection.rows("ATTACH '' AS pack")
    try:
        with connection.explained():
            connection.database.conn.executescript(_SCHEMA.read_text(encoding="utf-8"))
        yield Incoming(connection)
    finally:
        connection.rows("DETACH pack")
