"""The real PR, or failing that the commit, whose diff shows a fault."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rbtui.core.errors import RbtuiError
from rbtui.core.mining.merges import Commit, Merged
from rbtui.core.mining.routes import Route
from rbtui.flows.mining.choice import day_of, last_revision
from rbtui.flows.mining.clone import Clone
from rbtui.flows.mining.culprits.ranking import Culprit
from rbtui.flows.mining.location import FaultPlace, locate
from rbtui.flows.prs.code import PrCode
from rbtui.repos import history as git

LARGEST_PR = 10_000  # changed lines; a larger one is an import or a release, which nobody reviews


def code_of(clone: Clone, route: Route) -> PrCode:
    pr = replace(clone.template, base=route.base, head=route.head)
    return PrCode(clone.reader, pr, clone.reader.fork_point(route.base, route.head))


def traced_route(clone: Clone, culprit: Culprit) -> tuple[Route, FaultPlace | None]:
    commit = clone.commit(culprit.commit)
    assert commit is not None, "it was found in this clone"
    facts: dict[str, Any] = {
        "commit": commit.sha,
        "probability": round(float(culprit.probability), 4),
        "subject": commit.subject,
        "date": day_of(commit.committed).isoformat(),
        "evidence": "\n".join(culprit.evidence),
    }
    for revision in revisions_of(clone, commit) if culprit.hits else ():
        try:
            [files] = git.counts_of(clone.reader, [(revision.base, revision.head)])
            if not culprit.named and sum(file.lines for file in files or ()) > LARGEST_PR:
                continue
            located = locate(code_of(clone, revision), culprit.hits)
        except RbtuiError:  # the clone lacks some of its files or history
            continue
        if located:
            return revision._replace(**facts).at(located.span), located
    return Route()._replace(**facts), None


def revisions_of(clone: Clone, commit: Commit) -> Iterator[Route]:
    """Best first: its PR as the workspace has it, as it was reviewed, and the commit alone."""
    if not commit.parents:
        return
    alone = Merged(0, commit.parents[0], commit, commit.sha, commit.subject, commit.body)
    seen = set()
    for merged in filter(None, (clone.pr_of.get(commit.sha), alone)):
        for route in _revisions(clone, merged):
            if (route.base, route.head) not in seen:
                seen.add((route.base, route.head))
                yield route


def _revisions(clone: Clone, merged: Merged) -> Iterator[Route]:
    reader, prs = clone.reader, clone.opened.workspace.store.prs
    heads = dict.fromkeys([last_revision(reader, merged), merged.head])
    route = Route(landed=merged.landed.sha, title=merged.title, body=merged.body)
    for pr in clone.stored_revisions(merged, heads):
        if fork := reader.merge_base(pr.base, pr.head):
            yield route._replace(number=pr.number, base=fork, head=pr.head)
    for head in heads:
        base = reader.merge_base(merged.before, head)
        # A key names a head, so a stored PR with another base cannot be added a second time.
        if base and not any(pr.number == merged.number for pr in prs.with_head(head)):
            yield route._replace(number=merged.number, base=base, head=head)
