"""A summary that was kept between runs must equal one that is made now."""

import os
import re
import shutil
import sqlite3
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest

from rbtui.core.judgments import Assessment, Comparison
from rbtui.core.labels import Label
from rbtui.core.records import RunKey
from rbtui.core.scoring.counts import PrOutcomes
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.core.workspace_files import DATABASE_FILE, SCORE_CACHE
from rbtui.flows.golden import edit
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.triage.verdicts import VerdictRecorder, record
from rbtui.flows.workspace import Workspace
from rbtui.formats.common import cache_folder
from rbtui.store.migrations import SCHEMA
from rbtui.store.stamps import triggers_sql
from rbtui.store.standing_rules import StandingRules
from tests.support.git import Repo
from tests.support.records import (
    RECORDED,
    add_golden,
    add_links,
    add_pr,
    add_review,
    finding,
    golden,
)


class Bench:
    """Two PRs, of which the tests change the first."""

    def __init__(self, workspace, rbtui, folder):
        self.workspace, self.store, self.rbtui = workspace, workspace.store, rbtui
        self.folder, self.cache_folder = folder, workspace.home / SCORE_CACHE
        self.other, self.pr = (add_pr(workspace, n, title="Private title") for n in (2, 1))
        for pr in (self.other, self.pr):
            self.goldens = add_golden(
                workspace, pr, golden("leak", producer="ann"), golden("race"), golden("no", False)
            )
            said = finding("leak"), finding("typo"), finding("slow")
            self.found = add_review(workspace, pr, "bot", *said, usage={"total_tokens": 9})
            add_links(workspace, self.found, self.goldens, {(0, 0)})
            self.assess(Label(False))
            self.say("valid", self.found[1], True)
        add_review(workspace, self.pr, "twin", *said)
        add_review(workspace, self.pr, "idle", status="crashed", details={"error": "Private log"})

    def assess(self, label):
        self.store.judges.save_assessments(RECORDED, [(self.found[2].id, Assessment(label))])

    def say(self, kind, about, value, other=""):
        record(self.workspace, self.pr.key, [NewVerdict(kind, about.id, value, other)])

    def sql(self, script):
        """As another program would: with foreign keys off."""
        values = {"pr": self.pr.key, "other": self.other.key, "golden": self.goldens[0].id}
        values |= {f"found{n}": found.id for n, found in enumerate(self.found)}
        with closing(sqlite3.connect(self.workspace.home / DATABASE_FILE)) as raw, raw:
            for statement in script.split(";"):
                raw.execute(statement, values)

    def check(self, *judge, **options):
        """Gives the summaries, and the PRs that had to be read, once both ways agree."""
        cache, fresh = (CaseCache(self.workspace, *judge, **options) for _ in range(2))
        read, straight = [], cache.read
        cache.read = lambda key, **how: read.append(key) or straight(key, **how)
        summaries = {}
        for key in self.store.prs.keys():  # noqa: SIM118
            fresh.case(key)  # a case in memory is summarised, whatever is on disk
            summaries[key] = plain(fresh.summary(key), fresh)
            assert plain(cache.summary(key), cache) == summaries[key]
        return summaries, read

    def files(self):
        return [path for path in self.cache_folder.rglob("*") if path.is_file()]


def plain(value, cache):
    """Comparable with `==`, and with its types."""
    if isinstance(value, PrOutcomes):
        items, counter = zip(value.runs, value.outcomes, strict=True), cache.counter
        return [repr((counter.run_of(run), counter.index[number])) for run, number in items]
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if is_dataclass(value):
        return type(value), {f.name: plain(getattr(value, f.name), cache) for f in fields(value)}
    if isinstance(value, dict):
        return [(repr(key), plain(item, cache)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [plain(item, cache) for item in value]
    return (type(value), sorted(map(repr, value))) if isinstance(value, frozenset) else repr(value)


@pytest.fixture
def bench(workspace, rbtui, tmp_path):
    return Bench(workspace, rbtui, tmp_path)


def edit_golden(b):
    (row,) = edit.find_rows(b.workspace, [b.goldens[0].id])
    edit.edit(VerdictRecorder(b.workspace), row, replace(b.goldens[0], message="overflow"))


def import_pack(b):
    elsewhere, pack = b.folder / "elsewhere", b.folder / "theirs.rbpack"
    with Workspace(shutil.copytree(b.workspace.home, elsewhere)) as theirs:
        record(theirs, b.pr.key, [NewVerdict("valid", b.found[2].id, True)], author="ann")
    b.rbtui("--home", elsewhere, "pack", "create", pack)
    b.rbtui("pack", "import", pack)


CHANGES = {
    "a label": lambda b: b.say("valid", b.found[2], True),
    "a link": lambda b: b.say("link", b.found[1], True, b.goldens[1].id),
    "a review": lambda b: add_review(b.workspace, b.pr, "bot", *b.found[:2]),
    "a new agent": lambda b: add_review(b.workspace, b.pr, "new"),
    "golden findings": lambda b: add_golden(b.workspace, b.pr, golden("overflow")),
    "a proposal": lambda b: b.store.golden.add(b.pr.key, [golden("new")], "proposed", "", ""),
    "a golden edit": edit_golden,
    "a comparison": lambda b: b.store.judges.save_comparisons(
        RECORDED, [(b.found[1].id, b.goldens[1].id, Comparison(True, 0.9))]
    ),
    "an assessment": lambda b: b.assess(Label(True)),
    "the PR": lambda b: b.store.prs.save(replace(b.pr, language="Go")),
    "leaving its set": lambda b: b.store.sets.remove("main", [b.pr.key]),
    "a pack": import_pack,
    "an agent's removal": lambda b: b.rbtui("agent", "remove", "twin", "--results"),
}
_COPY = "CREATE TEMP TABLE t AS SELECT * FROM"
BY_HAND = [
    "UPDATE pull_requests SET title = '' WHERE key = :pr",
    "UPDATE reviews SET status = 'timed_out' WHERE pr_key = :pr",
    "DELETE FROM reviews WHERE pr_key = :pr AND status = 'crashed'",
    "UPDATE runs SET round = 2 WHERE agent = 'twin'",
    "DELETE FROM runs WHERE agent = 'twin'",
    "REPLACE INTO runs VALUES (99, 'twin', 1, '')",
    "UPDATE findings SET label = '{}' WHERE id = :golden",
    "DELETE FROM findings WHERE id = :found0",
    "UPDATE comparisons SET linked = NULL WHERE finding_id = :found0",
    "DELETE FROM comparisons WHERE finding_id = :found0",
    "DELETE FROM assessments WHERE finding_id = :found2",
    "DELETE FROM claims WHERE pr_key = :pr",
    "UPDATE claims SET claim_id = finding_id WHERE pr_key = :pr",
]
BY_HAND_ON_BOTH = [
    "UPDATE judges SET id = 7",
    "UPDATE judges SET fingerprint = 'next', id = 7",
    "UPDATE findings SET pr_key = :other WHERE id = :golden",
    f"{_COPY} findings WHERE id = :golden; UPDATE t SET pr_key = :other;"
    "REPLACE INTO findings SELECT * FROM t",
    "DROP TRIGGER decisions_are_not_deleted; DELETE FROM decisions",
]


@pytest.mark.parametrize("change", [*CHANGES, *BY_HAND, *BY_HAND_ON_BOTH])
def test_a_change_shows_at_once_and_costs_only_its_prs(bench, change):
    before, _ = bench.check()
    assert bench.check()[1] == []
    CHANGES.get(change, lambda b: b.sql(change))(bench)
    after, read = bench.check()
    assert after[bench.pr.key] != before[bench.pr.key]
    assert (bench.other.key in read) == (change in BY_HAND_ON_BOTH)
    assert bench.check()[1] == []


def test_an_ensemble_follows_its_members(bench):
    add_review(bench.workspace, bench.other, "twin")
    bench.rbtui("ensemble", "both", "bot", "twin", "--judge", "words")
    bench.check()
    add_review(bench.workspace, bench.pr, "twin")
    assert bench.check()[1] == [bench.pr.key]
    assert RunKey("both") not in CaseCache(bench.workspace).summary(bench.pr.key).succeeded


def test_a_verdict_that_carries_reaches_the_other_revision(bench):
    repo, found = Repo(bench.folder / "source"), {}
    base = repo.commit({"app.py": "x = 0\n"})
    for note in ("first", "second"):
        pr = repo.as_pr(bench.workspace, base, repo.commit({"app.py": "x = 1\n", note: ""}))
        bench.store.prs.save(pr)
        bench.store.sets.add("main", [pr.key])
        (found[pr.key],) = add_review(bench.workspace, pr, "bot", finding("x is unused"))
    (first, last), (before, _) = found, bench.check()
    VerdictRecorder(bench.workspace).decide(first, [NewVerdict("valid", found[first].id, True)], "")
    after, read = bench.check()
    assert read == [first, last] and after[last] != before[last]


def add_scan(bench):
    scan = add_pr(bench.workspace, 3, None, kind="scan")
    add_review(bench.workspace, scan, "bandit", finding("assert", rule="B101"))
    rule = ["r", scan.nwo, "bandit", "B101", "", "false", "", "ann", "2020", None]
    sql = f"INSERT INTO standing_rules VALUES (?{', ?' * 9})"
    before, _ = bench.check()
    bench.store.connection.write(sql, rule)
    return scan, before


def test_a_scan_follows_the_standing_rules(bench):
    scan, before = add_scan(bench)
    after, read = bench.check()
    assert read == [scan.key] and after != before
    StandingRules(bench.store.connection).withdraw("r")
    assert bench.check() == (before, [scan.key])


def test_each_judge_and_option_has_summaries_of_its_own(bench):
    ways = [{}, {"judge": "words"}, {"judge_only": True}, {"exclude_producers": ["ann"]}]
    assert len({repr(bench.check(**way)[0]) for way in ways}) == len(ways)
    assert [bench.check(**way)[1] for way in ways] == [[]] * len(ways)


def test_copies_of_a_database_that_went_their_own_ways_are_told_apart(bench):
    database, copy = bench.workspace.home / DATABASE_FILE, bench.folder / "copy.db"
    bench.workspace.close()
    shutil.copy(database, copy)
    seen = []
    for valid in (True, False, None):
        if valid is not None:
            bench.say("valid", bench.found[2], valid)
        seen.append(repr(bench.check()[0]))
        bench.workspace.close()
        shutil.copy(copy, database)
    assert len(set(seen)) == 3


def test_a_change_that_was_rolled_back_leaves_nothing_behind(bench):
    before, _ = bench.check()
    with suppress(KeyError), bench.store.transaction():
        bench.assess(Label(True))
        assert bench.check()[0] != before
        raise KeyError
    assert bench.check()[0] == before


def test_without_its_triggers_a_database_is_always_read(bench):
    bench.check()
    name = "stamp_comparisons_update"
    trigger = bench.store.connection.value("SELECT sql FROM sqlite_master WHERE name = ?", [name])
    bench.sql(f"DROP TRIGGER {name}")
    bench.check()
    bench.sql("UPDATE comparisons SET linked = 1")
    bench.check()
    bench.store.connection.write(trigger)
    assert len(bench.check()[1]) == 2


def test_every_table_that_a_summary_is_made_from_draws_a_stamp(bench):
    scan, _ = add_scan(bench)
    shutil.rmtree(bench.cache_folder)
    cache, tables = CaseCache(bench.workspace), set()

    def note(action, table, *_):
        tables.update([table] if action == sqlite3.SQLITE_READ else [])
        return sqlite3.SQLITE_OK

    bench.store.connection.database.conn.set_authorizer(note)
    cache.summary(bench.pr.key), cache.summary(scan.key)
    stamping = re.findall(r"AFTER (\w+) ON (\w+)", triggers_sql())
    tables -= {"pr_stamps", "judges", "json_each"}  # a judge's row is part of the stamp
    assert set(stamping) == {(what, t) for t in tables for what in ("INSERT", "UPDATE", "DELETE")}


def test_other_code_reads_again(bench, monkeypatch):
    module = bench.folder / "package" / "core" / "rule.py"
    module.parent.mkdir(parents=True)
    for text, read in (("x = 1", 2), (None, 0), ("x = 12", 2)):
        if text:
            module.write_text(text)
        fingerprint = cache_folder.code_fingerprint(bench.folder / "package")
        monkeypatch.setattr(cache_folder, "_CODE", fingerprint)
        assert len(bench.check()[1]) == read


def test_a_case_from_before_a_change_is_not_kept_as_current(bench):
    cache = CaseCache(bench.workspace)
    cache.case(bench.pr.key)
    bench.assess(Label(True))
    cache.summary(bench.pr.key)
    assert bench.pr.key in bench.check()[1]


DAMAGE = {
    "emptied": lambda path, _: path.write_bytes(b""),
    "cut": lambda path, _: path.write_bytes(path.read_bytes()[:-1]),
    "flipped": lambda path, _: path.write_bytes(
        bytes(byte ^ (at == 200) for at, byte in enumerate(path.read_bytes()))
    ),
    "another's": lambda path, other: shutil.copy(other, path),
    "a pipe": lambda path, _: path.unlink() or os.mkfifo(path),
    "a link": lambda path, other: path.unlink() or path.symlink_to(other),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_made_again(bench, damage):
    bench.check()
    DAMAGE[damage](*bench.files())
    assert [len(bench.check()[1]) for _ in range(2)] == [1, 0]


@pytest.mark.parametrize("in_the_way", ["a file", "a link"])
def test_scores_need_no_cache_and_none_is_written_elsewhere(bench, in_the_way):
    (elsewhere := bench.folder / "elsewhere").mkdir()
    if in_the_way == "a file":
        bench.cache_folder.touch()
    else:
        bench.cache_folder.symlink_to(elsewhere)
    assert [len(bench.check()[1]) for _ in range(2)] == [2, 2]
    assert not list(elsewhere.iterdir())


def test_it_leaves_the_last_room_on_a_disk(bench, monkeypatch):
    monkeypatch.setattr(cache_folder, "LEAST_FREE_BYTES", 2 * shutil.disk_usage(bench.folder).total)
    bench.check()
    assert not bench.cache_folder.exists()


def test_with_its_summary_kept_a_pr_is_read_only_for_the_agents_wanted(bench):
    add_review(bench.workspace, bench.pr, "third", finding("leak"))
    whole = CaseCache(bench.workspace).summarise(bench.pr.key).resolved
    some = CaseCache(bench.workspace).summarise(bench.pr.key, ["twin", "bot"]).resolved
    assert whole.pop(RunKey("third")) and some == whole


def test_readers_fill_it_side_by_side_while_a_writer_holds_the_lock(bench):
    def read(_):
        with bench.workspace, bench.store.snapshot():
            shutil.rmtree(bench.cache_folder, ignore_errors=True)
            return repr(bench.check()[0])

    version = bench.store.outside_version()
    with bench.store.transaction(), ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(read, range(8)))) == 1
    assert bench.store.outside_version() == version


def test_it_is_private_unpacked_and_no_place_for_output(bench):
    bench.check()
    for path in (bench.cache_folder, *bench.cache_folder.rglob("*")):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077
    bench.rbtui("pack", "create", bench.folder / "all.rbpack")
    with zipfile.ZipFile(bench.folder / "all.rbpack") as pack:
        assert not [name for name in pack.namelist() if "cache" in name or "stamp" in name]
    refused = bench.rbtui("report", "--out", bench.files()[0], code=1)
    assert "workspace's own file" in refused.output


def test_removed_text_is_gone_when_the_command_ends(bench):
    def holding(text):
        return sum(text in path.read_bytes() for path in bench.files())

    bench.check(), bench.check(judge_only=True)
    assert (holding(b"Private log"), holding(b"Private title")) == (2, 4)
    bench.rbtui("agent", "remove", "idle", "--results")
    assert holding(b"Private log") == 0
    assert bench.check()[1] == [bench.pr.key]
    bench.sql("DELETE FROM pull_requests")
    bench.rbtui("pr", "list")
    assert holding(b"Private title") == 0


@pytest.mark.parametrize("linked", ["the folder", "a group"])
def test_nothing_is_deleted_through_a_link(bench, linked):
    bench.check()
    first = bench.files()[0]
    moved = bench.cache_folder if linked == "the folder" else first.parent
    moved.symlink_to(moved.rename(bench.folder / "elsewhere"))
    bench.rbtui("agent", "remove", "bot", "--results")
    assert first.exists()


def test_only_the_latest_few_options_take_room(bench):
    for number in range(12):
        bench.check(exclude_producers=[f"tool{number}"])
    assert len(list(bench.cache_folder.iterdir())) == 8
    assert bench.check(exclude_producers=["tool11"])[1] == []


def test_judging_leaves_the_next_opening_nothing_to_read(bench):
    bench.rbtui("judge", "--judge", "words", "--set-default")
    assert bench.check()[1] == []


def test_the_code_that_counts_is_the_whole_package():
    assert cache_folder.code_fingerprint(SCHEMA.parents[1]) == cache_folder._CODE
