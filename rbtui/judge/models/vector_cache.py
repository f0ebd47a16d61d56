"""Keeps an encoder's vectors on disk, so that a later process need not work them out again.

Each window has a file, named by a hash of the encoder and the tokens. A file that is missing,
damaged or half written fails its checksum and is encoded again, so processes need no lock.
"""

import hashlib
import os
import zlib
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rbtui.judge.models.encoder import Encoder, Vectors

Window = tuple[int, ...]

MAX_BYTES = 512 * 2**20  # about 700,000 tokens
_LEFT_AFTER_PRUNING = 0.8  # so that the folder is not listed again at the next write
_SUFFIX = ".vectors"
_CHECKSUM_BYTES = 4
_STORED = np.dtype("<f2")


class VectorCache:
    """With no folder, or one that cannot be written, it only encodes."""

    def __init__(self, encoder: Encoder, folder: Path | None, max_bytes: int = MAX_BYTES) -> None:
        self._encoder = encoder
        self._folder = folder
        self._max_bytes = max_bytes
        self._room = 0  # bytes that may be written before the folder is measured again

    def encode(self, windows: Sequence[Window], keep: Container[Window]) -> Iterator[Vectors]:
        """Like `Encoder.encode`. New vectors are rounded as stored ones are, kept or not."""
        known = {window: self._load(window) for window in dict.fromkeys(windows)}
        encoded = self._encoder.encode([window for window in known if known[window] is None])
        for window in windows:
            vectors = known[window]
            if vectors is None:
                vectors = known[window] = next(encoded).astype(_STORED)
                if window in keep:
                    self._save(window, vectors)
            yield vectors.astype(np.float32)

    def _name(self, window: Window) -> str:
        subject = f"{self._encoder.fingerprint} {window}".encode()
        return hashlib.blake2b(subject, digest_size=16).hexdigest() + _SUFFIX

    def _load(self, window: Window) -> NDArray[np.float16] | None:
        if self._folder is None:
            return None
        path = self._folder / self._name(window)
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        content = stored[_CHECKSUM_BYTES:]
        if stored[:_CHECKSUM_BYTES] != _checksum(path, content):
            return None
        with suppress(OSError):
            os.utime(path)  # the least recently used are pruned first
        return np.frombuffer(content, _STORED).reshape(-1, self._encoder.width)

    def _save(self, window: Window, vectors: NDArray[np.float16]) -> None:
        if self._folder is None:
            return
        path, content = self._folder / self._name(window), vectors.tobytes()
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, exist_ok=True)
            path.touch(mode=0o600)  # vectors can be turned back into much of their text
            self._room -= path.write_bytes(_checksum(path, content) + content)
            if self._room < 0:
                self._room = _prune(self._folder, self._max_bytes)


def _checksum(path: Path, content: bytes) -> bytes:
    """It covers the name too, so that neither an empty file nor another window's passes."""
    return zlib.crc32(content, zlib.crc32(path.name.encode())).to_bytes(_CHECKSUM_BYTES)


def _prune(folder: Path, max_bytes: int) -> int:
    """Bring the folder within its bound, and give the room that is left."""
    files = []
    for path in folder.glob(f"*{_SUFFIX}"):
        with suppress(FileNotFoundError):  # another process is pruning too
            status = path.stat()
            files.append((status.st_mtime_ns, status.st_size, path))
    used = sum(size for _, size, _ in files)
    if used > max_bytes:
        for _, size, path in sorted(files):
            path.unlink(missing_ok=True)
            used -= size
            if used <= max_bytes * _LEFT_AFTER_PRUNING:
                break
    return max_bytes - used
