"""Findings that were stored before the code that places them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from rbtui.core.records import Finding, RunKey
from rbtui.store.connection import Connection
from rbtui.store.findings.rows import SAVE_FINDING, finding_values


class Unplaced:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def reviews(self, words: Sequence[str]) -> list[tuple[RunKey, str, dict[str, Any]]]:
        """The run, PR and details of each finished review whose details hold one of `words`."""
        rows = self._db.rows(
            f"""SELECT agent, round, pr_key, details FROM reviews JOIN runs ON runs.id = run_id
            WHERE status = 'ok' AND ({" OR ".join(["instr(details, ?)"] * len(words))})""",
            words,
        )
        return [(RunKey(agent, n), key, json.loads(details)) for agent, n, key, details in rows]

    def golden_prs(self, source_key: str) -> list[str]:
        return self._db.column(
            """SELECT key FROM pull_requests WHERE EXISTS (
                SELECT 1 FROM findings
                WHERE pr_key = key AND run_id IS NULL AND json_type(source, ?) = 'object'
            )""",
            [f"$.{source_key}"],
        )

    def move_golden(self, pr_key: str, moved: Mapping[str, Finding | None]) -> None:
        """Put each golden finding, by its id, in the place of the one given; None deletes it.

        Of two that become one, the imported one stays, or else the one that is not removed.
        """
        rows = self._db.rows(
            """SELECT id, membership, imported, position FROM findings
            WHERE pr_key = ? AND run_id IS NULL
            ORDER BY imported DESC, membership = 'removed', position""",
            [pr_key],
        )
        taken: set[str] = set()
        saved = []
        for id_, *kept in rows:
            if id_ not in moved:
                taken.add(id_)
            elif (finding := moved[id_]) and finding.id not in taken:
                taken.add(finding.id)
                saved.append((finding.id, pr_key, None, *kept, *finding_values(finding)))
        gone = [(id_,) for id_ in moved if id_ not in taken]
        self._db.write_many("DELETE FROM findings WHERE id = ?", gone)
        self._db.write_many(SAVE_FINDING, saved)
