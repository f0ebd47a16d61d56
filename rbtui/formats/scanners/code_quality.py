"""GitLab Code Quality reports, read."""

from rbtui.core.records import Finding
from rbtui.formats.common.format import RecordFormat
from rbtui.formats.common.items import ParsedFinding, Reading, line_range, provenance
from rbtui.formats.common.node import Node
from rbtui.formats.common.vocabulary import cwe_in, severity_of


def recognises(record: Node) -> bool:
    return record.has("description") and record["location"].has("path")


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
        severity=severity_of(node["severity"].word()),
        rule=rule or None,
        cwe=cwe_in(rule),
        source=provenance(type="tool", tool=tool, rule_id=rule),
    )
    reading.add(node, ParsedFinding(finding))


FORMAT = RecordFormat("Code Quality", "GitLab Code Quality", recognises, read, scanner=True)
