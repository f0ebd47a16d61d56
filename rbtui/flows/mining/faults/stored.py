"""Faults in the workspace: putting one on a PR, finding it again, and moving it to another."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from rbtui.core.errors import RbtuiError
from rbtui.core.golden import proposals
from rbtui.core.labels import Label
from rbtui.core.mining.routes import REPLAYED, Route, routes_of, taken_route, traced_source
from rbtui.core.records import Finding, PullRequest, make_pr_key
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.golden.edit import ID_SHOWN, GoldenRow, rows_of
from rbtui.flows.prs.code import measured, open_code
from rbtui.flows.triage.verdicts import FindingChanged, label_changes, record
from rbtui.flows.workspace import Workspace
from rbtui.store.mining import Mined

_SHORTEST_SHA = 4


def pr_on(workspace: Workspace, like: PullRequest, route: Route) -> PullRequest:
    """The route's PR in the repository of `like`: the stored one, or a new record."""
    key = make_pr_key(like.nwo, route.number, route.head)
    pr = workspace.store.prs.get(key) or PullRequest(
        *(key, like.repo, like.nwo, route.number, route.base, route.head, route.title, route.body),
        kind="real" if route.commit or route.landed else "replayed",
    )
    if (code := open_code(workspace, pr)) is None:
        raise RbtuiError(
            f"The workspace lacks the code of {key}.",
            "Run `rbtui golden trace` again with the same fixes, on a whole clone.",
        )
    return measured(pr, code, recount=False)


def add_to_sets(workspace: Workspace, pr: PullRequest, landed: str, names: Iterable[str]) -> None:
    """Store the PR. It stays out of a set that a person took it out of."""
    store, mined = workspace.store, Mined(workspace.store.connection)
    store.prs.save(pr)
    store.golden.mark_reviewed(pr.key)
    for name in set(names) - set(mined.sets_of(pr.key)):
        mined.record(name, pr.key, landed, mined.last_commit(pr.key) or pr.head)
        store.sets.add(name, [pr.key])


def on_route(finding: Finding, route: Route, chosen: bool) -> Finding:
    """`chosen`: by a person. Its other sources are about its PR, and stay behind."""
    place: dict[str, Any] = {
        name: getattr(route, name) for name in ("file", "start_line", "end_line")
    }
    source = {**(traced_source(finding) or {}), **place, "culprit": route.commit, "chosen": chosen}
    if finding.id:
        source.pop("also_at", None)  # they are lines of the PR that it leaves
    moved = replace(finding, id="", source={}, label=replace(finding.label, valid=None), **place)
    return proposals.with_sources(moved, [source])


def is_decided(workspace: Workspace, row: GoldenRow) -> bool:
    if (traced_source(row.finding) or {}).get("decided"):
        return True
    verdicts = workspace.store.decisions.of_pr(row.pr.key)
    return row.entry.membership != "proposed" or any(
        row.finding.id in (one.change.subject, one.change.other) for one in verdicts
    )


def propose_on(
    workspace: Workspace,
    pr: PullRequest,
    route: Route,
    finding: Finding,
    sets: Sequence[str],
    earlier: GoldenRow | None,
) -> GoldenRow:
    """Propose the finding in place of `earlier`, whose PR leaves its sets unless it has others."""
    store, mined = workspace.store, Mined(workspace.store.connection)
    with store.transaction():
        store.prs.save(pr)
        if earlier:
            sets = [*sets, *mined.sets_of(earlier.pr.key)]
            _withdraw(workspace, earlier, pr)
        add_to_sets(workspace, pr, route.landed, sets)
        summary = f"Proposed 1 finding, {route.name} from its fix"
        [new] = store.golden.add(pr.key, [finding], "proposed", workspace.author, summary)
        if _row(workspace, pr, new.id).entry.membership == "removed":  # it was moved away before
            record(workspace, pr.key, [NewVerdict("membership", new.id, "proposed")], "route")
        mined.set_source(new.id, new.source)
        return _row(workspace, pr, new.id)


def add_facts(workspace: Workspace, row: GoldenRow, traced: Finding) -> GoldenRow:
    """A mined finding that a person decided on keeps its words, and gains what it lacks."""
    mined, own = Mined(workspace.store.connection), row.finding.label
    grown = proposals.merged([row.finding, traced])
    mined.set_source(grown.id, grown.source)
    mined.set_cwe(grown.id, grown.cwe)
    lacking = Label(
        severity=None if own.severity else grown.label.severity,
        category=None if own.category else grown.label.category,
    )
    record(workspace, row.pr.key, label_changes([grown], lacking), "trace")
    return _row(workspace, row.pr, grown.id)


def _row(workspace: Workspace, pr: PullRequest, finding_id: str) -> GoldenRow:
    return next(row for row in rows_of(workspace, [pr.key]) if row.finding.id == finding_id)


def _withdraw(workspace: Workspace, row: GoldenRow, successor: PullRequest) -> None:
    store, mined, key = workspace.store, Mined(workspace.store.connection), row.pr.key
    if is_decided(workspace, row):
        change = NewVerdict(
            "membership", row.finding.id, "removed", reason=f"now on {successor.key}"
        )
        record(workspace, key, [change], "route")
    else:
        mined.withdraw_proposal(row.finding.id)
    if key == successor.key or rows_of(workspace, [key], "proposed", "accepted"):
        return
    for name in mined.sets_of(key):
        store.sets.swap(name, key, successor.key)
    mined.forget(key)
    if mined.is_untouched(key) and not any(
        key in store.sets.members(n) for n in store.sets.names()
    ):
        mined.withdraw(key)


def find_route(row: GoldenRow, name: str) -> Route:
    """By the start of its commit, or `replay`."""
    routes, name = routes_of(row.finding), name.strip().lower()
    if not routes:
        raise RbtuiError(
            f"{row.finding.id[:ID_SHOWN]} was not traced from a fix.",
            "Only the findings of `rbtui golden trace` have candidates.",
        )
    if name in ("replay", REPLAYED):
        found = [route for route in routes if not route.commit]
    else:
        found = [r for r in routes if len(name) >= _SHORTEST_SHA and r.commit.startswith(name)]
    if len(found) != 1:
        choices = ", ".join(route.commit[:ID_SHOWN] or "replay" for route in routes if route.head)
        raise RbtuiError(f"{name!r} is none of its candidates.", f"Name one of: {choices}.")
    return found[0]


def next_route(row: GoldenRow) -> Route:
    """The one after the route that it is on, round and round."""
    usable, taken = (
        [route for route in routes_of(row.finding) if route.head],
        taken_route(row.finding),
    )
    if not usable or usable == [taken]:
        raise RbtuiError(
            "No other PR shows this fault.",
            "Edit the finding's lines, or discard it and write it on the right PR.",
        )
    return usable[(usable.index(taken) + 1) % len(usable) if taken in usable else 0]


def take_route(workspace: Workspace, row: GoldenRow, route: Route) -> GoldenRow:
    """Move a finding to another candidate's PR, or to its replay, where it is proposed afresh."""
    if not route.head:
        raise RbtuiError(
            f"The diff of {route.commit[:ID_SHOWN]} does not hold the code that the fix mends.",
            "A reviewer could not see the fault there. Take another candidate, or the replay.",
        )
    if row.entry.membership == "removed":
        raise RbtuiError("This finding was discarded or replaced.", "Name one that is listed.")
    if route == taken_route(row.finding):
        return row
    pr = pr_on(workspace, row.pr, route)
    with workspace.store.transaction():
        if not workspace.store.prs.get(row.pr.key) or row not in rows_of(workspace, [row.pr.key]):
            raise FindingChanged(row.pr.key)
        finding = on_route(row.finding, route, chosen=True)
        if is_decided(workspace, row):  # its verdicts stay behind, but its edits go with it
            [source] = proposals.sources_of(finding)
            finding = proposals.with_sources(finding, [{**source, "decided": True}])
        return propose_on(workspace, pr, route, finding, (), row)
