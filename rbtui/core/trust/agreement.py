"""How well two sets of yes-or-no answers agree, and whether one beats another."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# One tail of a 95% interval: a gain counts when luck would give it less often than this.
CHANCE = 0.025
_DRAWS = 4000
_CALIBRATION_BINS = 10


class Rated(NamedTuple):
    """Two answers to one question. Questions in a group, such as a PR, go wrong together."""

    group: Hashable
    first: bool
    second: bool


@dataclass(frozen=True, slots=True)
class Agreement:
    """κ is None when neither side's answers vary, or there are none."""

    both: int
    only_first: int
    only_second: int
    neither: int
    kappa: float | None
    interval: tuple[float, float] | None

    @property
    def count(self) -> int:
        return self.both + self.only_first + self.only_second + self.neither

    @property
    def share(self) -> float | None:
        return (self.both + self.neither) / self.count if self.count else None

    def as_json(self) -> dict[str, object]:
        low, high = self.interval or (None, None)
        return {
            "count": self.count,
            "agreement": self.share,
            "kappa": self.kappa,
            "kappa_low": low,
            "kappa_high": high,
            "both": self.both,
            "only_first": self.only_first,
            "only_second": self.only_second,
            "neither": self.neither,
        }


def measure_agreement(answers: Iterable[Rated]) -> Agreement:
    """Cohen's κ with a 95% interval.

    The interval spans two: one from resampling whole groups, and the Jeffreys interval over
    single answers, which keeps its width when groups are few or no answer differs.
    """
    by_group: defaultdict[Hashable, list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    for group, first, second in answers:
        by_group[group][2 * (not first) + (not second)] += 1
    tables = np.array(sorted(by_group.values()), dtype=float).reshape(-1, 4)
    table = tables.sum(axis=0)
    both, only_first, only_second, neither = map(int, table)
    kappa = float(_kappa(table))
    if np.isnan(kappa):
        return Agreement(both, only_first, only_second, neither, None, None)
    random = np.random.default_rng(0)
    by_groups = random.exponential(size=(_DRAWS, len(tables))) @ tables
    by_answers = random.dirichlet(table + 0.5, _DRAWS)
    ends = np.quantile([_kappa(by_groups), _kappa(by_answers)], [CHANCE, 1 - CHANCE], axis=1)
    interval = min(kappa, float(ends.min())), max(kappa, float(ends.max()))
    return Agreement(both, only_first, only_second, neither, kappa, interval)


def _kappa(tables: NDArray[np.float64]) -> NDArray[np.float64]:
    both, first, second, neither = tables.T
    spread = (both + first) * (first + neither) + (both + second) * (second + neither)
    with np.errstate(invalid="ignore"):
        return np.asarray(2 * (both * neither - first * second) / spread)


def chance_of_gain(rights: Iterable[Rated]) -> float:
    """How often luck alone would put the first this far ahead, given when each was right.

    An exact one-sided test that flips the sign of each group's lead.
    """
    leads: Counter[Hashable] = Counter()
    for group, first, second in rights:
        leads[group] += first - second
    chances = np.ones(1)  # of each total of the leads that fall to the first
    for lead in map(abs, leads.values()):
        chances = (np.pad(chances, (0, lead)) + np.pad(chances, (lead, 0))) / 2
    return float(chances[sum(lead for lead in leads.values() if lead > 0) :].sum())


def area_under_curve(scores: Sequence[float], truths: Sequence[bool]) -> float | None:
    """How often a true example scores above a false one, with ties as half. It needs both."""
    values, true = np.array(scores), np.array(truths, dtype=bool)
    if true.all() or not true.any():
        return None
    false = np.sort(values[~true])
    below, up_to = (false.searchsorted(values[true], side) for side in ("left", "right"))
    return float((below + up_to).mean() / 2 / len(false))


def calibration_error(probabilities: Sequence[float], truths: Sequence[bool]) -> float:
    """The mean gap between stated probability and observed frequency, over equal-width bins."""
    stated = np.array(probabilities)
    bins = np.minimum((stated * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, stated - np.array(truths))).sum() / len(stated))
