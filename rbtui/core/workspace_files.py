"""The names of what rbtui keeps in a workspace's folder."""

from fnmatch import fnmatch

DATABASE_FILE = "rbtui.db"
CONFIG_FILE = "config.toml"
MIRRORS = "*-????????.git"  # inside `repos`
EXPORT_RECORDS = "export-records"
BASE_SCANS = "base-scans"
VECTOR_CACHE = "vector-cache"
SCORE_CACHE = "score-cache"
_OWN = (
    *(f"{DATABASE_FILE}*", "rbtui.before-*", "rbtui.lock", CONFIG_FILE),
    *("locks", "repos", "tmp", EXPORT_RECORDS, BASE_SCANS, VECTOR_CACHE, SCORE_CACHE),
)


def is_own(name: str) -> bool:
    """In any case of its letters, which some disks ignore. Other names there are the user's."""
    return any(fnmatch(name.lower(), pattern) for pattern in _OWN)
