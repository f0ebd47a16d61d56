"""Writing a file that may quote private code."""

import os
import tempfile
from collections.abc import Iterable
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
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, name = tempfile.mkstemp(".part", ".rbtui-", path.parent)
        os.close(handle)
        partial = Path(name)
        try:
            _write(partial, pieces)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise RbtuiError(
            f"{path} cannot be written: {error.strerror}.",
            "Name a file in a writable folder, on a disk with free space.",
        ) from error


def _write(path: Path, pieces: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
