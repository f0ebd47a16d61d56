import pytest

from rbtui.flows.analysis.conclusion import conclude
from rbtui.flows.analysis.short_table import short_table
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.intervals import intervals
from rbtui.flows.scoring.results import View, leaderboard
from tests.support.audit import add_reviewed_prs, answer_questions
from tests.support.contest import as_json, by_agent
from tests.support.workbench import workbench


@pytest.fixture(autouse=True)
def reviews(workspace):
    """`wordy` looks worse, until someone sees that all else that it says is true."""
    add_reviewed_prs(workspace, range(1, 21), {"lean": (2, 0, 0, 2), "wordy": (2, 0, 5, 0)})


def concluded(workspace):
    return conclude(intervals(leaderboard(CaseCache(workspace), View())))


def test_the_choice_follows_the_sample_once_it_can_bear_that(workspace):
    assert concluded(workspace).headline == "Take lean, for now."
    answer_questions(workspace, 3)
    early = concluded(workspace)
    assert early.headline == "Take lean, for now." and "more answers" in early.step.text
    answer_questions(workspace, 50)
    later = concluded(workspace)
    assert later.headline == "Take wordy." and later.recommendation.outlook.kind == "settled"
    assert "by estimate" in later.why and "as estimated from 53 answers" in later.noise


def test_a_better_estimate_than_that_of_the_choice_is_explained(workspace):
    """A few lucky answers lift an estimate far more than its interval."""
    add_reviewed_prs(workspace, range(1, 21), {"lucky1": (0, 0, 0, 2)})
    answer_questions(
        workspace, 80, agents=["wordy", "lean"], valid=lambda m: m > "right 5.0" and m < "w"
    )
    answer_questions(workspace, 1, agents=["lucky1"], valid=lambda _: True)
    board = leaderboard(CaseCache(workspace), View(rank_by="augmented_precision"))
    conclusion = conclude(intervals(board))
    shown = [standing.agent for standing in short_table(board, conclusion).standings]
    assert shown == ["wordy", "lucky1", "lean"] and "against lucky1's ~100" in conclusion.why
    assert "lucky1's estimate is better, but" in conclusion.doubt


def test_with_everything_answered_the_figures_stand_alone(workspace, rbtui):
    answer_questions(workspace)
    text = rbtui("score").stdout
    assert "Take wordy." in text and "70.0 minutes a PR" in text
    assert "~" not in text + rbtui("compare", "wordy", "lean").stdout
    found = by_agent(rbtui("score", "--json"))["lean"]["estimates"]["augmented_precision"]
    assert found == {"value": 0.5, "low": 0.5, "high": 0.5}


async def test_what_answers_cannot_tell_under_a_filter_is_said(workspace, rbtui):
    """With every answer in, the severities that nobody gave still decide the figure."""
    answer_questions(workspace)
    lean = by_agent(rbtui("score", "--json", "--severity", "high"))["lean"]
    assert lean["bounds"]["augmented_precision"] == [0.5, 1]
    assert "augmented_precision" not in lean["estimates"] and "grounded_f" in lean["estimates"]
    why = "unmatched findings lack this filter's label"
    assert why in rbtui("score", "--severity", "high").stdout
    assert why not in rbtui("score").stdout
    async with workbench(workspace, size=(80, 24)) as ui:
        await ui.press(":filter_severity")
        assert "40 are still undecided or without this filter's label" in ui.words
        await ui.press(":all_figures")
        assert why in ui.words


async def test_every_surface_shows_the_same_estimate(workspace, rbtui):
    assert by_agent(rbtui("score", "--json"))["wordy"]["estimates"] == {}
    assert as_json(rbtui("compare", "wordy", "lean", "--json"))["estimates"] == {}
    answer_questions(workspace, 50)
    rows = by_agent(rbtui("score", "--json"))
    found = rows["lean"]["estimates"]["augmented_precision"]
    assert rows["lean"]["augmented_precision"] is None and found["low"] <= 0.5 <= found["high"]
    written = f"~{found['value'] * 100:.0f}"

    text = rbtui("score").stdout
    assert f"{written} (" in text and "Read augmented precision" in text
    compared = as_json(rbtui("compare", "wordy", "lean", "--json"))
    assert compared["noise"]["verdict"] == "pending"
    assert compared["estimates"]["augmented_precision"]["b"] == found
    assert compared["estimates"]["false_alarms_per_pr"]["verdict"] == "better"
    for flags in ((), ("--markdown",)):
        text = rbtui("compare", "wordy", "lean", *flags).stdout
        assert written in text and "By estimate, wordy is better than lean on false alarms" in text

    async with workbench(workspace, size=(80, 24)) as ui:
        assert "Take wordy." in ui.text and "Estimated" in ui.text and "~ estimate" in ui.text
        await ui.press(":all_figures")
        assert written in ui.text
        await ui.press(":insights")
        assert "By estimate, " in ui.text
