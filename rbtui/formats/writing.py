"""Writing a folder of JSON files."""

import json
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from rbtui.core.errors import RbtuiError
from rbtui.formats.private_file import save_text


def json_text(value: object) -> str:
    """ASCII only, so that controls in other people's text stay escaped wherever it is shown."""
    return json.dumps(value, indent=2, allow_nan=False) + "\n"


def write_json_files(folder: Path, files: Iterable[tuple[str, object]]) -> list[Path]:
    written = []
    for name, value in files:
        parts = PureWindowsPath(name)  # the stricter reading: both slashes, and drives
        if parts.anchor or ".." in parts.parts:
            raise RbtuiError(
                f"{name!r} cannot name a file.", "Add that PR again under a plain name."
            )
        save_text(folder / name, [json_text(value)])
        written.append(folder / name)
    return written
