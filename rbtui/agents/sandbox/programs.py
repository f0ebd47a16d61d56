"""What a command needs from this machine in order to start, and nothing that lies beside it."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from rbtui.agents.command_line import (
    find_program,
    is_setting,
    is_shell,
    program_positions,
    script_position,
)
from rbtui.agents.sandbox.python_packages import find_editable, find_module, package_folders
from rbtui.core.errors import RbtuiError

# One of these under a program's prefix shows that the prefix is a runtime's installation.
_RUNTIME_MARKERS = (
    "lib/python3*/os.py",
    "lib/pypy3*/os.py",
    "lib/node_modules",
    "lib/ruby",
    "lib/perl5",
    "lib/libjli.so",
    "conda-meta",
)
_RUNTIME_PARTS = ("lib", "lib64", "libexec", "conf", "ssl", "conda-meta")
_SHELL_KEYWORDS = {"exec", "command", "if", "then", "else", "elif", "do", "while", "!", "{", "time"}
_ENTRY_POINT = re.compile(r"^from (\w+)[\w.]* import \w+$", re.MULTILINE)
_HOME = re.compile(r"^(~|\$HOME|\$\{HOME\})(?=/)")
_SCRIPT_BYTES = 256 * 1024


@dataclass(slots=True)
class Needs:
    """A command with its version-manager shims resolved, and the files that it runs on."""

    command: list[str]
    paths: list[Path] = field(default_factory=list)
    programs: list[Path] = field(default_factory=list)
    own_files: list[Path] = field(default_factory=list)  # the program and its script
    scripts: list[Path] = field(default_factory=list)  # also those that a shell starts
    modules: list[str] = field(default_factory=list)  # after `python -m`
    packages: list[Path] = field(default_factory=list)  # installed, and started by name

    @property
    def program_folders(self) -> list[str]:
        return list(dict.fromkeys(str(program.parent) for program in self.programs))


def find_needs(command: Sequence[str]) -> Needs:
    needs = Needs(list(command))
    for index in program_positions(command):
        program = find_program(command[index])
        if program is None:
            raise RbtuiError(
                f"The program {command[index]} is not on this machine.",
                "Install it there, or register the agent again with its present path.",
            )
        needs.command[index] = str(program)
    needs.own_files.append(Path(needs.command[index]))
    if (script := _script(needs.command)) is not None:
        needs.own_files.append(script)
    _add_command(needs, needs.command)
    return needs


def _add_python_package(needs: Needs, program: Path, module: str) -> None:
    """After `pip install -e`, a program's own code lies outside its environment."""
    installed = package_folders(program.parent.parent)
    if found := find_module(module, installed):
        needs.packages += found
    else:
        editable = find_editable(module, installed)
        needs.packages += editable
        needs.paths += editable


def _script(words: Sequence[str]) -> Path | None:
    index = script_position(words)
    return Path(words[index]) if index is not None and Path(words[index]).is_absolute() else None


def _add_command(needs: Needs, words: Sequence[str]) -> None:
    positions = program_positions(words)
    for word in (words[index] for index in positions):
        # A relative path names a file in the checkout.
        if ("/" not in word or Path(word).is_absolute()) and (program := find_program(word)):
            _add_program(needs, program)
            if program.name.startswith("python"):
                for name in [name for flag, name in pairwise(words) if flag == "-m"][:1]:
                    needs.modules.append(name.partition(".")[0])
                    _add_python_package(needs, program, needs.modules[-1])
    shell = is_shell(words[positions[-1]])
    if (script := _script(words)) and script not in needs.paths:
        needs.paths.append(script)
        needs.scripts.append(script)
        _add_package(needs, script)
        if shell:
            _add_shell_code(needs, start_of(script))
    elif shell:
        for flag, code in pairwise(words):
            if re.fullmatch("-[a-z]*c", flag):
                _add_shell_code(needs, code)


def _add_program(needs: Needs, program: Path) -> None:
    if program in needs.programs or not os.access(program, os.X_OK):
        return
    needs.programs.append(program)
    needs.paths.append(program)
    for link in _link_chain(program):
        _add_installation(needs, link)
    _add_package(needs, program)
    text = start_of(program)
    if text.startswith("#!") and (entry_point := _ENTRY_POINT.search(text)):
        _add_python_package(needs, program.resolve(), entry_point[1])
    if text.startswith("#!") and (interpreter := text[2:].partition("\n")[0].split()):
        _add_command(needs, interpreter)
        if is_shell(interpreter[program_positions(interpreter)[-1]]):
            _add_shell_code(needs, text)


def _link_chain(path: Path) -> Iterator[Path]:
    """A program under each of its names. The caller has seen that the links end in a file."""
    yield path
    while path.is_symlink():
        path = Path(os.path.normpath(path.parent.resolve() / path.readlink()))
        yield path


def _add_installation(needs: Needs, program: Path) -> None:
    if program.parent.name != "bin" or program.parent == Path("/bin"):
        return
    prefix = program.parent.parent
    if (prefix / "pyvenv.cfg").is_file():
        # Not the whole prefix: a virtual environment may sit at the top of a project.
        needs.paths += _existing(prefix, ("pyvenv.cfg", "bin", "lib", "lib64"))
        _add_program(needs, prefix / "bin" / "python")
    elif any(next(prefix.glob(marker), None) for marker in _RUNTIME_MARKERS):
        # Under the home folder or ~/.local, these parts would hold other things too.
        shared = prefix in (Path.home(), Path.home() / ".local")
        needs.paths += _existing(prefix, ("lib",) if shared else ("bin", *_RUNTIME_PARTS))
    elif prefix.name == ".local":  # pip install --user
        needs.paths += prefix.glob("lib/python3*/site-packages")


def _add_package(needs: Needs, program: Path) -> None:
    """A program that npm installed needs the packages around it."""
    packages = [folder for folder in program.resolve().parents if folder.name == "node_modules"]
    needs.paths += packages[-1:]
    for folder in packages[:1]:
        names = program.resolve().relative_to(folder).parts
        needs.packages.append(folder.joinpath(*names[: 2 if names[0].startswith("@") else 1]))


def _existing(prefix: Path, names: Sequence[str]) -> list[Path]:
    return [prefix / name for name in names if (prefix / name).exists()]


def start_of(path: Path, size: int = _SCRIPT_BYTES) -> str:
    try:
        with path.open("rb") as file:
            return os.fsdecode(file.read(size))
    except (OSError, UnicodeError):
        return ""


def _add_shell_code(needs: Needs, code: str) -> None:
    """Add the programs that a shell script plainly names. Nothing is run or expanded."""
    for line in code.replace("\\\n", " ").split("\n"):
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words: list[str] = []
        try:
            for token in lexer:
                if token and not token.strip("();|&"):
                    _add_words(needs, words)
                    words = []
                elif words or not (token in _SHELL_KEYWORDS or is_setting(token)):
                    words.append(token)
        except ValueError:  # a quotation that goes on in the next line
            pass
        _add_words(needs, words)


def _add_words(needs: Needs, words: list[str]) -> None:
    if words and words[0] and "\0" not in "".join(words):
        _add_command(needs, [expand_home(word) for word in words])


def expand_home(word: str) -> str:
    return _HOME.sub(lambda _: str(Path.home()), word)
