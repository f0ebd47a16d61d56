"""What the offline kit's installer refuses. scripts/kit/prove installs a real kit."""

import hashlib
import json
import platform
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.system import run

INSTALLER = Path(__file__).parents[2] / "scripts" / "kit" / "install.py"


@pytest.fixture
def install(tmp_path):
    """Runs the installer of a kit that holds one file."""
    (kit := tmp_path / "kit").mkdir()
    (kit / "a.whl").write_bytes(b"wheel")
    (kit / "SHA256SUMS").write_text(f"{hashlib.sha256(b'wheel').hexdigest()}  a.whl\n")

    def refused(**changes):
        facts = {
            "python": sysconfig.get_python_version(),
            "system": platform.system(),
            "machine": platform.machine(),
            "glibc": "",
            "baselines": ["any"],
        }
        (kit / "kit.json").write_text(json.dumps(facts | changes))
        program = (sys.executable, shutil.copy(INSTALLER, kit))
        return run(tmp_path / "target", program=program, code=1)

    return refused


def test_another_machines_kit_is_refused(install, tmp_path):
    assert "for Python 3.99" in install(python="3.99")
    assert "on sparc" in install(machine="sparc")
    assert "glibc 99.1" in install(glibc="99.1")
    assert not (tmp_path / "target").exists()


def test_an_altered_kit_is_refused(install, tmp_path):
    (tmp_path / "kit" / "a.whl").write_bytes(b"wheeL")
    assert "a.whl is missing or altered" in install()
    assert not (tmp_path / "target").exists()


def test_a_folder_that_no_kit_made_is_not_emptied(install, tmp_path):
    (tmp_path / "target" / "env").mkdir(parents=True)
    (mine := tmp_path / "target" / "env" / "mine").touch()
    assert "no kit made it" in install()
    assert mine.exists()
