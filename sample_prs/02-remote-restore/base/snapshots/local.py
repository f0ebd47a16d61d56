"""Restoring a database from a snapshot."""

import logging
import subprocess
from pathlib import Path

log = logging.getLogger(__name__)


def newest_snapshot(folder: Path) -> Path:
    """Snapshots are named by their UTC time, so the last name is the newest."""
    snapshots = sorted(folder.glob("*.dump"))
    if not snapshots:
        raise FileNotFoundError(f"no snapshots in {folder}")
    return snapshots[-1]


def list_tables(dump: Path) -> list[str]:
    """The tables in a snapshot, read without touching any database."""
    listing = subprocess.check_output(["pg_restore", "--list", str(dump)], text=True)
    return [line.split()[-2] for line in listing.splitlines() if " TABLE DATA " in line]


def restore(dump: Path, database: str) -> None:
    log.info("restoring %s into %s", dump.name, database)
    subprocess.run(["pg_restore", "--clean", "--dbname", database, str(dump)], check=True)
    log.info("restored %s", database)
