"""Several reviews of one PR are rounds, and are never joined into one."""

import json

import pytest

from rbtui import open_workspace
from rbtui.core.records import PullRequest
from tests.support.reports import (
    BASE,
    HEAD,
    KEY,
    REPO,
    candidate,
    comment,
    finding,
    result,
    sarif,
    write,
)


@pytest.fixture(autouse=True)
def prs(workspace):
    """Beside PR 7, those whose numbers a round's could be taken for."""
    workspace.store.prs.save(PullRequest(KEY, REPO, "acme/app", 7, BASE, HEAD))
    for number in (1, 2, 3):
        key, head = f"acme_app_{number}-{str(number) * 8}", str(number) * 40
        workspace.store.prs.save(PullRequest(key, REPO, "acme/app", number, BASE, head))
    workspace.store.sets.add("ours", [KEY])


@pytest.fixture
def take(rbtui, tmp_path):
    def run(files, *options, code=0):
        for name, content in files.items():
            write(tmp_path / "in" / name, content)
        return rbtui("import", "findings", tmp_path / "in", "--agent", "bot", *options, code=code)

    return run


def stored(workspace, agent="bot"):
    reviews = workspace.store.reviews
    return {
        (run.round, workspace.find_pr(review.pr_key).number): [f.message for f in review.findings]
        for run in reviews.runs()
        for review in reviews.of_run(run)
        if run.agent == agent
    }


def rounds(pattern, numbers=(1, 2, 3)):
    return {pattern.format(n): [finding(text)] for n, text in zip(numbers, "ABC", strict=False)}


THREE = {(1, 7): ["A"], (2, 7): ["B"], (3, 7): ["C"]}


@pytest.mark.parametrize(
    "pattern",
    [
        "round-{}/pr-7.json",
        "round_{}/7.json",
        "Round {}/7/review.json",
        "run{}/scan_7.json",
        "pr-7/round-0{}.json",
        "7/run-{}/review.json",
        "7/trial_{}.json",
        "pr-7.round{}.json",
        "7-r{}.json",
        "codexRun{}/pr7.json",
        "run-881/attempt {}/" + KEY + ".json",
        "round-{}/attempt-1/pr-7.json",
    ],
)
def test_names_give_rounds(take, workspace, pattern):
    assert "bot, round 3: 1 finding" in take(rounds(pattern)).stdout
    assert stored(workspace) == THREE
    assert "Nothing changed" in take({}).stdout


@pytest.mark.parametrize(
    ("numbers", "options", "expected"),
    [
        ((1, 2), ["--round", 4], [4, 5]),
        ((2, 10), [], [2, 10]),
        ((2,), ["--round", 2], [2]),
        ((0, 1), [], [1, 2]),
        ((20250301, 20250302), [], [1, 2]),
    ],
)
def test_no_round_is_below_the_one_given(take, workspace, numbers, options, expected):
    take(rounds("round-{}.json", numbers), "--pr", KEY, *options)
    assert stored(workspace) == {(n, 7): [text] for n, text in zip(expected, "AB", strict=False)}


def test_jobs_for_different_prs_are_one_round(take, workspace):
    take({"run-881/pr-7.json": [finding("A")], "run-882/pr-1.json": [finding("B")]})
    assert stored(workspace) == {(1, 7): ["A"], (1, 1): ["B"]}


@pytest.mark.parametrize("column", ["Round", "run"])
def test_a_column_gives_rounds(take, workspace, column):
    take({"pr-7.csv": f"{column},file,message\n1,a.py,A\n2,a.py,B\n3,a.py,C\n"})
    assert stored(workspace) == THREE


def test_a_clean_round_counts_and_a_comment_may_recur(take, workspace):
    take({"round-1/pr-7.json": [finding("A")], "round-2/pr-7.json": []})
    assert stored(workspace) == {(1, 7): ["A"], (2, 7): []}
    take(dict.fromkeys(["round-1/pr-7.json", "round-2/pr-7.json"], (comment("B"),)), "--replace")
    assert stored(workspace) == {(1, 7): ["B"], (2, 7): ["B"]}


def test_exported_rounds_read_back_through_the_api(rbtui, take, workspace, tmp_path):
    take(rounds("round-{}/pr-7.json"))
    for n in (1, 2, 3):
        rbtui("export", "findings", "--agent", "bot", "--round", n, "--out", tmp_path / f"o/run{n}")
    with open_workspace() as api:
        api.import_findings(tmp_path / "o", agent="again")
    assert stored(workspace, "again") == THREE


ONE, TWO = candidate(finding("A")), candidate(finding("B"))


@pytest.mark.parametrize(
    "files",
    [
        rounds("{}/pr-7.json"),
        rounds("pr-7/{}.json"),
        rounds("2025-03-0{}/pr-7.json"),
        rounds("round-1/pr-7 ({}).json"),
        {"pr-7/first.json": [finding("A")], "pr-7/second.json": [finding("B")]},
        {"monday/out.json": ONE, "tuesday/out.json": TWO},
        {f"{KEY}-a.json": ONE, f"{KEY}-b.json": TWO},
        {"a.json": ONE, "b.json": TWO | {"agent": "other"}},
        {"all.json": [ONE, TWO]},
        {"pr-7.json": json.dumps([finding("A")]) + json.dumps([finding("B")])},
        {"7/a.sarif": sarif(result(text="A")), "7/b.sarif": sarif(result(text="B"))},
    ],
)
def test_whole_reviews_are_joined_only_on_request(take, workspace, files):
    error = take(files, code=1).stderr
    assert "round-1" in error and "--join" in error
    assert stored(workspace) == {}
    take({}, "--join")
    assert stored(workspace)[1, 7][:2] == ["A", "B"]


@pytest.mark.parametrize(
    "files",
    [
        rounds("pr-7/part-{}.json", (1, 2)),
        {"7/comments.json": [comment("A")], "7/more.json": [comment("B")]},
        {"7/c.sarif": sarif(result("a.c", text="A")), "7/py.sarif": sarif(result(text="B"))},
        {
            "7/lint.sarif": sarif(result(text="A"), tool={"driver": {"name": "lint"}}),
            "7/scan.sarif": sarif(result(text="B")),
        },
    ],
)
def test_parts_of_one_review_are_joined(take, workspace, files):
    take(files)
    assert stored(workspace) == {(1, 7): ["A", "B"]}


def test_a_table_of_several_agents_is_imported_one_at_a_time(take, workspace):
    table = {"pr-7.csv": "agent,file,message\none,a.py,A\ntwo,a.py,B\n"}
    assert "several agents: one, two" in take(table, code=1).stderr
    take({}, "--author", "two")
    assert stored(workspace) == {(1, 7): ["B"]}


def test_a_file_outside_the_rounds_is_refused(take):
    error = take(rounds("round-{}/pr-7.json") | {"pr-7.json": [finding()]}, code=1).stderr
    assert "in pr-7.json do not" in error


def test_another_pr_s_file_does_not_join_the_chosen_one(take, workspace):
    take({"pr-7.json": [finding("A")], "pr-1.json": [finding("B")]}, "--pr", KEY)
    assert stored(workspace) == {(1, 7): ["A"]}
