"""`compare --no-lost`, and the gate on a reviewer that was only renamed."""

import json

import pytest

from rbtui.core.records import RunKey
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.triage.verdicts import record
from tests.support.contest import add_agent, add_prs, as_json, by_agent
from tests.support.records import add_golden, add_pr, add_review, finding, golden

ALL = [0, 1, 2, 3]


@pytest.fixture
def lost(rbtui):
    def run(*flags, code=3):
        said = as_json(rbtui("compare", "new", "old", "--json", "--no-lost", *flags, code=code))
        return [(one["message"], one["pending"]) for one in said["gate"]["lost"]]

    return run


def without(index, rounds=(1, 2, 3)):
    """Catches all but one golden finding of the first PR."""
    return lambda n, round_: [i for i in ALL if (n, i) != (1, index) or round_ not in rounds]


def test_a_loss_that_the_figures_let_pass_is_named_in_every_form(workspace, rbtui, lost):
    prs = add_prs(workspace, 12)
    add_agent(workspace, prs, "new", without(2, rounds=[2]))
    add_agent(workspace, prs, "old", ALL)
    assert as_json(rbtui("compare", "new", "old", "--gate", "--json"))["gate"]["lost"] is None
    assert lost() == lost("medium") == lost("LOW") == [("reliability fault 1", False)]
    assert lost("high", code=0) == lost("critical", code=0) == []
    said = "new misses in 1 of 3 rounds what old always caught: [medium] reliability fault 1"
    assert said in rbtui("compare", "new", "old", "--gate", "--no-lost", code=3).stdout
    markdown = rbtui("compare", "new", "old", "--no-lost", "--markdown", code=3).stdout
    assert markdown.startswith(f"## Gate failed\n\n- {said}".replace("[medium]", r"\[medium\]"))
    assert (
        "'dire' is not one of" in rbtui("compare", "new", "old", "--no-lost", "dire", code=2).output
    )


def test_what_the_baseline_missed_once_is_not_lost(workspace, lost):
    prs = add_prs(workspace, 12)
    add_agent(workspace, prs, "new", without(0))
    add_agent(workspace, prs, "old", without(0, rounds=[3]))
    assert lost(code=0) == []


def dispute(workspace, pr, kind, subject, other="", values=(True, False)):
    for author, value in zip(("ann", "bob"), values, strict=True):
        record(workspace, pr.key, [NewVerdict(kind, subject.id, value, other)], author=author)


def test_an_unknown_severity_may_be_high(workspace, lost):
    prs = add_prs(workspace, 12)
    add_agent(workspace, prs, "new", without(3))
    add_agent(workspace, prs, "old", ALL)
    assert lost("high", code=0) == []
    dispute(workspace, prs[0][0], "severity", prs[0][1][3], values=("low", "high"))
    assert [message for message, _ in lost("high")] == ["testing fault 1"]


@pytest.mark.parametrize("undecided", ["new", "old"])
def test_a_pending_match_may_hide_a_loss(workspace, lost, undecided):
    (pr, goldens), *_ = prs = add_prs(workspace, 12)
    add_agent(workspace, prs, "new", ALL if undecided == "new" else without(0), rounds=1)
    add_agent(workspace, prs, "old", ALL, rounds=1)
    found = workspace.store.reviews.get(RunKey(undecided), pr.key).findings[0]
    dispute(workspace, pr, "link", found, goldens[0].id)
    assert lost() == [("security fault 1", True)]


def test_a_disputed_golden_finding_that_both_caught_is_not_lost(workspace, lost):
    (pr, goldens), *_ = prs = add_prs(workspace, 12)
    for agent in ("new", "old"):
        add_agent(workspace, prs, agent, ALL, rounds=1)
    dispute(workspace, pr, "valid", goldens[0])
    assert lost(code=0) == []


def test_identical_reviews_lose_nothing_whatever_is_pending(workspace, lost):
    ((pr, _),) = add_prs(workspace, 1)
    for agent in ("new", "old"):
        add_review(workspace, pr, agent, finding("not judged"))
    assert lost(code=0) == []


def test_the_same_findings_as_a_new_version_score_equally_and_pass(workspace, rbtui, tmp_path):
    pr = add_pr(workspace)
    (leak,) = add_golden(workspace, pr, golden("Descriptors run out under load", line=3))
    file = tmp_path / "findings.json"
    said = [("Nothing closes conn", 30), ("Prefer a constant here", 60)]
    file.write_text(json.dumps([{"file": "app.py", "line": n, "message": m} for m, n in said]))

    def bring(agent):
        rbtui("import", "findings", file, "--agent", agent, "--pr", pr.key)
        rbtui("judge", "--judge", "words", "--set-default")

    bring("bot@v1")
    caught, noise = workspace.store.reviews.get(RunKey("bot@v1"), pr.key).findings
    verdicts = [NewVerdict("link", caught.id, True, leak.id), NewVerdict("valid", noise.id, False)]
    record(workspace, pr.key, verdicts)
    bring("bot@v2")
    figures = ("grounded_f", "augmented_f", "false_alarms_per_pr", "checked_share")
    rows = by_agent(rbtui("score", "--json"))
    v1, v2 = ([rows[agent][name] for name in figures] for agent in ("bot@v1", "bot@v2"))
    assert v1 == v2 == [1, pytest.approx(2 / 3), 1, 1]
    assert by_agent(rbtui("score", "--json", "--judge-only"))["bot@v2"]["grounded_f"] == 0
    assert "Gate passed" in rbtui("compare", "bot@v2", "bot@v1", "--gate", "--no-lost").stdout
