"""Results that a person approved."""

import math
import uuid
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple, get_type_hints

from rbtui.core.errors import RbtuiError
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


_COLUMNS = ", ".join(Publication._fields)
_SAVE = f"""INSERT OR IGNORE INTO publications ({_COLUMNS})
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

    def standing(self, set_name: str, judge: str) -> dict[str, Publication]:
        """Each name's newest publication, best first."""
        sql = f"""SELECT {_COLUMNS} FROM published_scores WHERE set_name = ? AND judge = ?
            ORDER BY grounded_f DESC, name"""
        found = (Publication(*row) for row in self._db.rows(sql, [set_name, judge]))
        return {publication.name: publication for publication in found}

    def agents_ever_scored(self) -> set[str]:
        """With those whose runs were since deleted."""
        sql = "SELECT agent FROM runs UNION SELECT agent FROM score_snapshots"
        return set(self._db.column(sql))

    def dump(self, set_names: Collection[str] | None = None) -> list[dict[str, Any]]:
        return [p._asdict() for p in self.all() if set_names is None or p.set_name in set_names]

    def restore(self, rows: Iterable[Mapping[str, Any]]) -> int:
        """Merge another workspace's dump, and give how many rows were new."""
        return self._db.write_many(_SAVE, [_checked(row) for row in rows])


def _checked(row: Mapping[str, Any]) -> Publication:
    for name, kind in get_type_hints(Publication).items():
        value = row.get(name) if isinstance(row, Mapping) else None
        if not isinstance(value, kind) or (isinstance(value, float) and not math.isfinite(value)):
            raise RbtuiError(
                f"A published score has no valid {name}.", "Make the pack again from its workspace."
            )
    return Publication(*(row[name] for name in Publication._fields))
