"""A benchmark out of daily triage: one PR for each change that was scanned and decided."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from rbtui.core.errors import RbtuiError
from rbtui.core.labels import Label
from rbtui.core.progress import Flow, Progress
from rbtui.core.prs.names import UNCOMMITTED
from rbtui.core.prs.scan_marks import is_not_rechecked
from rbtui.core.records import Finding, PullRequest, RunKey, claim_of, digest, make_pr_key
from rbtui.core.secrets.flagged_messages import concern
from rbtui.core.text import counted
from rbtui.flows.prs.carry_links import links_between
from rbtui.flows.prs.code import PrCode, open_code
from rbtui.flows.prs.placement.limit import Limit, Located
from rbtui.flows.prs.sets import check_set_name
from rbtui.flows.scoring.cases import golden_entries
from rbtui.flows.triage.history.decided_findings import (
    DecidedFinding,
    Sighting,
    decided_findings,
    joined,
)
from rbtui.flows.triage.queue import Member
from rbtui.flows.triage.same_issue import scan_issues
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.items import ParsedFinding
from rbtui.store.findings.texts import finding_texts

_OFFERED = "triage_sets"  # a setting: for each set, the PRs that were ever put in it
_SAME_CHANGE = 0.5  # of the lines that either of two scans' diffs adds
_ELSEWHERE = "on another revision of their change"
_OUTSIDE = "outside the change, where a reviewer need not look"
_NO_CODE = "on scans whose code the workspace lacks"
_RULED = "decided by a standing rule, which nobody looked at"
_BULK = "decided in bulk"
_WONT_FIX = "marked won't fix, but neither true nor false"
_DUPLICATE = "marked as duplicates"

# A decided finding, by its number, as one revision shows it.
_Shown: TypeAlias = dict[int, tuple[str, Finding]]  # its tool and the finding


@dataclass(slots=True)
class _Revision:
    """One state of the code. Each tool may have scanned it separately."""

    code: PrCode
    scans: list[PullRequest] = field(default_factory=list)
    shown: _Shown = field(default_factory=dict)

    @property
    def pr(self) -> PullRequest:
        """It has a key of its own, so that it never takes a real PR's golden findings."""
        scan = self.scans[0]
        key = make_pr_key(f"{scan.nwo}/decided-{digest(scan.base)[:6]}", 0, scan.head)
        return replace(scan, key=key, kind="real")


class TriagedPr(NamedTuple):
    pr: PullRequest
    scan_count: int
    golden: list[Finding]
    changed: bool
    secrets: list[Finding]  # what its scans flagged as such, whatever was decided


@dataclass(slots=True)
class TriageSet:
    name: str
    prs: list[TriagedPr] = field(default_factory=list)
    tools: set[str] = field(default_factory=set)
    left_out: Counter[str] = field(default_factory=Counter)

    def lines(self) -> list[str]:
        valid = [finding.label.valid for one in self.prs for finding in one.golden]
        scans = counted(sum(one.scan_count for one in self.prs), "scan")
        changed = sum(one.changed for one in self.prs)
        lines = [
            f"Set {self.name}: {counted(len(self.prs), 'PR')} from {scans}, with "
            f"{valid.count(True):,} true and {valid.count(False):,} known false golden findings.",
            f"New or changed: {counted(changed, 'PR')}." if changed else "Nothing has changed.",
        ]
        lines += [f"Left out: {size:,} {why}." for why, size in self.left_out.items() if size]
        if self.tools:
            lines.append(
                f"{', '.join(sorted(self.tools))} supplied these findings, and so "
                f"{'have' if len(self.tools) > 1 else 'has'} an advantage on this set: what only "
                "another reviewer finds is not golden."
            )
        if uncommitted := sum(one.pr.title.endswith(UNCOMMITTED) for one in self.prs):
            lines.append(
                f"With uncommitted and untracked files: {counted(uncommitted, 'PR')}. A pack takes "
                f"those only with --set {self.name} or --scans."
            )
        return lines


def set_from_triage(workspace: Workspace, name: str, bulk: bool = True) -> Flow[TriageSet]:
    """Make or update the set. People's edits of its golden findings are verdicts, and stay."""
    check_set_name(name)
    result, decided = TriageSet(name), []
    for one in decided_findings(workspace):
        if why := _why_not_golden(one.last_word, bulk):
            result.left_out[why] += 1
        else:
            decided.append(one)
    revisions = _revisions(workspace, decided, result.left_out)
    changes, used = _changes(revisions), set[int]()
    for done, change in enumerate(changes):
        yield Progress("Choosing a revision of each change", done, len(changes))
        chosen, shown = _choose(workspace, change, decided)
        in_change = _in_the_change(chosen.code, shown)
        result.left_out[_OUTSIDE] += len(shown.keys() - in_change.keys() - used)
        used |= shown.keys()
        if golden := _golden(workspace, chosen.pr, in_change, decided):
            scan_count = sum(len(revision.scans) for revision in change)
            secrets = _flagged_secrets(workspace, chosen.scans)
            result.prs.append(TriagedPr(chosen.pr, scan_count, golden, False, secrets))
            result.tools |= {tool for tool, _ in in_change.values()}
    result.left_out[_ELSEWHERE] = len({n for one in revisions for n in one.shown} - used)
    if not result.prs and name not in workspace.store.settings.get(_OFFERED, {}):
        left_out = "; ".join(f"{n:,} {why}" for why, n in result.left_out.items() if n)
        raise RbtuiError(
            "No scan has a finding that could be golden."
            + (f" Left out: {left_out}." if left_out else ""),
            "Mark findings on a branch's changes true, false or fixed in `rbtui triage` first.",
        )
    _store(workspace, result)
    return result


def _why_not_golden(said: Sighting, bulk: bool) -> str:
    if said.by_rule:
        return _RULED
    if said.true is None:
        return _WONT_FIX
    if said.verdicts.value("duplicate", said.finding.id):
        return _DUPLICATE
    return _BULK if said.action and not bulk else ""


def _revisions(
    workspace: Workspace, decided: Sequence[DecidedFinding], left_out: Counter[str]
) -> list[_Revision]:
    """Oldest first, also those on which nothing was decided, if a later scan may speak for them."""
    branches = {_branch(one.pr) for finding in decided for one in finding.sightings}
    keys = {one.pr.key for finding in decided for one in finding.sightings}
    found: dict[tuple[str, str, str], _Revision] = {}
    of_scan = {}
    for scan in workspace.store.prs.all():
        if scan.kind == "scan" and (scan.key in keys or _branch(scan) in branches):
            state = scan.nwo, scan.base, scan.head
            if state not in found and (code := open_code(workspace, scan)):
                found[state] = _Revision(code)
            if state in found:
                of_scan[scan.key] = found[state]
                found[state].scans.append(scan)
    for number, finding in enumerate(decided):
        with_code = [one for one in finding.sightings if one.pr.key in of_scan]
        left_out[_NO_CODE] += not with_code
        for one in with_code:
            if not is_not_rechecked(one.finding):  # else that code may no longer have it
                of_scan[one.pr.key].shown.setdefault(number, (one.tool, one.finding))
    return list(found.values())


def _branch(scan: PullRequest) -> tuple[str, str, str]:
    return scan.nwo, scan.title.removesuffix(UNCOMMITTED), scan.base


def _changes(revisions: Sequence[_Revision]) -> list[list[_Revision]]:
    """Revisions of one branch on one base, or with much the same diff, as after a rebase."""
    on_branch: dict[object, list[int]] = defaultdict(list)
    adding: dict[object, list[int]] = defaultdict(list)
    sizes, alike = [], []
    for number, revision in enumerate(revisions):
        for scan in revision.scans:
            on_branch[_branch(scan)].append(number)
        added = {
            (revision.code.pr.nwo, file.path, line.text.strip())
            for file in revision.code.diff()
            for hunk in file.hunks
            for line in hunk.lines
            if line.kind == "+" and line.text.strip()
        }
        sizes.append(len(added))
        for other, shared in Counter(n for line in added for n in adding[line]).items():
            if shared > _SAME_CHANGE * max(len(added), sizes[other]):
                alike.append([other, number])
        for line in added:
            adding[line].append(number)
    groups = joined(len(revisions), [*on_branch.values(), *alike])
    return [[revisions[number] for number in group] for group in groups]


def _choose(
    workspace: Workspace, change: Sequence[_Revision], decided: Sequence[DecidedFinding]
) -> tuple[_Revision, _Shown]:
    """The revision that shows most true findings. One that is a PR already stays, for its runs."""

    def worth(shown: _Shown) -> tuple[int, int]:
        return sum(bool(decided[number].last_word.true) for number in shown), len(shown)

    choices = [one for one in change if workspace.store.prs.get(one.pr.key)]
    if not choices:  # following findings takes git, so not every revision is tried
        best = max(change, key=lambda one: worth(one.shown))
        first = next((one for one in change if worth(one.shown)[0]), best)
        choices = [one for one in change if one is best or one is first or one is change[0]]
    tried = ((one, _with_later_verdicts(workspace, one, change)) for one in choices)
    return max(tried, key=lambda pair: worth(pair[1]))


def _with_later_verdicts(
    workspace: Workspace, revision: _Revision, change: Sequence[_Revision]
) -> _Shown:
    """Also its findings that were decided on another revision, wherever a verdict would carry."""
    shown, of_pr = dict(revision.shown), workspace.store.reviews.of_pr
    reviews = [review for scan in revision.scans for review in of_pr(scan.key)]
    taken = {(tool, claim_of(finding)) for tool, finding in shown.values()}
    for other in change:
        wanted = {f.id: (n, tool) for n, (tool, f) in other.shown.items() if n not in shown}
        for scan in other.scans if wanted else ():
            links = links_between(workspace, scan, of_pr(scan.key), revision.code, reviews, wanted)
            for earlier, later, difference in links:
                number, tool = wanted.get(earlier.id, (None, ""))
                usable = not (difference or is_not_rechecked(later))
                if number is not None and usable and (tool, claim_of(later)) not in taken:
                    shown.setdefault(number, (tool, later))
    return shown


def _in_the_change(code: PrCode, shown: _Shown) -> _Shown:
    """A run limits a scanner's alarms to the change, so no run could catch one outside it."""
    limit, changed = Limit(code, "", []), {file.path for file in code.diff()}

    def is_inside(finding: Finding) -> bool:
        if finding.rule and finding.file:
            return limit.by_itself(Located(ParsedFinding(finding), finding, [finding.file]))
        return not finding.file or finding.file in changed

    return {number: one for number, one in shown.items() if is_inside(one[1])}


def _golden(
    workspace: Workspace, pr: PullRequest, shown: _Shown, decided: Sequence[DecidedFinding]
) -> list[Finding]:
    """One for each issue, in the words that it had last time, since edits rest on those."""
    members = [Member(RunKey(tool), finding) for tool, finding in shown.values()]
    issues = scan_issues(pr, members)
    known = set(map(claim_of, workspace.store.golden.imported(pr.key)))
    groups: dict[object, list[Finding]] = defaultdict(list)
    for number, (tool, finding) in sorted(shown.items()):
        said = decided[number].last_word
        groups[issues[finding.id], said.true].append(_as_golden(tool, finding, said))
    leads = (max(group, key=lambda one: claim_of(one) in known) for group in groups.values())
    return sorted(leads, key=lambda f: (f.file or "", f.start_line or 0, f.message, f.rule or ""))


def _as_golden(tool: str, finding: Finding, said: Sighting) -> Finding:
    """A golden label scores, so a tool's claim of severity does not become one."""
    assert said.deciding is not None
    label = replace(said.verdicts.relabel(said.finding.id, Label()), valid=said.true)
    source = {"type": "triage", "agent": tool, "by": said.deciding.author}
    if said.action:
        source["bulk"] = "yes"
    return replace(finding, id="", producer=f"agent:{tool}", label=label, source=source)


def _flagged_secrets(workspace: Workspace, scans: Iterable[PullRequest]) -> list[Finding]:
    texts = (text for scan in scans for text in finding_texts(workspace.store.connection, scan.key))
    return [
        Finding(message, file, start, end, tool, rule=rule, cwe=cwe)
        for file, start, end, message, tool, rule, cwe in dict.fromkeys(texts)
        if concern(message, tool, rule, cwe)
    ]


def _store(workspace: Workspace, result: TriageSet) -> None:
    """A PR that a person took out of the set stays out. One with nothing left goes."""
    store, name = workspace.store, result.name
    with store.transaction():
        offered: Mapping[str, list[str]] = store.settings.get(_OFFERED, {})
        before = offered.get(name, []) if name in store.sets.names() else []
        for place, one in enumerate(result.prs):
            store.prs.save(one.pr)
            result.prs[place] = one._replace(changed=_replace(workspace, one.pr.key, one.golden))
            # Never scored. They tell a report what to mask, also where a pack has no scans.
            store.golden.add(one.pr.key, one.secrets, "removed", workspace.author, "")
        keys = [one.pr.key for one in result.prs]
        store.sets.add(name, [key for key in keys if key not in before])
        emptied = [key for key in before if key not in keys and _empty(workspace, key)]
        store.sets.remove(name, emptied)
        listed = [key for key in dict.fromkeys([*before, *keys]) if key not in emptied]
        store.settings.set(_OFFERED, {**offered, name: listed})
        members = set(store.sets.members(name))
    result.prs = [one for one in result.prs if one.pr.key in members]


def _replace(workspace: Workspace, pr_key: str, golden: Iterable[Finding]) -> bool:
    summary = "Taken from the verdicts on its scans"
    return workspace.store.golden.replace(pr_key, golden, workspace.author, summary)


def _empty(workspace: Workspace, pr_key: str) -> bool:
    """Withdraw what its verdicts gave. True unless people have added findings of their own."""
    _replace(workspace, pr_key, [])
    return all(entry.membership == "removed" for entry in golden_entries(workspace, pr_key))
