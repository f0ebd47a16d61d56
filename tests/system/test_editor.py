"""Keys that interrupt the editor leave the workbench running."""

import os
import signal

import pytest

from tests.support.git import Repo
from tests.support.records import add_golden, add_review, finding
from tests.support.system import terminal


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGQUIT], ids=["ctrl-c", "ctrl-backslash"])
def test_interrupting_the_editor_brings_the_workbench_back(workspace, tmp_path, monkeypatch, sent):
    repo = Repo(tmp_path / "repo")
    pr = repo.as_pr(workspace, repo.commit({"app.py": "x = 1\n"}), repo.commit({"app.py": "y\n"}))
    workspace.store.prs.save(pr)
    workspace.store.sets.add("main", [pr.key])
    add_golden(workspace, pr)
    add_review(workspace, pr, "bot", finding("A doubt"), finding("Elsewhere", file="lib.py"))
    monkeypatch.setenv("VISUAL", "sh -c 'ulimit -c 0; echo editing; exec sleep 600'")
    with terminal() as screen:
        assert screen.open_triage() and screen.sees("x = 1")
        screen.press("e")
        assert screen.sees("editing")
        screen.shown = b""
        os.killpg(screen.process.pid, sent)  # as the terminal does
        assert screen.sees("Queue")
        assert screen.decide("t") == 1
        assert screen.quit() == 0
