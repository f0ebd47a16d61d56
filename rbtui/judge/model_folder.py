"""The folder of installed models, each one `<name>.gguf`. A file appears only once it is whole."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from rbtui.core.errors import RbtuiError
from rbtui.core.network import NetworkPolicy
from rbtui.core.progress import Flow, Progress
from rbtui.judge.catalogue import CatalogueEntry
from rbtui.judge.convert import convert_weights
from rbtui.judge.gguf_file import inspect_gguf

MEGABYTE = 1_000_000
_NAME = re.compile(r"\w[\w.+-]{0,99}")


class ModelFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def installed(self) -> dict[str, Path]:
        files = sorted(self.path.glob("*.gguf"))
        return {file.stem: file for file in files if file.name[0] != "." and file.is_file()}

    def get(self, entry: CatalogueEntry, network: NetworkPolicy) -> Flow[Path]:
        """Download, check and convert a catalogue's model, unless a sound copy is here."""
        from rbtui.judge.download import download

        target = self._target(entry.name)
        if is_sound(target):
            return target
        permit = partial(network.check, purpose=f"download {entry.name}")
        permit(entry.url(entry.files[0]))
        with self._writing(entry.name) as lock:
            yield from _acquire(lock, entry.name)
            if is_sound(target):  # another process got it while this one waited
                return target
            downloads = self.path / f".{entry.name}.download"
            downloads.mkdir(exist_ok=True)
            task, before = f"Downloading {entry.name} (MB)", 0
            for file in entry.files:
                received = downloads / Path(file.name).name
                for held, size in download(entry.url(file), file, received, permit):
                    total = (entry.download_size or before + (size or 0)) // MEGABYTE
                    yield Progress(task, (before + held) // MEGABYTE, total or None)
                before += received.stat().st_size
            if entry.ready_made:
                inspect_gguf(received)
                received.replace(target)
            else:
                yield from self._write(downloads, target)
            shutil.rmtree(downloads)
        return target

    def add(self, source: Path, name: str) -> Flow[Path]:
        """Copy a GGUF file in, or convert a folder of weights."""
        target = self._target(name)
        with self._writing(name) as lock:
            yield from _acquire(lock, name)
            yield from self._write(source, target)
        return target

    def _target(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise RbtuiError(
                f"{name!r} cannot be a model's name.",
                "Give --name with letters, digits, dots and dashes.",
            )
        return self.path / f"{name}.gguf"

    def _write(self, source: Path, target: Path) -> Flow[None]:
        draft = target.with_name(f".{target.name}.part")
        try:
            if source.is_dir():
                yield Progress(f"Converting {target.stem} to GGUF")
                convert_weights(source, draft)
            else:
                yield Progress(f"Copying {target.stem}")
                shutil.copyfile(source, draft)
            inspect_gguf(draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def _writing(self, name: str) -> Iterator[FileLock]:
        # A flow may be advanced and closed by different threads.
        lock = FileLock(self.path / f".{name}.lock", thread_local=False)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            yield lock
        except OSError as error:
            raise RbtuiError(
                f"Cannot install {name} in {self.path}: {error.strerror or error}.",
                "Make room there, or set RBTUI_MODELS to a folder that you can write to.",
            ) from error
        finally:
            lock.release()


def is_sound(path: Path) -> bool:
    try:
        inspect_gguf(path)
    except RbtuiError:
        return False
    return True


def _acquire(lock: FileLock, name: str) -> Flow[None]:
    while not lock.is_locked:
        try:
            lock.acquire(timeout=1)
        except Timeout:
            yield Progress(f"Waiting for another rbtui that is installing {name}")
