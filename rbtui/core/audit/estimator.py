"""One agent's figures under many completions of its sample."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rbtui.core.audit.completion import SIDES, AgentReviews, Completed, Dice, Rates
from rbtui.core.audit.sample import Indices
from rbtui.core.audit.strata import STRATA
from rbtui.core.scoring.bootstrap import RESAMPLES, resample_weights
from rbtui.core.scoring.counts import Counts, Floats
from rbtui.core.scoring.metrics import (
    F_SCORES,
    RATIOS,
    Bounds,
    f_scores,
    mean_of_defined,
    mean_of_rounds,
    score_rounds,
)

COMPLETIONS = 500
# Completions at the estimated rates, whose mean is the estimate. It is a prime: see `_evenly`.
_CENTRAL = 61
# Beyond these, a part of the PRs is completed for the whole, which only widens an interval.
_MOST_ROWS, _MOST_PRS = 1500, 80
_STEP = 0.01
_PARTS_OF_F = tuple(part for parts in F_SCORES.values() for part in parts)


class Figure(Protocol):
    """A leaderboard's column, or another figure that depends on the totals of counts alone."""

    @property
    def column(self) -> str: ...

    @property
    def beta(self) -> float: ...

    @property
    def micro(self) -> bool: ...

    def rounds(self, counts: Counts, weights: Floats | None = None) -> Bounds: ...


class Completions(NamedTuple):
    """A figure's estimate, and its value under each completion. NaN where it is undefined."""

    value: float
    draws: Floats


# From counts and a weight for each PR, to arrays whose last but one axis is the counts' runs.
_Summary: TypeAlias = Callable[[Completed, Floats], Floats]


class Estimator:
    def __init__(self, reviews: AgentReviews) -> None:
        self.reviews = reviews
        self._round_count, self._pr_count = reviews.counts.array.shape[2:]
        self._completions: dict[Figure, Completions] = {}
        self._slopes: dict[Figure, Floats] = {}
        self._luck: dict[Figure, Floats] = {}

    def completions(self, figure: Figure) -> Completions:
        if figure not in self._completions:
            if _is_macro(figure):
                ratios = {
                    name: Bounds(low, low, defined > 0, defined > 0)
                    for name, (low, defined) in zip(_PARTS_OF_F, self._macro, strict=True)
                }
                rounds = (ratios | f_scores(ratios, figure.beta))[figure.column]
            else:
                rounds = figure.rounds(self._totals)
            central, draws = np.split(self._mean_of_rounds(rounds)[:, 0], [_CENTRAL])
            defined = central[~np.isnan(central)]
            value = float(defined.mean()) if len(defined) else np.nan
            found = Completions(value, draws)
            undecided = self.reviews.beyond_questions.any() and len(defined)
            self._completions[figure] = self._widened(figure, found) if undecided else found
        return self._completions[figure]

    def _widened(self, figure: Figure, found: Completions) -> Completions:
        """What no answer would decide goes down in half of the completions, and up in the rest."""
        reviews, every_round = self.reviews, np.ones((1, self._round_count))
        point = reviews.expected(self._rates(figure).estimate[None]).counts()
        ranged = Counts(np.where(reviews.beyond_questions, reviews.counts.array, point.array))
        one, both, exact = (
            mean_of_rounds(figure.rounds(counts), every_round)
            for counts in (point, ranged, reviews.counts)
        )
        down, up = both.low.item() - one.low.item(), both.high.item() - one.low.item()
        draws = np.append(found.value, found.draws)
        shifts = np.append(np.clip(0, down, up), np.resize([down, down, up, up], len(found.draws)))
        shifted = (draws + shifts).clip(
            np.nanmin(draws, initial=exact.low.item()), np.nanmax(draws, initial=exact.high.item())
        )
        return Completions(float(shifted[0]), shifted[1:])

    def slopes(self, figure: Figure) -> Floats:
        """How far the figure moves with each stratum's share of yes."""
        if figure not in self._slopes:
            # Away from 0 and 1, where a count may be held at its limit.
            rates = np.tile(self._rates(figure).possible.mean(axis=0), (len(STRATA) + 1, 1))
            rates[1:, : len(STRATA)] += _STEP * np.eye(len(STRATA))
            prs, weights = self._part
            counts = self.reviews.of_prs(prs).expected(rates).counts()
            moved = np.nan_to_num(self._mean_of_rounds(figure.rounds(counts, weights))[:, 0])
            self._slopes[figure] = (moved[1:] - moved[0]) / _STEP
        return self._slopes[figure]

    def luck(self, figure: Figure) -> Floats:
        """How far the figure is from its own under each of the leaderboard's resamples of PRs."""
        if figure not in self._luck:
            count = 5 if len(self.reviews.open_rows) <= _MOST_ROWS else 1
            rates = np.tile(self._rates(figure).estimate, (count, 1))
            counts = self.reviews.completed(rates, _at_random(self._random())).counts()
            weights = resample_weights(self._pr_count)
            figures = self._mean_of_rounds(figure.rounds(counts, weights))
            resamples = np.arange(RESAMPLES)
            self._luck[figure] = (figures[:, 1:] - figures[:, :1])[resamples % count, resamples]
        return self._luck[figure]

    def _mean_of_rounds(self, rounds: Bounds) -> Floats:
        """[completion and round, weighting] to [completion, weighting]."""
        shape = -1, self._round_count, rounds.low.shape[1]
        by_round = Bounds._make(
            part.reshape(shape).transpose(0, 2, 1).reshape(-1, self._round_count) for part in rounds
        )
        mean = mean_of_defined(by_round, np.ones((1, self._round_count)))
        return np.where(mean.possibly, mean.low, np.nan).reshape(-1, shape[2])

    def _random(self) -> np.random.Generator:
        """The same for agents that say the same, whose estimates are then equal."""
        return np.random.default_rng(int(np.bitwise_xor.reduce(self.reviews.sample.ids, initial=0)))

    def _rates(self, figure: Figure) -> Rates:
        return self.reviews.rates(_is_macro(figure), COMPLETIONS, self._random())

    @cached_property
    def _macro(self) -> Floats:
        """[ratio, its value or whether it is defined, completion and round, 1]."""

        def ratios(completed: Completed, weights: Floats) -> Floats:
            scored = score_rounds(completed.counts(), weights=weights, only=_PARTS_OF_F)
            return np.array([(scored[name].low, scored[name].possibly) for name in _PARTS_OF_F])

        return self._summarised(ratios, macro=True).clip(0, 1)

    @cached_property
    def _totals(self) -> Counts:
        def totals(completed: Completed, weights: Floats) -> Floats:
            return completed.pooled(weights).array

        return Completed(self._summarised(totals, macro=False).clip(0)).counts()

    def _summarised(self, summary: _Summary, macro: bool) -> Floats:
        random, (prs, weights) = self._random(), self._part
        estimate, possible = self.reviews.rates(macro, COMPLETIONS, random)
        part = self.reviews.of_prs(prs)
        central = part.completed(np.tile(estimate, (_CENTRAL, 1)), _evenly(random))
        others = part.completed(possible, _at_random(random))
        summaries = np.concatenate([summary(central, weights), summary(others, weights)], axis=-2)
        if len(prs) < self._pr_count:
            whole = summary(self.reviews.expected(estimate[None]), np.ones((1, self._pr_count)))
            missing = whole - summary(part.expected(estimate[None]), weights)
            summaries += np.tile(missing, (_CENTRAL + COMPLETIONS, 1))
        return summaries

    @cached_property
    def _part(self) -> tuple[Indices, Floats]:
        """The PRs to complete, some with open questions, and how many each stands for."""
        rows = np.bincount(self.reviews.pr_of_row[self.reviews.open_rows], minlength=self._pr_count)
        by_rows, settled = np.argsort(rows, kind="stable"), int((rows == 0).sum())
        prs, weights = [], []
        for group in filter(len, np.split(by_rows, [settled])):
            step = int(np.ceil(max(rows[group].sum() / _MOST_ROWS, len(group) / _MOST_PRS)))
            taken = group[min(step, len(group)) // 2 :: step]
            prs += taken.tolist()
            weights += [len(group) / len(taken)] * len(taken)
        return np.array(prs, np.intp), np.array([weights])


def _is_macro(figure: Figure) -> bool:
    return not figure.micro and (figure.column in RATIOS or figure.column in F_SCORES)


def _at_random(random: np.random.Generator) -> Dice:
    def throw(questions: int, completions: int) -> NDArray[np.uint16]:
        raw = random.bit_generator.random_raw((questions, -(-completions // 4)))
        return raw.view(np.uint16)[:, :completions] & np.uint16(SIDES - 1)

    return throw


def _evenly(random: np.random.Generator) -> Dice:
    """Each question gets yes in just its share of the completions, for a steady mean."""

    def throw(questions: int, completions: int) -> NDArray[np.uint16]:
        steps = np.outer(np.arange(1, completions), np.arange(completions)) % completions
        lattice = (steps * SIDES // completions).astype(np.uint16)
        shifts = random.integers(SIDES, size=(questions, 1), dtype=np.uint16)
        thrown: NDArray[np.uint16] = lattice[random.integers(len(lattice), size=questions)] + shifts
        return thrown % np.uint16(SIDES)

    return throw
