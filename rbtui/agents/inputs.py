"""Which files on this machine decide what a reviewer says. Nothing is run to find out."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import translate
from itertools import islice
from pathlib import Path
from typing import Literal, TypeAlias

from rbtui.agents.command_line import is_general_tool, is_granted, split_option
from rbtui.agents.sandbox.bubblewrap import SYSTEM_FOLDERS
from rbtui.agents.sandbox.programs import Needs, expand_home, start_of
from rbtui.agents.sandbox.python_packages import find_module
from rbtui.agents.spec import AgentSpec

# "granted" is a folder or file that nothing names, so that all of it counts.
Role: TypeAlias = Literal["code", "data", "granted"]

_SOURCE_ENDINGS = ".py .sh .bash .js .mjs .cjs .ts .rb .pl .pm .php .lua .R .ps1 .java .jq .awk"
_SOURCE_SUFFIXES = frozenset(_SOURCE_ENDINGS.split())
_LEFTOVERS = """.git .hg .svn __pycache__ .*_cache .cache .DS_Store *~ .*.sw? .#* *.log nohup.out
rbtui-run-*"""
_LEFTOVER = re.compile("|".join(map(translate, _LEFTOVERS.split())))
_PATH = re.compile(
    r"""(?<=['"])/[^'"\n]+|(?<![\w./}])(?:~|\$HOME|\$\{HOME\})?/[^\s'"`;|&<>():,]+"""
)
_IMPORT = re.compile(r"^\s*(?:from|import|use|require)\s.*", re.MULTILINE)
_QUOTED_OR_IN_A_PATH = re.compile(r"""(?<=['"/])[\w.-]+(?=['"/\s])|[\w.-]+(?=/)""")
_COMPUTED_NAME = re.compile(r"""(?:[*}'"]|%s|\$\w+)(\.\w+)""")  # *.md, f"{name}.md"
_NAME = re.compile(r"[\w.-]+")
_MOST_UNGRANTED_FILES = 2000  # a larger folder that was not granted is a cache or a home


def find_inputs(
    spec: AgentSpec, needs: Needs, private: Sequence[Path], unconfined: bool
) -> dict[Path, Role]:
    """Its programs and scripts, what they and the command name, and its other grants."""
    search = _Search(spec, private, unconfined)
    settings = [*spec.environment.values(), *spec.configuration.values()]
    search.add_code(needs)
    for word in (*spec.command, *settings):
        search.add_named(word)
    search.follow(" ".join([shlex.join(spec.command), *settings]))
    for grant in map(Path, spec.folders):
        if not any(is_granted(path, [str(grant)]) for path in search.code):
            search.found.setdefault(grant, "granted")
    secret = {Path(path).resolve() for path in spec.secret_files.values()}
    return {path: role for path, role in search.found.items() if path.resolve() not in secret}


def files_under(path: Path, private: Sequence[Path]) -> Iterator[Path]:
    """In a fixed order, without what version control, editors and interpreters leave behind."""
    if not path.is_dir():
        yield path
        return
    hidden = {folder.resolve() for folder in private}
    for top, folders, files in os.walk(path):
        if Path(top).resolve() in hidden:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not _LEFTOVER.match(name))
        yield from (Path(top, name) for name in sorted(files) if not _LEFTOVER.match(name))


class _Search:
    """The folder that holds a script is often where its user works, and saves reports.

    So only those of its entries count that the script, or what it loads, mentions.
    """

    def __init__(self, spec: AgentSpec, private: Sequence[Path], unconfined: bool) -> None:
        self._spec = spec
        self._private = private
        self._unconfined = unconfined
        self.found: dict[Path, Role] = {}
        self.code: list[Path] = []  # its own, as opposed to installed packages
        self._code_folders: dict[Path, None] = {}

    def add_code(self, needs: Needs) -> None:
        searched = [*self._spec.environment.get("PYTHONPATH", "").split(os.pathsep)]
        folders = [Path(name) for name in (*searched, *self._spec.folders) if name[:1] == "/"]
        modules = [path for name in needs.modules for path in find_module(name, folders)]
        # An entry point holds its interpreter's path, and is otherwise the same in any version.
        programs = [] if self._spec.preset and needs.packages else needs.programs
        own = [*programs, *needs.scripts, *filter(self._is_visible, modules)]
        self.code = [path for path in own if not _is_system_tool(path)]
        self.found = dict.fromkeys([*self.code, *needs.packages], "code")
        for path in filter(_is_source, self.code):
            first, *above = path.resolve().parents
            around = [folder for folder in above if is_granted(folder, self._spec.folders)]
            if self._is_visible(first) and not _is_shared(first):
                self._code_folders |= dict.fromkeys([first, *around])

    def add_named(self, text: str, folders_too: bool = True) -> None:
        for name in (split_option(text)[1], *_PATH.findall(text)):
            path = Path(expand_home(name))
            if not (path.is_absolute() and os.path.exists(path)):  # noqa: PTH110
                continue
            if path.is_file():
                if not _is_system_tool(path):
                    self._add(path)
            elif folders_too and path.is_dir() and not _is_shared(path):
                self._add(path)

    def follow(self, command: str) -> None:
        """Add what the command and the code mention, and then what that mentions."""
        entries = [entry for folder in self._code_folders for entry in _entries(folder)]
        stems = set(_NAME.findall(command))
        unread = [path for path in self.code if _is_source(path)]
        texts = [command]
        while texts or unread:
            if texts:
                text = texts.pop()
            else:
                sources = filter(_is_source, files_under(unread.pop(0), self._private))
                text = "\n".join(map(start_of, islice(sources, _MOST_UNGRANTED_FILES)))
                self.add_named(text, folders_too=False)
            mentioned = _mentioned(entries, text, stems)
            entries = [entry for entry in entries if entry not in mentioned]
            for entry in mentioned:
                self._add(entry)
            unread += [entry for entry in mentioned if entry in self.found and _is_source(entry)]

    def _add(self, path: Path) -> None:
        if _LEFTOVER.match(path.name) or not os.access(path, os.R_OK):
            return
        real = path.resolve()
        if (
            real in self._code_folders
            or not self._is_visible(path)
            or is_granted(path, [str(folder) for folder in self._private])
            or any(real == known.resolve() for known in self.found)
            or (path / "pyvenv.cfg").exists()
        ):
            return
        beyond = islice(files_under(path, self._private), _MOST_UNGRANTED_FILES, None)
        if is_granted(path, self._spec.folders) or next(beyond, None) is None:
            self.found[path] = "code" if path.suffix in _SOURCE_SUFFIXES else "data"

    def _is_visible(self, path: Path) -> bool:
        return self._unconfined or is_granted(path, [*self._spec.folders, *self._system_folders])

    @property
    def _system_folders(self) -> Sequence[str]:
        return () if self._spec.image else SYSTEM_FOLDERS


def _mentioned(entries: Sequence[Path], text: str, stems: set[str]) -> list[Path]:
    """By name, as a module, as a folder, by a pattern, or by a stem that the command gives."""
    names = set(_NAME.findall(text))
    bare = set(re.findall(r"\w+", " ".join(_IMPORT.findall(text))))
    bare |= set(_QUOTED_OR_IN_A_PATH.findall(text))
    suffixes = set(_COMPUTED_NAME.findall(text)) - _SOURCE_SUFFIXES

    def is_meant(entry: Path) -> bool:
        if entry.is_dir():
            return entry.name in bare or entry.name in stems
        if entry.suffix in _SOURCE_SUFFIXES and entry.stem in bare:
            return True
        return entry.name in names or entry.stem in stems or entry.suffix in suffixes

    return [entry for entry in entries if is_meant(entry)]


def _entries(folder: Path) -> list[Path]:
    return sorted(folder.glob("*"))


def _is_source(path: Path) -> bool:
    if not path.is_file():
        return path.is_dir()
    return path.suffix in _SOURCE_SUFFIXES or start_of(path, 2) == "#!"


def _is_system_tool(path: Path) -> bool:
    """An update of the system's shell, Python or `cat` makes no other reviewer."""
    return is_general_tool(path.name) and is_granted(path, SYSTEM_FOLDERS)


def _is_shared(folder: Path) -> bool:
    """Such as /tmp, /usr/bin, a virtual environment's bin, or all of a user's files."""
    programs = folder.name == "bin" and (
        is_granted(folder, SYSTEM_FOLDERS) or (folder.parent / "lib").exists()
    )
    return programs or len(folder.parts) <= 2 or str(folder) in SYSTEM_FOLDERS
