"""`agent`, `run` and `ensemble`, as people type them."""

import json

import pytest

from rbtui.agents.spec import AgentSpec
from rbtui.core.progress import finish
from rbtui.flows.demo import load_demo
from rbtui.store.agents import AgentStore
from tests.support.agents import add_prs, need_sandbox, python_command, write_agent

# Flags each added line that swallows an exception or builds a query from text.
GREP = r"""
import re
findings, line = [], 0
for row in open(env["RB_DIFF"], errors="replace"):
    if row.startswith("+++ "):
        path = row[6:].strip()
    elif row.startswith("@@"):
        line = int(re.search(r"\+(\d+)", row)[1])
    elif row[0] in "+ ":
        if row[0] == "+" and re.search(r"(?i)except|select .* from|where ", row):
            findings.append({"file": path, "start_line": line, "end_line": line,
                             "message": "Check for SQL injection or a hidden error: " + row[1:]})
        line += 1
report(findings=findings)
"""


def test_real_scanners_and_a_contract_agent_reach_the_leaderboard(rbtui, workspace, tmp_path):
    need_sandbox()
    finish(load_demo(workspace))
    rbtui("agent", "add", "ruff", "--preset", "ruff")
    rbtui("agent", "add", "bandit")
    rbtui("agent", "add", "grep", "--command", python_command(write_agent(tmp_path, GREP)))
    for name in ("ruff", "bandit", "grep"):
        assert "3 rounds: 24 reviews" in rbtui("run", name, "--jobs", 2).stdout
    rbtui("ensemble", "scanners", "ruff", "bandit", "--votes", 1)
    rbtui("judge")

    rows = {row["agent"]: row for row in json.loads(rbtui("score", "--json").stdout)}

    for name in ("ruff", "bandit", "grep", "scanners"):
        assert rows[name]["rounds"] == 3 and rows[name]["rank"], rows[name]
        assert rows[name]["findings_per_pr"] > 0
    assert rows["ruff"]["grounded_recall"] > 0 and rows["bandit"]["grounded_recall"] > 0
    apart = rows["ruff"]["findings_per_pr"] + rows["bandit"]["findings_per_pr"]
    assert rows["scanners"]["findings_per_pr"] < apart, "what both report is there once"


def test_exit_0_with_prose_fails_the_run_and_is_not_ranked(rbtui, workspace, tmp_path):
    add_prs(workspace, tmp_path)
    script = write_agent(tmp_path, r"print('All \x1b]0;pwned\x07good')")
    rbtui("agent", "add", "chatty", "--command", python_command(script))

    failed = rbtui("run", "chatty", "--rounds", 1, code=1)

    assert "rbtui agent log chatty" in failed.stderr and "1 failed" in failed.stdout
    attempts = json.loads(rbtui("agent", "attempts", "chatty", "--json").stdout)
    assert [(a["number"], a["status"]) for a in attempts] == [(1, "unparsable"), (2, "unparsable")]
    log = rbtui("agent", "log", "chatty")
    assert "All ␛]0;pwned␇good" in log.stdout
    for printed in (failed, log, rbtui("agent", "attempts", "chatty")):
        assert "\x1b" not in printed.output and "\x07" not in printed.output
    assert rbtui("agent", "log", "chatty", "--output").stdout_bytes == b"All \x1b]0;pwned\x07good\n"


def test_a_command_from_elsewhere_runs_only_once_confirmed(rbtui, workspace, tmp_path):
    add_prs(workspace, tmp_path)
    spec = {"address": "guest", "command": ["sh", "-c", "echo []"], "hosts": ["127.0.0.1:9"]}
    AgentStore(workspace.store).save("guest", spec, confirmed=False)

    assert "agent confirm guest" in rbtui("run", "guest", code=1).stderr
    assert "unconfirmed" in rbtui("agent", "list").stdout
    shown = rbtui("agent", "confirm", "guest").stdout
    assert "echo []" in shown and "host 127.0.0.1:9" in shown
    rbtui("run", "guest", "--rounds", 1)

    def listed():
        return [
            (a["agent"], a["kind"]) for a in json.loads(rbtui("agent", "list", "--json").stdout)
        ]

    assert listed() == [("guest", "command")]
    rbtui("agent", "remove", "guest")
    assert listed() == [("guest", "results")]
    rbtui("agent", "remove", "guest", "--results")
    assert listed() == []


def test_a_manifest_imports_as_windows_saves_it(rbtui, tmp_path):
    manifest = {"name": "boxed", "image": "a/b", "egress": ["a.example"]}
    (tmp_path / "boxed.json").write_text(json.dumps(manifest), encoding="utf-16")
    rbtui("agent", "import", tmp_path / "boxed.json", "--name", "boxed@2", "--image", "local/b")
    shown = rbtui("agent", "show", "boxed").stdout
    assert all(text in shown for text in ("boxed@2", "local/b", "host a.example", "Unconfirmed"))


@pytest.mark.parametrize(
    "words",
    [
        ["agent", "add", "x"],
        ["agent", "add", "x", "--preset", "ruff", "--command", "true"],
        ["agent", "add", "x", "--command", "true", "--config", "model"],
        ["run", "x", "--rounds", "0"],
    ],
)
def test_bad_usage(rbtui, words):
    rbtui(*words, code=2)


def test_a_credential_that_was_stored_earlier_is_not_shown(rbtui, workspace):
    key = "k9Xw2Lq7Zr4Tb8Nv3Hy6"
    spec = AgentSpec("bot", ("/bin/true", "--api-key", key), configuration={"token": key})
    AgentStore(workspace.store).save("bot", spec.to_json(), confirmed=True)
    for command in (["list"], ["list", "--json"], ["show", "bot"]):
        shown = rbtui("agent", *command).output
        assert "--api-key" in shown and key not in shown
