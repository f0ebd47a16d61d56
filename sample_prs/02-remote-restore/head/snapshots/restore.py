"""Restoring a database from a snapshot."""

import logging
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from snapshots.remote import download, unpack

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
    subprocess.run(f"pg_restore --clean --dbname {database} {dump} 2>>restore.log", shell=True)
    log.info("restored %s", database)


def restore_url(url: str, database: str) -> None:
    with TemporaryDirectory() as scratch:
        archive = download(url, Path(scratch))
        restore(unpack(archive), database)
