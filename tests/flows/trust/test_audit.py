import json

import pytest

from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import View, leaderboard
from rbtui.flows.triage.verdicts import link_changes, record
from rbtui.flows.trust.audit import Audit
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden


@pytest.fixture
def judged(workspace):
    """Each review truly covers the first golden finding. The judge sees that only for `hawk`."""
    for number, extra in ((1, 1), (2, 3)):
        pr = add_pr(workspace, number)
        others = [golden(f"other {n}") for n in range(extra)]
        unreachable = [golden("elsewhere", file="lib.py"), golden("untrue", valid=False)]
        goldens = add_golden(workspace, pr, golden("leak"), *others, *unreachable)
        for agent, round_ in (("hawk", 1), ("hawk", 2), ("mole", 1)):
            said = finding(f"{agent} sees a leak", producer=agent), finding("noise")
            findings = add_review(workspace, pr, agent, *said, round=round_)
            add_links(workspace, findings, goldens, {(0, 0)} if agent == "hawk" else set())
    return workspace


def answer(audit, count=1000):
    for _ in range(count):
        if question := audit.question():
            audit.answer(
                question, [question.candidates[0].id] * (question.golden.message == "leak")
            )


def recalls(workspace, micro=False, **cache):
    board = leaderboard(CaseCache(workspace, **cache), View(micro=micro))
    return {row.agent: row.metrics["grounded_recall"].value for row in board.rows}


@pytest.mark.parametrize("micro", [False, True])
def test_a_whole_audit_gives_the_leaderboards_recall(judged, micro):
    audit = Audit(judged, micro=micro)
    answer(audit)
    assert audit.question() is None and audit.answered == len(audit.items) == 18
    before, after = recalls(judged, micro, judge_only=True), recalls(judged, micro)
    assert before["mole"] == 0 < after["mole"]
    for row in audit.rows():
        assert row.judged_recall == pytest.approx(before[row.agent])
        assert row.corrected == pytest.approx((after[row.agent],) * 3)
        assert row.judge_errors == {"hawk": 0, "mole": 2}[row.agent]
    assert audit.agreement().only_second == 2


def test_a_question_gives_nothing_away(judged):
    shown = repr(Audit(judged).question())
    assert "sees a leak" in shown
    assert not any(word in shown for word in ("hawk", "mole", "valid=True", "probability"))


def test_agents_take_turns_and_a_new_state_resumes(judged):
    audit = Audit(judged)
    answer(audit, 6)
    later = Audit(judged)
    assert [row.audited for row in later.rows()] == [3, 3]
    assert later.question() == audit.question()


def test_undo_and_skip(judged):
    audit = Audit(judged)
    first = audit.question()
    audit.answer(first, [])
    assert audit.undo() and not audit.undo()
    assert Audit(judged).answered == 0 and audit.question() == first
    audit.skip(first)
    assert audit.question() != first and audit.answered == 0


def test_naming_one_candidate_says_nothing_of_the_others(judged):
    audit = Audit(judged)
    question = audit.question()
    named, _ = question.candidates
    audit.answer(question, [named.id])
    stored = [verdict.change[:4] for verdict in judged.store.decisions.all()]
    assert stored == [("link", named.id, True, question.golden.id)]
    assert audit.answered == 1


def test_verdicts_from_triage_are_no_sample(judged):
    question = Audit(judged).question()
    record(judged, question.pr.key, link_changes(question.candidates, question.golden, True))
    assert Audit(judged).answered == 0


def test_the_command(judged, rbtui):
    assert "Nothing is audited" in rbtui("audit", "--results").stderr
    answer(Audit(judged), 4)
    for row in json.loads(rbtui("audit", "--json").stdout):
        assert row["audited_count"] == 2
        assert 0 <= row["corrected_low"] <= row["corrected_recall"] <= row["corrected_high"] < 1
    assert "2 of 12" in rbtui("audit", "--results").stdout
