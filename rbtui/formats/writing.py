"""Writing a folder of JSON files."""

import json
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from rbtui.core.errors import RbtuiError


def json_text(value: object) -> str:
    """ASCII only, so that controls in other people's text stay escaped wherever it is shown."""
    return json.dumps(value, indent=2, allow_nan=False) + "\n"


def write_json_files(folder: Path, files: Iterable[tuple[str, object]]) -> list[Path]:
    """Each file is whole or untouched, even if the disk fills up."""
    written = []
    for name, value in files:
        parts = PureWindowsPath(name)  # the stricter reading: both slashes, and drives
        if parts.anchor or ".." in parts.parts:
            raise RbtuiError(
                f"{name!r} cannot name a file.", "Add that PR again under a plain name."
            )
        path = folder / name
        partial = path.with_name(f".{path.name}.part")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                partial.write_bytes(json_text(value).encode())
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
        except OSError as error:
            raise RbtuiError(
                f"{path} cannot be written: {error.strerror}.",
                "Give --out a writable folder on a disk with free space.",
            ) from None
        written.append(path)
    return written
