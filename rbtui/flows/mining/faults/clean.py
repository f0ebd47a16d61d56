"""PRs with no known fault, made like those with one, so that noise is measured too."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from rbtui.core.errors import RbtuiError
from rbtui.core.mining import sampling
from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.fix_messages import intent, reformats
from rbtui.core.mining.merges import Merged
from rbtui.core.mining.routes import Route, routes_of, taken_route
from rbtui.core.mining.suspects import essence, telling
from rbtui.core.progress import Flow, Progress
from rbtui.core.prs.diffs import FileDiff
from rbtui.core.prs.line_map import LineMap
from rbtui.core.text import counted
from rbtui.flows.golden.edit import GoldenRow, rows_of
from rbtui.flows.mining.bugs import Tracker
from rbtui.flows.mining.choice import by_bot
from rbtui.flows.mining.clone import Clone
from rbtui.flows.mining.faults.backports import is_backport
from rbtui.flows.mining.faults.real_prs import code_of, revisions_of
from rbtui.flows.mining.faults.replay import replay
from rbtui.flows.mining.faults.stored import add_to_sets, pr_on
from rbtui.flows.mining.fixes import Fix, fixes_in
from rbtui.flows.prs.code import open_code
from rbtui.repos import history as git
from rbtui.store.mining import Mined

_DISTINCTIVE = 16  # characters; a shorter line says nothing of which code a fix is about
_LEAST_LINES, _MOST_LINES = 5, 600  # of code that the change adds
_TRIES = 300  # for each PR that is wanted


def add_clean(clone: Clone, set_name: str, count: int, fixes: Sequence[Fix]) -> Flow[list[str]]:
    """Bring the set's clean PRs up to `count`. Gives their keys, those it had before too."""
    workspace = clone.opened.workspace
    mined = Mined(workspace.store.connection)
    members = workspace.store.sets.members(set_name)
    rows = rows_of(workspace, members)
    keys = [key for key in members if key not in {row.pr.key for row in rows}]
    keys = [key for key in keys if set_name in mined.sets_of(key)]
    faulty = [row for row in rows if row.entry.membership != "removed"]
    maker = _CleanRoutes(clone, faulty, fixes, keys)
    share = sum(row.pr.kind == "replayed" for row in faulty) / max(len(faulty), 1)
    if share:
        yield from clone.keep(clone.tip)
    replays = sum(workspace.find_pr(key).kind == "replayed" for key in keys)
    for change in maker.changes()[: _TRIES * count]:
        if len(keys) >= count:
            break
        yield Progress("Choosing clean PRs", len(keys), count)
        as_replay = replays < round(share * (len(keys) + 1))
        if (route := maker.route(change, as_replay)) is None:
            continue
        yield from clone.keep(route.base, route.head)
        pr = pr_on(workspace, clone.template, route)
        # A PR that is, or was, in the set; or one that is known to have a problem.
        if set_name in mined.sets_of(pr.key) or workspace.store.golden.stored(pr.key):
            continue
        with workspace.store.transaction():
            add_to_sets(workspace, pr, route.landed, [set_name])
        keys.append(pr.key)
        replays += as_replay
    return keys


def clean_notes(count: int, wanted: int) -> list[str]:
    too_few = " No more were found that no later fix touches." if count < wanted else ""
    return [f"The set has {counted(count, 'clean PR')}.{too_few}"]


class _CleanRoutes:
    def __init__(
        self,
        clone: Clone,
        faulty: Sequence[GoldenRow],
        fixes: Sequence[Fix],
        clean_keys: Sequence[str],
    ) -> None:
        self._clone, self._fixes = clone, fixes
        workspace = clone.opened.workspace
        codes = (open_code(workspace, workspace.find_pr(key)) for key in clean_keys)
        self._used = {line for code in codes if code for line in _distinctive(code.diff())}
        self._endings = {_ending(row.finding.file or "") for row in faulty}
        self._sizes = [row.pr.lines_added or 0 for row in faulty if row.pr.kind == "replayed"]
        self._suspected = {r.commit for row in faulty for r in routes_of(row.finding)[:3]}
        self._suspected |= {fix.commit.sha for fix in fixes}
        taken = (clone.commit(r.commit) for row in faulty if (r := taken_route(row.finding)))
        self._times = [one.committed for one in (*taken, *(fix.commit for fix in fixes)) if one]

    def changes(self) -> list[Merged]:
        """In a seeded order, with those from the years of the faults first."""
        clone = self._clone
        alone = (one for one in clone.history.single_commits() if one.head not in clone.pr_of)
        first, last = min(self._times, default=0), max(self._times, default=0)
        return sorted(
            (
                change
                for change in (*clone.merged, *alone)
                if intent(change.title, change.branch, change.body) in ("upkeep", "unknown")
                and not (reformats(change.title) or by_bot(change) or is_backport(change.landed))
                and self._suspected.isdisjoint(commit.sha for commit in change.commits)
            ),
            key=lambda change: (
                not first <= change.landed.committed <= last,
                sampling.draw(0, change.landed.sha, "clean"),
            ),
        )

    def route(self, change: Merged, as_replay: bool) -> Route | None:
        """The change itself, or a replay of the functions that it wrote in."""
        clone = self._clone
        [diff] = git.diffs_of(clone.reader, [(change.before, change.landed.sha)])
        added = [(path, line) for path, line, _ in _added(diff) if self._is_like_the_faults(path)]
        if not _LEAST_LINES <= len(added) <= _MOST_LINES:
            return None
        try:
            real = revisions_of(clone, change.landed)
            route = self._replay(change, added) if as_replay else next(real, None)
            shown = code_of(clone, route).diff() if route else []
        except RbtuiError:  # the clone lacks some of its files
            return None
        lines = _distinctive(shown)
        # One line in common is often just an idiom.
        if (
            not lines
            or len(lines & self._listed_lines) > 1
            or 2 * len(lines & self._used) > len(lines)
        ):
            return None
        if not as_replay and not lines.isdisjoint(self._fixed_later(change, shown)):
            return None
        self._used |= lines
        return route

    def _replay(self, change: Merged, added: Sequence[tuple[str, int]]) -> Route | None:
        """Of the code as it is today, which has every fix that is known."""
        clone, sha = self._clone, change.landed.sha
        since = LineMap(clone.reader.changes(sha, clone.tip, {path for path, _ in added}))
        places = [span[:2] for path, line in added if (span := since.span(path, line, line))]
        # As long as a faulty one, or its size would tell them apart.
        least = self._sizes[int(len(self._sizes) * sampling.draw(0, sha))]
        return replay(clone, clone.tip, places, {}, least) if places else None

    def _is_like_the_faults(self, path: str) -> bool:
        return not self._endings or _ending(path) in self._endings

    def _fixed_later(self, change: Merged, shown: Sequence[FileDiff]) -> Iterator[str]:
        """The lines that later commits in these files change, if they say that they are fixes."""
        paths = {path for path, _, _ in _added(shown)}
        later = self._clone.reader.ask(
            *("rev-list", self._clone.tip, f"^{change.landed.sha}", "--"),
            *(f":(literal){path}" for path in sorted(paths)),
        ).split()
        return self._lines_around(
            sorted({self._said_fixes[s] for s in later if s in self._said_fixes})
        )

    @cached_property
    def _listed_lines(self) -> set[str]:
        return set(self._lines_around([fix.span for fix in self._fixes]))

    @cached_property
    def _said_fixes(self) -> dict[str, tuple[str, str]]:
        """Each fix's span, by every commit that is part of it."""
        clone, spans = self._clone, dict[str, tuple[str, str]]()
        for fix in fixes_in(clone.history, clone.merged, Tracker(())):
            pr = clone.pr_of.get(fix.commit.sha)
            parts = pr.commits if pr and pr.landed == fix.commit else [fix.commit]
            spans |= {commit.sha: fix.span for commit in parts}
        return spans

    def _lines_around(self, spans: Sequence[tuple[str, str]]) -> Iterator[str]:
        for diff in git.diffs_of(self._clone.reader, spans):
            hunks = (hunk for file in diff if role_of(file.path) == "code" for hunk in file.hunks)
            yield from (essence(line.text) for hunk in hunks for line in hunk.lines if line.old)


def _distinctive(diff: Iterable[FileDiff]) -> set[str]:
    return {text for _, _, text in _added(diff) if len(text) >= _DISTINCTIVE}


def _ending(path: str) -> str:
    return posixpath.splitext(path)[1]


def _added(diff: Iterable[FileDiff]) -> Iterator[tuple[str, int, str]]:
    """Each new line of code: its path, its number and its essence."""
    for file in diff:
        for hunk in file.hunks if role_of(file.path) == "code" else ():
            for line in hunk.lines:
                if line.new and not line.old and telling(line.text):
                    yield file.path, line.new, essence(line.text)
