"""Who may be the best, going by the audit's sample."""

from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from rbtui.core.audit.estimator import Figure
from rbtui.core.scoring.bootstrap import FEWEST_PRS, RESAMPLES, ROUNDING, middle_95
from rbtui.core.scoring.counts import Floats
from rbtui.core.scoring.metric_specs import AUGMENTED_F
from rbtui.flows.analysis.choice import basis_of
from rbtui.flows.scoring.estimates import Estimates


class Contest:
    """The ranked agents on the deciding figure, with its sign turned so that more is better."""

    def __init__(self, estimates: Estimates) -> None:
        self.estimates = estimates
        basis = basis_of(estimates.board)
        agents = [row.agent for row in estimates.board.rows if row.complete and estimates.prs]
        self.is_deciding = all(estimates.covers(agent, basis) for agent in agents)
        self.figure: Figure = basis if self.is_deciding else estimates.figure(AUGMENTED_F.key)
        self._sign = -1 if self.is_deciding and basis.lower_is_better else 1
        values = {a: estimates.estimator(a).completions(self.figure).value for a in sorted(agents)}
        self.values = {a: self._sign * value for a, value in values.items() if not np.isnan(value)}
        self.agents = sorted(self.values, key=lambda agent: -round(self.values[agent], 9))
        self.possible, self.luck = cache(self._possible), cache(self._luck)
        self.lead, self.margin = cache(self._lead), cache(self._margin)

    def _possible(self, agent: str) -> Floats:
        possible = self._sign * self.estimates.possible(agent, self.figure)
        return np.nan_to_num(possible, nan=self.values[agent])

    @cached_property
    def expected(self) -> dict[str, float]:
        """The mean of what is possible, highest first: on few answers, steadier than `values`."""
        means = {agent: float(self.possible(agent).mean()) for agent in self.agents}
        return dict(sorted(means.items(), key=lambda pair: -round(pair[1], 9)))

    @property
    def best(self) -> str:
        return next(iter(self.expected))

    @cached_property
    def runner_up(self) -> str:
        """The best after the first, passing over any that is the first under another name."""
        best, *others = self.expected
        differing = (a for a in others if not np.array_equal(self.possible(a), self.possible(best)))
        return next(differing, others[0])

    def _luck(self, agent: str) -> Floats:
        return np.nan_to_num(self._sign * self.estimates.luck(agent, self.figure))

    def chances(self) -> dict[str, float]:
        """Of each being the best on other PRs like these, once everything is answered."""
        outcomes = np.array([self.possible(agent) + self.luck(agent) for agent in self.agents])
        best = outcomes >= outcomes.max(axis=0, initial=-np.inf) - ROUNDING
        return dict(zip(self.agents, best.mean(axis=-1).tolist(), strict=False))

    def _lead(self, first: str, second: str) -> float:
        """The low end of the gap's interval, with both the open questions and the luck of PRs."""
        if self.estimates.prs_bearing(self.figure, first, second) < FEWEST_PRS:
            return -np.inf
        gaps = self.possible(first) - self.possible(second) + self.luck(first) - self.luck(second)
        return middle_95(gaps)[0]

    def beats(self, first: str, second: str) -> bool:
        return self.lead(first, second) > ROUNDING

    def _margin(self, first: str, second: str) -> float:
        """The gap that luck alone could give on this many PRs."""
        return -middle_95(self.luck(first) - self.luck(second))[0]

    def clearly_ahead(self, first: str, second: str) -> NDArray[np.bool_]:
        """For each way of answering everything: whether the first then clearly beats the second."""
        return self.possible(first) - self.possible(second) > self.margin(first, second) + ROUNDING

    def chance_of_a_gap(self, first: str, second: str) -> float:
        """That answering everything leaves the likelier of two clearly ahead of the other."""
        ahead, behind = self.clearly_ahead(first, second), self.clearly_ahead(second, first)
        return float(max(ahead.mean(), behind.mean()))

    def chance_of_a_winner(self) -> float:
        """That answering everything leaves one agent clearly ahead of every other."""
        possible = np.array([self.possible(agent) for agent in self.agents])
        winners = possible.argmax(axis=0)
        margins = np.zeros((len(self.agents),) * 2)
        for row in np.unique(winners):
            margins[row] = [self.margin(self.agents[row], other) for other in self.agents]
            margins[row, row] = -1
        leads = possible[winners, np.arange(RESAMPLES)] - possible
        return float((leads > margins[winners].T + ROUNDING).all(axis=0).mean())
