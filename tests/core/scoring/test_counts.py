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
