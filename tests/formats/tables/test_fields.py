"""Columns and keys whose names their author chose: read when plain, refused when not."""

import pytest

from rbtui.core.details import Location, further_places
from rbtui.core.errors import RbtuiError
from rbtui.formats.common.items import Reading, ReadOptions
from rbtui.formats.detect import read_findings
from rbtui.formats.tables import table_rows
from tests.support.reports import encoded, places, read

ONE = {"file": "src/a.py", "line": 3, "message": "Leaks"}
BARE = {"line": 3, "message": "Leaks"}


def read_with(content, name="report", **field_names):
    return read_findings(encoded(content), name, ReadOptions(field_names=field_names))


@pytest.mark.parametrize(
    "content",
    [
        {"summary": "One fault", "files": ["b.py"], "vulnerabilities": [ONE]},
        {"review": {"verdict": "changes", "issues": [ONE]}, "praise": ["Good names"]},
        {"findings": [], "issues": [ONE]},
        {"summary": "One fault", "findings": {"F1": ONE}},
        {"summary": "One fault", "verdict": "changes", "suggestions": [ONE]},
        {"critical_issues": [ONE], "minor_issues": []},
        {"findings": [ONE], "files": [{"path": "b.py", "summary": "Adds a flag"}]},
        [{"file": "src/a.py", "issues": [BARE]}, {"file": "b.py", "summary": "Ok", "issues": []}],
        {"files": [{"path": "src/a.py", "summary": "Adds a cache", "comments": [BARE]}]},
        {"src/a.py": [BARE], "b.py": []},
        {"findings": {"high": [ONE], "low": []}},
        [ONE | {"comments": [{"author": "ops", "body": "Agreed"}]}],
        [ONE | {"line": "handle = open(name)", "line_number": 3}],
        [ONE | {"filename": "a.py", "location": "in Cart.total"}],
        [{"description": "Leaks", "location": {"file": "src/a.py", "start": {"line": 3}}}],
        [{"description": "Leaks", "locations": [{"file": "src/a.py", "line": 3}]}],
        [{"finding": {"explanation": "Leaks", "file_path": "src/a.py", "line_number": "3"}}],
        "Location,Issue\nsrc/a.py line 3,Leaks\n",
        "File,Location,Issue\nsrc/a.py,line 3,Leaks\n",
        "File (full path),Line(s),Issue\nsrc/a.py,3 (in total),Leaks\n",
        "Function,File,Line,Issue\ntotal,src/a.py,3,Leaks\n",
    ],
)
def test_shapes_that_are_plain(content):
    assert places(read(content)) == [("src/a.py:3", "Leaks")]


@pytest.mark.parametrize(
    "lines",
    [
        {"line": "12-14"},
        {"line": [12, 14]},
        {"lines": [12, 13, 14]},
        {"line_range": {"start": 12, "end": 14}},
        {"line": 13, "start_line": 12, "end_line": 14},
        {"start_line": 12, "line": 14},
    ],
)
def test_a_range_in_json(lines):
    assert places(read([{"path": "a.py", "body": "Leaks", **lines}])) == [("a.py:12-14", "Leaks")]


@pytest.mark.parametrize(
    ("cells", "main", "further"),
    [
        ('a.py,"12, 15-18"', "a.py:12", [Location("a.py", 15, 18)]),
        ('"a.py:3; b.py:4",', "a.py:3", [Location("b.py", 4, 4)]),
        ('"a.py, b.py","3, 9"', "a.py:3", [Location("b.py", 9, 9)]),
        ("a.py,all", "a.py", []),
    ],
)
def test_further_places_are_kept(cells, main, further):
    [finding] = read(f"File,Lines,Issue\n{cells},Leaks\n").findings
    assert (finding.place, further_places(finding.details)) == (main, further)


def test_a_blob_url_pins_the_lines_to_its_commit():
    [item] = read("Location,Issue\nhttps://git.example/a/b/blob/0a1b2c3d/a.py#L3-L9,Leaks\n").items
    assert (item.finding.place, item.anchors) == ("a.py:3-9", (("0a1b2c3d", 3, 9),))


@pytest.mark.parametrize(
    ("content", "complaint", "names"),
    [
        ("File,Path,Line,Issue\nb.py,src/a.py,3,Leaks\n", "file=File or", {"file": "Path"}),
        (
            "File,Line (old),Line (new),Issue\nsrc/a.py,9,3,Leaks\n",
            r"could both be the line.*'line=Line \(new\)'",
            {"line": "Line (new)"},
        ),
        ("File,Line,Issue\nsrc/a.py:9,3,Leaks\n", "could both be the line", {"line": "Line"}),
        ("Component,Line,Issue\nsrc/a.py,3,Leaks\n", "file=Component", {"file": "component"}),
        ("File,Zeile,Issue\nsrc/a.py,3,Leaks\n", "line=Zeile", {"line": "Zeile"}),
        ("File,Line,Befund\nsrc/a.py,3,Leaks\n", "Befund.*message=NAME", {"message": "Befund"}),
        ([{"message": "Leaks", "at": {"ref": "src/a.py:3"}}], "file=at.ref", {"file": "at.ref"}),
        ([{"message": "Leaks", "file": "src/a.py", "newLine": 3}], "line=new", {"line": "newLine"}),
        ({"summary": "One", "level": "low", "gripes": [ONE]}, "=gripes", {"findings": "gripes"}),
        ({"findings": [], "gripes": [ONE]}, "findings=gripes", {"findings": "gripes"}),
        ({"issues": [ONE], "nits": [BARE]}, "issues, nits", {"findings": "issues"}),
        (
            [ONE | {"message": "Add a", "description": "Leaks", "commit": "ab12", "author": "ops"}],
            "may be the commit's.*message=description",
            {"message": "description"},
        ),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_option_that_settles_it(content, complaint, names):
    with pytest.raises(RbtuiError, match=complaint):
        read(content)
    assert places(read_with(content, **names)) == [("src/a.py:3", "Leaks")]


@pytest.mark.parametrize(
    "content",
    [
        [{"sha": "ab12", "author": "ops", "message": "Add totals"}],
        '{"level": "error", "message": "No route", "time": 1}\n{"level": "info", "message": "Up"}',
        {"message": "Rate limited", "level": "error", "status_code": 429},
    ],
)
def test_commits_logs_and_replies_are_not_findings(content):
    with pytest.raises(RbtuiError, match="not a finding"):
        read(content)


@pytest.mark.parametrize(
    "more",
    [{"error": "quota"}, {"status": "failed"}, {"analysis_summary": {"review_completed": False}}],
)
def test_an_empty_list_beside_an_error_is_a_failed_review(more):
    with pytest.raises(RbtuiError, match="failed review"):
        read({"findings": [], **more})


@pytest.mark.parametrize(
    "content",
    [
        {"error": {"message": "Overloaded", "type": "server_error", "code": "529"}},
        {"type": "error", "error": {"message": "Overloaded"}},
        {"error": "Overloaded"},
        "Error: 529 Overloaded\n",
        "\x1b[31mError:\x1b[0m Overloaded\n",
    ],
)
def test_an_error_in_place_of_a_review_is_a_failed_review(content):
    with pytest.raises(RbtuiError, match=r"holds a failed review: .*Overloaded"):
        read(content)


def test_a_security_review_keeps_its_claims_and_names_what_it_set_aside():
    claims = {"severity": "HIGH", "category": "sql_injection", "recommendation": "Bind it"}
    reading = read(
        {
            "pr_number": 7,
            "repo": "acme/app",
            "findings": [{"file": "a.py", "line": 3, "description": "Injects", **claims}],
            "analysis_summary": {"files_reviewed": 2, "review_completed": True},
            "filtering_summary": {"excluded_findings_details": [ONE]},
        }
    )
    [item] = reading.items
    assert (str(item.pr), item.label.category) == ("acme/app#7", "security")
    assert (item.finding.severity, item.finding.suggestion) == ("high", "Bind it")
    assert "lists not read: filtering_summary.excluded_findings_details (1)" in reading.notes[0]
    assert (reading.fields["findings"], reading.fields["message"]) == ("findings", "description")


def test_jira_s_export():
    reading = read(
        "Summary,Issue key,Status,Priority,Labels,Labels,Description,Custom field (File),"
        "Custom field (Line),Comment,Comment\n"
        "Leak,SEC-1,Done,Highest,a,b,It stays open,a.py,3.0,Seen,Mended\n"
        "Race,SEC-2,To Do,Lowest,a,false-positive,,b.py,,Seen,\n"
    )
    assert places(reading) == [("a.py:3", "Leak\n\nIt stays open"), ("b.py", "Race")]
    assert [
        (i.finding.source["ticket"], i.label.severity, i.label.valid) for i in reading.items
    ] == [
        ("SEC-1", "high", True),
        ("SEC-2", "low", False),
    ]
    assert reading.fields["file"] == "Custom field (File)"


def test_a_field_can_be_left_unread():
    reading = read_with("Component,Level,Issue\nsrc/a.py,low,Leaks\n", file="", severity="")
    assert [(one.file, one.severity) for one in reading.findings] == [(None, None)]
    assert reading.fields == {"message": "Issue"}


def test_a_table_of_unknown_headers_is_read_as_mapped():
    table = "Prüfung\n\nDatei;Zeile;Befund\na.py;3;Leck\n"
    reading = read_with(table, file="Datei", line="Zeile", message="Befund")
    assert places(reading) == [("a.py:3", "Leck")]


@pytest.mark.parametrize("content", ["file,line,message\na.py,3,Leaks\n", [ONE]])
@pytest.mark.parametrize(
    ("names", "complaint"),
    [
        ({"lien": "line"}, "'lien', which is unknown.*message, title, file"),
        ({"line": "row"}, "no column or key 'row'.*file, line, message"),
        ({"message": "what"}, "no column or key 'what'.*file, line, message"),
        ({"findings": "gripes"}, "no list or sheet 'gripes'"),
    ],
)
def test_a_wrong_map_lists_the_choices(content, names, complaint):
    with pytest.raises(RbtuiError, match=complaint):
        read_with(content, **names)


@pytest.mark.parametrize(
    "table",
    [
        "file,issue\na.py,Leaks\n\nline,file,issue\n4,b.py,Races\n",
        "line,file,issue\n4,b.py,Races\n\nissue,file,line\nLeaks,a.py,3\n",
    ],
)
def test_a_second_table_is_not_read_under_the_first_one_s_headers(table):
    with pytest.raises(RbtuiError, match="line 4: a second table"):
        read(table)


def test_a_table_in_a_long_review_is_not_taken_for_its_findings():
    text = "# Review\n\n## Spec\n\n| Rule | Observation |\n|-|-|\n| R1 | Met |\n\n## End\n"
    assert not table_rows.read(text, Reading("review.md"))


def test_json_of_unknown_keys_is_read_as_mapped():
    content = {"mängel": [{"wo": {"datei": "a.py", "bei": 3}, "was": "Leck"}]}
    reading = read_with(content, findings="mängel", message="was", file="wo.datei", line="wo.bei")
    assert places(reading) == [("a.py:3", "Leck")]


@pytest.mark.parametrize(
    ("cell", "place"),
    [
        *((cell, "a.py:7") for cell in ("7 9", "7|9", "7 or 9", "7, 9, etc.", "7,9,", "7 / 9")),
        ("7 (total), 9 (mean)", "a.py:7"),
        ("'7-9", "a.py:7-9"),
        ('="7-9"', "a.py:7-9"),
        ("file-level", "a.py"),
    ],
)
def test_lines_in_any_list(cell, place):
    assert places(read([{"file": "a.py", "line": cell, "message": "Leaks"}])) == [(place, "Leaks")]


@pytest.mark.parametrize(
    ("word", "severity"),
    [
        *((word, "high") for word in ("High risk", "Very high", "H", "Hoch", "1 (High)")),
        ("Low (style)", "low"),
        *((word, None) for word in ("Medium-High", "Non-critical", "Low confidence")),
    ],
)
def test_a_grade_among_other_words(word, severity):
    assert read([ONE | {"severity": word}]).findings[0].severity == severity


def test_a_comment_does_not_displace_the_problem():
    reading = read("File,Line,Problem,Comment\na.py,3,Leaks,Agreed\na.py,4,Hangs,\n")
    assert places(reading) == [("a.py:3", "Leaks\n\nAgreed"), ("a.py:4", "Hangs")]


def test_one_key_of_another_format_does_not_make_it_that_format():
    assert places(read({"runs": 3, "findings": [ONE]})) == [("src/a.py:3", "Leaks")]
    with pytest.raises(RbtuiError, match="not known: diagnostics"):
        read({"diagnostics": [ONE]})


def test_a_record_that_says_it_is_suppressed_is_counted():
    reading = read([ONE | {"suppressed": True}, ONE | {"line": 4, "suppressed": False}])
    assert (places(reading), reading.skipped["suppressed"]) == ([("src/a.py:4", "Leaks")], 1)


@pytest.mark.parametrize(
    "said", [{"status": "skipped"}, {"status": "FAILURE"}, {"ok": False}, {"is_error": True}]
)
def test_an_empty_list_from_a_run_that_did_not_end_is_not_clean(said):
    with pytest.raises(RbtuiError, match="failed review"):
        read({"findings": [], **said})
