"""Each scanner's JSON, in the layout that the tool writes."""

import copy
import json
from contextlib import suppress

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.secrets.flagged_messages import concern
from rbtui.formats.detect import read_with_failures
from rbtui.formats.scanners.levels import grades
from tests.support.reports import encoded, places, read

SECRET = "tok_4Zq8Lm2Vx9Rb"
COMMIT = "ab12" * 10
M = "SQL built from input"
RUFF = {
    "code": "S608",
    "filename": "db.py",
    "location": {"row": 3, "column": 5},
    "end_location": {"row": 4, "column": 9},
    "message": M,
    "noqa_row": 3,
    "severity": "error",
    "url": "https://example.com/S608",
    "fix": None,
}
BANDIT = {
    "filename": "db.py",
    "issue_confidence": "LOW",
    "issue_cwe": {"id": 89},
    "issue_severity": "MEDIUM",
    "issue_text": M,
    "line_number": 3,
    "line_range": [3, 4],
    "test_id": "B608",
}
SEMGREP = {
    "check_id": "py.sql",
    "path": "db.py",
    "start": {"line": 3, "col": 5},
    "end": {"line": 4, "col": 9},
    "extra": {"message": M, "severity": "ERROR", "metadata": {"cwe": ["CWE-89: SQL", "CWE-20"]}},
}
ESLINT = {"ruleId": "no-sql", "severity": 1, "message": M, "line": 3, "endLine": 4}
GOLANGCI = {"FromLinter": "gosec", "Text": M, "Pos": {"Filename": "db.go", "Line": 3}}
GOSEC = {
    "severity": "HIGH",
    "cwe": {"id": "89"},
    "rule_id": "G201",
    "details": M,
    "file": "db.go",
    "line": "3-4",
    "nosec": False,
}
PYLINT = {"type": "refactor", "line": 3, "path": "db.py", "symbol": "sql", "message": M}
GITLEAKS = {
    "RuleID": "vendor",
    "Description": "A vendor's token",
    "StartLine": 3,
    "EndLine": 3,
    "Match": f"key = {SECRET}",
    "Secret": SECRET,
    "File": "db.py",
    "Commit": COMMIT,
    "Message": "Add billing",
}
TRUFFLEHOG = {
    "SourceMetadata": {"Data": {"Git": {"commit": COMMIT, "file": "db.py", "line": 3}}},
    "DetectorName": "Vendor",
    "Verified": False,
    "Raw": SECRET,
    "Redacted": SECRET,
}
SONAR = {
    "key": "k1",
    "rule": "python:S3649",
    "severity": "MAJOR",
    "component": "acme:shop:db.py",
    "project": "acme:shop",
    "textRange": {"startLine": 3, "endLine": 4},
    "status": "OPEN",
    "message": M,
}
HOTSPOT = {
    "key": "k2",
    "component": "shop:db.py",
    "vulnerabilityProbability": "LOW",
    "status": "TO_REVIEW",
    "line": 3,
    "message": M,
    "ruleKey": "python:S2077",
}
GENERIC = {
    "ruleId": "sql",
    "primaryLocation": {"message": M, "filePath": "db.py", "textRange": {"startLine": 3}},
}
ALERT = {
    "number": 5,
    "state": "open",
    "rule": {
        "id": "py/sql",
        "severity": "warning",
        "security_severity_level": "critical",
        "tags": ["security", "external/cwe/cwe-089"],
    },
    "tool": {"name": "CodeQL"},
    "most_recent_instance": {
        "commit_sha": COMMIT,
        "message": {"text": M},
        "location": {"path": "db.py", "start_line": 3, "end_line": 4},
    },
}
SAST = {
    "name": M,
    "description": M,
    "severity": "Critical",
    "location": {"file": "db.py", "start_line": 3},
    "identifiers": [{"type": "semgrep_id", "value": "B608"}, {"type": "cwe", "value": "89"}],
}
CHECK = {"check_id": "CKV_1", "check_name": M, "file_path": "/db.tf", "file_line_range": [3, 4]}
MISCONFIGURATION = {
    "ID": "DS1",
    "Title": M,
    "Severity": "LOW",
    "Status": "FAIL",
    "CauseMetadata": {"StartLine": 3, "EndLine": 4},
}


def bandit(*results, errors=(), files=("db.py",)):
    metrics = {name: {} for name in ("_totals", *files)}
    return {"errors": list(errors), "metrics": metrics, "results": list(results)}


def semgrep(*results, errors=(), files=("db.py",)):
    return {"results": list(results), "errors": list(errors), "paths": {"scanned": list(files)}}


def eslint(*messages, file="db.js", **more):
    return {"filePath": file, "messages": list(messages), **more}


def golangci(*issues, **report):
    return {"Issues": list(issues) or None, "Report": {"Linters": [], **report}}


def gosec(*issues, errors=None, files=1):
    return {"Golang errors": errors or {}, "Issues": list(issues), "Stats": {"files": files}}


def pylint(*messages):
    return {"messages": list(messages), "statistics": {"modulesLinted": 1}}


def trivy(target="db.py", **lists):
    results = [{"Target": target, "Class": "config", **lists}]
    return {"SchemaVersion": 2, "ArtifactName": ".", "Results": results}


def sonar(*issues, total=None, kind="issues"):
    return {"paging": {"pageIndex": 1, "total": total or len(issues)}, kind: list(issues)}


def sast(*found, **scan):
    return {"vulnerabilities": list(found), "scan": {"scanner": {"name": "Semgrep"}, **scan}}


def checkov(**results):
    return {"check_type": "terraform", "results": results, "summary": {"passed": 1}}


def flake8(code="F401", text=M):
    found = {"code": code, "filename": "db.py", "line_number": 3, "text": text}
    return {"db.py": [found | {"physical_line": None}]}


def rubocop(**changed):
    place = {"start_line": 3, "last_line": 4, "line": 3}
    offense = {"severity": "convention", "message": M, "cop_name": "Style/If", "location": place}
    files = [{"path": "db.rb", "offenses": [offense | changed]}]
    return {"metadata": {"rubocop_version": "1.60.0"}, "files": files}


def stylelint(*warnings):
    return [{"source": "db.css", "invalidOptionWarnings": [], "warnings": list(warnings)}]


def pmd(*violations, **more):
    files = [{"filename": "Db.java", "violations": list(violations)}] if violations else []
    return {"formatVersion": 0, "pmdVersion": "7.19.0", "files": files, **more}


def pyright(*found):
    return {"generalDiagnostics": list(found), "summary": {"filesAnalyzed": 1}}


def phpstan(*messages, errors=()):
    files = {"db.php (in context of class Db)": {"messages": list(messages)}} if messages else []
    return {"totals": {"file_errors": len(messages)}, "files": files, "errors": list(errors)}


def staticcheck(**changed):
    place, end = {"file": "db.go", "line": 3, "column": 1}, {"file": "", "line": 0, "column": 0}
    found = {"code": "SA4006", "severity": "error", "location": place, "end": end, "message": M}
    return found | changed


def clippy(*messages, success=True):
    said = [{"reason": "compiler-message", "message": message} for message in messages]
    return [
        {"reason": "compiler-artifact"},
        *said,
        {"reason": "build-finished", "success": success},
    ]


def tfsec(status=0):
    found = {"rule_id": "AVD-1", "long_id": "aws-s3-logs", "rule_provider": "aws", "status": status}
    place = {"filename": "db.tf", "start_line": 3, "end_line": 4}
    return {"results": [found | {"description": M, "severity": "CRITICAL", "location": place}]}


def detect_secrets(**changed):
    found = {"type": "Secret Keyword", "filename": "db.py", "line_number": 3}
    return {"plugins_used": [], "results": {"db.py": [found | {"hashed_secret": "92c5"} | changed]}}


SPAN = {"file_name": "db.rs", "line_start": 3, "line_end": 4, "is_primary": True}
LINT = {"message": M, "code": {"code": "clippy::eq_op"}, "level": "error", "spans": [SPAN]}
IN_MACRO = SPAN | {"file_name": "/rustc/macros.rs", "line_start": 1, "expansion": {"span": SPAN}}
ABORTED = {"message": "aborting due to 1 error", "code": None, "level": "error", "spans": []}
RANGE = {"start": {"line": 3}, "end": {"line": 4}}


def with_failures(report):
    return read_with_failures(encoded(report), "report")


# The report; then its format, place, tool, rule, severity and CWE.
REPORTS = [
    ([RUFF], "ruff|db.py:3-4|ruff|S608||"),
    (bandit(BANDIT), "bandit|db.py:3|bandit|B608|medium|CWE-89"),
    ([BANDIT], "bandit|db.py:3|bandit|B608|medium|CWE-89"),
    (semgrep(SEMGREP), "semgrep|db.py:3-4|semgrep|py.sql|high|CWE-89"),
    ([eslint(ESLINT), eslint(file="b.js")], "ESLint|db.js:3-4|ESLint|no-sql|medium|"),
    ({"results": [eslint(ESLINT)], "metadata": {}}, "ESLint|db.js:3-4|ESLint|no-sql|medium|"),
    (golangci(GOLANGCI), "golangci-lint|db.go:3|golangci-lint|gosec||"),
    (gosec(GOSEC), "gosec|db.go:3-4|gosec|G201|high|CWE-89"),
    ([PYLINT | {"message-id": "R1"}], "pylint|db.py:3|pylint|R1|low|"),
    (pylint(PYLINT | {"messageId": "R1"}), "pylint|db.py:3|pylint|R1|low|"),
    (
        {"file": "db.py", "line": 3, "column": 0, "end_line": -1, "message": M, "hint": None}
        | {"code": "misc", "severity": "error"},
        "mypy|db.py:3|mypy|misc|high|",
    ),
    (
        {
            "comments": [
                {"file": "db.sh", "line": 3, "endColumn": 2, "level": "style", "code": 2006}
                | {"message": M, "fix": None}
            ]
        },
        "ShellCheck|db.sh:3|ShellCheck|SC2006|low|",
    ),
    (
        [{"file": "D", "line": 3, "column": 1, "level": "info", "code": "DL3009", "message": M}],
        "hadolint|D:3|hadolint|DL3009|low|",
    ),
    (trivy(Misconfigurations=[MISCONFIGURATION]), "Trivy|db.py:3-4|Trivy|DS1|low|"),
    (sonar(SONAR), "SonarQube|db.py:3-4|SonarQube|python:S3649|medium|"),
    (sonar(HOTSPOT, kind="hotspots"), "SonarQube|db.py:3|SonarQube|python:S2077|low|"),
    (
        {"issues": [GENERIC | {"engineId": "own", "severity": "BLOCKER"}]},
        "SonarQube generic|db.py:3|own|sql|high|",
    ),
    (
        {
            "rules": [{"id": "sql", "engineId": "own", "impacts": [{"severity": "MEDIUM"}]}],
            "issues": [GENERIC],
        },
        "SonarQube generic|db.py:3|own|sql|medium|",
    ),
    ([ALERT], "GitHub code scanning|db.py:3-4|CodeQL|py/sql|high|CWE-89"),
    (sast(SAST), "GitLab SAST|db.py:3|Semgrep|B608|high|CWE-89"),
    (checkov(failed_checks=[CHECK]), "Checkov|db.tf:3-4|Checkov|CKV_1||"),
    (
        {
            "scan_info": {},
            "warnings": [
                {"warning_type": M, "message": M, "file": "db.rb", "line": 3}
                | {"check_name": "SQL", "cwe_id": [89], "confidence": "High"}
            ],
        },
        "Brakeman|db.rb:3|Brakeman|SQL||CWE-89",
    ),
    ({"ok.py": []} | flake8(), "flake8|db.py:3|flake8|F401||"),
    (rubocop(), "RuboCop|db.rb:3-4|RuboCop|Style/If|low|"),
    (
        stylelint({"line": 3, "rule": "hex", "severity": "warning", "text": f"{M} (hex)"}),
        "stylelint|db.css:3|stylelint|hex|medium|",
    ),
    (
        pmd({"beginline": 3, "endline": 4, "description": M, "rule": "Sql", "priority": 2}),
        "PMD|Db.java:3-4|PMD|Sql|high|",
    ),
    (
        pyright({"file": "db.py", "severity": "error", "message": M, "range": RANGE, "rule": "r"}),
        "pyright|db.py:4-5|pyright|r|high|",
    ),
    (phpstan({"message": M, "line": 3, "identifier": "a.b"}), "PHPStan|db.php:3|PHPStan|a.b||"),
    (staticcheck(), "staticcheck|db.go:3|staticcheck|SA4006||"),
    (clippy(LINT, ABORTED, success=False), "Clippy|db.rs:3-4|Clippy|clippy::eq_op|high|"),
    (
        clippy(LINT | {"level": "warning", "spans": [{"is_primary": False}, IN_MACRO]}),
        "Clippy|db.rs:3-4|Clippy|clippy::eq_op|medium|",
    ),
    (tfsec(), "tfsec|db.tf:3-4|tfsec|aws-s3-logs|high|"),
    (
        {
            "issues": [
                {"rule": {"name": "typed", "severity": "warning"}, "message": M, "callers": []}
                | {"range": RANGE | {"filename": "db.tf"}}
            ],
            "errors": [],
        },
        "tflint|db.tf:3-4|tflint|typed|medium|",
    ),
]


@pytest.mark.parametrize(("report", "facts"), REPORTS, ids=[facts for _, facts in REPORTS])
def test_each_report_keeps_its_place_rule_severity_and_cwe(report, facts):
    reading = read(report)
    [found] = reading.findings
    tool = found.source["tool"]
    given = (reading.format, found.place, tool, found.rule, found.severity, found.cwe)
    assert "|".join(fact or "" for fact in given) == facts
    assert (found.message, reading.scanner, reading.tools, reading.notes) == (M, True, {tool}, [])
    assert found.producer == tool


def slots(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


@pytest.mark.parametrize("report", [*(report for report, _ in REPORTS), [GITLEAKS], TRUFFLEHOG])
def test_a_value_of_any_other_kind_is_read_soundly_or_refused(report):
    report = copy.deepcopy(report)
    for holder, key in list(slots(report)):
        kept = holder[key]
        for holder[key] in (None, -1, 2.5, True, "x", [], [[1]], {}, {"a": {}}):
            with suppress(RbtuiError):
                for found in with_failures(report).findings:
                    assert found.message
                    assert found.start_line is None or 1 <= found.start_line <= found.end_line
        holder[key] = kept


@pytest.mark.parametrize(
    ("report", "tool"),
    [
        (bandit(), "bandit"),
        (semgrep(), "semgrep"),
        ([eslint()], "ESLint"),
        (golangci(), "golangci-lint"),
        (gosec(), "gosec"),
        (pylint(), "pylint"),
        ({"SchemaVersion": 2, "ArtifactName": "."}, "Trivy"),
        (sonar(), "SonarQube"),
        (sast(status="success"), "Semgrep"),
        (checkov(), "Checkov"),
        ({"ok.py": []}, "flake8"),
        (stylelint(), "stylelint"),
        (pmd(), "PMD"),
        (pyright(), "pyright"),
        (phpstan(), "PHPStan"),
        (clippy(), "Clippy"),
        ({"plugins_used": [], "results": {}}, "detect-secrets"),
        ({"source": {"name": "vet"}}, "vet"),
    ],
)
def test_a_clean_scan_names_its_tool(report, tool):
    reading = read(report)
    assert (reading.items, reading.tools, reading.notes) == ([], {tool}, [])


BROKEN = {"level": "error", "message": "it broke"}
FATAL = {"ruleId": None, "fatal": True, "severity": 2, "message": "it broke"}
GO_ERRORS = {"a.go": [{"line": 1, "error": "it broke"}]}


@pytest.mark.parametrize(
    "report",
    [
        semgrep(errors=[BROKEN], files=[]),
        semgrep(errors=[BROKEN]),
        semgrep(errors=[BROKEN | {"path": "db.py"}]),
        bandit(errors=[{"filename": "db.py", "reason": "it broke"}]),
        [eslint(FATAL)],
        golangci(Error="it broke"),
        golangci(Warnings=[{"Tag": "runner", "Text": "Can't run linter x: it broke"}]),
        golangci(GOLANGCI | {"FromLinter": "typecheck", "Text": "it broke"}),
        gosec(errors=GO_ERRORS, files=0),
        [PYLINT | {"type": "fatal", "message-id": "F0001", "message": "it broke"}],
        {"errors": [{"msg": "it broke"}]},
        {"message": "it broke", "documentation_url": "https://example.com/rest/code-scanning"},
        sast(status="failure", messages=[{"level": "fatal", "value": "it broke"}]),
        {"level": "error", "logger": "trufflehog", "msg": "it broke"},
        flake8("E902", "it broke"),
        rubocop(cop_name="Lint/Syntax", message="it broke"),
        stylelint({"rule": "CssSyntaxError", "text": "it broke"}),
        pmd(processingErrors=[{"filename": "Db.java", "message": "it broke"}]),
        phpstan(errors=["Internal error: it broke"]),
        phpstan({"message": "it broke", "identifier": "phpstan.parse"}),
        staticcheck(code="compile", message="it broke"),
        clippy(LINT | {"code": {"code": "E0308"}, "message": "it broke"}, ABORTED, success=False),
        {"issues": [], "errors": [{"message": "it broke", "severity": "error"}]},
    ],
)
def test_a_failed_scan_is_a_failed_review(report):
    reading = with_failures(report)
    [failure] = reading.failures
    assert "it broke" in failure.reason
    assert not reading.items


@pytest.mark.parametrize(
    ("report", "incomplete"),
    [
        (semgrep(errors=[BROKEN | {"path": "a.py"}], files=["a.py", "b.py"]), False),
        (semgrep(SEMGREP, errors=[BROKEN]), True),
        (bandit(errors=[{"filename": "a.py", "reason": "it broke"}]), False),
        ([eslint(FATAL), eslint(file="b.js")], False),
        (golangci(GOLANGCI, Error="it broke"), True),
        (gosec(errors=GO_ERRORS), False),
    ],
)
def test_errors_on_part_of_a_scan_are_noted(report, incomplete):
    reading = read(report)
    assert "it broke" in reading.notes[0]
    assert reading.incomplete == incomplete


@pytest.mark.parametrize(
    ("report", "reason"),
    [
        (semgrep(SEMGREP | {"extra": {"message": M, "is_ignored": True}}), "suppressed"),
        ([eslint(suppressedMessages=[ESLINT])], "suppressed"),
        ([eslint({"message": "File ignored by default."})], "files that the scanner ignored"),
        (gosec(GOSEC | {"nosec": True}), "suppressed"),
        (rubocop(corrected=True), "fixed by the scanner"),
        (pmd(suppressedViolations=[{"violations": [{"rule": "Sql"}]}]), "suppressed"),
        (staticcheck(severity="ignored"), "suppressed"),
        (tfsec(status=1), "passed or not applicable"),
        (tfsec(status=2), "suppressed"),
        (detect_secrets(is_secret=False), "suppressed"),
        (gosec(GOSEC | {"suppressions": [{"kind": "inSource"}]}), "suppressed"),
        (trivy(ExperimentalModifiedFindings=[{"Status": "ignored"}]), "suppressed"),
        (
            trivy(Misconfigurations=[MISCONFIGURATION | {"Status": "PASS"}]),
            "passed or not applicable",
        ),
        (sonar(SONAR | {"status": "RESOLVED", "resolution": "FALSE-POSITIVE"}), "suppressed"),
        (sonar(SONAR | {"issueStatus": "ACCEPTED"}), "suppressed"),
        (sonar(SONAR | {"status": "CLOSED", "resolution": "FIXED"}), "fixed or closed"),
        (sonar(HOTSPOT | {"resolution": "SAFE"}, kind="hotspots"), "suppressed"),
        ([ALERT | {"state": "dismissed"}], "suppressed"),
        ([ALERT | {"state": "fixed"}], "fixed or closed"),
        (sast(SAST | {"flags": [{"type": "flagged-as-likely-false-positive"}]}), "suppressed"),
        (checkov(skipped_checks=[CHECK]), "suppressed"),
    ],
)
def test_what_a_tool_has_set_aside_is_counted_and_not_kept(report, reason):
    reading = read(report)
    assert (reading.items, +reading.skipped) == ([], {reason: 1})


@pytest.mark.parametrize(
    "report",
    [
        [GITLEAKS],
        f"RuleID,Commit,File,Secret,StartLine,Message\nvendor,,db.py,{SECRET},3,Add billing\n",
        TRUFFLEHOG,
        trivy(Secrets=[{"RuleID": "vendor", "Title": "Vendor", "StartLine": 3, "Match": SECRET}]),
        sast(
            SAST | {"identifiers": [], "raw_source_code_extract": SECRET}, type="secret_detection"
        ),
    ],
)
def test_a_secret_is_not_stored_and_its_line_is_masked(report):
    [found] = read(report).findings
    assert found.place == "db.py:3"
    assert SECRET not in repr(found)
    assert "Add billing" not in found.message
    assert concern(found.message, found.producer, found.rule, found.cwe) == "detects"


def test_a_commit_anchors_the_lines():
    for report in ([GITLEAKS], TRUFFLEHOG, [ALERT]):
        assert read(report).items[0].anchors[0][:2] == (COMMIT, 3)
    assert read([GITLEAKS | {"Commit": "0000000"}]).items[0].anchors == ()
    assert read(trivy() | {"Metadata": {"Commit": COMMIT}}).commit == COMMIT


def test_a_vulnerability_lies_where_its_package_does():
    packages = [
        {"Name": "pad", "Version": version, "Locations": [{"StartLine": line, "EndLine": line + 2}]}
        for version, line in (("2.0", 5), ("1.0", 20))
    ]
    found = {"VulnerabilityID": "CVE-1", "PkgName": "pad", "InstalledVersion": "1.0"}
    found |= {"FixedVersion": "1.1", "Status": "fixed", "Title": "Overflow", "CweIDs": ["CWE-787"]}
    reading = read(trivy("yarn.lock", Packages=packages, Vulnerabilities=[found]))
    message = "pad 1.0 has CVE-1. It is fixed in 1.1.\n\nOverflow"
    assert (places(reading), reading.findings[0].cwe) == ([("yarn.lock:20-22", message)], "CWE-787")


def test_fixes_are_kept_in_the_units_of_their_tools():
    def replacement(report):
        [fix] = read(report).findings[0].details["fixes"]
        [one] = fix["replacements"]
        return {name: value for name, value in one.items() if name != "file"}

    lines = {"text": "q", "start_line": 3, "end_line": 4, "start_column": 5, "end_column": 9}
    edit = {"content": "q", "location": RUFF["location"], "end_location": RUFF["end_location"]}
    assert replacement([RUFF | {"fix": {"edits": [edit]}}]) == lines | {"unit": "characters"}
    fixed = SEMGREP | {"extra": {"message": M, "fix": "q"}}
    assert replacement(semgrep(fixed)) == lines | {"unit": "bytes"}
    span = {"text": "q", "offset": 0, "length": 7}
    fixed = ESLINT | {"fix": {"range": [0, 7], "text": "q"}}
    assert replacement([eslint(fixed)]) == span | {"unit": "utf-16"}
    fixed = GOLANGCI | {
        "SuggestedFixes": [{"TextEdits": [{"Pos": 0, "End": 7, "NewText": "cQ=="}]}]
    }
    assert replacement(golangci(fixed)) == span | {"unit": "bytes"}
    fixed = GOLANGCI | {"Replacement": {"NewLines": ["q"]}}
    assert replacement(golangci(fixed)) == {"text": "q\n", "start_line": 3, "end_line": 3}


def test_further_cwes_help_and_flows_are_details():
    assert read(semgrep(SEMGREP)).findings[0].details == {"cwes": ["CWE-89", "CWE-20"]}
    rules = {"rulesMeta": {"no-sql": {"docs": {"url": "https://example.com/r"}}}}
    [found] = read({"results": [eslint(ESLINT)], "metadata": rules}).findings
    assert found.details == {"help_url": "https://example.com/r"}
    steps = [{"component": "p:a.py", "textRange": {"startLine": line}} for line in (9, 2)]
    flows = [{"locations": steps}, {"locations": steps[:1]}]
    details = read(sonar(SONAR | {"flows": flows})).findings[0].details
    assert [step["start_line"] for step in details["flows"][0]] == [2, 9]
    assert details["related"] == [{"file": "a.py", "start_line": 9}]


def test_an_issue_on_a_whole_project_has_no_file():
    assert read(sonar(SONAR | {"component": "acme:shop"})).findings[0].file is None


def test_missing_pages_are_noted():
    page = json.dumps(sonar(SONAR, total=2))
    assert "holds 1 of 2 issues" in read(page).notes[0]
    assert read(page + page).notes == []
    assert "--paginate" in read([ALERT] * 30).notes[0]


def test_only_a_tool_known_for_one_level_has_given_no_severity():
    assert (grades("Ruff"), grades("ESLint"), grades("")) == (False, True, True)
    for tool, severity in (("ruff", None), ("vet", "medium")):
        diagnostics = [{"message": M, "location": {"path": "db.py"}}]
        report = {"source": {"name": tool}, "severity": "WARNING", "diagnostics": diagnostics}
        assert read(report).findings[0].severity == severity
    for fingerprint, severity in (("c0ffee12" * 2, None), ("c0ffee12" * 4, "medium")):
        entry = {"description": M, "check_name": "S608", "fingerprint": fingerprint}
        entry |= {"severity": "major", "location": {"path": "db.py", "lines": {"begin": 3}}}
        assert read([entry]).findings[0].severity == severity


def test_a_record_that_only_resembles_code_quality_keeps_its_line():
    record = {"description": M, "location": {"path": "db.py", "line": 3}}
    assert places(read([record])) == [("db.py:3", M)]


def test_a_rule_of_low_confidence_is_no_suppression():
    flag = {"type": "flagged-as-likely-false-positive", "origin": "Semgrep"}
    assert places(read(sast(SAST | {"flags": [flag]}))) == [("db.py:3", M)]


def without(record, *keys):
    return {key: value for key, value in record.items() if key not in keys}


AT = {"file": "db.py", "line": 3}
LEAK = {"RuleID": "key", "File": "db.py", "StartLine": 3, "Commit": "", "Message": "Add a page"}
SHORT = {
    "ruff": [without(RUFF, "noqa_row", "end_location")],
    "gosec": {"Issues": [{"rule_id": "G201", "details": M, **AT}]},
    "gitleaks": [LEAK | {"Description": M}],
    "pylint": [
        {"module": "db", "obj": "", "symbol": "a", "path": "db.py", "line": 3, "message": M}
    ],
    "ShellCheck": [{"endColumn": 2, "level": "info", "code": 2086, "message": M, **AT}],
    "SonarQube": {
        "issues": [{"key": "A", "rule": "S1", "component": "app:db.py", "line": 3, "message": M}]
    },
    "Trivy": {"Results": [{"Target": "db.py", "Secrets": [{"Title": M, "StartLine": 3}]}]},
}


@pytest.mark.parametrize("tool", SHORT)
def test_a_report_that_was_trimmed_is_still_its_tools(tool):
    reading = read(SHORT[tool])
    assert (reading.format, places(reading)) == (tool, [("db.py:3", M)])


def test_gitleaks_on_a_terminal_gives_no_secret():
    reading = read(
        f"Finding:     key = \x1b[1;3;m{SECRET}\x1b[0m\nSecret:      {SECRET}\n"
        "RuleID:      generic-api-key\nEntropy:     3.5\nFile:        db.py\nLine:        3\n"
        "Fingerprint: db.py:generic-api-key:3\n\n9:00AM WRN leaks found: 1\n"
    )
    assert (reading.format, places(reading)) == ("gitleaks", [("db.py:3", "generic-api-key")])
    assert SECRET not in repr(reading)


def test_detect_secrets_gives_the_kind_and_place_and_not_the_hash():
    reading = read(detect_secrets())
    [found] = reading.findings
    assert (found.place, found.message) == ("db.py:3", "Possible secret: Secret Keyword")
    assert reading.scanner
    assert "92c5" not in repr(found)
