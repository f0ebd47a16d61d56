"""What all scanners' readers share: the finding for an alert, and how a scan ended."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rbtui.core import limits
from rbtui.core.details import finding_details
from rbtui.core.records import Finding
from rbtui.core.text import one_line
from rbtui.formats.common.items import Reading, ReviewFailure, line_range, provenance
from rbtui.formats.common.vocabulary import cwe_in, severity_of
from rbtui.formats.scanners.levels import grades

PASSED = "passed or not applicable"
FIXED = "fixed by the scanner"
UNREAD = "errors of the scanner itself"
IGNORED_FILES = "files that the scanner ignored"
NOTES = "notes that are on no finding"
CREDENTIAL_CWE = "CWE-798"  # on a secret from a general scanner, it is what gets the value masked
_MOST_NOTES = 5
_LEVELS = {"style": "low", "convention": "low", "refactor": "low", "remark": "low"}


def alert(
    tool: str,
    message: str,
    file: str,
    lines: tuple[int | None, int | None],
    *,
    rule: str = "",
    level: str = "",
    cwes: Sequence[str] = (),
    suggestion: str = "",
    commit: str = "",
    **details: Any,
) -> Finding:
    """`cwes` are texts that may each name one, and `details` go to `finding_details`."""
    tool, rule = tool[:200], rule[:200]
    named = [cwe for text in (*cwes, rule) if (cwe := cwe_in(text))]
    return Finding(
        message.strip(),
        file or None,
        *line_range(*lines),
        producer=tool,
        severity=(severity_of(level) or _LEVELS.get(level.lower())) if grades(tool) else None,
        rule=rule or None,
        cwe=named[0] if named else None,
        suggestion=suggestion[: limits.MAX_MESSAGE_CHARS] or None,
        source=provenance(type="tool", tool=tool, rule_id=rule, commit=commit),
        details=finding_details(cwes=named, **details),
    )


def reason_to_skip(rule: str, message: str) -> str | None:
    """In each of their formats, golangci-lint and ESLint list these among their findings."""
    if rule == "typecheck" or (not rule and message.startswith("Parsing error: ")):
        return UNREAD  # no rule runs on code that does not parse
    return IGNORED_FILES if not rule and message.startswith("File ignored ") else None


class ScanEnd(NamedTuple):
    errors: Sequence[str] = ()
    scanned: bool = True  # False if the report shows that no file was
    failed: bool = False  # the tool says so of the whole scan


def conclude(end: ScanEnd, tool: str, reading: Reading, found: bool) -> None:
    """`found` is whether the tool reported anything."""
    errors = [one_line(error, 200) for error in end.errors[:_MOST_NOTES]]
    if not found and (end.failed or (errors and not end.scanned)):
        reason = f"{tool} failed: {errors[0]}" if errors else f"{tool} says that it failed."
        reading.failures.append(ReviewFailure(reason))
        return
    reading.notes += [f"{tool} reported an error: {error}" for error in errors]
    if len(end.errors) > len(errors):
        reading.notes.append(f"{tool} reported {len(end.errors):,} errors in all.")
    if end.failed:
        reading.incomplete = True
        reading.notes.append(f"{tool} says that it failed, so its findings may be incomplete.")
    elif not (found or end.scanned):
        reading.notes.append(f"{tool} scanned no file.")
