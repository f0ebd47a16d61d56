"""Which question to ask next: the one that narrows the figures that matter most.

The choice of a stratum rests on how many answers each has, not on what they said. Asking more where
errors turned up, and less where none did, would make a judge look better than it is.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbtui.core.audit.completion import IS_VALIDITY
from rbtui.core.audit.estimator import Estimator, Figure
from rbtui.core.audit.strata import STRATA
from rbtui.core.scoring.counts import Floats

# A first look at an agent, which mostly gives its augmented precision within WIDTH either way.
VALIDITY_ANSWERS, MATCH_ANSWERS = 25, 15
WIDTH = 0.15
MOST_FORESEEN = 200  # answers. Beyond that, a forecast says only "more"
_NOTHING = 1e-12
_PRIOR_ANSWERS = np.array([sum(stratum.prior) for stratum in STRATA])
_PRIOR_SHARE = np.array([stratum.prior[0] for stratum in STRATA]) / _PRIOR_ANSWERS


class Doubt:
    """The variance of an agent's figures, as answers are planned for its strata."""

    def __init__(self, estimator: Estimator, figures: Sequence[Figure]) -> None:
        sample = estimator.reviews.sample
        self.answered = sample.count(sample.drawn & ~sample.open)
        self.open = sample.count(sample.open)
        self.planned = np.zeros(len(STRATA), np.intp)
        slopes = np.array([estimator.slopes(figure) for figure in figures])
        self._spread = slopes**2 * _PRIOR_SHARE * (1 - _PRIOR_SHARE)
        self.unplanned: Floats = self.variances().sum(axis=1)
        self.left = self.unplanned  # of each figure, after what is planned

    def plan(self, stratum: int) -> None:
        self.planned[stratum] += 1
        self.left = self.variances().sum(axis=1)

    @property
    def unsampled(self) -> Floats:
        """About what each figure's variance is without any answer."""
        return self._spread.sum(axis=1)  # type: ignore[no-any-return]

    def variances(self, more: int = 0) -> Floats:
        """[figure, stratum]: that of its share of yes, and of the answers at that share."""
        planned = np.minimum(self.planned + more, self.open)
        left, whole = self.open - planned, np.maximum(self.open, 1)
        answers = self.answered + planned + _PRIOR_ANSWERS + 1
        variances: Floats = self._spread * (left**2 / answers + left) / whole**2
        return variances

    def gains(self, weights: Floats, first_look: bool = False) -> Floats:
        """Of one more answer in each stratum, or -1 where none is due. Weights are of figures."""
        gains = weights @ (self.variances() - self.variances(1))
        due = self.planned < self.open
        if first_look:
            asked = self.answered + self.planned
            due &= np.where(
                IS_VALIDITY,
                asked[IS_VALIDITY].sum() < VALIDITY_ANSWERS,
                asked[~IS_VALIDITY].sum() < MATCH_ANSWERS,
            )
        return np.where(due, gains, -1.0)


def allocate(
    doubts: Mapping[str, Doubt],
    agent_weights: Mapping[str, float],
    figure_weights: Floats,
    first_look: bool = False,
) -> Iterator[tuple[str, int]]:
    """An agent and a stratum for each next answer."""
    gains = {agent: doubts[agent].gains(figure_weights, first_look) for agent in agent_weights}
    while due := [agent for agent, own in gains.items() if own.max() > -1]:
        agent = max(due, key=lambda agent: agent_weights[agent] * gains[agent].max())
        stratum = int(gains[agent].argmax())
        doubts[agent].plan(stratum)
        gains[agent] = doubts[agent].gains(figure_weights, first_look)
        yield agent, stratum


class Goal(NamedTuple):
    """The share of its variance that the first agent's lead over each other one may keep.

    With one agent, it is that of its own figure.
    """

    figure: int  # its place among those of the doubts
    agents: tuple[str, ...]
    shrinks: tuple[float, ...]

    def unmet(self, doubts: Mapping[str, Doubt]) -> NDArray[np.bool_]:
        own = [doubts[agent] for agent in self.agents]
        both = np.array([(d.left[self.figure], d.unplanned[self.figure]) for d in own])
        planned, before = (both[:1] + both[1:] if len(own) > 1 else both).T
        unmet: NDArray[np.bool_] = planned > before * self.shrinks
        return unmet

    def steps(self, doubts: Mapping[str, Doubt]) -> Iterator[tuple[str, int]]:
        """An agent and a stratum for each answer that leads there."""
        own = [doubts[agent] for agent in self.agents]
        weights = np.eye(len(own[0].unplanned))[self.figure]
        gains = np.array([doubt.gains(weights) for doubt in own])
        for _ in range(MOST_FORESEEN):
            unmet = self.unmet(doubts)
            useful = gains * np.append(unmet.any(), unmet[: len(own) - 1])[:, None]
            if useful.max() <= _NOTHING:
                return
            place, stratum = np.unravel_index(useful.argmax(), useful.shape)
            own[place].plan(int(stratum))
            gains[place] = own[place].gains(weights)
            yield self.agents[place], int(stratum)
