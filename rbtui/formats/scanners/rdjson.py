"""reviewdog's rdjson and rdjsonl, read."""

from itertools import pairwise

from rbtui.core import limits
from rbtui.core.details import Replacement, SuggestedFix, finding_details, tool_key
from rbtui.core.records import Finding
from rbtui.formats.common.format import RecordFormat
from rbtui.formats.common.items import ParsedFinding, Reading, line_range, provenance
from rbtui.formats.common.node import Node
from rbtui.formats.common.vocabulary import cwe_in
from rbtui.formats.scanners.edits import unstated_safety
from rbtui.formats.scanners.levels import grades

_SEVERITIES = {"ERROR": "high", "WARNING": "medium", "INFO": "low"}
_BY_NUMBER = {"1": "ERROR", "2": "WARNING", "3": "INFO"}


def recognises(record: Node) -> bool:
    if record.has("diagnostics"):
        return not record["diagnostics"].at(0).has("file", "path", "filename", "file_path", "line")
    if not record.has("message"):  # protobuf's JSON leaves an empty list out
        return record.has("source") and record["source"].has("name") and len(record.value) <= 2
    location = record["location"]
    if location.has("path"):
        return not location.has("line", "lines", "start_line")
    named = record["source"].has("name") or record["code"].has("value")
    return named and not (location or record.has("file", "path"))


def read(record: Node, reading: Reading) -> None:
    diagnostics = [record] if record.has("message") else record["diagnostics"].each()
    if tool := record["source"]["name"].word()[:200]:
        reading.tools.add(tool)
    for node in diagnostics:
        reading.add(node, ParsedFinding(_finding(node, record)))


def _severity(node: Node) -> str | None:
    word = node["severity"].word().upper()
    return _SEVERITIES.get(_BY_NUMBER.get(word, word))


def _fixes(node: Node, tool: str) -> list[SuggestedFix]:
    """Suggestions are the parts of one fix, unless they overlap: then each is an alternative."""
    path = node["location"]["path"].text()[: limits.MAX_PATH_CHARS]
    # The format counts bytes, and ruff counts characters all the same.
    unit = "characters" if tool_key(tool) == "ruff" else "bytes"
    parts = [_replacement(one, path, unit) for one in node["suggestions"].each()]
    if not 0 < len(parts) <= limits.MAX_PLACES_PER_FINDING:
        return []
    spans = sorted(
        (
            (one.start_line or 0, one.start_column or 0),
            (one.end_line or 0, one.end_column or limits.MAX_LINE_NUMBER),
        )
        for one in parts
    )
    overlap = any(later[0] < earlier[1] or later == earlier for earlier, later in pairwise(spans))
    groups = [[one] for one in parts] if overlap else [parts]
    return [SuggestedFix(group, caution=unstated_safety(tool)) for group in groups]


def _replacement(suggestion: Node, path: str, unit: str) -> Replacement:
    start, text = suggestion["range"]["start"], suggestion["text"].text()
    end = suggestion["range"]["end"] or start
    lines = start["line"].line(), end["line"].line()
    columns = start["column"].line(), end["column"].line()
    if any(columns):
        return Replacement(path, text, *lines, *columns, unit=unit)
    return Replacement(path, text and f"{text}\n", *lines)


def _finding(node: Node, result: Node) -> Finding:
    span = node["location"]["range"]
    start, end = span["start"]["line"].line(), span["end"]["line"].line()
    if start and end and end > start and span["end"]["column"].integer() == 1:
        end -= 1  # with columns, the end is exclusive
    tool = (node["source"] or result["source"])["name"].word()[:200]
    rule = node["code"]["value"].word()
    return Finding(
        node["message"].text(required=True).strip(),
        node["location"]["path"].text() or None,
        *line_range(start, end),
        producer=tool,
        severity=(_severity(node) or _severity(result)) if grades(tool) else None,
        rule=rule or None,
        cwe=cwe_in(rule),
        suggestion=node["suggestions"].at(0)["text"].text() or None,
        source=provenance(type="tool", tool=tool, rule_id=rule, url=node["code"]["url"].text()),
        details=finding_details(help_url=node["code"]["url"].text(), fixes=_fixes(node, tool)),
    )


FORMAT = RecordFormat("rdjson", "rdjson, rdjsonl", recognises, read, scanner=True)
