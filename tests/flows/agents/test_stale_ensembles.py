"""An ensemble is scored only while its members hold what was merged."""

import json
import shlex
from dataclasses import replace

import pytest

from rbtui.core.records import RunKey
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.ensemble_members import current_reviews, outdated_note
from rbtui.store.agents import AgentStore
from tests.support.records import add_golden, add_pr, add_review, finding, golden

SQL = finding("The query concatenates user_id into SQL, allowing SQL injection", 10)
REWORDED = finding("SQL injection: user_id is concatenated into the SQL query", 10)
ZERO = finding("Division by zero when the cart is empty", 40)


@pytest.fixture
def pr(workspace, rbtui):
    pr = add_pr(workspace)
    add_golden(workspace, pr, *(golden(one.message, line=one.start_line) for one in (SQL, ZERO)))
    add_review(workspace, pr, "a", SQL)
    add_review(workspace, pr, "b", REWORDED)
    rbtui("ensemble", "both", "a", "b")
    return pr


def standing(rbtui, agent="both"):
    """Its recall if it is ranked."""
    rbtui("judge")
    (row,) = [row for row in json.loads(rbtui("score", "--json").stdout) if row["agent"] == agent]
    return row["rank"] and row["grounded_recall"]


def merge_as_told(workspace, rbtui, pr, agent="both"):
    note = outdated_note(current_reviews(workspace, pr.key), agent, "main")
    assert note in rbtui("score").output and note in rbtui("score", "--shared", "--json").output
    rbtui(*shlex.split(note.split("`")[1])[1:])


def drop_hashes(workspace):
    """As ensembles were stored at first."""
    reviews = workspace.store.reviews
    for review in reviews.of_run(RunKey("both")):
        details = {k: v for k, v in review.details.items() if k not in ("merged", "arguments")}
        reviews.save(replace(review, details=details))


@pytest.mark.parametrize("hashed", [True, False])
@pytest.mark.parametrize(
    ("a", "b", "recall"),
    [([], [REWORDED], 0), ([SQL], [ZERO], 0), ([SQL, ZERO], [REWORDED, ZERO], 1)],
)
def test_changed_members_unrank_it_until_it_is_merged(workspace, rbtui, pr, hashed, a, b, recall):
    if not hashed:
        drop_hashes(workspace)
    assert standing(rbtui) == 0.5
    add_review(workspace, pr, "a", *a)
    add_review(workspace, pr, "b", *b)

    assert standing(rbtui) is None
    assert CaseCache(workspace).read(pr.key, "both").resolved == {}, "also when read by itself"

    merge_as_told(workspace, rbtui, pr)
    assert standing(rbtui) == recall


def test_it_counts_again_when_a_member_returns_and_takes_its_present_cost(workspace, rbtui, pr):
    rbtui("agent", "remove", "a", "--results")
    assert standing(rbtui) is None
    add_review(workspace, pr, "a", status="crashed")
    assert standing(rbtui) is None

    add_review(workspace, pr, "a", SQL, usage={"cost_usd": 2}, details={"blind": False})

    assert standing(rbtui) == 0.5
    (review,) = current_reviews(workspace, pr.key, "both")
    assert (review.usage, review.details["blind"]) == ({"cost_usd": 2}, False)


def test_a_change_reaches_an_ensemble_of_ensembles(workspace, rbtui, pr):
    add_review(workspace, pr, "c", ZERO)
    rbtui("ensemble", "outer", "both", "c", "--votes", 1)
    assert standing(rbtui, "outer") == 1

    add_review(workspace, pr, "a")
    assert standing(rbtui, "outer") is None
    rbtui("ensemble", "outer", "both", "c", "--votes", 1)
    assert standing(rbtui, "outer") is None, "the inner one's old findings do not vote"

    for agent in ("both", "outer"):
        merge_as_told(workspace, rbtui, pr, agent)
    assert standing(rbtui, "outer") == 0.5


@pytest.mark.parametrize("members", [["a"], ["a", "b"]])
def test_merging_again_follows_members_that_lost_a_round(workspace, rbtui, pr, members):
    def give(rounds, *findings):
        for agent in members:
            AgentStore(workspace.store).discard_results(agent)
            for number in range(1, rounds + 1):
                add_review(workspace, pr, agent, *findings, round=number)

    give(3, SQL)
    rbtui("ensemble", "team", *members)
    give(2, SQL, ZERO)
    assert standing(rbtui, "team") is None

    rbtui("ensemble", "team", *members)
    assert standing(rbtui, "team") == 1


def test_a_member_that_awaits_its_code_makes_the_ensemble_wait(workspace, pr):
    add_review(workspace, pr, "a", SQL, details={"awaits_code": True})
    assert current_reviews(workspace, pr.key, "both")[0].details["awaits_code"]
    add_review(workspace, pr, "a", SQL)
    assert "awaits_code" not in current_reviews(workspace, pr.key, "both")[0].details


def test_an_ensemble_cannot_come_to_depend_on_itself(workspace, rbtui, pr):
    rbtui("ensemble", "outer", "both", "a")
    refusal = rbtui("ensemble", "both", "outer", "b", "--replace", code=1)
    assert "name of its own" in refusal.output
    assert standing(rbtui) == 0.5


@pytest.mark.parametrize(
    ("members", "recall"),
    [(["c"], 1), (["c@1", "b", "--all-rounds"], 1), (["c", "b"], pytest.approx(2 / 3))],
)
def test_a_round_that_came_after_the_merge_unranks_it(workspace, rbtui, pr, members, recall):
    add_review(workspace, pr, "c@1", SQL)
    for agent in ("c@1", "b"):
        add_review(workspace, pr, agent, SQL, round=2)
    rbtui("ensemble", "team", *members, "--votes", 1)
    assert standing(rbtui, "team") == 0.5

    for agent in ("c@1", "b"):
        add_review(workspace, pr, agent, SQL, ZERO, round=3)
    assert standing(rbtui, "team") is None

    merge_as_told(workspace, rbtui, pr, "team")
    assert standing(rbtui, "team") == recall


def test_a_later_round_that_would_not_vote_changes_nothing(workspace, rbtui, pr):
    rbtui("ensemble", "firsts", "a#1", "b")
    add_review(workspace, pr, "a", ZERO, round=2)
    assert standing(rbtui) == 0.5
    add_review(workspace, pr, "b", ZERO, round=2)
    assert standing(rbtui, "firsts") == 0.5
