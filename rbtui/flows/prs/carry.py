"""Carrying people's verdicts from a PR's other revisions to this one."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from rbtui.core.progress import Flow, Progress, finish
from rbtui.core.prs.lineage import Link
from rbtui.core.prs.scan_marks import FIRST, first_id
from rbtui.core.records import Finding, PullRequest, Review, make_pr_key
from rbtui.core.text import counted
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.triaged import status_of
from rbtui.core.triage.verdicts import BY_RULE, CARRIED, CLAIM_KINDS, NewVerdict, Verdict, first_uid
from rbtui.flows.prs.carry_links import LinkInEditedCode, links_between
from rbtui.flows.prs.carry_sources import ScanBefore, carry_sources
from rbtui.flows.prs.code import open_code
from rbtui.flows.workspace import Workspace

Suggestion: TypeAlias = dict[str, object]
SUGGESTED = "suggested"  # a key of a finding's source


class Carried(NamedTuple):
    """Counts of findings."""

    carried: int = 0
    suggested: int = 0

    @property
    def sentence(self) -> str:
        """Empty when there is nothing to say."""
        carried = f"Earlier verdicts carried to {counted(self.carried, 'finding')}."
        suggested = f"A verdict is suggested for {counted(self.suggested, 'similar finding')}."
        return " ".join(
            ([carried] if self.carried else []) + ([suggested] if self.suggested else [])
        )


def scan_key(nwo: str, scan: str, head: str) -> str:
    """The key of a branch opened for triage. Each scan has its own, so none replaces another."""
    return make_pr_key(f"{nwo}/triage-{scan[:6]}", 0, head)


def carry_verdicts(
    workspace: Workspace,
    pr: PullRequest,
    only: Collection[str] | None = None,
    before: ScanBefore | None = None,
) -> Flow[Carried]:
    """Give a PR's findings the verdicts that the same findings got in its other revisions.

    Call it after storing a review. It is quick when there are none, and safe to repeat. With
    `only`, just the verdicts on those findings are carried. `before` spares a scan most work.
    """
    store = workspace.store
    others = other_revisions(workspace, pr)[::-1]
    code = open_code(workspace, pr) if others else None
    if code is None:
        return Carried()
    reviews = store.reviews.of_pr(pr.key)
    wanted, unchanged = carry_sources(workspace, code, others, reviews, before)
    ours = store.decisions.of_pr(pr.key)
    firsts: dict[str, dict[str, str]] = defaultdict(dict)  # uids, by first uid and subject
    for verdict in (one for one in ours if one.origin != CARRIED):
        firsts[first_uid(verdict.uid)][verdict.change.subject] = verdict.uid
    copies: list[Verdict] = []
    suggestions = {new.id: old.source.get(SUGGESTED) for old, new in unchanged}
    first_ids: dict[str, str] = {}
    for done, other in enumerate(others):
        is_before = before is not None and other.key == before.key
        if not (is_before or other.key in wanted):
            continue
        yield Progress("Carrying verdicts", done, len(others))
        theirs = list(filter(_may_carry, store.decisions.of_pr(other.key)))
        given = [verdict for verdict in theirs if verdict.uid in wanted.get(other.key, ())]
        verdicts = store.decisions.current(other.key, theirs)
        if is_before:
            held = _by_finding(theirs, verdicts, None)
            for old, new in unchanged:
                copies += _copies(held.get(old.id, []), pr, new, firsts)
        copies += _undone_copies(given, ours)
        if not (said := _by_finding(given, verdicts, only)):
            continue
        earlier = before.reviews if before and is_before else store.reviews.of_pr(other.key)
        links = links_between(workspace, other, earlier, code, reviews, said.keys())
        agent_of = {f.id: one.run.agent for one in (*earlier, *reviews) for f in one.findings}
        own = []
        for link in links:
            if pr.kind == "scan" or agent_of[link.earlier.id] == agent_of[link.later.id]:
                own.append(link)
            elif not link.difference:
                copies += _copies(_on_claims(said.get(link.earlier.id, [])), pr, link.later, firsts)
        continued = {link.earlier.id for link in own}
        for link in (link for link in own if link.earlier.id in said):
            history, why = [] if link.difference else said[link.earlier.id], link.difference
            same_tool = agent_of[link.earlier.id] == agent_of[link.later.id]
            if pr.kind == "scan" and same_tool and (isinstance(link, LinkInEditedCode) or not why):
                first_ids.setdefault(link.later.id, first_id(link.earlier))
            repeated = _repeated(other, link.earlier, earlier, verdicts)
            if not why and repeated and repeated.id not in continued:
                history = [d for d in history if d.change.kind != "duplicate"]
                why = "the finding that it repeated is gone"
            copies += _copies(history, pr, link.later, firsts)
            if not suggestions.get(link.later.id):
                suggestions[link.later.id] = _suggestion(link, verdicts, why) if why else None
    return _save(workspace, pr, copies, suggestions, first_ids, others_stay=only is not None)


def carry_to_new_results(workspace: Workspace, keys: Iterable[str]) -> Flow[None]:
    """Call it when numbered PRs have gained findings, code or verdicts. All revisions take part."""
    wanted, prs = set(keys), workspace.store.prs.all()
    numbers = {(pr.nwo, pr.number) for pr in prs if pr.key in wanted and pr.number}
    for pr in revised(workspace, (pr for pr in prs if (pr.nwo, pr.number) in numbers)):
        carried = yield from carry_verdicts(workspace, pr)
        yield Progress("", notice=carried.sentence if pr.key in wanted else "")


def carry_new_verdicts(workspace: Workspace, pr_key: str, history: Iterable[Verdict]) -> None:
    """Call it on storing verdicts, so that no score depends on what arrived first."""
    if subjects := {verdict.change.subject for verdict in history if _may_carry(verdict)}:
        for other in scored_revisions(workspace, pr_key):
            finish(carry_verdicts(workspace, other, subjects))


def scored_revisions(workspace: Workspace, pr_key: str) -> list[PullRequest]:
    """The other PRs that a verdict on this one changes. A scan takes verdicts when it is opened."""
    pr = workspace.store.prs.get(pr_key)
    return other_revisions(workspace, pr) if pr and pr.number else []


def other_revisions(workspace: Workspace, pr: PullRequest) -> list[PullRequest]:
    """Scans of one repository count as one PR. Other PRs without a number have no revisions."""
    return [
        other
        for other in workspace.store.prs.revisions(pr)
        if other.key != pr.key and (pr.number or pr.kind == other.kind == "scan")
    ]


def revised(workspace: Workspace, prs: Iterable[PullRequest]) -> list[PullRequest]:
    """Those that may have another revision here, found without reading every PR for each."""
    revisions = Counter((pr.nwo, pr.number) for pr in workspace.store.prs.all())
    return [pr for pr in prs if revisions[pr.nwo, pr.number] > 1]


def _may_carry(verdict: Verdict) -> bool:
    """Links belong to one revision's golden set."""
    return verdict.change.kind not in ("link", "membership")


def _by_finding(
    history: list[Verdict], verdicts: CurrentVerdicts, only: Collection[str] | None
) -> dict[str, list[Verdict]]:
    """The verdicts that hold for each finding, whichever finding they were given on."""
    by_uid = {verdict.uid: verdict for verdict in history}
    said = defaultdict(list)
    for verdict in history:
        change = verdict.change
        if only is not None and change.subject not in only:
            continue
        about = by_uid.get(str(change.value), verdict) if change.kind == "retraction" else verdict
        for finding_id in verdicts.holds_for(about):
            said[finding_id].append(verdict)
    return said


def _on_claims(history: list[Verdict]) -> list[Verdict]:
    """Those that hold for another agent too, with their retractions."""
    uids = {verdict.uid for verdict in history if verdict.change.kind in CLAIM_KINDS}
    return [verdict for verdict in history if verdict.uid in uids or verdict.change.value in uids]


def _undone_copies(theirs: list[Verdict], ours: list[Verdict]) -> list[Verdict]:
    """A copy holds for its claim after its finding is gone, so an undo must reach it directly."""
    undone = {d.change.value: d for d in theirs if d.change.kind == "retraction"}
    return [
        replace(
            undo,
            uid=f"{undo.uid}.{copy.change.subject}",
            pr_key=copy.pr_key,
            change=NewVerdict("retraction", copy.change.subject, copy.uid),
            origin=CARRIED,
        )
        for copy in ours
        if copy.origin == CARRIED
        and (undo := undone.get(first_uid(copy.uid)))
        and undo.uid == first_uid(undo.uid)  # a person's own, and not made by placing again
    ]


def _copies(
    history: list[Verdict],
    pr: PullRequest,
    finding: Finding,
    firsts: Mapping[str, Mapping[str, str]],
) -> list[Verdict]:
    """A copy keeps its author and time, and its uid derives from the first verdict's.

    So copies that arrive by two routes are one, a later word still wins, and undo carries too.
    """

    def derived(uid: object) -> str:
        first = first_uid(str(uid))
        return firsts.get(first, {}).get(finding.id, f"{first}.{finding.id}")

    copies, resolved = [], False
    for verdict in history:
        change = verdict.change._replace(subject=finding.id)
        if change.kind == "retraction":
            change = change._replace(value=derived(change.value))
        elif (change.kind, change.value) == ("resolution", "fixed"):
            if not resolved:
                continue  # what is reported again was not fixed
            change = change._replace(value="open")  # yet it took back a "won't fix"
        resolved |= change.kind == "resolution"
        uid, settles = derived(verdict.uid), tuple(map(derived, verdict.settles))
        copies.append(
            replace(verdict.moved(change), uid=uid, pr_key=pr.key, origin=CARRIED, settles=settles)
        )
    return copies


def carried_copy(verdict: Verdict, pr_key: str, finding_id: str) -> Verdict:
    """For a caller that knows by itself which finding continues the verdict's own."""
    moved = verdict.moved(verdict.change._replace(subject=finding_id))
    uid = f"{first_uid(verdict.uid)}.{finding_id}"
    return replace(moved, uid=uid, pr_key=pr_key, origin=CARRIED, settles=())


def _repeated(
    pr: PullRequest, finding: Finding, reviews: Sequence[Review], verdicts: CurrentVerdicts
) -> Finding | None:
    """The finding that a duplicate repeats. Its mark does not say, so this takes the nearest."""
    if not verdicts.value("duplicate", finding.id):
        return None
    others = (
        other
        for review in reviews
        if pr.kind == "scan" or finding in review.findings
        for other in review.findings
        if other.file == finding.file and not verdicts.value("duplicate", other.id)
    )
    line = finding.start_line or 0
    return min(others, key=lambda other: abs((other.start_line or 0) - line), default=None)


def _suggestion(link: Link, verdicts: CurrentVerdicts, why: str) -> Suggestion | None:
    valid, status = verdicts.value("valid", link.earlier.id), status_of(link.earlier.id, verdicts)
    more = {"status": status} if status in ("duplicate", "wont_fix") else {}
    why = f"{link.earlier.place or 'It'} had this verdict before, but {why}."
    said = verdicts.about(link.earlier.id)
    by = dict.fromkeys(
        verdict.author
        for (kind, _), current in said.items()
        if kind in ("valid", "duplicate", "resolution")
        for verdict in current.verdicts
        if verdict.origin != BY_RULE  # each scan gets those from the rules that stand
    )
    facts: Suggestion = {"valid": valid, "why": why, "by": ", ".join(by), **more}
    return facts if by and (more or valid is not None) else None


def _save(
    workspace: Workspace,
    pr: PullRequest,
    copies: list[Verdict],
    suggestions: Mapping[str, Suggestion | None],
    first_ids: Mapping[str, str],
    others_stay: bool,
) -> Carried:
    """With `others_stay`, findings that `suggestions` does not name keep the ones they have."""
    store = workspace.store
    carried = suggested = 0
    with store.transaction():
        store.decisions.append(copies)
        verdicts = store.decisions.current(pr.key)
        changed = []
        for review in store.reviews.of_pr(pr.key):
            for finding in review.findings:
                said = (d for one in verdicts.about(finding.id).values() for d in one.verdicts)
                carried += any(verdict.origin == CARRIED for verdict in said)
                source = dict(finding.source)
                if finding.id in first_ids:  # as it was known on another branch
                    source.setdefault(FIRST, first_ids[finding.id])
                before = source.pop(SUGGESTED, None)
                suggestion = suggestions.get(finding.id, before if others_stay else None)
                if suggestion and status_of(finding.id, verdicts) == "unchecked":
                    source[SUGGESTED] = suggestion
                    suggested += 1
                if source != finding.source:
                    changed.append(replace(finding, source=source))
        store.reviews.save_sources(changed)
    return Carried(carried, suggested)
