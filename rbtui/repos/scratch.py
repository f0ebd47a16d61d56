"""Folders for git's unfinished work, which leave nothing behind when it fails or is killed."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from rbtui.core.workspace_files import MIRRORS

_PREFIX, _LOCK, _WORK = ".rbtui-scratch-", "lock", "git"
_ABANDONED_AFTER_S = 3600


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """An empty folder under `parent`, deleted afterwards, or after a kill by the next call."""
    from filelock import FileLock

    parent.mkdir(parents=True, exist_ok=True)
    _remove_leftovers(parent)
    with (
        TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as name,
        FileLock(Path(name, _LOCK), mode=0o600, thread_local=False),
    ):
        work = Path(name, _WORK).absolute()
        work.mkdir(mode=0o700)  # only now, so that work without a lock held has no owner
        yield work


def _remove_leftovers(parent: Path) -> None:
    from filelock import FileLock

    for folder in (*parent.glob(f"{_PREFIX}*"), *parent.glob(f"{MIRRORS}/{_PREFIX}*")):
        with suppress(OSError):  # as when its owner lives, and holds the lock
            if (folder / _WORK).exists() or _is_abandoned(folder):
                with FileLock(folder / _LOCK, timeout=0, mode=0o600):
                    shutil.rmtree(folder)
    for file in parent.glob(f"{MIRRORS}/objects/pack/tmp_*"):
        with suppress(OSError):
            if _is_abandoned(file):
                file.unlink()


def _is_abandoned(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > _ABANDONED_AFTER_S
