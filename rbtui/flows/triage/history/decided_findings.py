"""What people decided over all scans. A finding that was carried from scan to scan is one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from rbtui.core.records import Finding, PullRequest
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.query import tool_name
from rbtui.core.triage.verdicts import BULK, BY_RULE, DECIDING_KINDS, Verdict, first_uid
from rbtui.flows.workspace import Workspace

_TICK = timedelta(microseconds=1)  # between the verdicts of one action


class Sighting(NamedTuple):
    """A finding in one scan, and what stands on it there."""

    pr: PullRequest
    tool: str
    finding: Finding
    verdicts: CurrentVerdicts
    true: bool | None  # fixed is true; won't fix alone is neither
    deciding: Verdict | None  # the verdict that says so, or else "won't fix"
    action: str  # names the bulk verdict or standing rule that it came from; empty for a look

    @property
    def by_rule(self) -> bool:
        return self.deciding is not None and self.deciding.origin == BY_RULE


class DecidedFinding(NamedTuple):
    last_word: Sighting  # where a person last said, or took back, something about it
    sightings: list[Sighting]  # oldest scan first


def decided_findings(workspace: Workspace) -> list[DecidedFinding]:
    store = workspace.store
    with store.snapshot():
        scans = [pr for pr in store.prs.all() if pr.kind == "scan"]
        histories = {pr.key: store.decisions.of_pr(pr.key) for pr in scans}
        actions = bulk_actions(verdict for own in histories.values() for verdict in own)
        seen: list[tuple[Sighting, str]] = []
        sharing: dict[tuple[str, str], list[int]] = defaultdict(list)
        for pr in scans:
            for sighting, history in sightings(workspace, pr, histories[pr.key], actions):
                if history or sighting.deciding:
                    for verdict in history:
                        sharing[sighting.tool, first_uid(verdict.uid)].append(len(seen))
                    seen.append((sighting, history[-1].created_at if history else ""))
    found = []
    for places in joined(len(seen), sharing.values()):
        last_word = seen[max(places, key=lambda place: (seen[place][1], place))][0]
        if last_word.deciding:
            found.append(DecidedFinding(last_word, [seen[place][0] for place in places]))
    return _once_for_each_rule(found)


def _once_for_each_rule(found: list[DecidedFinding]) -> list[DecidedFinding]:
    """A standing rule meets the same findings in scan after scan, so only its largest counts."""
    ruled = [one.last_word for one in found if one.last_word.by_rule]
    sizes = Counter((one.action, one.tool, one.finding.rule, one.pr.key) for one in ruled)
    largest = {key[:-1]: key[-1] for key, _ in reversed(sizes.most_common())}
    return [
        one
        for one in found
        if not (said := one.last_word).by_rule
        or largest[said.action, said.tool, said.finding.rule] == said.pr.key
    ]


def bulk_actions(history: Iterable[Verdict]) -> dict[str, str]:
    """For each bulk verdict's uid, that of the first of its action."""
    actions, first, last = {}, "", None
    for verdict in (one for one in history if one.origin == BULK):
        moment = datetime.fromisoformat(verdict.created_at)
        if last is None or moment - last != _TICK:
            first = verdict.uid
        actions[first_uid(verdict.uid)], last = first, moment
    return actions


def _by_finding(history: list[Verdict], verdicts: CurrentVerdicts) -> dict[str, list[Verdict]]:
    """The verdicts that decide each finding, and their retractions, oldest first."""
    deciding = {one.uid: one for one in history if one.change.kind in DECIDING_KINDS}
    said = defaultdict(list)
    for verdict in history:
        undoes = verdict.change.kind == "retraction"
        if about := deciding.get(str(verdict.change.value) if undoes else verdict.uid):
            for finding_id in verdicts.holds_for(about):
                said[finding_id].append(verdict)
    return said


def sightings(
    workspace: Workspace, pr: PullRequest, history: list[Verdict], actions: Mapping[str, str]
) -> Iterator[tuple[Sighting, list[Verdict]]]:
    """Each finding of a scan, with the part of the scan's `history` that decides it."""
    verdicts = workspace.store.decisions.current(pr.key, history)
    said = _by_finding(history, verdicts)
    for review in workspace.store.reviews.of_pr(pr.key):
        tool = tool_name(review.run.agent)
        for finding in review.findings:
            true, deciding = _truth(finding.id, verdicts)
            first = first_uid(deciding.uid) if deciding else ""
            action = first if deciding and deciding.origin == BY_RULE else actions.get(first, "")
            sighting = Sighting(pr, tool, finding, verdicts, true, deciding, action)
            yield sighting, said.get(finding.id, [])


def _truth(finding_id: str, verdicts: CurrentVerdicts) -> tuple[bool | None, Verdict | None]:
    valid, resolution = verdicts.get("valid", finding_id), verdicts.get("resolution", finding_id)
    if valid:
        return (None, None) if valid.disputed else (bool(valid.value), valid.verdicts[-1])
    if resolution and resolution.value in ("fixed", "wont_fix"):
        return resolution.value == "fixed" or None, resolution.verdicts[-1]
    return None, None


def joined(size: int, together: Iterable[list[int]]) -> list[list[int]]:
    """The numbers below `size` in rising groups, such that each list lies within one."""
    group_of = [[number] for number in range(size)]
    for first, *others in together:
        for other in others:
            if (ours := group_of[first]) is not (theirs := group_of[other]):
                ours += theirs
                for number in theirs:
                    group_of[number] = ours
    return [sorted(group) for number, group in enumerate(group_of) if group[0] == number]
