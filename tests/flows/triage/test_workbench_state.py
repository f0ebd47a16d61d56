"""What the workbench keeps up to date must equal what a fresh reading gives."""

import random
import sqlite3
from dataclasses import replace

import pytest

from rbtui.core.judgments import Comparison
from rbtui.core.progress import finish
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.triage.verdicts import Seen, VerdictRecorder, record
from rbtui.flows.triage.workbench_state import WorkbenchState
from rbtui.flows.workspace import Workspace
from tests.support.records import (
    RECORDED,
    add_golden,
    add_links,
    add_pr,
    add_review,
    finding,
    golden,
)


def fill(workspace, rng):
    for number in (1, 2):
        pr = add_pr(workspace, number)
        goldens = add_golden(workspace, pr, *(golden(f"issue {n}", n != 2) for n in range(3)))
        for agent, round_ in (("a", 1), ("a", 2), ("b", 1)):
            said = [finding(f"remark {n}") for n in rng.sample(range(6), 4)]
            found = add_review(workspace, pr, agent, *said, round=round_)
            chance = {
                (i, j): rng.choice([0, 0, 0, 0.4, 0.6, 1]) for i in range(4) for j in range(3)
            }
            add_links(workspace, found, goldens, {k for k, p in chance.items() if p > 0.5}, chance)
    return pr, found, goldens


def opened(workspace):
    state = WorkbenchState(workspace)
    state.adopt(finish(state.load()))
    return state


def test_the_queue_and_board_after_each_verdict_equal_a_fresh_reading(workspace):
    rng = random.Random(3)
    fill(workspace, rng)
    state = opened(workspace)
    steps = 0
    while state.queue:
        question = rng.choice(state.queue)
        other = question.golden.id if question.golden else ""
        changes = [
            NewVerdict(question.asks, f.id, rng.random() < 0.5, other) for f in question.findings
        ]
        undo = state.recorder.done and rng.random() < 0.2
        step = (
            state.recorder.undo() if undo else state.recorder.decide(question.pr_key, changes, "")
        )
        state.refresh(step.pr_key, step.subjects)
        kept_up = set(state.queue)
        fresh, steps = opened(workspace), steps + 1
        assert kept_up == set(fresh.queue)
        state.questions.list_again()
        assert state.queue == fresh.queue
        assert state.board.rows == fresh.board.rows
    assert steps > 20


def test_a_group_that_is_split_keeps_its_place(workspace):
    pr = add_pr(workspace)
    for agent in "ab":
        add_review(workspace, pr, agent, *(finding(f"remark {n}") for n in range(3)))
    state = opened(workspace)
    first = state.queue[0]
    state.questions.split(first)
    assert state.queue[0].findings == first.findings[:1]
    assert len(state.queue) == 4


def test_a_brief_case_resolves_as_a_whole_one(workspace):
    pr, found, goldens = fill(workspace, random.Random(1))
    failed = (found[0].id, goldens[0].id, Comparison(None, reason="out of memory"))
    workspace.store.judges.save_comparisons(RECORDED, [failed])
    add_review(workspace, pr, "unjudged", finding("new"))
    cache = CaseCache(workspace)
    for agent in (None, "b"):
        assert cache.read(pr.key, agent, brief=True).resolved == cache.read(pr.key, agent).resolved
    cache.summary(pr.key)
    assert cache.case(pr.key).evidence.comparison(found[0], goldens[0]) == failed[2]


def test_a_case_read_ahead_of_a_verdict_is_not_kept(workspace):
    pr, found, _ = fill(workspace, random.Random(1))
    cache = CaseCache(workspace)
    keep, early = cache.keeper(pr.key), cache.read(pr.key)
    record(workspace, pr.key, [NewVerdict("valid", found[0].id, True)])
    cache.forget(pr.key, {found[0].id})
    keep(early)
    assert not cache.holds(pr.key)
    keep, late = cache.keeper(pr.key), cache.read(pr.key)
    keep(late)
    assert cache.case(pr.key) is late


def caught_twice(workspace):
    """Two PRs, in each of which `bot` catches the one golden finding."""
    found = {}
    for number in (1, 2):
        pr = add_pr(workspace, number)
        goldens = add_golden(workspace, pr, golden("leak"))
        found[pr] = add_review(workspace, pr, "bot", finding("leak"), finding("noise", 9))
        add_links(workspace, found[pr], goldens, {(0, 0)})
    return found


def lose_the_catches(found):
    with Workspace() as other, other.store.transaction():
        for pr, (_, noise) in found.items():
            add_review(other, pr, "bot", noise)


def recall(state):
    return state.board.rows[0].metrics["grounded_recall"].value


def test_a_reading_is_of_one_state(workspace):
    found, state = caught_twice(workspace), WorkbenchState(workspace)
    loaded = finish(state.load(), lambda step: step.done and lose_the_catches(found))
    state.adopt(loaded)
    assert (recall(state), state.outdated, recall(opened(workspace))) == (1, True, 0)


def test_a_verdict_after_an_import_mixes_no_scores(workspace):
    found = caught_twice(workspace)
    state, (pr, (_, noise)) = opened(workspace), next(iter(found.items()))
    lose_the_catches(found)
    step = state.recorder.decide(pr.key, [NewVerdict("valid", noise.id, False)], "")
    state.refresh(pr.key, step.subjects)
    state.view = replace(state.view, beta=2)
    assert recall(state) == 1
    assert [question.pr_key for question in state.queue] == [list(found)[1].key]
    state.save_scores()
    assert workspace.store.connection.column("SELECT grounded_recall FROM score_snapshots") == [0]


def test_a_step_whose_commit_fails_is_not_there_to_undo(workspace):
    pr, (_, noise) = caught_twice(workspace).popitem()
    recorder, raw = VerdictRecorder(workspace), workspace.store.connection.database.conn
    raw.set_authorizer(lambda _, word, *rest: sqlite3.SQLITE_DENY if word == "COMMIT" else 0)
    with pytest.raises(sqlite3.DatabaseError):
        recorder.checked(
            Seen(pr.key), lambda _: recorder.decide(pr.key, [NewVerdict("note", noise.id, "x")], "")
        )
    raw.set_authorizer(None)
    assert recorder.undo() is None and workspace.store.decisions.all() == []


def test_triage_of_one_scan_reads_no_other_until_it_is_shown(workspace, monkeypatch):
    old, new = (add_pr(workspace, number, None, kind="scan") for number in (1, 2))
    (alarm,) = add_review(workspace, old, "bandit", finding("assert"))
    add_review(workspace, new, "bandit", finding("eval"))
    keys, read = set(), CaseCache.read
    monkeypatch.setattr(CaseCache, "read", lambda c, key, **k: keys.add(key) or read(c, key, **k))
    state = WorkbenchState(workspace, only_pr=new.key)
    state.adopt(finish(state.load()))
    assert keys == {new.key} and len(state.queue) == 1
    assert state.golden_counts(old.key).pr == state.case(old.key).pr == old
    state.refresh_after(state.recorder.decide(old.key, [NewVerdict("valid", alarm.id, True)], ""))
    assert state.cache.summary(old.key).by_agent == {"bandit": (1, 1)}
