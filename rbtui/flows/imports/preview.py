"""What an import would read, without storing it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from rbtui.core.progress import Flow
from rbtui.core.records import Finding
from rbtui.core.text import message_line
from rbtui.flows.imports.files import Source, gather
from rbtui.flows.imports.golden import read_golden
from rbtui.flows.prs.placement.receipt import Receipt
from rbtui.flows.workspace import Workspace

_FIELDS = ("file", "start_line", "end_line", "message", "severity", "rule", "cwe", "suggestion")
_MESSAGE_CHARS = 100
_VALIDITY = {True: "true", False: "false", None: "undecided"}


class PreviewedFinding(NamedTuple):
    pr_key: str
    author: str
    finding: Finding


@dataclass(frozen=True, slots=True)
class ImportPreview:
    receipt: Receipt
    findings: list[PreviewedFinding]
    golden: bool

    def columns(self) -> dict[str, list[str]]:
        """Only those that tell something."""
        rows = [
            {
                "PR": key,
                "By": author,
                "Place": finding.place or "(none)",
                "Label": _VALIDITY[finding.label.valid] if self.golden else "",
                "Severity": finding.severity or "",
                "Rule": finding.rule or "",
                "Message": message_line(finding.message, _MESSAGE_CHARS),
            }
            for key, author, finding in self.findings
        ]
        columns = {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}
        return {
            name: cells
            for name, cells in columns.items()
            if (len(set(cells)) > 1 if name in ("PR", "By") else any(cells))
        }

    def lines(self) -> list[str]:
        keys = list(dict.fromkeys(one.pr_key for one in self.findings))
        where = f" It is for {keys[0]}." if len(keys) == 1 else ""
        return [*self.receipt.lines(), f"Nothing was stored.{where}"]

    def as_json(self) -> dict[str, Any]:
        findings = [
            {"pr_key": key, "author": author}
            | {name: getattr(finding, name) for name in _FIELDS}
            | ({"valid": finding.label.valid} if self.golden else {})
            for key, author, finding in self.findings
        ]
        return {**self.receipt.as_json(), "findings": findings, "changed": False}


def preview_import(
    workspace: Workspace, source: Source, *, golden: bool = False, allow_empty: bool = False
) -> Flow[ImportPreview]:
    gathered = yield from (
        read_golden(workspace, source)
        if golden
        else gather(workspace, source, allow_empty=allow_empty)
    )
    findings = [
        PreviewedFinding(
            key,
            item.author or item.agent or item.finding.producer,
            item.as_golden() if golden else item.finding,
        )
        for key, batch in gathered.batches.items()
        for item in batch.items
    ]
    return ImportPreview(gathered.receipt, findings, golden)
