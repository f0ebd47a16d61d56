"""A fix that was applied to several branches is one fix."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.merges import Commit
from rbtui.core.mining.suspects import essence
from rbtui.flows.mining.clone import Clone
from rbtui.repos import history as git

_PICKED = re.compile(
    r"(?:cherry[- ]picked from|backport(?:ed)? (?:of|from)|as merged into \S+ \(|upstream commit)"
    r"(?: commit)?:? ?\[?([0-9a-f]{7,40})\b|\[PR #\d+/([0-9a-f]{7,40}) backport\]",
    re.IGNORECASE,
)
_DECORATION = re.compile(r"\[[^]]*\]|\([#!]\d+\)|\bbackport(?:ed)?(?: of)?:?", re.IGNORECASE)
_MOST_NAMESAKES = 20


def _picked_from(commit: Commit) -> list[str]:
    return [(a or b).lower() for a, b in _PICKED.findall(f"{commit.subject}\n{commit.body}")]


def is_backport(commit: Commit) -> bool:
    return bool(_picked_from(commit)) or "backport" in commit.subject.lower()


def _subject(commit: Commit) -> str:
    return " ".join(_DECORATION.sub("", commit.subject).casefold().split())


class Backports:
    def __init__(self, clone: Clone) -> None:
        self._clone = clone
        self._change = lru_cache(256)(self._read_change)

    def original(self, commit: Commit) -> Commit:
        """The same change as the branch first received it, or else the commit itself."""
        if commit.sha in self._clone.history.commits and not is_backport(commit):
            return commit
        picked = filter(None, map(self._clone.commit, _picked_from(commit)))
        twins = [one for one in picked if self._alike(commit, one, moved=True)]
        twins += [one for one in self._leads(commit) if self._alike(commit, one)]
        return min([commit, *twins], key=self._rank)

    def distinct(self, commits: Sequence[Commit]) -> list[Commit]:
        """Each change once, oldest first. Beside the branch's own, others are backports too."""
        kept: list[Commit] = []
        for commit in sorted(map(self.original, commits), key=self._rank):
            if not any(self._alike(commit, one) for one in kept):
                kept.append(commit)
        order = self._clone.history.order
        on_branch = sorted((one for one in kept if one.sha in order), key=lambda c: order[c.sha])
        return on_branch or kept

    def _rank(self, commit: Commit) -> tuple[object, ...]:
        outside = commit.sha not in self._clone.history.commits
        return outside, is_backport(commit), commit.committed, commit.sha

    @cached_property
    def _index(self) -> dict[str, list[Commit]]:
        """The branch's commits by their subject, and by the start of what they were picked from."""
        index = defaultdict(list)
        for commit in self._clone.history.commits.values():
            for key in (_subject(commit), *(sha[:7] for sha in _picked_from(commit))):
                index[key].append(commit)
        return index

    def _leads(self, commit: Commit) -> Iterator[Commit]:
        for key in (commit.sha[:7], _subject(commit)):
            near = sorted(
                self._index.get(key, ()), key=lambda c: abs(c.committed - commit.committed)
            )
            yield from near[:_MOST_NAMESAKES]

    def _alike(self, first: Commit, second: Commit, moved: bool = False) -> bool:
        """A backport is often adapted, so half of its lines are enough. `moved`: in any file."""
        if first.sha == second.sha:
            return True
        a, b = ({line[moved:] for line in self._change(one)} for one in (first, second))
        return 2 * len(a & b) > max(len(a), len(b))

    def _read_change(self, commit: Commit) -> frozenset[tuple[str, str]]:
        spans = [(parent, commit.sha) for parent in commit.parents[:1]]
        return frozenset(
            (file.path, line.kind + text)
            for diff in git.diffs_of(self._clone.reader, spans)
            for file in diff
            if role_of(file.path) == "code"
            for hunk in file.hunks
            for line in hunk.lines
            if line.kind != " " and (text := essence(line.text))
        )
