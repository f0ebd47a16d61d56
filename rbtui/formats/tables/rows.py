"""Findings as plain records, in JSON Lines or a JSON list. A table's rows have the same fields."""

import re
from dataclasses import replace

from rbtui.core.errors import RbtuiError
from rbtui.core.labels import DIFFICULTIES, SCOPES, Label
from rbtui.core.records import Finding
from rbtui.core.text import one_line
from rbtui.core.triage import reviewer_labels
from rbtui.formats.common.format import RecordFormat
from rbtui.formats.common.items import (
    ParsedFinding,
    PrHint,
    Reading,
    Round,
    anchors_at,
    hint_from_url,
    line_range,
    nwo_of,
    paragraphs,
    provenance,
)
from rbtui.formats.common.node import Node
from rbtui.formats.common.table import match_fields
from rbtui.formats.common.vocabulary import (
    category_of,
    context_of,
    cwe_in,
    severity_of,
    validity_of,
)

NO_MESSAGE = "rows without a message"
_NAMES = {
    "message": "message description comment body text details detail finding issue_text issue "
    "problem msg note observation extra.message title summary",
    "title": "title summary finding issue",
    "file": "file path filename file_path location.path location.file source_file location where",
    "start_line": "start_line line line_start line_number line_no from_line first_line begin_line "
    "lines line_range location.start_line location.line location.row start",
    "end_line": "end_line line_end to_line last_line location.end_line end_location.row end",
    "severity": "severity issue_severity extra.severity priority level risk",
    "category": "category",
    "valid": "tp_fp valid validity verdict is_valid true_positive tp",
    "reason": "tp_fp_justification justification reason",
    "scope": "scope",
    "difficulty": "difficulty",
    "context": "context_required",
    "rule": "rule rule_id check_id test_id check_name check",
    "cwe": "cwe cwe_id issue_cwe.id",
    "suggestion": "suggestion suggested_fix recommendation remediation",
    "producer": "producer reviewer author auditor tool",
    "agent": "agent",
    "pr_key": "pr_key",
    "pr": "pr_url pr pr_number pull_request mr merge_request",
    "repo": "repo repository nwo",
    "commit": "commit commit_sha sha head",
    "round": "round round_number",
    "run": "run trial attempt",
}
COLUMNS = {field: names.split() for field, names in _NAMES.items()}
_SHARED = ("pr", "repo", "commit", "round", "run")
_LISTS = ("findings", "results", "issues", "comments")
_SPAN = r"L?(\d{1,9})(?: ?(?:-|–|—|\.\.|to) ?L?(\d{1,9}))?"
_LINES = re.compile(rf"(?:lines? ?)?{_SPAN}", re.IGNORECASE | re.ASCII)
_PLACE = re.compile(rf"(.+?)(?::|#(?=L)){_SPAN}(?::\d{{1,9}})?", re.ASCII)
_BLANKS = ("-", "–", "—", "n/a", "na", "none", "null", "nan", "#n/a")
# A key in the JSON of each of these scanners, which report on unchanged code too.
_SCANNERS = {"noqa_row": "ruff", "issue_confidence": "bandit", "check_id": "semgrep"}
_NUMBERED = re.compile(r"[^\W\d]{0,9}[-_ #]?(\d{1,18})(?:[.,]0)?")


def _fields(record: Node) -> dict[str, Node]:
    """A JSON record's values by field, looking one level down: `location.line`."""
    named: dict[str, Node] = {}
    for key, value in list(record.mapping().items())[:200]:
        if isinstance(value, dict):
            named |= {
                f"{key}.{inner}": record.entry(key).entry(inner) for inner in list(value)[:50]
            }
        elif value is not None:
            named[key] = record.entry(key)
    nodes = list(named.values())
    return {field: nodes[index] for field, index in match_fields(list(named), COLUMNS).items()}


def _list_in(record: Node) -> Node | None:
    return next((record[key] for key in _LISTS if isinstance(record[key].value, list)), None)


def recognises(record: Node) -> bool:
    return _list_in(record) is not None or "message" in _fields(record)


def is_finding(record: Node) -> bool:
    """A lone object with a message and nothing else of a finding is an error report."""
    return _list_in(record) is not None or len(_fields(record).keys() - {"title", "reason"}) > 1


def read(record: Node, reading: Reading) -> None:
    listed = _list_in(record)
    if listed is not None and "file" in (outer := _fields(record)) and "message" in outer:
        listed = None  # a finding with comments of its own
    if listed is not None and (errors := record["errors"].value):
        reading.notes.append(f"{record.name} also lists errors: {one_line(str(errors), 200)}")
    # What the wrapper says of the PR holds for each record in it.
    shared = {} if listed is None else _fields(record)
    shared = {field: shared[field] for field in _SHARED if field in shared}
    for node in [record] if listed is None else listed.each():
        fields = shared | ({"message": node} if isinstance(node.value, str) else _fields(node))
        if "message" not in fields:
            raise node["message"].expected("text")
        add_row(node, fields, reading)


def _blank(node: Node) -> bool:
    return not node or (isinstance(node.value, str) and node.word().lower() in ("", *_BLANKS))


def _lines(node: Node) -> tuple[int | None, int | None]:
    if _blank(node):
        return None, None
    if isinstance(node.value, list):
        return node.at(0).line(), node.at(len(node.value) - 1).line()
    if match := _LINES.fullmatch(node.word()):
        return int(match[1]), int(match[2] or match[1])
    try:
        return node.line(), node.line()
    except RbtuiError:
        raise node.error(
            f"{node.word()[:40]!r} is not a line or a range of lines",
            "Write 12 or 12-14, without separators. A spreadsheet turns a range into a date "
            "unless its column is formatted as text.",
        ) from None


def _pr(pr: Node, key: Node, repo: Node) -> PrHint | None:
    word = "" if _blank(pr) else pr.word()
    if not _blank(key):
        return PrHint(key=key.word())
    if not word:
        return None
    if match := re.fullmatch(r"(?:(\S+)[#!]|(?:[PM]R ?)?[#!]?)(\d{1,15})(?:[.,]0)?", word[:300]):
        return PrHint(nwo=match[1] or nwo_of(repo.word()), number=int(match[2]))
    return hint_from_url(word) or PrHint(key=word)


def _round(round_: Node, run: Node) -> Round | None:
    """`2` or `round 2`. A field called `run` or `trial` may hold anything else."""
    if not _blank(round_):
        if match := _NUMBERED.fullmatch(round_.word()):
            return Round(int(match[1]))
        raise round_.error(f"{round_.word()[:40]!r} is not a round", "Number the rounds from 1.")
    match = _NUMBERED.fullmatch(run.word()) if isinstance(run.value, str | int) else None
    return Round(int(match[1]), certain=False) if match else None


def add_row(record: Node, fields: dict[str, Node], reading: Reading) -> None:
    absent = Node(None, record.name)

    def cell(field: str) -> Node:
        return fields.get(field, absent)

    def word(field: str) -> str:
        node = cell(field)
        if isinstance(node.value, list):
            node = node.at(0)
        return "" if _blank(node) else node.word()

    title, body = cell("title").word(), cell("message").word()
    message = paragraphs("" if body.startswith(title) else title, body)
    if not message:
        reading.skipped[NO_MESSAGE] += 1
        return
    path = word("file").strip("`")
    start, end = _lines(cell("start_line"))
    if place := _PLACE.fullmatch(path[:5000]):
        path = place[1]
        start, end = (start, end) if start else (int(place[2]), int(place[3] or place[2]))
    start, end = line_range(start, _lines(cell("end_line"))[1] or end)
    severity = severity_of(word("severity"))
    if word("severity") and not severity:
        reading.notes.append(f"The severity {word('severity')[:40]!r} is unknown, and stays so.")
    category = category_of(word("category"))
    tool = next((name for key, name in _SCANNERS.items() if record.has(key)), None)
    finding = Finding(
        message,
        path or None,
        start,
        end,
        producer=word("producer") or word("agent"),
        severity=severity,
        rule=word("rule") or None,
        cwe=cwe_in(word("cwe"), f"cwe-{word('cwe')}"),
        suggestion=word("suggestion") or None,
        source=provenance(commit=word("commit"), tool=tool, **{reviewer_labels.CATEGORY: category}),
    )
    label = Label(
        valid=True,
        severity=severity,
        category=category,
        scope=word("scope").lower() if word("scope").lower() in SCOPES else None,
        difficulty=word("difficulty").lower()
        if word("difficulty").lower() in DIFFICULTIES
        else None,
        context_required=context_of(word("context")),
        reason=word("reason"),
    )
    if "valid" in fields or record.has(*COLUMNS["valid"]):
        try:
            label = replace(label, valid=validity_of(cell("valid")))
        except RbtuiError as error:
            reading.label_error = reading.label_error or error
    item = ParsedFinding(
        finding,
        _pr(cell("pr"), cell("pr_key"), cell("repo")),
        label=label,
        anchors=anchors_at((word("commit"), start, end)),
        scanner=tool is not None,
        round=_round(cell("round"), cell("run")),
        agent=word("agent"),
    )
    reading.add(record, item)


FORMAT = RecordFormat("JSON records", "JSON Lines or a JSON list", recognises, read)
