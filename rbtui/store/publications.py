"""Results that a person approved."""

import uuid
from typing import Any, NamedTuple

from rbtui.core.records import SCAN_CONFIGURATION
from rbtui.store.connection import Connection, now


class Publication(NamedTuple):
    uid: str
    set_name: str
    name: str
    agent: str
    judge: str
    judge_fingerprint: str
    golden_hash: str
    rounds: int
    pr_count: int
    grounded_f: float
    grounded_recall: float
    configurations_tried: int
    approved_by: str
    published_at: str
    blind: bool | None


_COLUMNS = ", ".join(Publication._fields)
_SAVE = f"""INSERT INTO publications ({_COLUMNS})
    VALUES ({", ".join("?" * len(Publication._fields))})"""


class Publications:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def add(self, **fields: Any) -> Publication:
        """Takes every field but the uid and the time."""
        publication = Publication(uid=uuid.uuid4().hex, published_at=now(), **fields)
        self._db.write(_SAVE, publication)
        return publication

    def all(self) -> list[Publication]:
        """Oldest first."""
        sql = f"SELECT {_COLUMNS} FROM publications ORDER BY published_at, uid"
        return [Publication(*row) for row in self._db.rows(sql)]

    def current(self, set_name: str, judge: str) -> dict[str, Publication]:
        """Each name's newest publication, best first."""
        sql = f"""SELECT {_COLUMNS} FROM published_scores WHERE set_name = ? AND judge = ?
            ORDER BY grounded_f DESC, name"""
        found = (Publication(*row) for row in self._db.rows(sql, [set_name, judge]))
        return {publication.name: publication for publication in found}

    def agents_ever_scored(self) -> set[str]:
        """With those whose runs were since deleted. A branch's scan is no try at a score."""
        sql = """SELECT agent FROM runs WHERE agent NOT GLOB '*' || ?
            UNION SELECT agent FROM score_snapshots"""
        return set(self._db.column(sql, [SCAN_CONFIGURATION]))
