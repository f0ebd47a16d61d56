import pytest

from tests.support.contest import add_agent, add_contest, add_prs, as_json, by_agent, varied
from tests.support.records import add_review, finding


@pytest.fixture
def prs(workspace):
    return add_contest(workspace)


def test_verdicts_are_on_the_first_agent(prs, rbtui):
    won, lost = (
        as_json(rbtui("compare", *pair, "--json"))
        for pair in (("strong", "weak"), ("weak", "strong"))
    )
    assert (won["verdict"], won["recall"]["verdict"], won["winner"]) == (
        "better",
        "better",
        "strong",
    )
    assert (lost["verdict"], lost["winner"]) == ("worse", "strong")
    assert "strong is better than weak on grounded F1." in rbtui("compare", "strong", "weak").stdout


def test_a_tie_on_the_ranking_can_differ_on_noise(prs, rbtui):
    pairing = as_json(rbtui("compare", "strong", "loud", "--json"))
    assert (pairing["verdict"], pairing["winner"]) == ("too close to call", None)
    assert (pairing["noise"]["verdict"], pairing["noise"]["difference"]) == ("better", -3)


@pytest.mark.parametrize("flags", [(), ("--severity", "high", "--micro", "--beta", "2")])
def test_figures_are_the_leaderboards(prs, rbtui, flags):
    pairing = as_json(rbtui("compare", "strong", "weak", "--json", *flags))
    board = by_agent(rbtui("score", "--json", *flags))
    assert pairing["ranking"]["a"] == pytest.approx(board["strong"]["grounded_f"])
    assert pairing["recall"]["b"] == pytest.approx(board["weak"]["grounded_recall"])
    assert pairing["true_golden_count"] == board["weak"]["true_golden_count"]


def test_who_caught_what_and_what_b_adds(workspace, rbtui):
    prs = add_prs(workspace, 4)
    add_agent(workspace, prs, "a", lambda _, round_: [0, 1] if round_ == 1 else [0], rounds=2)
    add_agent(workspace, prs, "b", lambda _, round_: [1, 3] if round_ == 1 else [1], rounds=2)
    pairing = as_json(rbtui("compare", "a", "b", "--json"))
    assert [c["message"] for c in pairing["only_a"]] == [
        f"security fault {n}" for n in (1, 2, 3, 4)
    ]
    assert [(c["category"], c["rounds_caught"]) for c in pairing["only_b"]] == [("testing", 1)] * 4
    adds = pairing["b_adds"]
    assert (adds["alone"], adds["added"], adds["added_high_severity"]) == (6, 4, 2)
    assert adds["findings_per_pr"] == 1.5


def test_long_lists_are_cut_unless_all_is_asked(prs, rbtui):
    assert "more, of the same or lower severity" in rbtui("compare", "strong", "weak").stdout
    assert "more, of the same" not in rbtui("compare", "strong", "weak", "--all").stdout


def test_unlabelled_findings_leave_noise_pending(workspace, rbtui):
    prs = add_prs(workspace)
    add_agent(workspace, prs, "a", [0], unlabelled=2)
    add_agent(workspace, prs, "b", [0], false=1)
    noise = as_json(rbtui("compare", "a", "b", "--json"))["noise"]
    assert (noise["verdict"], noise["a"], noise["bounds"]["difference"]) == (
        "pending",
        None,
        [-1, 1],
    )


def test_an_unjudged_candidate_is_not_said_to_miss_anything_and_fails_the_gate(
    prs, workspace, rbtui
):
    for pr, _ in prs:
        add_review(workspace, pr, "new", finding("something"))
    pairing = as_json(rbtui("compare", "new", "strong", "--json", "--gate", code=3))
    assert (pairing["verdict"], pairing["only_b"], pairing["gate"]["passed"]) == (
        "pending",
        [],
        False,
    )


def test_a_crash_is_left_out_of_the_pairing_and_fails_the_gate(prs, workspace, rbtui):
    add_review(workspace, prs[0][0], "strong", round=2, status="crashed")
    pairing = as_json(rbtui("compare", "strong", "weak", "--json", "--gate", code=3))
    assert (pairing["pr_count"], pairing["verdict"]) == (7, "better")
    assert pairing["gate"]["failures"] == ["strong has 1 failed or missing review."]
    assert "Left out" in pairing["warnings"][0]
    rbtui("compare", "strong", "weak", "--gate", "--shared")


def test_the_gate_passes_a_small_drop_and_fails_a_significant_one(prs, workspace, rbtui):
    add_agent(workspace, prs, "nearly", varied([0, 1], [0, 1, 2], [0, 2]))
    assert "Gate passed" in rbtui("compare", "nearly", "strong", "--gate").stdout
    assert (
        "worse than strong on grounded recall"
        in rbtui("compare", "weak", "strong", "--gate", code=3).stdout
    )
    assert (
        "worse than strong on false alarms"
        in rbtui("compare", "loud", "strong", "--gate", code=3).stdout
    )
    assert as_json(rbtui("compare", "weak", "strong", "--json"))["gate"] is None


@pytest.mark.parametrize(
    ("flag", "limit", "code"),
    [
        ("--min", "grounded_recall=0.75", 0),
        ("--min", "grounded-recall=76%", 3),
        ("--min", "grounded_f1=85%", 0),
        ("--max", "false_alarms_per_pr=2", 0),
        ("--max", "false_alarms_per_pr=1.5", 3),  # it might be 1, and might be 2
        ("--min", "grounded_recall=60", 2),
        ("--min", "grounded_recall=nan", 2),
        ("--min", "grounded_recall", 2),
        ("--max", "speed=1", 2),
    ],
)
def test_thresholds(workspace, rbtui, flag, limit, code):
    prs = add_prs(workspace, 3)
    add_agent(workspace, prs, "new", [0, 1, 2], false=1, unlabelled=1, rounds=1)
    add_agent(workspace, prs, "old", [0], false=2, rounds=1)
    rbtui("compare", "new", "old", flag, limit, code=code)


def test_errors_name_a_remedy(prs, rbtui):
    assert "The agents are" in rbtui("compare", "strong", "nobody", code=1).stderr
    assert "Name two agents" in rbtui("compare", "weak", "weak", code=1).stderr
    assert "fewer filters" in rbtui("compare", "weak", "loud", "--language", "Ada", code=1).stderr


def test_the_leaderboard_has_intervals_and_ties(prs, rbtui):
    rows = as_json(rbtui("score", "--json"))
    assert [(r["agent"], r["tied_with_above"]) for r in rows] == [
        ("strong", False),
        ("loud", True),
        ("weak", False),
    ]
    low, high = rows[0]["intervals"]["grounded_f"]
    assert low < rows[0]["grounded_f"] < high
    table = rbtui("score").stdout
    assert "≈2  loud" in table and f"{low * 100:.1f}–{high * 100:.1f}" in table


def test_an_interval_depends_neither_on_other_agents_nor_on_the_order_of_prs(prs, workspace, rbtui):
    before = by_agent(rbtui("score", "--json"))["loud"]["intervals"]
    add_agent(workspace, prs, "another", [2])
    workspace.store.sets.add("reversed", [pr.key for pr, _ in reversed(prs)])
    after = by_agent(rbtui("score", "--json", "--set", "reversed"))["loud"]["intervals"]
    assert after == {column: pytest.approx(ends) for column, ends in before.items()}


@pytest.mark.parametrize(
    ("facet", "counts"),
    [
        ("severity", {"high": 16, "medium": 8, "low": 8}),
        ("language", {"Go": 16, "Python": 16}),
        ("size", {"small": 16, "large": 16}),
    ],
)
def test_each_slice_is_the_filtered_leaderboard_with_its_count(prs, rbtui, facet, counts):
    rows = [
        row for row in as_json(rbtui("score", "--by", facet, "--json")) if row["agent"] == "loud"
    ]
    assert {row["slice"]: row["true_golden_count"] for row in rows} == counts
    for row in rows:
        alone = by_agent(rbtui("score", f"--{facet}", row["slice"], "--json"))["loud"]
        assert alone["small_slice"] and row == {"by": facet, "slice": row["slice"], **alone}
    assert "Fewer than 30" in rbtui("score", "--by", facet).stdout


def test_sensitivity_shows_first_place_changing_with_beta(workspace, rbtui):
    prs = add_prs(workspace, 3)
    add_agent(workspace, prs, "precise", [0, 1], rounds=1)
    add_agent(workspace, prs, "thorough", [0, 1, 2, 4], rounds=1)
    rows = as_json(rbtui("score", "--sensitivity", "--json"))
    leaders = {(row["average"], row["beta"]): row["agent"] for row in rows if row["rank"] == 1}
    assert (leaders["macro", 0.5], leaders["micro", 2], len(leaders)) == ("precise", "thorough", 10)
    assert (
        "precise with β 0.25, 0.5; thorough with β 1, 2, 4"
        in rbtui("score", "--sensitivity").stdout
    )
    rbtui("score", "--sensitivity", "--by", "size", code=2)
