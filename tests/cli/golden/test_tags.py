"""Tags split scores. With reasons and notes, they reach whatever is handed over."""

import csv
import io
import json

import pytest

from rbtui import open_workspace
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.triage.verdicts import record
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden

SECRET = "Zq8vT3kLm2Xw9RbN"


@pytest.fixture
def ids(rbtui, workspace):
    """The reviewer catches a and b, which are tagged so: a auth and race, b auth, c race."""
    pr = add_pr(workspace)
    known = add_golden(workspace, pr, *map(golden, "abcd"))
    messages = ("sees a", "sees b", "style", f"Possible hardcoded password: '{SECRET}'")
    found = add_review(workspace, pr, "bot", *map(finding, messages))
    add_links(workspace, found, known, {(0, 0), (1, 1)})
    said = [NewVerdict("valid", one.id, False) for one in found[2:]]
    said += [
        NewVerdict("reason", found[2].id, "nitpick"),
        NewVerdict("reason", found[3].id, f"<i>fixture {SECRET}"),
        NewVerdict("note", found[2].id, f"<u>remember {SECRET}"),
    ]
    record(workspace, pr.key, said)
    a, b, c, d = (one.id for one in known)
    rbtui("golden", "tag", a, b, "--add", "AuthZ")
    rbtui("golden", "tag", a, c, "--add", "racy")
    return a, b, c, d


def rows(rbtui, *command):
    return json.loads(rbtui(*command, "--json").stdout)


def tags(rbtui, *options):
    return {one["message"]: one["tags"] for one in rows(rbtui, "golden", "list", *options)}


def test_a_finding_counts_under_each_of_its_tags(rbtui, ids):
    by_tag = {row["slice"]: row["grounded_recall"] for row in rows(rbtui, "score", "--by", "tag")}
    assert by_tag == {"authz": 1, "racy": 0.5, "untagged": 0}
    [either] = rows(rbtui, "score", "--tag", "authz", "--tag", "Racy")
    assert either["grounded_recall"] == pytest.approx(2 / 3)
    assert either["bounds"]["false_alarms_per_pr"] == [0, 2]  # unknown, and so not 0
    assert "macro · racy" in rbtui("score", "--tag", "racy").output
    with open_workspace() as opened:
        assert opened.score(tag="racy")[0]["grounded_recall"] == 0.5
    assert "tags are: authz, racy" in rbtui("score", "--tag", "auth", code=1).output
    rbtui("score", "--tag", " ", code=2)


def test_the_latest_word_stands_and_changes_no_hash(rbtui, ids, monkeypatch):
    [before] = rows(rbtui, "score")
    monkeypatch.setenv("RBTUI_AUTHOR", "bob")
    assert "of 1 finding" in rbtui("golden", "tag", ids[0], ids[3], "--remove", "authz").output
    assert tags(rbtui)["a"] == ["racy"] and rows(rbtui, "score") == [before]
    assert "No longer tagged authz" in rbtui("golden", "history").output
    for bad in ("untagged", "?", "x" * 41, "a\x1b[0m"):
        rbtui("golden", "tag", ids[0], "--add", bad, code=1)


def test_tags_follow_edits_merges_exports_and_packs(rbtui, ids, tmp_path):
    rbtui("golden", "edit", ids[0], "--message", "A")
    rbtui("golden", "merge", ids[1], ids[2])
    expected = {"A": ["authz", "racy"], "b": ["authz", "racy"], "d": []}
    assert tags(rbtui) == expected
    rbtui("pack", "create", tmp_path / "p.zip")
    rbtui("pack", "import", tmp_path / "p.zip", "--home", tmp_path / "packed")
    assert tags(rbtui, "--home", tmp_path / "packed") == expected

    there = ("--home", tmp_path / "imported")
    rbtui("export", "bench", "--out", tmp_path / "bench")
    rbtui("import", "bench", tmp_path / "bench", *there)
    assert tags(rbtui, *there) == expected
    first, _, last = (one["id"] for one in rows(rbtui, "golden", "list", *there))
    rbtui("golden", "tag", first, "--remove", "racy", "--add", "new", *there)
    edited = rbtui("golden", "edit", first, "--message", "AA", *there).stdout.strip()
    assert tags(rbtui, *there)["AA"] == ["authz", "new"]
    rbtui("golden", "merge", last, edited, *there)
    assert tags(rbtui, *there)["d"] == ["authz", "new"]


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (("report",), ("authz", "fixture [secret]", "remember [secret]")),
        (("export", "markdown"), ("authz", "fixture")),
        (("export", "csv", "--table", "findings"), ("authz", "fixture [secret]", "remember")),
    ],
)
def test_peoples_words_are_masked_or_left_out(rbtui, ids, tmp_path, command, shown):
    out = tmp_path / "out.html"
    rbtui(*command, "--out", out)
    text = out.read_text()
    assert all(word in text for word in (*shown, "nitpick")) and SECRET not in text
    assert "csv" in command or not any(raw in text for raw in (" <i>fixture", "><i>fixture", "<u>"))
    rbtui(*command, "--out", out, "--no-code")
    text = out.read_text()
    assert not any(word in text for word in ("authz", "racy", "fixture", "remember"))
    assert "nitpick" in text and "another reason" in text


def test_a_reason_counts_only_while_its_finding_is_false(rbtui, workspace, ids):
    def reasons():
        text = rbtui("export", "csv", "--table", "findings").stdout
        return {row["message"]: row["reason"] for row in csv.DictReader(io.StringIO(text))}

    assert reasons()["style"] == "nitpick"
    [key] = workspace.store.prs.keys()
    style = workspace.store.reviews.of_pr(key)[0].findings[2]
    record(workspace, key, [NewVerdict("valid", style.id, True)])
    assert reasons()["style"] == ""
