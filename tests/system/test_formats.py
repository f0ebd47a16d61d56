"""What each release wrote opens whole in every later one."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from rbtui.core.progress import finish
from rbtui.core.records import claim_id
from rbtui.flows.packs.merge import import_pack
from rbtui.flows.workspace import Workspace
from rbtui.formats.packs.archive import FORMAT
from rbtui.store.mining import Mined
from tests.support.packs import facts, forge, members, with_value

FIXTURES = Path(__file__).parent.parent / "fixtures"
each_format = pytest.mark.parametrize("name", [f"format_{n}" for n in range(1, FORMAT + 1)])


def cut_to(expected, found):
    """What was found, less the fields that later versions added."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {key: cut_to(expected[key], found[key]) for key in expected if key in found}
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        return list(map(cut_to, expected, found))
    return found


def assert_whole(workspace, name):
    expected = json.loads((FIXTURES / name / "facts.json").read_text())
    if name == "format_1":
        # The finding that was marked true in round 3 is now true in the two others as well. That
        # moves augmented precision and F.
        for scores in expected["scores"].values():
            scores["bot@v1"][3::2] = map(pytest.approx, (2 / 3, (0.8 + 0.8 + 2 / 3) / 3))
    assert cut_to(expected, facts(workspace)) == expected
    claim = workspace.store.decisions.all()[0].claim
    assert (claim.message[:10], claim.rule) == ("Line\nbreak", "style")
    store = workspace.store
    claims = {
        f.id: claim_id(key, f.file, f.start_line, f.end_line, f.message, f.rule)
        for key in store.prs.keys()  # noqa: SIM118
        for review in store.reviews.of_pr(key)
        for f in review.findings
    }
    assert dict(store.connection.rows("SELECT finding_id, claim_id FROM claims")) == claims
    mined = Mined(store.connection)
    assert mined.keys_by_landing("main") == {
        mined.last_commit(key): key for key in store.sets.members("main")
    }


def unpacked(name, folder):
    with tarfile.open(FIXTURES / name / "workspace.tar.gz") as tar:
        tar.extractall(folder, filter="data")
    return folder / "workspace"


@each_format
def test_a_workspace_opens_whole(name, tmp_path):
    with Workspace(unpacked(name, tmp_path)) as workspace:
        assert_whole(workspace, name)


@each_format
def test_a_pack_imports_whole(name, workspace):
    finish(import_pack(workspace, FIXTURES / name / "workspace.rbpack"))
    assert_whole(workspace, name)


def test_a_scan_in_format_1_is_told_by_its_key(tmp_path):
    home = unpacked("format_1", tmp_path)
    scan = ["acme_app_triage-1a2b3c_0-00000000", "", "acme/app", 0, *[""] * 6, *[None] * 4, 0]
    with closing(sqlite3.connect(home / "rbtui.db")) as old, old:
        old.execute(f"INSERT INTO pull_requests VALUES ({', '.join('?' * 15)})", scan)
    files = members(FIXTURES / "format_1" / "workspace.rbpack")
    files["records/pull_requests.jsonl"] += json.dumps(scan).encode() + b"\n"
    with Workspace(home) as migrated, Workspace(tmp_path / "new") as imported:
        finish(import_pack(imported, forge(tmp_path / "old.rbpack", files)))
        for workspace in (migrated, imported):
            assert [pr.kind for pr in workspace.store.prs.all()] == ["real", "real", "scan"]


def test_a_packs_answer_about_a_finding_that_reads_otherwise_here_is_not_used(workspace, tmp_path):
    pack = FIXTURES / "format_1" / "workspace.rbpack"
    files = members(pack)
    first = json.loads(files["records/findings.jsonl"].splitlines()[1])[0]
    here = with_value(files, "findings", "rule", "another")
    for kind in ("comparisons", "assessments"):
        name = f"records/{kind}.jsonl"
        here[name] = here[name].splitlines(keepends=True)[0]
    finish(import_pack(workspace, forge(tmp_path / "here.rbpack", here)))
    finish(import_pack(workspace, pack))
    for table in ("comparisons", "assessments"):
        answered = workspace.store.connection.column(f"SELECT finding_id FROM {table}")
        assert answered and first not in answered
