import pytest

from tests.support.contest import add_agent, add_prs, as_json
from tests.support.records import add_review


@pytest.fixture
def reviewers(workspace):
    prs = add_prs(workspace, 4)
    add_agent(workspace, prs, "broad", [0, 1], rounds=1)
    add_agent(workspace, prs, "same", [0, 1], false=1, rounds=1)
    add_agent(workspace, prs, "other", [2], rounds=1)
    add_agent(workspace, prs, "fitful", lambda _, round_: [3] * (round_ == 1), false=4, rounds=2)
    add_agent(workspace, prs[1:], "crashed", [0, 1, 2, 3], rounds=1)
    add_review(workspace, prs[0][0], "crashed", status="timed_out")


def summary(result):
    keys = ("agents", "caught", "adds", "findings_per_pr", "recommended")
    return [tuple(row[key] for key in keys) for row in as_json(result)]


def test_reviewers_are_chosen_for_what_they_add(reviewers, rbtui):
    assert summary(rbtui("combine", "--json")) == [
        (["broad"], 8, 8, 2, False),
        (["broad", "other"], 12, 4, 3, False),
        (["broad", "other", "fitful"], 14, 2, 7.5, True),
    ]
    last = as_json(rbtui("combine", "--json"))[-1]
    assert last["only"] == {"broad": 8, "other": 4, "fitful": 2}
    assert (last["held_out"]["caught"], last["held_out"]["same_choice"]) == (14, 4)


def test_the_budget_and_the_filters_hold(reviewers, rbtui):
    text = rbtui("combine", "--budget", "5", "--set-default").stdout
    assert "Within 5 findings a PR, broad and other together catch 12 of 16 known problems." in text
    assert "No larger combination of the ranked reviewers within the budget catches more." in text
    assert len(as_json(rbtui("combine", "--json"))) == 2
    assert summary(rbtui("combine", "--severity", "medium", "--json")) == [
        (["other"], 4, 4, 1, True)
    ]
    assert "the quietest, other, writes 1.0" in rbtui("combine", "--budget", "0.5").stdout
    assert as_json(rbtui("combine", "--language", "Ada", "--json")) == []


@pytest.mark.parametrize("budget", ["0", "-1", "nan", "inf"])
def test_a_budget_that_is_none_is_refused(workspace, rbtui, budget):
    add_prs(workspace, 1)
    assert "The budget cannot be" in rbtui("combine", f"--budget={budget}", code=1).stderr
