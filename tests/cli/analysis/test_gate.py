"""`compare --gate` passes on evidence, and not for the lack of it."""

import pytest

from tests.support.contest import add_agent, add_prs, as_json
from tests.support.records import add_golden, add_links, add_pr, add_review, finding

ALL = [0, 1, 2, 3]


@pytest.fixture
def failures(rbtui):
    def run(*flags, code):
        said = rbtui("compare", "new", "old", "--gate", "--json", *flags, code=code)
        return " ".join(as_json(said)["gate"]["failures"])

    return run


def add_clean_prs(workspace, numbers):
    return [(pr := add_pr(workspace, number), add_golden(workspace, pr)) for number in numbers]


@pytest.mark.parametrize("with_golden", [1, 2])
@pytest.mark.parametrize("rounds", [(1, 1), (1, 3), (3, 1)])
def test_a_silent_candidate_fails_however_few_prs_have_golden_findings(
    workspace, failures, with_golden, rounds
):
    prs, clean = add_prs(workspace, with_golden), add_clean_prs(workspace, range(10, 14))
    add_agent(workspace, prs + clean, "new", [], rounds=rounds[0])
    add_agent(workspace, prs, "old", ALL, rounds=rounds[1])
    add_agent(workspace, clean, "old", [], rounds=rounds[1])
    said = failures(code=3)
    assert f"On grounded recall, new has 0.0 and old has 100.0. With {with_golden} PR" in said
    assert "too few to rule out a large drop" in said


@pytest.mark.parametrize(("count", "code"), [(3, 3), (5, 3), (30, 0)])
def test_one_lost_pr_fails_until_enough_others_rule_out_a_large_drop(
    workspace, failures, count, code
):
    prs = add_prs(workspace, count)
    add_agent(workspace, prs, "new", lambda number, _: ALL if number > 1 else [], rounds=1)
    add_agent(workspace, prs, "old", ALL, rounds=1)
    assert ("too few to rule out" in failures(code=code)) == bool(code)


def test_a_low_recall_that_vanishes_is_a_large_drop(workspace, failures):
    prs = add_prs(workspace, 12)
    add_agent(workspace, prs, "new", [], rounds=1)
    add_agent(workspace, prs, "old", lambda number, _: [0] if number < 3 else [], rounds=1)
    assert "new has 0.0 and old has 4.2" in failures(code=3)


def test_a_gain_on_one_pr_does_not_hide_as_large_a_loss_on_the_other(workspace, failures):
    prs = add_prs(workspace, 2)
    add_agent(workspace, prs, "new", lambda number, _: ALL if number == 1 else [], rounds=1)
    add_agent(workspace, prs, "old", lambda number, _: ALL if number == 2 else [], rounds=1)
    assert "too few to rule out" in failures(code=3)


@pytest.mark.parametrize("count", [1, 2, 3, 5])
@pytest.mark.parametrize("extra", [[], [2]])
def test_a_candidate_that_loses_nowhere_passes_on_any_set(workspace, failures, count, extra):
    prs = add_prs(workspace, count)
    add_agent(workspace, prs, "new", lambda n, _: [0, 1, *(extra if n == 1 else [])], unlabelled=2)
    add_agent(workspace, prs, "old", [0, 1], unlabelled=2, rounds=1)
    assert not failures(code=0)


@pytest.mark.parametrize("count", [1, 2, 8])
@pytest.mark.parametrize("flags", [(), ("--micro",), ("--severity", "high")])
def test_hit_rate_stands_in_while_noise_is_pending(workspace, failures, count, flags):
    prs = add_prs(workspace, count)
    add_agent(workspace, prs, "new", [0], unlabelled=49, rounds=1)
    add_agent(workspace, prs, "old", [0], unlabelled=1, rounds=1)
    said = failures(*flags, code=3)
    assert "hit rate" in said and "stands in for false alarms" in said
    assert count > 2 or "new has 2.0 and old has 50.0" in said


def test_pending_noise_under_a_filter_does_not_fail_by_itself(workspace, failures):
    prs = add_prs(workspace)
    add_agent(workspace, prs, "new", [0], unlabelled=2)
    add_agent(workspace, prs, "old", [0], unlabelled=3)
    assert not failures("--severity", "high", code=0)


def test_without_a_hit_on_either_side_the_number_of_findings_stands_in(workspace, failures):
    prs = add_prs(workspace, 4)
    add_agent(workspace, prs, "new", [], unlabelled=20, rounds=1)
    add_agent(workspace, prs, "old", [], rounds=1)
    assert "worse than old on findings per PR" in failures(code=3)


@pytest.mark.parametrize("count", [1, 6])
def test_a_flood_of_false_alarms_on_one_pr_fails(workspace, failures, count):
    prs = add_prs(workspace, count)
    add_agent(workspace, prs[:1], "new", [0], false=40, rounds=1)
    add_agent(workspace, prs[1:], "new", [0], rounds=1)
    add_agent(workspace, prs, "old", [0], rounds=1)
    assert "too few to rule out a large rise" in failures(code=3)


@pytest.mark.parametrize("count", [1, 2, 6])
@pytest.mark.parametrize("judged", [True, False])
@pytest.mark.parametrize("ranking", ["grounded_f", "augmented_f", "false_alarms_per_pr"])
def test_identical_reviews_pass_whatever_is_pending(workspace, failures, count, judged, ranking):
    for pr, goldens in add_prs(workspace, count):
        for agent, round_ in (("new", 1), ("old", 1), ("old", 2), ("old", 3)):
            said = finding("a fault", line=1), finding("perhaps", line=40)
            stored = add_review(workspace, pr, agent, *said, round=round_)
            if judged:
                add_links(workspace, stored, goldens, {(0, 0)})
    assert not failures("--rank-by", ranking, code=0)


def test_as_many_unjudged_findings_are_not_identical_ones(workspace, failures):
    for pr, _ in add_prs(workspace, 4):
        for agent in ("new", "old"):
            add_review(workspace, pr, agent, finding(f"what {agent} thinks", line=1))
    assert "waits for pending findings" in failures(code=3)


def test_an_incomplete_baseline_fails_unless_shared_prs_are_asked_for(workspace, failures):
    prs = add_prs(workspace)
    add_agent(workspace, prs, "new", lambda number, _: ALL if number == 1 else [], rounds=1)
    add_agent(workspace, prs[:1], "old", ALL, rounds=1)
    assert failures(code=3) == "old has 7 failed or missing reviews."
    assert not failures("--shared", code=0)


def test_an_unranked_side_fails_and_one_that_was_not_blind_is_marked(workspace, failures, rbtui):
    prs = add_prs(workspace, 3)
    add_agent(workspace, prs, "new", ALL, details={"blind": False})
    add_agent(workspace, prs, "old", [0], details={"awaits_code": True})
    assert "old is unranked" in failures(code=3)
    assert "not blind" in rbtui("compare", "new", "old").stdout
    assert as_json(rbtui("compare", "new", "old", "--json"))["blind"] == {"a": False, "b": None}
