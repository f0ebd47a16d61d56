"""Every scoring formula.

They work on bounds, so that pending items widen a result instead of counting as false, and on
arrays, so that a bootstrap uses the same code as the leaderboard.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbtui.core.ledger import Counts, Floats

# Each ratio is good / (good + bad), by the names of those two counts and of their sum.
RATIOS = {
    "grounded_precision": ("matched_tp_count", "matched_fp_count", "matched_count"),
    "grounded_recall": ("golden_covered_count", "golden_missed_count", "golden_tp_count"),
    "augmented_precision": ("true_count", "false_alarm_count", "candidate_count"),
    "augmented_recall": ("issues_found_count", "golden_missed_count", "issues_known_count"),
    "hit_rate": ("matched_tp_count", "non_hit_count", "candidate_count"),
    "novel_tp_yield": ("unmatched_tp_count", "not_novel_tp_count", "candidate_count"),
}
# Noise: a count for each reviewed PR, of which less is better.
PER_PR = {
    "findings_per_pr": "candidate_count",
    "false_alarms_per_pr": "false_alarm_count",
    "duplicates_per_pr": "duplicate_count",
}
FAMILIES = ("grounded", "augmented")
HEADLINE = tuple(f"{family}_{part}" for family in FAMILIES for part in ("precision", "recall", "f"))
COLUMNS = (*HEADLINE, "findings_per_pr", "hit_rate", "false_alarms_per_pr", "duplicates_per_pr")
_ROUNDING = 1e-12


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure, or the range that holds every possible outcome while items are pending.

    The bounds are None when it is undefined (a zero denominator).
    """

    low: float | None = None
    high: float | None = None
    pending: bool = False

    @property
    def value(self) -> float | None:
        return None if self.pending else self.low


class Span(NamedTuple):
    """Arrays of estimates. `surely` and `possibly` say where a value is defined at all."""

    low: Floats
    high: Floats
    surely: NDArray[np.bool_]
    possibly: NDArray[np.bool_]

    def at(self, *index: int) -> Estimate:
        if not self.possibly[index]:
            return Estimate()
        low, high = float(self.low[index]), float(self.high[index])
        pending = high - low > _ROUNDING or not self.surely[index]
        return Estimate(low, high if pending else low, pending)


def _divide(top: Floats, bottom: Floats, otherwise: float) -> Floats:
    result: Floats = np.full(np.broadcast(top, bottom).shape, otherwise, dtype=np.float64)
    return np.divide(top, bottom, out=result, where=bottom > 0)


def ratio(counts: Counts, name: str) -> Span:
    """One of RATIOS, for each run and PR."""
    good, bad, total = RATIOS[name]
    low = _divide(counts.low(good), counts.low(good) + counts.high(bad), 1.0)
    high = _divide(counts.high(good), counts.high(good) + counts.low(bad), 0.0)
    return Span(low, high, counts.low(total) > 0, counts.high(total) > 0)


def f_score(precision: Span, recall: Span, beta: float) -> Span:
    """Fβ, which is 0 when recall is 0 even if precision is undefined."""

    def combine(p: Floats, r: Floats) -> Floats:
        p = np.where(precision.possibly, p, 0.0)
        return _divide((1 + beta**2) * p * r, beta**2 * p + r, 0.0)

    return Span(
        combine(precision.low, recall.low),
        combine(precision.high, recall.high),
        recall.surely & (precision.surely | (recall.high == 0)),
        recall.possibly & (precision.possibly | (recall.low == 0)),
    )


def _least_mean(values: Floats, span: Span, weights: Floats) -> Floats:
    """The least mean over the last axis, when values that may be undefined are free to be."""
    total = np.where(span.surely, values, 0.0) @ weights.T
    size = span.surely @ weights.T
    mean = _divide(total, size, np.inf)
    optional = span.possibly & ~span.surely
    # Taking optional values in rising order, each helps only while it is below the mean so far.
    for value in np.unique(values[optional]):
        extra = ((optional & (values == value)) @ weights.T) * (value < mean)
        total, size = total + value * extra, size + extra
        mean = _divide(total, size, np.inf)
    return np.where(size > 0, mean, 0.0)


def mean_of_defined(span: Span, weights: Floats) -> Span:
    """[row, item] to [row, weighting]: the mean of the items that are defined."""
    return Span(
        _least_mean(span.low, span, weights),
        0.0 - _least_mean(-span.high, span, weights),
        span.surely @ weights.T > 0,
        span.possibly @ weights.T > 0,
    )


def pool(counts: Counts, weights: Floats | None = None) -> Counts:
    """Counts summed over PRs, as [run, weighting]."""
    runs, prs, *rest = counts.array.shape
    weights = np.ones((1, prs)) if weights is None else weights
    summed = weights @ counts.array.reshape(runs, prs, rest[0] * rest[1])
    return Counts(summed.reshape(runs, len(weights), *rest))


def total(counts: Counts, name: str) -> Estimate:
    """One count, summed over all runs and PRs."""
    low, high = float(counts.low(name).sum()), float(counts.high(name).sum())
    return Estimate(low, high, high > low)


def score_rounds(
    counts: Counts,
    *,
    beta: float = 1.0,
    micro: bool = False,
    weights: Floats | None = None,
    only: Collection[str] = (*RATIOS, *PER_PR),
) -> dict[str, Span]:
    """Every metric of each run over its PRs, as [run, weighting].

    Each row of `weights` says how many times each PR counts: one resample of a bootstrap.
    `only` names the ratios and counts to work out. An Fβ comes with its precision and recall.
    """
    weights = np.ones((1, counts.array.shape[1])) if weights is None else weights
    pooled = pool(counts, weights) if micro else None
    metrics = {
        name: ratio(pooled, name) if pooled else mean_of_defined(ratio(counts, name), weights)
        for name in RATIOS
        if name in only
    }
    metrics |= f_scores(metrics, beta)
    for name, count in PER_PR.items():
        if name in only:
            reviews = counts.low("review_count") @ weights.T
            low, high = (
                _divide(end(count) @ weights.T, reviews, 0) for end in (counts.low, counts.high)
            )
            metrics[name] = Span(low, high, reviews > 0, reviews > 0)
    return metrics


def f_scores(metrics: Mapping[str, Span], beta: float) -> dict[str, Span]:
    """The Fβ of each family whose precision and recall are there."""
    return {
        f"{family}_f": f_score(metrics[f"{family}_precision"], metrics[f"{family}_recall"], beta)
        for family in FAMILIES
        if {f"{family}_precision", f"{family}_recall"} <= metrics.keys()
    }


def mean_of_rounds(rounds: Span, membership: Floats) -> Span:
    """[run, weighting] to [weighting, agent]. `membership[agent, run]` is 1 for an agent's runs."""
    return mean_of_defined(
        Span(rounds.low.T, rounds.high.T, rounds.surely.T, rounds.possibly.T), membership
    )


def spread(values: list[float]) -> float | None:
    """The sample deviation over rounds; there is none below two."""
    return float(np.std(values, ddof=1)) if len(values) > 1 else None
