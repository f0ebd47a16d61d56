"""How far one finding can move a run's figure."""

from typing import TypeAlias

import numpy as np

from rbtui.core.scoring.counts import COUNT_NAMES, COUNTED_ROLES, Counts, Floats
from rbtui.core.scoring.metrics import F_SCORES, PER_PR, Bounds, f_score, ratio

# How many items each role gains when a question goes one way and not the other.
Move: TypeAlias = tuple[tuple[int, float], ...]
_NOISE = 1e-12


def move_size(counts: Counts, column: str, move: Move, beta: float, micro: bool) -> Floats:
    """[run, PR]: how far the run's figure moves with one move in that PR.

    Whatever is pending counts as half of each outcome, so the move goes half its way to each side.
    """
    gains = [
        sum(gain for role, gain in move if role & COUNTED_ROLES.get(name, 0))
        for name in COUNT_NAMES
    ]
    if column in PER_PR:
        reviewed = counts.low("review_count")
        gain = abs(gains[COUNT_NAMES.index(PER_PR[column])])
        return gain * reviewed / reviewed.sum(axis=1, keepdims=True).clip(1)  # type: ignore[no-any-return]
    middle, half = counts.array.mean(axis=1), np.array(gains)[:, None, None] / 2
    if micro:
        middle = middle.sum(axis=2, keepdims=True)
    ends = [_figure(middle, (middle + step).clip(0), column, beta) for step in (half, -half)]
    moved = np.abs(ends[0].low - ends[1].low)
    return np.broadcast_to(np.where(moved > _NOISE, moved, 0.0), counts.array.shape[2:])


def _figure(before: Floats, after: Floats, column: str, beta: float) -> Bounds:
    """[run, PR]: the run's figure, if only that PR's counts changed. Both are [count, run, PR]."""
    if column in F_SCORES:
        precision, recall = (_figure(before, after, part, beta) for part in F_SCORES[column])
        return f_score(precision, recall, beta)
    old, new = (ratio(_decided(values), column) for values in (before, after))
    own = old.low * old.surely
    total = own.sum(axis=1, keepdims=True) - own + new.low * new.surely
    size = old.surely.sum(axis=1, keepdims=True) - old.surely + new.surely
    mean = total / size.clip(1)
    return Bounds(mean, mean, size > 0, size > 0)


def _decided(values: Floats) -> Counts:
    return Counts(np.broadcast_to(values[:, None], (len(values), 2, *values.shape[1:])))
