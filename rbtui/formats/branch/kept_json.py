"""Triaged findings as a JSON array."""

from typing import Any

from rbtui.core.triage.triaged import Triaged
from rbtui.formats.branch.kept_model import KeptDocument, KeptText
from rbtui.formats.common.writing import json_text


def finding_json(entry: Triaged) -> dict[str, Any]:
    finding = entry.finding
    return {
        "file": finding.file,
        "start_line": finding.start_line,
        "end_line": finding.end_line or finding.start_line,
        "message": finding.message,
        "tool": entry.tool,
        "rule": finding.rule,
        "severity": entry.severity,
        "verdict": entry.status,
        "category": entry.category,
        "cwe": finding.cwe,
        "suggestion": finding.suggestion,
        "notes": list(entry.notes),
    }


def write_json(document: KeptDocument) -> KeptText:
    return KeptText(json_text(list(map(finding_json, document.chosen))))
