import csv
import io

import pytest

from rbtui.core import limits
from rbtui.core.errors import RbtuiError
from rbtui.formats.mining.bug_tracker import Bug, read_bugs
from tests.support.reports import encoded

A, B, C = "a1" * 20, "b2" * 20, "c3" * 20
REPO = "https://git.example/acme/shop"
CVE, GHSA = "CVE-2099-1234", "GHSA-2c3f-4g5h-6j7m"
LOST = Bug("SHOP-7", "Totals are short", "high", (A,), (), True)


def table(*rows):
    csv.writer(out := io.StringIO()).writerows(rows)
    return read_bugs(out.getvalue().encode(), "cves.csv")


def one(cells):
    [bug] = table(cells.keys(), cells.values())
    return bug


@pytest.mark.parametrize(
    "data",
    [
        f"id,title,severity,commit\nSHOP-7,Totals are short,critical,{A}\n".encode(),
        f"Bugs\r\n\r\nIssue key;Issue id;Summary;Priority;Fix commit\r\nSHOP-7;1;Totals are short;"
        f"Highest;https://git.example/acme/shop/commit/{A}\r\n".encode("utf-16"),
        encoded([{"id": "SHOP-7", "title": "Totals are short", "labels": ["bug", "severity::high"],
                  "commits": [A.upper()]}]),
        encoded({"issues": [{"id": "1", "key": "SHOP-7", "fields": {"summary": "Totals are short",
                 "priority": {"name": "1 - Blocker"}, "issuetype": {"name": "Bug"}, "sha": A}}]}),
    ],
)  # fmt: skip
def test_trackers_exports_read_alike(data):
    assert [bug._replace(place="") for bug in read_bugs(data, "bugs")] == [LOST]


def test_a_row_may_name_a_pr_and_may_be_no_bug():
    bugs = read_bugs(b"key,summary,type,pr\n1,Dark mode,Story,#12\n2,Crash,Bug,1.013\n", "bugs.csv")
    assert [(bug.prs, bug.is_bug, bug.severity) for bug in bugs] == [
        ((12,), False, None),
        ((1013,), True, None),
    ]


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "empty"),
        (b"title\n", "no bugs"),
    ],
)
def test_an_export_that_cannot_serve_is_refused(data, said):
    with pytest.raises(RbtuiError, match=said):
        read_bugs(data, "bugs.csv")


def test_a_report_that_was_rejected_is_no_bug():
    export = b"Key,Summary,Type,Resolution\nA-1,Leak,Bug,Not a Bug\nA-2,Hang,Bug,Duplicate\n"
    assert [bug.is_bug for bug in read_bugs(export, "bugs.csv")] == [False, True]


def test_a_security_team_s_sheet_gives_every_field():
    bug = one({
        "CVE ID": "cve‑2099‑1234", "Advisory": f"{REPO}/security/advisories/{GHSA}",
        "Vulnerability": "Names are not escaped", "Description": "In the index.\n\nSince 1.0.",
        "CVSS v3.1 score": "6,1", "Weakness": "79, CWE-80: Basic XSS", "Fixed in": "3.9.4",
        "Fix URL": f"{REPO}/pull/12/files", "Commit (fix)": A, "Commit (introduced)": B[:8],
        "Introducing PR": "7", "Type": "Task",
    })  # fmt: skip
    assert bug == Bug(
        CVE, "Names are not escaped", "medium", (A,), (12,), True, "In the index.\n\nSince 1.0.",
        ("CWE-79", "CWE-80"), (GHSA,), (B[:8],), (7,), "cves.csv, line 2",
    )  # fmt: skip


@pytest.mark.parametrize(
    ("cell", "commits", "prs"),
    [
        (f"{A}; {B[:7].upper()}\n{A[:9]}", (A, B[:7]), ()),
        (f"{REPO}/commit/{A}.patch,{REPO}/-/commit/{B}#diff-{C}", (A, B), ()),
        (f"[the fix]({REPO}/pull/12/commits/{A})", (A,), (12,)),
        (f"git.example/acme/shop/commit/{A}", (A,), ()),
        (f"https://git.example/shop.git/commit/?h=main&id={A}", (A,), ()),
        (f"https://git.example/?p=shop.git;a=commitdiff;h={A}", (A,), ()),
        (f"https://git.example/shop/+/{A}%5E%21/", (A,), ()),
        (f"{A[:8]} (main), PR 12 and !13, for issue #9", (A[:8],), (12, 13)),
        ("1234567", ("1234567",), ()),
        (f"{REPO}/blob/{A}/cart.py#12", (), ()),
        (f"{REPO}/compare/{A}...{B}", (), ()),
        (f"{REPO}/releases/tag/v3.9.4", (), ()),
        ("v3.9.4", (), ()),
        ("20240115", (), ()),
        ("v0.0.0-20240115120000-a1b2c3d4e5f6", (), ()),
        ("Restore the defaced page, ticket 1234567", (), ()),
        ("n/a", (), ()),
    ],
)
def test_a_cell_names_its_commits_and_prs_and_nothing_else(cell, commits, prs):
    bug = one({"id": CVE, "fix": cell})
    assert (bug.commits, bug.prs, bug.problem) == (commits, prs, "")


@pytest.mark.parametrize(
    ("cells", "commits"),
    [
        ({"Fix commit": A, "Backport commit": B}, (A, B)),
        ({"Commit": B, "Fix": A}, (A,)),
        ({"Commit": B, "Fix commit": ""}, ()),
        ({"Commit": A, "Fix": "Escape the name", "Fixed by": "The web team"}, (A,)),
        ({"Vulnerable commit": B, "Patch": A}, (A,)),
        ({"References": f"{REPO}/issues/3 {REPO}/commit/{A}"}, (A,)),
        ({"References": f"{REPO}/commit/{B}", "Fix": A}, (A,)),
    ],
)
def test_the_column_that_means_the_fix_is_taken(cells, commits):
    bug = one({"id": CVE, **cells})
    assert (bug.commits, bug.introduced, bug.problem) == (commits, (), "")


@pytest.mark.parametrize(
    ("cells", "ids"),
    [
        ({"Key": "SEC-4", "CVE": CVE, "GHSA": GHSA.upper()}, ("SEC-4", CVE, GHSA)),
        ({"id": f"{CVE} / {GHSA}"}, (CVE, GHSA)),
        ({"CVE": "N/A", "Advisory": "ACME-SA-2099-01"}, ("ACME-SA-2099-01",)),
        ({"Vulnerability": CVE}, (CVE,)),
        ({"id": "-", "title": f"An incomplete fix for {CVE}"}, ("",)),
    ],
)
def test_a_row_s_own_id_comes_before_its_aliases(cells, ids):
    bug = one({**cells, "fix": A})
    assert (bug.id, *bug.aliases) == ids


@pytest.mark.parametrize(
    ("column", "cells", "severities"),
    [
        ("Severity", ["1", "2", "4", "5"], ["high", "medium", "low", None]),
        ("Severity", ["9.8", "4", "2", "0"], ["high", "medium", "low", None]),
        ("Severity", ["Moderate", "Low (7.0)", "Important", "?"], ["medium", "low", "high", None]),
        ("CVSS", ["1", "10", "CVSS 3.1: 7.5", "5.3/10"], ["low", "high", "high", "medium"]),
        ("Priority", ["1", "P3"], ["high", "low"]),
    ],
)
def test_a_column_of_numbers_holds_ranks_or_scores(column, cells, severities):
    bugs = table(["fix", column], *([A, cell] for cell in cells))
    assert [bug.severity for bug in bugs] == severities


def test_bad_rows_keep_their_order_and_stop_no_other():
    data = (
        f"id,title,fix\nA-1,Leak,{A}\nA-2,Hang,1.23E+45\n,Only a title,\nA-4,Race,a1b2\n"
        f"A-5,Short, and wrong,{B}\nA-6,Range,{A}..{B}\nA-7,By its id,\n,No id,{C}\n"
    )
    bugs = read_bugs(data.encode(), "cves.csv")
    assert [(bug.id, bug.commits, bug.problem[:22]) for bug in bugs] == [
        ("A-1", (A,), ""),
        ("A-2", (), "A spreadsheet made the"),
        ("", (), "The row names no fix. "),
        ("A-4", (), "'a1b2' is no commit. W"),
        ("A-5", (), "The row has 4 cells, a"),
        ("A-6", (), f"'{A[:21]}"),
        ("A-7", (), ""),
        ("", (C,), ""),
    ]
    assert [bug.place for bug in bugs] == [f"cves.csv, line {line}" for line in range(2, 10)]


def test_a_bad_record_stops_no_other():
    bugs = read_bugs(encoded({"bugs": [7, {"id": "A-1", "fields": 3}, {"sha": A}]}), "bugs.json")
    assert [(bug.id, bug.commits, bug.place) for bug in bugs] == [
        ("", (), "bugs.json, bugs[0]"),
        ("A-1", (), "bugs.json, bugs[1]"),
        ("", (A,), "bugs.json, bugs[2]"),
    ]
    assert ["expected an object" in bug.problem for bug in bugs] == [True, True, False]


def test_jira_s_rich_text_is_read_as_text():
    lines = [{"type": "paragraph", "content": [{"type": "text", "text": one}]} for one in "AB"]
    issue = {"key": "A-1", "fields": {"description": {"type": "doc", "content": lines}}}
    [bug] = read_bugs(encoded({"issues": [issue]}), "jira.json")
    assert (bug.title, bug.description) == ("A B", "A B")


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (f"Kennung;Ursache;Behebung\n{CVE};{B};{A}\n", "line 1: no column has a known name"),
        ("Our notes\n\nThey are long.\n", "no list of commits"),
        (f'// saved\n{{"id": "{CVE}", "introduced": "{B}"}}', "line 2: JSON stands among"),
        ('{"message": "Not Found"}', "lists no bugs"),
        ('{"vulns": ' * 101 + "[]" + "}" * 101, "nested deeper"),
        ("id: A-1\naffected: " + "[" * 101 + "]" * 101, "nested deeper"),
        ("id: &a A-1\naliases: [*a]\n", "YAML aliases"),
        ("id: A-1\ndetails: " + "x" * limits.MAX_YAML_BYTES, "larger than the limit"),
        (f"{A[:7]}\n" * (limits.MAX_VALUES // 10 + 1), "holds more than"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_be_read_at_all_is_refused(data, said):
    with pytest.raises(RbtuiError, match=said):
        read_bugs(data.encode(), "cves")
