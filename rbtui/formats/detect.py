"""Any reviewer's output, told apart by its content."""

import re
from dataclasses import replace

from rbtui.core.errors import RbtuiError
from rbtui.core.text import one_line
from rbtui.formats.comments import github, gitlab
from rbtui.formats.common.format import BinaryFormat, Format, RecordFormat, TextFormat
from rbtui.formats.common.items import Reading, ReadOptions
from rbtui.formats.common.node import Node
from rbtui.formats.common.reading import check_size, decode_text, parse_json, records_of
from rbtui.formats.prose import review
from rbtui.formats.reviews import (
    agent_answer,
    coderabbit_cli,
    codex,
    line_list,
    pr_agent,
    reviewbench,
)
from rbtui.formats.scanners import code_quality, linters, rdjson, sarif, security, services
from rbtui.formats.tables import rows, table_rows, workbook

EMPTY_LIST = "empty list"
# From the most particular to the most general. Each record is recognised by itself, so a file
# may hold a PR's comments followed by its reviews.
FORMATS: tuple[Format, ...] = (
    workbook.FORMAT,
    sarif.FORMAT,
    *linters.FORMATS,
    *security.FORMATS,
    *services.FORMATS,
    coderabbit_cli.FORMAT,
    codex.FORMAT,
    agent_answer.format_for(lambda *answer: read_with_failures(*answer)),
    reviewbench.FORMAT,
    pr_agent.FORMAT,
    gitlab.FORMAT,
    github.FORMAT,
    code_quality.FORMAT,
    rdjson.FORMAT,
    rows.FORMAT,
    coderabbit_cli.TEXT_FORMAT,
    line_list.FORMAT,
    review.FORMAT,
    table_rows.FORMAT,
)
_JSON_START = re.compile(r"\s*+(?:\{|\[\s*+(?:[{\]\"]|\[\s*+[\[{\]]|\Z))")
_JSON_BELOW = re.compile(r"^(?:\{\s*+\"|\[\s*+\{)", re.MULTILINE)
_FENCED = re.compile(r"^```(?:jsonl?|ya?ml|sarif|csv)[ \t]*+\n(.*?)(?:^```|\Z)", re.S | re.M | re.I)


class EmptyFileError(RbtuiError):
    """Nothing was written, which is not the same as nothing being found."""


class UnknownFormatError(RbtuiError):
    """No rule reads this text."""


def read_findings(data: bytes, name: str, options: ReadOptions | None = None) -> Reading:
    """Raises for an empty file or a failed review: neither is a clean one."""
    reading = read_with_failures(data, name, options)
    reading.check_success()
    return reading


def read_with_failures(data: bytes, name: str, options: ReadOptions | None = None) -> Reading:
    """For a caller that records what is in `failures`."""
    reading = Reading(name, options=options or ReadOptions())
    check_size(len(data), name)
    for format_ in _candidates(reading):
        if isinstance(format_, BinaryFormat) and format_.read(data, reading):
            reading.format = format_.name
            _mark_scan(format_, reading, 0)
            return reading
    text = decode_text(data, name, reading.notes, reading.options.encoding)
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
            raise UnknownFormatError(
                f"{name} holds no findings in a known format; it starts "
                f"{one_line(text.lstrip(), 60)!r}.",
                _remedy(),
            )
        reading.notes.append(f"{name}: the text around its data was not read.")
    reading.notes[:] = dict.fromkeys(reading.notes)
    return reading


def format_named(name: str) -> Format:
    """By a reading's format, which may be a stored one. A mix of formats has no traits."""
    return next((format_ for format_ in FORMATS if format_.name == name), Format(name, name))


def _candidates(reading: Reading) -> list[Format]:
    wanted = reading.options.format
    return [format_ for format_ in FORMATS if wanted in (None, format_.key)]


def _remedy() -> str:
    known = "; ".join(f"{format_.title} {format_.hint}".strip() for format_ in FORMATS)
    return f"Use one of: {known}. A review that found nothing is `[]`."


def _read(text: str, reading: Reading) -> bool:
    by_record = [one for one in _candidates(reading) if isinstance(one, RecordFormat)]
    parsed = (format_.parse(text, reading.name) for format_ in by_record if format_.parse)
    if _JSON_START.match(text):
        _read_records(parse_json(text, reading.name), by_record, reading)
    elif (record := next((node for node in parsed if node is not None), None)) is not None:
        _read_records([record], by_record, reading)
    else:
        for format_ in _candidates(reading):
            if isinstance(format_, TextFormat) and format_.read(text, reading):
                reading.format = format_.name
                _mark_scan(format_, reading, 0)
                break
    if reading.skipped[rows.NO_MESSAGE] and not reading.items:
        raise RbtuiError(f"No row of {reading.name} has a message.", "Fill that column in.")
    return bool(reading.format)


def _mark_scan(format_: Format, reading: Reading, start: int) -> None:
    if format_.scanner:
        reading.items[start:] = [replace(item, scanner=True) for item in reading.items[start:]]


def _read_records(documents: list[Node], formats: list[RecordFormat], reading: Reading) -> None:
    records_by_format: dict[RecordFormat, list[Node]] = {}
    listed_in: dict[object, Node] = {}  # the document that lists each PR's findings in a round
    records = records_of(documents)
    holders = (document for document in documents for _ in records_of([document]))
    for document, record in zip(holders, records, strict=True):
        if not isinstance(record.value, dict):
            raise record.expected("a finding's object")
        format_ = next((known for known in formats if known.recognises(record)), None)
        if format_ is None:
            keys = ", ".join(map(str, list(record.value)[:8])) or "nothing"
            raise record.error(f"not a finding in a known format; it has {keys[:200]}", _remedy())
        if format_ is rows.FORMAT and [record] == documents and not rows.is_finding(record):
            said = one_line(str(record.value), 120)
            raise record.error(f"this is an error report, not a review: {said}", "Export it again.")
        before = len(reading.items)
        format_.read(record, reading)
        _mark_scan(format_, reading, before)
        # Whole lists run together, as by `cat round-*`. Comments come in pages, and scans in parts.
        if isinstance(document.value, list) or document.has("findings"):
            for item in reading.items[before:]:
                if not (item.scanner or item.author):
                    first = listed_in.setdefault((item.pr, item.round), document)
                    reading.repeated |= first is not document
        records_by_format.setdefault(format_, []).append(record)
    for format_, own in records_by_format.items():
        if format_.finish:
            format_.finish(own, reading)
    reading.format = ", ".join(format_.name for format_ in records_by_format) or EMPTY_LIST
