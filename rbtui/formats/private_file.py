"""Writing a file that may quote private code."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rbtui.core.errors import RbtuiError


def save_text(path: Path, pieces: Iterable[str]) -> None:
    """The file is whole or untouched, and only its owner can read it."""
    try:
        path = path.expanduser()
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            _write(path, pieces)
            return
        path = path.resolve()
        with replacing(path) as handle:
            _write(handle, pieces)
    except OSError as error:
        raise unwritable(path, error) from error


@contextmanager
def replacing(path: Path) -> Iterator[int]:
    """A private file's descriptor, which the caller closes. On success the file becomes `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(".part", ".rbtui-", path.parent)
    try:
        yield handle
        Path(name).replace(path.resolve())
    finally:
        Path(name).unlink(missing_ok=True)


def unwritable(path: Path, error: OSError) -> RbtuiError:
    return RbtuiError(
        f"{path} cannot be written: {error.strerror or error}.",
        "Name a file in a writable folder, on a disk with free space.",
    )


def _write(target: Path | int, pieces: Iterable[str]) -> None:
    with open(target, "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
        file.writelines(pieces)
