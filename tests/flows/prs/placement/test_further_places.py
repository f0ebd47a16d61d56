"""Places that are not a path and a line: offsets, flows, second locations and mentions."""

import json

import pytest

from rbtui.core.details import Location
from rbtui.core.records import Finding, RunKey
from rbtui.flows.prs.code import open_code
from rbtui.flows.prs.placement.baseline import Baseline
from rbtui.flows.prs.placement.findings import place_findings
from rbtui.flows.prs.placement.written import written_of
from rbtui.formats.common.items import EXTRACTED_BY, Offsets, ParsedFinding, Reading
from tests.support.git import Repo
from tests.support.reports import read, result, sarif, write

OLD = "# 😀😀😀😀 é\r\nold = 1\r\n"  # 10 + 9 characters, 14 + 9 UTF-16 units, 23 + 9 bytes
PADDING = "".join(f"limit_{n} = {n}\n" for n in range(20))


@pytest.fixture
def code(tmp_path, workspace):
    """The change adds lines 3 and 4 of web/view.py, and line 1 of web/index.py."""
    repo = Repo(tmp_path / "app")
    same = {"db/sink.py": PADDING, "db/index.py": "x\n"}
    base = repo.commit({"web/view.py": OLD, "web/index.py": PADDING, **same})
    head = repo.commit({"web/view.py": OLD + "a = 2\r\nb = 3", "web/index.py": "new\n" + PADDING})
    return open_code(workspace, repo.as_pr(workspace, base, head))


def at(uri, line=None, note=None, **region):
    physical = {"artifactLocation": {"uri": uri}, "region": {"startLine": line, **region}}
    return {"physicalLocation": physical, "message": {"text": note}}


def alarm(*locations, **more):
    return {"message": {"text": "Bad"}, "locations": list(locations), **more}


def place(code, log, **options):
    return place_findings(read(log), code.pr, code, **options)


@pytest.mark.parametrize(
    ("region", "kind", "expected"),
    [
        ({"charOffset": 18}, None, ":2"),
        ({"charOffset": 19, "charLength": 7}, None, ":3"),
        ({"charOffset": 19, "charLength": 8}, None, ":3-4"),
        ({"charOffset": 22}, "utf16CodeUnits", ":2"),
        ({"charOffset": 23}, "utf16CodeUnits", ":3"),
        ({"byteOffset": 31, "charOffset": -1}, None, ":2"),
        ({"byteOffset": 32, "byteLength": 9999}, None, ":3-4"),
        ({"byteOffset": 0}, None, ":1"),
        ({"charOffset": 31}, None, ""),
        ({"line": 2, "charOffset": 25}, None, ":2"),
    ],
)
def test_offsets_become_lines(code, region, kind, expected):
    log = sarif(alarm(at("web/view.py", **region)), columnKind=kind)
    assert place(code, log, keep_all=True).findings[0].place == f"web/view.py{expected}"


def test_a_baselines_offsets_are_those_of_the_base(code):
    head = sarif(*(alarm(at("web/index.py", charOffset=n)) for n in (4 + 12, 4 + 36)))
    base = Baseline.of(read(sarif(alarm(at("web/index.py", charOffset=12)))))
    stored = Baseline.from_json(json.loads(json.dumps(base)))
    assert [f.place for f in place(code, head, baselines=[stored]).findings] == ["web/index.py:5"]


def flow(*steps):
    return [{"threadFlows": [{"locations": list(steps)}]}]


@pytest.mark.parametrize("with_baseline", [False, True])
@pytest.mark.parametrize(("line", "kept"), [(3, ["db/sink.py:9"]), (2, [])])
@pytest.mark.parametrize("route", ["flow", "shared step", "related"])
def test_an_old_sink_counts_if_new_code_feeds_it(code, route, line, kept, with_baseline):
    source, sink = at("/ci/web/view.py", line), at("/ci/db/sink.py", 9)
    more = {
        "flow": {"codeFlows": flow({"location": source}, {"location": sink})},
        "shared step": {"codeFlows": flow({"index": 0})},
        "related": {"relatedLocations": [source]},
    }[route]
    log = sarif(alarm(sink, **more), threadFlowLocations=[{"location": source}])
    baselines = [Baseline.of(read(sarif(alarm(sink))))] if with_baseline else []
    assert [finding.place for finding in place(code, log, baselines=baselines).findings] == kept


def test_of_a_faults_places_the_one_in_the_change_is_its_own(code):
    [finding] = place(code, sarif(alarm(at("db/sink.py", 2), at("web/view.py", 4)))).findings
    assert finding.place == "web/view.py:4"
    assert finding.details == {"also": [{"file": "db/sink.py", "start_line": 2, "end_line": 2}]}


def test_flows_help_and_fixes_are_stored_on_the_repositorys_paths(code, rbtui, workspace, tmp_path):
    rule = {
        "id": "R1",
        "help": {"text": "Plain", "markdown": "Use *parameters*."},
        "helpUri": "https://example.com/R1",
        "properties": {"tags": ["external/cwe/cwe-089", "external/cwe/cwe-564"]},
    }
    edit = {
        "deletedRegion": {"startLine": 3, "startColumn": 5, "endColumn": 6},
        "insertedContent": {"text": "7"},
    }
    change = {"artifactLocation": {"uri": "/ci/web/view.py"}, "replacements": [edit]}
    found = alarm(
        at("/ci/web/view.py", 3),
        ruleId="R1",
        relatedLocations=[at("/ci/db/sink.py", 1, "Defined here")],
        codeFlows=flow({"location": at("/ci/web/index.py", 1, "Input")}),
        fixes=[{"description": {"text": "Use 7"}, "artifactChanges": [change]}],
    )
    path = write(tmp_path / "scan", sarif(found, rules=[rule]))
    workspace.store.prs.save(code.pr)
    rbtui("import", "findings", path, "--agent", "scan")
    [finding] = workspace.store.reviews.get(RunKey("scan"), code.pr.key).findings
    lines = {"start_line": 3, "end_line": 3, "start_column": 5, "end_column": 6}
    assert finding.details == {
        "cwes": ["CWE-89", "CWE-564"],
        "help": "Use *parameters*.",
        "help_url": "https://example.com/R1",
        "related": [{"file": "db/sink.py", "start_line": 1, "end_line": 1, "note": "Defined here"}],
        "flows": [[{"file": "web/index.py", "start_line": 1, "end_line": 1, "note": "Input"}]],
        "fixes": [
            {
                "description": "Use 7",
                "replacements": [{"file": "web/view.py", "text": "7", **lines}],
            }
        ],
    }


def test_a_scan_of_another_commit_has_its_places_moved_and_its_fixes_dropped(code):
    change = {"artifactLocation": {"uri": "web/index.py"}, "replacements": [{"deletedRegion": {}}]}
    found = alarm(
        at("web/index.py", 2),
        relatedLocations=[at("web/index.py", 5)],
        fixes=[{"artifactChanges": [change]}],
    )
    log = sarif(found, versionControlProvenance=[{"revisionId": code.merge_base}])
    [finding] = place(code, log, keep_all=True).findings
    assert finding.place == "web/index.py:3"
    assert finding.details == {
        "related": [{"file": "web/index.py", "start_line": 6, "end_line": 6}]
    }


@pytest.mark.parametrize(("tool", "severity"), [("ruff", None), ("scan", "high")])
def test_a_level_is_no_severity_from_a_tool_that_has_only_one(tool, severity):
    log = sarif(result(level="error"))
    log["runs"][0]["tool"]["driver"]["name"] = tool
    assert read(log).findings[0].severity == severity


def prose(*mentions, **source):
    places = tuple(Location(path, *lines, *lines) for path, *lines in mentions)
    return ParsedFinding(Finding("Bad", source=source), mentions=places)


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        (prose(["os.path"], ["view.py", 3]), "web/view.py:3"),
        (prose(["index.py", 1]), "web/index.py:1"),
        (prose(["sink.py"], ["view.py", 3], ["db/sink.py", 7]), "db/sink.py:7"),
        (prose(["request.args"], ["", 3]), ""),
        (prose(["sink.py", 7], ["view.py", 3], **{EXTRACTED_BY: "m"}), "web/view.py:3"),
        (prose(["index.py", 15], **{EXTRACTED_BY: "m"}), "web/index.py"),
    ],
)
def test_the_prs_files_tell_a_path_from_a_word(code, item, expected):
    [finding] = place_findings(Reading("", items=[item]), code.pr, code).findings
    assert finding.place == expected


def test_mentions_and_offsets_wait_for_the_code(code):
    items = [
        prose(["C:odd.py"], ["view.py", 3]),
        ParsedFinding(Finding("Bad", "web/view.py"), offsets=Offsets(19, 1, "characters")),
    ]
    waiting = place_findings(Reading("", items=items), code.pr, None, report=0).findings
    assert [written_of(finding).item(finding) for finding in waiting] == items
