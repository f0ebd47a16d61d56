"""Changing several files of a checkout and the database as one, even if the process is killed.

The files' old contents go into a journal first, and the journal's name into the transaction. So a
journal that the database does not name is of a change that never counted, and is taken back.
"""

import base64
import hashlib
import json
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.fixing.refusal import EditRefused
from rbtui.repos.checkout_files import own_file, writable_file, write_beside
from rbtui.store.store import Store

_LAST_EDIT = "last_edit"  # a setting
_JOURNAL = "edit-{}.journal"


class FileChange(NamedTuple):
    path: str
    before: bytes
    after: bytes


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _spare(file: Path, journal: Path, number: int) -> Path:
    return file.with_name(f".rbtui-{journal.stem}-{number}")


def write_changes(home: Path, store: Store, root: Path, changes: Sequence[FileChange]) -> None:
    """All or none. Call `settle` first, in the same transaction."""
    journal = home / _JOURNAL.format(uuid.uuid4().hex)
    files = [writable_file(root, change.path) for change in changes]
    entries = [(path, base64.b64encode(old).decode(), _hash(new)) for path, old, new in changes]
    with store.transaction():
        try:
            journal.touch(0o600)
            # Renamed into place, so that a journal is either empty or whole.
            draft = journal.with_suffix(".part")
            write_beside(journal, draft, json.dumps([str(root), entries]).encode())
            draft.replace(journal)
            for number, (file, change) in enumerate(zip(files, changes, strict=True)):
                write_beside(file, _spare(file, journal, number), change.after)
            for number, (file, change) in enumerate(zip(files, changes, strict=True)):
                if file.read_bytes() != change.before:
                    raise RbtuiError(f"{change.path} was saved just now.", "Try again.")
                _spare(file, journal, number).replace(file)
            store.settings.set(_LAST_EDIT, journal.name)
        except (OSError, RbtuiError) as error:
            _take_back(journal)
            if isinstance(error, RbtuiError):
                raise
            raise RbtuiError(
                f"The checkout could not be written, and is as it was: {error.strerror}.",
                "Check its folders' permissions and the disk's free space.",
            ) from error


def settle(home: Path, store: Store) -> list[str]:
    """Take back an edit that was cut short, and give sentences that say so."""
    journals = list(home.glob(_JOURNAL.format("?" * 32)))
    if journals and (last := home / store.settings.get(_LAST_EDIT, "")) in journals:
        journals.remove(last)
        with suppress(OSError):  # a workspace that cannot be written can still be read
            last.unlink()
    if not journals:
        return []
    with store.transaction():  # waits for a writer that is still at work
        return [
            sentence
            for journal in journals
            if journal.name != store.settings.get(_LAST_EDIT) and journal.exists()
            for sentence in _take_back(journal)
        ]


def _take_back(journal: Path) -> list[str]:
    root, entries = json.loads((journal.exists() and journal.read_bytes()) or '["", []]')
    said = []
    for number, (path, before, written) in enumerate(entries):
        with suppress(EditRefused):  # it is gone, or has become a link
            file, old = own_file(Path(root), path), base64.b64decode(before)
            spare = _spare(file, journal, number)
            spare.unlink(missing_ok=True)
            if (now := file.read_bytes()) == old:
                continue
            if _hash(now) == written:
                write_beside(file, spare, old)
                spare.replace(file)
                said.append(f"An edit of {file} was cut short, and has been taken back.")
            else:
                said.append(f"An edit of {file} was cut short. It has changed since, so check it.")
    journal.with_suffix(".part").unlink(missing_ok=True)
    journal.unlink(missing_ok=True)
    return said
