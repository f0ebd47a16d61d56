"""A queue that was kept between runs must equal one that is read now."""

import shutil

import pytest

from rbtui.core.judgments import Assessment
from rbtui.core.labels import Label
from rbtui.core.progress import finish
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.core.workspace_files import SCORE_CACHE
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.triage import answers
from rbtui.flows.triage.queue import DISPUTED, DUPLICATE
from rbtui.flows.triage.verdicts import record
from rbtui.flows.triage.workbench_state import WorkbenchState
from tests.support.records import (
    RECORDED,
    add_golden,
    add_links,
    add_pr,
    add_review,
    finding,
    golden,
)


@pytest.fixture
def keys(workspace):
    """Two PRs with every kind of question, and one with none."""
    prs = [add_pr(workspace, number) for number in (1, 2, 3)]
    for pr in prs[:2]:
        goldens = add_golden(
            workspace, pr, golden("leak"), golden("race", line=20), golden("slow", line=40)
        )
        for agent, chance in (("a", 0.3), ("b", 0.7 + pr.number / 30)):
            found = add_review(
                workspace, pr, agent, finding("leaks", 5), finding(f"{agent} on its lines", 20),
                finding("both say this", 60), finding(f"again {agent}", 70),
                finding(f"the handle is never closed here, says {agent}", 90),
            )  # fmt: skip
            add_links(workspace, found, goldens, {(0, 0)} if chance > 0.5 else (), {(0, 0): chance})
            workspace.store.judges.save_assessments(
                RECORDED, [(found[4].id, Assessment(Label(True)))]
            )
        said = [NewVerdict("duplicate", found[3].id, True), NewVerdict("valid", found[4].id, False)]
        record(workspace, pr.key, said)
        for author, valid in (("ann", True), ("bob", False)):
            verdict = NewVerdict("valid", goldens[2].id, valid)
            record(workspace, pr.key, [verdict], author=author)
    return [pr.key for pr in prs]


@pytest.fixture
def read(monkeypatch):
    """The PRs that were read whole."""
    keys, straight = [], CaseCache.read

    def noting(cache, key, **how):
        keys.extend([] if how else [key])
        return straight(cache, key, **how)

    monkeypatch.setattr(CaseCache, "read", noting)
    return keys


def opened(workspace, judge_only=False, **options):
    state = WorkbenchState(workspace, **options)
    state.judge_only = judge_only
    state.adopt(finish(state.load()))
    return state


def shown(state):
    ranks = state.questions.ranks
    places = [state.questions._turn(question) for question in state.queue]
    return repr((state.queue, places, ranks and (ranks[:-1], ranks.counts.array.tolist())))


def afresh(workspace, **options):
    shutil.rmtree(workspace.home / SCORE_CACHE, ignore_errors=True)
    return opened(workspace, **options)


def test_a_later_opening_has_the_same_queue_without_reading_a_pr(workspace, keys, read):
    first = opened(workspace)
    assert {question.priority[0] for question in first.queue} == {*range(DISPUTED, DUPLICATE + 1)}
    assert {question.asks for question in first.queue} == {"link", "valid", "golden"}
    assert shown(opened(workspace)) == shown(first)
    assert read == keys


def test_a_verdict_on_a_kept_queue_costs_only_its_pr(workspace, keys, read):
    opened(workspace)
    state = opened(workspace)
    question = next(one for one in state.queue if one.asks == "link")
    plan = answers.answer(state.case(question.pr_key), question, True)
    state.refresh_after(state.recorder.checked(*plan))
    read.clear()
    later = opened(workspace)
    assert read == [question.pr_key] and question not in later.queue
    assert sorted(map(repr, state.queue)) == sorted(map(repr, later.queue))
    assert shown(later) == shown(afresh(workspace))


def test_other_ways_to_ask_neither_use_nor_replace_it(workspace, keys):
    usual = opened(workspace)
    pair = next(one for one in usual.queue if one.asks == "link")
    for way in ({"judge_only": True}, {"pairs": [(pair.pr_key, *pair.key)]}, {"judge": "words"}):
        other = shown(opened(workspace, **way))
        assert shown(opened(workspace)) == shown(usual) != other == shown(afresh(workspace, **way))
