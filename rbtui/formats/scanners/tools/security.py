"""Security scanners' JSON. No table here names a field that holds a secret or its line of code."""

import csv
import io
import re
from typing import Any

from rbtui.core import limits
from rbtui.core.details import Location, Replacement, SuggestedFix
from rbtui.formats.common.items import SUPPRESSED
from rbtui.formats.common.node import Node
from rbtui.formats.common.reading import check_values
from rbtui.formats.scanners.alerts import ScanEnd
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
from rbtui.formats.scanners.text_layouts import DECORATION


def _bandit_ending(records: list[Node]) -> ScanEnd:
    errors = errors_at(records, "errors.*", "filename", "reason")
    files = {file for record in records for file in record["metrics"].mapping()} - {"_totals"}
    unread = set(errors_at(records, "errors.*", "filename"))
    return ScanEnd(errors, scanned=bool(files - unread))


_BANDIT = Scanner(
    "bandit",
    {
        "results.*": Fields(
            ["issue_text"],
            "filename",
            "line_number",
            rule="test_id",
            level="issue_severity",
            cwes="issue_cwe.id",
            help_url="more_info",
        )
    },
    is_report=lambda record: record.has("results") and record["metrics"].has("_totals"),
    finding_keys="issue_confidence issue_text",
    ending=_bandit_ending,
)


def _semgrep_fixes(entry: Node) -> list[SuggestedFix]:
    if not (fix := entry["extra"]["fix"]):
        return []
    start, end = entry["start"], entry["end"]
    lines = start["line"].line(), end["line"].line()
    columns = start["col"].integer(), end["col"].integer()
    edit = Replacement(entry["path"].text(), fix.text(), *lines, *columns, unit="bytes")
    return [SuggestedFix([edit])]


def _semgrep_place(place: Node, note: str) -> Location:
    start, end = (first_at(place, f"{edge}.line").line() for edge in ("start", "end"))
    return Location(word_at(place, "path")[: limits.MAX_PATH_CHARS], start, end or start, note)


def _semgrep_variables(variables: Node) -> list[Location]:
    return [_semgrep_place(one, "Passes through here") for one in each_at(variables, "*.location")]


def _semgrep_calls(trace: Node, note: str, inwards: bool) -> list[Location]:
    """`["CliLoc", [place, code]]`, or `["CliCall", [[place, code], variables, trace]]`."""
    kind, parts = trace.at(0).value, trace.at(1)
    if kind != "CliCall":
        return [_semgrep_place(parts.at(0), note)] if kind == "CliLoc" else []
    call, within = [_semgrep_place(parts.at(0).at(0), "Call")], _semgrep_variables(parts.at(1))
    rest = _semgrep_calls(parts.at(2), note, inwards)
    return call + within + rest if inwards else rest + within + call


def _semgrep_flow(entry: Node) -> dict[str, Any]:
    """Without the code that it quotes at each step, which may be a secret."""
    steps = [
        *_semgrep_calls(first_at(entry, "extra.dataflow_trace.taint_source"), "Source", False),
        *_semgrep_variables(first_at(entry, "extra.dataflow_trace.intermediate_vars")),
        *_semgrep_calls(first_at(entry, "extra.dataflow_trace.taint_sink"), "Sink", True),
    ]
    return {"flows": [[step for step in steps[: limits.MAX_PLACES_PER_FINDING] if step.file]]}


def _semgrep_ending(records: list[Node]) -> ScanEnd:
    errors = [error for record in records for error in each_at(record, "errors.*")]
    # An error on no file is one of the rules, or of semgrep itself.
    failed = any(word_at(one, "level") == "error" and not one["path"] for one in errors)
    unread = {word_at(one, "path") for one in errors if word_at(one, "level") == "error"}
    files = {file.word() for record in records for file in each_at(record, "paths.scanned.*")}
    return ScanEnd(
        [described(error, "path", "message|long_msg|type") for error in errors],
        scanned=bool(files - unread) or not any(record.has("paths") for record in records),
        failed=failed,
    )


def _is_semgreps(record: Node) -> bool:
    if not has_all(record, "results errors"):
        return False
    if record["results"].value:
        return False  # then its first result shows whose it is
    return record["paths"].has("scanned") or set(record.value) <= {"results", "errors", "version"}


_SEMGREP = Scanner(
    "semgrep",
    {
        "results.*": Fields(
            ["extra.message"],
            "path",
            "start.line",
            "end.line",
            rule="check_id",
            level="extra.severity",
            cwes="extra.metadata.cwe.*",
            help_url="extra.metadata.source|extra.metadata.references.0",
            skip=lambda entry: SUPPRESSED if entry["extra"]["is_ignored"].flag() else None,
            fixes=_semgrep_fixes,
            extras=lambda _: _semgrep_flow,
        )
    },
    is_report=_is_semgreps,
    finding_keys="check_id extra",
    ending=_semgrep_ending,
)


def _gosec_ending(records: list[Node]) -> ScanEnd:
    errors = [
        f"{file}: {described(error, 'error')}"
        for record in records
        for file in record["Golang errors"].mapping()
        for error in record["Golang errors"].entry(file).each()
    ]
    return ScanEnd(errors, any(word_at(record, "Stats.files") != "0" for record in records))


_GOSEC = Scanner(
    "gosec",
    {
        "Issues.*": Fields(
            ["details"],
            "file",
            "line",
            rule="rule_id",
            level="severity",
            cwes="cwe.id",
            help_url="cwe.url",
            suggestion="autofix",
            skip=lambda one: (
                SUPPRESSED if one["nosec"].flag() or one["suppressions"].value else None
            ),
        )
    },
    is_report=lambda record: (
        record.has("GosecVersion")
        or (record.has("Issues") and (record.has("Golang errors") or record["Stats"].has("nosec")))
        or ("Issues" in record.value and has_all(record["Issues"].at(0), "rule_id details file"))
    ),
    finding_keys="nosec rule_id details|rule_id details confidence code column file line",
    ending=_gosec_ending,
)


def _gitleaks_csv(text: str, name: str) -> Node | None:
    """As a plain table, it would give the commits' messages for findings."""
    if not text.startswith("RuleID,Commit,File,"):
        return None
    check_values(text.count(","), name)
    try:
        rows = list(csv.DictReader(io.StringIO(text), restkey="", strict=True))
    except csv.Error as error:
        raise Node(None, name).error(f"not valid CSV ({error})") from None
    return Node(rows, name)


_LEAK = re.compile(r"^RuleID: ++\S++\n(?:[A-Z]\w{1,15}+: [^\n]*+\n?)++", re.MULTILINE)
_LEAK_FIELDS = {"RuleID": "rule", "File": "File", "Line": "StartLine", "Commit": "Commit"}


def _gitleaks_text(text: str, name: str) -> Node | None:
    """What `gitleaks -v` prints. As prose, its messages would hold the secrets."""
    if "Fingerprint: " not in text or "```" in text:
        return None
    check_values(text.count("\n"), name)
    leaks = []
    for block in _LEAK.findall(DECORATION.sub("", text)):
        pairs = (line.partition(": ") for line in block.splitlines())
        own = {_LEAK_FIELDS[key]: said.strip() for key, _, said in pairs if key in _LEAK_FIELDS}
        leaks.append({"offender": "", "File": "", **own})
    return Node(leaks, name) if leaks else None


_GITLEAKS = Scanner(
    "gitleaks",
    {
        "*": Fields(
            ["Description|rule"],  # `Message` is the commit's
            "File",
            "StartLine|lineNumber",
            "EndLine",
            rule="RuleID|rule",
            commit="Commit",
        )
    },
    finding_keys="Secret RuleID File|Match RuleID File Entropy|offender rule file"
    "|RuleID File Description Commit Message",
    parse=lambda text, name: _gitleaks_csv(text, name) or _gitleaks_text(text, name),
)


def _trufflehog_place(_: Node) -> Extras:
    def extras(entry: Node) -> dict[str, Any]:
        data = entry["SourceMetadata"]["Data"]
        place = data.entry(next(iter(data.mapping()), ""))  # under the kind of source
        return {"file": place["file"].word(), "lines": (place["line"].line(), None)}

    return extras


def _trufflehog_message(entry: Node) -> str:
    kind = "Verified" if entry["Verified"].flag() else "Unverified"
    return f"{kind} {entry['DetectorName'].word()} secret"


def _is_trufflehogs_log(record: Node) -> bool:
    return record.has("logger") and record["logger"].value == "trufflehog"


def _trufflehog_ending(records: list[Node]) -> ScanEnd:
    log = list(filter(_is_trufflehogs_log, records))
    errors = [described(one, "msg", "error") for one in log if one["level"].word() == "error"]
    finished = any(one["msg"].word() == "finished scanning" for one in log)
    return ScanEnd(errors, failed=bool(log) and not finished)


_TRUFFLEHOG = Scanner(
    "TruffleHog",
    {
        "*": Fields(
            [_trufflehog_message],
            "",
            rule="DetectorName",
            help="DetectorDescription",
            commit="|".join(f"SourceMetadata.Data.{s}.commit" for s in ("Git", "Github", "Gitlab")),
            skip=lambda entry: "lines of its log" if _is_trufflehogs_log(entry) else None,
            extras=_trufflehog_place,
        )
    },
    is_report=_is_trufflehogs_log,
    finding_keys="SourceMetadata DetectorName",
    ending=_trufflehog_ending,
)

_DETECT_SECRETS = Scanner(
    "detect-secrets",
    {
        "results.@.*": Fields(
            [lambda entry: f"Possible secret: {entry['type'].word()}"],
            "filename",
            "line_number",
            rule="type",
            skip=lambda entry: SUPPRESSED if entry["is_secret"].value is False else None,
        )
    },
    is_report=lambda record: record.has("plugins_used") and type(record["results"].value) is dict,
)

_BRAKEMAN = Scanner(
    "Brakeman",
    {
        "warnings.*": Fields(
            ["warning_type", "message"],
            "file",
            "line",
            rule="check_name",
            cwes="cwe_id.*",
            help_url="link",
        )
    },
    is_report=lambda record: has_all(record, "scan_info warnings"),
    finding_keys="warning_type warning_code",
    left_out={"ignored_warnings.*": SUPPRESSED},
    ending=lambda records: ScanEnd(errors_at(records, "errors.*", "error")),
)


FORMATS = tuple(
    scanner.format()
    for scanner in (_BANDIT, _SEMGREP, _GOSEC, _GITLEAKS, _TRUFFLEHOG, _DETECT_SECRETS, _BRAKEMAN)
)
