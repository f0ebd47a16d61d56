import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
LOCK = ROOT / os.environ.get("RBTUI_LOCK", "scripts/lock.txt")
LINES = LOCK.read_text().splitlines()
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
DECLARED = [
    *PROJECT["build-system"]["requires"],
    *PROJECT["dependency-groups"]["build"],
    *PROJECT["project"]["dependencies"],
    *PROJECT["project"]["optional-dependencies"]["dev"],
]


def test_the_lock_holds_exact_versions_and_no_address():
    assert not re.search(r"://|@|--|(^|\s)/", "\n".join(LINES))
    for line in LINES[1:]:
        assert re.fullmatch(r"[a-z0-9-]+==[\w.]+( ; .+)?", line)


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14"])
@pytest.mark.parametrize("system", ["linux", "darwin", "win32"])
def test_the_lock_has_one_version_in_each_declared_range(python, system):
    machine = {"python_version": python, "python_full_version": f"{python}.1"}
    machine["sys_platform"] = system
    pins = [
        pin for pin in map(Requirement, LINES[1:]) if not pin.marker or pin.marker.evaluate(machine)
    ]
    versions = {pin.name: next(iter(pin.specifier)).version for pin in pins}
    assert len(versions) == len(pins)
    for wanted in map(Requirement, DECLARED):
        assert versions[canonicalize_name(wanted.name)] in wanted.specifier, wanted


def test_the_installer_gives_pip_the_lock_and_runs_again_when_it_changes(tmp_path):
    (tmp_path / "scripts").mkdir()
    for name in ("pyproject.toml", "scripts/install", "scripts/lock.txt"):
        shutil.copy(ROOT / name, tmp_path / name)
    python = tmp_path / ".venv" / "bin" / "python"
    python.parent.mkdir(parents=True)
    python.write_text(
        '#!/bin/sh\n[ "$3" != install ] || echo $PIP_CONSTRAINT $PIP_BUILD_CONSTRAINT >> installs\n'
    )
    python.chmod(0o700)

    def install():
        env = {"PATH": os.environ["PATH"], "CXX": "sh"}
        subprocess.run([tmp_path / "scripts" / "install"], env=env, check=True)
        return (tmp_path / "installs").read_text().splitlines()

    assert install() == install() == ["scripts/lock.txt scripts/lock.txt"]
    with (tmp_path / "scripts" / "lock.txt").open("a") as lock:
        lock.write("another==1.0\n")
    assert len(install()) == 2
