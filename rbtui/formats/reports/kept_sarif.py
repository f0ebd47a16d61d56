"""Triaged findings as SARIF 2.1.0, with those that people set aside suppressed."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from rbtui.core.triage.triaged import Status, Triaged
from rbtui.formats.common.writing import json_text

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {"high": "error", "medium": "warning", "low": "note"}
_SUPPRESSED: dict[Status, str] = {
    "false": "Marked false.",
    "duplicate": "Marked a duplicate.",
    "fixed": "Marked fixed.",
}


def write_sarif(entries: Sequence[Triaged]) -> str:
    """One run for each tool. With no findings there is still a run, which reads as a clean scan."""
    by_tool = defaultdict(list)
    for entry in entries:
        by_tool[entry.tool].append(entry)
    runs = [_run(tool, own) for tool, own in by_tool.items()] or [_run("rbtui", [])]
    return json_text({"$schema": _SCHEMA, "version": "2.1.0", "runs": runs})


def _run(tool: str, entries: list[Triaged]) -> dict[str, Any]:
    rules = dict.fromkeys(entry.finding.rule for entry in entries if entry.finding.rule)
    driver = {"name": tool, "rules": [{"id": rule} for rule in rules]}
    return {"tool": {"driver": driver}, "results": [_result(entry) for entry in entries]}


def _result(entry: Triaged) -> dict[str, Any]:
    finding = entry.finding
    tags = [f"external/cwe/{finding.cwe.lower()}"] if finding.cwe else None
    justification = " ".join([_SUPPRESSED.get(entry.status, ""), *entry.notes])
    suppression = {"kind": "external", "status": "accepted", "justification": justification}
    return _known(
        ruleId=finding.rule,
        level=_LEVELS.get(entry.severity or ""),
        message={"text": finding.message},
        locations=[{"physicalLocation": _location(entry, finding.file)}] if finding.file else None,
        # SARIF wants the list on every result or on none.
        suppressions=[suppression] if entry.status in _SUPPRESSED else [],
        properties=_known(
            verdict=entry.status,
            category=entry.category,
            notes=list(entry.notes) or None,
            tags=tags,
        ),
    )


def _location(entry: Triaged, path: str) -> dict[str, Any]:
    start, end = entry.finding.start_line, entry.finding.end_line
    return _known(
        artifactLocation={"uri": quote(path), "uriBaseId": "%SRCROOT%"},
        region={"startLine": start, "endLine": end or start} if start else None,
    )


def _known(**members: Any) -> dict[str, Any]:
    return {name: value for name, value in members.items() if value is not None}
