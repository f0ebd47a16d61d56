"""No output costs a file of a workspace, or one that rbtui did not write."""

import errno
import json
import shutil
from pathlib import Path

import pytest

from rbtui.flows.prs.code import mirror_of
from rbtui.flows.workspace import Workspace
from tests.support.contest import add_agent, add_prs
from tests.support.records import add_review, finding


@pytest.fixture
def keys(workspace):
    """`wide` reviewed three PRs, and `narrow` the first, which is also the set `one`."""
    prs = add_prs(workspace, 3)
    add_agent(workspace, prs, "wide", [0, 1], rounds=1)
    add_agent(workspace, prs[:1], "narrow", [2], rounds=1)
    workspace.store.sets.add("one", [prs[0][0].key])
    return [pr.key for pr, _ in prs]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize(
    "command",
    [
        ("export", "csv", "--out"),
        ("export", "markdown", "--out"),
        ("report", "--out"),
        ("pack", "create"),
    ],
    ids=" ".join,
)
def test_no_file_of_any_workspace_is_overwritten(
    command, keys, workspace, rbtui, tmp_path, monkeypatch
):
    home, other = workspace.home, tmp_path / "other"
    Workspace(other).close()
    (other / "config.toml").write_text("offline = true\n")
    shutil.copy(other / "rbtui.db", other / "rbtui.before-20260101.db")
    shutil.copy(other / "rbtui.db", tmp_path / "moved-backup")
    (tmp_path / "big-disk").mkdir()
    (other / "repos").symlink_to(tmp_path / "big-disk")
    (tmp_path / "soft").symlink_to(home / "rbtui.db")
    (tmp_path / "hard").hardlink_to(home / "rbtui.db")
    (tmp_path / "shortcut").symlink_to(home)
    mirror = mirror_of(workspace, "acme/shop").path
    before = contents(other)
    monkeypatch.chdir(home)

    for path in (
        *("rbtui.db", "rbtui.db-wal", "rbtui.db-shm", "rbtui.db-journal", "rbtui.lock"),
        *("config.toml", "absent/../rbtui.db", "RBTUI.DB-WAL", mirror / "HEAD"),
        *(other / name for name in ("rbtui.db", "config.toml", "rbtui.before-20260101.db")),
        other / "repos" / "new",
        *(tmp_path / name for name in ("soft", "hard", "moved-backup", "shortcut/rbtui.db-wal")),
    ):
        assert "own file" in rbtui(*command, path, code=1).stderr, path
    assert contents(other) == before
    assert not (home / "absent").exists()
    assert keys[0] in rbtui("pr", "list", "--json").stdout

    for _ in range(2):  # other names in a workspace's folder are the user's
        rbtui(*command, "repos/../handed-over")
    assert (home / "handed-over").stat().st_size


def test_no_model_is_overwritten(keys, rbtui, tmp_path):
    model = tmp_path / "judge.gguf"
    model.write_bytes(b"GGUF and its weights")
    for command in (("export", "csv", "--out"), ("pack", "create")):
        assert "is a model" in rbtui(*command, model, code=1).stderr
    assert model.read_bytes() == b"GGUF and its weights"


def test_no_export_goes_among_the_mirrors(keys, workspace, rbtui):
    said = rbtui("export", "bench", "--out", workspace.repos_dir / "bench", code=1).stderr
    assert "own file" in said
    assert not any(workspace.repos_dir.iterdir())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("findings", "--agent", "wide"), ("findings", "--agent", "narrow")),
        (("findings", "--agent", "wide"), ("findings", "--agent", "wide", "--set", "one")),
        (("bench", "--test-set", "one"), ("bench", "--set", "one")),
        (("results", "--agent", "wide"), ("results", "--agent", "narrow")),
    ],
)
def test_a_second_export_replaces_the_first_and_keeps_the_users_notes(
    first, second, keys, rbtui, tmp_path
):
    rbtui("export", *first, "--out", tmp_path / "used")
    (tmp_path / "used" / "notes.txt").write_text("mine")
    for folder in ("used", "fresh"):
        rbtui("export", *second, "--out", tmp_path / folder)
    assert contents(tmp_path / "used") == contents(tmp_path / "fresh") | {"notes.txt": b"mine"}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (("findings", "--agent", "narrow"), "{0}.json"),
        (("findings", "--agent", "narrow"), "package.json"),
        (("findings", "--agent", "narrow"), "round-2/{0}.json"),
        (("bench",), "golden/another.json"),
        (("bench",), "corpus/manifest.json"),
        (("results", "--agent", "wide"), "results.details.json"),
    ],
)
@pytest.mark.parametrize("exported_before", [False, True])
def test_the_users_files_and_edits_are_neither_lost_nor_mixed_in(
    command, name, exported_before, keys, rbtui, tmp_path
):
    out, name = tmp_path / "out", name.format(*keys)
    if exported_before:
        rbtui("export", *command, "--out", out)
    (out / name).parent.mkdir(parents=True, exist_ok=True)
    (out / name).write_text('["mine"]')
    before = contents(out)
    assert name in rbtui("export", *command, "--out", out, code=1).stderr
    assert contents(out) == before


def test_a_folder_holds_one_kind_of_export(keys, rbtui, tmp_path):
    out = tmp_path / "out"
    rbtui("export", "findings", "--agent", "wide", "--out", out)
    results = ("export", "results", "--agent", "narrow", "--out", out)
    assert "another kind of export" in rbtui(*results, code=1).stderr
    for file in out.glob("*.json"):
        file.unlink()
    rbtui(*results)
    assert set(contents(out)) == {"results.json", "results.details.json"}


@pytest.mark.parametrize(("step", "failing"), [("write_bytes", 2), ("rename", 1), ("rename", 3)])
def test_an_export_that_fails_changes_nothing(step, failing, keys, rbtui, tmp_path, monkeypatch):
    out = tmp_path / "out"
    rbtui("export", "findings", "--agent", "narrow", "--out", out)
    before, real, calls = contents(out), getattr(Path, step), []

    def full(*arguments):
        calls.append(arguments)
        if len(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(Path, step, full)
    again = ("export", "findings", "--agent", "wide", "--out", out)
    assert "No space left" in rbtui(*again, code=1).stderr
    assert contents(out) == before
    rbtui(*again)
    assert [json.loads(file.read_text())["agent"] for file in out.glob("*.json")] == ["wide"] * 3


def test_a_scan_that_waits_for_its_code_is_not_exported_as_a_review(workspace, rbtui, tmp_path):
    prs = add_prs(workspace, 2)
    add_agent(workspace, prs[:1], "scanner", [0], rounds=1)
    add_agent(workspace, prs[1:], "scanner", [0], rounds=1, details={"awaits_code": True})
    shown = rbtui("export", "findings", "--agent", "scanner", "--out", tmp_path / "findings")
    assert "1 scan got no file" in shown.stderr and "pr fetch" in shown.stderr
    assert list(contents(tmp_path / "findings")) == [f"{prs[0][0].key}.json"]
    rbtui("export", "results", "--agent", "scanner", "--out", tmp_path / "results")
    results = json.loads((tmp_path / "results" / "results.json").read_text())
    assert results["missing_prs"] == [prs[1][0].key]


def test_an_ensemble_whose_member_changed_is_not_exported(keys, workspace, rbtui, tmp_path):
    add_agent(workspace, add_prs(workspace, 3), "second", [0], rounds=1)
    rbtui("ensemble", "both", "wide", "second", "--judge", "words")
    export = ("export", "findings", "--agent", "both", "--out", tmp_path / "out")
    rbtui(*export)
    add_review(workspace, workspace.find_pr(keys[0]), "second", finding("something else"))
    assert "1 failed review got no file" in rbtui(*export).stderr
    assert sorted(contents(tmp_path / "out")) == [f"{key}.json" for key in keys[1:]]
