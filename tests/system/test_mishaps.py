"""Ctrl-C, a full disk, a read-only folder and bad models each give a clear message."""

import re
import shutil
import subprocess
import tarfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support import agents
from tests.support.models import encoder_path, tiny_chat_path
from tests.support.packs import fill_every_table
from tests.support.system import fused, need_namespaces, results, run, write_inputs

PACK = Path(__file__).parent.parent / "fixtures" / "format_1" / "workspace.rbpack"


@pytest.fixture
def imported(rbtui, tmp_path):
    bench, findings = write_inputs(tmp_path, 60)
    rbtui("import", "bench", bench)
    rbtui("import", "findings", findings, "--agent", "bot")
    return findings


@pytest.fixture
def disk(tmp_path):
    """A real 8 MB file system. Commands see it at `.inside`, and this process at `.outside`."""
    need_namespaces()
    (inside := tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=8m none "$0" && echo ready && cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, inside]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"ready\n"
        enter = ("nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials")
        outside = Path(f"/proc/{holder.pid}/root{inside}")
        yield SimpleNamespace(inside=inside, outside=outside, enter=enter)


def fill(disk, leaving):
    with (disk.outside / "filler").open("wb", buffering=0) as filler:
        with suppress(OSError):
            while True:
                filler.write(bytes(4096))
        filler.truncate(filler.tell() - leaving)


def test_ctrl_c_while_judging(imported, workspace, rbtui, tmp_path):
    workspace.close()
    undisturbed = shutil.copytree(workspace.home, tmp_path / "undisturbed")
    rbtui("--home", undisturbed, "judge")
    assert "Interrupted" in run("judge", program=fused("SIGINT", 20, 0.001), code=130)
    assert 0 < len(results(workspace.home)["comparisons"]) < 1800
    rbtui("judge")
    assert results(workspace.home) == results(undisturbed)


def test_ctrl_c_while_importing(imported, workspace):
    before = results(workspace.home)
    for command in (("import", "findings", imported, "--agent", "new"), ("pack", "import", PACK)):
        assert "Interrupted" in run(*command, program=fused("SIGINT", 3), code=130)
        assert results(workspace.home) == before
    assert not any(workspace.repos_dir.iterdir())


def test_ctrl_c_while_an_agent_runs(workspace, tmp_path):
    agents.need_sandbox()
    agents.add_prs(workspace, tmp_path)
    script = agents.register(workspace, tmp_path, "time.sleep(600)")
    assert "Interrupted" in run("run", "bot", program=fused("SIGINT", 1, 3), code=130)
    assert not agents.running(str(script))
    assert not results(workspace.home)["reviews"]


def test_a_full_disk(imported, workspace, rbtui, disk, tmp_path):
    workspace.close()
    shutil.copytree(workspace.home, disk.outside / "home")
    home = ("--home", disk.inside / "home")
    work = [
        ("judge",),
        ("import", "findings", imported, "--agent", "new"),
        ("pack", "import", PACK),
    ]
    elsewhere = [
        ("--home", disk.inside / "new", "pr", "list"),
        ("pack", "create", disk.inside / "a.rbpack"),
        ("report", "--out", disk.inside / "a.html"),
    ]
    for leaving, commands in ((64_000, [(*home, *one) for one in work]), (0, elsewhere)):
        for command in commands:
            fill(disk, leaving)
            said = run(*command, prefix=disk.enter, code=1)
            assert "Error: " in said and "space" in said, said
    assert {path.name for path in disk.outside.iterdir()} == {"home", "new", "filler"}

    (disk.outside / "filler").unlink()
    run(*elsewhere[0], prefix=disk.enter)
    for command in work:
        run(*home, *command, prefix=disk.enter)
        rbtui(*command)
    resumed = results(shutil.copytree(disk.outside / "home", tmp_path / "resumed"))
    assert resumed == results(workspace.home)


def test_a_read_only_disk(imported, workspace, disk):
    workspace.close()
    shutil.copytree(workspace.home, disk.outside / "home")
    subprocess.run([*disk.enter, "mount", "-o", "remount,bind,ro", disk.inside], check=True)
    for command in (
        ("--home", disk.inside / "home", "judge"),
        ("--home", disk.inside / "new", "demo"),
        ("pack", "create", disk.inside / "a.rbpack"),
    ):
        said = run(*command, prefix=disk.enter, code=1)
        assert "writable" in said, said


def assert_rescued(rbtui, home, prefix, expected, out):
    """The scores, a report and a pack come out of the workspace, and the pack holds it all."""
    out.mkdir()
    assert expected in run("--home", home, "score", "--json", prefix=prefix)
    run("--home", home, "report", "--out", out / "a.html", prefix=prefix)
    assert "limit = 1" in re.sub("<[^>]*>", "", (out / "a.html").read_text())
    assert "2 with code" in run("--home", home, "pack", "create", out / "a.rbpack", prefix=prefix)
    rbtui("--home", out / "home", "pack", "import", out / "a.rbpack")
    assert rbtui("--home", out / "home", "score", "--json").stdout == expected


@pytest.mark.parametrize("state", ["closed", "crashed", "format 1"])
@pytest.mark.parametrize("trouble", ["full", "read-only"])
def test_work_can_be_rescued(workspace, rbtui, disk, tmp_path, trouble, state):
    source = workspace.home
    if state == "format 1":
        with tarfile.open(PACK.with_name("workspace.tar.gz")) as tar:
            tar.extractall(tmp_path, filter="data")
        source = tmp_path / "workspace"
    else:
        fill_every_table(workspace, tmp_path)
    if state == "closed":
        workspace.close()
    # While it is open, its last commits are only in the log, as after a crash.
    shutil.copytree(source, disk.outside / "home", ignore=shutil.ignore_patterns("*-shm"))
    expected = rbtui("--home", source, "score", "--json").stdout
    if trouble == "full":
        fill(disk, 0)
    else:
        subprocess.run([*disk.enter, "mount", "-o", "remount,bind,ro", disk.inside], check=True)
    assert_rescued(rbtui, disk.inside / "home", disk.enter, expected, tmp_path / "out")
    said = run("--home", disk.inside / "home", "set", "default", "small", prefix=disk.enter, code=1)
    assert ("space" if trouble == "full" else "writable") in said
    assert not list((disk.outside / "home").glob("*.before-*"))


def test_a_pack_that_runs_out_of_room_half_way(imported, rbtui, disk, tmp_path):
    for agent in ("second", "third"):  # more rows than one batch
        rbtui("import", "findings", imported, "--agent", agent)
    rbtui("judge")
    rbtui("pack", "create", tmp_path / "whole.rbpack")
    for share in (0.2, 0.5, 0.8):
        fill(disk, int((tmp_path / "whole.rbpack").stat().st_size * share))
        said = run("pack", "create", disk.inside / "a.rbpack", prefix=disk.enter, code=1)
        assert said.endswith("on a disk with free space.\n"), said
        assert [path.name for path in disk.outside.iterdir()] == ["filler"]


def test_a_folder_without_permission(imported, workspace, tmp_path):
    need_namespaces()
    workspace.close()
    ordinary = ("unshare", "--map-user=1000", "--map-group=1000")  # root could write anyway
    for locked in (workspace.home, workspace.home / "rbtui.db"):
        locked.chmod(0o500)
        said = run("judge", prefix=ordinary, code=1)
        assert str(workspace.home) in said and "writable" in said, said
        assert " bot " in run("score", prefix=ordinary)
        subprocess.run(["chmod", "-R", "u+w", workspace.home], check=True)
    run("judge", prefix=ordinary)


def test_bad_models(imported, workspace, rbtui):
    workspace.models_dir.mkdir()
    installed = workspace.models_dir / encoder_path().name
    with encoder_path().open("rb") as file:
        start = file.read(5_000_000)
    for content, why in ((start, "cut short"), (start[:1000], "cut short"), (b"", "not a GGUF")):
        installed.write_bytes(content)
        assert why in run("judge", "--judge", "fast", code=1)
    assert "not a GGUF" in run("models", "use", installed, code=1)
    installed.unlink()
    installed.symlink_to(tiny_chat_path())
    assert "is a chat model, and a text encoder" in run("judge", "--judge", "fast", code=1)
    assert "is a text encoder, and a chat model" in run("models", "use", encoder_path(), code=1)
    assert not results(workspace.home)["comparisons"]
