import os

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import finish
from rbtui.repos.branch.working_tree import WorkingTree
from rbtui.repos.mirror import Mirror
from tests.support.git import Repo, git


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "app")


@pytest.fixture
def mirror(tmp_path):
    return Mirror.create(tmp_path / "mirror.git")


def changes(folder, mirror, base=None, leave_out=()):
    tree = WorkingTree(folder)
    base, head = finish(tree.snapshot(mirror, tree.base(base), leave_out))
    return {file.path: file.change for file in mirror.diff(base, head)}, head


def state_of(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def test_a_snapshot_holds_every_change_and_leaves_the_checkout_alone(repo, mirror):
    repo.commit({"edited": "1\n", "deleted": "2\n", "sub/same": "3\n", ".gitignore": "*.log\n"})
    repo.branch("feature")
    repo.commit({"committed": "4\n"})
    repo.write({"staged": "5\n", ".git/info/exclude": "private\n"})
    os.utime(repo.path / "staged", (1e9, 1e9))  # so that git trusts the index, and skips the file
    repo.git("add", "staged")
    repo.write({"edited": "6\n", "deleted": None, "sub/né w": "7\n"})
    repo.write({"run.log": "8\n", "private": "9\n", "scan.sarif": "{}"})
    before = state_of(repo.path)

    found, head = changes(repo.path / "sub", mirror, leave_out=[repo.path / "scan.sarif"])

    assert found == {
        "committed": "added",
        "staged": "added",
        "sub/né w": "added",
        "edited": "modified",
        "deleted": "deleted",
    }
    assert mirror.read(head, "staged") == b"5\n"
    assert state_of(repo.path) == before
    assert changes(repo.path, mirror, leave_out=[repo.path / "scan.sarif"])[1] == head
    git(mirror.path, "fsck", "--full")


def test_nothing_that_the_repository_or_a_submodule_configures_runs(repo, mirror, tmp_path):
    inner = Repo(repo.path / "inner")
    for each in (inner, repo):
        each.commit({"a.txt": "1\n", ".gitattributes": "* filter=spy diff=spy\n"})
    spy = tmp_path / "spy"
    spy.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    spy.chmod(0o755)
    (tmp_path / "hooks").mkdir()
    for hook in ("post-index-change", "reference-transaction"):
        (tmp_path / "hooks" / hook).symlink_to(spy)
    for each in (inner, repo):
        each.write({"a.txt": "2\n"})
        each.git("config", "core.hooksPath", tmp_path / "hooks")
        for setting in ("filter.spy.clean", "diff.spy.textconv", "core.fsmonitor"):
            each.git("config", setting, spy)

    assert changes(repo.path, mirror)[0] == {"a.txt": "modified"}
    assert not (tmp_path / "ran").exists()
    repo.git("status")
    assert (tmp_path / "ran").exists()


def test_the_users_line_endings_and_ignore_file_are_respected(repo, mirror, tmp_path, monkeypatch):
    repo.commit({"a.txt": "1\n"})
    (tmp_path / "ignore").write_text("*.swp\n")
    (tmp_path / "config").write_text(f"[core]\nautocrlf\nexcludesFile = {tmp_path}/ignore\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    repo.write({"a.txt": "1\r\n", "a.swp": "x"})
    assert changes(repo.path, mirror) == ({}, repo.head)


def test_the_base_is_where_the_branch_began(repo, tmp_path):
    pushed = repo.commit({"a": "1"})
    git(tmp_path, "clone", repo.path, "clone")
    clone = Repo(tmp_path / "clone")
    unpushed = clone.commit({"b": "2"})
    assert WorkingTree(clone.path).base(None) == pushed
    clone.branch("feature")
    last = clone.commit({"c": "3"})
    tree = WorkingTree(clone.path)
    assert [tree.base(name) for name in (None, "origin/main", "HEAD")] == [unpushed, pushed, last]
    with pytest.raises(RbtuiError, match="no commit, branch or tag named 'mian'"):
        tree.base("mian")


def test_a_repository_with_no_commit_shows_every_file(repo, mirror):
    repo.write({"a.py": "1\n"})
    assert changes(repo.path, mirror)[0] == {"a.py": "added"}


def test_linked_sparse_and_shallow_checkouts(repo, mirror, tmp_path):
    repo.commit({"in/a": "1\n", "out/b": "2\n"})
    repo.commit({"in/c": "3\n"})
    git(tmp_path, "clone", "--depth=1", repo.path.as_uri(), "shallow")
    linked = tmp_path / "linked"
    git(tmp_path / "shallow", "worktree", "add", linked)
    git(linked, "sparse-checkout", "set", "--sparse-index", "in")
    (linked / "in/a").write_text("changed\n")
    assert changes(linked, mirror)[0] == {"in/a": "modified"}


def test_files_folders_and_links_may_trade_places(repo, mirror):
    repo.commit({"was_file": "1\n", "was_folder/a": "2\n", "now_link/b": "3\n"})
    repo.write({"was_file": None, "was_folder/a": None, "now_link/b": None})
    (repo.path / "was_folder").rmdir()
    (repo.path / "now_link").rmdir()
    (repo.path / "now_link").symlink_to("was_file")
    repo.write({"was_file/c": "4\n", "was_folder": "5\n"})
    _, head = changes(repo.path, mirror)
    assert mirror.paths(head) == ["now_link", "was_file/c", "was_folder"]


def test_a_conflicted_merge_is_read_as_it_stands(repo, mirror):
    repo.commit({"a": "1\n"})
    repo.branch("feature")
    repo.commit({"a": "2\n"})
    repo.switch("main")
    repo.commit({"a": "3\n"})
    with pytest.raises(AssertionError):
        repo.git("merge", "feature")
    _, head = changes(repo.path, mirror)
    assert b"<<<<<<<" in mirror.read(head, "a")
