"""A finding from a table's row or a JSON record, and the format of plain JSON records."""

import re

from rbtui.core.details import Location, finding_details
from rbtui.core.errors import RbtuiError
from rbtui.core.labels import DIFFICULTIES, SCOPES, Label
from rbtui.core.records import Finding
from rbtui.core.triage import reviewer_labels
from rbtui.formats.common.format import RecordFormat
from rbtui.formats.common.items import (
    SUPPRESSED,
    ParsedFinding,
    PrHint,
    Reading,
    Round,
    anchors_at,
    hint_from_url,
    nwo_of,
    paragraphs,
    provenance,
)
from rbtui.formats.common.node import Node, fold
from rbtui.formats.common.places import commit_in, find_places
from rbtui.formats.common.vocabulary import (
    category_of,
    context_of,
    cwes_in_column,
    severity_of,
)
from rbtui.formats.tables import records
from rbtui.formats.tables.fields import Row, check_fields, check_names
from rbtui.formats.tables.marks import DUPLICATE, MARK, RowMark, mark_of
from rbtui.formats.tables.row_places import places_of

NO_MESSAGE = "rows without a message"
_SILENCED = ("suppressed", "issuppressed", "isignored")
_NUMBERED = re.compile(r"[^\W\d]{0,9}[-_ #]?(\d{1,18})(?:[.,]0)?")
_PR = re.compile(r"(?:(\S+)[#!]|(?:[PM]R ?)?[#!]?)(\d{1,15})(?:[.,]0)?")
_MOST_MENTIONS = 5
_BESIDE_GRADE = re.compile(
    r"\((?!high|medium|low|critical).*"
    r"|\b(?:\d++|s(?:ev)?\d|very|risk|severity|priority|impact|cvss)\b",
    re.IGNORECASE,
)
_GRADES = {
    **dict.fromkeys(("h", "crit", "kritisch", "hoch", "critique", "élevée", "alta"), "high"),
    **dict.fromkeys(("m", "important", "mittel", "moyenne", "media", "média"), "medium"),
    **dict.fromkeys(("l", "niedrig", "gering", "faible", "baja", "baixa"), "low"),
}


def _pr(row: Row) -> PrHint | None:
    word = row.word("pr")
    if key := row.word("pr_key"):
        return PrHint(key=key)
    if not word:
        return None
    if match := _PR.fullmatch(word[:300]):
        return PrHint(nwo=match[1] or nwo_of(row.word("repo")), number=int(match[2]))
    return hint_from_url(word) or PrHint(key=word)


def _round(row: Row) -> Round | None:
    """`2` or `round 2`. A field called `run` or `trial` may hold anything else."""
    if word := row.word("round"):
        if match := _NUMBERED.fullmatch(word):
            return Round(int(match[1]))
        raise row.cell("round").node.error(
            f"{word[:40]!r} is not a round", "Number the rounds from 1."
        )
    match = _NUMBERED.fullmatch(row.word("run"))
    return Round(int(match[1]), certain=False) if match else None


def _severity(word: str, reading: Reading) -> str | None:
    """Also from `2 - High`, `High risk` and `Low (style)`, where the words agree."""
    parts = map(fold, re.split(r"[\s:/-]+", _BESIDE_GRADE.sub(" ", word[:60])))
    named = {severity_of(part) or _GRADES.get(part) for part in parts if part}
    severity = severity_of(word) or (named.pop() if len(named) == 1 else None)
    if word and not severity:
        reading.notes.append(f"The severity {word[:40]!r} is unknown, and stays so.")
    return severity


def _message(row: Row) -> str:
    title, body = row.word("title"), "\n".join(row.cell("message").words)
    if not body and not title and row.has("message"):  # "None" may be all that a finding says
        body = "".join(row.named("message")[0].words).strip("-–—")
    return paragraphs("" if body.startswith(title) else title, body)


def _label(row: Row, finding: Finding, mark: RowMark) -> Label:
    scope, difficulty = row.word("scope").lower(), row.word("difficulty").lower()
    return Label(
        valid=mark.valid,
        severity=finding.severity,
        category=category_of(row.word("category")),
        scope=scope if scope in SCOPES else None,
        difficulty=difficulty if difficulty in DIFFICULTIES else None,
        context_required=context_of(row.word("context")),
        reason=row.word("reason"),
    )


def _mentions(row: Row, message: str) -> tuple[Location, ...]:
    """Without a field for the file, the message may hold the place."""
    if row.has("file") or "file" in row.mapped:
        return ()
    return tuple(one for one in find_places(message[:1000]) if one.start_line)[:_MOST_MENTIONS]


def finding_of(row: Row, reading: Reading, heading: str = "") -> ParsedFinding | None:
    """`heading` marks the rows under it. None, and counted, for a row without a message."""
    if not (message := _message(row)):
        reading.skipped[NO_MESSAGE] += 1
        return None
    place, *others = places_of(row)
    others += (one for further in records.further_places(row) for one in places_of(further))
    try:
        mark = mark_of(row, heading)
    except RbtuiError as error:
        mark, reading.label_error = RowMark(None), reading.label_error or error
    cwe_words = ",".join(word for cell in row.filled("cwe") for word in cell.words)
    cwes = cwes_in_column(cwe_words)
    in_files = "".join(word for cell in row.filled("file") for word in cell.words)
    commit = row.word("commit") or commit_in(in_files)
    source = {
        reviewer_labels.CATEGORY: category_of(row.word("category")),
        MARK: mark.words,
        DUPLICATE: mark.duplicate or None,
    }
    finding = Finding(
        message,
        place.file or None,
        place.start_line,
        place.end_line,
        producer=row.word("producer") or row.word("agent"),
        severity=_severity(row.word("severity"), reading),
        rule=row.word("rule") or None,
        cwe=next(iter(cwes), None),
        suggestion="\n".join(row.cell("suggestion").words) or None,
        source=provenance(commit=commit, ticket=row.word("ticket"), **source),
        details=finding_details(cwes=cwes, also=[one for one in others if one.file]),
    )
    return ParsedFinding(
        finding,
        _pr(row),
        label=_label(row, finding, mark),
        anchors=anchors_at((commit, place.start_line, place.end_line)),
        round=_round(row),
        agent=row.word("agent"),
        mentions=_mentions(row, message),
    )


def _check_map(all_records: list[Node], reading: Reading) -> None:
    """For a whole file, since a record may leave a key out."""
    if reading.options.field_names and reading.items:
        names = list(dict.fromkeys(name for one in all_records for name in records.names_in(one)))
        check_names(reading, names, lists=names)


def read(record: Node, reading: Reading) -> None:
    check_fields(reading)
    reported = None
    for row in records.rows_in(record, reading):
        if row.choice is not reported:
            row.report(reading)
            reported = row.choice
        if any(cell.node.value is True and fold(cell.name) in _SILENCED for cell in row.unread()):
            reading.skipped[SUPPRESSED] += 1
        elif item := finding_of(row, reading):
            reading.add(row.node, item)


FORMAT = RecordFormat(
    "JSON records", "JSON Lines or a JSON list", records.recognises, read, finish=_check_map
)
