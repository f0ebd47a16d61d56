"""The JSON of style checkers that list their findings by file."""

from rbtui.formats.common.items import SUPPRESSED
from rbtui.formats.common.node import Node
from rbtui.formats.scanners.alerts import FIXED, UNREAD, ScanEnd
from rbtui.formats.scanners.declared import (
    Fields,
    Scanner,
    errors_at,
    first_at,
    has_all,
    skipped_errors,
)


def _is_flake8s(record: Node) -> bool:
    """Each key is a file, with its findings."""
    if not record.value or not all(isinstance(found, list) for found in record.value.values()):
        return False
    if first := first_at(record, "@.0"):
        return has_all(first, "physical_line line_number code text")
    return all(file.endswith((".py", ".pyi")) for file in record.value)


def _flake8_skip(entry: Node) -> str | None:
    return UNREAD if entry["code"].word() == "E902" else None  # it could not open the file


def _flake8_ending(records: list[Node]) -> ScanEnd:
    errors = skipped_errors(records, "@.*", _flake8_skip, "filename", "text")
    return ScanEnd(errors, scanned=sum(len(record.value) for record in records) > len(errors))


_FLAKE8 = Scanner(
    "flake8",
    {"@.*": Fields(["text"], "filename", "line_number", rule="code", skip=_flake8_skip)},
    is_report=_is_flake8s,
    ending=_flake8_ending,
)


def _rubocop_skip(entry: Node) -> str | None:
    if entry["cop_name"].word() == "Lint/Syntax":
        return UNREAD
    return FIXED if entry["corrected"].flag() else None


def _rubocop_ending(records: list[Node]) -> ScanEnd:
    errors = skipped_errors(records, "files.*.offenses.*", _rubocop_skip, "^.path", "message")
    files = (file for record in records for file in record["files"].each())
    reasons = (map(_rubocop_skip, file["offenses"].each()) for file in files)
    return ScanEnd(errors, scanned=any(UNREAD not in of_file for of_file in reasons))


_RUBOCOP = Scanner(
    "RuboCop",
    {
        "files.*.offenses.*": Fields(
            ["message"],
            "^.path",
            "location.start_line|location.line",
            "location.last_line",
            rule="cop_name",
            level="severity",
            skip=_rubocop_skip,
        )
    },
    is_report=lambda record: record.has("files") and record["metadata"].has("rubocop_version"),
    ending=_rubocop_ending,
)


def _stylelint_skip(entry: Node) -> str | None:
    return UNREAD if entry["rule"].word() == "CssSyntaxError" else None


def _stylelint_ending(records: list[Node]) -> ScanEnd:
    unread = skipped_errors(records, "warnings.*", _stylelint_skip, "^.source", "text")
    options = dict.fromkeys(errors_at(records, "invalidOptionWarnings.*", "text"))
    checked = sum(not record["ignored"].flag() for record in records)
    return ScanEnd([*unread, *options], scanned=checked > len(unread))


_STYLELINT = Scanner(
    "stylelint",
    {
        "warnings.*": Fields(
            [lambda entry: entry["text"].word().removesuffix(f" ({entry['rule'].word()})")],
            "^.source",
            "line",
            "endLine",
            rule="rule",
            level="severity",
            help_url="url",
            skip=_stylelint_skip,
        )
    },
    is_report=lambda record: has_all(record, "source warnings invalidOptionWarnings"),
    ending=_stylelint_ending,
)


def _pmd_ending(records: list[Node]) -> ScanEnd:
    """It lists no file that is clean, so errors beside no finding may mean that none was read."""
    errors = errors_at(records, "processingErrors.*", "filename", "message")
    errors += errors_at(records, "configurationErrors.*", "rule", "message")
    return ScanEnd(errors, scanned=not errors)


_PMD_LEVELS = {"1": "high", "2": "high", "3": "medium", "4": "low", "5": "low"}
_PMD = Scanner(
    "PMD",
    {
        "files.*.violations.*": Fields(
            ["description"],
            "^.filename",
            "beginline",
            "endline",
            rule="rule",
            level=lambda entry: _PMD_LEVELS.get(entry["priority"].word(), ""),
            help_url="externalInfoUrl",
        )
    },
    is_report=lambda record: record.has("pmdVersion"),
    left_out={"suppressedViolations.*.violations.*": SUPPRESSED},
    ending=_pmd_ending,
)

FORMATS = tuple(scanner.format() for scanner in (_FLAKE8, _RUBOCOP, _STYLELINT, _PMD))
