"""A replay is marked for people and not for reviewers, and a bug's facts travel with it."""

import csv
import io
import json
from dataclasses import replace

import pytest

from rbtui.agents.contract import Task
from rbtui.flows.prs.code import require_code
from rbtui.flows.workspace import Workspace
from tests.support.contest import add_agent, as_json
from tests.support.git import Repo
from tests.support.records import add_golden, add_pr
from tests.support.vulnerabilities import vulnerability

BUG = {"id": "CVE-2031-7", "title": "Title of CVE-2031-7", "description": "How CWE-79 arises"}


@pytest.fixture
def replay(workspace, tmp_path):
    """Its commits are on no branch of the mirror. A real PR stands beside it."""
    repo = Repo(tmp_path / "repo")
    base, head = repo.commit({"app.py": "\n"}), repo.commit({"app.py": "page = name\n"})
    pr = repo.as_pr(workspace, base, head, number=0, title="Add greet", kind="replayed")
    workspace.store.prs.save(pr)
    workspace.store.sets.add("main", [pr.key])
    real = add_pr(workspace, 2, title="Real change")
    prs = [
        (pr, add_golden(workspace, pr, vulnerability(BUG["id"], "CWE-79", "medium"))),
        (real, add_golden(workspace, real)),
    ]
    add_agent(workspace, prs, "bot", lambda number, _: [0] * (number == 0), false=1, rounds=1)
    add_agent(workspace, prs, "idle", [], rounds=1)
    return pr


def assert_arrived(rbtui, pr, *home):
    [finding] = as_json(rbtui(*home, "golden", "list", "--json"))
    facts = [finding[name] for name in ("pr_key", "pr_kind", "bug_id", "cwe", "severity")]
    assert facts == [pr.key, "replayed", BUG["id"], "CWE-79", "medium"]
    assert finding["sources"][0]["bug"] == BUG
    kinds = {one["title"]: one["kind"] for one in as_json(rbtui(*home, "pr", "list", "--json"))}
    assert kinds == {"Add greet": "replayed", "Real change": "real"}


def test_a_pack_carries_the_bug_the_kind_and_the_code(replay, rbtui, tmp_path):
    home = ("--home", tmp_path / "other")
    rbtui("pack", "create", tmp_path / "a.rbpack")
    rbtui(*home, "pack", "import", tmp_path / "a.rbpack")
    assert_arrived(rbtui, replay, *home)
    with Workspace(tmp_path / "other") as other:
        assert b"+page = name" in require_code(other, other.find_pr(replay.key)).patch()


def test_a_benchmark_folder_carries_them_outside_its_manifest(replay, rbtui, tmp_path):
    home, out = ("--home", tmp_path / "other"), tmp_path / "bench"
    said = rbtui("export", "bench", "--out", out, "--test-set", "main").stderr
    assert "The code of 1 replayed PR is in no repository" in said
    rbtui(*home, "import", "bench", out)
    assert_arrived(rbtui, replay, *home)
    for name in ("corpus/manifest.json", "corpus/test/test.json"):
        given = (out / name).read_text()
        assert "Add greet" in given and "replay" not in given and "CVE" not in given


def test_a_folder_that_does_not_know_of_the_replay_leaves_its_mark(replay, rbtui, tmp_path):
    out = tmp_path / "bench"
    rbtui("export", "bench", "--out", out)
    (out / "corpus/sets.json").unlink()
    rbtui("import", "bench", out)
    assert_arrived(rbtui, replay)


def test_what_a_person_reads_marks_the_replay_alone(replay, rbtui, tmp_path):
    [finding] = as_json(rbtui("golden", "list", "--json"))
    listed = rbtui("pr", "list").stdout
    assert "[replay] Add greet" in listed and "[replay] Real" not in listed
    for command in (("golden", "list"), ("compare", "bot", "idle"), ("costs",)):
        assert f"[replay] {replay.key}" in rbtui(*command).stdout
    heading = rbtui("golden", "show", finding["id"]).stdout.split("\n")[0]
    assert all(fact in heading for fact in ("[replay]", BUG["id"], "CWE-79", "medium"))
    for flags in ((), ("--no-code",)):
        rbtui("report", "--out", tmp_path / "report.html", *flags)
        assert (tmp_path / "report.html").read_text().count("<summary><b>[replay]") == 1


def test_exports_name_the_kind_and_the_bug(replay, rbtui):
    text = rbtui("export", "csv", "--table", "findings").stdout
    rows = {(r["pr_kind"], r["bug_id"], r["cwe"]) for r in csv.DictReader(io.StringIO(text))}
    assert rows == {("replayed", BUG["id"], "CWE-79"), ("replayed", "", ""), ("real", "", "")}
    pair = json.loads(rbtui("export", "pairs").stdout.split("\n")[0])
    facts = [pair[name] for name in ("pr_kind", "bug_id", "cwe", "severity")]
    assert facts == ["replayed", BUG["id"], "CWE-79", "medium"]


def test_a_reviewer_gets_the_same_inputs_as_for_a_real_pr(replay, tmp_path):
    def inputs(pr):
        task = Task(pr, 1, tmp_path / pr.kind)
        task.write_inputs(b"patch")
        return {path.name: path.read_text() for path in task.folder.glob("*/*")}

    given = inputs(replay)
    assert given == inputs(replace(replay, kind="real")) and "Add greet" in given["pr.json"]
