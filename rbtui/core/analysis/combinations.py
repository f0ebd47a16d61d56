"""The reviewers that together catch the most within a budget, and how that holds on other PRs."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbtui.core.scoring.counts import Floats

LARGEST = 3
FOLDS = 10
_DIGITS = 9


class Coverage(NamedTuple):
    """What each reviewer does on the same PRs."""

    caught: Floats  # [agent, golden finding]: the share of its rounds that surely caught it
    pr_of: NDArray[np.intp]  # each golden finding's PR
    to_read: Floats  # [agent, PR]: the findings of an average round

    def together(self, members: tuple[int, ...]) -> float:
        """Golden findings that any of them catches: the mean over every pairing of their rounds."""
        return float((1 - (1 - self.caught[list(members)]).prod(axis=0)).sum())


class HeldOut(NamedTuple):
    """Each fold of the PRs, scored with the reviewers that the other folds chose."""

    caught: float
    to_read: float  # for each PR
    same_choice: int  # how many of the folds chose as all PRs do
    folds: int


class BestGroup(NamedTuple):
    members: tuple[int, ...]
    caught: float
    to_read: float  # for each PR
    held_out: HeldOut | None  # None with one PR


def best_groups(coverage: Coverage, budget: float) -> list[BestGroup]:
    """The best of at most one, two and three reviewers. Nobody is chosen where nobody fits."""
    agents, prs = coverage.to_read.shape
    groups = [g for size in range(LARGEST + 1) for g in combinations(range(agents), size)]
    sizes = np.array(list(map(len, groups)))
    # A further reviewer, who says nothing, fills every group up to the same size.
    filled = np.array([[*group, *[agents] * (LARGEST - len(group))] for group in groups])
    missed = np.vstack([1 - coverage.caught, np.ones(len(coverage.pr_of))])
    written = np.vstack([coverage.to_read, np.zeros(prs)])
    folds = min(FOLDS, prs)
    fold_of = np.arange(prs) % folds
    caught, read = np.zeros((2, folds, len(groups)))
    for fold in range(folds):
        own = missed[:, fold_of[coverage.pr_of] == fold]
        missed_by_all = np.array([(own * first) @ own.T for first in own])
        caught[fold] = own.shape[1] - missed_by_all[tuple(filled.T)]
        read[fold] = written[:, fold_of == fold].sum(axis=1)[filled].sum(axis=1)

    def choose(among: NDArray[np.bool_], size: int) -> int:
        """On some folds. Of those that catch as much, the quietest, and then the smallest."""
        per_pr = (read[among].sum(axis=0) / among[fold_of].sum()).round(_DIGITS)
        barred = (sizes > size) | (per_pr > budget)
        return int(np.lexsort((per_pr, -caught[among].sum(axis=0).round(_DIGITS), barred))[0])

    found, every = [], np.arange(folds)
    for size in range(1, LARGEST + 1):
        best, held_out = choose(every >= 0, size), None
        if folds > 1:
            chosen = [choose(every != fold, size) for fold in range(folds)]
            tested = float(caught[every, chosen].sum()), float(read[every, chosen].sum() / prs)
            held_out = HeldOut(*tested, chosen.count(best), folds)
        totals = float(caught[:, best].sum()), float(read[:, best].sum() / prs)
        found.append(BestGroup(groups[best], *totals, held_out))
    return found
