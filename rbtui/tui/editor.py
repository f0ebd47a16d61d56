"""Opening a line in the user's editor."""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from rbtui.agents.command_line import split_words
from rbtui.core.errors import RbtuiError
from rbtui.flows.prs.code import PrCode

_GOTO_FLAG = ("code", "code-insiders", "codium", "cursor")
_COLON_FORM = ("subl", "zed", "hx", "helix")


def editor_command(path: Path, line: int) -> list[str]:
    setting = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ""
    try:
        words = split_words(setting)
    except ValueError:
        words = []
    if not words:
        raise RbtuiError("No editor is set.", "Set $EDITOR, for example: export EDITOR=vim")
    program = Path(words[0]).stem.lower()
    if program in _GOTO_FLAG:
        return [*words, "--goto", f"{path}:{line}"]
    if program in _COLON_FORM:
        return [*words, f"{path}:{line}"]
    return [*words, str(path)] if program == "notepad" else [*words, f"+{line}", str(path)]


def file_to_edit(file: str, checkout: Path | None, code: PrCode | None, scratch: Path) -> Path:
    """The user's own file when there is a checkout, and else a read-only copy of the PR's."""
    if checkout is not None:
        own = (checkout / file).resolve()
        if own.is_relative_to(checkout.resolve()) and own.is_file():
            return own
    text = code and (code.new_text(file) or code.old_text(file))
    if not text:
        raise RbtuiError(
            f"There is no text of {file} to open.",
            "If the PR has no code yet, run `rbtui pr fetch`.",
        )
    # The repository chose the name, so only its harmless characters reach the editor.
    name = re.sub(r"[^\w.-]", "_", PurePosixPath(file).name)[-100:].strip(".") or "file"
    copy = Path(tempfile.mkdtemp(dir=scratch)) / name
    copy.write_text(text, encoding="utf-8", newline="")
    copy.chmod(0o400)
    return copy


@contextmanager
def _keys_left_to_the_editor() -> Iterator[None]:
    """The terminal sends Ctrl-C, Ctrl-\\ and Ctrl-Z to the workbench as well as to the editor."""
    # A handler that does nothing, since the editor would inherit SIG_IGN.
    handlers: dict[str, Any] = dict.fromkeys(("SIGINT", "SIGQUIT", "SIGBREAK"), lambda *_: None)
    # After `fg`, Textual's own handlers would take the terminal from the editor.
    handlers |= dict.fromkeys(("SIGTSTP", "SIGCONT"), signal.SIG_DFL)
    with ExitStack() as restore:
        for name, handler in handlers.items():
            if number := getattr(signal, name, None):
                restore.callback(signal.signal, number, signal.signal(number, handler))
        yield


def run_editor(command: list[str]) -> None:
    try:
        with _keys_left_to_the_editor():
            subprocess.run(command, check=False)
    except OSError as error:
        raise RbtuiError(
            f"The editor {command[0]} did not start: {error.strerror}.", "Check $EDITOR."
        ) from error
