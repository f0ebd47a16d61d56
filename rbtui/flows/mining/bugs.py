"""Which commits a bug tracker names, or that name its bugs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from rbtui.core.mining.fault_messages import ADVISORY_ID
from rbtui.core.mining.merges import Commit
from rbtui.formats.mining.bug_tracker import Bug

_SHORT = 7
_KEY = re.compile(r"(?<![\w-])[A-Za-z][A-Za-z0-9_]*-\d+(?!\d)")
_DATED_KEY = re.compile(r"(?<![\w-])[A-Za-z]\w*-\d{4}-\d+(?!\d)")
_NUMBER = re.compile(
    r"\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|bug)\b:? *(?:issue *)?(?:#|\S*/issues/)?(\d+)\b",
    re.IGNORECASE,
)


def keys_named(message: str) -> list[str]:
    """In upper case: advisories' ids, tickets' keys, and the numbers of issues that it closes."""
    found = (
        key
        for pattern in (ADVISORY_ID, _DATED_KEY, _KEY, _NUMBER)
        for key in pattern.findall(message)
    )
    return list(dict.fromkeys(key.upper() for key in found))


class Tracker:
    def __init__(self, bugs: Sequence[Bug]) -> None:
        self.bugs = bugs
        bugs = [bug for bug in bugs if not (bug.problem and bug.is_bug)]
        self.matched: set[Bug] = set()
        self._by_commit: dict[str, list[tuple[str, Bug]]] = defaultdict(list)
        self._by_pr = {number: bug for bug in bugs for number in bug.prs}
        self._by_key = {bug.id.upper(): bug for bug in bugs if not (bug.commits or bug.prs)}
        for bug in bugs:
            for sha in bug.commits:
                self._by_commit[sha[:_SHORT]].append((sha, bug))

    def bug_of(self, shas: Iterable[str], message: str, number: int = 0) -> Bug | None:
        """By a commit, else by a PR's number, else by a key in the message."""
        if not self.bugs:
            return None
        found = [
            bug
            for sha in shas
            for prefix, bug in self._by_commit.get(sha[:_SHORT], ())
            if sha.startswith(prefix)
        ]
        found += filter(
            None, [self._by_pr.get(number), *map(self._by_key.get, keys_named(message))]
        )
        self.matched.update(found)
        return max(found, key=lambda bug: bug.is_bug, default=None)

    def bug_fixed_by(self, commit: Commit) -> Bug | None:
        return self.bug_of([commit.sha], f"{commit.subject}\n{commit.body}")
