import random

from rbtui.core.records import RunKey
from rbtui.core.scoring.outcomes import ABSENT, CAUGHT, MISSED, Slice
from rbtui.flows.scoring.case_cache import CaseCache
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden


def test_each_golden_findings_roles_are_listed_by_run(workspace):
    first, clean, last = (add_pr(workspace, number) for number in (1, 2, 3))
    goldens = add_golden(workspace, first, golden("leak"), golden("typo", severity="low"))
    add_links(workspace, add_review(workspace, first, "a", finding("leak")), goldens, {(0, 0)})
    add_review(workspace, first, "b")
    add_review(workspace, clean, "a", finding("nothing"))
    goldens = add_golden(workspace, last, golden("race"))
    add_links(workspace, add_review(workspace, last, "b", finding("race")), goldens, {(0, 0)})
    add_review(workspace, last, "unwanted")
    cache = CaseCache(workspace)
    prs = [cache.summary(pr.key).outcomes for pr in (first, clean, last)]
    table = cache.counter.golden_roles(prs, [RunKey("b"), RunKey("a")], Slice(("high",)), [2, 0, 1])
    assert table.tolist() == [[MISSED, ABSENT, CAUGHT], [CAUGHT, ABSENT, 0]]


def test_counting_again_after_a_change_gives_what_counting_afresh_does(workspace):
    prs, chance = [add_pr(workspace, number) for number in range(1, 5)], random.Random(0)
    goldens = {
        pr: add_golden(workspace, pr, golden("leak"), golden("typo", severity="low")) for pr in prs
    }
    add_links(workspace, [], [], ())  # so that the cache starts with its judge
    cache, given = CaseCache(workspace), []
    for step in range(40):
        pr, said = chance.choice(prs), [finding(f"{step} {n}") for n in range(chance.randrange(3))]
        found = add_review(workspace, pr, chance.choice("abc"), *said)
        add_links(workspace, found, goldens[pr], {(0, chance.randrange(2))})
        cache.forget(pr.key)
        # Every few steps, one more thing differs: the PRs' order or number, the runs or the slice.
        some = (prs, prs[::-1], prs[:3])[step // 7 % 3]
        runs, within = list(map(RunKey, ("ab", "cb")[step // 9 % 2])), Slice(("low",) * (step > 24))
        counts, expected = (
            one.counter.count([one.summary(pr.key).outcomes for pr in some], runs, within)
            for one in (cache, CaseCache(workspace))
        )
        given.append((counts.array, expected.array.tolist()))
    assert all(array.tolist() == expected for array, expected in given)  # the earlier ones too
