"""PR-Agent's review and code suggestions, as YAML or JSON, read."""

import re

from rbtui.core.records import Finding
from rbtui.formats.common.format import RecordFormat
from rbtui.formats.common.items import ParsedFinding, Reading, line_range, paragraphs, provenance
from rbtui.formats.common.node import Node, fold
from rbtui.formats.common.reading import load_yaml

_YAML_KEY = re.compile(
    r"^ *(?:key_issues_to_review|code_suggestions|security_concerns):", re.M | re.I
)
_NO_CONCERN = re.compile(r"no\b[ .]*(?:$|security|\n)|none\b|false$|n/a$|null$", re.IGNORECASE)


def parse_yaml(text: str, name: str) -> Node | None:
    key = _YAML_KEY.search(text)
    if key is None or "```" in text[: key.start()]:
        return None
    return load_yaml(text, name)


def recognises(record: Node) -> bool:
    keys = ("key_issues_to_review", "security_concerns")
    return record.has("code_suggestions", *keys) or (
        record.has("review") and record["review"].has(*keys)
    )


def _entries(node: Node) -> list[Node]:
    """A model writes `No` or nothing where it means an empty list."""
    is_word = isinstance(node.value, str) and fold(node.value) in ("", "no", "none", "null")
    return [] if is_word else list(node.each())


def read(record: Node, reading: Reading) -> None:
    review = record["review"] or record
    for node in _entries(review["key_issues_to_review"]):
        message = paragraphs(node["issue_header"].text(), node["issue_content"].text(required=True))
        lines = line_range(node["start_line"].line(), node["end_line"].line())
        reading.add(
            node, ParsedFinding(Finding(message, node["relevant_file"].word() or None, *lines))
        )
    concerns = review["security_concerns"]
    if concerns.word() and not _NO_CONCERN.match(concerns.word()):
        reading.add(concerns, ParsedFinding(Finding(concerns.word())))
    for node in _entries(record["code_suggestions"]):
        finding = Finding(
            paragraphs(
                node["one_sentence_summary"].text(), node["suggestion_content"].text(required=True)
            ),
            node["relevant_file"].word() or None,
            *line_range(node["relevant_lines_start"].line(), node["relevant_lines_end"].line()),
            suggestion=node["improved_code"].text().rstrip("\n") or None,
            source=provenance(score=(node["suggestion_score"] or node["score"]).number()),
        )
        reading.add(node, ParsedFinding(finding))


FORMAT = RecordFormat("PR-Agent", "PR-Agent YAML or JSON", recognises, read, parse_yaml)
