"""What each scan adds to the track record, kept between runs so that no old scan is read twice.

A summary is plain JSON, which is much the quickest to read, and holds no finding's text.
"""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

from rbtui.core.prs.scan_marks import first_id
from rbtui.core.records import PullRequest
from rbtui.core.triage.verdicts import CARRIED, first_uid
from rbtui.flows.prs.pr_cache import PrCache
from rbtui.flows.triage.history.decided_findings import bulk_actions, sightings
from rbtui.flows.workspace import Workspace

# When it was last said; the tool and rule; true, false or neither; the first uid of the verdict
# that says so, or "" if it was taken back; and the ids by which other scans know the finding.
Word: TypeAlias = tuple[str, str, str, bool | None, str, list[str]]


class ScanSummary(NamedTuple):
    """It does not depend on the standing rules."""

    words: list[Word]
    actions: dict[str, str]  # see `bulk_actions`
    undecided: list[tuple[str, str | None, str | None, int]]  # by tool, rule and file: how many


class ScanSummaries(PrCache):
    """Make it and use it inside one snapshot or transaction."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(ScanSummary, workspace)
        self._workspace = workspace
        self.scans = [pr for pr in workspace.store.prs.all() if pr.kind == "scan"]

    def of(self, pr: PullRequest) -> ScanSummary:
        if content := self.read(pr.key):
            return ScanSummary(*json.loads(content))
        summary = _summarise(self._workspace, pr)
        self.write(pr.key, json.dumps(summary).encode())
        return summary


def summarise_other_scans(workspace: Workspace, pr_key: str) -> None:
    """For a scan that opens no list. Else they would all wait for the next one that does."""
    with workspace.store.snapshot():
        summaries = ScanSummaries(workspace)
        for pr in summaries.scans:
            if pr.key != pr_key and not summaries.read(pr.key):
                summaries.of(pr)


@contextmanager
def keeping_summaries(workspace: Workspace) -> Iterator[None]:
    """Around a change of standing rules, in its transaction: that gives every scan a new stamp."""
    summaries = ScanSummaries(workspace)
    contents = {pr.key: content for pr in summaries.scans if (content := summaries.read(pr.key))}
    yield
    for key, content in contents.items():
        summaries.write(key, content)


def _summarise(workspace: Workspace, pr: PullRequest) -> ScanSummary:
    history = workspace.store.decisions.of_pr(pr.key)
    origins = workspace.store.decisions.first_origins(history)
    words: list[Word] = []
    undecided: Counter[tuple[str, str | None, str | None]] = Counter()
    for one, said in sightings(workspace, pr, history, {}):
        finding, first = one.finding, first_id(one.finding)
        if not one.verdicts.by_a_person(finding.id):
            undecided[one.tool, finding.rule, finding.file] += 1
        # A copy adds nothing to its original, unless nothing else ties its finding to that one.
        only_copies = all(v.origin == CARRIED != origins[v.uid] for v in said)
        if said and not (only_copies and first != finding.id):
            uid = first_uid(one.deciding.uid) if one.deciding and not one.by_rule else ""
            names = [first, *(first_uid(verdict.uid) for verdict in said)]
            words.append((said[-1].created_at, one.tool, finding.rule or "", one.true, uid, names))
    counts = [(*kind, count) for kind, count in undecided.items()]
    return ScanSummary(words, bulk_actions(history), counts)
