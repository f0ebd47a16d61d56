"""Codex's review JSON, and the events of `codex exec --json`, read."""

import re

from rbtui.core.records import Finding
from rbtui.core.text import one_line
from rbtui.formats.common.format import RecordFormat
from rbtui.formats.common.items import (
    ParsedFinding,
    Reading,
    ReviewFailure,
    line_range,
    paragraphs,
    provenance,
)
from rbtui.formats.common.node import Node
from rbtui.formats.common.reading import parse_json
from rbtui.formats.common.vocabulary import severity_of
from rbtui.formats.prose.review import findings_in

_PRIORITY = re.compile(r"\s*\[P([0-3])\]", re.IGNORECASE)
_EVENT = re.compile(r"(?:thread|turn|item)\.[a-z.]{1,30}|error")
_PLACE_KEYS = ("file", "path", "file_path", "filename", "line", "location")
_NO_OUTPUT = "Reviewer failed to output a response."


def _is_event(record: Node) -> bool:
    kind = record["type"].value
    if kind == "error":  # other tools' findings have that type too, and a place
        return record.has("message") and not record.has(*_PLACE_KEYS)
    return isinstance(kind, str) and bool(_EVENT.fullmatch(kind))


def recognises(record: Node) -> bool:
    return _is_event(record) or _is_review(record)


def _is_review(record: Node) -> bool:
    return record.has("findings") and (
        record.has("overall_correctness") or record["findings"].at(0).has("code_location")
    )


def read(record: Node, reading: Reading) -> None:
    if not _is_event(record):
        _read_review(record, reading)


def _read_review(record: Node, reading: Reading) -> None:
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


def finish(records: list[Node], reading: Reading) -> None:
    """A run's review is its last message. Errors before a completed turn were retried."""
    events = list(filter(_is_event, records))
    if not events:
        return
    kinds = [event["type"].value for event in events]
    reading.repeated |= kinds.count("thread.started") > 1
    items = [event["item"] for event in events if event["type"].value == "item.completed"]
    answers = [item["text"] for item in items if item["type"].value == "agent_message"]
    text = answers[-1].text().strip() if answers else _NO_OUTPUT
    if kinds[-1] != "turn.completed":
        said = events[-1]["error"]["message"] or events[-1]["message"]
        reason = said.word() or "Codex's events end before its turn does"
        reading.failures.append(ReviewFailure(one_line(reason, 200)))
    elif text == _NO_OUTPUT:
        reading.failures.append(ReviewFailure(text))
    else:
        _read_answer(answers[-1], text, reading)


def _read_answer(node: Node, text: str, reading: Reading) -> None:
    if text.startswith("{"):
        document = parse_json(text, f"{node.name}, {node.place}")[0]
        if _is_review(document):
            return _read_review(document, reading)
    elif (found := findings_in(text, node.name)) is not None:
        for item in found:
            reading.add(node, item)
        return None
    raise node.error(
        "Codex's last message is neither its review JSON nor a review that can be split",
        "Save that message with `codex exec --output-last-message FILE`, and import the file.",
    )


FORMAT = RecordFormat("Codex", "Codex review JSON", recognises, read, finish=finish)
