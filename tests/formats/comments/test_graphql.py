import pytest

from rbtui.core.errors import RbtuiError
from tests.support.reports import HEAD, REPO, places, read


def said(body="Leaks", **more):
    return {"author": {"login": "dana"}, "body": body, **more}


def thread(*comments, **more):
    return {
        "isResolved": False,
        "path": "a.py",
        "comments": {"nodes": comments or [said()]},
        **more,
    }


def answer(**lists):
    return {"data": {"repository": {"pullRequest": lists}}}


THREAD = thread(said(), said("Fixed"), startLine=2, line=3)


@pytest.mark.parametrize(
    "saved",
    [
        answer(reviewThreads={"nodes": [THREAD]}),
        answer(reviewThreads={"edges": [{"node": THREAD}]}),
        {"data": {"mine": {"pullRequests": {"nodes": [{"reviewThreads": {"nodes": [THREAD]}}]}}}},
        {"reviewThreads": [THREAD]},
        {"nodes": [THREAD]},
        [THREAD],
        [{"comments": {"nodes": [said(path="a.py", startLine=2, line=3), said("Fixed")]}}],
    ],
)
def test_a_thread_is_its_first_comment(saved):
    reading = read(saved)
    assert (places(reading), reading.skipped) == ([("a.py:2-3", "Leaks")], {"replies": 1})


def test_lines_keep_their_commit_and_side():
    old = "c" * 40
    threads = [
        thread(said(originalCommit={"oid": old}), isOutdated=True, line=None, originalLine=5),
        thread(isOutdated=True, line=None, originalLine=5),
        thread(line=8, originalLine=5),
        thread(said(commit={"oid": HEAD}), line=8, diffSide="LEFT"),
    ]
    items = read(answer(url=f"{REPO}/pull/7", reviewThreads={"nodes": threads})).items
    assert [(i.finding.start_line, i.anchors, i.old_side, i.pr.number) for i in items] == [
        (5, ((old, 5, 5),), False, 7),
        (5, (("outdated", 5, 5),), False, 7),
        (8, (), False, 7),
        (8, ((HEAD, 8, 8),), True, 7),
    ]


def test_a_review_s_own_comments_are_read_once():
    inline = [{"body": "Leaks", "path": "a.py", "line": 3}, said("No", replyTo={"id": "x"})]
    reviews = {"nodes": [said("", comments={"nodes": inline})]}
    for lists in ({}, {"reviewThreads": {"nodes": [thread(line=3)]}}):
        [item] = read(answer(reviews=reviews, **lists)).items
        assert (item.author, item.finding.place) == ("dana", "a.py:3")


@pytest.mark.parametrize(
    ("saved", "complaint"),
    [
        (answer(reviewThreads={"nodes": []}) | {"errors": [{"message": "Timeout"}]}, "Timeout"),
        (answer(reviewThreads={"nodes": [{"isResolved": True}]}), "no comment's text"),
        (said(title="Add a cache", headRefName="cache"), "not a comment"),
    ],
)
def test_what_cannot_give_findings_is_refused(saved, complaint):
    with pytest.raises(RbtuiError, match=complaint):
        read(saved)
