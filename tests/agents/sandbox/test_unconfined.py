"""A command that cannot be confined runs only with --no-sandbox."""

import platform
import shutil
import subprocess
import venv
from types import SimpleNamespace

import pytest

from rbtui.agents.sandbox import remedy as remedies
from rbtui.agents.sandbox.landlock import plan
from rbtui.core.progress import finish
from rbtui.core.records import RunKey
from rbtui.flows.agents.registration import add_agent, attempts_of, command_spec
from rbtui.flows.doctor import examine
from tests.support.agents import UID_MAP, add_prs, register

NO_NAMESPACE = "bwrap: No permissions to create new namespace"
APPARMOR = "kernel/apparmor_restrict_unprivileged_userns"


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Describes a machine whose Landlock is too old.

    `bwrap` is what its bubblewrap says as it fails; None is missing.
    """
    tools = tmp_path / "tools"
    tools.mkdir()
    (tools / "git").symlink_to(shutil.which("git"))

    def describe(bwrap=None, release=None, sysctls=(), container=False):
        monkeypatch.setenv("PATH", str(tools))
        monkeypatch.setattr(plan, "NEWEST_ABI", 2)
        if bwrap is not None:
            (tools / "bwrap").write_text(bwrap and f"#!/bin/sh\necho '{bwrap}' >&2; exit 1\n")
            (tools / "bwrap").chmod(0o755)
        for name, value in dict(sysctls).items():
            (tmp_path / "sys" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "sys" / name).write_text(f"{value}\n")
        monkeypatch.setattr(platform, "freedesktop_os_release", lambda: release or {})
        monkeypatch.setattr(remedies, "SYSCTLS", tmp_path / "sys")
        monkeypatch.setattr(remedies, "CONTAINER_MARKS", [tools] if container else [])
        monkeypatch.delenv("container", raising=False)
        return tools

    return describe


@pytest.mark.parametrize("bwrap", [None, UID_MAP, ""], ids=["missing", "blocked", "damaged"])
def test_it_runs_only_when_asked_each_time(workspace, rbtui, tmp_path, system, bwrap):
    add_prs(workspace, tmp_path)
    starts = tmp_path / "starts"
    register(workspace, tmp_path, f"open({str(starts)!r}, 'a').write('x'); report('bug')")
    system(bwrap)

    refusal = rbtui("run", "bot", code=1).output
    assert "cannot be confined" in refusal and "Linux 6.2" in refusal
    assert not starts.exists() and workspace.store.reviews.runs() == {}

    assert "not blind" in rbtui("run", "bot", "--rounds", 2, "--no-sandbox").output
    assert "--no-sandbox" in rbtui("run", "bot", "--fresh", code=1).output
    assert starts.read_text() == "xx" and len(attempts_of(workspace, "bot")) == 2

    rbtui("ensemble", "steady", "bot", "--judge", "words")
    rbtui("ensemble", "outer", "steady", "bot#1", "--judge", "words")
    for agent in ("bot", "steady", "outer"):
        (review,) = workspace.store.reviews.of_run(RunKey(agent))
        assert review.details["blind"] is False


def test_not_even_its_interpreter_starts(workspace, rbtui, tmp_path, system):
    add_prs(workspace, tmp_path)
    venv.create(tmp_path / "env", symlinks=True)
    (packages,) = (tmp_path / "env").glob("lib/python*/site-packages")
    (packages / "reviewer.py").write_text("print('[]')")
    (packages / "start.pth").write_text(f"import os; open({str(tmp_path / 'started')!r}, 'w')")
    system()
    add_agent(workspace, command_spec("bot", f"'{tmp_path}/env/bin/python' -m reviewer"))

    rbtui("run", "bot", code=1)
    assert not (tmp_path / "started").exists()
    rbtui("run", "bot", "--no-sandbox", "--rounds", 1)
    assert (tmp_path / "started").exists()


@pytest.mark.parametrize(
    ("machine", "steps"),
    [
        ({"release": {"ID": "debian"}}, ["sudo apt install bubblewrap"]),
        ({"release": {"ID": "rocky", "ID_LIKE": "rhel centos"}}, ["sudo dnf install bubblewrap"]),
        ({"release": {"ID": "homemade"}}, ["your distribution's bubblewrap"]),
        ({"release": {"ID": "ubuntu"}, "sysctls": {APPARMOR: 1}}, ["apt install", "apparmor.d"]),
        ({"bwrap": UID_MAP, "sysctls": {APPARMOR: 1}}, ["apparmor.d"]),
        (
            {"bwrap": NO_NAMESPACE, "sysctls": {"kernel/unprivileged_userns_clone": 0}},
            ["sysctl -w kernel.unprivileged_userns_clone=1"],
        ),
        (
            {"bwrap": NO_NAMESPACE, "sysctls": {"user/max_user_namespaces": 0}},
            ["sysctl -w user.max_user_namespaces=15000"],
        ),
        ({"bwrap": NO_NAMESPACE, "sysctls": {APPARMOR: 1}, "container": True}, ["--security-opt"]),
        ({"bwrap": NO_NAMESPACE}, ["CONFIG_USER_NS"]),
    ],
)
def test_the_remedy_fits_the_system(workspace, rbtui, tmp_path, system, machine, steps):
    add_prs(workspace, tmp_path)
    register(workspace, tmp_path, "report()")
    system(**machine)

    remedy = rbtui("run", "bot", code=1).output.splitlines()[-1]

    assert all(step in remedy for step in steps), remedy
    for other in ("install", "apparmor.d", "sysctl -w", "--security-opt"):
        assert (other in remedy) == any(other in step for step in steps), remedy


def test_several_reviewers_share_one_refusal(workspace, rbtui, tmp_path, system):
    add_prs(workspace, tmp_path)
    for name in ("one", "two"):
        register(workspace, tmp_path, "report()", name)
    system(UID_MAP)
    refusal = rbtui("run", "--all", code=1).stderr
    assert "one, two: " in refusal and refusal.count("apparmor_parser") == 1


def test_doctor_gives_a_command_that_writes_the_profile(system):
    tools = system(UID_MAP, sysctls={APPARMOR: 1})
    (check,) = [check for check in finish(examine()) if check.name == "sandbox"]
    printing = check.remedy.split("`")[1].partition(" | ")[0]
    assert subprocess.check_output(["/bin/sh", "-c", printing], text=True) == (
        f'abi <abi/4.0>,\nprofile bwrap "{tools}/bwrap" flags=(unconfined) {{\nuserns,\n}}\n'
    )


def test_another_system_is_pointed_to_images(workspace, rbtui, tmp_path, monkeypatch):
    add_prs(workspace, tmp_path)
    register(workspace, tmp_path, "report()")
    for module in ("choice", "remedy"):
        monkeypatch.setattr(
            f"rbtui.agents.sandbox.{module}.sys", SimpleNamespace(platform="darwin")
        )
    refusal = rbtui("run", "bot", code=1).output
    assert "only on Linux" in refusal and "--image" in refusal
