"""Importing golden findings from any format that findings come in."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from rbtui.core.errors import RbtuiError
from rbtui.core.golden.entries import scored
from rbtui.core.limits import check_findings_per_pr
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding, Membership
from rbtui.core.text import counted, visible_line
from rbtui.flows.imports.files import Gathered, Source, gather, save_new_prs
from rbtui.flows.imports.reviews import wording
from rbtui.flows.prs.placement.again import place_again
from rbtui.flows.prs.placement.receipt import Receipt
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.items import ParsedFinding
from rbtui.formats.tables.marks import DUPLICATE, MARK

_MOST_MARKS = 12

# "new" is for PRs without golden findings, and refuses to touch others.
Mode: TypeAlias = Literal["new", "replace", "add", "propose"]


@dataclass(slots=True)
class GoldenImport:
    receipt: Receipt
    findings: dict[str, list[Finding]]  # by PR key
    proposed: bool
    changed: bool = False

    def lines(self) -> list[str]:
        labels = [finding.label.valid for own in self.findings.values() for finding in own]
        keys = list(self.findings)
        where = keys[0] if len(keys) == 1 else counted(len(keys), "PR")
        noun = "proposed finding" if self.proposed else "golden finding"
        undecided = f", {labels.count(None):,} undecided" if None in labels else ""
        return [
            *self.receipt.lines(),
            f"{counted(len(labels), noun)} on {where}: {labels.count(True):,} true, "
            f"{labels.count(False):,} false{undecided}.",
            *(["Nothing changed: it was imported before."] if not self.changed else []),
        ]

    def as_json(self) -> dict[str, Any]:
        return {**self.receipt.as_json(), "pr_keys": list(self.findings), "changed": self.changed}


def import_golden(
    workspace: Workspace, source: Source, mode: Mode = "new", producer: str = ""
) -> Flow[GoldenImport]:
    """`producer` is credited with the findings that name none."""
    gathered = yield from read_golden(workspace, source)
    yield Progress("Storing golden findings")
    golden = {
        key: [
            replace(item.as_golden(), producer=item.finding.producer or producer)
            for item in batch.items
        ]
        for key, batch in gathered.batches.items()
        if batch.items or not gathered.by_author  # nobody commenting does not make a PR clean
    }
    done = GoldenImport(gathered.receipt, golden, mode == "propose")
    saver = _Saver(workspace, mode, source.path.name, done.receipt.notes)
    with workspace.store.transaction():
        save_new_prs(workspace, gathered)
        for key, findings in golden.items():
            check_findings_per_pr(len(findings), key)
            save = saver.add if mode in ("add", "propose") else saver.replace
            done.changed |= save(key, findings)
    yield from place_again(workspace)
    return done


def read_golden(workspace: Workspace, source: Source) -> Flow[Gathered]:
    """With the files' marks applied. Nothing is stored."""
    gathered = yield from gather(workspace, source, golden=True)
    batches = gathered.batches.values()
    for part in (part for batch in batches for part in batch.parts):
        part.placed.items[:] = _without_duplicates(part.placed.items, gathered.receipt)
    findings = [item.as_golden() for batch in batches for item in batch.items]
    gathered.receipt.notes[:0] = _marks_read(findings)
    return gathered


def _without_duplicates(items: list[ParsedFinding], receipt: Receipt) -> list[ParsedFinding]:
    """As true, a duplicate would count its fault twice. As false, it would blame who finds it."""
    kept = [item for item in items if not item.finding.source.get(DUPLICATE)]
    if left_out := len(items) - len(kept):
        receipt.kept -= left_out
        receipt.skipped["marked as duplicates"] += left_out
    return kept


def _marks_read(findings: list[Finding]) -> list[str]:
    """Which of the file's own words made findings true, false or undecided."""
    notes = []
    for valid, meaning in ((True, "true"), (False, "false"), (None, "undecided")):
        own = (finding for finding in findings if finding.label.valid is valid)
        if marks := Counter(filter(None, (finding.source.get(MARK) for finding in own))):
            some = [f"{mark} ({count:,})" for mark, count in marks.most_common(_MOST_MARKS)]
            more = ", …" if len(marks) > _MOST_MARKS else "."
            notes.append(f"Read as {meaning}: {', '.join(some)}{more}")
    return notes


def same_golden(first: list[Finding], second: list[Finding]) -> bool:
    """In wording, order and labels, whichever file they came through."""
    return [(wording(f), f.label) for f in first] == [(wording(f), f.label) for f in second]


class _Saver:
    """Each way of storing says whether it changed anything."""

    def __init__(self, workspace: Workspace, mode: Mode, name: str, notes: list[str]) -> None:
        self._store, self._author = workspace.store.golden, workspace.author
        self._mode, self._name, self._notes = mode, visible_line(name), notes

    def _summary(self, findings: list[Finding]) -> str:
        return f"Imported {counted(len(findings), 'finding')} from {self._name}"

    def _accepted(self, key: str) -> list[Finding]:
        return [entry.finding for entry in scored(self._store.stored(key))]

    def replace(self, key: str, findings: list[Finding]) -> bool:
        if self._mode == "new" and (accepted := self._accepted(key)):
            if same_golden(findings, self._store.imported(key)) or same_golden(findings, accepted):
                return False
            raise RbtuiError(
                f"{key} already has other golden findings. Nothing was imported.",
                "Use --add to keep both, --propose to look at the new ones first, or --replace.",
            )
        changed = self._store.replace(key, findings, self._author, self._summary(findings))
        if staying := len(self._accepted(key)) - len(findings):
            self._notes.append(f"{key} keeps {counted(staying, 'finding')} added since its import.")
        return changed

    def add(self, key: str, findings: list[Finding]) -> bool:
        membership: Membership = "accepted" if self._mode == "add" else "proposed"
        before = self._store.stored(key)
        first = membership == "accepted" and self._store.mark_reviewed(key)
        given = self._store.add(key, findings, membership, self._author, self._summary(findings))
        after = self._store.stored(key)
        stored = {entry.finding.id: entry for entry in after}
        if differing := sum(
            stored[finding.id].finding.label != finding.label
            or stored[finding.id].membership not in (membership, "accepted")
            for finding in given
        ):
            self._notes.append(
                f"{key} already held {counted(differing, 'finding')} as a proposal or under "
                "another label, which stays. --replace takes the file's word."
            )
        return first or after != before
