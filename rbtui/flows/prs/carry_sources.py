"""Which earlier verdicts need following, so that a scan does not slow down as scans add up."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from rbtui.core.records import Finding, PullRequest, Review, claim_of
from rbtui.flows.prs.code import PrCode
from rbtui.flows.workspace import Workspace


class ScanBefore(NamedTuple):
    """A branch's last scan. It has taken the workspace's first `verdicts_seen` verdicts."""

    key: str
    reviews: Sequence[Review]
    edited: Collection[str | None]  # paths, since then
    verdicts_seen: int


class CarrySources(NamedTuple):
    uids: dict[str, set[str]]  # of the verdicts to follow, by their PR's key
    # Then and now. Following verdicts to these would only give what the scan before holds.
    unchanged: list[tuple[Finding, Finding]]


def carry_sources(
    workspace: Workspace,
    code: PrCode,
    others: Sequence[PullRequest],
    reviews: Sequence[Review],
    before: ScanBefore | None,
) -> CarrySources:
    """A verdict is about the code that its author saw, so a copy carries only if that is gone."""
    pr, now = code.pr, _by_file(reviews)
    originals = workspace.store.decisions.originals([one.key for one in (pr, *others)])
    present = set(code.paths()) if originals and pr.kind == "scan" else set()
    unchanged: list[tuple[Finding, Finding]] = []
    changed = set(now)
    if before:
        then, seen = _by_file(before.reviews), before.verdicts_seen
        missed = {path for key, _, number, path in originals if number > seen and key != before.key}
        # A file that is missing may have been renamed to any other.
        for path in now if missed <= present else ():
            untouched = path and path not in before.edited and path not in missed
            if untouched and _said(then[path]) == _said(now[path]):
                pairs = zip(then[path], now[path], strict=True)
                unchanged += ((old, new) for (_, old), (_, new) in pairs)
                changed.remove(path)
    uids = defaultdict(set)
    for key, uid, _, path in originals:
        if path in changed or pr.kind != "scan" or (changed and path not in present):
            uids[key].add(uid)
    return CarrySources(uids, unchanged)


def _by_file(reviews: Iterable[Review]) -> defaultdict[str | None, list[tuple[str, Finding]]]:
    """Each finding with its agent."""
    files = defaultdict(list)
    for review in reviews:
        for finding in review.findings:
            files[finding.file].append((review.run.agent, finding))
    return files


def _said(findings: Iterable[tuple[str, Finding]]) -> list[object]:
    return [(agent, claim_of(finding)) for agent, finding in findings]
