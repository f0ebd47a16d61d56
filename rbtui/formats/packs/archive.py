"""A pack's container: a zip archive with a manifest, sealed by a SHA-256 of all its bytes.

The seal is the archive's comment, so any zip tool still lists and opens a pack.
"""

import hashlib
import io
import json
import os
import re
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from rbtui.core import limits
from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.formats.common.private_file import replacing, unwritable
from rbtui.formats.common.reading import load_json

FORMAT = 2
MANIFEST = "manifest.json"
CHUNK = 1024**2
_SEAL = b"rbtui pack, sha256 "
_HEX_LENGTH = 64
_MEMBER = re.compile(
    r"records/[a-z_]{1,40}\.jsonl|code/[0-9]{1,6}\.bundle|models/\w[\w.+-]{0,99}\.gguf"
)
_LARGEST_DIRECTORY = 16 * CHUNK
# All that zipfile raises for an archive that is malformed.
_MALFORMED = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError)


def refusal(name: object, problem: str) -> RbtuiError:
    return RbtuiError(
        f"{name} {problem}. Nothing was imported.",
        "Copy it again, or make a new one with `rbtui pack create`.",
    )


def _hash_start(stream: IO[bytes], size: int, task: str) -> Flow["hashlib._Hash"]:
    digest = hashlib.sha256()
    stream.seek(0)
    for done in range(0, size, CHUNK):
        yield Progress(f"{task} (MiB)", done // CHUNK, size // CHUNK)
        digest.update(stream.read(min(CHUNK, size - done)))
    return digest


def seal(stream: IO[bytes]) -> Flow[str]:
    """Fill in the end of an archive's comment, and give the SHA-256 of the whole file."""
    size = stream.seek(0, os.SEEK_END)
    digest = yield from _hash_start(stream, size - _HEX_LENGTH, "Sealing the pack")
    ending = digest.hexdigest().encode()
    stream.write(ending)
    digest.update(ending)
    return digest.hexdigest()


class PackWriter:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.archive = zipfile.ZipFile(stream, "w", compresslevel=1)
        self.archive.comment = _SEAL + b"0" * _HEX_LENGTH
        self._files: dict[str, str] = {}
        self._unpacked = 0

    def add(self, name: str, pieces: Iterable[bytes], task: str) -> Flow[None]:
        if not _MEMBER.fullmatch(name):
            raise RbtuiError(f"A pack cannot hold {name!r}.", "Give that file a plainer name.")
        # Bundles are compressed already, and weights hardly shrink.
        records = name.startswith("records/")
        self.archive.compression = zipfile.ZIP_DEFLATED if records else zipfile.ZIP_STORED
        digest = hashlib.sha256()
        with self.archive.open(name, "w", force_zip64=True) as member:
            for piece in pieces:
                self._unpacked += len(piece)
                if self._unpacked > limits.MAX_UNPACKED_BYTES - limits.MAX_MANIFEST_BYTES:
                    raise RbtuiError(
                        f"The pack would unpack to more than {_size_limit()}.",
                        "Pack one set at a time with --set, or leave out models.",
                    )
                member.write(piece)
                digest.update(piece)
                yield Progress(task)
        self._files[name] = digest.hexdigest()

    def add_file(self, name: str, file: Path, task: str) -> Flow[None]:
        with file.open("rb") as stream:
            yield from self.add(name, iter(lambda: stream.read(CHUNK), b""), task)

    def finish(self, facts: Mapping[str, Any]) -> Flow[str]:
        """Write the manifest and the seal, and give the file's SHA-256."""
        manifest = {"format": FORMAT, **facts, "files": self._files}
        self.archive.writestr(MANIFEST, json.dumps(manifest, indent=2))
        self.archive.close()
        sha256 = yield from seal(self._stream)
        self._stream.flush()
        os.fsync(self._stream.fileno())  # the disk may be pulled out next
        return sha256


@contextmanager
def writing_pack(path: Path) -> Iterator[PackWriter]:
    """The file appears only once it is whole, and only its owner can read it."""
    if path.exists() and not path.is_file():
        raise RbtuiError(f"{path} is not a plain file.", "Name a file, such as work.rbpack.")
    try:
        with replacing(path) as handle, os.fdopen(handle, "w+b") as stream:
            writer = PackWriter(stream)
            try:
                yield writer
            except BaseException:
                # After a failed write, zipfile cannot close, and would fail again when collected.
                writer.archive.fp = None
                raise
    except OSError as error:
        raise unwritable(path, error) from error


class _Measured(io.FileIO):
    """zipfile reads an archive's directory in one piece, of whatever size the archive claims."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > _LARGEST_DIRECTORY:
            raise zipfile.BadZipFile("its list of files is too long")
        return super().read(-1 if size is None else size)

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        try:
            return super().seek(offset, whence)
        except OSError:
            raise zipfile.BadZipFile("it points outside itself") from None


class PackReader:
    """Call `verify` before anything else."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            problem = "is not a plain file" if path.exists() else "does not exist"
            raise RbtuiError(f"{path} {problem}.", "Name a file that `rbtui pack create` made.")
        self._stream = _Measured(path)
        self.manifest: dict[str, Any] = {}
        self.sizes: dict[str, int] = {}

    def close(self) -> None:
        self._stream.close()

    def verify(self, expected_sha256: str | None = None) -> Flow[None]:
        yield from self._check_seal(expected_sha256)
        with self._reading():
            self._archive = zipfile.ZipFile(self._stream)
        self._check_members()
        self._read_manifest()
        total, done = sum(self.sizes.values()), 0
        for name, sha256 in self.manifest["files"].items():
            digest = hashlib.sha256()
            with self.open(name) as member:
                while chunk := member.read(CHUNK):
                    digest.update(chunk)
                    done += len(chunk)
                    yield Progress("Checking the pack's files (MiB)", done // CHUNK, total // CHUNK)
            if digest.hexdigest() != sha256:
                raise refusal(self.path, f"was altered: {name} does not match its checksum")

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        with self._reading(), self._archive.open(name) as member:
            yield member

    def extract(self, name: str, folder: Path) -> Path:
        target = folder / name.rpartition("/")[2]
        with self.open(name) as member, target.open("wb") as out:
            shutil.copyfileobj(member, out, CHUNK)
        return target

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except _MALFORMED as error:
            raise refusal(self.path, f"is malformed ({error or 'it ends early'})") from error

    def _check_seal(self, expected_sha256: str | None) -> Flow[None]:
        size = self._stream.seek(0, os.SEEK_END)
        if size > limits.MAX_UNPACKED_BYTES + _LARGEST_DIRECTORY:
            raise self._too_large()
        self._stream.seek(max(0, size - len(_SEAL) - _HEX_LENGTH))
        if self._stream.read(len(_SEAL)) != _SEAL:
            self._stream.seek(0)
            began = b"records/" in self._stream.read(40)
            raise refusal(self.path, "is cut short or altered" if began else "is not an rbtui pack")
        ending = self._stream.read(_HEX_LENGTH)
        digest = yield from _hash_start(self._stream, size - _HEX_LENGTH, "Checking the pack")
        if digest.hexdigest().encode() != ending:
            raise refusal(self.path, "was altered or damaged: its checksum does not match")
        digest.update(ending)
        if expected_sha256 not in (None, digest.hexdigest()):
            raise refusal(
                self.path, f"is not the pack expected: its SHA-256 is {digest.hexdigest()}"
            )

    def _check_members(self) -> None:
        for member in self._archive.infolist():
            name = member.orig_filename
            if name != MANIFEST and not _MEMBER.fullmatch(name):
                raise refusal(self.path, f"holds {name[:200]!r}, a path that no pack may have")
            plain = stat.S_IFMT(member.external_attr >> 16) in (0, stat.S_IFREG)
            # The other methods' decompressors cannot be held to a size.
            bounded = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if name in self.sizes or not plain or not bounded:
                raise refusal(self.path, f"holds {name} twice, or not as a plain file")
            self.sizes[name] = member.file_size
        if sum(self.sizes.values()) > limits.MAX_UNPACKED_BYTES:
            raise self._too_large()

    def _read_manifest(self) -> None:
        if not 0 < self.sizes.pop(MANIFEST, 0) <= limits.MAX_MANIFEST_BYTES:
            raise refusal(self.path, "has no manifest, or one that is too large")
        with self.open(MANIFEST) as member:
            manifest = load_json(member.read(limits.MAX_MANIFEST_BYTES), MANIFEST).value
        version = manifest.get("format") if isinstance(manifest, dict) else None
        if type(version) is not int or version < 1:
            raise refusal(self.path, "does not state its format")
        if version > FORMAT:
            raise RbtuiError(
                f"{self.path} has format {version}, and this rbtui reads up to format {FORMAT}.",
                "Upgrade rbtui.",
            )
        files = manifest.get("files")
        if not isinstance(files, dict) or files.keys() != self.sizes.keys():
            raise refusal(self.path, "was altered: its files are not those of its manifest")
        self.manifest = manifest

    def _too_large(self) -> RbtuiError:
        return RbtuiError(
            f"{self.path} unpacks to more than the limit of {_size_limit()}.",
            "Make smaller packs, with --set or without models.",
        )


def _size_limit() -> str:
    return f"{limits.MAX_UNPACKED_BYTES / 1024**3:g} GiB"
