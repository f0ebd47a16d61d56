"""Files that spare a later process some work. Any may be lost or damaged, at any time.

Each is encrypted with a key that names all that it was made from, and with rbtui's code. Once that
key is gone from the workspace, the file can neither pass for a current one nor give away text that
was removed. A wrong key, damage and a half-written file all fail the checksum, so processes need no
lock.
"""

import hashlib
import os
import shutil
import sys
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

MAX_GROUPS = 8
LEAST_FREE_BYTES = 256 * 2**20  # the last room on a disk is for work that cannot be made again
_NONCE_BYTES, _CHECKSUM_BYTES = 16, 4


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
    """One group of files inside `root`. A new group displaces the one longest unchanged."""

    def __init__(self, root: Path, group: str) -> None:
        self._folder = root / _file_name(group)

    def read(self, name: str, key: str) -> bytes | None:
        path = self._folder / _file_name(name)
        try:
            stored = path.read_bytes() if path.is_file() else b""  # a pipe would never end
        except OSError:
            return None
        opened = _crypt(stored[_NONCE_BYTES:], key, stored[:_NONCE_BYTES])
        content = opened[_CHECKSUM_BYTES:]
        return content if opened[:_CHECKSUM_BYTES] == _checksum(content) else None

    def write(self, name: str, key: str, content: bytes) -> None:
        """Does nothing where it cannot write."""
        path, nonce = self._folder / _file_name(name), os.urandom(_NONCE_BYTES)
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
                file.write(nonce + _crypt(_checksum(content) + content, key, nonce))

    def _make_folder(self) -> None:
        root = self._folder.parent
        root.mkdir(mode=0o700, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        others = set(root.iterdir()) - {self._folder}
        for old in sorted(others, key=os.path.getmtime, reverse=True)[MAX_GROUPS - 1 :]:
            shutil.rmtree(old, ignore_errors=True)


def _file_name(name: str) -> str:
    return hashlib.blake2b(ascii(name).encode(), digest_size=16).hexdigest()


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


def _crypt(content: bytes, key: str, nonce: bytes) -> bytes:
    """SHAKE as a stream cipher, which is its own inverse."""
    stream = hashlib.shake_128(nonce + ascii((_CODE, key)).encode()).digest(len(content))
    return (np.frombuffer(content, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()
