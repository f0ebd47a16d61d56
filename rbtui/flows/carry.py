"""Carrying people's verdicts from a PR's other revisions to this one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from rbtui.core.decisions import Decision, Verdicts
from rbtui.core.line_map import LineMap
from rbtui.core.lineage import FilePair, Link, links_without_code
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding, PullRequest, Review, make_pr_key
from rbtui.core.text import counted
from rbtui.flows.code import PrCode, open_code
from rbtui.flows.workspace import Workspace


class Carried(NamedTuple):
    """Counts of findings."""

    carried: int = 0
    suggested: int = 0

    @property
    def sentence(self) -> str:
        """Empty when there is nothing to say."""
        carried = f"Earlier verdicts carried to {counted(self.carried, 'finding')}."
        suggested = f"A verdict is suggested for {counted(self.suggested, 'similar finding')}."
        return " ".join([carried] * bool(self.carried) + [suggested] * bool(self.suggested))


def scan_key(nwo: str, scan: str, head: str) -> str:
    """The key of a branch opened for triage. Each scan has its own, so none replaces another."""
    return make_pr_key(f"{nwo}/triage-{scan[:6]}", 0, head)


def carry_verdicts(workspace: Workspace, pr: PullRequest) -> Flow[Carried]:
    """Give a PR's findings the verdicts that the same findings got in its other revisions.

    Call it after storing a review. It is quick when there are none, and safe to repeat.
    """
    store = workspace.store
    others = [other for other in reversed(store.prs.all()) if _same_pr(pr, other)]
    code = open_code(workspace, pr) if others else None
    if code is None:
        return Carried()
    reviews = store.reviews.of_pr(pr.key)
    copies: list[Decision] = []
    suggestions: dict[str, dict[str, object]] = {}
    met: set[str] = set()
    for done, other in enumerate(others):
        yield Progress("Carrying verdicts", done, len(others))
        history = list(filter(_may_carry, store.decisions.of_pr(other.key)))
        # Verdicts pass from revision to revision, so each counts only in the last that has it.
        unmet = {d.change.subject for d in history if _first_uid(d.uid) not in met}
        met.update(_first_uid(decision.uid) for decision in history)
        if not unmet or not (earlier_code := open_code(workspace, other)):
            continue
        verdicts = Verdicts(history)
        by_subject = defaultdict(list)
        for decision in history:
            by_subject[decision.change.subject].append(decision)
        earlier = store.reviews.of_pr(other.key)
        for link in _links(earlier_code, code, earlier, reviews, unmet):
            valid = verdicts.value("valid", link.earlier.id)
            if not link.difference:
                copies += (_copy(d, pr, link.later) for d in by_subject[link.earlier.id])
            elif valid is not None:
                why = (
                    f"{link.earlier.place or 'It'} had this verdict before, but {link.difference}."
                )
                suggestions.setdefault(link.later.id, {"valid": valid, "why": why})
    return _save(workspace, pr, copies, suggestions)


def carry_to_new_results(workspace: Workspace, keys: Iterable[str]) -> Flow[None]:
    """Carry verdicts to each of these PRs, with a notice of what was carried."""
    wanted = set(keys)
    for pr in revised(workspace, (pr for pr in workspace.store.prs.all() if pr.key in wanted)):
        carried = yield from carry_verdicts(workspace, pr)
        yield Progress("", notice=carried.sentence)


def revised(workspace: Workspace, prs: Iterable[PullRequest]) -> list[PullRequest]:
    """Those that may have another revision here, found without reading every PR for each."""
    revisions = Counter((pr.nwo, pr.number) for pr in workspace.store.prs.all())
    return [pr for pr in prs if revisions[pr.nwo, pr.number] > 1]


def _same_pr(pr: PullRequest, other: PullRequest) -> bool:
    """Scans of one repository count as one PR. Other PRs without a number have no revisions."""
    if other.key == pr.key or (other.nwo, other.number) != (pr.nwo, pr.number):
        return False
    return pr.number != 0 or pr.kind == other.kind == "scan"


def _may_carry(decision: Decision) -> bool:
    """Links belong to one revision's golden set, and what is reported again was not fixed."""
    change = decision.change
    fixed = (change.kind, change.value) == ("resolution", "fixed")
    return change.kind not in ("link", "membership") and not fixed


def _first_uid(uid: str) -> str:
    return uid.partition(".")[0]


def _copy(decision: Decision, pr: PullRequest, finding: Finding) -> Decision:
    """The copy keeps its author and time, and its uid derives from the first decision's.

    So copies that arrive by two routes are one, a later word still wins, and undo carries too.
    """

    def derived(uid: object) -> str:
        return f"{_first_uid(str(uid))}.{finding.id}"

    change = decision.change._replace(subject=finding.id)
    if change.kind == "retraction":
        change = change._replace(value=derived(change.value))
    settles = tuple(map(derived, decision.settles))
    uid = derived(decision.uid)
    return replace(
        decision, uid=uid, pr_key=pr.key, change=change, origin="carried", settles=settles
    )


def _links(
    old: PrCode, new: PrCode, earlier: list[Review], later: list[Review], subjects: set[str]
) -> Iterator[Link]:
    """Links from the findings in `subjects`."""
    paths = {f.file for review in earlier for f in review.findings if f.id in subjects}
    arrivals = {finding.file for review in later for finding in review.findings}
    involved = [path for path in paths | arrivals if path]
    line_map = LineMap(new.mirror.changes(old.pr.head, new.pr.head, involved))
    afters = [(review, _by_file(review.findings)) for review in later]
    for before in earlier:
        for path, findings in _by_file(before.findings).items():
            new_path = line_map.path(path) if path else None
            if path not in paths or new_path not in arrivals or (path and not new_path):
                continue
            pair = _file_pair(old, new, path, line_map) if path else None
            for after, files in afters:
                # An agent's score must not depend on which other agents are loaded.
                if after.run.agent != before.run.agent and new.pr.kind != "scan":
                    continue
                successors = files.get(new_path, [])
                links = (
                    pair.links(findings, successors)
                    if pair
                    else links_without_code(findings, successors, old.pr.head == new.pr.head)
                )
                yield from (link for link in links if link.earlier.id in subjects)


def _file_pair(old: PrCode, new: PrCode, path: str, line_map: LineMap) -> FilePair | None:
    old_text, new_text = old.new_text(path), new.new_text(line_map.path(path) or path)
    if old_text is None or new_text is None:
        return None
    return FilePair(path, old_text, new_text, line_map)


def _by_file(findings: Iterable[Finding]) -> dict[str | None, list[Finding]]:
    files = defaultdict(list)
    for finding in findings:
        files[finding.file].append(finding)
    return files


def _save(
    workspace: Workspace,
    pr: PullRequest,
    copies: list[Decision],
    suggestions: dict[str, dict[str, object]],
) -> Carried:
    store = workspace.store
    carried = suggested = 0
    with store.transaction():
        store.decisions.append(copies)
        verdicts = Verdicts(store.decisions.of_pr(pr.key))
        for review in store.reviews.of_pr(pr.key):
            findings = []
            for finding in review.findings:
                words = (d for word in verdicts.about(finding.id).values() for d in word.decisions)
                carried += any(decision.origin == "carried" for decision in words)
                source = {
                    name: fact for name, fact in finding.source.items() if name != "suggested"
                }
                if finding.id in suggestions and not verdicts.get("valid", finding.id):
                    source["suggested"] = suggestions[finding.id]
                    suggested += 1
                findings.append(replace(finding, source=source))
            store.reviews.save(replace(review, findings=tuple(findings)))
    return Carried(carried, suggested)
