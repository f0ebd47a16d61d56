"""The real ruff and bandit, on the changed files."""

import json
import os
from dataclasses import replace

import pytest

from rbtui.agents.presets import unread_files
from rbtui.core.errors import RbtuiError
from rbtui.flows.agents.registration import add_agent, preset_spec
from rbtui.flows.agents.run import run_agent
from tests.support.agents import need_sandbox, run_once
from tests.support.git import Repo

EVAL = "eval(input())\n"
LONG = "".join(f"value_{n} = {n}\n" for n in range(20))
PYTHON_2 = 'print "a"\nprint "b"\nprint "c"\n'


@pytest.fixture(params=["ruff", "bandit"])
def preset(request):
    return request.param


@pytest.fixture
def add_pr(workspace, tmp_path, preset):
    need_sandbox()
    add_agent(workspace, preset_spec("bot", preset))
    repo = Repo(tmp_path / "app")
    bases = {}

    def add(before, after):
        if (name := repr(before)) not in bases:
            bases[name] = repo.commit(before)
        repo.branch(f"pr{len(workspace.store.sets.members('main'))}", bases[name])
        pr = repo.as_pr(workspace, bases[name], repo.commit(after), number=0)
        workspace.store.prs.save(pr)
        workspace.store.sets.add("main", [pr.key])
        return pr

    return add


def found(review):
    assert review.status == "ok", review.details
    return sorted(one.place for one in review.findings)


def outside(workspace, review):
    return sorted(one.place for one in workspace.store.reviews.outside(review.run, review.pr_key))


def test_every_changed_file_is_scanned_and_no_other(add_pr, workspace):
    folders = "build dist venv/site-packages node_modules .github .tox CVS tests vendor a.egg"
    names = [f"{folder}/a.py" for folder in folders.split()]
    names += ["-x.py", "--exit-zero.py", "@a.py", "a b.py", "[o]*.py", "é.py", "$RB_OUT/a.py"]
    others = {".ignore": "*.py\n", "notes.txt": EVAL, "gone.py": None}
    before = {"other.py": "exec(input())\n", "gone.py": LONG}
    add_pr(before, dict.fromkeys(names, EVAL) | others)

    review = run_once(workspace)

    assert found(review) == sorted(f"{name}:1" for name in names)
    assert outside(workspace, review) == []
    assert "unread_files" not in review.details


def test_a_change_with_no_file_for_it_is_a_clean_review(add_pr, rbtui, workspace):
    add_pr({"a.py": EVAL, "b.py": LONG}, {"main.c": "int x;\n", "b.py": None})
    assert "1 PR changed no file that it reads" in rbtui("run", "--all").stdout
    review = run_once(workspace)
    assert found(review) == outside(workspace, review) == []


def test_renamed_and_moved_code_keeps_its_old_alarms(add_pr, workspace):
    moved = "def run(text):\n    text = text.strip()\n    result = exec(text)\n    return result\n"
    before = {"old.py": EVAL + LONG, "gone.py": moved, "kept.py": LONG.upper()}
    after = {"old.py": None, "new.py": EVAL + LONG + "eval('new')\n", "gone.py": None}
    add_pr(before, after | {"kept.py": LONG.upper() + moved})
    review = run_once(workspace)
    assert found(review) == ["new.py:22"]
    assert outside(workspace, review) == ["kept.py:23", "new.py:1"]


def test_prs_from_one_base_do_not_share_a_scan_of_other_files(add_pr, workspace):
    before = {"a.py": EVAL, "b.py": EVAL}
    prs = [add_pr(before, {name: EVAL + "x = 1\n"}) for name in before]
    run = run_once(workspace).run
    assert [found(workspace.store.reviews.get(run, pr.key)) for pr in prs] == [[], []]


def test_more_names_than_a_command_line_holds(add_pr, workspace):
    folder = "/".join(["venv", *["f" * 200] * 4])
    many = {f"{folder}/m{n}.py": "" for n in range(2700)}  # over 2 MB of names
    add_pr({"other.py": EVAL}, many | {"venv/last.py": EVAL})
    assert found(run_once(workspace)) == ["venv/last.py:1"]


def test_a_name_that_is_not_utf_8_hides_no_other_file(add_pr, workspace):
    add_pr({"other.py": EVAL}, {os.fsdecode(b"caf\xe9.py"): "x = 1\n", "a.py": EVAL})
    review = run_once(workspace)
    assert found(review) == ["a.py:1"] and "unread_files" not in review.details


def test_old_syntax_is_neither_a_silent_clean_review_nor_a_failure(
    add_pr, rbtui, workspace, preset
):
    pr = add_pr({"other.py": PYTHON_2}, {"öld code.py": PYTHON_2 + EVAL, "a.py": EVAL})

    assert "could not parse a changed file, such as öld code.py" in rbtui("run", "--all").stdout

    (again,) = json.loads(rbtui("run", "--all", "--json").stdout)
    assert (again["status"], again["unread_files"]) == ("complete", {pr.key: ["öld code.py"]})
    assert "could not parse 1 changed file" in rbtui("agent", "attempts", "bot").stdout
    assert found(run_once(workspace)) == ["a.py:1", *["öld code.py:1"] * (preset == "ruff")]


def test_mending_a_files_syntax_does_not_make_its_alarms_new(add_pr, workspace):
    add_pr({"a.py": EVAL + PYTHON_2}, {"a.py": EVAL + "exec('new')\n"})
    for rounds in (1, 2):  # the second reads the stored scan of the base
        run = run_once(workspace, rounds=rounds).run._replace(round=rounds)
        (review,) = workspace.store.reviews.of_run(run)
        assert (found(review), outside(workspace, review)) == (["a.py:2"], ["a.py:1"])


@pytest.mark.parametrize("preset", ["ruff"])
def test_ruff_sees_the_package_around_a_changed_file(add_pr, workspace):
    add_pr({"pkg/__init__.py": ""}, {"pkg/a.py": "x = 1\n", "loose/a.py": "x = 1\n"})
    add_agent(workspace, preset_spec("bot", "ruff", "INP001"))
    assert found(run_once(workspace)) == ["loose/a.py:1"]


@pytest.mark.parametrize("preset", ["ruff"])
def test_a_file_that_ruff_cannot_decode_is_named(add_pr, workspace):
    add_pr({"a.py": ""}, {"latin.py": b"# coding: latin-1\neval('\xe9')\n"})
    assert run_once(workspace).details["unread_files"] == ["latin.py"]


def test_semgrep_names_unread_files_only_in_its_messages():
    texts = ["Timeout when running ev on big.py:\n ", "Syntax error at line a b.py:2:\n `]]` was"]
    notices = [{"message": {"text": text}} for text in texts]
    run = {"results": [], "invocations": [{"toolExecutionNotifications": notices}]}
    assert unread_files(json.dumps({"runs": [run]}).encode(), "", "/") == ["a b.py", "big.py"]


def test_a_preset_that_names_the_whole_tree_runs_on_and_is_not_mixed(add_pr, workspace, preset):
    add_pr({"other.py": EVAL}, {"a.py": "exec(input())\n"})
    new = preset_spec("bot", preset)
    add_agent(workspace, replace(new, command=(*new.command[:-1], ".")))

    assert any("add it again" in step.notice for step in run_agent(workspace, "bot", rounds=1))

    review = run_once(workspace)
    assert (found(review), outside(workspace, review)) == (["a.py:1"], ["other.py:1"])
    with pytest.raises(RbtuiError, match="must not mix"):
        add_agent(workspace, new)
    add_agent(workspace, new, replace=True)
    assert outside(workspace, run_once(workspace)) == []
