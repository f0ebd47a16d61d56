import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pytest

from rbtui.cli.main import cli
from scripts.reference import commands
from tests.support.records import add_pr

DOCS = Path(__file__).parents[2] / "docs"


def test_every_command_has_help_and_is_documented(rbtui):
    reference = (DOCS / "commands.md").read_text()
    contexts = commands(click.Context(cli, info_name=""))
    names = [c.command_path for c in contexts if not isinstance(c.command, click.Group)]
    for name in names:
        assert "Usage:" in rbtui(*name.split(), "--help").stdout
    assert [c for c in names if f"`{c}`" not in reference and f"`{c} " not in reference] == []


@pytest.mark.parametrize(
    "arguments", [["--help"], ["score", "--help"], ["pr", "list"], ["demo", "--no-tui"]]
)
def test_headless_commands_load_neither_textual_nor_llama_cpp(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "rbtui", *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"textual", "llama_cpp", "tree_sitter"}


def test_bash_completes_commands_and_options():
    script = """
        eval "$(rbtui completion bash)"
        COMP_WORDS=(rbtui sco) COMP_CWORD=1; _rbtui_completion rbtui
        COMP_WORDS=(rbtui score --severity me) COMP_CWORD=3; _rbtui_completion rbtui
        echo "${COMPREPLY[@]}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", script],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.split() == ["score", "medium"]


def test_errors_have_a_remedy_and_the_right_exit_code(rbtui):
    assert "rbtui demo" in rbtui("score", code=1).stderr
    assert "needs a terminal" in rbtui(code=1).stderr
    rbtui("no-such-command", code=2)


def test_sets_are_made_chosen_and_forgotten(workspace, rbtui):
    first, second = add_pr(workspace, 1), add_pr(workspace, 2)
    assert "Type more of the key" in rbtui("set", "add", "smoke", "acme", code=1).stderr
    rbtui("set", "add", "smoke", "acme_shop_2")
    rbtui("set", "default", "smoke")
    rbtui("set", "remove", "main", second.key)
    assert json.loads(rbtui("set", "list", "--json").stdout) == [
        {"name": "main", "default": False, "pr_keys": [first.key]},
        {"name": "smoke", "default": True, "pr_keys": [second.key]},
    ]
    rbtui("set", "remove", "smoke")
    assert workspace.find_set() == "main"


@pytest.mark.parametrize(
    "words", ["--home {} set list", "set --home {} list", "set list --home {}", "judge --home {}"]
)
def test_home_may_follow_the_command(rbtui, tmp_path, words):
    rbtui(*(word.format(tmp_path / "other") for word in words.split()))
    assert (tmp_path / "other" / "rbtui.db").is_file()
    assert not (tmp_path / "home").exists()


def test_the_workbench_ends_when_its_terminal_is_gone():
    pty = pytest.importorskip("pty")
    outer, inner = pty.openpty()
    # In a session of its own it has no controlling terminal, so no hang-up signal reaches it.
    process = subprocess.Popen(
        [sys.executable, "-m", "rbtui"],
        stdin=inner,
        stdout=inner,
        stderr=inner,
        start_new_session=True,
    )
    try:
        os.close(inner)
        shown = b""
        while b"Choose a repository" not in shown:
            shown += os.read(outer, 65536)
        os.close(outer)
        assert process.wait(60) != 0
    finally:
        process.kill()
