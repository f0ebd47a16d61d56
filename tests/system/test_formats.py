"""What each release wrote opens whole in every later one."""

import json
import sqlite3
import tarfile
from collections import Counter
from contextlib import closing
from dataclasses import fields
from pathlib import Path
from shlex import quote
from typing import get_args

import pytest

from rbtui.agents.spec import AgentSpec
from rbtui.core.labels import Label
from rbtui.core.progress import finish
from rbtui.core.records import Membership, PrKind, ReviewStatus, claim_id
from rbtui.core.triage.verdicts import AUDIT, BULK, CARRIED, SECOND_OPINION, Kind
from rbtui.flows.branch.scan_record import record_of
from rbtui.flows.guide import remembered
from rbtui.flows.judges.chat import chat_settings
from rbtui.flows.judges.checks import stored_check
from rbtui.flows.packs.merge import import_pack
from rbtui.flows.packs.settings import CARRIED_SETTINGS
from rbtui.flows.workspace import Workspace
from rbtui.formats.packs.archive import FORMAT
from rbtui.formats.packs.records import KINDS
from rbtui.store.agents import AgentStore
from rbtui.store.judges.chat_answers import ChatAnswers
from rbtui.store.mining import Mined
from rbtui.store.packs.dump import Dump
from tests.support.packs import facts, forge, members, rows_of, with_value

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
    assert_prints(workspace.home, FIXTURES / name / "outputs.json")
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


def assert_prints(home, file):
    printed = json.loads(file.read_text(), parse_float=lambda text: pytest.approx(float(text)))
    for command, rows in printed.items():
        assert cut_to(rows, rows_of(f"--home {quote(str(home))} {command}")) == rows, command


def unpacked(name, folder, stem="workspace"):
    with tarfile.open(FIXTURES / name / f"{stem}.tar.gz") as tar:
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


@each_format
def test_a_pack_and_its_workspace_hold_the_same_rows(name, workspace, tmp_path):
    finish(import_pack(workspace, FIXTURES / name / "workspace.rbpack"))
    with Workspace(unpacked(name, tmp_path)) as source:
        ours, theirs = (
            Dump(one.store.connection, True, **_everything(source)) for one in (source, workspace)
        )
        for kind, columns in KINDS.items():
            # Row numbers differ between workspaces, and an import writes out a spec's defaults.
            own = ("judge_id", "snapshot", "spec", "id" if kind == "judges" else "")
            stable = [column for column in columns if column not in own]
            assert Counter(ours.rows(kind, stable)) == Counter(theirs.rows(kind, stable)), kind


def _everything(workspace):
    store = workspace.store
    sets, agents = store.sets.names(), AgentStore(store).all()
    scope = {"prs": store.prs.keys(), "sets": sets, "whole_sets": sets, "agents": agents}
    return scope | {"settings": CARRIED_SETTINGS}


def test_what_a_workspace_in_format_2_keeps_to_itself_still_reads(tmp_path):
    with Workspace(unpacked("format_2", tmp_path)) as workspace:
        store = workspace.store
        assert (workspace.config.theme, workspace.config.keys) == ("rbtui-light", {"true": "w"})
        assert chat_settings(workspace).rubric == "Only faults count."
        assert ChatAnswers(store.connection).get("a question") == {"margin": 1.5}
        assert remembered(workspace).fixes == "fixes.csv"
        last = record_of(workspace, [pr.key for pr in store.prs.all() if pr.kind == "scan"][-1])
        assert Path(last.files[0]).name == "again.sarif"
        check = store.connection.value("SELECT name FROM settings WHERE name LIKE 'check:%'")
        assert stored_check(workspace, check.removeprefix("check:")).smoke


def test_the_newest_fixture_holds_all_that_its_format_can_store(tmp_path):
    """Otherwise a later release could lose something, and no test would fail."""
    with Workspace(unpacked(f"format_{FORMAT}", tmp_path)) as workspace:
        db = workspace.store.connection

        def values(table, column):
            return set(db.column(f'SELECT "{column}" FROM {table}'))

        def keys(table, column):
            return set(db.column(f"SELECT part.key FROM {table}, json_each({column}) AS part"))

        blank = [
            f"{table.name}.{column}"
            for table in db.database.tables
            for column in table.columns_dict
            if values(table.name, column) <= {None, "", b"", 0, "{}", "[]"}
        ]
        assert blank == []
        assert values("decisions", "kind") == set(get_args(Kind))
        assert {origin.partition(":")[0] for origin in values("decisions", "origin")} == {
            *(AUDIT, SECOND_OPINION, BULK, CARRIED),
            *("triage", "rescan", "promote", "write", "edit", "merge", "split", "tag", "route"),
        }
        assert values("pull_requests", "kind") == set(get_args(PrKind))
        assert values("findings", "membership") == {None, *get_args(Membership)}
        assert values("reviews", "status") == set(get_args(ReviewStatus))
        assert keys("findings", "label") == {one.name for one in fields(Label)}
        assert keys("findings", "details") == {
            *("cwes", "help", "explanation", "help_url", "also", "related", "flows", "fixes")
        }
        assert set(CARRIED_SETTINGS) < values("settings", "name")
        specs = [spec for spec, _ in AgentStore(workspace.store).all().values()]
        assert all(any(spec[one.name] for spec in specs) for one in fields(AgentSpec))


@pytest.mark.parametrize("carried_as", ["folder", "pack"])
def test_work_that_was_done_with_the_first_release_goes_on(carried_as, rbtui, tmp_path):
    """Its demo, with golden edits, an ensemble, a run, a publication, an audit and two scans."""
    home = tmp_path / "workspace"
    if carried_as == "pack":
        rbtui("--home", home, "pack", "import", FIXTURES / "format_1" / "session.rbpack")
    else:
        unpacked("format_1", tmp_path, "session")
    assert_prints(home, FIXTURES / "format_1" / "session.json")

    def rows(*words):
        return json.loads(rbtui("--home", home, *words).stdout)

    audited = rows("audit", "--results", "--json")
    assert sum(row["audited_count"] for row in audited) >= 30  # of 39, some on one claim
    scan = rows("pr", "list", "--json")[-1]["key"]
    kept = rows("export", "kept", "--pr", scan, "--format", "json")
    verdicts = Counter(one["verdict"] for one in kept)
    assert verdicts == {"confirmed": 1, "wont_fix": 1, "unchecked": 2}
    assert "Kept for later" in str(kept[0]["notes"])
    rbtui("--home", home, "judge")
    ranks = {row["agent"]: row["rank"] for row in rows("score", "--json")}
    assert [agent for agent, rank in ranks.items() if not rank] == ["lint"]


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
