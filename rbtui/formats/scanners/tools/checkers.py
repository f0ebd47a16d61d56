"""The JSON of checkers that work from types: pyright, PHPStan, staticcheck and Clippy."""

import re
from typing import Any

from rbtui.formats.common.items import SUPPRESSED
from rbtui.formats.common.node import Node
from rbtui.formats.scanners.alerts import NOTES, UNREAD, ScanEnd
from rbtui.formats.scanners.declared import (
    Extras,
    Fields,
    Scanner,
    errors_at,
    has_all,
    skipped_errors,
    word_at,
)


def _pyright_lines(entry: Node) -> dict[str, Any]:
    """It counts from 0."""
    lines = (entry["range"][side]["line"] for side in ("start", "end"))
    start, end = ((line.line() or 0) + 1 if line else None for line in lines)
    return {"lines": (start, end if start else None)}


_PYRIGHT = Scanner(
    "pyright",
    {
        "generalDiagnostics.*": Fields(
            ["message"], "file", rule="rule", level="severity", extras=lambda _: _pyright_lines
        )
    },
    is_report=lambda record: record.has("generalDiagnostics"),
    ending=lambda records: ScanEnd(
        scanned=any(word_at(record, "summary.filesAnalyzed") != "0" for record in records)
    ),
)


def _phpstan_files(report: Node) -> Extras:
    """A file's name is its key, to which the class is added for a trait."""
    files = report["files"].mapping() if report["files"].value else {}  # PHP writes `[]` for none
    names = {id(file): name.partition(" (in context of ")[0] for name, file in files.items()}
    return lambda entry: {"file": names.get(id(entry.holder.value), "")}


def _phpstan_skip(entry: Node) -> str | None:
    return UNREAD if entry["identifier"].word() == "phpstan.parse" else None


def _phpstan_ending(records: list[Node]) -> ScanEnd:
    errors = skipped_errors(records, "files.@.messages.*", _phpstan_skip, "message")
    general = errors_at(records, "errors.*")
    # An ignore pattern that matched nothing stops no analysis.
    failed = errors or any(not error.startswith("Ignored error") for error in general)
    return ScanEnd(errors + general, failed=bool(failed))


_PHPSTAN = Scanner(
    "PHPStan",
    {
        "files.@.messages.*": Fields(
            ["message"],
            "",
            "line",
            rule="identifier",
            help="tip",
            skip=_phpstan_skip,
            extras=_phpstan_files,
        )
    },
    is_report=lambda record: record.has("files") and record["totals"].has("file_errors"),
    ending=_phpstan_ending,
)


def _staticcheck_skip(entry: Node) -> str | None:
    if entry["code"].word() in ("compile", "config"):
        return UNREAD
    return SUPPRESSED if entry["severity"].word() == "ignored" else None


def _staticcheck_ending(records: list[Node]) -> ScanEnd:
    errors = skipped_errors(records, "*", _staticcheck_skip, "location.file", "message")
    return ScanEnd(errors, failed=bool(errors))


# Its severity says only whether a check sets the exit status.
_STATICCHECK = Scanner(
    "staticcheck",
    {
        "*": Fields(
            ["message"],
            "location.file",
            "location.line",
            "end.line",
            rule="code",
            skip=_staticcheck_skip,
        )
    },
    is_report=lambda record: (
        has_all(record, "code location end message") and record["end"].has("column")
    ),
    ending=_staticcheck_ending,
)

_CARGO_LINES = ("compiler-message", "compiler-artifact", "build-script-executed", "build-finished")


def _clippy_place(entry: Node) -> dict[str, Any]:
    span = next((one for one in entry["spans"].each() if one["is_primary"].flag()), None)
    span = span or entry["spans"].at(0)
    # Inside another crate's macro, the place that matters is the call.
    while span["expansion"]["span"] and re.match(r"[/<]|\w:", span["file_name"].word()):
        span = span["expansion"]["span"]
    lines = span["line_start"].line(), span["line_end"].line()
    return {"file": span["file_name"].word(), "lines": lines if lines[0] else (None, None)}


def _clippy_skip(entry: Node) -> str | None:
    code, is_error = word_at(entry, "code.code"), entry["level"].word().startswith("error")
    if is_error and re.fullmatch(r"(?:E\d{4})?", code):  # no lint runs on what does not compile
        return NOTES if entry["message"].word().startswith("aborting due to") else UNREAD
    return None if code or entry["spans"].value else NOTES


def _clippy_ending(records: list[Node]) -> ScanEnd:
    errors = skipped_errors(records, "message", _clippy_skip, "spans.0.file_name", "message")
    # A lint that is denied fails the build too.
    denied = any(word_at(record, "message.level") == "error" for record in records)
    stopped = any(record["success"].value is False for record in records) and not denied
    return ScanEnd(errors, failed=bool(errors) or stopped)


_CLIPPY = Scanner(
    "Clippy",
    {
        "message": Fields(
            ["message"],
            "",
            rule="code.code",
            level="level",
            skip=_clippy_skip,
            extras=lambda _: _clippy_place,
        )
    },
    is_report=lambda record: record.has("reason") and record["reason"].value in _CARGO_LINES,
    ending=_clippy_ending,
)

FORMATS = tuple(scanner.format() for scanner in (_PYRIGHT, _PHPSTAN, _STATICCHECK, _CLIPPY))
