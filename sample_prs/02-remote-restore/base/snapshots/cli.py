"""The snapshots command."""

import argparse
from pathlib import Path

from snapshots.local import newest_snapshot, restore


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("database")
    parser.add_argument("--folder", type=Path, default=Path("/var/backups/db"))
    args = parser.parse_args()
    restore(newest_snapshot(args.folder), args.database)
