import json

import pytest

from tests.support.reports import (
    CODERABBIT_BODY,
    CODERABBIT_COMMENT,
    HEAD,
    REPO,
    comment,
    note,
    places,
    read,
    review,
)

ONE, TWO = json.dumps(comment("First")), json.dumps(comment("Second"))


@pytest.mark.parametrize(
    "paged", [f"[{ONE},{TWO}]", f"[{ONE}][{TWO}]", f"[[{ONE}],[],[{TWO}]]", f"{ONE}\n{TWO}\n"]
)
def test_every_form_of_paging_gives_every_page(paged):
    assert [finding.message for finding in read(paged).findings] == ["First", "Second"]


def test_a_comment_keeps_where_it_came_from():
    [item] = read([comment()]).items
    assert (item.author, item.pr.nwo, item.pr.number) == ("dana", "acme/app", 7)
    assert (
        item.finding.source.items()
        >= {
            "author": "dana",
            "url": f"{REPO}/pull/7#discussion_r1",
            "commit": HEAD,
            "created_at": "2025-03-01T10:00:00Z",
            "pr_number": 7,
        }.items()
    )


def test_lines_stay_with_their_own_commit():
    old = "c" * 40
    moved = comment(line=12, start_line=10, original_commit_id=old, original_line=8, position=99)
    outdated = comment(line=None, original_commit_id=old, original_start_line=4, original_line=5)
    first, second = read([moved, outdated]).items
    assert first.anchors == ((old, 8, 8), (HEAD, 10, 12))
    assert second.anchors == ((old, 4, 5),)


def test_a_comment_on_a_file_has_no_line():
    assert read([comment(line=1, subject_type="file")]).findings[0].place == "src/db.py"


@pytest.mark.parametrize(
    "chatter",
    [
        "@coderabbitai review",
        "@coderabbitai full review",
        "@greptileai",
        "@claude please review this PR",
        "/gemini review",
        "/review --extended",
        "bugbot run",
        "LGTM, thanks!",
        "+1",
        "👍",
        "",
    ],
)
def test_commands_and_thanks_are_counted_and_never_findings(chatter):
    reading = read([comment(chatter)])
    assert (reading.items, reading.skipped.total()) == ([], 1)


@pytest.mark.parametrize(
    "body", ["@dana this leaks", "/tmp is shared", "@dana run this under the lock", "这里会泄漏"]
)
def test_findings_that_look_like_commands_are_kept(body):
    assert places(read([comment(body)])) == [("src/db.py:3", body)]


def test_gh_pr_view_gives_its_comments_and_its_reviews():
    def by(login, body):
        return {"author": {"login": login}, "body": body}

    viewed = {
        "comments": [by("dana", "@coderabbitai review")],
        "reviews": [by("coderabbitai", CODERABBIT_BODY) | {"commit": {"oid": HEAD}}],
    }
    reading = read(viewed)
    assert [(i.author, i.anchors[0].commit) for i in reading.items] == [("coderabbitai", HEAD)] * 3
    assert reading.skipped["bot commands"] == 1


def test_replies_are_left_out():
    reading = read([comment(), comment("Agreed, it leaks", in_reply_to_id=1)])
    assert (len(reading.items), reading.skipped) == (1, {"replies": 1})


def test_coderabbit_markup_leaves_only_the_finding():
    [finding] = read([comment(CODERABBIT_COMMENT, "coderabbitai[bot]")]).findings
    assert finding.message == (
        "**Bind the name as a parameter.**\n\n"
        "A quote in `name` ends the string; see `<details>` in the report."
    )
    assert (finding.severity, finding.suggestion) == ("medium", 'run("select ?", [name])')
    assert finding.source["also_at"] == ["8-9", "20-20"]


@pytest.mark.parametrize(
    ("body", "message", "severity"),
    [
        ("![high](https://x.example/h.svg)\n\nA `List<b>` leaks", "A `List<b>` leaks", "high"),
        (
            "**<sub><sub>![P2 Badge](https://x.example/p)</sub></sub>  Close it**\n\n"
            "It leaks.\n\nUseful? React with 👍 / 👎.",
            "**Close it**\n\nIt leaks.",
            "medium",
        ),
        (
            "### Leak\n\n**Low Severity**\n\n<!-- START -->It leaks.<!-- END -->\n"
            '<a href="https://x.example"><picture><img alt="Fix"></picture></a>',
            "Leak\n\nIt leaks.",
            "low",
        ),
    ],
)
def test_badges_become_severities(body, message, severity):
    [finding] = read([comment(body, "helper[bot]")]).findings
    assert (finding.message, finding.severity) == (message, severity)


def test_a_comment_that_is_only_a_suggestion_is_kept():
    [finding] = read([comment("```suggestion\nx = 1\n```")]).findings
    assert ("x = 1" in finding.message, finding.suggestion) == (True, "x = 1")


def test_findings_in_a_review_body_are_read():
    reading = read([review(CODERABBIT_BODY, commit_id=HEAD)])
    assert [(f.place, f.message, f.severity) for f in reading.findings] == [
        ("src/db.py:1-2", "**The handle is never closed.**", "high"),
        ("src/web.py:4", "**Name the constant.**", "low"),
        ("src/web.py:6-7", "**Drop the unused import.**", "low"),
    ]
    assert (reading.skipped.total(), reading.notes) == (1, [])


@pytest.mark.parametrize(
    "body",
    [
        CODERABBIT_BODY.replace("`6-7`:", "Lines six and seven:"),
        CODERABBIT_BODY + "\n**Minor comments (1)**\nIn a layout of tomorrow",
    ],
)
def test_a_body_that_announces_more_than_was_read_says_so(body):
    assert "its body announces" in read([review(body)]).notes[0]


def test_gitlab_takes_the_first_note_that_a_person_wrote():
    system = note("changed the title") | {"system": True}
    general = note("Needs a test") | {"position": None, "type": None}
    reading = read([{"notes": [system]}, {"notes": [note(), note("Fixed?")]}, {"notes": [general]}])
    assert [(i.finding.place, i.general) for i in reading.items] == [
        ("src/db.py:3", False),
        ("", True),
    ]
    assert reading.skipped == {"system notes": 1, "replies": 1}
    assert reading.findings[0].source["pr_number"] == 7


def test_a_gitlab_range_counts_only_where_it_agrees_with_the_line():
    def span(start, end):
        return {"start": {"new_line": start}, "end": {"new_line": end}}

    notes = [
        note(line_range=span(1, 3)),
        note(line_range=span(10, 11)),
        note(new_line=None, old_line=8),
    ]
    items = read([{"notes": [one]} for one in notes]).items
    assert [(i.finding.place, i.old_side) for i in items] == [
        ("src/db.py:1-3", False),
        ("src/db.py:3", False),
        ("src/db.py:8", True),
    ]
