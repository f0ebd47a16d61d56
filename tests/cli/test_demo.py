import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from rbtui.core.labels import Label
from rbtui.flows.triage.verdicts import label_changes, record
from rbtui.flows.workspace import Workspace


@pytest.fixture
def own_home(isolated, tmp_path, monkeypatch):
    """No workspace is selected, and the demo's own lies in the test's folder on any system."""
    monkeypatch.delenv("RBTUI_HOME")
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path / "data")
    return Workspace.demo_home()


def scores(rbtui, home):
    return {
        row["agent"]: row for row in json.loads(rbtui("--home", home, "score", "--json").stdout)
    }


def settle_open_findings(home):
    with Workspace(home) as workspace:
        for key in workspace.store.prs.keys():  # noqa: SIM118
            reviews = workspace.store.reviews.of_pr(key)
            unlabelled = [f for r in reviews for f in r.findings if f.label.valid is None]
            record(workspace, key, label_changes(unlabelled, Label(valid=True)))


def test_without_a_terminal_it_prints_the_leaderboard_from_its_own_workspace(rbtui, own_home):
    result = rbtui("demo")
    assert result.stdout.startswith("set demo · 8 PRs · judge words")
    assert "model-written and model-labelled" in result.stderr
    assert [path.name for path in own_home.parent.iterdir()] == [own_home.name]

    rows = scores(rbtui, own_home)
    assert set(rows) == {"careful", "noisy", "security-only", "unstable", "ours@v1", "ours@v2"}
    assert all(agent in result.stdout and row["rounds"] == 3 for agent, row in rows.items())
    assert rows["security-only"]["augmented_f"] > 0
    assert rows["noisy"]["augmented_f"] is None


def test_verdicts_outlive_a_restart_but_not_a_reset(rbtui, own_home):
    fresh = rbtui("demo", "--no-tui").stdout
    settle_open_findings(own_home)
    rbtui("demo", "--no-tui")
    assert not any(row["pending_count"] for row in scores(rbtui, own_home).values())

    (own_home / "config.toml").write_text("offline = true\n")
    assert rbtui("demo", "--reset").stdout == fresh
    assert (own_home / "config.toml").read_text() == "offline = true\n"


@pytest.mark.parametrize("by_flag", [True, False])
def test_a_selected_workspace_is_used_and_never_reset(
    rbtui, own_home, tmp_path, monkeypatch, by_flag
):
    mine = tmp_path / "mine"
    selection = ["--home", mine] if by_flag else []
    if not by_flag:
        monkeypatch.setenv("RBTUI_HOME", str(mine))
    rbtui(*selection, "demo")
    files = set(mine.rglob("*"))
    assert mine / "rbtui.db" in files

    assert "only the demo's own" in rbtui(*selection, "demo", "--reset", code=1).stderr
    assert set(mine.rglob("*")) == files
    assert not own_home.exists()


def test_a_failed_download_is_announced_and_the_demo_goes_on(rbtui, monkeypatch):
    asked = []

    class Unavailable(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(503)

        def log_request(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), Unavailable) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        rbtui("demo")
        monkeypatch.setenv("RBTUI_OFFLINE", "1")
        assert "offline setting" in rbtui("demo", "--get-model").stderr
        assert not asked

        monkeypatch.delenv("RBTUI_OFFLINE")
        result = rbtui("demo", "--get-model")
        hub.shutdown()
    assert asked
    assert result.stderr.index("Downloading") < result.stderr.index("answered 503")
    assert "goes on without the encoder" in result.stderr
    assert "judge words" in result.stdout
