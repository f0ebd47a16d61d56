import pytest

from rbtui.core.errors import RbtuiError
from tests.support.reports import PR_AGENT, places, read, result, sarif


def located(artifact, region=None, **more):
    location = {"artifactLocation": artifact, "region": region}
    return {"message": {"text": "m"}, "locations": [{"physicalLocation": location}], **more}


def test_every_run_is_read():
    log = sarif(result(text="first"))
    log["runs"] += sarif(result(text="second"))["runs"]
    assert [finding.message for finding in read(log).findings] == ["first", "second"]


@pytest.mark.parametrize(
    ("suppressions", "live"),
    [
        ([], True),
        ([{"kind": "inSource"}], False),
        ([{"kind": "external", "status": "accepted"}], False),
        ([{"kind": "external", "status": "rejected"}], True),
        ([{"kind": "external", "state": "underReview"}], True),
        ([{"status": "accepted"}, {"status": "rejected"}], True),
    ],
)
def test_suppressed_results_are_counted_and_not_kept(suppressions, live):
    reading = read(sarif(result(suppressions=suppressions)))
    assert (len(reading.items), reading.skipped["suppressed"]) == (live, not live)


def test_passes_and_results_gone_since_the_baseline_are_no_findings():
    reading = read(sarif(result(kind="pass"), result(baselineState="absent"), result(kind="fail")))
    assert (len(reading.items), reading.skipped.total()) == (1, 2)


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///d:/x/a.py", "d:/x/a.py"),
        ("file:///D%3A/x/a.py", "D:/x/a.py"),
        ("file://localhost/x/a.py", "/x/a.py"),
        ("file:../a.py", "../a.py"),
        ("my%20dir/caf%C3%A9 2.py", "my dir/café 2.py"),
        ("50%2520off%231.py", "50%20off#1.py"),
    ],
)
def test_uris_are_decoded_once(uri, path):
    assert read(sarif(result(uri))).findings[0].file == path


def test_other_formats_take_a_path_literally():
    diagnostic = {"message": "m", "location": {"path": "50%20off#1.py"}}
    assert read(diagnostic).findings[0].file == "50%20off#1.py"


def test_paths_come_through_artifacts_and_chains_of_bases():
    log = sarif(
        located({"index": 0}),
        located({"uri": "b.py", "uriBaseId": "%SRCROOT%"}),
        artifacts=[{"location": {"uri": "a.py", "uriBaseId": "SRC"}}],
        originalUriBaseIds={
            "SRC": {"uri": "src/", "uriBaseId": "TOP"},
            "TOP": {"uri": "file:///r/"},
        },
    )
    assert [(i.finding.file, i.root) for i in read(log).items] == [
        ("/r/src/a.py", "/r/"),
        ("b.py", ""),
    ]
    log["runs"][0]["originalUriBaseIds"]["TOP"] = {"uriBaseId": "SRC"}
    with pytest.raises(RbtuiError, match="defined by itself"):
        read(log)


def test_a_missing_region_is_never_line_one():
    log = sarif(
        located({"uri": "a.py"}),
        located({"uri": "a.py"}, {"charOffset": 40}),
        located({"uri": "a.py"}, {"startLine": 2, "endLine": 5, "endColumn": 1}),
        {"message": {"text": "m"}},
    )
    assert [finding.place for finding in read(log).findings] == ["a.py", "a.py", "a.py:2-4", ""]


def test_messages_and_rules_are_looked_up_in_extensions():
    rule = {
        "id": "py/sql",
        "messageStrings": {"own": {"text": "{0} reaches {{sql}} in {1}"}},
        "properties": {"security-severity": "8.8", "tags": ["external/cwe/cwe-089"]},
    }
    reference = {"index": 0, "toolComponent": {"index": 0}}
    log = sarif(
        {"message": {"id": "own", "arguments": ["name", "{0}"]}, "rule": reference},
        {"message": {"id": "shared"}, "ruleId": "py/sql", "ruleIndex": -1},
        {"message": {"text": "Escape {{ name }}"}},
    )
    shared = {"shared": {"text": "From the pack"}}
    log["runs"][0]["tool"]["extensions"] = [{"rules": [rule], "globalMessageStrings": shared}]
    first, second, third = read(log).findings
    assert (first.message, first.rule) == ("name reaches {sql} in {0}", "py/sql")
    assert (second.message, second.severity, second.cwe) == ("From the pack", "high", "CWE-89")
    assert third.message == "Escape {{ name }}"


@pytest.mark.parametrize(
    ("rule", "own", "severity"),
    [
        ({"properties": {"security-severity": "3.9"}}, {"level": "error"}, "low"),
        ({"properties": {"security-severity": "4"}}, {}, "medium"),
        ({"defaultConfiguration": {"level": "note"}}, {"level": "error"}, "high"),
        ({"defaultConfiguration": {"level": "note"}}, {}, "low"),
        ({}, {"properties": {"issue_severity": "HIGH"}}, "high"),
        ({}, {"level": "none"}, None),
        ({}, {}, "medium"),
    ],
)
def test_sarif_severity(rule, own, severity):
    log = sarif(result(ruleIndex=0, **own), rules=[{"id": "r", **rule}])
    assert read(log).findings[0].severity == severity


def test_a_scan_that_did_not_happen_is_not_clean():
    for log in (
        {"runs": []},
        {"runs": [{"tool": {}}]},
        sarif(invocations=[{"executionSuccessful": False}]),
    ):
        with pytest.raises(RbtuiError, match="holds a failed review"):
            read(log)
    failure = {"level": "error", "message": {"text": "syntax error while parsing"}}
    invocation = {"executionSuccessful": True, "toolConfigurationNotifications": [failure]}
    assert "syntax error" in read(sarif(result(), invocations=[invocation])).notes[0]


def test_rdjson_ends_are_exclusive_only_with_columns_and_severity_is_inherited():
    def diagnostic(end, **more):
        span = {"start": {"line": 2}, "end": end}
        return {"message": "m", "location": {"path": "a.py", "range": span}, **more}

    diagnostics = [diagnostic({"line": 4, "column": 1}), diagnostic({"line": 4}, severity=3)]
    findings = read({"severity": "ERROR", "diagnostics": diagnostics}).findings
    assert [(f.place, f.severity) for f in findings] == [("a.py:2-3", "high"), ("a.py:2-4", "low")]


def test_code_quality_has_three_kinds_of_location_and_repeats_fingerprints():
    locations = [
        {"lines": {"begin": 2}},
        {"positions": {"begin": {"line": 3}, "end": {"line": 4}}},
        {},
    ]
    report = [
        {
            "description": "m",
            "fingerprint": "f",
            "severity": "blocker",
            "location": {"path": "a", **at},
        }
        for at in locations
    ]
    assert [(f.place, f.severity) for f in read(report).findings] == [
        ("a:2", "high"),
        ("a:3-4", "high"),
        ("a", "high"),
    ]


def test_codex_priority_zero_is_worst_and_the_title_stands_in_for_a_null_one():
    entries = [("A", 0), ("[P3] B", None), ("C", None)]
    review = {
        "findings": [{"title": title, "body": "Why", "priority": p} for title, p in entries],
        "overall_correctness": "",
    }
    assert [(f.message, f.severity) for f in read(review).findings] == [
        ("A\n\nWhy", "high"),
        ("B\n\nWhy", "low"),
        ("C\n\nWhy", None),
    ]


def test_pr_agent_security_concerns_and_suggestions_are_findings():
    more = """\
code_suggestions:
  - relevant_file: |
      a.py
    suggestion_content: Close the file
    relevant_lines_start: 4
    relevant_lines_end: 6
    suggestion_score: 7
"""
    text = PR_AGENT.replace("concerns: No", "concerns: No check of the token") + more
    assert places(read(f"```yaml\n{text}```"))[1:] == [
        ("", "No check of the token"),
        ("a.py:4-6", "Close the file"),
    ]


def at(path):
    return located({"uri": path}, {"startLine": 3})["locations"][0]


def test_the_first_location_in_a_file_is_the_place():
    logical = {"logicalLocations": [{"name": "total"}]}
    assert places(read(sarif(result(text="m", locations=[logical, at("a.py")])))) == [
        ("a.py:3", "m")
    ]


def test_a_stack_is_a_flow_from_its_outermost_call():
    frames = [{"location": at(path)} for path in ("inner.py", "outer.py")]
    [finding] = read(sarif(result(stacks=[{"frames": frames}]))).findings
    assert [step["file"] for step in finding.details["flows"][0]] == ["outer.py", "inner.py"]


def test_a_runs_own_level_for_a_rule_counts_only_for_failures():
    log = sarif(*(located({"uri": "a.py"}, ruleId="r", kind=kind) for kind in ("fail", "review")))
    change = {"descriptor": {"id": "r"}, "configuration": {"level": "error"}}
    log["runs"][0]["invocations"] = [{"ruleConfigurationOverrides": [change]}]
    assert [finding.severity for finding in read(log).findings] == ["high", None]


def test_code_that_golangci_lint_could_not_compile_is_no_clean_scan():
    log = sarif(located({"uri": "a.go"}, ruleId="typecheck"))
    log["runs"][0]["tool"]["driver"]["name"] = "golangci-lint"
    with pytest.raises(RbtuiError, match="golangci-lint failed"):
        read(log)
