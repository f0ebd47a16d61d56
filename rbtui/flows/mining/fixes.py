"""Finding the commits that fixed something."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.fix_messages import intent
from rbtui.core.mining.merges import Commit, History, Merged
from rbtui.flows.mining.bugs import Tracker
from rbtui.formats.mining.bug_tracker import Bug
from rbtui.repos.history import FileCount


class _Limits(NamedTuple):
    """Beyond these it is a mass change. Tests, docs and generated files are not counted."""

    files: int
    lines: int


_BY_MESSAGE, _VOUCHED_FOR = _Limits(4, 60), _Limits(10, 300)
_MOST_FILES, _MOST_LINES = 40, 20_000  # of any kind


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


def pr_as_fix(pr: Merged, bug: Bug | None = None, parts: Sequence[Fix] = ()) -> Fix:
    author = next((one for one in pr.commits if len(one.parents) == 1), pr.landed).author
    revert = intent(pr.title) == "revert"
    return Fix(pr.before, pr.landed, pr.title, pr.body, author, revert, pr.number, bug, parts)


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
            yield pr_as_fix(pr, bug, parts)
        else:
            yield from parts
    in_prs = {commit.sha for pr in merged for commit in pr.commits}
    yield from among([one for one in history.commits.values() if one.sha not in in_prs], 0)


def _is_fix(subject: str, body: str, branch: str, bug: Bug | None) -> bool:
    return bug.is_bug if bug else intent(subject, branch, body) in ("fix", "revert")
