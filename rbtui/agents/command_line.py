"""Reading the command line that a user typed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from rbtui.agents.spec import VARIABLE_NAME
from rbtui.core.errors import RbtuiError

_INTERPRETER = re.compile(
    r"(python|pypy|node|nodejs|deno|bun|tsx|ruby|perl|php|lua|java|Rscript|pwsh|uv)[\d.]*(\.exe)?"
)
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh"}
_INLINE_CODE = {"-c", "-m", "--eval", "-Command"}
_WRAPPERS = {"env", "nice", "nohup", "timeout", "stdbuf"}
_UTILITIES = """awk basename cat cp curl cut date dirname echo find git grep head jq ls mkdir
mktemp mv printf pwd readlink realpath rm sed sleep sort tail tee test touch tr true uniq wc wget
xargs"""
_OPERATOR = re.compile(r"[|&;]+|\d?[<>]+(&\d)?|\d?>\S+")
_CONTRACT_VARIABLE = re.compile(r"(?P<flag>-[\w-]+=)?\$(\{)?(?P<name>RB_\w+)(?(2)\})(?P<rest>/.*)?")


def split_words(line: str) -> list[str]:
    """On Windows a backslash parts folders, and escapes nothing."""
    if os.name == "nt":
        return [word.strip('"') for word in shlex.split(line, posix=False)]
    return shlex.split(line)


def split_command(line: str) -> tuple[dict[str, str], list[str]]:
    """The leading NAME=VALUE settings and the words of a command, as a shell would split them."""
    try:
        words = split_words(line)
    except ValueError as error:
        raise RbtuiError(
            f"The command cannot be split into words: {str(error).lower()}.", "Check its quotes."
        ) from error
    for word in words:
        if _OPERATOR.fullmatch(word) and word in line.split():
            raise RbtuiError(
                f"The command uses {word}, but no shell runs it.",
                "Leave it out, since stdout is read anyway, or wrap the line: sh -c '...'.",
            )
    settings = {}
    while words and is_setting(words[0]):
        name, _, value = words.pop(0).partition("=")
        settings[name] = value
    if not words:
        raise RbtuiError("The command names no program.", "Give the line that starts the agent.")
    return settings, words


def is_setting(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals and VARIABLE_NAME.fullmatch(name))


def is_shell(program: str) -> bool:
    return Path(program).name in _SHELLS


def is_general_tool(name: str) -> bool:
    """A shell, an interpreter or an everyday utility, as opposed to a reviewer."""
    return name in {*_SHELLS, *_WRAPPERS, *_UTILITIES.split()} or bool(_INTERPRETER.fullmatch(name))


def absolute(word: str) -> Path:
    """Not resolved: an interpreter finds its virtual environment by the link that started it."""
    return Path(os.path.abspath(os.path.expanduser(word)))  # noqa: PTH100, PTH111


def names_a_file(word: str) -> bool:
    """`Path.is_file` would raise for an argument that is too long to be a name."""
    return os.path.isfile(absolute(word))  # noqa: PTH113


def search_path() -> list[str]:
    """The user's PATH, then rbtui's own programs. A relative entry would search the checkout."""
    folders = [*os.environ.get("PATH", os.defpath).split(os.pathsep)]
    folders.append(str(Path(sys.executable).parent))
    return [folder for folder in dict.fromkeys(folders) if Path(folder).is_absolute()]


def find_program(word: str) -> Path | None:
    if "/" in word or os.sep in word:
        return _behind_shim(absolute(word)) if names_a_file(word) else None
    found = shutil.which(word, path=os.pathsep.join(search_path()))
    # Windows looks in the current folder first, which may be a checkout under review.
    return _behind_shim(Path(found)) if found and Path(found).is_absolute() else None


def _behind_shim(program: Path) -> Path:
    """The program that a shim of pyenv, rbenv, asdf or mise stands for.

    Left to itself, the shim would need the manager's whole folder, and would take its version
    from a file in the checkout.
    """
    if program.parent.name != "shims":
        return program
    root = program.parent.parent
    name = root.name.lstrip(".")
    manager = shutil.which(name, path=root / "bin") or shutil.which(name)
    if manager is None:
        return program
    asked = subprocess.run(
        [manager, "which", program.name], capture_output=True, stdin=subprocess.DEVNULL, check=False
    )
    target = Path(os.fsdecode(asked.stdout.strip()))
    return target if asked.returncode == 0 and target.is_file() else program


def program_positions(words: Sequence[str]) -> list[int]:
    """Where the programs stand: first, and after each wrapper such as `env` or `nice`."""
    positions = [0]
    for index, word in enumerate(words[1:], 1):
        if Path(words[positions[-1]]).name not in _WRAPPERS:
            break
        if not (word.startswith("-") or is_setting(word) or word[:1].isdigit()):
            positions.append(index)
    return positions


def script_position(words: Sequence[str]) -> int | None:
    """Where the script stands in `python -u agent.py ARGS` and the like, if it is a file here."""
    start = program_positions(words)[-1]
    name = Path(words[start]).name
    if not (is_shell(name) or _INTERPRETER.fullmatch(name)):
        return None
    for index, word in enumerate(words[start + 1 :], start + 1):
        if word in _INLINE_CODE or (word == "-e" and not is_shell(name)):
            return None
        if not word.startswith("-") and names_a_file(word):
            return index
    return None


def pin_paths(words: Sequence[str], folders: Sequence[str]) -> tuple[str, ...]:
    """Make the program, its script and granted files absolute, since it runs in the checkout.

    Other relative arguments, such as `.` or `src`, keep meaning the checkout.
    """
    pinned = [_pin_granted(word, folders) for word in words]
    for index in program_positions(words):
        program = find_program(words[index])
        if program is None:
            raise RbtuiError(
                f"The program {words[index]} was not found.",
                "Install it, or give its path from this folder.",
            )
        if not os.access(program, os.X_OK):
            raise RbtuiError(
                f"{program} is not executable.",
                "Run chmod +x on it, or start the command with its interpreter.",
            )
        pinned[index] = str(program)
    if (script := script_position(words)) is not None:
        pinned[script] = str(absolute(words[script]))
    return tuple(pinned)


def split_option(word: str) -> tuple[str, str]:
    """`--out=x` as ("--out=", "x"); any other word has an empty first part."""
    flag, equals, value = word.partition("=")
    return (flag + equals, value) if equals and word.startswith("-") else ("", word)


def is_granted(path: Path, folders: Sequence[str]) -> bool:
    return any(path.resolve().is_relative_to(Path(folder).resolve()) for folder in folders)


def _pin_granted(word: str, folders: Sequence[str]) -> str:
    flag, value = split_option(word)
    path = absolute(value)
    if value in ("", ".", "./") or not os.path.exists(path):  # noqa: PTH110
        return word
    # A bare folder name such as `src` means the checkout's, unless that very folder was granted.
    meant = path.is_file() or value.startswith((".", "~")) or str(path) in folders
    return flag + str(path) if meant and is_granted(path, folders) else word


def fill_variables(words: Sequence[str], variables: Mapping[str, str]) -> list[str]:
    """Replace arguments such as `$RB_OUT` and `--out=$RB_OUT`.

    Only whole arguments are replaced, so that no value is ever spliced into a shell's script.
    """
    filled = []
    for word in words:
        match = _CONTRACT_VARIABLE.fullmatch(word)
        if match and match["name"] in variables and " " not in word:
            word = (match["flag"] or "") + variables[match["name"]] + (match["rest"] or "")
        filled.append(word)
    return filled
