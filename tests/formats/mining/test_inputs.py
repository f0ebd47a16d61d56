import json

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.formats.mining.bug_tracker import Bug, read_bugs
from rbtui.formats.mining.pr_lists import read_pr_list

A, B = "a1" * 20, "b2" * 20
LOST = Bug("SHOP-7", "Totals are short", "high", (A,), (), True)


def encoded(value):
    return json.dumps(value).encode()


@pytest.mark.parametrize(
    "record",
    [
        {"number": 7, "headRefOid": A, "mergeCommit": {"oid": B}, "author": {"login": "dev"}},
        {"number": 7, "state": "closed", "merged_at": "2024", "head": {"sha": A},
         "merge_commit_sha": B, "user": {"login": "dev", "type": "User"}},
        {"id": 900, "iid": 7, "state": "merged", "sha": A, "merge_commit_sha": None,
         "squash_commit_sha": B, "author": {"username": "dev"}},
    ],
)  # fmt: skip
def test_each_host_s_list_gives_the_merged_prs(record):
    unmerged = {"number": 8, "state": "closed", "merged_at": None}
    [pr] = read_pr_list(encoded([record]) + encoded([unmerged]), "prs.json")
    assert (pr.number, pr.head, pr.landed, pr.author, pr.bot) == (7, A, B, "dev", False)


@pytest.mark.parametrize(
    ("data", "said"),
    [(b"[]", "lists no PRs"), (b'[{"number": 7}]', "names neither"), (b'[{"a": 1}]', "not a pull")],
)
def test_a_list_that_cannot_serve_says_how_to_save_one(data, said):
    with pytest.raises(RbtuiError, match=f"{said}.*gh pr list"):
        read_pr_list(data, "prs.json")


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
