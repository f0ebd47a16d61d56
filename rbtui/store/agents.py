"""Registered agents, and the record of each time that one was started."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from rbtui.core.records import ReviewStatus
from rbtui.store.connection import now, to_json
from rbtui.store.findings.rows import storable
from rbtui.store.store import Store


@dataclass(frozen=True, slots=True)
class Attempt:
    agent: str
    round: int
    pr_key: str
    number: int
    status: ReviewStatus
    exit_code: int | None = None
    duration_ms: float | None = None
    error: str = ""
    ended_at: str = field(default_factory=now)
    usage: Mapping[str, float] = field(default_factory=dict, hash=False)
    log: str = ""
    output: bytes = b""


_COLUMNS = [column.name for column in fields(Attempt)]


class AgentStore:
    def __init__(self, store: Store) -> None:
        self._db = store.connection

    def save(self, address: str, spec: Mapping[str, Any], confirmed: bool) -> None:
        self._db.write(
            """INSERT INTO agents VALUES (?, ?, ?) ON CONFLICT (address)
            DO UPDATE SET spec = excluded.spec, confirmed = excluded.confirmed""",
            [address, to_json(spec), confirmed],
        )

    def all(self) -> dict[str, tuple[dict[str, Any], bool]]:
        """By address, oldest first: each agent's spec, and whether it may run."""
        rows = self._db.rows("SELECT address, spec, confirmed FROM agents ORDER BY rowid")
        return {address: (json.loads(spec), bool(confirmed)) for address, spec, confirmed in rows}

    def remove(self, address: str) -> None:
        self._db.write("DELETE FROM agents WHERE address = ?", [address])

    def add_attempt(self, attempt: Attempt) -> None:
        stored = asdict(replace(attempt, usage={})) | {"usage": to_json(dict(attempt.usage))}
        self._db.write(
            f"""INSERT INTO attempts ({", ".join(_COLUMNS)})
            VALUES ({", ".join("?" * len(_COLUMNS))})""",
            [storable(stored[name]) for name in _COLUMNS],
        )

    def attempts(
        self,
        address: str | None = None,
        round_: int | None = None,
        pr_key: str | None = None,
        *,
        logs: bool = False,
    ) -> list[Attempt]:
        """Oldest first. Logs and outputs can be large, so they come only when asked for."""
        rows = self._db.rows(
            f"""SELECT {", ".join(_COLUMNS if logs else _COLUMNS[:-2])} FROM attempts
            WHERE agent = coalesce(?, agent) AND round = coalesce(?, round)
                AND pr_key = coalesce(?, pr_key)
            ORDER BY ended_at, id""",
            [address, round_, pr_key],
        )
        usage = _COLUMNS.index("usage")
        return [replace(Attempt(*row), usage=json.loads(row[usage])) for row in rows]

    def result_details(self, address: str) -> list[tuple[str, dict[str, Any]]]:
        """The PR and the details of each of an agent's ok reviews, without loading findings."""
        rows = self._db.rows(
            """SELECT pr_key, details FROM reviews JOIN runs ON runs.id = run_id
            WHERE agent = ? AND status = 'ok'""",
            [address],
        )
        return [(key, json.loads(details)) for key, details in rows]

    def discard_results(self, address: str, pr_keys: Iterable[str] | None = None) -> None:
        """An agent's reviews and attempts, on some PRs or all. People's verdicts stay."""
        targets = [(key, address) for key in ([None] if pr_keys is None else pr_keys)]
        with self._db.transaction():
            self._db.write_many(
                "DELETE FROM attempts WHERE pr_key = coalesce(?, pr_key) AND agent = ?", targets
            )
            self._db.write_many(
                """DELETE FROM reviews WHERE pr_key = coalesce(?, pr_key)
                AND run_id IN (SELECT id FROM runs WHERE agent = ?)""",
                targets,
            )
            self._db.write(
                "DELETE FROM runs WHERE agent = ? AND id NOT IN (SELECT run_id FROM reviews)",
                [address],
            )
