"""Each of doctor's checks, on something that is really broken."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from rbtui.core.judgments import JudgeIdentity
from rbtui.core.progress import finish
from rbtui.flows import doctor
from rbtui.flows.judges.choice import set_default_judge
from rbtui.flows.prs.code import mirror_path
from rbtui.judge.models.gguf_file import file_sha256
from rbtui.syntax import readiness
from rbtui.syntax.languages import GRAMMARS
from tests.support.agents import add_prs
from tests.support.models import encoder_path, install_encoder
from tests.support.records import add_pr

ENCODER = "model e5-small-v2"


@pytest.fixture
def examine(monkeypatch):
    def troubles():
        checks = finish(doctor.examine())
        assert all(check.remedy for check in checks if check.status != "ok")
        return {check.name: f"{check.status}: {check.detail} {check.remedy}" for check in checks}

    # One test loads them all.
    monkeypatch.setattr(readiness, "GRAMMARS", {name: GRAMMARS[name] for name in ("go", "toml")})
    return troubles


def shadow(monkeypatch, folder, package, code):
    """Child processes import this in place of an installed package."""
    (folder / f"{package}.py").write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(folder))


def test_a_ready_machine(workspace, rbtui, tmp_path):
    add_prs(workspace, tmp_path)
    sha256 = file_sha256(install_encoder(workspace))
    checks = {check.pop("name"): check for check in json.loads(rbtui("doctor", "--json").stdout)}
    assert {checks[name]["status"] for name in ("git", "database", "commits", ENCODER)} == {"ok"}
    assert checks["grammars"]["detail"] == f"All {len(GRAMMARS)} load."
    assert sha256 in checks[ENCODER]["detail"] and "llama.cpp runs" in checks["processor"]["detail"]


def test_a_broken_installation(examine, monkeypatch, tmp_path):
    shadow(monkeypatch, tmp_path, "tree_sitter_go", "raise ImportError")
    shadow(monkeypatch, tmp_path, "llama_cpp", "import os; os.kill(os.getpid(), 4)")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("rbtui.agents.sandbox.landlock.plan.NEWEST_ABI", 0)
    found = examine()
    assert found["git"].startswith("failed: Git was not found")
    assert "failed" in found["grammars"] and "plain: go." in found["grammars"]
    assert "warning" in found["sandbox"] and "--no-sandbox" in found["sandbox"]
    assert "failed" in found["processor"] and "illegal instruction" in found["processor"]
    assert found[ENCODER].startswith("warning")


def test_a_build_for_another_processor(examine, monkeypatch):
    built_for = doctor.try_llama(None).built_for
    monkeypatch.setattr(doctor, "processor_features", list)
    assert examine()["processor"].startswith("failed" if built_for else "ok")


def test_missing_and_damaged_code(examine, workspace, tmp_path):
    (pr,) = add_prs(workspace, tmp_path)
    absent = add_pr(workspace, 5)
    set_default_judge(workspace, "fast")
    found = examine()
    assert found["commits"].startswith(
        f"warning: The code of 1 PR is missing, such as {absent.key}"
    )
    assert found[ENCODER].startswith("failed")

    workspace.store.connection.write("DELETE FROM set_members")
    workspace.store.connection.write("DELETE FROM pull_requests WHERE key = ?", [absent.key])
    (pack,) = mirror_path(workspace, pr.nwo).glob("objects/pack/*.pack")
    pack.chmod(0o600)
    pack.write_bytes(pack.read_bytes()[:100])
    assert not examine()["commits"].startswith("ok")


def test_a_damaged_database(examine, workspace, rbtui):
    add_pr(workspace)
    path = workspace.store.connection.path
    workspace.close()
    with closing(sqlite3.connect(path)) as raw, raw:
        raw.execute("DELETE FROM pull_requests")
    assert "set_members refers to missing pull_requests" in examine()["database"]
    with path.open("r+b") as file:
        file.seek(4096 * 5)
        file.write(b"\xff" * 4096)
    assert "damaged" in rbtui("doctor", code=1).stdout
    path.write_text("not a database" * 100)
    found = examine()
    assert found["workspace"].startswith("failed") and "processor" in found


def test_an_exposed_workspace(examine, workspace):
    workspace.home.chmod(0o755)
    (workspace.home / "rbtui.db").chmod(0o644)
    assert "chmod -R go=" in examine()["workspace"]


def test_altered_models(examine, workspace):
    encoder = install_encoder(workspace)
    used = {"models": {encoder.stem: file_sha256(encoder)}}
    workspace.store.judges.register(JudgeIdentity("fast", "x", used))
    with encoder.open("ab") as file:
        file.write(b"\0")
    with encoder.open("rb") as file:
        (workspace.models_dir / "half.gguf").write_bytes(file.read(5_000_000))
    os.link(encoder, workspace.models_dir / "qwen3-4b.gguf")
    found = examine()
    assert "this workspace was judged with" in found[ENCODER]
    assert "cut short" in found["model half"] and "chat model is needed" in found["model qwen3-4b"]

    with encoder.open("r+b") as file:
        file.seek(-20_000_000, os.SEEK_END)
        file.write(bytes(20_000_000))
    assert examine()[ENCODER].startswith("failed")
    shutil.rmtree(workspace.models_dir)


def test_one_changed_bit_since_installation(examine, workspace, rbtui):
    rbtui("models", "add", encoder_path())
    with (workspace.models_dir / encoder_path().name).open("r+b") as file:
        file.seek(30_000_000)
        flipped = file.read(1)[0] ^ 1
        file.seek(30_000_000)
        file.write(bytes([flipped]))
    assert "not the one recorded" in examine()[ENCODER]
