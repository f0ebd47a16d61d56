import os
import re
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
        if wanted.marker and not wanted.marker.evaluate(machine):
            assert canonicalize_name(wanted.name) not in versions
            continue
        assert versions[canonicalize_name(wanted.name)] in wanted.specifier, wanted
