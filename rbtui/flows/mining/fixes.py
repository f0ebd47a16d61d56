"""Finding the commits that fixed something, and the old lines that each one corrects."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.fix_messages import intent
from rbtui.core.mining.merges import Commit, History, Merged
from rbtui.core.mining.suspects import Suspect, suspects
from rbtui.core.prs.diffs import FileDiff, split_lines
from rbtui.core.prs.patches import decode_code
from rbtui.flows.mining.bugs import Tracker
from rbtui.formats.mining.bug_tracker import Bug
from rbtui.repos.history import FileCount
from rbtui.repos.repository import Repository
from rbtui.syntax.highlight import highlight
from rbtui.syntax.languages import language_for


class _Limits(NamedTuple):
    """Beyond these it is a mass change. Tests, docs and generated files are not counted."""

    files: int
    lines: int


_BY_MESSAGE, _VOUCHED_FOR = _Limits(4, 60), _Limits(10, 300)
_MOST_FILES, _MOST_LINES = 40, 20_000  # of any kind
_PLAIN_COMMENT = re.compile(r"\s*(?:#(?:\s|$)|//|--\s|/\*|\*[\s/]|<!--|;\s)")
_DOCSTRING = re.compile(r"""\s*[rRuU]?(?:\"\"\"|''')""")


@dataclass(frozen=True, slots=True)
class Fix:
    """A PR or a commit that says that it fixes something. `parts` may be fixes if it is too big."""

    before: str
    commit: Commit
    subject: str
    body: str
    author: str
    revert: bool = False
    number: int = 0
    bug: Bug | None = None
    parts: Sequence["Fix"] = field(default=(), compare=False)

    @property
    def span(self) -> tuple[str, str]:
        return self.before, self.commit.sha

    def is_focused(self, files: Sequence[FileCount] | None) -> bool:
        """Whether it changes code, and little enough for its message to be about all of it."""
        limits = _VOUCHED_FOR if self.bug or self.revert else _BY_MESSAGE
        code = [file.lines for file in files or () if role_of(file.path) == "code"]
        return (
            files is not None
            and 0 < len(code) <= limits.files
            and sum(code) <= limits.lines
            and len(files) <= _MOST_FILES
            and sum(file.lines for file in files) <= _MOST_LINES
        )


def commit_as_fix(commit: Commit, number: int = 0, bug: Bug | None = None) -> Fix:
    revert = intent(commit.subject) == "revert"
    return Fix(
        commit.parents[0], commit, commit.subject, commit.body, commit.author, revert, number, bug
    )


def fixes_in(history: History, merged: Sequence[Merged], tracker: Tracker) -> Iterator[Fix]:
    """Whole PRs where they are fixes, and else their commits; then the commits of no PR."""

    def among(commits: Sequence[Commit], number: int) -> list[Fix]:
        return [
            commit_as_fix(commit, number, bug)
            for commit in commits
            if len(commit.parents) == 1
            for bug in [tracker.bug_fixed_by(commit)]
            if _is_fix(commit.subject, commit.body, "", bug)
        ]

    for pr in merged:
        own = [commit for commit in pr.commits if len(commit.parents) == 1]
        shas = [pr.landed.sha, *([pr.listed.head] if pr.listed else [])]
        shas += [own[0].sha] if len(own) == 1 else []
        bug = tracker.bug_of(shas, f"{pr.title}\n{pr.body}\n{pr.branch}", pr.number)
        parts = [] if len(pr.commits) == 1 else among(own, pr.number)
        if _is_fix(pr.title, pr.body, pr.branch, bug) and (
            bug or not any(part.bug for part in parts)
        ):
            author = (own or [pr.landed])[0].author
            revert = intent(pr.title) == "revert"
            yield Fix(
                pr.before, pr.landed, pr.title, pr.body, author, revert, pr.number, bug, parts
            )
        else:
            yield from parts
    in_prs = {commit.sha for pr in merged for commit in pr.commits}
    yield from among([one for one in history.commits.values() if one.sha not in in_prs], 0)


def _is_fix(subject: str, body: str, branch: str, bug: Bug | None) -> bool:
    return bug.is_bug if bug else intent(subject, branch, body) in ("fix", "revert")


class Corrected(NamedTuple):
    """One file of a fix. `lines` is its text before the fix."""

    file: FileDiff
    lines: list[str]
    suspects: list[Suspect]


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
