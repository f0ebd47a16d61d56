"""Codex's review JSON, read."""

import re

from rbtui.core.records import Finding
from rbtui.formats.common.format import RecordFormat
from rbtui.formats.common.items import ParsedFinding, Reading, line_range, paragraphs, provenance
from rbtui.formats.common.node import Node
from rbtui.formats.common.vocabulary import severity_of

_PRIORITY = re.compile(r"\s*\[P([0-3])\]", re.IGNORECASE)


def recognises(record: Node) -> bool:
    return record.has("findings") and (
        record.has("overall_correctness") or record["findings"].at(0).has("code_location")
    )


def read(record: Node, reading: Reading) -> None:
    for node in record["findings"].each(required=True):
        title, location = node["title"].text(), node["code_location"]
        tag = _PRIORITY.match(title)
        priority = node["priority"].word().upper().removeprefix("P") or (tag[1] if tag else "")
        message = paragraphs(title[tag.end() :] if tag else title, node["body"].text())
        if not message:
            raise node["body"].expected("text")
        finding = Finding(
            message,
            location["absolute_file_path"].text() or None,
            *line_range(
                location["line_range"]["start"].line(), location["line_range"]["end"].line()
            ),
            severity=severity_of(f"p{priority}"),
            source=provenance(confidence=node["confidence_score"].number()),
        )
        reading.add(node, ParsedFinding(finding))


FORMAT = RecordFormat("Codex", "Codex review JSON", recognises, read)
