"""Finding merged pull requests in a commit graph."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rbtui.core.mining.merge_messages import BRANCH_MERGE, MergeMark, merge_mark

_TRUNK = re.compile(r"(?:\S+/)?(?:main|master|trunk|develop)")


class Commit(NamedTuple):
    sha: str
    parents: tuple[str, ...]
    author: str
    email: str
    authored: int  # Unix time, which a rebase keeps
    committed: int
    subject: str
    body: str


@dataclass(frozen=True, slots=True)
class Listed:
    """What a host's saved list, or a ref, says about a PR."""

    number: int
    head: str = ""
    landed: str = ""  # its merge or squash commit
    base: str = ""
    commit_count: int | None = None
    title: str = ""
    body: str = ""
    url: str = ""
    author: str = ""
    bot: bool = False


@dataclass(frozen=True, slots=True)
class Merged:
    """A PR as the branch received it: `before..landed` is its change."""

    number: int  # 0 when nothing gives one
    before: str
    landed: Commit
    head: str  # its last revision: the branch's tip where that is known, else `landed`
    title: str = ""
    body: str = ""
    branch: str = ""
    commits: tuple[Commit, ...] = field(default=(), compare=False)  # oldest first
    listed: Listed | None = None


def _mark(commit: Commit) -> MergeMark | None:
    return merge_mark(commit.subject, commit.body)


class History:
    """The commits behind one branch, given with every parent before its children."""

    def __init__(self, commits: Iterable[Commit]) -> None:
        self.commits = {commit.sha: commit for commit in commits}
        self.order = {sha: place for place, sha in enumerate(self.commits)}
        self._brought: dict[str, list[Commit]] = {}  # by each commit of the trunk
        self._seen: set[str] = set()
        if self.commits:
            self._walk(self._line(next(reversed(self.commits))))

    def _line(self, sha: str) -> list[Commit]:
        """The chain of first parents that ends at a commit, back to what was seen."""
        line = []
        while sha in self.commits and sha not in self._seen:
            line.append(self.commits[sha])
            sha = next(iter(line[-1].parents), "")
        return line[::-1]

    def _walk(self, line: list[Commit]) -> None:
        pending = line[::-1]
        while pending:
            commit = pending.pop()
            side = self._line(commit.parents[1]) if len(commit.parents) > 1 else []
            if _is_trunk(commit, side):
                self._seen.add(commit.sha)
                pending += side[::-1]
                continue
            brought, stack = [], [commit.sha]
            while stack:
                if (sha := stack.pop()) in self.commits and sha not in self._seen:
                    self._seen.add(sha)
                    brought.append(self.commits[sha])
                    stack += brought[-1].parents
            self._brought[commit.sha] = sorted(brought, key=lambda one: self.order[one.sha])

    @property
    def trunk(self) -> list[Commit]:
        return [self.commits[sha] for sha in self._brought]

    def merged(self, listed: Mapping[int, Listed], outside: Mapping[str, Commit]) -> list[Merged]:
        """Every merged PR, oldest first. `outside` holds the listed PRs' commits that are not on
        the branch, such as those that a rebase left behind."""
        located = self._locate(listed.values(), outside)
        found: dict[str, Merged] = {}
        for commit in self.trunk:
            if not commit.parents or commit.parents[0] not in self.commits:
                continue
            mark, entry = _mark(commit), located.get(commit.sha)
            if mark and not (entry and entry.landed == commit.sha):
                entry = listed.get(mark.number)
            if mark or entry or len(commit.parents) > 1:
                found[commit.sha] = self._merged(commit, mark, entry, found)
        latest = {pr.number or sha: pr for sha, pr in found.items()}  # a number can be used twice
        return [
            pr if latest[pr.number or sha] is pr else replace(pr, number=0, listed=None)
            for sha, pr in found.items()
        ]

    def single_commits(self) -> list[Merged]:
        """Each commit as a change of its own, for a history that shows no PRs."""
        return [
            Merged(0, one.parents[0], one, one.sha, one.subject, one.body, commits=(one,))
            for one in self.trunk
            if one.parents and one.parents[0] in self.commits
        ]

    def _locate(self, listed: Iterable[Listed], outside: Mapping[str, Commit]) -> dict[str, Listed]:
        """The trunk's commit at which each listed PR ends."""
        trunk = self.trunk
        ends = {parent: commit.sha for commit in trunk for parent in commit.parents[1:]}
        ends |= {commit.sha: commit.sha for commit in trunk}
        rebased = {(one.email, one.authored, one.subject): one.sha for one in trunk}
        located: dict[str, Listed] = {}
        for entry in sorted(listed, key=lambda entry: (not entry.landed, entry.number)):
            tip = outside.get(entry.head)
            twin = rebased.get((tip.email, tip.authored, tip.subject)) if tip else None
            if twin and not entry.commit_count:
                entry = replace(entry, commit_count=_length(entry.head, outside))
            if end := ends.get(entry.landed) or ends.get(entry.head) or twin:
                located.setdefault(end, entry)
        return located

    def _merged(
        self,
        commit: Commit,
        mark: MergeMark | None,
        entry: Listed | None,
        found: Mapping[str, Merged],
    ) -> Merged:
        commits = self._brought[commit.sha]
        before, head, branch = commit.parents[0], commit.sha, ""
        if len(commit.parents) > 1:
            head = commit.parents[1]
            merge = BRANCH_MERGE.match(commit.subject)
            branch = merge["branch"] if merge else ""
        elif entry and not mark:
            commits = list(self._fast_forwarded(commit, entry, found))[::-1]
            before = commits[0].parents[0]
        own = [one for one in commits if len(one.parents) == 1]
        title, body = (mark.title, mark.body) if mark else ("", "")
        if not title and not commit.subject.startswith("Merge") and len(commit.parents) > 1:
            title, body = commit.subject, commit.body
        if not title and own:
            title = own[0].subject
        if len(own) == 1:
            body = body or own[0].body
        return Merged(
            entry.number if entry else mark.number if mark else 0,
            before,
            commit,
            head,
            (entry and entry.title) or title or commit.subject,
            (entry and entry.body) or body,
            (mark and mark.branch) or branch,
            tuple(commits),
            entry,
        )

    def _fast_forwarded(
        self, last: Commit, entry: Listed, found: Mapping[str, Merged]
    ) -> Iterator[Commit]:
        """A PR's commits, newest first. Without a count or a base, its author's unbroken run."""
        squashed = entry.landed == last.sha != entry.head and entry.title == last.subject
        count = 1 if squashed else entry.commit_count
        based = entry.head == last.sha and entry.base in self.order
        commit, taken = last, 1
        while True:
            yield commit
            parent = self.commits[commit.parents[0]]
            ended = parent.sha in found or parent.sha == entry.base or taken == count
            foreign = not (count or based) and parent.email != last.email
            if ended or foreign or len(parent.parents) != 1 or parent.parents[0] not in self.order:
                return
            commit, taken = parent, taken + 1


def _length(sha: str, commits: Mapping[str, Commit]) -> int:
    """How many commits a rebase of this branch makes."""
    count = 0
    while sha in commits:
        count += len(commits[sha].parents) == 1
        sha = next(iter(commits[sha].parents), "")
    return count


def _is_trunk(merge: Commit, side: list[Commit]) -> bool:
    """Whether a merge's second parent is a line of PRs itself: a release, or a `git pull`."""
    if not side:
        return False
    marks = sum(_mark(commit) is not None for commit in side)
    if mark := _mark(merge):
        return marks > 1 and (2 * marks > len(side) or bool(_TRUNK.fullmatch(mark.branch)))
    named = BRANCH_MERGE.match(merge.subject)
    return 2 * marks > len(side) or bool(named and _TRUNK.fullmatch(named["branch"]))
