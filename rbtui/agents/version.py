"""A reviewer's version: the content of everything that decides what it says."""

import hashlib
import json
import os
import stat
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from rbtui.agents.inputs import Role, files_under, find_inputs
from rbtui.agents.sandbox.programs import Needs, find_needs
from rbtui.agents.spec import AgentSpec
from rbtui.core.records import digest

# A hash for each part, by a name that does not say where the part lies.
Parts: TypeAlias = Mapping[str, str]

COMMAND, ENDPOINT, IMAGE, MODEL = "its command", "its endpoint", "its image", "its model"
WRITTEN = ""  # in place of the hash of a file that an unconfined reviewer writes to
_GRANTED = "the granted "
_MOST_BYTES = 64 << 20  # a larger data file, such as weights, is known by its size and its ends


class Version:
    """`private` names the folders that the reviewer never sees. Any thread may use it."""

    def __init__(
        self,
        spec: AgentSpec,
        private: Sequence[Path] = (),
        unconfined: bool = False,
        *,
        image: str = "",
        model: str = "",
    ) -> None:
        self.unconfined = unconfined
        self._spec = spec
        self._private = private
        self._image, self._model = image, model
        self.needs = find_needs(spec.command) if spec.kind == "command" else Needs([])
        self._hashes: dict[tuple[object, ...], str] = {}
        self._code: set[str] = set()
        self.parts = self.read(unconfined)

    @property
    def digest(self) -> str:
        return digest(self.parts)[:16]

    def read(self, unconfined: bool) -> dict[str, str]:
        """The parts as they are now. An unconfined reviewer can read more of them."""
        spec = self._spec
        inputs = find_inputs(spec, self.needs, self._private, unconfined)
        parts = {COMMAND: _definition(spec, inputs), ENDPOINT: digest(spec.endpoint)[:16]}
        parts |= {name: sha for name, sha in ((IMAGE, self._image), (MODEL, self._model)) if sha}
        for path, role in inputs.items():
            name = (_GRANTED if role == "granted" else "") + path.name
            name += f" ({len(parts)})" if name in parts else ""
            files = [
                (file.relative_to(path).as_posix(), sha)
                for file in files_under(path, self._private)
                if (sha := self._hash(file, role))
            ]
            if files or role != "data":
                parts[name] = digest(files)[:16]
            if role == "code":
                self._code.add(name)
        return parts

    def edited(self) -> list[str]:
        """The parts that have changed since this version was read.

        Without a sandbox, a data file that changes while the reviewer runs is its own output.
        """
        changed = differences(self.parts, self.read(self.unconfined))
        edits = [name for name in changed if not self.unconfined or name in self._code]
        written = [name for name in changed if name != COMMAND]
        if not edits:
            self.parts = self.parts | dict.fromkeys(written, WRITTEN)
        return edits

    def first_form(self) -> str:
        """What reviews recorded before they listed parts: one hash that covers fewer of them."""
        hashes = [self._image] if self._image else []
        hashes += filter(None, (self._hash(path, "code") for path in self.needs.own_files))
        return self._model or digest(hashes, self._spec.endpoint)[:16]

    def _hash(self, path: Path, role: Role) -> str:
        """Empty for what says nothing: a lock or a marker, a pipe, an unreadable file."""
        try:
            info = path.stat()
            if not (stat.S_ISREG(info.st_mode) and (info.st_size or role == "code")):
                return ""
            whole = role == "code" or info.st_size <= _MOST_BYTES
            key = (path, whole, info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns)
            if key not in self._hashes:
                self._hashes[key] = _sha256(path, whole)
            return self._hashes[key]
        except OSError:
            return ""


def differences(before: Parts, now: Parts, ignored: Collection[str] = ()) -> list[str]:
    """The names of the parts that differ. Moving a file, or giving another grant, is no change."""
    skipped = {*ignored, *(name for name, sha in before.items() if sha == WRITTEN)}
    skipped |= {name for name in before.keys() ^ now.keys() if name.startswith(_GRANTED)}
    old, new = ({n: sha for n, sha in side.items() if n not in skipped} for side in (before, now))
    if list(old.values()) == list(new.values()):
        return []
    changed = [name for name in new | old if old.get(name) != new.get(name)]
    return [name for name in changed if name != COMMAND] or changed


def _definition(spec: AgentSpec, inputs: Collection[Path]) -> str:
    """The spec's fingerprint, without the places of the files whose content is known."""
    text = json.dumps(spec.definition, sort_keys=True)
    for path in sorted(map(str, inputs), key=len, reverse=True):
        text = text.replace(json.dumps(path)[1:-1], "<file>")
    return digest(text)[:16]


def _sha256(path: Path, whole: bool) -> str:
    with path.open("rb") as file:
        if whole:
            return hashlib.file_digest(file, "sha256").hexdigest()
        start, place = file.read(_MOST_BYTES // 2), file.seek(-_MOST_BYTES // 2, os.SEEK_END)
        return hashlib.sha256(b"%d" % place + start + file.read()).hexdigest()
