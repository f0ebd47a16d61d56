"""95% intervals and paired differences, from a seeded bootstrap over PRs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from statistics import NormalDist
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from rbtui.core.scoring.columns import lower_is_better
from rbtui.core.scoring.counts import Counts, Floats
from rbtui.core.scoring.metrics import (
    F_SCORES,
    PER_PR,
    RATIOS,
    Bounds,
    Estimate,
    f_scores,
    mean_of_rounds,
    score_rounds,
)

RESAMPLES = 1000
SEED = 0
# Two PRs that agree show no spread at all, and would make any gap look certain.
FEWEST_PRS = 3
_TAIL = 0.025
_Z = NormalDist().inv_cdf(1 - _TAIL)
ROUNDING = 1e-9  # figures that are closer than this are equal

Interval: TypeAlias = tuple[float, float]
Significance: TypeAlias = Literal["better", "worse", "too close to call", "pending", "undefined"]


class Difference(NamedTuple):
    """One agent's figure minus another's, on the same PRs. The significance is the first's."""

    gap: Estimate
    interval: Interval | None
    significance: Significance


@lru_cache(maxsize=4)
def resample_weights(prs: int) -> Floats:
    """[weighting, PR]: the set as it is, then how often each resample draws each PR."""
    # NumPy promises that the raw stream never changes, which it does not of its samplers.
    stream, weights = np.random.PCG64(SEED), np.ones((1 + RESAMPLES, prs))
    for resample in weights[1:] if prs else ():
        resample[:] = np.bincount((stream.random_raw(prs) % prs).astype(np.intp), minlength=prs)
    return weights


@cache
def small_set_stretch(prs: int) -> float:
    """How much wider than its percentiles an interval over this many PRs must be.

    Resamples understate the variance by (n - 1) / n, and treat it as known, where Student's t
    applies. The quantile of t is its Cornish-Fisher series, good to 1% from two degrees up.
    """
    freedom, z2 = prs - 1, _Z**2
    terms = (
        1.0,
        (z2 + 1) / 4,
        (5 * z2**2 + 16 * z2 + 3) / 96,
        (3 * z2**3 + 19 * z2**2 + 17 * z2 - 15) / 384,
        (79 * z2**4 + 776 * z2**3 + 1482 * z2**2 - 1920 * z2 - 945) / 92160,
    )
    return math.sqrt(prs / freedom) * sum(term / freedom**i for i, term in enumerate(terms))


def bearing_count(column: str) -> str:
    """A PR bears on a column if this count is above zero there. Any PR bears on a figure per PR."""
    ratio = RATIOS.get(F_SCORES.get(column, (column,))[-1])
    return ratio.total if ratio else "review_count"


def _interval(draws: Bounds, prs: int) -> Interval | None:
    """From one figure under every weighting. It holds the interval of every pending outcome."""
    if prs < FEWEST_PRS or not draws.possibly[0]:
        return None
    lows, highs = (middle_95(end[1:][draws.possibly[1:]]) for end in (draws.low, draws.high))
    stretch, least, most = small_set_stretch(prs), draws.low.item(0), draws.high.item(0)
    # The percentiles move away from the figure, taken at the far end of its range.
    low = stretch * lows[0] - (stretch - 1) * most
    high = stretch * highs[1] - (stretch - 1) * least
    return min(low, least), max(high, most)


def middle_95(values: Floats) -> Interval:
    ordered = np.sort(values)
    outside = max(int(_TAIL * len(ordered)) - 1, 0)
    return ordered.item(outside), ordered.item(-1 - outside)


def _significance(gaps: Bounds, interval: Interval | None, prs: int) -> Significance:
    """Where a gap above zero is better."""
    if not gaps.possibly[0]:
        return "undefined"
    if interval and interval[0] > ROUNDING:
        return "better"
    if interval and interval[1] < -ROUNDING:
        return "worse"
    if gaps.at(0).pending:
        # The gap at its most and at its least: could settling what is pending decide it?
        most = _interval(gaps._replace(low=gaps.high), prs)
        least = _interval(gaps._replace(high=gaps.low), prs)
        if not most or not least or most[0] > ROUNDING or least[1] < -ROUNDING:
            return "pending"
    return "too close to call"


def _clipped(interval: Interval, least: float, most: float) -> Interval:
    return max(interval[0], least), min(interval[1], most)


class Resampled:
    """One column's figure for every agent, under the same resamples, so that any two can be paired.

    `prs` says, for each agent, how many PRs bear on the figure: in a narrow slice, few do.
    Without a column, the figure has no limits, and more of it is better.
    """

    def __init__(self, column: str | None, means: Bounds, prs: Sequence[int]) -> None:
        self._column, self._prs = column, prs
        low, high, surely, possibly = (list(np.ascontiguousarray(part.T)) for part in means)
        self._draws = list(map(Bounds, low, low if means.decided else high, surely, possibly))
        self._intervals: dict[int, Interval | None] = {}
        self._differences: dict[tuple[int, int], Difference] = {}

    def figure(self, agent: int) -> Estimate:
        return self._draws[agent].at(0)

    def interval(self, agent: int) -> Interval | None:
        if agent not in self._intervals:
            self._intervals[agent] = self._bounded_interval(agent)
        return self._intervals[agent]

    def _bounded_interval(self, agent: int) -> Interval | None:
        interval = _interval(self._draws[agent], self._prs[agent])
        if interval is None or self._column is None:
            return interval
        low, high = interval
        is_count = self._column in PER_PR
        if high - low < ROUNDING:
            # PRs that all agree leave room for a share that do not: Clopper and Pearson's bound.
            others = 1 - _TAIL ** (1 / self._prs[agent])
            low, high = low * (1 - others), high + others * (1 if is_count else 1 - high)
        return _clipped((low, high), 0.0, math.inf if is_count else 1.0)

    def difference(self, first: int, second: int) -> Difference:
        if (first, second) not in self._differences:
            self._differences[first, second] = self._paired(first, second)
        return self._differences[first, second]

    def prs(self, first: int, second: int) -> int:
        """How many PRs bear on the difference of two agents."""
        return min(self._prs[first], self._prs[second])

    def least_gap(self, first: int, second: int) -> float:
        """Over every resample. It is below zero if the first has less on some PRs."""
        gaps = self._gaps(first, second)
        return float(gaps.low[gaps.possibly].min(initial=math.inf))

    def _gaps(self, first: int, second: int) -> Bounds:
        a, b = self._draws[first], self._draws[second]
        least = a.low - b.high
        most = least if a.decided else a.high - b.low
        return Bounds(least, most, a.surely & b.surely, a.possibly & b.possibly)

    def _paired(self, first: int, second: int) -> Difference:
        gaps, prs = self._gaps(first, second), self.prs(first, second)
        interval = _interval(gaps, prs)
        significance = _significance(gaps, interval, prs)
        if self._column is None:
            return Difference(gaps.at(0), interval, significance)
        if lower_is_better(self._column) and significance in ("better", "worse"):
            significance = "worse" if significance == "better" else "better"
        if interval and self._column not in PER_PR:
            interval = _clipped(interval, -1.0, 1.0)
        return Difference(gaps.at(0), interval, significance)


@dataclass(frozen=True)
class Bootstrap:
    """A resample takes a PR with all of its rounds. Agents are rows of `membership`.

    A column is worked out when it is first asked for.
    """

    counts: Counts
    membership: Floats
    beta: float
    micro: bool
    _rounds: dict[str, Bounds] = field(default_factory=dict)  # [run, weighting]
    _columns: dict[str, Resampled] = field(default_factory=dict)

    def with_beta(self, beta: float) -> "Bootstrap":
        """The same resamples under another β, for a small part of the work."""
        kept = {name: column for name, column in self._columns.items() if name not in F_SCORES}
        return replace(self, beta=beta, _columns=kept)

    def of(self, column: str) -> Resampled:
        if column not in self._columns:
            parts = F_SCORES.get(column, (column,))
            self._score(parts)
            rounds = {part: self._rounds[part] for part in parts}
            means = mean_of_rounds((rounds | f_scores(rounds, self.beta))[column], self.membership)
            self._columns[column] = Resampled(column, means, self.prs_with(bearing_count(column)))
        return self._columns[column]

    def prs_with(self, count: str) -> list[int]:
        """For each agent, on how many PRs this count is surely above zero."""
        prs: list[int] = np.count_nonzero(self.membership @ self.counts.low(count), axis=1).tolist()
        return prs

    def _score(self, names: Sequence[str]) -> None:
        if missing := [name for name in names if name not in self._rounds]:
            weights = resample_weights(self.counts.array.shape[-1])
            # A micro average's work is in pooling the counts, which then serves every column.
            only = (*RATIOS, *PER_PR) if self.micro else missing
            self._rounds.update(
                score_rounds(self.counts, micro=self.micro, weights=weights, only=only)
            )
