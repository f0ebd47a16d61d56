"""Whether the database is whole."""

from rbtui.store.connection import Connection


def database_faults(connection: Connection) -> list[str]:
    """Reads every page and index, and follows every reference."""
    with connection.snapshot():
        faults = [
            fault for fault in connection.column("PRAGMA integrity_check(5)") if fault != "ok"
        ]
        orphans = {(row[0], row[2]) for row in connection.rows("PRAGMA foreign_key_check")}
    return faults + [f"{table} refers to missing {parent}" for table, parent in sorted(orphans)]
