"""The user's defaults for new repositories, and repositories that use SHA-256."""

import os
import re
import shutil
import subprocess

import pytest

from rbtui.flows.prs.code import require_code
from tests.support.git import git
from tests.support.mining import shop
from tests.support.reports import write

FINDING = [{"file": "tax.py", "line": 1, "message": "The rate is wrong"}]


@pytest.fixture
def other_defaults(tmp_path, monkeypatch):
    """Every way to ask for other formats, and a git that was built to prefer SHA-256."""
    hook = write(tmp_path / "template" / "hooks" / "reference-transaction", "#!/bin/sh\nexit 1\n")
    settings = "[init]\ndefaultObjectFormat = sha256\ndefaultRefFormat = reftable\n"
    config = write(tmp_path / "gitconfig", f"{settings}templateDir = {hook.parents[1]}\n")
    preferring = 'export GIT_DEFAULT_HASH="${GIT_DEFAULT_HASH:-sha256}"'
    program = write(
        tmp_path / "bin/git", f'#!/bin/sh\n{preferring}\nexec {shutil.which("git")} "$@"'
    )
    for file in (hook, program):
        file.chmod(0o755)
    team = shop(tmp_path / "shop")
    team.branch("feature")
    team.commit({"tax.py": "RATE = 0.3\n"})
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
    monkeypatch.setenv("GIT_TEMPLATE_DIR", str(hook.parents[1]))
    return team


def test_no_default_reaches_the_repositories_that_rbtui_makes(
    rbtui, workspace, other_defaults, tmp_path, monkeypatch
):
    monkeypatch.chdir(other_defaults.path)
    rbtui("pr", "add", ".")
    rbtui("golden", "trace", ".")
    rbtui("triage", write(tmp_path / "found.json", FINDING), "--no-tui")
    rbtui("pack", "create", tmp_path / "all.rbpack")
    rbtui("--home", tmp_path / "other", "pack", "import", tmp_path / "all.rbpack")
    require_code(workspace, workspace.store.prs.all()[0]).checkout(tmp_path / "checkout")

    made = [*tmp_path.glob("*/repos/*.git"), tmp_path / "checkout" / ".git"]
    assert len(made) == 3
    for repository in made:
        assert "[extensions]" not in (repository / "config").read_text()
        assert not (repository / "hooks").exists()


@pytest.fixture
def modern(tmp_path):
    folder = tmp_path / "modern"
    git(tmp_path, "init", "--object-format=sha256", "--initial-branch=main", folder)
    for rate in (2, 3):
        write(folder / "tax.py", f"RATE = 0.{rate}\n")
        git(folder, "add", "--all")
        git(folder, "commit", "--message", "Set the rate")
    git(folder, "bundle", "create", tmp_path / "modern.bundle", "--all")
    return folder


@pytest.mark.parametrize("command", ["pr add", "golden mine --judge words", "golden trace"])
@pytest.mark.parametrize("source", ["modern", "modern.bundle", "https://git.invalid/acme/modern"])
def test_sha256_is_refused_from_any_source(rbtui, modern, tmp_path, monkeypatch, command, source):
    rewrite = f'[url "{tmp_path.as_uri()}/"]\ninsteadOf = https://git.invalid/acme/\n'
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(write(tmp_path / "gitconfig", rewrite)))
    monkeypatch.chdir(tmp_path)
    assert "SHA-256, and rbtui reads only" in rbtui(*command.split(), source, code=1).stderr


def test_the_refusal_s_command_makes_a_copy_that_works(rbtui, modern, tmp_path, monkeypatch):
    monkeypatch.chdir(modern)
    refused = rbtui("triage", write(tmp_path / "found.json", FINDING), "--no-tui", code=1)
    [command] = re.findall("`([^`]+)`", refused.stderr)
    subprocess.run(command, shell=True, check=True, capture_output=True)
    rbtui("pr", "add", tmp_path / "sha1-copy", "--base", "main~", "--head", "main")
