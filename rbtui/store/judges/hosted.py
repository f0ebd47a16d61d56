"""Which golden findings a benchmark's hosted judges found covered."""

from collections.abc import Mapping
from typing import TypeAlias

from rbtui.store.connection import Connection

Coverage: TypeAlias = Mapping[tuple[str, str, str], bool]  # by (PR key, agent, golden id)


class HostedCoverage:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def save(self, judge: str, coverage: Coverage) -> int:
        """Gives how many answers changed."""
        return self._db.write_many(
            """INSERT INTO hosted_coverage VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (judge, pr_key, agent, golden_id) DO UPDATE SET covered = excluded.covered
            WHERE covered <> excluded.covered""",
            ((judge, *unit, covered) for unit, covered in coverage.items()),
        )

    def judges(self) -> list[str]:
        return self._db.column("SELECT DISTINCT judge FROM hosted_coverage ORDER BY judge")

    def of_judge(self, judge: str) -> dict[tuple[str, str, str], bool]:
        sql = "SELECT pr_key, agent, golden_id, covered FROM hosted_coverage WHERE judge = ?"
        return {(pr, agent, id_): bool(hit) for pr, agent, id_, hit in self._db.rows(sql, [judge])}
