"""From a list of fixes to a benchmark: each becomes a PR with a proposed golden finding."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.golden.bugs import bug_of
from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.routes import Route, routes_of, traced_source
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding, digest
from rbtui.flows.golden.edit import ID_SHOWN, GoldenRow
from rbtui.flows.mining.clone import Clone, open_clone
from rbtui.flows.mining.culprits.corrections import Hit
from rbtui.flows.mining.culprits.places import mended_places
from rbtui.flows.mining.culprits.ranking import Tracer
from rbtui.flows.mining.faults.clean import add_clean, clean_notes
from rbtui.flows.mining.faults.earlier import EarlierFaults
from rbtui.flows.mining.faults.real_prs import traced_route
from rbtui.flows.mining.faults.receipt import TracedRow, Tracing
from rbtui.flows.mining.faults.replay import replay_fault
from rbtui.flows.mining.faults.rows import Fault, FixFinder
from rbtui.flows.mining.faults.stored import (
    add_facts,
    add_to_sets,
    is_decided,
    on_route,
    pr_on,
    propose_on,
)
from rbtui.flows.mining.location import FaultPlace, fix_finding, hit_before
from rbtui.flows.mining.review import files_in
from rbtui.flows.prs.sets import check_set_name
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.reading import read_file
from rbtui.formats.mining.bug_tracker import Bug, read_bugs
from rbtui.repos import history as git
from rbtui.repos.prs.partial_clones import how_to_complete
from rbtui.repos.sources import find_source
from rbtui.store.mining import Mined

_CANDIDATES = 5
_VERSION = re.compile(r"(?i)\W*(?:\w+ +){0,3}\w*version\w*\W+v?\d+\.\d")
_NO_FIXES = (
    "No commit that changes code names a CVE or GHSA id, has a `Fixes: COMMIT` trailer, or reverts "
    "another. List the fixes in a file, or start from ordinary bug fixes with `rbtui golden mine`."
)


@dataclass(frozen=True, slots=True)
class TracePlan:
    """Without `fixes`, they are looked for in the commits' messages."""

    source: str
    fixes: Sequence[Path] = ()
    set_name: str | None = None
    clean: int = 0
    branch: str | None = None
    encoding: str | None = None


def trace(workspace: Workspace, plan: TracePlan) -> Flow[Tracing]:
    """Safe to repeat: it goes on where it stopped, and leaves what people decided as it is."""
    source = find_source(plan.source)
    if plan.set_name is not None:
        check_set_name(plan.set_name)
    bugs = [bug for path in plan.fixes for bug in _read_rows(path, plan.encoding)]
    with open_clone(workspace, source) as read:
        clone = yield from read(plan.branch, ())
        finder, done = FixFinder(clone), Tracing(plan.set_name or clone.set_name())
        faults = yield from finder.of_rows(bugs) if plan.fixes else finder.of_messages()
        fixes = [fix for fault in faults for fix in fault.fixes]
        # Their history holds every candidate, so that a person can take another without the clone.
        yield from clone.keep(*(fix.commit.sha for fix in fixes))
        if not workspace.store.sets.members(done.set_name):
            Mined(workspace.store.connection).forget_set(done.set_name)
        proposer, rows = _FaultProposer(clone, done.set_name), dict[int, TracedRow]()
        for count, fault in enumerate(faults):
            yield Progress("Tracing fixes", count, len(faults))
            if first := rows.get(id(fault)):
                row = replace(first, note=f"It is the same fault as {first.short_id}, further up.")
            else:
                row = rows[id(fault)] = yield from proposer.propose(fault)
            done.rows.append(replace(row, id=Fault(bugs[count]).id) if bugs else row)
        if plan.clean and done.pr_keys:
            done.clean_keys = yield from add_clean(clone, done.set_name, plan.clean, fixes)
            done.notes += clean_notes(len(done.clean_keys), plan.clean)
    if not faults:
        done.notes.append(_NO_FIXES)
    return done


def _read_rows(path: Path, encoding: str | None) -> list[Bug]:
    """In a folder of advisories each file is a row, so one that cannot be read is a bad row."""
    if not path.is_dir():
        return read_bugs(read_file(path), str(path), encoding)
    bugs = []
    for file in files_in([path]):
        try:
            bugs += read_bugs(read_file(file), str(file), encoding)
        except RbtuiError as error:
            problem = f"{error.cause} {error.remedy}"
            bugs.append(Bug("", "", None, (), (), True, place=file.name, problem=problem))
    if not bugs:
        raise RbtuiError(
            f"{path} holds no files.", "Name a list of fixes, or a folder of advisories."
        )
    return bugs


class _Option(NamedTuple):
    route: Route
    located: FaultPlace | None  # None if its diff does not show the fault
    is_sure: bool


class _FaultProposer:
    def __init__(self, clone: Clone, set_name: str) -> None:
        self._clone, self._set_name = clone, set_name
        self._workspace = clone.opened.workspace
        self._tracer = Tracer(clone.reader, clone.history)
        self._earlier = EarlierFaults(self._workspace, clone.template.nwo)

    def propose(self, fault: Fault) -> Flow[TracedRow]:
        row = TracedRow(fault.id, note=fault.note)
        if not fault.fixes:
            return replace(row, status=fault.status)
        earlier = self._earlier.claim(fault)
        source = (traced_source(earlier.finding) if earlier else None) or {}
        if earlier and earlier.entry.membership == "removed":
            if source.get("fixes") == fault.shas:
                how = f"`rbtui golden accept {earlier.finding.id[:ID_SHOWN]}`"
                note = f"Somebody discarded its proposal. {how} brings it back."
                return replace(row, status="discarded", note=note)
            earlier = None
        if earlier and source:
            changed = source.get("row") != self._row_digest(fault)
            if changed and is_decided(self._workspace, earlier):
                how = f"`rbtui golden edit {earlier.finding.id[:ID_SHOWN]}`"
                note = f"The row or the clone has changed since somebody decided on it: see {how}."
                row, changed = replace(row, note=note), False
            heads = {route.head for route in routes_of(earlier.finding) if route.head}
            if not changed and self._clone.mirror.commits_among(heads) == heads:  # a pack has one
                return replace(row, golden=self._kept(earlier), earlier=True)
        try:
            return (yield from self._traced(row, fault, earlier))
        except RbtuiError as error:
            if self._clone.mirror.whole:
                raise
            return self._code_missing(row, fault, error.cause)

    def _code_missing(self, row: TracedRow, fault: Fault, cause: str) -> TracedRow:
        remedy = how_to_complete(self._clone.opened.repository, fault.shas)
        return replace(row, status="code missing", note=f"{cause} {remedy}")

    def _traced(self, row: TracedRow, fault: Fault, earlier: GoldenRow | None) -> Flow[TracedRow]:
        clone, workspace = self._clone, self._workspace
        hits = [
            (place[0], hit_before(*place))
            for place in mended_places(clone.reader, fault.fixes, fault.report)
        ]
        hits = [(fix, hit) for fix, hit in hits if _can_hold_a_fault(hit)]
        if not hits:
            return self._without_place(row, fault)
        options = self._options(fault, [hit for _, hit in hits])
        before = (traced_source(earlier.finding) if earlier else None) or {}
        chosen = before.get("culprit", "") if before.get("chosen") else None
        route, located, is_sure = max(
            options, key=lambda one: (bool(one.located), one.route.commit == chosen, one.is_sure)
        )
        if located is None or not (is_sure or route.commit == chosen):
            note = "No diff could be made that shows its lines. Add it with `rbtui golden add`."
            return replace(row, status="not replayable", note=note)
        routes = [one.route for one in options if one.route.commit or one.located]
        yield from clone.keep(*(sha for one in routes for sha in (one.base, one.head) if sha))
        own = (fix for fix, hit in hits if hit.corrected.file == located.hit.corrected.file)
        fix = next(own, fault.fixes[0])
        [diff] = git.diffs_of(clone.reader, [fix.span])
        facts = {
            "fixes": fault.shas,
            "row": self._row_digest(fault),
            "routes": [one.stored() for one in routes],
        }
        finding = on_route(
            fix_finding(fix, diff, located, "", **facts), route, route.commit == chosen
        )
        pr = pr_on(workspace, clone.template, route)
        if earlier and is_decided(workspace, earlier):
            if before or earlier.pr.key == pr.key:
                return replace(row, golden=self._kept(earlier, finding), earlier=True)
            earlier = None  # mined on another PR, where a person has accepted it
        others = [e.finding for e in workspace.store.golden.stored(pr.key)]
        others = [one for one in others if bug_of(one).id not in ("", fault.bug.id)]
        # Two faults with one fix and one wording would get one id.
        if (finding.place, finding.message) in ((one.place, one.message) for one in others):
            finding = replace(finding, message=f"{finding.message} ({fault.id})")
        return replace(
            row, golden=propose_on(workspace, pr, route, finding, [self._set_name], earlier)
        )

    def _options(self, fault: Fault, hits: Sequence[Hit]) -> list[_Option]:
        """The likeliest culprit first, and the replay last."""
        clone = self._clone
        culprits = self._tracer.culprits(fault.fixes, fault.report, fault.named)[:_CANDIDATES]
        # If the row or the fix names its culprit, no other is sure.
        any_named = any(one.named for one in culprits)
        options = [
            _Option(route, located, one.is_strong and one.named == any_named)
            for one in culprits
            for route, located in [traced_route(clone, one)]
        ]
        route, located = replay_fault(clone, fault, hits) or (Route(), None)
        return [*options, _Option(route, located, True)]

    def _kept(self, earlier: GoldenRow, traced: Finding | None = None) -> GoldenRow:
        with self._workspace.store.transaction():
            add_to_sets(self._workspace, earlier.pr, "", [self._set_name])
            if traced and not traced_source(earlier.finding):
                return add_facts(self._workspace, earlier, traced)
        return earlier

    def _row_digest(self, fault: Fault) -> str:
        """Changes with whatever the proposal is made from."""
        bug, cut = (
            fault.bug._replace(commits=(), prs=(), place=""),
            self._clone.reader.shallow_commits(),
        )
        return digest(bug, fault.shas, fault.named, sorted(cut))[:16]

    def _without_place(self, row: TracedRow, fault: Fault) -> TracedRow:
        if None in git.counts_of(self._clone.reader, [fix.span for fix in fault.fixes]):
            return self._code_missing(row, fault, "The clone lacks its files.")
        note = (
            f"Its fix, {fault.shas[0][:ID_SHOWN]}, changes no old line of code: only tests, docs, "
            "versions or new files. Check the row's commit."
        )
        return replace(row, status="no code fixed", note=note)


def _can_hold_a_fault(hit: Hit) -> bool:
    """Advisories also list the commit of a release, or of a dependency's upgrade."""
    is_version = all(_VERSION.match(text) for _, text in hit.lines)
    path = hit.corrected.file.path
    return role_of(path) not in ("docs", "lockfile") and path != ".gitmodules" and not is_version
