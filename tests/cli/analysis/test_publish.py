import pytest

from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.triage.verdicts import record
from tests.support.contest import add_agent, add_prs, as_json, by_agent
from tests.support.records import add_review, finding


@pytest.fixture
def prs(workspace):
    prs = add_prs(workspace, 4)
    add_agent(workspace, prs, "bot@v1", [0, 1])
    return prs


def states(rbtui):
    return {agent: row["state"] for agent, row in by_agent(rbtui("score", "--json")).items()}


def test_a_result_is_a_draft_until_approved(prs, rbtui):
    assert states(rbtui) == {"bot@v1": "draft"}
    assert as_json(rbtui("score", "--published", "--json")) == []
    entry = as_json(rbtui("publish", "bot", "--json"))
    assert (entry["rank"], entry["approved_by"], entry["grounded_f"]) == (
        1,
        "tester",
        pytest.approx(2 / 3),
    )
    assert states(rbtui) == {"bot@v1": "published"}
    assert as_json(rbtui("score", "--published", "--json")) == [entry]
    assert "already published" in rbtui("publish", "bot@v1", code=1).stderr
    rbtui("score", "--published", "--beta", 2, code=2)


def test_only_a_better_configuration_replaces_it_and_every_try_counts(prs, workspace, rbtui):
    rbtui("publish", "bot@v1")
    for name, catches in {"worse": [0], "same": [2, 3], "better": [0, 1, 2]}.items():
        add_agent(workspace, prs, f"bot@{name}", catches)
    for name in ("worse", "same"):
        assert (
            "does not beat the published bot@v1" in rbtui("publish", f"bot@{name}", code=1).stderr
        )
    assert "after 4 configurations" in rbtui("publish", "bot@better").stdout
    rbtui("agent", "remove", "bot@worse", "--results")
    add_agent(workspace, prs, "bot@next", [0], rounds=1)
    (entry,) = as_json(rbtui("score", "--published", "--json"))
    assert (entry["agent"], entry["configurations_tried"]) == ("bot@better", 5)
    assert states(rbtui)["bot@v1"] == "superseded"
    assert "Tried" in rbtui("score").stdout


def test_incomplete_short_or_unjudged_runs_are_refused(prs, workspace, rbtui):
    add_agent(workspace, prs, "short", [0], rounds=2)
    add_agent(workspace, prs[1:], "partial", [0])
    add_agent(workspace, prs, "crashed", [0])
    add_review(workspace, prs[0][0], "crashed", round=3, status="crashed")
    add_agent(workspace, prs, "unjudged", [0])
    add_review(workspace, prs[0][0], "unjudged", finding("new"))
    for agent, cause in {
        "short": "needs 3",
        "partial": "3 failed or missing reviews",
        "crashed": "1 failed or missing review",
        "unjudged": "still a range",
    }.items():
        assert cause in rbtui("publish", agent, code=1).stderr
    assert as_json(rbtui("score", "--published", "--json")) == []


def test_a_changed_golden_set_outdates_an_entry_without_letting_a_worse_one_in(
    prs, workspace, rbtui
):
    rbtui("publish", "bot@v1")
    add_agent(workspace, prs, "bot@worse", [0])
    pr, goldens = prs[0]
    record(workspace, pr.key, [NewVerdict("membership", goldens[1].id, "removed")])
    (entry,) = as_json(rbtui("score", "--published", "--json"))
    assert (entry["outdated"], entry["rank"], states(rbtui)["bot@v1"]) == (True, None, "draft")
    assert "does not beat" in rbtui("publish", "bot@worse", code=1).stderr
    rbtui("publish", "bot@v1")
    assert states(rbtui)["bot@v1"] == "published"


def test_replaced_results_are_a_draft_again(prs, workspace, rbtui):
    rbtui("publish", "bot@v1")
    add_agent(workspace, prs, "bot@v1", [0])
    assert states(rbtui) == {"bot@v1": "draft"}
    assert "does not beat" in rbtui("publish", "bot@v1", code=1).stderr


def test_history_is_in_the_order_tried_with_a_trend(prs, workspace, rbtui):
    add_agent(workspace, prs, "bot@b", [0])
    add_agent(workspace, prs, "other", [0])
    add_agent(workspace, prs[1:], "bot@a", [0, 1, 2, 3])
    rows = as_json(rbtui("history", "bot", "--json"))
    assert [row["configuration"] for row in rows] == ["v1", "b", "a"]
    assert [row["change"] and row["change"]["verdict"] for row in rows] == [None, "worse", "better"]
    assert rows[0]["trend"]["difference"] == pytest.approx(1 / 3)
    text = rbtui("history").stdout
    assert "▆▄█" in text and "has improved" in text and "other: 1 tried" in text
    assert "The agents are: bot, other" in rbtui("history", "nobody", code=1).stderr
