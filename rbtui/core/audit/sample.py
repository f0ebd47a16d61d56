"""Which of an agent's questions make a random sample, and what they say of the rest.

A seed gives each question a random waiting time, shorter the more it weighs in a macro average.
Questions are asked in that order within each stratum. The sample is every question up to some
time t, so one of weight w is in it with probability 1 - exp(-wt). Nothing else needs storing: the
sample is found again from the answers, under any judge, set or filter, and a question that arrives
later takes its place in the order.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbtui.core.audit import questions as q
from rbtui.core.audit.strata import STRATA
from rbtui.core.scoring.counts import Floats

Indices = NDArray[np.intp]
_SKIP_COST = 1 / 6  # an answer after more skips in a row than this allows is a stray one


def waiting_times(ids: NDArray[np.int64], sizes: Floats, seed: int) -> Floats:
    """By SplitMix64, which unlike NumPy's samplers is the same in every version."""
    mixed = ids.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15 * (seed + 1) % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    uniform = ((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(12)).astype(np.float64) + 0.5
    times: Floats = -np.log(uniform / 2**52) / sizes
    return times


class WeightedAnswers(NamedTuple):
    """For each stratum, answers weighted so that they stand for its open questions."""

    yes: Floats
    no: Floats
    skipped: Floats  # in the sample and not answered, so they may be either
    weight: Floats  # of all its questions


@dataclass(frozen=True, eq=False)
class Sample:
    """One agent's distinct questions. `of_row` leads from each row of its reviews to one."""

    ids: NDArray[np.int64]
    first_row: Indices
    of_row: Indices
    stratum: q.Rows
    answer: q.Rows
    seed: q.Rows  # of the order that drew it, answered or not
    size: Floats
    drawn: NDArray[np.bool_]
    stands_for: Floats  # how many open questions each one in the sample represents

    @property
    def open(self) -> NDArray[np.bool_]:
        is_open: NDArray[np.bool_] = self.answer == q.OPEN
        return is_open

    def count(self, chosen: NDArray[np.bool_]) -> NDArray[np.intp]:
        return np.bincount(self.stratum[chosen], minlength=len(STRATA))

    def tally(self, row_weights: Floats) -> WeightedAnswers:
        """Unequal weights are worth fewer answers: Kish's effective sample size."""
        drawn = self.drawn.nonzero()[0]
        weights = self.stands_for[drawn] * np.bincount(self.of_row, row_weights)[drawn]

        def summed(values: Floats) -> Floats:
            return np.bincount(self.stratum[drawn], values, len(STRATA)).astype(np.float64)

        scale = summed(weights) / np.maximum(summed(weights**2), 1e-300)
        yes, no, skipped = (summed(weights * (self.answer[drawn] == a)) for a in (1, 0, q.OPEN))
        whole = np.bincount(self.stratum[self.of_row], row_weights, len(STRATA)).astype(np.float64)
        return WeightedAnswers(scale * yes, scale * no, scale * skipped, whole)

    def waiting(self, stratum: int, seed: int) -> Indices:
        """Its open questions, in the order in which to ask them."""
        own = np.flatnonzero(self.open & (self.stratum == stratum))
        return own[np.argsort(waiting_times(self.ids[own], self.size[own], seed))]


def find_sample(row_ids: NDArray[np.int64], rows: q.Rows) -> Sample:
    ids, of_row = np.unique(row_ids, return_inverse=True)
    # Asking `unique` for these would make it sort stably, which is several times slower.
    first = np.full(len(ids), len(row_ids))
    np.minimum.at(first, of_row, np.arange(len(row_ids)))
    size = np.bincount(of_row, 1 / rows[:, q.SIBLINGS], len(ids)).astype(np.float64)
    stratum, answer, seeds = rows.T[[q.STRATUM, q.ANSWER, q.SEED]].take(first, axis=1)
    seeds[of_row[rows[:, q.SEED] == q.EQUAL_CHANCE]] = q.EQUAL_CHANCE
    for_it = np.bincount(of_row, rows[:, q.OWN], len(ids)) > 0
    drawn, exposure = np.zeros(len(ids), bool), np.zeros(len(ids))
    for number in np.unique(stratum[seeds != q.CHOSEN]):
        # What people chose to decide is known, and no part of what the sample stands for.
        own = ((stratum == number) & ((answer == q.OPEN) | (seeds != q.CHOSEN))).nonzero()[0]
        for seed in np.unique(seeds[own][seeds[own] != q.CHOSEN]).tolist():
            left = own[(seeds[own] == seed) | ((answer[own] == q.OPEN) & ~drawn[own])]
            answered = seeds[left] == seed
            if seed == q.EQUAL_CHANCE:
                drawn[left[answered]] = True
                exposure[own] -= np.log1p(-answered.sum() / (len(left) + 1))
            else:
                times = waiting_times(ids[left], size[left], seed)
                taken, time = _taken(times, answered, for_it[left])
                drawn[left[taken]], seeds[left[taken]] = True, seed
                exposure[own] += size[own] * time
    stands_for = np.zeros(len(ids))
    stands_for[drawn] = 1 / np.expm1(np.minimum(exposure[drawn], 30))
    stands_for[drawn & (answer == q.OPEN)] += 1  # a skipped question stands for itself too
    return Sample(ids, first, of_row, stratum, answer, seeds, size, drawn, stands_for)


def _taken(
    times: Floats, answered: NDArray[np.bool_], own: NDArray[np.bool_]
) -> tuple[Indices, float]:
    """The start of the order that is the sample, and the time that it reaches.

    It holds the answers that were drawn for this agent, and with them whatever was skipped, but not
    a stray one far down the order, as after a change of judge. It goes on through answers that were
    drawn for another agent for as long as that narrows the interval.
    """
    order = np.argsort(times)
    length = np.arange(len(order) + 1)
    done, mine = (np.append(0, flags[order].cumsum()) for flags in (answered, answered & own))
    least = int((mine - (length - done) * _SKIP_COST).argmax())
    width = (length - done) / np.maximum(length, 1) + 2 / np.sqrt(done + 1)
    end = least + int(width[least:].argmin())
    if end and mine[end] < mine[-1]:
        end += 1  # the next one was passed over, perhaps for what its answer would be
    return order[:end], float(times[order[min(end, len(order) - 1)]]) if end else 0.0
