"""Any reviewer's output, told apart by its content."""

import re
from dataclasses import replace

from rbtui.core.errors import RbtuiError
from rbtui.core.records import Finding, normalise_path
from rbtui.core.text import one_line
from rbtui.formats.comments import github, gitlab
from rbtui.formats.common.embedded import DataBlock, find_blocks, only, unfenced, without
from rbtui.formats.common.format import BinaryFormat, Format, RecordFormat, TextFormat
from rbtui.formats.common.items import Reading, ReadOptions, ReviewFailure
from rbtui.formats.common.node import Node
from rbtui.formats.common.reading import JSON_START, check_size, decode_text, parse_json, records_of
from rbtui.formats.prose import review
from rbtui.formats.prose.all_clear import is_all_clear
from rbtui.formats.prose.markup import COLOUR
from rbtui.formats.prose.unfinished import unfinished_in
from rbtui.formats.prose.wording import failure_in
from rbtui.formats.reviews import (
    agent_answer,
    coderabbit_cli,
    codex,
    line_list,
    pr_agent,
    pr_agent_guide,
    reviewbench,
)
from rbtui.formats.scanners import checkstyle, code_quality, rdjson, sarif, tool_text
from rbtui.formats.scanners.tools import (
    checkers,
    infrastructure,
    linters,
    security,
    services,
    style,
    trivy,
)
from rbtui.formats.tables import records, rows, table_rows, workbook

EMPTY_LIST = "empty list"
_CODEX, CODEX_TEXT = codex.formats_for(lambda *answer: read_with_failures(*answer))
_AGENT_ANSWER = agent_answer.format_for(lambda *answer: read_with_failures(*answer))
# From the most particular to the most general. Each record is recognised by itself, so a file
# may hold a PR's comments followed by its reviews.
FORMATS: tuple[Format, ...] = (
    workbook.FORMAT,
    checkstyle.FORMAT,
    sarif.FORMAT,
    *linters.FORMATS,
    *checkers.FORMATS,
    *style.FORMATS,
    *security.FORMATS,
    *infrastructure.FORMATS,
    trivy.FORMAT,
    *services.FORMATS,
    coderabbit_cli.FORMAT,
    _CODEX,
    _AGENT_ANSWER,
    reviewbench.FORMAT,
    pr_agent.FORMAT,
    gitlab.FORMAT,
    github.FORMAT,
    code_quality.FORMAT,
    rdjson.FORMAT,
    rows.FORMAT,
    coderabbit_cli.TEXT_FORMAT,
    pr_agent_guide.FORMAT,
    tool_text.FORMAT,
    line_list.FORMAT,
    review.FORMAT,
    table_rows.FORMAT,
    CODEX_TEXT,
)
_MAPPABLE = (workbook.FORMAT, _AGENT_ANSWER, rows.FORMAT, table_rows.FORMAT)
_HEADING = re.compile(r"^#{1,6} \S", re.MULTILINE)
_LIKE_FINDINGS = re.compile(
    r'"(?:findings|results|issues|comments|runs|file|path|file_?(?:name|path))" *+:', re.IGNORECASE
)
# Where an agent says, beside its list of findings, how the review went.
_REMARKS = ("explanation", "summary", "notes", "note", "reason")
_ERROR_LINE = re.compile(r"(?i:error|fatal):\s[^\n]+")
_SHORT_ANSWER = 400  # characters
_REMEDY = (
    "Name its format with --format, or its fields as with --map message=NAME. docs/formats.md "
    "lists the formats. A review that found nothing is `[]`."
)
_IF_CODEX = (
    "A review that found nothing must say so, or be `[]`. If `codex review` printed this, it found "
    f"nothing: give --format {CODEX_TEXT.key}."
)


class EmptyFileError(RbtuiError):
    """Nothing was written, which is not the same as nothing being found."""


class UnknownFormatError(RbtuiError):
    """No rule reads this text."""


class _NotFindingsError(RbtuiError):
    """Sound JSON that is about something else."""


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
        if reading.options.allow_empty:
            return Reading(name, EMPTY_LIST, options=reading.options)
        raise EmptyFileError(
            f"{name} is empty.", "Export it again. A review that found nothing is `[]`."
        )
    try:
        found = _read_any(unfenced(text), reading) or _error_report(text, reading)
    except _NotFindingsError:
        if not (found := _error_report(text, reading)):
            raise
    if found is None:
        start = f"it starts {one_line(text.lstrip(), 60)!r}"
        if wanted := reading.options.format:
            raise RbtuiError(f"{name} is not in the format {wanted}; {start}.", _remedy(reading))
        remedy = _IF_CODEX if is_all_clear(text, lists_faults=True) else _REMEDY
        raise UnknownFormatError(f"{name} holds no findings in a known format; {start}.", remedy)
    found.notes[:] = dict.fromkeys([*reading.notes, *found.notes])
    return found


def _error_report(text: str, reading: Reading) -> Reading | None:
    """A file that holds only an error, as an API or a command leaves in place of its review."""
    text = unfenced(COLOUR.sub("", text))
    if not JSON_START.match(text):
        reason = one_line(text, 200) if _ERROR_LINE.fullmatch(text.strip()) else ""
    else:
        first, *more = parse_json(text, reading.name, [])
        reason = records.failure(first) if isinstance(first.value, dict) and not more else ""
    if not reason:
        return None
    reading.format = "error report"
    reading.failures.append(ReviewFailure(reason))
    return reading


def format_named(name: str) -> Format:
    """By a reading's format, which may be a stored one. A mix of formats has no traits."""
    return next((format_ for format_ in FORMATS if format_.name == name), Format(name, name))


def _candidates(reading: Reading) -> list[Format]:
    wanted, mapped = reading.options.format, reading.options.field_names
    formats = [one for one in (_MAPPABLE if mapped else FORMATS) if wanted in (None, one.key)]
    if not formats:
        problem = "has fixed fields, so --map does not apply" if mapped else "is unknown"
        raise RbtuiError(f"The format {wanted} {problem}.", _remedy(reading))
    return formats


def _is_told(reading: Reading) -> bool:
    return bool(reading.options.format or reading.options.field_names)


def _remedy(reading: Reading) -> str:
    return "Leave out --format, or name another." if reading.options.format else _REMEDY


def _read_any(text: str, blank: Reading) -> Reading | None:
    """`blank` gives the name and options. Each attempt fills a reading of its own."""
    if JSON_START.match(text):
        return _read_json(text, blank)
    if reading := _read_parsed(text, blank):
        return reading
    blocks, data, complaint = _read_blocks(text, blank)
    if not blocks:
        return _read_text(text, blank)
    if _is_quoted(data, text, blocks, blank):
        reading = _read_text(text, blank)
        if reading and (data is None or data.items):
            reading.notes.append(f"{blank.name}: the data in its text was taken for a quotation.")
        return reading
    if complaint:
        raise complaint
    if data:
        data.notes.append(f"{blank.name}: the text around its data was not read.")
        _check_log(text[: blocks[0].start] + text[blocks[-1].end :], data)
    return data


def _read_blocks(
    text: str, blank: Reading
) -> tuple[list[DataBlock], Reading | None, RbtuiError | None]:
    """The blocks that hold findings or seem meant to, and their findings or what is wrong."""
    takes_records = any(isinstance(one, RecordFormat) for one in _candidates(blank))
    blocks = [block for block in find_blocks(text) if takes_records or block.syntax == "csv"]
    if len(blocks) > 1:
        blocks = [block for block in blocks if _holds_findings(block, text, blank)]
        blocks = [block for block in blocks if block.syntax == blocks[0].syntax]
    if not blocks:
        return [], None, None
    try:
        data = _read_block(only(text, blocks), blocks[0].syntax, blank)
    except RbtuiError as error:
        is_meant = len(blocks) > 1 or _is_meant(blocks[0], text, error)
        return (blocks, None, error) if is_meant else ([], None, None)
    return blocks if data else [], data, None


def _holds_findings(block: DataBlock, text: str, blank: Reading) -> bool:
    try:
        return bool(_read_block(text[block.start : block.end], block.syntax, blank))
    except RbtuiError as error:
        return not isinstance(error, _NotFindingsError) and _is_meant(block, text, error)


def _is_meant(block: DataBlock, text: str, error: RbtuiError) -> bool:
    """Whether a block that cannot be read was meant as the findings."""
    if block.setting == "lines":
        return True
    if isinstance(error, _NotFindingsError):
        return block.setting != "sentence" and len(without(text, [block])) < _SHORT_ANSWER
    return block.setting == "open fence" or bool(
        _LIKE_FINDINGS.search(text, block.start, block.end)
    )


def _is_quoted(data: Reading | None, text: str, blocks: list[DataBlock], blank: Reading) -> bool:
    """Whether the review is the text, and the data only an example. Damaged data is None."""
    around, setting = without(text, blocks), blocks[-1].setting
    is_markdown = bool(_HEADING.search(around))
    is_plain = data is None or data.format in (EMPTY_LIST, rows.FORMAT.name)
    if setting == "lines" and not is_plain and not is_markdown:
        return False  # a tool's report after its log, whatever the log looks like
    if setting == "open fence" and data is None:
        return False  # an answer that was cut short
    try:
        prose = _read_text(text if setting in ("lines", "sentence") else around, blank)
    except RbtuiError:
        prose = None
    said = prose.findings if prose else []
    if data is None:
        return bool(prose and said and (setting != "lines" or is_markdown or prose.scanner))
    is_within = bool(text[blocks[-1].end :].strip("`~ \n")) and len(around) > _SHORT_ANSWER
    if prose and is_markdown and is_within and len(said) > len(data.items):
        return True
    if not any(finding.file for finding in data.findings):
        if said:
            return not data.items or any(finding.file for finding in said)
        return is_plain and is_within  # `[]` somewhere in a long text is not a clean review
    # An answer may sum its data up in words, but then it names nothing that the data lacks.
    names = {_file_name(finding) for finding in data.findings}
    return any(finding.file and _file_name(finding) not in names for finding in said) or (
        sum(bool(finding.start_line) for finding in said) > len(data.items)
    )


def _file_name(finding: Finding) -> str:
    return normalise_path(finding.file or "").rpartition("/")[2]


def _read_block(text: str, syntax: str, blank: Reading) -> Reading | None:
    return {"json": _read_json, "yaml": _read_parsed, "csv": _read_text}[syntax](text, blank)


def _read_json(text: str, blank: Reading) -> Reading:
    after: list[str] = []
    reading = _read_records(parse_json(text, blank.name, after), blank)
    reading.notes += [
        f"{blank.name}: the text after its data was not read: {one_line(log, 100)!r}."
        for log in after
    ]
    _check_log("".join(after), reading)
    return reading


def _check_log(log: str, reading: Reading) -> None:
    """Tools and agents also write an empty list when they fail, and say so beside it."""
    if reading.items or reading.failures or reading.by_author:
        return
    is_scan = format_named(reading.format).scanner
    in_words = failure_in(log) if is_scan else unfinished_in(log)
    if said := tool_text.failure_in(log) or in_words:
        reading.failures.append(ReviewFailure(one_line(said, 200)))


def _read_parsed(text: str, blank: Reading) -> Reading | None:
    """Records in a syntax besides JSON."""
    for format_ in _candidates(blank):
        parse = format_.parse if isinstance(format_, RecordFormat) else None
        if parse and (record := parse(text, blank.name)) is not None:
            return _read_records([record], blank)
    return None


def _read_text(text: str, blank: Reading) -> Reading | None:
    reading = Reading(blank.name, options=blank.options)
    is_table = not _is_told(reading) and table_rows.is_delimited(text, reading.name)
    for format_ in [table_rows.FORMAT] if is_table else _candidates(reading):
        if isinstance(format_, TextFormat) and format_.read(text, reading):
            reading.format = format_.name
            _mark_scan(format_, reading, 0)
            return _with_messages(reading)
    return None


def _with_messages(reading: Reading) -> Reading:
    if reading.skipped[rows.NO_MESSAGE] and not reading.items:
        raise RbtuiError(f"No row of {reading.name} has a message.", "Fill that column in.")
    return reading


def _mark_scan(format_: Format, reading: Reading, start: int) -> None:
    if format_.scanner:
        reading.items[start:] = [replace(item, scanner=True) for item in reading.items[start:]]


def _not_findings(error: RbtuiError) -> _NotFindingsError:
    return _NotFindingsError(error.cause, error.remedy)


def _format_of(record: Node, formats: list[RecordFormat], reading: Reading) -> RecordFormat:
    if not isinstance(record.value, dict):
        raise _not_findings(record.expected("a finding's object"))
    for format_ in formats:
        if (format_ is rows.FORMAT and _is_told(reading)) or format_.recognises(record):
            return format_
    keys = ", ".join(map(str, list(record.value)[:8])) or "nothing"
    wanted = reading.options.format
    problem = f"not in the format {wanted}" if wanted else "not a finding in a known format"
    raise _not_findings(record.error(f"{problem}; it has {keys[:200]}", _remedy(reading)))


def _read_records(documents: list[Node], blank: Reading) -> Reading:
    reading = Reading(blank.name, options=blank.options)
    formats = [one for one in _candidates(reading) if isinstance(one, RecordFormat)]
    records_by_format: dict[RecordFormat, list[Node]] = {}
    listed_in: dict[object, Node] = {}  # the document that lists each PR's findings in a round
    holders = (document for document in documents for _ in records_of([document]))
    for document, record in zip(holders, records_of(documents), strict=True):
        format_ = _format_of(record, formats, reading)
        is_alone = [record] == documents and not _is_told(reading)
        if format_ is rows.FORMAT and is_alone and not records.is_finding(record):
            said = one_line(str(record.value), 120)
            problem = f"this is an error report, not a review: {said}"
            raise _not_findings(record.error(problem, "Export it again."))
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
    answer = documents[0].value if len(documents) == 1 else None
    if isinstance(answer, dict) and not format_named(reading.format).scanner:
        remarks = (answer.get(key) for key in _REMARKS)
        _check_log("\n".join(one for one in remarks if isinstance(one, str)), reading)
    return _with_messages(reading)
