"""From the rows of a list of fixes, or from commit messages, to faults and their fixing commits."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rbtui.core.mining.fault_messages import ADVISORY_ID
from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.fix_messages import intent
from rbtui.core.mining.merges import Commit
from rbtui.core.progress import Flow, Progress
from rbtui.flows.mining.bugs import keys_named
from rbtui.flows.mining.clone import UNSHALLOW, Clone
from rbtui.flows.mining.faults.backports import Backports
from rbtui.flows.mining.fixes import Fix, commit_as_fix, pr_as_fix
from rbtui.formats.mining.bug_tracker import Bug
from rbtui.repos import history as git

_FIXES_TRAILER = re.compile(r"^Fixes: +(?:commit )?(?=\d*[a-f])[0-9a-f]{7,40}\b", re.I | re.M)
# A later commit that names the id more likely tidies up after the fix.
_SAME_FIX_SECONDS = 14 * 86400
_SHOWN = 8  # digits of a hash


@dataclass(slots=True)
class Fault:
    """Without `fixes`, `status` says in a few words why, and `note` what to do."""

    bug: Bug
    fixes: list[Fix] = field(default_factory=list)  # oldest first
    named: list[str] = field(default_factory=list)  # the commits that the row says brought it
    status: str = ""
    note: str = ""

    @property
    def id(self) -> str:
        shas = (*self.bug.commits, *(fix.commit.sha for fix in self.fixes))
        numbers = (f"#{number}" for number in self.bug.prs)
        return self.bug.id or next(numbers, "") or next(iter(shas), self.bug.place)

    @property
    def shas(self) -> list[str]:
        return [fix.commit.sha for fix in self.fixes]

    @property
    def report(self) -> str:
        return f"{self.bug.title}\n\n{self.bug.description}".strip()


def names_of(bug: Bug) -> set[str]:
    return {name.upper() for name in (bug.id, *bug.aliases) if name}


class FixFinder:
    def __init__(self, clone: Clone) -> None:
        self._clone, self._backports = clone, Backports(clone)

    def of_rows(self, bugs: Sequence[Bug]) -> Flow[list[Fault]]:
        """One for each row. Rows about one fault share one `Fault`."""
        faults: dict[int, Fault] = {}
        by_fixes: dict[tuple[str, ...], Fault] = {}
        groups = _same_faults(bugs)
        for done, rows in enumerate(groups):
            yield Progress("Finding the fixes", done, len(groups))
            fault = self._fault(_joined([bugs[row] for row in rows]))
            if fault.fixes and not fault.bug.id:  # as when a list has a fix and its backport
                fault = by_fixes.setdefault(tuple(fault.shas), fault)
            faults |= dict.fromkeys(rows, fault)
        return [faults[row] for row in range(len(bugs))]

    def of_messages(self) -> Flow[list[Fault]]:
        """Those whose fix names an advisory or the faulty commit, or reverts one."""
        commits = [one for one in self._clone.history.commits.values() if len(one.parents) == 1]
        bugs, taken = [], set()
        for name in filter(ADVISORY_ID.fullmatch, self._naming):
            yield Progress("Finding the fixes")
            if own := self._naming_fix([name]):
                name = f"GHSA{name[4:].lower()}" if name.startswith("GHSA") else name
                bugs.append(Bug(name, "", None, tuple(one.sha for one in own), (), True))
                taken |= set(bugs[-1].commits)
        marked = [
            commit
            for commit in commits
            if commit.sha not in taken
            and (_FIXES_TRAILER.search(commit.body) or intent(commit.subject) == "revert")
        ]
        bugs = _joined_by_fix(bugs)
        bugs += [Bug("", "", None, (one.sha,), (), True) for one in self._changing_code(marked)]
        faults = yield from self.of_rows(bugs)
        return list({id(fault): fault for fault in faults}.values())

    def _fault(self, bug: Bug) -> Fault:
        clone = self._clone
        if not bug.is_bug:
            note = bug.problem or "The row calls it a feature, a task or a rejected report."
            return Fault(bug, status="not a fault", note=note)
        if bug.problem:
            return Fault(bug, status="bad row", note=bug.problem)
        found = {sha: clone.commit(sha) for sha in bug.commits}
        prs = {number: clone.pr_by_number.get(number) for number in bug.prs}
        absent = [f"commit {sha[:_SHOWN]}" for sha, commit in found.items() if not commit]
        commits = [commit for commit in found.values() if commit]
        # Beside commits, an advisory's links to PRs are those commits', or mere discussion.
        if not commits:
            absent += [f"a merged PR #{number}" for number, pr in prs.items() if not pr]
            commits = [pr.landed for pr in prs.values() if pr]
        lacks = f"The clone lacks {', '.join(absent)}." if absent else ""
        commits = commits or self._naming_fix(names_of(bug))
        whole = [commit for commit in commits if commit.parents]
        if not whole:
            return self._without_fix(bug, lacks, bool(commits))
        fixes = [self._fix(commit, bug) for commit in self._backports.distinct(whole)]
        named, unknown = self._named(bug)
        order = self._clone.history.order
        last = order.get(fixes[-1].commit.sha, len(order))
        if late := [sha for sha in named if order.get(sha, -1) >= last]:
            unknown += f" The row's culprit {late[0][:_SHOWN]} is not older than its fix."
        named = [sha for sha in named if sha not in late]
        return Fault(bug, fixes, named, note=" ".join(f"{lacks} {unknown}".split()))

    def _fix(self, commit: Commit, bug: Bug) -> Fix:
        pr = self._clone.pr_of.get(commit.sha)
        if pr and pr.landed == commit and (len(commit.parents) > 1 or not bug.commits):
            return pr_as_fix(pr, bug)
        return commit_as_fix(commit, pr.number if pr else 0, bug)

    def _named(self, bug: Bug) -> tuple[list[str], str]:
        commits = {sha[:_SHOWN]: self._clone.commit(sha) for sha in bug.introduced}
        named = [self._backports.original(one).sha for one in commits.values() if one]
        unknown = [sha for sha, commit in commits.items() if not commit]
        prs = [self._clone.pr_of.get(s) for s in named if len(self._commit(s).parents) > 1]
        for number in bug.introduced_prs:
            prs.append(self._clone.pr_by_number.get(number))
            unknown += [] if prs[-1] else [f"#{number}"]
        named += [commit.sha for pr in prs if pr for commit in pr.commits]
        named = [sha for sha in dict.fromkeys(named) if len(self._commit(sha).parents) < 2]
        return named, f"The clone lacks the culprit {', '.join(unknown)}." if unknown else ""

    def _commit(self, sha: str) -> Commit:
        commit = self._clone.commit(sha)
        assert commit is not None, "it was read from this clone"
        return commit

    def _without_fix(self, bug: Bug, lacks: str, is_first: bool) -> Fault:
        if self._clone.reader.shallow_commits():
            note = f"The clone is shallow, and may end before this fix. {UNSHALLOW}"
            return Fault(bug, status="shallow clone", note=note)
        if is_first:
            return Fault(bug, status="no code fixed", note="Its fix is the first commit of all.")
        if lacks:
            note = f"{lacks} Check the row and the repository, or fetch the fix's branch."
            return Fault(bug, status="unknown commit", note=note)
        note = f"No commit that changes code names {bug.id}. Add its fixing commit to the row."
        return Fault(bug, status="no fix found", note=note)

    @cached_property
    def _naming(self) -> dict[str, list[Commit]]:
        """The commits of any branch by the ids that their messages name, oldest first."""
        clone, naming = self._clone, defaultdict(list)
        tips = clone.opened.repository.refs("refs/heads", "refs/remotes", "refs/tags").values()
        others = git.commits_between(clone.reader, clone.reader.commits_among(tips), clone.tip)
        for commit in (*clone.history.commits.values(), *others):
            for key in keys_named(f"{commit.subject}\n{commit.body}"):
                naming[key].append(commit)
        return naming

    def _naming_fix(self, names: Iterable[str]) -> list[Commit]:
        commits = {commit for name in names for commit in self._naming.get(name, ())}
        own = self._changing_code(sorted(commits, key=lambda one: (one.committed, one.sha)))
        # A merge repeats its PR's title, and holds the commits that may name the id too.
        merges = {one.sha for one in own if len(one.parents) > 1}
        own = [
            one
            for one in own
            if one.sha in merges
            or not ((pr := self._clone.pr_of.get(one.sha)) and pr.landed.sha in merges)
        ]
        return [one for one in own if one.committed - own[0].committed <= _SAME_FIX_SECONDS]

    def _changing_code(self, commits: Sequence[Commit]) -> list[Commit]:
        """Release notes and bumps of dependencies name advisories too."""
        commits = [one for one in commits if one.parents and not _is_bump(one)]
        counts = git.counts_of(self._clone.reader, [(c.parents[0], c.sha) for c in commits])
        return [
            commit
            for commit, files in zip(commits, counts, strict=True)
            if any(role_of(file.path) == "code" for file in files or ())
        ]


def _is_bump(commit: Commit) -> bool:
    pattern = r'(?:revert ")?(?:\[[^]]*\] ?)*(?:bump|release|\w+\(deps)'
    return bool(re.match(pattern, commit.subject, re.IGNORECASE))


def _same_faults(bugs: Sequence[Bug]) -> list[list[int]]:
    """Rows that share an id or an alias. A bad or rejected row stands alone."""
    groups: list[tuple[set[str], list[int]]] = []
    for row, bug in enumerate(bugs):
        names = names_of(bug) if bug.is_bug and not bug.problem else set()
        same = [group for group in groups if group[0] & names]
        groups = [group for group in groups if not group[0] & names]
        rows = sorted([row, *(other for _, own in same for other in own)])
        groups.append((names.union(*(own for own, _ in same)), rows))
    return sorted(rows for _, rows in groups)


def _joined(bugs: Sequence[Bug]) -> Bug:
    """The first row, with what the others add."""
    first, facts = bugs[0], dict[str, Any]()
    for name in Bug._fields:
        values = [getattr(bug, name) for bug in bugs]
        if isinstance(values[0], tuple):
            facts[name] = tuple(dict.fromkeys(item for value in values for item in value))
        else:
            facts[name] = next(filter(None, values), values[0])
    names = dict.fromkeys([*(bug.id for bug in bugs), *facts["aliases"]])
    return Bug(**facts)._replace(aliases=tuple(name for name in names if name != first.id))


def _joined_by_fix(bugs: Sequence[Bug]) -> list[Bug]:
    """Messages alone cannot tell apart the advisories that one commit names."""
    by_fix = defaultdict(list)
    for bug in sorted(bugs):
        by_fix[bug.commits].append(bug)
    return list(map(_joined, by_fix.values()))
