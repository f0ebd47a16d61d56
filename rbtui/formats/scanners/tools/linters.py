"""Linters' and type checkers' JSON."""

import base64

from rbtui.core.details import Replacement, SuggestedFix
from rbtui.formats.common.items import SUPPRESSED
from rbtui.formats.common.node import Node, fold
from rbtui.formats.scanners.alerts import NOTES, UNREAD, ScanEnd, reason_to_skip
from rbtui.formats.scanners.declared import (
    Extras,
    Fields,
    Scanner,
    described,
    each_at,
    errors_at,
    first_at,
    has_all,
    word_at,
)
from rbtui.formats.scanners.edits import RUFF_CAUTIONS

_ESLINT_CAUTION = "ESLint only suggests this fix, since it may change what the code does."


def _ruff_fixes(entry: Node) -> list[SuggestedFix]:
    edits = [
        Replacement(
            entry["filename"].text(),
            edit["content"].text(),
            edit["location"]["row"].line(),
            edit["end_location"]["row"].line(),
            edit["location"]["column"].integer(),
            edit["end_location"]["column"].integer(),
            unit="characters",
        )
        for edit in each_at(entry, "fix.edits.*")
    ]
    caution = RUFF_CAUTIONS.get(fold(word_at(entry, "fix.applicability")), "")
    return [SuggestedFix(edits, word_at(entry, "fix.message"), caution)] if edits else []


_RUFF = Scanner(
    "ruff",
    {
        "*": Fields(
            ["message"],
            "filename",
            "location.row",
            "end_location.row",
            rule="code",
            help_url="url",
            fixes=_ruff_fixes,
        )
    },
    is_report=lambda record: has_all(record, "filename code") and record["location"].has("row"),
    finding_keys="noqa_row message|end_location location filename code message",
)


def _offset_edit(file: str, text: str, start: Node, end: Node, unit: str) -> Replacement:
    offset = start.integer() or 0
    length = max((end.integer() or 0) - offset, 0)
    return Replacement(file, text, offset=offset, length=length, unit=unit)


def _eslint_fixes(entry: Node) -> list[SuggestedFix]:
    file, fixes = word_at(entry, "^.filePath"), []
    for fix in each_at(entry, "fix|suggestions.*.fix"):
        span = fix["range"]
        edit = _offset_edit(file, fix["text"].text(), span.at(0), span.at(1), "utf-16")
        caution = "" if fix.value is entry["fix"].value else _ESLINT_CAUTION
        fixes.append(SuggestedFix([edit], word_at(fix, "^.desc"), caution))
    return fixes


def _eslint_skip(entry: Node) -> str | None:
    if entry["fatal"].flag():
        return UNREAD
    return reason_to_skip(entry["ruleId"].word(), entry["message"].word())


def _eslint_help(report: Node) -> Extras:
    rules = first_at(report, "metadata.rulesMeta")

    def extras(entry: Node) -> dict[str, str]:
        rule = rules.entry(entry["ruleId"].word())
        return {
            "rule_help": word_at(rule, "docs.description"),
            "help_url": word_at(rule, "docs.url"),
        }

    return extras


def _eslint_ending(records: list[Node]) -> ScanEnd:
    errors, scanned = [], False
    for record in records:
        for file in [record] if record.has("filePath") else record["results"].each():
            reasons = [(one, _eslint_skip(one)) for one in file["messages"].each()]
            errors += [described(one, "^.filePath", "message") for one, r in reasons if r == UNREAD]
            scanned |= not any(reason for _, reason in reasons)
    return ScanEnd(errors, scanned)


_ESLINT_LEVELS = {1: "warning", 2: "error"}
_ESLINT = Scanner(
    "ESLint",
    {
        "messages.*|results.*.messages.*": Fields(
            ["message"],
            "^.filePath",
            "line",
            "endLine",
            rule="ruleId",
            level=lambda entry: _ESLINT_LEVELS.get(entry["severity"].integer() or 0, ""),
            skip=_eslint_skip,
            fixes=_eslint_fixes,
            extras=_eslint_help,
        )
    },
    is_report=lambda record: (
        has_all(record, "filePath messages")
        or (
            record.has("results")
            and (
                record["metadata"].has("rulesMeta")
                or has_all(record["results"].at(0), "filePath messages")
            )
        )
    ),
    left_out={"suppressedMessages.*|results.*.suppressedMessages.*": SUPPRESSED},
    ending=_eslint_ending,
)


def _go_bytes(node: Node) -> str:
    try:
        return base64.b64decode(node.text()).decode(errors="replace")
    except ValueError:
        raise node.expected("base64") from None


def _golangci_fixes(entry: Node) -> list[SuggestedFix]:
    file = word_at(entry, "Pos.Filename")
    if old := entry["Replacement"]:  # until version 1.63
        line = first_at(entry, "LineRange.From|Pos.Line").line()
        if inline := old["Inline"]:
            start = (inline["StartCol"].integer() or 0) + 1
            end = start + (inline["Length"].integer() or 0)
            edit = Replacement(
                file, inline["NewString"].text(), line, line, start, end, unit="bytes"
            )
        else:
            text = "".join(f"{new.text()}\n" for new in old["NewLines"].each())
            edit = Replacement(file, text, line, first_at(entry, "LineRange.To").line() or line)
        return [SuggestedFix([edit])]
    return [
        SuggestedFix(
            [
                _offset_edit(file, _go_bytes(edit["NewText"]), edit["Pos"], edit["End"], "bytes")
                for edit in fix["TextEdits"].each()
            ],
            fix["Message"].text(),
        )
        for fix in entry["SuggestedFixes"].each()
    ]


def _golangci_skip(entry: Node) -> str | None:
    return reason_to_skip(entry["FromLinter"].word(), "")


def _golangci_ending(records: list[Node]) -> ScanEnd:
    entries = (one for record in records for one in (record, *each_at(record, "Issues.*")))
    errors = errors_at(records, "Report.Error")
    warnings = errors_at(records, "Report.Warnings.*", "Text")
    errors += [warning for warning in warnings if warning.startswith("Can't run linter")]
    errors += [described(one, "Pos.Filename", "Text") for one in entries if _golangci_skip(one)]
    return ScanEnd(errors, failed=bool(errors))


_GOLANGCI = Scanner(
    "golangci-lint",
    {
        "Issues.*": Fields(
            ["Text"],
            "Pos.Filename",
            "Pos.Line",
            "LineRange.To",
            rule="FromLinter",
            level="Severity",
            skip=_golangci_skip,
            fixes=_golangci_fixes,
        )
    },
    is_report=lambda record: (
        record.has("Issues")
        and (record["Report"].has("Linters", "Warnings", "Error") or record["Report"].value == {})
    ),
    finding_keys="FromLinter Text",
    ending=_golangci_ending,
)


def _pylint_skip(entry: Node) -> str | None:
    return UNREAD if entry["type"].word() == "fatal" else None


def _pylint_ending(records: list[Node]) -> ScanEnd:
    entries = (one for record in records for one in (record, *each_at(record, "messages.*")))
    errors = [described(one, "path", "message") for one in entries if _pylint_skip(one)]
    return ScanEnd(errors, failed=bool(errors))


_PYLINT = Scanner(
    "pylint",
    {
        "messages.*": Fields(
            ["message"],
            "path",
            "line",
            "endLine",
            rule="messageId|symbol",
            level="type",
            skip=_pylint_skip,
        )
    },
    is_report=lambda record: record.has("messages") and record["statistics"].has("modulesLinted"),
    finding_keys="messageId symbol|module obj symbol path message",
    ending=_pylint_ending,
)

_MYPY = Scanner(
    "mypy",
    {
        "*": Fields(
            ["message"],
            "file",
            "line",
            "end_line",
            rule="code",
            level="severity",
            help="hint",
            skip=lambda entry: NOTES if entry["severity"].word() == "note" else None,
        )
    },
    finding_keys="hint code severity column file line message",
)


def _shellcheck_fixes(entry: Node) -> list[SuggestedFix]:
    """Only of `-f json1`, which has `comments`. In `-f json`, a tab is up to eight columns."""
    edits = [
        Replacement(
            entry["file"].text(),
            edit["replacement"].text(),
            edit["line"].line(),
            edit["endLine"].line(),
            edit["column"].line(),
            edit["endColumn"].line(),
            unit="characters",
        )
        for edit in each_at(entry, "fix.replacements.*")
    ]
    return [SuggestedFix(edits)] if edits and entry.holder.has("comments") else []


_SHELLCHECK = Scanner(
    "ShellCheck",
    {
        "comments.*": Fields(
            ["message"],
            "file",
            "line",
            "endLine",
            rule=lambda entry: f"SC{entry['code'].integer()}",
            fixes=_shellcheck_fixes,
            level="level",
        )
    },
    finding_keys="endColumn level code file line message",
)

_HADOLINT = Scanner(
    "hadolint",
    {"*": Fields(["message"], "file", "line", rule="code", level="level")},
    is_report=lambda record: (
        has_all(record, "level code column file line message")
        and str(record["code"].value).startswith(("DL", "SC"))
    ),
)

FORMATS = tuple(
    scanner.format()
    for scanner in (_RUFF, _ESLINT, _GOLANGCI, _PYLINT, _MYPY, _SHELLCHECK, _HADOLINT)
)
