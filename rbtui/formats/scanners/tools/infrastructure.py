"""The JSON of scanners for Terraform and other infrastructure code."""

from rbtui.formats.common.items import SUPPRESSED
from rbtui.formats.common.node import Node
from rbtui.formats.scanners.alerts import FIXED, PASSED, ScanEnd
from rbtui.formats.scanners.declared import (
    Fields,
    Scanner,
    each_at,
    errors_at,
    first_at,
    has_all,
    word_at,
)


def _checkov_ending(records: list[Node]) -> ScanEnd:
    errors = [f"{file} cannot be parsed" for file in errors_at(records, "results.parsing_errors.*")]
    summaries = [record["summary"] or record for record in records]
    if not errors and any(first_at(one, "parsing_errors").integer() for one in summaries):
        errors = ["some files cannot be parsed"]
    counts = (count for one in summaries for count in each_at(one, "passed|failed|skipped"))
    return ScanEnd(errors, scanned=any(count.integer() for count in counts))


_CHECKOV = Scanner(
    "Checkov",
    {
        "results.failed_checks.*": Fields(
            ["check_name"],
            lambda entry: word_at(entry, "repo_file_path|file_path").lstrip("/\\"),
            "file_line_range.0",
            "file_line_range.1",
            rule="check_id",
            level="severity",
            help_url="guideline",
        )
    },
    is_report=lambda record: has_all(record, "check_type results|checkov_version"),
    left_out={"results.skipped_checks.*": SUPPRESSED, "results.passed_checks.*": PASSED},
    ending=_checkov_ending,
)

_TFSEC_STATES = {"1": PASSED, "2": SUPPRESSED}
_TFSEC = Scanner(
    "tfsec",
    {
        "results.*": Fields(
            ["description", "rule_description"],
            "location.filename",
            "location.start_line",
            "location.end_line",
            rule="long_id|rule_id",
            level="severity",
            help="resolution",
            help_url="links.0",
            skip=lambda entry: _TFSEC_STATES.get(entry["status"].word()),
        )
    },
    finding_keys="rule_provider rule_id location",
)


def _tflint_ending(records: list[Node]) -> ScanEnd:
    errors = errors_at(records, "errors.*", "range.filename", "summary", "message")
    return ScanEnd(errors, failed=bool(errors))


_TFLINT = Scanner(
    "tflint",
    {
        "issues.*": Fields(
            ["message"],
            "range.filename",
            "range.start.line",
            "range.end.line",
            rule="rule.name",
            level="rule.severity",
            help_url="rule.link",
            skip=lambda entry: FIXED if entry["fixed"].flag() else None,
        )
    },
    is_report=lambda record: (
        record.value.keys() == {"issues", "errors"}
        and not record["issues"].value
        and has_all(record["errors"].at(0), "message severity")
    ),
    finding_keys="callers rule range message",
    ending=_tflint_ending,
)

FORMATS = tuple(scanner.format() for scanner in (_CHECKOV, _TFSEC, _TFLINT))
