"""Where reviewers differ."""

from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.differences import Sides, differences
from tests.support.contest import add_agent, add_prs
from tests.support.records import add_review, finding


def found(workspace, *agents):
    cache = CaseCache(workspace)
    prs = [cache.summary(key) for key in cache.sets["main"]]
    runs = sorted({run for pr in prs for run in pr.reviews})
    outcomes, sizes = [pr.outcomes for pr in prs], [pr.golden_count for pr in prs]
    return differences(cache.counter, outcomes, sizes, runs, {name: name for name in agents})


def test_equal_counts_do_not_hide_different_catches(workspace):
    prs = add_prs(workspace, 1)
    add_agent(workspace, prs, "a", [0, 1])
    add_agent(workspace, prs, "b", [0, 2])
    one = found(workspace, "a", "b")
    assert one.sides(0) == [
        Sides(1, ["a"], ["b"]),
        Sides(2, ["b"], ["a"]),
        Sides(0, ["a", "b"], []),
        Sides(3, [], ["a", "b"]),
    ]  # and not the known false one
    assert one.clauses(0) == ["only a caught 1", "only b caught 1"]
    assert one.sentence() == (
        "a and b differ on 2 of 4 true golden findings, in 1 PR. "
        "Among them, only a caught 1, only b 1. Every reviewer missed 1."
    )


def test_the_leaders_weigh_more_than_all_the_rest(workspace):
    prs = add_prs(workspace, 3)
    for name in "ab":
        add_agent(workspace, prs, name, [0], rounds=1)
    add_agent(workspace, prs, "c", lambda number, _: [] if number == 3 else [0], rounds=1)
    add_agent(workspace, prs, "d", lambda number, _: [1, 2, 3] if number == 2 else [0], rounds=1)
    four = found(workspace, *"abcd")
    assert four.weights == [(0, 0), (0, 12), (1, 3)]
    assert [four.clauses(at) for at in range(3)] == [
        ["each caught 1"],
        ["each caught 1", "others caught 3 more"],
        ["only c missed 1"],
    ]


def test_a_catch_takes_half_of_the_rounds(workspace):
    prs = add_prs(workspace, 1)
    add_agent(workspace, prs, "a", lambda _, round_: [[0, 1], [0], []][round_ - 1])
    add_agent(workspace, prs, "b", lambda _, round_: [[1], []][round_ - 1], rounds=2)
    assert found(workspace, "a", "b").mean_counts("b", 0) == (0.5, 3.5, False)
    assert found(workspace, "a", "b").sides(0)[:2] == [
        Sides(0, ["a"], ["b"]),
        Sides(1, ["b"], ["a"]),
    ]


def test_what_is_pending_or_unreviewed_is_no_miss(workspace):
    prs = add_prs(workspace, 2)
    add_agent(workspace, prs, "a", [0], rounds=1)
    add_review(workspace, prs[0][0], "b", finding("not judged yet", line=1))
    two = found(workspace, "a", "b")
    assert two.mean_counts("b", 0).pending and not two.mean_counts("a", 0).pending
    assert two.weights == [(0, 0), (0, 0)]
    assert not any("b" in one.missed for at in (0, 1) for one in two.sides(at))
    assert two.clauses(0) == two.clauses(1) == ["pending, or not reviewed by all"]
    assert two.sentence().endswith("For 8, a match is pending or a review is missing.")


def test_with_one_reviewer_or_none(workspace):
    prs = add_prs(workspace, 1)
    assert found(workspace).sentence() == "No reviewer has results yet."
    add_agent(workspace, prs, "a", [0])
    assert found(workspace, "a").sentence().startswith("a, the only reviewer, caught 1 of 4")
