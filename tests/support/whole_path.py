"""All that a user does, with real commands: `python -m tests.support.whole_path FOLDER ENCODER`."""

import os
import sys
from pathlib import Path

from tests.support import agents, reports
from tests.support.git import Repo
from tests.support.system import run, terminal


def walk(folder, encoder):
    repo = Repo(folder / "shop")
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
        ("pr", "fetch"),
        ("models", "use", "--server", "http://models.invalid:8080", "--allow-remote"),
        ("run", "bot", "--rounds", 2, "--endpoint", "http://models.invalid:8080/v1"),
    ):
        assert "offline setting" in run(*command, code=1), command


if __name__ == "__main__":
    os.umask(0o022)
    walk(Path(sys.argv[1]), sys.argv[2])
