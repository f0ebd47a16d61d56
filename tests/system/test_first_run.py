"""scripts/install, scripts/demo and scripts/add_fast.py, with a pip that only takes notes."""

import os
import re
import shutil
import subprocess
import time
import tomllib

import psutil
import pytest

from tests.support.environments import ROOT, Environment
from tests.support.models import install_encoder
from tests.support.system import run, terminal

# A build lasts for as long as the file `building` is there.
PIP = """
import os, pathlib, sys, time
here, arguments = pathlib.Path(sys.prefix), " ".join(sys.argv[1:])
if arguments.startswith("install"):
    locks = [os.environ[name].strip() for name in ("PIP_CONSTRAINT", "PIP_BUILD_CONSTRAINT")]
    assert all(lock.endswith("scripts/lock.txt") for lock in locks)
    with (here / "calls").open("a") as calls:
        print(os.getpid(), os.nice(0), arguments, file=calls)
if "llama" in arguments:
    while (here / "building").exists():
        time.sleep(0.05)
    if (here / "broken").exists():
        sys.exit("The compiler ran out of memory")
    about = pathlib.Path(__file__).with_name("llama_cpp_python-0.dist-info")
    about.mkdir()
    (about / "METADATA").write_text("Version: " + arguments.partition("==")[2].split()[0])
"""


class Clone:
    def __init__(self, folder):
        shutil.copytree(ROOT / "scripts", folder / "scripts")
        shutil.copy(ROOT / "pyproject.toml", folder)
        self.scripts, self.venv = folder / "scripts", folder / ".venv"
        self.environment = Environment(self.venv, without=("llama_cpp", "pip", "__pycache__"))
        (self.environment.packages / "pip.py").write_text(PIP)
        command = self.venv / "bin" / "rbtui"
        command.write_text(f'#!/bin/sh\nexec "{self.environment.python}" -P -m rbtui "$@"\n')
        command.chmod(0o700)
        (self.venv / "calls").touch()

    def run(self, script, *args, code=0):
        return run(*args, code=code, program=[self.scripts / script])

    def start_background(self):
        return run("--background", program=[self.environment.python, self.scripts / "add_fast.py"])

    def calls(self, text=""):
        lines = (self.venv / "calls").read_text().splitlines()
        return [line.split() for line in lines if text in line]

    def read(self, name):
        return (self.venv / name).read_text() if (self.venv / name).exists() else ""


def until(condition):
    while not condition():
        time.sleep(0.05)


@pytest.fixture
def clone(tmp_path, monkeypatch, workspace):
    install_encoder(workspace)
    monkeypatch.setenv("CXX", "sh")
    for name in ("RBTUI_VENV", "RBTUI_LOCK", "PIP_CONSTRAINT", "PIP_BUILD_CONSTRAINT"):
        monkeypatch.delenv(name, raising=False)
    made = Clone(tmp_path / "a clone")
    yield made
    (made.venv / "building").unlink(missing_ok=True)


@pytest.mark.parametrize("mode", ["", "words", "dev"])
def test_only_words_leaves_anything_out(clone, mode, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    clone.run("install", *mode.split())
    assert any(clone.environment.packages.glob("__pycache__/pip.*")) == (mode != "words")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = project["dependencies"] + project["optional-dependencies"].get(mode, [])
    (left_out,) = set(declared) - set(clone.read("requirements.txt").splitlines())
    assert left_out.startswith("llama-cpp-python")
    assert len(clone.calls("llama-cpp-python==")) == (mode != "words")


def test_it_installs_again_only_when_the_lock_changes(clone):
    clone.run("install")
    first = clone.calls()
    clone.run("install")
    clone.run("install", "words")
    assert clone.calls() == first
    with (clone.scripts / "lock.txt").open("a") as lock:
        lock.write("another==1.0\n")
    clone.run("install")
    assert len(clone.calls(" -r ")) == 2 and len(clone.calls("llama-cpp-python==")) == 1


def test_the_demo_opens_during_the_only_build_which_outlives_it(clone):
    (clone.venv / "building").touch()
    with terminal(program=[clone.scripts / "demo"]) as screen:
        assert screen.sees("judge words") and screen.sees("⟳ installing")
        assert screen.quit() == 0
    until(lambda: clone.calls("llama-cpp-python=="))
    assert "still being installed" in clone.start_background()
    with subprocess.Popen([clone.scripts / "install"], stderr=subprocess.PIPE) as waiting:
        assert b"Waiting for the build" in waiting.stderr.readline()
        (clone.venv / "building").unlink()
    assert waiting.returncode == 0 and "is ready" in clone.read("fast.log")
    ((_, niceness, *_),) = clone.calls("llama-cpp-python==")
    assert niceness == "19"


def test_a_stopped_build_ends_whole_and_a_failed_one_says_so(clone):
    (clone.venv / "building").touch()
    installer = int(re.search(r"kill (\d+)", clone.start_background())[1])
    until(clone.calls)
    pip = psutil.Process(int(clone.calls()[0][0]))
    os.kill(installer, 15)
    until(lambda: not pip.is_running() or pip.status() == psutil.STATUS_ZOMBIE)

    (clone.venv / "building").rename(clone.venv / "broken")
    assert "compiling llama.cpp" in clone.start_background()
    until(lambda: "fast.log says why" in clone.read("fast.failed"))
    assert "out of memory" in clone.read("fast.log")


def test_without_a_compiler_the_demo_works_and_the_remedy_is_given(clone, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    said = clone.run("demo")
    assert "g++ or clang" in said and "docs/installing.md" in said and "judge words" in said
    assert "g++ or clang" in clone.run("install", code=1)
    assert not clone.calls("llama-cpp-python==")


def test_condas_build_is_kept(clone, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    (clone.venv / "conda-meta").mkdir()
    (clone.venv / "conda-meta" / "llama-cpp-python-0.3.16-py311_1.json").touch()
    clone.run("install")
    assert not clone.calls("llama-cpp-python==")


def test_nothing_is_fetched_for_help_or_under_the_offline_setting(clone, workspace):
    assert "In the background" not in clone.run("demo", "--help")
    (workspace.home / "config.toml").write_text("offline = true\n")
    assert "offline setting" in clone.start_background()
    assert not clone.calls("llama-cpp-python==")
