"""Findings and labels to and from rows."""

import json
from collections.abc import Sequence
from dataclasses import fields
from functools import lru_cache
from typing import Any

from rbtui.core.judgments import JUDGED_DETAILS, JUDGED_FIELDS
from rbtui.core.labels import NO_LABEL, Label
from rbtui.core.records import Finding
from rbtui.store.connection import to_json

_PLAIN = (
    "message",
    "file",
    "start_line",
    "end_line",
    "producer",
    "severity",
    "rule",
    "cwe",
    "suggestion",
)
CONTENT_COLUMNS = (*_PLAIN, "label", "source", "details")
_UPDATED = ("membership", "imported", "position", *CONTENT_COLUMNS)
_SAVED = ("id", "pr_key", "run_id", *_UPDATED)
FINDING_COLUMNS = ", ".join(f"findings.{name}" for name in (*CONTENT_COLUMNS, "id"))
_JUDGED = (*JUDGED_FIELDS, *(f"json_extract(details, '$.{key}')" for key in JUDGED_DETAILS))
INPUT_HASH = f"input_hash({', '.join(_JUDGED)})"
# An upsert, not a replace: deleting the row would take its comparisons with it.
SAVE_FINDING = f"""
    INSERT INTO findings ({", ".join(_SAVED)}, input_hash)
    SELECT *, {INPUT_HASH} FROM (SELECT {", ".join(f"? AS {name}" for name in _SAVED)}) WHERE true
    ON CONFLICT (id) DO UPDATE
    SET {", ".join(f"{name} = excluded.{name}" for name in (*_UPDATED, "input_hash"))}
"""
# Follow it with a condition on agents' findings.
SAVE_CLAIMS = """INSERT OR REPLACE INTO main.claims
    SELECT id, pr_key, claim_id(pr_key, file, start_line, end_line, message, rule)
    FROM main.findings"""
_NOTHING: dict[str, Any] = {}


def storable(value: Any) -> Any:
    """SQLite refuses lone surrogates, which JSON and file names can hold."""
    if isinstance(value, str) and not value.isascii():
        return value.encode("utf-8", "replace").decode()
    return value


@lru_cache(maxsize=4096)
def label_to_json(label: Label) -> str:
    values = {field.name: getattr(label, field.name) for field in fields(label)}
    return to_json({name: value for name, value in values.items() if value not in (None, "")})


@lru_cache(maxsize=4096)
def label_from_json(text: str) -> Label:
    return NO_LABEL if text == "{}" else Label(**json.loads(text))


def finding_values(finding: Finding) -> tuple[Any, ...]:
    plain = (storable(getattr(finding, name)) for name in _PLAIN)
    source, details = to_json(dict(finding.source)), to_json(dict(finding.details))
    return (*plain, label_to_json(finding.label), source, details)


def finding_from_row(row: Sequence[Any]) -> Finding:
    """From a row that starts with FINDING_COLUMNS."""
    message, file, start, end, producer, severity, rule, cwe, suggestion, label, source = row[:11]
    return Finding(
        message, file, start, end, producer, severity, rule, cwe, suggestion,
        label_from_json(label), _NOTHING if source == "{}" else json.loads(source), row[12],
        _NOTHING if row[11] == "{}" else json.loads(row[11]),
    )  # fmt: skip
