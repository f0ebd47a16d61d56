"""Bringing a database up to date. Each file in `schema/` is one migration, applied in order.

A released file is never edited: a change to the schema is a new file.
"""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from sqlite_utils import Database, Migrations

from rbtui.core.errors import RbtuiError
from rbtui.store.connection import Connection, UnwritableError

SCHEMA = Path(__file__).parent / "schema"


def _migrations() -> Migrations:
    migrations = Migrations("rbtui")
    for script in sorted(SCHEMA.glob("*.sql")):

        def run(database: Database, script: Path = script) -> None:
            database.executescript(script.read_text(encoding="utf-8"))

        migrations(name=script.stem)(run)
    return migrations


def migrate(connection: Connection) -> Path | None:
    """Apply what is pending, and give the backup that was taken first, if any.

    A database that cannot be written is opened for reading, so that its work can be rescued.
    """
    path = connection.path
    try:
        return _migrate_file(connection)
    except (UnwritableError, OSError) as error:
        if not (path.is_file() and path.stat().st_size):
            raise
        with connection.moving_to_memory(_explained(path, error)):
            _apply(connection)
        return None


def _migrate_file(connection: Connection) -> Path | None:
    path = connection.path
    if path.exists() and path.stat().st_size and not _is_pending(connection):
        return None
    from filelock import FileLock  # slow to load, and seldom needed

    # Simultaneous first openings would each try to make the tables.
    with FileLock(path.with_suffix(".lock"), mode=0o600), connection.explained():
        if not path.exists():
            path.touch(mode=0o600)
        if not _is_pending(connection):
            return None
        backup = None
        if _migrations().applied(connection.database):
            stamp = datetime.now(UTC).strftime("%Y%m%dT%H%M%S")
            backup = path.with_suffix(f".before-{stamp}.db")
        try:
            if backup:
                _back_up(connection, backup)
            connection.database.enable_wal()
            _apply(connection)
        except BaseException:
            if backup:  # nothing changed, and the disk may be short of room
                backup.unlink(missing_ok=True)
            raise
        return backup


def _is_pending(connection: Connection) -> bool:
    """Refuses a database that this version must not touch."""
    migrations = _migrations()
    with connection.snapshot():
        applied = {migration.name for migration in migrations.applied(connection.database)}
        tables = set(connection.database.table_names()) - {migrations.migrations_table}
    known = {script.stem for script in SCHEMA.glob("*.sql")}
    if applied - known:
        raise RbtuiError(
            f"{connection.path} was written by a newer version of rbtui.",
            "Upgrade rbtui, or choose another workspace with --home.",
        )
    if tables and not applied:
        raise RbtuiError(
            f"{connection.path} is another program's database.",
            "Choose another workspace with --home.",
        )
    return applied != known


def _apply(connection: Connection) -> None:
    if _is_pending(connection):
        with connection.transaction():
            _migrations().apply(connection.database)


def _back_up(connection: Connection, backup: Path) -> None:
    backup.touch(mode=0o600)
    with closing(sqlite3.connect(backup)) as copy:
        connection.database.conn.backup(copy)


def _explained(path: Path, error: UnwritableError | OSError) -> RbtuiError:
    if isinstance(error, UnwritableError):
        return error
    return RbtuiError(
        f"{path} cannot be written: {error.strerror or error}.",
        "Make the workspace folder writable, on a disk with free space.",
    )
