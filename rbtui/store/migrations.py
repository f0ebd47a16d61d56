"""Bringing a database up to date. Each file in `schema/` is one migration, applied in order.

A released file is never edited: a change to the schema is a new file.
"""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from sqlite_utils import Database, Migrations

from rbtui.core.errors import RbtuiError
from rbtui.store.connection import Connection

SCHEMA = Path(__file__).parent / "schema"


def _migrations() -> Migrations:
    migrations = Migrations("rbtui")
    for script in sorted(SCHEMA.glob("*.sql")):

        def run(database: Database, script: Path = script) -> None:
            database.executescript(script.read_text(encoding="utf-8"))

        migrations(name=script.stem)(run)
    return migrations


def migrate(connection: Connection) -> Path | None:
    """Apply what is pending, and give the backup that was taken first, if any."""
    path, migrations = connection.path, _migrations()
    # The lock comes first: simultaneous first openings would each try to make the tables.
    with FileLock(path.with_suffix(".lock"), mode=0o600), connection.explained():
        if not path.exists():
            path.touch(mode=0o600)
        database = connection.database
        applied = {migration.name for migration in migrations.applied(database)}
        if applied - {script.stem for script in SCHEMA.glob("*.sql")}:
            raise RbtuiError(
                f"{path} was written by a newer version of rbtui.",
                "Upgrade rbtui, or choose another workspace with --home.",
            )
        if not migrations.pending(database):
            return None
        if not applied and set(database.table_names()) - {migrations.migrations_table}:
            raise RbtuiError(
                f"{path} is another program's database.", "Choose another workspace with --home."
            )
        backup = _back_up(connection) if applied else None
        database.enable_wal()
        with connection.transaction():
            migrations.apply(database)
        return backup


def _back_up(connection: Connection) -> Path:
    stamp = datetime.now(UTC).strftime("%Y%m%dT%H%M%S")
    backup = connection.path.with_suffix(f".before-{stamp}.db")
    backup.touch(mode=0o600)
    with closing(sqlite3.connect(backup)) as copy:
        connection.database.conn.backup(copy)
    return backup
