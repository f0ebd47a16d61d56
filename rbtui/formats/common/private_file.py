"""Writing a file that may quote private code."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.core.workspace_files import CONFIG_FILE, DATABASE_FILE, MIRRORS, is_own

_SQLITE = b"SQLite format 3\0"


def save_text(path: Path, pieces: Iterable[str]) -> None:
    """The file is whole or untouched, and only its owner can read it."""
    try:
        path = path.expanduser()
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            _write(path, pieces)
            return
        with replacing(path) as handle:
            _write(handle, pieces)
    except OSError as error:
        raise unwritable(path, error) from error


@contextmanager
def replacing(path: Path) -> Iterator[int]:
    """A private file's descriptor, which the caller closes. On success the file becomes `path`."""
    protect_workspaces(path)
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(".part", ".rbtui-", path.parent)
    try:
        yield handle
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def protect_workspaces(path: Path) -> None:
    """Refuse an output that is, or lies in, one of any workspace's own files or folders."""
    real = Path(os.path.realpath(path))
    # A link may lead into a workspace, and a workspace's file or folder may be a link out of it.
    places = (real, *real.parents, *_steps(path.absolute()))
    if any(map(_is_of_a_workspace, places)) or _is_of_a_database(real):
        raise RbtuiError(
            f"{path} is a workspace's own file or a database, so nothing was written.",
            "Name another place for the output.",
        )
    if real.suffix.lower() == ".gguf" and real.is_file():
        raise RbtuiError(
            f"{path} is a model, so nothing was written.", "Name another place for the output."
        )


def _steps(path: Path) -> Iterator[Path]:
    """The path, and the folders that it enters and does not leave again by `..`."""
    for step in (path, *path.parents):
        if step.name == "..":
            return
        yield step


def _is_of_a_workspace(path: Path) -> bool:
    return (
        path.name.lower() == DATABASE_FILE
        or (path.name.lower() == CONFIG_FILE and path.is_file())
        or (is_own(path.name) and (path.parent / DATABASE_FILE).exists())
        or (path.match(MIRRORS) and (path / "objects").is_dir())
    )


def _is_of_a_database(path: Path) -> bool:
    """By its content, which also finds a hard link and a backup that was moved."""
    database = Path(re.sub(r"-(wal|shm|journal)$", "", str(path)))
    if not (database.is_file() and os.access(database, os.R_OK)):
        return False
    handle = os.open(database, os.O_RDONLY)
    if os.read(handle, len(_SQLITE)) == _SQLITE:
        return True  # left open: closing it would drop the locks that SQLite holds on the file
    os.close(handle)
    return False


def unwritable(path: Path, error: OSError) -> RbtuiError:
    return RbtuiError(
        f"{path} cannot be written: {error.strerror or error}.",
        "Name a file in a writable folder, on a disk with free space.",
    )


def _write(target: Path | int, pieces: Iterable[str]) -> None:
    with open(target, "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
        file.writelines(pieces)
