"""A scan against the one before it: what is new, carried, gone or open again."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

from rbtui.agents.presets import files_to_scan_again
from rbtui.agents.spec import AgentSpec
from rbtui.core.errors import RbtuiError
from rbtui.core.prs.diffs import FileDiff
from rbtui.core.prs.line_map import LineMap
from rbtui.core.prs.patches import decode_code
from rbtui.core.prs.scan_marks import (
    FIRST,
    INPUT,
    NEW,
    NOT_RECHECKED,
    REOPENED,
    first_id,
    is_new,
    is_not_rechecked,
    is_reopened,
)
from rbtui.core.prs.scan_pairs import TreeEdits
from rbtui.core.records import Finding, PullRequest, Review, split_agent
from rbtui.core.text import counted
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.severity_gate import UNRESOLVED
from rbtui.core.triage.triaged import Triaged, triaged
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.branch.scan_record import record_of
from rbtui.flows.prs.carry import carried_copy
from rbtui.flows.prs.carry_sources import ScanBefore
from rbtui.flows.prs.code import PrCode
from rbtui.flows.triage.verdicts import record
from rbtui.flows.workspace import Workspace

_Named: TypeAlias = list[tuple[str, Finding]]  # each with its tool
_WAS = "was"  # in a kept finding's `source` until it is marked: the earlier finding's id


class ScanChanges(NamedTuple):
    new: list[Triaged]
    carried: list[Triaged]  # reported by both scans
    not_rechecked: list[Triaged]
    gone: list[Triaged]  # on the lines of the scan before
    reopened: list[Triaged]  # those of `carried` that were marked fixed

    @property
    def counts(self) -> str:
        counts = f"{len(self.new):,} new, {len(self.carried):,} carried, {len(self.gone):,} gone"
        kept = f", {len(self.not_rechecked):,} not checked again" if self.not_rechecked else ""
        return counts + kept

    @property
    def sentence(self) -> str:
        return f"Since the scan before: {self.counts}. {self.reopened_sentence}".strip()

    @property
    def reopened_sentence(self) -> str:
        findings = counted(len(self.reopened), "finding")
        return f"Open again: {findings} marked fixed but still reported." if self.reopened else ""


def changes_of(workspace: Workspace, key: str) -> ScanChanges:
    """As stored with a scan. In a branch's first one, all findings count as carried."""
    store = workspace.store
    with store.snapshot():
        findings = (one for review in store.reviews.of_pr(key) for one in review.findings)
        now = _triaged(findings, store.decisions.current(key))
        noted, gone = record_of(workspace, key), []
        if noted and noted.previous and noted.gone:
            before = store.reviews.findings(noted.previous, noted.gone)
            findings = (before[id_] for id_ in noted.gone if id_ in before)
            gone = _triaged(findings, store.decisions.current(noted.previous))
    checked = [one for one in now if not is_not_rechecked(one.finding)]
    return ScanChanges(
        [one for one in checked if is_new(one.finding)],
        [one for one in checked if not is_new(one.finding)],
        [one for one in now if is_not_rechecked(one.finding)],
        gone,
        [one for one in checked if is_reopened(one.finding) and one.status in UNRESOLVED],
    )


def _triaged(findings: Iterable[Finding], verdicts: CurrentVerdicts) -> list[Triaged]:
    return [triaged(one, verdicts) for one in findings]


class EarlierScan:
    """The scan before, seen from the code of the one that is being made."""

    def __init__(self, workspace: Workspace, pr: PullRequest, code: PrCode) -> None:
        self.pr, self.record = pr, record_of(workspace, pr.key)
        self._workspace, self._code = workspace, code
        self._verdicts = workspace.store.decisions.current(pr.key)
        self._reviews = reviews = workspace.store.reviews.of_pr(pr.key)
        self._findings = [
            (split_agent(review.run.agent)[0], finding)
            for review in reviews
            for finding in review.findings
        ]
        self._kept: dict[str, str] = {}  # the earlier id of each finding that was not checked again

    @cached_property
    def _diff(self) -> list[FileDiff] | None:
        """None if the earlier code has left the mirror."""
        old, new = self.pr.head, self._code.pr.head
        try:
            return self._code.mirror.changes(old, new) if old != new else []
        except RbtuiError:
            return None

    @cached_property
    def _edits(self) -> TreeEdits:
        mirror, old, new = self._code.mirror, self.pr.head, self._code.pr.head
        paths = {finding.file for _, finding in self._findings if finding.file}
        diff = self._diff or []
        files = {f.old_path: f.new_path or "" for f in diff if f.old_path and f.old_path in paths}
        before = mirror.read_many(old, files)
        after = mirror.read_many(new, list(filter(None, files.values())))
        texts = {
            path: (decode_code(before.get(path, b"")), decode_code(after.get(new_path, b"")))
            for path, new_path in files.items()
        }
        return TreeEdits(LineMap(diff), texts)

    def _of(self, input_: str) -> _Named:
        return [(tool, one) for tool, one in self._findings if one.source.get(INPUT) == input_]

    def outdates(self, input_: str) -> bool:
        """Whether the code that an input spoke of has changed since."""
        return any(is_not_rechecked(one) or self._edits.touch(one) for _, one in self._of(input_))

    def keep(self, input_: str, files: Collection[str] | None = None) -> _Named:
        """An input's findings, in these files or in all, moved to the present code."""
        kept = []
        for tool, finding in self._of(input_):
            moved = self._edits.moved(finding)
            if moved and (files is None or moved.file in files):
                marks = {NOT_RECHECKED: True, _WAS: finding.id, FIRST: first_id(finding)}
                source = {**moved.source, **marks}
                kept.append((tool, replace(moved, source=source)))
        return kept

    def files_to_scan_again(self, input_: str, spec: AgentSpec) -> list[str] | None:
        """None unless that reviewer's earlier alarms still hold for all other files."""
        same_reviewer = self.record and self.record.fingerprints.get(input_) == spec.fingerprint
        if not same_reviewer or self.pr.base != self._code.pr.base or self._diff is None:
            return None
        return files_to_scan_again(spec, self._code.diff(), self._diff)

    def reuse(self, input_: str, edited: Collection[str]) -> tuple[_Named, _Named]:
        """An input's findings in all other files, and its alarms outside the change there."""
        reviews, edited = self._workspace.store.reviews, set(edited)
        outside = [
            (split_agent(run.agent)[0], one)
            for run in (review.run for review in self._reviews)
            if self.record and split_agent(run.agent)[0] in self.record.tools[input_]
            for one in reviews.outside(run, self.pr.key)
            if one.source.get(INPUT) == input_ and one.file not in edited
        ]
        return [(tool, one) for tool, one in self._of(input_) if one.file not in edited], outside

    def compare(
        self, reviews: Sequence[Review], tools: Collection[str]
    ) -> tuple[list[Review], list[str]]:
        """The reviews with their findings marked, and the ids of the findings that are gone.

        Only a tool among `tools`, which this scan heard from, can have stopped reporting one.
        """
        later = [finding for review in reviews for finding in review.findings]
        self._kept = {one.id: one.source[_WAS] for one in later if _WAS in one.source}
        kept = set(self._kept.values())
        earlier = [(tool, one) for tool, one in self._findings if one.id not in kept]
        pairs = self._edits.pairs(
            (one for _, one in earlier), (one for one in later if one.id not in self._kept)
        )
        again = bool(reviews) and reviews[0].pr_key == self.pr.key

        def marked(finding: Finding) -> Finding:
            old = pairs.get(finding.id)
            source = {k: v for k, v in finding.source.items() if k not in (NEW, _WAS)}
            if finding.id not in self._kept and (old is None or (again and is_new(old))):
                source[NEW] = True
            if old:
                source[FIRST] = first_id(old)
            if old and (is_reopened(old) or _fixed(self._verdicts, old)):
                source[REOPENED] = True
            return finding if source == finding.source else replace(finding, source=source)

        continued, heard = {old.id for old in pairs.values()}, set(map(str.casefold, tools))
        gone = [f.id for tool, f in earlier if f.id not in continued and tool.casefold() in heard]
        return [replace(r, findings=tuple(map(marked, r.findings))) for r in reviews], gone

    def as_source(self) -> ScanBefore | None:
        """What carrying needs to start from this scan, if that is known."""
        if not self.record or self._diff is None:
            return None
        edited = {path for file in self._diff for path in (file.old_path, file.new_path)}
        return ScanBefore(self.pr.key, self._reviews, edited, self.record.verdicts_seen)

    def keep_fixed(self, key: str) -> None:
        """What nobody looked at again is still fixed. Call it once the new scan is stored."""
        copies = [
            carried_copy(verdict, key, new)
            for new, old in (self._kept.items() if key != self.pr.key else ())
            if (said := self._verdicts.get("resolution", old)) and said.value == "fixed"
            for verdict in said.verdicts
        ]
        self._workspace.store.decisions.append(copies)


def _fixed(verdicts: CurrentVerdicts, finding: Finding) -> bool:
    return verdicts.value("resolution", finding.id) == "fixed"


def reopen(workspace: Workspace, key: str, reviews: Sequence[Review]) -> list[Review]:
    """The same code and findings give the same PR again, where "fixed" may still stand.

    Its findings keep their first ids, also if it is now the first scan of another branch.
    """
    history = workspace.store.decisions.of_pr(key)
    verdicts = workspace.store.decisions.current(key, history)
    findings = (finding for review in reviews for finding in review.findings)
    ids = {one.id for one in findings if _fixed(verdicts, one) and not is_not_rechecked(one)}
    # Saying "open" would disagree with whoever said "fixed". A "won't fix" before it is over too.
    retractions = [
        NewVerdict("retraction", verdict.change.subject, verdict.uid)
        for verdict in history
        if verdict.change.kind == "resolution" and verdict.change.subject in ids
    ]
    if retractions:
        record(workspace, key, retractions, origin="rescan")

    stored = (one for review in workspace.store.reviews.of_pr(key) for one in review.findings)
    marks = {one.id: {FIRST: one.source[FIRST]} for one in stored if FIRST in one.source}
    for id_ in ids:
        marks.setdefault(id_, {})[REOPENED] = True

    def marked(one: Finding) -> Finding:
        return replace(one, source={**one.source, **marks[one.id]}) if one.id in marks else one

    return [replace(review, findings=tuple(map(marked, review.findings))) for review in reviews]
