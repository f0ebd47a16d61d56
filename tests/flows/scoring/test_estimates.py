"""What is carried over from before a verdict must equal what is worked out afresh."""

import pytest

from rbtui.core.scoring.outcomes import Slice
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.scoring import estimates as estimates_module
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.estimates import Estimates
from rbtui.flows.scoring.results import View, leaderboard
from rbtui.flows.triage.verdicts import record
from tests.support.audit import add_reviewed_prs, answer_questions

AGENTS = {"a": (2, 1, 1, 2), "bb": (1, 0, 2, 1), "ccc": (3, 0, 0, 3)}


@pytest.fixture
def cache(workspace):
    add_reviewed_prs(workspace, range(1, 19), AGENTS, lambda number: ("high", "low")[number % 2])
    answer_questions(workspace, 12)
    return CaseCache(workspace)


def figures(cache, view):
    board = leaderboard(cache, view)
    estimates = Estimates(board)
    samples = [estimates.estimator(agent).reviews.sample.answer.tolist() for agent in AGENTS]
    return [(board.row_json(row), estimates.json(row.agent)) for row in board.rows], samples


def say(cache, number, kind, value, nth):
    key = cache.sets["main"][number]
    case = cache.case(key)
    found = next(iter(case.reviews.values())).findings[nth]
    other = case.golden[1].finding.id if kind == "link" else ""
    record(cache.workspace, key, [NewVerdict(kind, found.id, value, other)])
    cache.forget(key, [found.id])


@pytest.mark.parametrize("view", [View(), View(slice=Slice(("high",)))])
def test_scores_and_estimates_follow_each_verdict(cache, view):
    seen = [figures(cache, view)]
    # The first bears the judge out, and so changes a question but no count.
    for verdict in ((1, "link", True, 1), (17, "valid", True, 2), (17, "severity", "high", 2)):
        say(cache, *verdict)
        seen.append(figures(cache, view))
        estimates_module._estimators.clear()
        assert seen[-1] == figures(CaseCache(cache.workspace), view)
    assert seen[0] != seen[1] != seen[2]


def test_a_verdict_leaves_other_agents_nothing_to_work_out(cache):
    def estimators():
        return list(map(Estimates(leaderboard(cache, View())).estimator, AGENTS))

    before = estimators()
    say(cache, 0, "valid", True, 2), say(cache, 0, "severity", "low", 2)
    assert [estimator in before for estimator in estimators()] == [False, True, True]
