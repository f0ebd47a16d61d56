"""Writing an export: a folder of JSON files, which takes the place of the one before it."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path, PureWindowsPath

from rbtui.core.errors import RbtuiError
from rbtui.core.text import counted
from rbtui.core.workspace_files import EXPORT_RECORDS
from rbtui.formats.common.private_file import protect_workspaces, unwritable
from rbtui.formats.common.reading import list_files

_HIDDEN = ".rbtui-export"
_ELSEWHERE = "Name a new or empty folder."


def json_text(value: object) -> str:
    """ASCII only, so that controls in other people's text stay escaped wherever it is shown."""
    return json.dumps(value, indent=2, allow_nan=False) + "\n"


def write_json_files(
    home: Path, folder: Path, files: Iterable[tuple[str, object]], read_with: Sequence[str] = ()
) -> list[Path]:
    """All of the files, or no change. Only what an earlier export wrote is replaced or removed.

    The workspace at `home` records each folder's kind of export, and its files' checksums.
    `read_with` has patterns for the other names that a reader would take as part of this export.
    They also tell one kind of export from another.
    """
    folder = folder.expanduser()
    place = os.fsencode(os.path.realpath(folder))
    record = home / EXPORT_RECORDS / hashlib.sha256(place).hexdigest()
    try:
        with _staging(folder) as stage:
            drafts = _write_drafts(stage, folder, files)
            kind = " ".join(read_with)
            new = {_entry(name, draft) for name, draft in drafts.items()}
            recorded = _read_record(record, folder, kind)
            old = _files_in_the_way(folder, drafts, read_with)
            _refuse_others(folder, old, recorded | new)
            # Both lists for now, so that the next export can finish one that was killed.
            _write_record(record, kind, recorded | new)
            moves = [(folder / name, stage / f"old-{n}") for n, name in enumerate(old)]
            _move_all([*moves, *((draft, folder / name) for name, draft in drafts.items())])
            _write_record(record, kind, new)
    except OSError as error:
        raise unwritable(folder, error) from error
    return [folder / name for name in drafts]


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """A hidden folder on the same disk, for one export at a time."""
    from filelock import FileLock

    stage, lock = folder / f"{_HIDDEN}.part", folder / f"{_HIDDEN}.lock"
    protect_workspaces(stage)
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(lock, mode=0o600):
            try:
                shutil.rmtree(stage, ignore_errors=True)
                stage.mkdir(mode=0o700)
                yield stage
            finally:
                shutil.rmtree(stage, ignore_errors=True)
    finally:
        with suppress(OSError):
            lock.unlink(missing_ok=True)
            for path in made:
                path.rmdir()  # only if nothing was written


def _write_drafts(
    stage: Path, folder: Path, files: Iterable[tuple[str, object]]
) -> dict[str, Path]:
    drafts = {}
    for number, (name, value) in enumerate(files):
        parts = PureWindowsPath(name)  # the stricter reading: both slashes, and drives
        if parts.anchor or ".." in parts.parts:
            raise RbtuiError(
                f"{name!r} cannot name a file.", "Add that PR again under a plain name."
            )
        protect_workspaces(folder / name)
        drafts[name] = draft = stage / f"new-{number}"
        draft.touch(mode=0o600)
        draft.write_bytes(json_text(value).encode())
    return drafts


def _entry(name: str, file: Path) -> str:
    with file.open("rb") as stream:
        return f"{hashlib.file_digest(stream, 'sha256').hexdigest()}  {name}"


def _read_record(record: Path, folder: Path, kind: str) -> set[str]:
    if not record.exists():
        return set()
    written_as, *entries = record.read_text("utf-8", "replace").split("\n")
    if written_as == kind:
        return set(entries)
    if any((folder / entry.partition("  ")[2]).is_file() for entry in entries):
        raise RbtuiError(f"{folder} holds another kind of export.", _ELSEWHERE)
    return set()


def _write_record(record: Path, kind: str, entries: set[str]) -> None:
    """A read-only workspace can export too. Without a record, the next export is refused."""
    with suppress(OSError):
        record.parent.mkdir(mode=0o700, exist_ok=True)
        record.touch(mode=0o600)
        record.write_text("\n".join([kind, *sorted(entries)]), "utf-8")


def _files_in_the_way(folder: Path, names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    found = {name for name in names if (folder / name).exists() or (folder / name).is_symlink()}
    for pattern in patterns:
        within = (folder / pattern).parent
        for path in list_files(within) if within.is_dir() else ():
            if fnmatch((name := path.relative_to(folder).as_posix()).lower(), pattern):
                found.add(name)
    return sorted(found)


def _refuse_others(folder: Path, names: list[str], own: set[str]) -> None:
    def is_own(name: str) -> bool:
        file = folder / name
        return file.is_file() and not file.is_symlink() and _entry(name, file) in own

    if others := [name for name in names if not is_own(name)]:
        raise RbtuiError(
            f"{folder} holds {counted(len(others), 'file')} that this export would overwrite or "
            f"be mixed with, such as {others[0]}. Nothing was written.",
            f"{_ELSEWHERE} An earlier export is replaced only while its files are unchanged.",
        )


def _move_all(moves: Iterable[tuple[Path, Path]]) -> None:
    """Rename files in order, and back again if one fails."""
    with ExitStack() as undo:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            undo.callback(_move_back, source, target)
            source.rename(target)
        undo.pop_all()


def _move_back(source: Path, target: Path) -> None:
    if not source.exists():
        target.rename(source)
