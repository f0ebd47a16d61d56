"""The nightly proof that the newest snapshot can be restored."""

from pathlib import Path

from snapshots.local import newest_snapshot, restore

if __name__ == "__main__":
    restore(newest_snapshot(Path("/var/backups/db")), "drill")
