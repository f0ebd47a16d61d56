"""macOS and Windows, as far as Linux can stand in for them: see tests/support/other_system.py."""

import json
import shutil
import subprocess
import sys
import uuid
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from rbtui.agents import command_line, reaper
from rbtui.core.fixing.refusal import EditRefused
from rbtui.repos.checkout_files import own_file
from rbtui.tui.editor import editor_command
from tests.support import agents, other_system, system, whole_path

ROOT = Path(__file__).parents[2]
LOAD_ALL = """
import importlib, pathlib, sys
from tests.support.other_system import become
become("win32")
for path in pathlib.Path("rbtui").rglob("*.py"):
    # The others there run only in the process that Landlock confines.
    if path.parent.name != "landlock" or path.stem in ("plan", "policy"):
        importlib.import_module(".".join(path.with_suffix("").parts).removesuffix(".__init__"))
"""


def test_every_module_loads_without_what_only_unix_has():
    subprocess.run([sys.executable, "-c", LOAD_ALL], cwd=ROOT, check=True)


@pytest.mark.parametrize(
    "deed",
    [
        "import fcntl",
        "import os; os.getuid()",
        "from signal import SIGKILL",
        "open('file', 'w')",
        "open('a:b', 'wb')",
        "import os; held = open('file', 'wb'); os.replace('file', 'other')",
        "import os; open('file', 'wb').close(); os.chmod('file', 0o400); os.remove('file')",
    ],
)
def test_the_stand_in_refuses_what_windows_does(tmp_path, deed):
    def code(platform):
        start = f"from tests.support.other_system import become; become({platform!r})"
        script = f"{start if platform else ''}\nimport os; os.chdir({str(tmp_path)!r})\n"
        script += f"exec({deed!r}, {{'__name__': 'rbtui.new'}})"
        command = [sys.executable, "-X", "warn_default_encoding", "-c", script]
        return subprocess.run(command, cwd=ROOT, capture_output=True).returncode

    assert (code(""), code("win32")) == (0, 1)


def test_all_but_the_sandbox_works_on_windows(workspace, tmp_path):
    """macOS lacks only a part of what is hidden here."""
    program = other_system.program("win32")
    run = partial(system.run, program=program)
    agents.add_prs(workspace, tmp_path)
    script = agents.write_agent(tmp_path, "report('Caf\\u00e9 \\u2192 \\u4e2d is never closed')")

    run("agent", "add", "bot", "--command", agents.python_command(script))
    assert "only on Linux" in (refusal := run("run", "bot", code=1)) and "WSL 2" in refusal
    assert "1 review with 1 finding" in run("run", "bot", "--rounds", 1, "--no-sandbox")
    run("judge", "--judge", "words")
    exported = run("export", "csv", "--table", "findings")
    assert "Café → 中" in exported and "\r\r" not in exported
    whole_path.trace_and_answer(tmp_path, run)
    for _ in range(2):  # the second takes the place of the first
        run("export", "findings", "--agent", "bot", "--out", tmp_path / "out")
        run("report", "--set", "main", "--out", tmp_path / "report.html")
    run("pack", "create", tmp_path / "work.rbpack")
    run("--home", tmp_path / "other", "pack", "import", tmp_path / "work.rbpack")
    assert "only on Linux" in run("doctor")
    whole_path.fix_and_suppress(tmp_path, program)
    assert list(tmp_path.rglob(".rbtui-*")) == []


@pytest.mark.parametrize(
    ("platform", "grant", "remedy"),
    [
        ("darwin", ("--endpoint", "http://127.0.0.1:9"), "--network"),
        ("win32", ("--allow-host", "models.invalid"), "--network"),
        ("win32", ("--folder", "rules"), "Put those files in the image"),
    ],
)
def test_a_grant_that_needs_linux_is_refused(
    rbtui, workspace, tmp_path, monkeypatch, platform, grant, remedy
):
    agents.add_prs(workspace, tmp_path)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules").mkdir()
    rbtui("agent", "add", "boxed", "--image", "localhost/absent", *grant)
    refusal = system.run("run", "boxed", code=1, program=other_system.program(platform))
    assert "was not run" in refusal and remedy in refusal


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_the_time_limit_holds_without_linuxs_help(tmp_path, platform):
    """There is no taskkill here, so on "Windows" only the command itself can be ended."""
    marker = f"600.{uuid.uuid4().int % 10**9}"
    script = f"setsid sleep {marker} & wait" if platform == "darwin" else f"exec sleep {marker}"
    order = {
        "command": [shutil.which("sh"), "-c", script],
        "folder": str(tmp_path),
        "environment": {"PATH": "/usr/bin:/bin"},
        "timeout": 1,
        "report": str(tmp_path / "report"),
        "afterwards": [["no-such-engine"]],
    }
    start = f"from tests.support.other_system import become; become({platform!r})\n"
    command = [sys.executable, "-c", f"{start}from {reaper.__name__} import _main; _main()"]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(json.dumps(order).encode() + b"\n")
        assert process.wait(60) == 0
    assert json.loads((tmp_path / "report").read_text())["timed_out"]
    agents.wait_until(lambda: not agents.running(marker), 10)


def test_a_windows_editor_may_have_spaces_and_backslashes(monkeypatch):
    monkeypatch.setattr(command_line, "os", SimpleNamespace(name="nt"))
    monkeypatch.setenv("VISUAL", r'"C:\Program Files\Vim\vim.exe" -n')
    assert editor_command(Path("a.py"), 3) == [r"C:\Program Files\Vim\vim.exe", "-n", "+3", "a.py"]


def test_a_program_is_never_taken_from_the_current_folder(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: r".\ruff.BAT")  # as Windows answers
    assert command_line.find_program("ruff") is None


def test_a_fix_cannot_reach_git_by_a_backslash(tmp_path):
    (tmp_path / r".git\config").touch()
    with pytest.raises(EditRefused, match="not one of the repository's files"):
        own_file(tmp_path, r".git\config")
