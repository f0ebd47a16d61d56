from itertools import combinations

import numpy as np
import pytest

from rbtui.core.analysis.combinations import Coverage, best_groups


def slow_best(coverage, prs, size, budget):
    """Caught, then fewer to read, over some PRs."""

    def score(group):
        own = coverage.caught[list(group)][:, np.isin(coverage.pr_of, prs)]
        read = coverage.to_read[list(group)][:, prs].sum() / len(prs)
        return round((1 - (1 - own).prod(axis=0)).sum(), 9), -read

    groups = (g for k in range(size + 1) for g in combinations(range(len(coverage.caught)), k))
    return max((g for g in groups if -score(g)[1] <= budget), key=score)


@pytest.mark.parametrize("seed", range(4))
def test_it_equals_trying_every_group_on_every_fold(seed):
    random, prs, budget = np.random.default_rng(seed), 23, 6
    pr_of = np.sort(random.integers(0, prs, 60))
    coverage = Coverage(random.choice([0, 0, 0.5, 1], (6, 60)), pr_of, random.random((6, prs)) * 5)
    for size, found in enumerate(best_groups(coverage, budget), 1):
        assert found.members == slow_best(coverage, list(range(prs)), size, budget)
        assert found.caught == pytest.approx(coverage.together(found.members))
        held_out = 0
        for fold in range(10):
            group = slow_best(coverage, [pr for pr in range(prs) if pr % 10 != fold], size, budget)
            own = coverage.caught[list(group)][:, pr_of % 10 == fold]
            held_out += (1 - (1 - own).prod(axis=0)).sum()
        assert found.held_out.caught == pytest.approx(held_out)


def test_a_lead_that_is_luck_goes_on_other_prs():
    """Each reviewer catches the one problem of one PR, so no choice helps on another PR."""
    coverage = Coverage(np.eye(5), np.arange(5), np.ones((5, 5)))
    found = best_groups(coverage, 10)
    assert [(group.caught, group.held_out.caught) for group in found] == [(1, 0), (2, 0), (3, 0)]
