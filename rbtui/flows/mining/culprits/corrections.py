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
from rbtui.syntax.tokens import Function, Highlights, TokenSpan

_PLAIN_COMMENT = re.compile(r"\s*(?:#(?:\s|$)|//|--\s|/\*|\*[\s/]|<!--|;\s)")
_NEAR = 60  # lines
_DOCSTRING = re.compile(r"""\s*[rRuU]?(?:\"\"\"|''')""")


class Corrected(NamedTuple):
    """One file of a fix. `lines` is its text before the fix."""

    file: FileDiff
    lines: list[str]
    suspects: list[Suspect]
    syntax: Highlights | None = None

    def function_at(self, line: int) -> Function | None:
        return self.syntax.function_at(line) if self.syntax else None

    def code_at(self, line: int) -> str:
        """A line without its comments."""
        return _uncommented(self.lines[line - 1], self.syntax[line - 1] if self.syntax else ())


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
            found.append(Corrected(file, split_lines(old), guilty, highlight(file.path, old)))
    return found


def _suspects(file: FileDiff, old: str, new: str) -> list[Suspect]:
    def starts_function(line: int) -> bool:
        function = highlight(file.path, new).function_at(line)
        return function is not None and function.start_line == line

    before = _code_only(file.path, old, [(hunk.old_start, hunk.old_count) for hunk in file.hunks])
    after = _code_only(file.path, new, [(hunk.new_start, hunk.new_count) for hunk in file.hunks])
    return suspects(file, before, after, starts_function)


def _code_only(path: str, text: str, hunks: Sequence[tuple[int, int]]) -> list[str]:
    """A file's lines without docstrings, and near the hunks without comments."""
    lines = split_lines(text)
    if not language_for(path, text):
        return ["" if _PLAIN_COMMENT.match(line) else line for line in lines]
    highlights, python = highlight(path, text), path.endswith((".py", ".pyi"))
    near = {
        index for start, count in hunks for index in range(start - _NEAR, start + count + _NEAR)
    }
    code: list[str] = []
    above, in_string, in_docstring = "", False, False
    for index, line in enumerate(lines):
        if python and not in_string:  # a docstring stands alone, and is no argument or value
            in_docstring = bool(_DOCSTRING.match(line)) and not above.endswith(tuple("(,[=+\\"))
        in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
        if index in near:
            line = _uncommented(line, highlights[index])
        code.append("" if in_docstring else line)
        above = line.rstrip() or above
    return code


def _uncommented(line: str, spans: Sequence[TokenSpan]) -> str:
    for span in reversed(spans):
        if span.kind == "comment":
            line = line[: span.start] + line[span.end :]
    return line
