"""Connections to one SQLite file, with transactions and errors that users can act on."""

import json
import os
import sqlite3
import threading
import uuid
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeAlias

from sqlite_utils import Database

from rbtui.core.errors import RbtuiError
from rbtui.core.judgments import input_hash
from rbtui.core.records import claim_id

Parameters: TypeAlias = Sequence[Any] | Mapping[str, Any]
_BUSY_SECONDS = 60
_DAMAGED = (
    "is damaged, or is no rbtui database",
    "Restore it from a backup or a pack, or choose another workspace with --home.",
)
_UNWRITABLE = (
    "cannot be written",
    "Make the workspace folder and every file in it writable, or choose another with --home.",
)
_LOCKED = ("is locked by another program", "Wait for that program to finish, then try again.")
_TROUBLES = {
    sqlite3.SQLITE_FULL: (
        "cannot grow: the disk is full",
        "Free some space and run the command again; what was saved is intact.",
    ),
    sqlite3.SQLITE_IOERR: (
        "could not be read or written",
        "Check that the disk has free space and works, then run the command again.",
    ),
    sqlite3.SQLITE_BUSY: _LOCKED,
    sqlite3.SQLITE_READONLY: _UNWRITABLE,
    sqlite3.SQLITE_CANTOPEN: _UNWRITABLE,
    sqlite3.SQLITE_PERM: _UNWRITABLE,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}


class UnwritableError(RbtuiError):
    """The file may still be read."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


# `json.dumps` with options makes a new encoder for each call.
to_json = json.JSONEncoder(separators=(",", ":")).encode


def _copy_without_writing(path: Path, target: sqlite3.Connection) -> None:
    def copy(options: str, *pragmas: str) -> None:
        with closing(sqlite3.connect(f"{path.as_uri()}?{options}", uri=True)) as source:
            for pragma in (*pragmas, "schema_version"):
                source.execute(f"PRAGMA {pragma}")
            source.backup(target)

    try:
        copy("mode=ro")
    except sqlite3.OperationalError:
        # So no other program has it open, and locks are not needed.
        log = Path(f"{path}-wal")
        if log.exists() and log.stat().st_size:  # left by a crash, with the last commits
            unlocked = "win32-none" if os.name == "nt" else "unix-none"
            copy(f"mode=ro&vfs={unlocked}", "locking_mode = EXCLUSIVE")
        else:
            copy("immutable=1")


class Connection:
    """Each thread gets its own connection, so that background jobs run beside the interface."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()
        self._copy: str | None = None
        self._unwritable: RbtuiError | None = None

    def another(self) -> "Connection":
        """A second connection to the same data, for as long as this one exists."""
        other = Connection(self.path)
        other._copy, other._unwritable = self._copy, self._unwritable
        return other

    @contextmanager
    def moving_to_memory(self, why: RbtuiError) -> Iterator[None]:
        """From now on, read a copy in memory. After the block, every write fails with `why`.

        SQLite reads a file in WAL mode only if it can write beside it, and an upgrade writes too.
        """
        self.close()
        self._copy = f"file:{uuid.uuid4().hex}?mode=memory&cache=shared"
        keeper = sqlite3.connect(self._copy, uri=True, check_same_thread=False)
        weakref.finalize(self, keeper.close)
        with self.explained():
            _copy_without_writing(self.path, keeper)
        yield
        self._unwritable = why
        self.close()

    @property
    def database(self) -> Database:
        database: Database | None = getattr(self._local, "database", None)
        if database is None:
            with self.explained():
                raw = sqlite3.connect(
                    self._copy or self.path, timeout=_BUSY_SECONDS, isolation_level=None, uri=True
                )
                if self._unwritable:
                    raw.executescript("PRAGMA query_only = ON; PRAGMA temp_store = MEMORY")
                raw.execute("PRAGMA foreign_keys = ON")
                # Ids are hashes, so one PR's rows lie on many pages. In KiB.
                raw.execute("PRAGMA cache_size = -16000")
                # A verdict that was acknowledged must survive a power cut too.
                raw.execute("PRAGMA synchronous = FULL")
                for function in (claim_id, input_hash):
                    raw.create_function(function.__name__, -1, function, deterministic=True)
                database = self._local.database = Database(raw, execute_plugins=False)
        return database

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns trouble with the file into an error with a remedy. Bugs stay as they are."""
        try:
            yield
        except sqlite3.Error as error:
            trouble = _TROUBLES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if trouble is None:
                raise
            kind = RbtuiError if trouble in (_DAMAGED, _LOCKED) else UnwritableError
            raise kind(f"{self.path} {trouble[0]} ({error}).", trouble[1]) from error

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        with self.explained():
            rows: list[Any] = self.database.conn.execute(sql, parameters).fetchall()
            return rows

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, parameters)]

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        return next(iter(self.column(sql, parameters)), None)

    def write(self, sql: str, parameters: Parameters = ()) -> int:
        """Run one statement, and give the number of rows that it changed."""
        return self.write_many(sql, [parameters])

    def write_many(self, sql: str, rows: Iterable[Parameters]) -> int:
        with self.transaction():
            return int(self.database.conn.executemany(sql, rows).rowcount)

    def transaction(self) -> AbstractContextManager[None]:
        """All or nothing; nests. Takes the write lock at once, so read-then-write cannot fail."""
        if self._unwritable:
            raise UnwritableError(self._unwritable.cause, self._unwritable.remedy)
        return self._begun("BEGIN IMMEDIATE")

    def snapshot(self) -> AbstractContextManager[None]:
        """Reads inside it see one state, whatever other processes write meanwhile."""
        return self._begun("BEGIN")

    @contextmanager
    def _begun(self, begin: str) -> Iterator[None]:
        raw = self.database.conn
        with self.explained():
            if raw.in_transaction:
                with self.database.atomic():
                    yield
                return
            raw.execute(begin)
            try:
                yield
                raw.execute("COMMIT")
            finally:
                if raw.in_transaction:
                    raw.execute("ROLLBACK")

    def close(self) -> None:
        """Close this thread's connection. Using it again reopens it."""
        database: Database | None = self._local.__dict__.pop("database", None)
        if database is not None:
            database.close()
