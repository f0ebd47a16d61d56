"""Any reviewer's output, told apart by its content."""

import re

from rbtui.core.errors import RbtuiError
from rbtui.core.text import one_line
from rbtui.formats.common.items import Reading
from rbtui.formats.common.node import Node
from rbtui.formats.common.reading import decode_text, parse_json, records_of
from rbtui.formats.reviews import codex, github, gitlab, plain_list, pr_agent, reviewbench, rows
from rbtui.formats.scanners import code_quality, rdjson, sarif

EMPTY_LIST = "empty list"
# From the most particular to the most general. Each record is recognised by itself, so a file
# may hold a PR's comments followed by its reviews.
_READERS = (sarif, codex, reviewbench, pr_agent, gitlab, github, code_quality, rdjson, rows)
_JSON_START = re.compile(r"\s*+(?:\{|\[\s*+(?:[{\]\"]|\[\s*+[\[{\]]|\Z))")
_JSON_BELOW = re.compile(r"^(?:\{\s*+\"|\[\s*+\{)", re.MULTILINE)
_FENCED = re.compile(r"^```(?:jsonl?|ya?ml|sarif|csv)[ \t]*+\n(.*?)(?:^```|\Z)", re.S | re.M | re.I)
_FORMATS = (
    "Use SARIF, rdjson, Code Quality, GitHub or GitLab comments, ReviewBench, Codex or PR-Agent "
    "output, JSON Lines, a table with a `message` column, or `path:line: message` lines. "
    "A review that found nothing is `[]`."
)


class EmptyFileError(RbtuiError):
    """Nothing was written, which is not the same as nothing being found."""


def read_findings(data: bytes, name: str) -> Reading:
    """Raises for prose, an empty file or a failed scan: none of them is a clean review."""
    reading = Reading(name)
    text = decode_text(data, name, reading.notes)
    if not text.strip():
        raise EmptyFileError(
            f"{name} is empty.", "Export it again. A review that found nothing is `[]`."
        )
    fenced = _FENCED.search(text)
    if fenced and not text[: fenced.start()].strip() and not text[fenced.end() :].strip():
        text, fenced = fenced[1], None
    if not _read(text, reading):
        # A model's answer may hold its data in a fence, and a tool's may follow its log.
        below = _JSON_BELOW.search(text)
        if not (
            (fenced and _read(fenced[1], reading))
            or (
                below
                and _read(
                    "\n" * text.count("\n", 0, below.start()) + text[below.start() :], reading
                )
            )
        ):
            raise RbtuiError(
                f"{name} holds no findings in a known format; it starts "
                f"{one_line(text.lstrip(), 60)!r}.",
                _FORMATS,
            )
        reading.notes.append(f"{name}: the text around its data was not read.")
    reading.notes[:] = dict.fromkeys(reading.notes)
    return reading


def _read(text: str, reading: Reading) -> bool:
    if _JSON_START.match(text):
        _read_records(parse_json(text, reading.name), reading)
    elif pr_agent.is_yaml(text):
        _read_records([pr_agent.parse_yaml(text, reading.name)], reading)
    else:
        fields = rows.table_fields(text, reading.name)
        # A table with no places may only sum up the list below it.
        if "file" not in fields and plain_list.read(text, reading):
            reading.format = plain_list.FORMAT
        elif fields:
            reading.format = rows.TABLE
            rows.read_rows(text, reading)
    if reading.skipped[rows.NO_MESSAGE] and not reading.items:
        raise RbtuiError(f"No row of {reading.name} has a message.", "Fill that column in.")
    return bool(reading.format)


def _read_records(documents: list[Node], reading: Reading) -> None:
    formats: dict[str, None] = {}
    listed_in: dict[object, Node] = {}  # the document that lists each PR's findings in a round
    records = records_of(documents)
    holders = (document for document in documents for _ in records_of([document]))
    for document, record in zip(holders, records, strict=True):
        if not isinstance(record.value, dict):
            raise record.expected("a finding's object")
        reader = next((reader for reader in _READERS if reader.recognises(record)), None)
        if reader is None:
            keys = ", ".join(map(str, list(record.value)[:8])) or "nothing"
            raise record.error(f"not a finding in a known format; it has {keys[:200]}", _FORMATS)
        if reader is rows and [record] == documents and not rows.is_finding(record):
            said = one_line(str(record.value), 120)
            raise record.error(f"this is an error report, not a review: {said}", "Export it again.")
        before = len(reading.items)
        reader.read(record, reading)
        # Whole lists run together, as by `cat round-*`. Comments come in pages, and scans in parts.
        if isinstance(document.value, list) or document.has("findings"):
            for item in reading.items[before:]:
                if not (item.scanner or item.author):
                    first = listed_in.setdefault((item.pr, item.round), document)
                    reading.repeated |= first is not document
        formats[reader.FORMAT] = None
    reading.format = ", ".join(formats) or EMPTY_LIST
