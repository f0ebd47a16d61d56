import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.judgments import Comparison
from rbtui.core.progress import finish
from rbtui.core.records import RunKey
from rbtui.flows.agents.ensemble import make_ensemble
from rbtui.judge.matchers.words import WordsJudge
from tests.support.records import add_pr, add_review, finding

INJECTION = finding("The query concatenates user_id into SQL, allowing SQL injection", 10)
REWORDED = finding("SQL injection: user_id is concatenated into the SQL query", 10)
LEAK = finding("open_log never closes its file handle", 80, "logs.py")
TYPO = finding("The heading misspells receive", 3, "README.md")


@pytest.fixture
def pr(workspace):
    pr = add_pr(workspace)
    rounds = [(INJECTION, LEAK), (REWORDED, TYPO, TYPO), (INJECTION, LEAK)]
    for number, findings in enumerate(rounds, 1):
        cost = {"usage": {"cost_usd": 0.25, "total_tokens": 10}, "duration_ms": 100.0}
        add_review(workspace, pr, "cheap", *findings, round=number, **cost)
    return pr


def merge(workspace, *members, **options):
    steps = []
    finish(make_ensemble(workspace, "team", members, judge_name="words", **options), steps.append)
    reviews = [r for r in workspace.store.reviews.of_pr(add_pr(workspace).key) if "team" in r.run]
    return reviews, " ".join(step.notice for step in steps)


def messages(review):
    return [one.message for one in review.findings]


@pytest.mark.parametrize(
    ("votes", "kept"),
    [(1, [INJECTION, LEAK, TYPO]), (None, [INJECTION, LEAK]), (3, [INJECTION])],
)
def test_each_issue_once_at_k_of_n_with_cost_summed(workspace, pr, votes, kept):
    (review,), _ = merge(workspace, "cheap", votes=votes)
    assert messages(review) == [one.message for one in kept], "a repeat is not a second vote"
    assert review.findings[0].source["voters"] == ["cheap#1", "cheap#2", "cheap#3"]
    assert (review.usage, review.duration_ms) == ({"cost_usd": 0.75, "total_tokens": 30}, 300)


def test_agents_vote_round_by_round(workspace, pr):
    for number in (1, 2):
        add_review(workspace, pr, "lint", TYPO, round=number, details={"blind": False})

    reviews, notices = merge(workspace, "cheap", "lint")

    assert [messages(review) for review in reviews] == [[], [TYPO.message]]
    assert reviews[0].details["blind"] is False
    assert "share 2 rounds" in notices and "cost leaves out lint" in notices
    (pooled,), _ = merge(workspace, "cheap", "lint#1", all_rounds=True, votes=2, replace=True)
    assert messages(pooled) == [INJECTION.message, LEAK.message, TYPO.message]


def test_a_scanners_two_alarms_stay_two_however_alike(workspace):
    pr = add_pr(workspace)
    for scanner, prefix in (("one", "S"), ("two", "B")):
        alarms = [
            finding("Call to requests.get without timeout", 17, rule=f"{prefix}113"),
            finding("Call to requests.get without verify", 17, rule=f"{prefix}501"),
            finding("Call to requests.get without timeout", 18, rule=f"{prefix}113"),
        ]
        add_review(workspace, pr, scanner, *alarms)
    (review,), _ = merge(workspace, "one", "two", votes=2)
    kept = [(one.rule, one.start_line) for one in review.findings]
    assert kept == [("S113", 17), ("S501", 17), ("S113", 18)]


def test_a_voter_that_crashed_leaves_the_ensemble_incomplete(workspace, pr):
    add_review(workspace, pr, "cheap", round=2, status="crashed")
    (review,), notices = merge(workspace, "cheap")
    assert (review.status, review.findings) == ("crashed", ())
    assert "incomplete" in notices

    add_review(workspace, pr, "cheap", round=2)
    assert merge(workspace, "cheap")[0][0].status == "ok"


def test_a_failed_comparison_is_not_a_vote_withheld(workspace, pr, monkeypatch):
    failure = Comparison(None, reason="The server is down.")
    monkeypatch.setattr(WordsJudge, "compare", lambda _, __, pairs: (failure for _ in pairs))
    with pytest.raises(RbtuiError, match="The server is down"):
        merge(workspace, "cheap")
    assert workspace.store.reviews.get(RunKey("team"), pr.key) is None


@pytest.mark.parametrize(
    ("members", "options", "cause"),
    [
        (["cheap#1"], {}, "two or more voters"),
        (["cheap", "cheap"], {}, "vote twice"),
        (["cheap#1", "cheap#7"], {}, "cheap#7 has no results"),
        (["cheap"], {"votes": 4}, "from 1 to 3"),
        (["cheap"], {"votes": 1}, "--replace"),
        (["cheap", "team"], {"replace": True}, "name of its own"),
    ],
)
def test_what_is_refused_changes_nothing(workspace, pr, members, options, cause):
    before, _ = merge(workspace, "cheap")
    with pytest.raises(RbtuiError, match=cause):
        merge(workspace, *members, **options)
    assert workspace.store.reviews.of_run(RunKey("team")) == before
