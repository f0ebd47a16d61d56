"""The snapshots command."""

import argparse
from pathlib import Path

from snapshots.restore import newest_snapshot, restore, restore_url


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("database")
    parser.add_argument("--folder", type=Path, default=Path("/var/backups/db"))
    parser.add_argument("--url", help="restore from this archive instead of the folder")
    args = parser.parse_args()
    if args.url:
        restore_url(args.url, args.database)
    else:
        restore(newest_snapshot(args.folder), args.database)
