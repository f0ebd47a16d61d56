from rbtui.core.records import RunKey
from rbtui.store.agents import AgentStore, Attempt
from tests.support.records import add_pr, add_review, finding


def test_logs_come_only_when_asked_for(workspace):
    agents = AgentStore(workspace.store)
    attempt = Attempt(
        "bot", 1, add_pr(workspace).key, 1, "ok", usage={"cost_usd": 1}, log="é", output=b"\xff"
    )
    agents.add_attempt(attempt)
    assert agents.attempts("bot", logs=True) == [attempt]
    assert [(one.log, one.output) for one in agents.attempts("bot")] == [("", b"")]


def test_discarding_touches_only_that_agent_on_those_prs(workspace):
    agents = AgentStore(workspace.store)
    first, second = add_pr(workspace, 1), add_pr(workspace, 2)
    made = [("bot", 1, first), ("bot", 2, first), ("bot", 1, second), ("other", 1, first)]
    for agent, number, pr in made:
        add_review(workspace, pr, agent, finding("x"), round=number)
        agents.add_attempt(Attempt(agent, number, pr.key, 1, "ok"))

    agents.discard_results("bot", [first.key])

    reviews = workspace.store.reviews
    assert {run: list(reviews.statuses(run)) for run in reviews.runs()} == {
        RunKey("bot"): [second.key],
        RunKey("other"): [first.key],
    }
    kept = [(one.agent, one.pr_key) for one in agents.attempts()]
    assert kept == [("bot", second.key), ("other", first.key)]
