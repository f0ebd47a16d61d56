"""Every scoring formula.

They work on bounds, so that pending items widen a result instead of counting as false, and on
arrays, so that a bootstrap uses the same code as the leaderboard.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbtui.core.scoring.counts import COUNT_NAMES, Counts, Floats
from rbtui.core.scoring.metric_specs import METRICS, FScore, PerPr, Ratio

COLUMNS = tuple(metric.key for metric in METRICS if metric.shown)
RATIOS = {m.key: m.formula for m in METRICS if isinstance(m.formula, Ratio)}
PER_PR = {m.key: m.formula.counted for m in METRICS if isinstance(m.formula, PerPr)}
F_SCORES = {m.key: m.formula for m in METRICS if isinstance(m.formula, FScore)}
HEADLINE = tuple(key for f, parts in F_SCORES.items() for key in (*parts, f))
_ROUNDING = 1e-12


class Estimate(NamedTuple):
    """A figure, or the range that holds every possible outcome while items are pending.

    The bounds are None when it is undefined (a zero denominator).
    """

    low: float | None = None
    high: float | None = None
    pending: bool = False

    @property
    def value(self) -> float | None:
        return None if self.pending else self.low


class Bounds(NamedTuple):
    """Arrays of estimates. `surely` and `possibly` say where a value is defined at all."""

    low: Floats
    high: Floats
    surely: NDArray[np.bool_]
    possibly: NDArray[np.bool_]

    @property
    def decided(self) -> bool:
        """Where nothing is pending one array may stand for both bounds, which halves the work."""
        return self.low is self.high

    def at(self, *index: int) -> Estimate:
        return _estimate(
            self.low.item(index),
            self.high.item(index),
            self.surely.item(index),
            self.possibly.item(index),
        )

    def estimates(self) -> list[list[Estimate]]:
        """Every one of a table, for much less than asking for each."""
        rows = zip(*(part.tolist() for part in self), strict=True)
        return [list(map(_estimate, *row)) for row in rows]


def _estimate(low: float, high: float, surely: bool, possibly: bool) -> Estimate:
    if not possibly:
        return Estimate()
    pending = high - low > _ROUNDING or not surely
    return Estimate(low, high if pending else low, pending)


def side_by_side(spans: Sequence[Bounds]) -> Bounds:
    """Tables with the same rows, as one."""
    return Bounds(*map(np.hstack, zip(*spans, strict=True)))


def _divide(top: Floats, bottom: Floats, otherwise: float) -> Floats:
    # Several times quicker than NumPy's masked division.
    defined = bottom > 0
    return np.where(defined, top / (bottom + ~defined), otherwise)


def amount(counts: Counts, name: str) -> Bounds:
    """One count, for each run and PR."""
    defined = np.ones(counts.low(name).shape, dtype=bool)
    return Bounds(counts.low(name), counts.high(name), defined, defined)


def ratio(counts: Counts, name: str) -> Bounds:
    """One of RATIOS, for each run and PR."""
    good, bad, total = RATIOS[name]
    low = _divide(counts.low(good), counts.low(good) + counts.high(bad), 1.0)
    high = _divide(counts.high(good), counts.high(good) + counts.low(bad), 0.0)
    return Bounds(low, high, counts.low(total) > 0, counts.high(total) > 0)


def f_score(precision: Bounds, recall: Bounds, beta: float) -> Bounds:
    """Fβ, which is 0 when recall is 0 even if precision is undefined."""

    def combine(p: Floats, r: Floats) -> Floats:
        p = np.where(precision.possibly, p, 0.0)
        return _divide((1 + beta**2) * p * r, beta**2 * p + r, 0.0)

    low, decided = combine(precision.low, recall.low), precision.decided and recall.decided
    return Bounds(
        low,
        low if decided else combine(precision.high, recall.high),
        recall.surely & (precision.surely | (recall.high == 0)),
        recall.possibly & (precision.possibly | (recall.low == 0)),
    )


def _least_mean(values: Floats, span: Bounds, weights: Floats, size: Floats) -> Floats:
    """The least mean over the last axis, when values that may be undefined are free to be."""
    total = (values * span.surely) @ weights.T
    optional = span.possibly & ~span.surely
    # Taking optional values in rising order, each helps only while it is below the mean so far.
    for value in np.unique(values[optional]) if optional.any() else ():
        extra = ((optional & (values == value)) @ weights.T) * (
            value < _divide(total, size, np.inf)
        )
        total, size = total + value * extra, size + extra
    return _divide(total, size, 0.0)


def mean_of_defined(span: Bounds, weights: Floats) -> Bounds:
    """[row, item] to [row, weighting]: the mean of the items that are defined."""
    size = span.surely.astype(np.float64) @ weights.T
    low, surely = _least_mean(span.low, span, weights, size), size > 0
    if not (span.possibly & (~span.surely | (span.low != span.high))).any():
        return Bounds(low, low, surely, surely)  # nothing is pending
    possibly = surely if surely.all() else span.possibly @ weights.T > 0
    return Bounds(low, 0.0 - _least_mean(-span.high, span, weights, size), surely, possibly)


def pool(counts: Counts, weights: Floats | None = None) -> Counts:
    """Counts summed over PRs, as [run, weighting]."""
    *rest, prs = counts.array.shape
    weights = np.ones((1, prs)) if weights is None else weights
    summed = counts.array.reshape(math.prod(rest), prs) @ weights.T
    return Counts(summed.reshape(*rest, len(weights)))


def total(counts: Counts, name: str) -> Estimate:
    """One count, summed over all runs and PRs."""
    low, high = float(counts.low(name).sum()), float(counts.high(name).sum())
    return Estimate(low, high, high > low)


def totals(counts: Counts, membership: Floats) -> list[dict[str, Estimate]]:
    """Every count of each agent, summed over its runs and all PRs."""
    by_agent = (pool(counts).array[..., 0] @ membership.T).transpose(2, 0, 1).tolist()
    return [
        {
            name: Estimate(low, high, high > low)
            for name, (low, high) in zip(COUNT_NAMES, own, strict=True)
        }
        for own in by_agent
    ]


def score_rounds(
    counts: Counts,
    *,
    beta: float = 1.0,
    micro: bool = False,
    weights: Floats | None = None,
    only: Collection[str] = (*RATIOS, *PER_PR),
) -> dict[str, Bounds]:
    """Every metric of each run over its PRs, as [run, weighting].

    Each row of `weights` says how many times each PR counts: one resample of a bootstrap.
    `only` names the ratios and counts to work out. An Fβ comes with its precision and recall.
    """
    weights = np.ones((1, counts.array.shape[-1])) if weights is None else weights
    pooled = pool(counts, weights) if micro else None
    metrics = {
        name: ratio(pooled, name) if pooled else mean_of_defined(ratio(counts, name), weights)
        for name in RATIOS
        if name in only
    }
    metrics |= f_scores(metrics, beta)
    for name, count in PER_PR.items():
        if name in only:
            metrics[name] = per_review(counts, counts.low(count), counts.high(count), weights)
    return metrics


def per_review(counts: Counts, least: Floats, most: Floats, weights: Floats | None) -> Bounds:
    """[run, PR] to [run, weighting]: the mean of an amount over the PRs that a run reviewed."""
    weights = np.ones((1, counts.array.shape[-1])) if weights is None else weights
    reviews = counts.low("review_count") @ weights.T
    low = _divide(least @ weights.T, reviews, 0)
    high = low if np.array_equal(least, most) else _divide(most @ weights.T, reviews, 0)
    return Bounds(low, high, reviews > 0, reviews > 0)


def score_column(
    counts: Counts, column: str, beta: float, micro: bool, weights: Floats | None = None
) -> Bounds:
    """One of `score_rounds`, for less work."""
    only = F_SCORES.get(column, (column,))
    return score_rounds(counts, beta=beta, micro=micro, weights=weights, only=only)[column]


def f_scores(metrics: Mapping[str, Bounds], beta: float) -> dict[str, Bounds]:
    """Each Fβ whose precision and recall are there."""
    return {
        name: f_score(metrics[precision], metrics[recall], beta)
        for name, (precision, recall) in F_SCORES.items()
        if precision in metrics and recall in metrics
    }


def mean_of_rounds(rounds: Bounds, membership: Floats) -> Bounds:
    """[run, weighting] to [weighting, agent]. `membership[agent, run]` is 1 for an agent's runs."""
    return mean_of_defined(
        Bounds(rounds.low.T, rounds.high.T, rounds.surely.T, rounds.possibly.T), membership
    )


def spread(values: list[float]) -> float | None:
    """The sample deviation over rounds; there is none below two."""
    if len(values) < 2:
        return None
    return math.dist(values, [math.fsum(values) / len(values)] * len(values)) / math.sqrt(
        len(values) - 1
    )
