"""Importing golden findings from any format that findings come in."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from rbtui.core.errors import RbtuiError
from rbtui.core.golden import scored
from rbtui.core.limits import check_findings_per_pr
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding
from rbtui.core.text import counted, visible_line
from rbtui.flows.ingest_files import Source, gather, save_new_prs
from rbtui.flows.ingest_reviews import wording
from rbtui.flows.placement import Receipt
from rbtui.flows.workspace import Workspace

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
            *["Nothing changed: it was imported before."] * (not self.changed),
        ]

    def as_json(self) -> dict[str, Any]:
        return {**self.receipt.as_json(), "pr_keys": list(self.findings), "changed": self.changed}


def import_golden(
    workspace: Workspace, source: Source, mode: Mode = "new", producer: str = ""
) -> Flow[GoldenImport]:
    """`producer` is credited with the findings that name none."""
    gathered = yield from gather(workspace, source, golden=True)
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
    name = visible_line(source.path.name)
    with workspace.store.transaction():
        save_new_prs(workspace, gathered)
        for key, findings in golden.items():
            check_findings_per_pr(len(findings), key)
            summary = f"Imported {counted(len(findings), 'finding')} from {name}"
            if mode in ("add", "propose"):
                done.changed |= _add(workspace, key, findings, mode, summary, done.receipt)
            else:
                done.changed |= _replace(workspace, key, findings, mode, summary, done.receipt)
    return done


def _content(finding: Finding) -> object:
    return wording(finding), finding.label


def _replace(
    workspace: Workspace,
    key: str,
    findings: list[Finding],
    mode: Mode,
    summary: str,
    receipt: Receipt,
) -> bool:
    store = workspace.store.golden
    imported = store.imported(key)
    accepted = [entry.finding for entry in scored(store.stored(key))]
    if mode == "new" and accepted:
        if list(map(_content, findings)) in (
            [*map(_content, imported)],
            [*map(_content, accepted)],
        ):
            return False
        raise RbtuiError(
            f"{key} already has other golden findings. Nothing was imported.",
            "Use --add to keep both, --propose to look at the new ones first, or --replace.",
        )
    changed = store.replace(key, findings, workspace.author, summary)
    if staying := len(scored(store.stored(key))) - len(findings):
        receipt.notes.append(f"{key} keeps {counted(staying, 'finding')} that were added to it.")
    return changed


def _add(
    workspace: Workspace,
    key: str,
    findings: list[Finding],
    mode: Mode,
    summary: str,
    receipt: Receipt,
) -> bool:
    store = workspace.store.golden
    before = store.stored(key)
    first = mode == "add" and store.mark_reviewed(key)
    membership: Literal["accepted", "proposed"] = "accepted" if mode == "add" else "proposed"
    given = store.add(key, findings, membership, workspace.author, summary)
    after = store.stored(key)
    stored = {entry.finding.id: entry for entry in after}
    if differing := sum(
        stored[f.id].finding.label != f.label
        or stored[f.id].membership not in (membership, "accepted")
        for f in given
    ):
        receipt.notes.append(
            f"{key} already held {counted(differing, 'finding')} as a proposal or under another "
            "label, which stays. --replace takes the file's word."
        )
    return first or after != before
