"""The folder of installed models, each one `<name>.gguf`. A file appears only once it is whole."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from rbtui.core.errors import RbtuiError
from rbtui.core.network import NetworkPolicy
from rbtui.core.progress import Flow, Progress
from rbtui.judge.models.catalogue import CatalogueEntry
from rbtui.judge.models.convert import convert_weights
from rbtui.judge.models.gguf_file import file_sha256, inspect_gguf, stream_sha256

MEGABYTE = 1_000_000
_DRAFT, _DRAFT_LOCK = "model.gguf", "lock"
_NAME = re.compile(r"\w[\w.+-]{0,99}")


class ModelFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def installed(self) -> dict[str, Path]:
        files = sorted(self.path.glob("*.gguf"))
        return {file.stem: file for file in files if file.name[0] != "." and file.is_file()}

    def get(self, entry: CatalogueEntry, network: NetworkPolicy) -> Flow[Path]:
        """Download, check and convert a catalogue's model, unless a sound copy is here."""
        from rbtui.judge.models.download import download

        target = self._target(entry.name)
        if is_sound(target):
            return target
        permit = partial(network.check, purpose=f"download {entry.name}")
        permit(entry.url(entry.files[0]))
        # A flow may be advanced and closed by different threads.
        lock = FileLock(self.path / f".{entry.name}.lock", thread_local=False)
        with self._writing(), ExitStack() as held_lock:
            held_lock.callback(lock.release)
            yield from _acquire(lock, entry.name)
            if is_sound(target):  # another process got it while this one waited
                return target
            downloads = self.path / f".{entry.name}.download"
            downloads.mkdir(exist_ok=True)
            task, before = f"Downloading {entry.name} (MB)", 0
            for file in entry.files:
                received = downloads / Path(file.name).name
                for held, size in download(entry.url(file), file, received, permit):
                    total = round((entry.download_size or before + (size or 0)) / MEGABYTE)
                    yield Progress(task, round((before + held) / MEGABYTE), total or None)
                before += received.stat().st_size
            if entry.ready_made:
                _install(received, target)
            else:
                yield Progress(f"Converting {entry.name} to GGUF")
                with self.converted(downloads) as converted:
                    _install(converted, target)
            shutil.rmtree(downloads)
        return target

    def add(self, file: Path, name: str, move: bool = False) -> Flow[Path]:
        """Install a GGUF file, in place of any model of that name."""
        target = self._target(name)
        if inspect_gguf(file).metadata.get("split.count", 1) > 1:
            raise RbtuiError(
                f"{file} is one part of a split model.",
                "Join the parts with `llama-gguf-split --merge`, and add the result.",
            )
        yield Progress(f"Installing {name}")
        with self._scratch() as draft:
            _install(file if move else shutil.copyfile(file, draft), target)
        return target

    @contextmanager
    def converted(self, weights: Path) -> Iterator[Path]:
        """A folder of weights as a GGUF file, which is deleted unless it is moved."""
        with self._scratch() as draft:
            convert_weights(weights, draft)
            yield draft

    def _target(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise RbtuiError(
                f"{name!r} cannot be a model's name.",
                "Give --name with letters, digits, dots and dashes.",
            )
        return self.path / f"{name}.gguf"

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        """A place for a file on the same disk, so that installing it is one rename."""
        with self._writing():
            self._remove_abandoned_drafts()
            with (
                tempfile.TemporaryDirectory(prefix=".draft-", dir=self.path) as folder,
                FileLock(Path(folder, _DRAFT_LOCK), thread_local=False),
            ):
                yield Path(folder, _DRAFT)

    def _remove_abandoned_drafts(self) -> None:
        """A process that was killed leaves its draft, and no longer holds the lock beside it."""
        for draft in self.path.glob(f".draft-*/{_DRAFT}"):
            with suppress(OSError):  # a held lock's Timeout is one
                with FileLock(draft.with_name(_DRAFT_LOCK), blocking=False):
                    draft.unlink()
                shutil.rmtree(draft.parent)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise RbtuiError(
                f"Cannot install a model in {self.path}: {error}.",
                "Make room there, or set RBTUI_MODELS to a folder that you can write to.",
            ) from error


def _install(draft: Path, target: Path) -> None:
    inspect_gguf(draft)
    _receipt(target).write_text(stream_sha256(draft), encoding="ascii")
    draft.replace(target)


def _receipt(model: Path) -> Path:
    return model.with_name(f".{model.name}.installed")


def installed_sha256(model: Path) -> str | None:
    """A model's SHA-256 when it was installed. None if it was put in the folder by hand."""
    receipt = _receipt(model)
    return receipt.read_text("ascii", "replace") if receipt.is_file() else None


def require_sound(path: Path) -> None:
    """Raise unless the file is whole, and is still what was installed."""
    inspect_gguf(path)
    if (installed := installed_sha256(path)) and installed != file_sha256(path):
        raise RbtuiError(
            f"{path} is damaged: its SHA-256 is not the one that it was installed with.",
            "Copy or download it again.",
        )


def is_sound(path: Path) -> bool:
    try:
        require_sound(path)
    except RbtuiError:
        return False
    return True


def _acquire(lock: FileLock, name: str) -> Flow[None]:
    while not lock.is_locked:
        try:
            lock.acquire(timeout=1)
        except Timeout:
            yield Progress(f"Waiting for another rbtui that is installing {name}")
