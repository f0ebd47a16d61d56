"""The old lines that a fix corrects."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.suspects import Suspect, suspects
from rbtui.core.prs.diffs import FileDiff, split_lines
from rbtui.core.prs.patches import decode_code
from rbtui.flows.mining.fixes import Fix
from rbtui.repos.history import Origin
from rbtui.repos.repository import Repository
from rbtui.syntax.highlight import highlight
from rbtui.syntax.languages import language_for

_PLAIN_COMMENT = re.compile(r"\s*(?:#(?:\s|$)|//|--\s|/\*|\*[\s/]|<!--|;\s)")
_DOCSTRING = re.compile(r"""\s*[rRuU]?(?:\"\"\"|''')""")


class Corrected(NamedTuple):
    """One file of a fix. `lines` is its text before the fix."""

    file: FileDiff
    lines: list[str]
    suspects: list[Suspect]


class Hit(NamedTuple):
    """A suspect's lines where they were written, each with its text."""

    corrected: Corrected
    suspect: Suspect
    lines: list[tuple[Origin, str]]

    @property
    def weight(self) -> float:
        share = len(self.lines) / len(self.suspect.lines)
        return self.suspect.weight * (1 if self.suspect.inserted else share)


def code_files(diff: Sequence[FileDiff]) -> list[FileDiff]:
    return [
        file
        for file in diff
        if file.old_path
        and file.hunks
        and file.change != "retyped"
        and role_of(file.path) == "code"
    ]


def corrections(repository: Repository, fix: Fix, diff: Sequence[FileDiff]) -> list[Corrected]:
    """The files in which the fix changes what code does."""
    found = []
    for file in code_files(diff):
        if file.new_path is None and not fix.revert:
            continue
        old_path = file.old_path or ""
        old = decode_code(repository.read(fix.before, old_path) or b"")
        new = decode_code(repository.read(fix.commit.sha, file.path) or b"")
        if old and (new or fix.revert) and (guilty := _suspects(file, old, new)):
            found.append(Corrected(file, split_lines(old), guilty))
    return found


def _suspects(file: FileDiff, old: str, new: str) -> list[Suspect]:
    def starts_function(line: int) -> bool:
        function = highlight(file.path, new).function_at(line)
        return function is not None and function.start_line == line

    return suspects(file, _code_only(file.path, old), _code_only(file.path, new), starts_function)


def _code_only(path: str, text: str) -> list[str]:
    """A file's lines without comments and docstrings."""
    lines = split_lines(text)
    if not language_for(path, text):
        return ["" if _PLAIN_COMMENT.match(line) else line for line in lines]
    highlights, python = highlight(path, text), path.endswith((".py", ".pyi"))
    code: list[str] = []
    above, in_string, in_docstring = "", False, False
    for index, line in enumerate(lines):
        if python and not in_string:  # a docstring stands alone, and is no argument or value
            in_docstring = bool(_DOCSTRING.match(line)) and not above.endswith(tuple("(,[=+\\"))
        in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
        for span in reversed(highlights[index]):
            if span.kind == "comment":
                line = line[: span.start] + line[span.end :]
        code.append("" if in_docstring else line)
        above = line.rstrip() or above
    return code
