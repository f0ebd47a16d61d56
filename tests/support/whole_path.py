"""All that a user does, with real commands: `python -m tests.support.whole_path FOLDER ENCODER`."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from rbtui.agents.command_line import find_program
from rbtui.flows.branch.kept import KEPT_FORMATS
from tests.support import agents, reports
from tests.support.git import Repo
from tests.support.system import RBTUI, run, terminal


def fix_and_suppress(folder, program=RBTUI):
    """In the workbench, on a checkout of its own."""
    repo = Repo(folder / "tool")
    repo.commit({"tool.py": "size = 0\n"})
    repo.branch("feature")
    repo.commit({"tool.py": "import os\nsize = f'big'\n"})
    with contextlib.chdir(repo.path):
        scan = subprocess.run(
            [
                find_program("ruff"),
                "check",
                "--isolated",
                "--select=F",
                "-n",
                "--output-format=sarif",
            ],
            capture_output=True,
        )
        (folder / "tool.sarif").write_bytes(scan.stdout)
        with terminal("triage", folder / "tool.sarif", program=program) as screen:
            assert screen.sees("imported but unused")
            for keys, answer in (
                ("p", "Fixes 1 finding"),
                ("p", " 1 done,"),
                ("#", "noqa"),
                ("on purpose\r", "Suppressed"),
            ):
                screen.shown = b""
                screen.press(keys)
                assert screen.sees(answer)
            assert screen.quit() == 0
    code = (repo.path / "tool.py").read_text()
    assert code.count("# noqa") == 1 and ("import os" in code) != ("f'big'" in code)


def trace_and_answer(folder, run):
    repo = Repo(folder / "library")
    repo.commit({"query.py": "def find(name):\n    return None\n"})
    fault = repo.commit({"query.py": "def find(name):\n    return run('SELECT ' + name)\n"})
    fix = f"Quote the name (CVE-2020-0001)\n\nFixes: {fault[:12]}"
    repo.commit({"query.py": "def find(name):\n    return run('SELECT ?', name)\n"}, fix)
    assert f"Brought by {fault[:8]}" in run("golden", "trace", repo.path, "--set", "traced")

    run("questions", "--out", folder / "questions.json")
    asked = json.loads((folder / "questions.json").read_bytes())
    answers = [{"id": q["id"], "answer": [1] if q["kind"] == "match" else True} for q in asked]
    (folder / "answers.jsonl").write_text("\n".join(map(json.dumps, answers)), "utf-8")
    assert asked and "Saved" in run("answer", folder / "answers.jsonl")


def walk(folder, encoder):
    repo, start = Repo(folder / "shop"), Path.cwd()
    repo.git("remote", "add", "origin", "https://git.invalid/acme/shop.git")
    repo.commit({"app.py": "import os\nvalue = 0\n"})
    repo.branch("feature")
    repo.commit({"app.py": "import os\nvalue = eval(os.environ['VALUE'])\n"})
    truth = reports.golden("eval runs whatever the environment holds", file="app.py", line=2)
    reports.write(folder / "golden.json", [truth])
    reports.write(folder / "scan.sarif", reports.sarif(reports.result("app.py", 2, "Use of eval")))
    reports.reviewbench_folder(folder / "bench", {7: [reports.golden()]})
    doubts = "report('Arbitrary code is evaluated', 'A typo in the name', 'No test covers this')"
    script = agents.write_agent(folder / "agents", doubts)

    run("models", "add", encoder)
    key = run("pr", "add", repo.path, "--base", "main", "--head", "feature").split()[-1]
    run("import", "golden", folder / "golden.json", "--pr", key)
    run("import", "findings", folder / "scan.sarif", "--agent", "scanner", "--pr", key)
    run("import", "bench", folder / "bench")
    run("golden", "mine", repo.path, "--branch", "feature")
    run("agent", "add", "bot", "--command", agents.python_command(script))
    run("run", "bot", "--rounds", 1)
    assert "Judge fast: compared" in run("judge")
    with terminal() as screen:
        assert screen.open_triage() and screen.sees("os.environ") and screen.decide("t") == 1
        assert screen.quit() == 0
    trace_and_answer(folder, run)
    os.chdir(repo.path)
    assert "kept 3" in run("triage", "--run=bot", "--run=ruff:F", "--fail-on=high", code=3)
    for form in KEPT_FORMATS:
        assert "A typo in the name" in run("export", "kept", "--format", form)
    os.chdir(start)
    fix_and_suppress(folder)
    with pytest.MonkeyPatch.context() as patch:
        agents.block_bubblewrap(folder, patch)
        assert "Sandbox: landlock" in run("run", "bot", "--rounds", 2)
    for export in (("markdown",), ("csv", "--table=vulnerabilities", "--set=traced"), ("pairs",)):
        run("export", *export)
    run("export", "bench", "--for-verifier", "--set=bench", "--out", folder / "exported")
    run("report", "--out", folder / "report.html")
    run("pack", "create", folder / "work.rbpack")
    other = ("--home", folder / "other")
    assert "verdict" in run(*other, "pack", "import", folder / "work.rbpack")
    assert run(*other, "score", "--json") == run("score", "--json")
    run("doctor")

    os.environ["RBTUI_OFFLINE"] = "1"
    for command in (
        ("models", "get", "qwen3-4b"),
        ("pr", "add", "https://git.invalid/acme/shop/pull/1"),
        ("pr", "add", "git@git.invalid:acme/shop.git", "--base", "main", "--head", "feature"),
        ("golden", "mine", "https://git.invalid/acme/shop.git"),
        ("golden", "trace", "https://git.invalid/acme/shop.git"),
        ("pr", "fetch"),
        ("models", "use", "--server", "http://models.invalid:8080", "--allow-remote"),
        ("run", "bot", "--rounds", 3, "--endpoint", "http://models.invalid:8080/v1"),
    ):
        assert "offline setting" in run(*command, code=1), command


if __name__ == "__main__":
    os.umask(0o022)
    walk(Path(sys.argv[1]), sys.argv[2])
