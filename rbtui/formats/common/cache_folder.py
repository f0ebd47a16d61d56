"""Files that spare a later process some work. Any may be lost or damaged, at any time.

Each starts with an HMAC whose key names all that it was made from, and rbtui's code. A wrong key,
damage and a half-written file all fail it, so processes need no lock.
"""

import hashlib
import hmac
import os
import shutil
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

MAX_GROUPS = 8
LEAST_FREE_BYTES = 256 * 2**20  # the last room on a disk is for work that cannot be made again
_SIGNATURE_BYTES = 32
_STAMPED = "pr-"


def code_fingerprint(package: Path) -> str:
    """Differs after any edit or upgrade. No other machine has it, so a cache cannot be planted."""
    files = []
    for folder, inner, names in os.walk(package):
        inner[:] = [name for name in inner if name not in ("__pycache__", "_bundled")]
        for name in names:
            status = os.lstat(f"{folder}/{name}")
            files.append((folder, name, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return hashlib.sha256(ascii((sys.version, sorted(files))).encode()).hexdigest()


# Taken now: by the end of a long job, the files may be those of another version.
_CODE = code_fingerprint(Path(__file__).parents[2])


class CacheFolder:
    """One group of files inside `root`. A new group displaces the one longest unchanged.

    A `name` is the file's own, so it is never text that somebody else wrote.
    """

    def __init__(self, root: Path, group: str) -> None:
        self._folder = root / hashlib.blake2b(ascii(group).encode(), digest_size=16).hexdigest()

    def read(self, name: str, key: str) -> bytes | None:
        path = self._folder / name
        try:
            stored = path.read_bytes() if path.is_file() else b""  # a pipe would never end
        except OSError:
            return None
        content = stored[_SIGNATURE_BYTES:]
        return content if stored[:_SIGNATURE_BYTES] == _signature(content, key) else None

    def write(self, name: str, key: str, content: bytes) -> None:
        """Does nothing where it cannot write."""
        path = self._folder / name
        # A workspace may come from someone else, so no link in it is followed.
        if self._folder.parent.is_symlink() or self._folder.is_symlink():
            return
        with suppress(OSError):
            if shutil.disk_usage(self._folder.parents[1]).free < LEAST_FREE_BYTES:
                return
            if not self._folder.is_dir():
                self._make_folder()
            path.unlink(missing_ok=True)
            with open(path, "xb", opener=partial(os.open, mode=0o600)) as file:
                file.write(_signature(content, key) + content)

    def _make_folder(self) -> None:
        root = self._folder.parent
        root.mkdir(mode=0o700, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        others = set(root.iterdir()) - {self._folder}
        for old in sorted(others, key=os.path.getmtime, reverse=True)[MAX_GROUPS - 1 :]:
            shutil.rmtree(old, ignore_errors=True)


def _signature(content: bytes, key: str) -> bytes:
    return hmac.digest(ascii((_CODE, key)).encode(), content, "sha256")


def stamped(stamp: str, kind: str) -> str:
    """The name of a file that is of use only while a PR has this stamp."""
    return f"{_STAMPED}{stamp}-{kind}"


def remove_outdated(root: Path, current_stamps: Callable[[], Collection[str]]) -> None:
    """So that text which was removed from a PR does not stay behind here."""
    groups = [] if root.is_symlink() else [one for one in root.iterdir() if not one.is_symlink()]
    files = [path for group in groups if group.is_dir() for path in group.iterdir()]
    stamps = current_stamps()  # only now, so that no file is newer than they are
    for path in files:
        if path.name.startswith(_STAMPED) and path.name.split("-")[1] not in stamps:
            with suppress(OSError):
                path.unlink()
