"""A row that people have rejected is never a true golden finding."""

import pytest

from rbtui.formats.common.items import ReadOptions
from rbtui.formats.detect import read_findings
from rbtui.formats.tables.marks import DUPLICATE
from tests.support.reports import read


def as_table(marks):
    headers, cells = "\t".join(marks), "\t".join(map(str, marks.values()))
    return f"File\tLine\tIssue\t{headers}\na.py\t3\tLeaks\t{cells}\n"


def as_records(marks):
    return [{"file": "a.py", "line": 3, "message": "Leaks", **marks}]


def validity(reading):
    assert reading.label_error is None
    return [
        "duplicate" if item.finding.source.get(DUPLICATE) else item.label.valid
        for item in reading.items
    ]


@pytest.mark.parametrize("write", [as_table, as_records])
@pytest.mark.parametrize(
    ("marks", "valid"),
    [
        ({"Status": "False Positive"}, False),
        ({"Status": "Closed - not a bug"}, False),
        ({"Status": "Inactive, Mitigated, False Positive"}, False),
        ({"Status": "Done", "Resolution": "Works as designed"}, False),
        ({"Status": "Dismissed"}, False),
        ({"Status": "Rejected by the owner"}, False),
        ({"Notes": "rejected by the team"}, False),
        ({"Assessment": "False"}, False),
        ({"Status": "Fixed in 2.1"}, True),
        ({"Triage": "Rejected"}, False),
        ({"Disposition": "invalid"}, False),
        ({"Verdict": "❌"}, False),
        ({"False positive?": "x"}, False),
        ({"False positive? (Y/N)": "Y"}, False),
        ({"FP": "✓"}, False),
        ({"Marked as false positive": "yes"}, False),
        ({"active": False, "verified": True, "false_p": True}, False),
        ({"Second opinion": "not an issue"}, False),
        ({"Notes": "False positive: the caller closes it"}, False),
        ({"Labels": "cart, false-positive"}, False),
        ({"Severity": "False positive"}, False),
        ({"Title": "[FP] Leak"}, False),
        ({"FalsePositive": "FALSE", "Duplicate": "FALSE"}, True),
        ({"False positive?": ""}, True),
        ({"Status": ""}, True),
        ({"Status": "Open"}, True),
        ({"Status": "Fixed"}, True),
        ({"Status": "Won’t fix"}, True),
        ({"Status": "Risk accepted"}, True),
        ({"Status": "Not a false positive"}, True),
        ({"state": "dismissed", "dismissed_reason": "won't fix"}, True),
        ({"Status": "With the vendor", "Verdict": "TP"}, True),
        ({"Verdict": "", "Status": "Confirmed"}, True),
        ({"Category": "duplicate", "Notes": "Invalid input reaches it"}, True),
        ({"Evidence": "fp.read()", "Function": "rejected", "See": "src/fp/a.py"}, True),
        ({"Real bug?": "No"}, False),
        ({"out_of_scope": True}, None),
        ({"Verdict": ""}, None),
        ({"Status": "N/A"}, None),
        ({"Status": "Open", "Resolution": "N/A"}, True),
        ({"Status": "Needs review"}, None),
        ({"Status": "Possible false positive"}, None),
        ({"Status": "False positive?"}, None),
        ({"Resolution": "Cannot Reproduce"}, None),
        ({"Resolution": "Duplicate"}, "duplicate"),
        ({"Status": "Duplicate of #4"}, "duplicate"),
        ({"Duplicate": "TRUE"}, "duplicate"),
        ({"Duplicate of": "F-4"}, "duplicate"),
    ],
)
def test_marks(write, marks, valid):
    assert validity(read(write(marks))) == [valid]


@pytest.mark.parametrize(
    ("marks", "complaint"),
    [
        ({"Status": "With the vendor"}, "neither true nor false.*--map status="),
        ({"Valid": "x"}, "neither true nor false.*--map valid="),
        ({"False positive": "ask ops"}, "neither true nor false"),
        ({"Notes": "We think that this is a false positive"}, "neither true nor false"),
        ({"Valid": "yes", "Status": "Rejected"}, "Valid 'yes' contradicts Status 'Rejected'"),
    ],
)
def test_an_unclear_mark_stops_only_a_golden_import(marks, complaint):
    reading = read(as_table(marks))
    assert reading.items[0].label.valid is None
    with pytest.raises(type(reading.label_error), match=complaint):
        raise reading.label_error


def test_marks_can_be_left_unread_or_found_under_another_name():
    table = as_table({"Status": "With the vendor", "Fehlalarm": "ja"}).encode()
    for names, valid in (({"status": ""}, True), ({"false_positive": "Fehlalarm"}, False)):
        assert validity(read_findings(table, "a.tsv", ReadOptions(field_names=names))) == [valid]


def test_a_heading_marks_and_grades_the_rows_under_it():
    reading = read(
        "Issue,File\nHigh severity,\nLeaks,a.py\nFalse positives (1),\nRaces,b.py\n"
        "Open findings,\nHangs,c.py\n"
    )
    assert validity(reading) == [True, False, True]
    assert [finding.severity for finding in reading.findings] == ["high", None, None]
    assert reading.skipped == {"headings": 3}


def test_a_title_or_the_file_s_name_marks_every_row():
    assert validity(read("Rejected findings,\nfile,issue\na.py,Leaks\n")) == [False]
    assert validity(read("file,issue\na.py,Leaks\n", "audit/false-positives.csv")) == [False]


@pytest.mark.parametrize("write", [as_table, as_records])
@pytest.mark.parametrize(
    ("name", "yes", "no"),
    [
        ("Is this a real bug?", "yes", "no"),
        ("Valid finding", "Y", "N"),
        ("Author agrees", "Yes", "No"),
        ("Exploitable", "Yes", "No"),
        ("Ground truth", "TRUE", "FALSE"),
        ("Label", "1", "0"),
        ("Reviewer decision", "Accept", "Reject"),
        ("Dev response", "Will fix", "Disagree"),
        ("Final status", "Confirmed", "Not applicable"),
        ("Triaged as", "bug", "noise"),
    ],
)
def test_a_column_in_a_teams_own_words_rejects_rows(write, name, yes, no):
    assert [validity(read(write({name: word}))) for word in (yes, no)] == [[True], [False]]


@pytest.mark.parametrize("name", ["Verified", "Fixed", "Regression", "Expected result"])
def test_a_no_to_another_question_rejects_nothing(name):
    assert validity(read(as_table({name: "False"}))) == [True]


@pytest.mark.parametrize("form", ["a.py:3: {}\n", "File,Line,Issue\na.py,3,{}\n"])
@pytest.mark.parametrize(
    ("message", "valid"),
    [("[False positive] Leaks", False), ("Leaks (not a bug).", False), ("Gives 4 (invalid)", True)],
)
def test_a_tag_at_either_end_of_a_message(form, message, valid):
    assert read(form.format(message)).items[0].as_golden().label.valid is valid


def test_a_message_that_opens_like_a_mark_is_not_taken_for_true():
    reading = read("File,Line,Issue\na.py,3,False positive: the input is checked\n")
    assert "neither true nor false" in reading.label_error.cause


def test_rows_that_name_a_place_in_their_text_are_no_list():
    reading = read("Date,Title,Description,FalsePositive\n1/2/26,Leak,src/a.py:3 stays open,TRUE\n")
    assert (reading.format, validity(reading)) == ("table", [False])
