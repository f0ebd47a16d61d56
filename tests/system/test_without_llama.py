"""Real commands, in an environment that has no llama.cpp."""

import fcntl

import pytest

from rbtui.core.progress import finish
from rbtui.flows.judges.choice import chosen_judge
from rbtui.flows.scoring.evaluate import judge_workspace
from tests.support import reports
from tests.support.environments import Environment
from tests.support.git import Repo
from tests.support.models import encoder_path, install_encoder
from tests.support.system import add_questions, run, terminal


@pytest.fixture
def bare(tmp_path):
    return Environment(tmp_path / "env")


def test_a_new_workspace_takes_words_even_with_the_encoder(bare, workspace, tmp_path):
    add_questions(workspace, 2)
    for command in (("add", encoder_path()), ("get",)):
        said = run("models", *command, program=bare.rbtui)
        assert "llama.cpp, which runs it, is not" in said and "scripts/install" in said
    assert "`words`, since llama.cpp is not installed" in run("judge", program=bare.rbtui)
    assert "needs llama.cpp" in run("judge", "--judge", "fast", code=1, program=bare.rbtui)
    assert "llama.cpp is not installed" in run("doctor", program=bare.rbtui)


def test_a_workspace_judged_by_fast_is_read_and_triages_a_branch(
    bare, workspace, rbtui, tmp_path, monkeypatch
):
    install_encoder(workspace)
    add_questions(workspace, 2)
    finish(judge_workspace(workspace))
    assert chosen_judge(workspace) == "fast"

    scores = rbtui("score", "--json").stdout
    assert scores in run("score", "--json", program=bare.rbtui)
    run("report", "--out", tmp_path / "report.html", program=bare.rbtui)
    assert "--judge words --set-default" in run("judge", code=1, program=bare.rbtui)
    assert "llama.cpp is not installed" in run("doctor", code=1, program=bare.rbtui)

    repo = Repo(tmp_path / "shop")
    repo.commit({"app.py": "value = 0\n"})
    repo.branch("feature")
    repo.commit({"app.py": "value = eval(input())\n"})
    reports.write(
        tmp_path / "scan.sarif", reports.sarif(reports.result("app.py", 1, "Use of eval"))
    )
    monkeypatch.chdir(repo.path)
    with terminal("triage", tmp_path / "scan.sarif", program=bare.rbtui) as screen:
        assert screen.sees("Use of eval") and screen.sees("eval(input())")
        screen.press("t")
        assert screen.quit() == 0
    assert "Use of eval" in run("export", "kept", program=bare.rbtui)


def test_the_workbench_offers_fast_once_it_is_installed_and_runs_it(bare, workspace):
    add_questions(workspace, 2)
    finish(judge_workspace(workspace))
    with (bare.folder / "fast.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        said = run("judge", "--judge", "fast", code=1, program=bare.rbtui)
        assert "being installed in the background" in said
        with terminal(program=bare.rbtui) as screen:
            assert screen.sees("⟳ installing")
            install_encoder(workspace)
            bare.add_llama()
            fcntl.flock(lock, fcntl.LOCK_UN)
            assert screen.sees("judge is ready")

            screen.press(":")
            assert screen.sees("Search for commands")
            screen.press("use fast")
            assert screen.sees("Change to the fast judge")
            screen.press("\r")
            assert screen.sees("Change the judge")
            assert chosen_judge(workspace) == "words"
            screen.press("y")
            assert screen.sees("judge is now fast")
            assert screen.quit() == 0
    assert chosen_judge(workspace) == "fast" and workspace.store.judges.current("fast")


def test_the_workbench_says_why_fast_was_not_installed(bare, workspace):
    add_questions(workspace, 2)
    finish(judge_workspace(workspace))
    (bare.folder / "fast.failed").write_text("No compiler.")
    with terminal(program=bare.rbtui) as screen:
        assert screen.sees("could not be installed") and screen.sees("compiler.")
