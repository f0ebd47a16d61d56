"""GitLab Code Quality reports, read."""

import re

from rbtui.core.records import Finding
from rbtui.formats.common.format import RecordFormat
from rbtui.formats.common.items import ParsedFinding, Reading, line_range, provenance
from rbtui.formats.common.node import Node
from rbtui.formats.common.vocabulary import cwe_in, severity_of
from rbtui.formats.scanners.levels import grades

_RUFF_RULE = re.compile(r"[A-Z]{1,5}\d{3,4}|[a-z]+(?:-[a-z\d]+)+")
_RUFF_FINGERPRINT = re.compile(r"[0-9a-f]{12,16}")  # of 64 bits, where others write MD5 or SHA


def recognises(record: Node) -> bool:
    if not (record.has("description") and (location := record["location"]).has("path")):
        return False
    if location.has("line", "start", "start_line", "range"):
        return False  # another layout, whose lines would be lost
    return record.has("fingerprint", "check_name") or location.has("lines", "positions")


def _tool(node: Node) -> str:
    """ruff does not name itself in this format, but its layout shows it."""
    rule, fingerprint = node["check_name"].word(), node["fingerprint"].word()
    is_ruffs = (
        _RUFF_RULE.fullmatch(rule)
        and _RUFF_FINGERPRINT.fullmatch(fingerprint)
        and (rule[0].isupper() or node["description"].text().startswith(f"{rule}: "))
    )
    return "ruff" if is_ruffs else ""


def read(node: Node, reading: Reading) -> None:
    location = node["location"]
    start, end = (
        (location["lines"][side] or location["positions"][side]["line"]).line()
        for side in ("begin", "end")
    )
    rule, tool = node["check_name"].word(), node["engine_name"].word()
    finding = Finding(
        node["description"].text(required=True).strip(),
        location["path"].text() or None,
        *line_range(start, end),
        producer=tool,
        severity=severity_of(node["severity"].word()) if grades(tool or _tool(node)) else None,
        rule=rule or None,
        cwe=cwe_in(rule),
        source=provenance(type="tool", tool=tool, rule_id=rule),
    )
    reading.add(node, ParsedFinding(finding))


FORMAT = RecordFormat("Code Quality", "GitLab Code Quality", recognises, read, scanner=True)
