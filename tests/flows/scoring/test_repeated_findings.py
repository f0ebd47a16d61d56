import pytest

from rbtui.core.judgments import Assessment
from rbtui.core.labels import Label
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import View, leaderboard
from tests.support.records import (
    RECORDED,
    add_golden,
    add_links,
    add_pr,
    add_review,
    finding,
    golden,
)

SAID = finding("it leaks"), finding("the handle stays open"), finding("a typo")


@pytest.fixture
def pr(workspace):
    pr = add_pr(workspace)
    known = add_golden(workspace, pr, golden("leak"), golden("typo"), golden("race"))
    found = add_review(workspace, pr, "bot@v1", *SAID)
    add_links(workspace, found, known, {(0, 0), (2, 1)})
    workspace.store.judges.save_assessments(RECORDED, [(found[1].id, Assessment(Label(False)))])
    return pr


def rows(workspace):
    board = leaderboard(CaseCache(workspace), View())
    return {row.agent: board.row_json(row) for row in board.rows}


def test_an_identical_version_has_the_imported_judges_answers(workspace, pr, rbtui):
    add_review(workspace, pr, "bot@v2", *SAID)
    old, new = (rows(workspace)[agent] for agent in ("bot@v1", "bot@v2"))
    assert new["counts"] == old["counts"] and new["pending_count"] == 0
    assert new["augmented_precision"] == pytest.approx(2 / 3)
    rbtui("compare", "bot@v2", "bot@v1", "--no-lost")
    (alone,) = CaseCache(workspace).read(pr.key, "bot@v2", brief=True).resolved.values()
    assert alone.covered == (True, True, False)


def test_a_no_does_not_outlive_the_better_match_that_it_lost_to(workspace, pr):
    add_review(workspace, pr, "bot@v2", *SAID[1:])
    assert rows(workspace)["bot@v2"]["bounds"]["grounded_recall"] == pytest.approx([1 / 3, 2 / 3])


def test_another_reviewer_borrows_nothing(workspace, pr):
    add_review(workspace, pr, "other", *SAID)
    assert rows(workspace)["other"]["bounds"]["grounded_recall"] == [0, 1]


def test_the_gate_asks_for_a_local_judge_and_blames_nobody(workspace, rbtui):
    prs = [add_pr(workspace, number) for number in range(1, 7)]
    for one in prs:
        add_golden(workspace, one, golden("it leaks"))
        add_review(workspace, one, "bot@v1", *SAID)
    rbtui("judge", "--judge", "words")
    for one in prs:
        add_review(workspace, one, "bot@v2", *SAID)
    gate = "compare", "bot@v2", "bot@v1", "--gate", "--judge", "words"
    said = rbtui(*gate, code=3).output
    assert "Run `rbtui judge --judge words`" in said and "is worse" not in said
    rbtui("judge", "--judge", "words")
    rbtui(*gate)
