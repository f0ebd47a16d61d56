import pytest

from rbtui.core.analysis.front import pareto_front
from rbtui.core.analysis.minutes import Minutes, minutes_saved, minutes_saved_so_far
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import View, leaderboard
from tests.support.contest import add_agent, add_prs


@pytest.mark.parametrize(
    ("minutes", "so_far", "ends"),
    [
        (Minutes(10, 5, 2), 20 - 5 - 3 * 2, (20 - 4 * 5, 5 * 10 - 5)),
        (Minutes(10, 1, 2), 20 - 1 - 3 * 1, (20 - 4 * 1, 5 * 10 - 1)),
    ],
)
def test_a_pending_finding_costs_only_its_reading(workspace, minutes, so_far, ends):
    add_agent(workspace, add_prs(workspace, 2), "bot", [0, 1], false=1, unlabelled=3, rounds=1)
    counts = leaderboard(CaseCache(workspace), View()).counts
    assert minutes_saved_so_far(counts, minutes).at(0, 0).value == so_far
    assert minutes_saved(counts, minutes).at(0, 0) == (*ends, True)


def test_the_front_keeps_equals_and_drops_what_is_beaten():
    points = {"a": (5, 2), "twin": (5, 2), "louder": (5, 3), "less": (4, 2), "quiet": (1, 1)}
    assert pareto_front(points) == {"a", "twin", "quiet"}
