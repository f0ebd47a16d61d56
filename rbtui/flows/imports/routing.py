"""Which PR a file, or a finding in it, is for."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePath

from rbtui.core.errors import RbtuiError
from rbtui.core.records import PullRequest
from rbtui.flows.imports.rounds import without_counts
from rbtui.formats.common.items import PrHint

_SHORT = 7
_HEX = re.compile(rf"(?<![0-9a-z])[0-9a-f]{{{_SHORT},64}}(?![0-9a-z])")
_NAMED_NUMBER = re.compile(
    r"(?:(?<![a-z])(?:pr|mr|pulls?|requests?)[-_ /#]?|#)(\d{1,9})(?![\da-z])"
)
_LEADING_NUMBER = re.compile(r"^(\d{1,9})(?![\da-z])")
_NUMBER = re.compile(r"(?<![\da-z])(\d{1,9})(?![\da-z])")


def _repository_name(nwo: str) -> str:
    return nwo.rpartition("/")[2].lower()


class PrIndex:
    def __init__(self, prs: Iterable[PullRequest]) -> None:
        self.by_key: dict[str, PullRequest] = {}
        self._by_head: dict[str, list[PullRequest]] = defaultdict(list)
        self._by_number: dict[int, list[PullRequest]] = defaultdict(list)
        for pr in prs:
            self.add(pr)

    def add(self, pr: PullRequest) -> None:
        self.by_key[pr.key] = pr
        self._by_head[pr.head[:_SHORT]].append(pr)
        self._by_number[pr.number].append(pr)

    def at(self, commit: str) -> list[PullRequest]:
        """The PRs whose head this is."""
        alike = self._by_head.get(commit[:_SHORT], []) if len(commit) >= _SHORT else []
        return [pr for pr in alike if pr.head.startswith(commit) or commit.startswith(pr.head)]

    def named_by(self, hint: PrHint) -> list[PullRequest]:
        """By key, else by head and number, else by repository and number."""
        if hint.key in self.by_key:
            return [self.by_key[hint.key]]
        if hint.head:
            found = [pr for pr in self.at(hint.head) if hint.number in (None, pr.number)]
            return [pr for pr in found if pr.nwo.lower() == hint.nwo.lower()] or found
        if hint.number is None:
            return [pr for key, pr in self.by_key.items() if hint.key and key.startswith(hint.key)]
        numbered = self._by_number.get(hint.number, [])
        if not hint.nwo:
            return numbered
        # A clone that came by path or bundle may not know its owner.
        return [pr for pr in numbered if pr.nwo.lower() == hint.nwo.lower()] or [
            pr for pr in numbered if _repository_name(pr.nwo) == _repository_name(hint.nwo)
        ]

    def named_in(self, path: PurePath, any_number: bool) -> list[PullRequest]:
        """As `named_plainly`, else by a number that nothing marks as a PR's."""
        bare = (_LEADING_NUMBER, _NUMBER) if any_number else (_LEADING_NUMBER,)
        return self.named_plainly(path) or self._named(path, (_NAMED_NUMBER, *bare))

    def named_plainly(self, path: PurePath) -> list[PullRequest]:
        """By a key, a head or `pr-12` in the file's name, else in a folder's above it."""
        return self._named(path, (_NAMED_NUMBER,))

    def _named(self, path: PurePath, patterns: Iterable[re.Pattern[str]]) -> list[PullRequest]:
        for part in (path.stem, *reversed(path.parent.parts)):
            if part in self.by_key:
                return [self.by_key[part]]
            found = [pr for commit in _HEX.findall(part.lower()) for pr in self.at(commit)]
            if not found:
                text = without_counts(part).lower()
                numbers: list[str] = next(filter(None, (one.findall(text) for one in patterns)), [])
                found = [pr for n in set(numbers) for pr in self._by_number.get(int(n), [])]
            whole = path.as_posix().lower()
            found = [pr for pr in found if pr.key.lower() in whole] or found
            found = [pr for pr in found if _repository_name(pr.nwo) in whole] or found
            if found:
                return list(dict.fromkeys(found))
        return []


def only(found: list[PullRequest], name: str) -> PullRequest | None:
    if len(found) > 1:
        raise RbtuiError(
            f"{name} could be for {' or '.join(pr.key for pr in found[:3])}.",
            "Name the PR with --pr, or put its key in the file's name.",
        )
    return next(iter(found), None)
