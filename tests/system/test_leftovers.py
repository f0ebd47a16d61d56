"""A full disk or a kill while code is copied leaves none of git's unfinished work behind."""

import os
import random
import signal
import subprocess
import sys

import pytest

from rbtui.flows.prs.code import mirror_of
from rbtui.repos.mirror import scratch_mirror
from tests.support.git import Repo
from tests.support.system import run
from tests.system.test_mishaps import disk, fill  # noqa: F401

REVISIONS = ("--base", "main", "--head", "feature", "--number", 1)


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "app")
    repo.commit({"a.py": "x = 1\n"})
    repo.branch("feature")
    repo.commit({"large.bin": random.Random(0).randbytes(2_000_000)})
    return repo


def leftovers(folder):
    return [path for path in folder.rglob("*") if path.name.startswith(("tmp_", ".rbtui-"))]


@pytest.mark.parametrize(
    ("source", "leaving"),
    [
        ("folder", 1_000_000),
        ("bundle", 1_000_000),
        ("bundle", 3_000_000),  # it fits once, and not in the mirror as well
        ("url", 1_000_000),
        ("url", 3_000_000),
    ],
)
def test_a_full_disk_is_named_and_left_clean(repo, disk, source, leaving, tmp_path, monkeypatch):  # noqa: F811
    repo.git("bundle", "create", tmp_path / "app.bundle", "--all")
    url = "https://git.example/acme/app"
    (tmp_path / "gitconfig").write_text(f'[url "file://{repo.path}"]\ninsteadOf = {url}\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    named = {"folder": repo.path, "bundle": tmp_path / "app.bundle", "url": url}[source]
    home = ("--home", disk.inside / "home")
    run(*home, "pr", "list", prefix=disk.enter)
    fill(disk, leaving)

    said = run(*home, "pr", "add", named, *REVISIONS, prefix=disk.enter, code=1)
    assert "ran out of disk space" in said, said
    assert not leftovers(disk.outside)

    (disk.outside / "filler").unlink()
    run(*home, "pr", "add", named, *REVISIONS, prefix=disk.enter)
    assert not list(disk.outside.rglob("incomplete"))


def test_a_limit_on_a_files_size_counts_as_a_full_disk(repo, workspace):
    limited = ("prlimit", "--fsize=1000000")
    assert "disk space" in run("pr", "add", repo.path, *REVISIONS, prefix=limited, code=1)
    assert not leftovers(workspace.home)


KILLED_IN_MID_COPY = """
import os, pathlib, signal, sys
from rbtui.repos.mirror import Mirror, scratch_mirror
from rbtui.repos.repository import Repository
mirror, source = Mirror(pathlib.Path(sys.argv[1])), Repository(pathlib.Path(sys.argv[2]))
with scratch_mirror(mirror.path.parent):
    for _ in mirror.copy_from(source, [sys.argv[3]]):
        os.killpg(0, signal.SIGKILL)
"""


def test_the_next_use_removes_what_a_kill_left_and_spares_work_in_progress(repo, workspace, rbtui):
    mirror = mirror_of(workspace, "acme/other")
    command = [sys.executable, "-c", KILLED_IN_MID_COPY, mirror.path, repo.path / ".git", repo.head]
    with scratch_mirror(workspace.repos_dir) as in_use:
        assert subprocess.run(command, start_new_session=True).returncode == -signal.SIGKILL
        (old := mirror.objects_dir / "pack" / "tmp_pack_old").touch()
        os.utime(old, (0, 0))
        assert len(leftovers(workspace.home)) >= 4

        rbtui("pr", "add", repo.path, *REVISIONS)
        assert leftovers(workspace.home) == [in_use.path.parent]
    assert not leftovers(workspace.home)
