"""About whom the audit asks next, and in which stratum. Its forecasts count these very steps."""

from collections.abc import Collection, Iterator
from itertools import chain
from typing import TypeAlias

import numpy as np

from rbtui.core.audit.plan import MOST_FORESEEN, WIDTH, Doubt, Goal, allocate
from rbtui.core.scoring.bootstrap import middle_95
from rbtui.core.scoring.counts import Floats
from rbtui.core.scoring.metric_specs import AUGMENTED_PRECISION, GROUNDED_RECALL
from rbtui.flows.analysis.contest import Contest
from rbtui.flows.scoring.estimates import Estimates

Steps: TypeAlias = Iterator[tuple[str, int]]
DECIDING, _PRECISION = 0, 1  # places among a plan's figures
# A quarter of an hour gives a first look at about this many agents.
_SHORT_LIST = 4
# So that an agent with no chance of first place is still asked about, after the others.
_LEAST_CHANCE = 0.05


class QuestionPlan:
    """For all agents, or for some. It can be walked once."""

    def __init__(self, contest: Contest, agents: Collection[str] = ()) -> None:
        self._estimates = estimates = contest.estimates
        others = map(estimates.figure, (AUGMENTED_PRECISION.key, GROUNDED_RECALL.key))
        self._figures = contest.figure, *others
        chances = contest.chances() if contest.agents else {}
        names = sorted(agents or [row.agent for row in estimates.board.rows])
        self._weights = {agent: max(chances.get(agent, 0), _LEAST_CHANCE) for agent in names}
        self._short_list = sorted(names, key=lambda agent: -chances.get(agent, -1))[:_SHORT_LIST]
        self._doubts: dict[str, Doubt] = {}

    def stages(self, goal: Goal | None) -> Iterator[Steps]:
        """A first look at a few agents, and then the goal. Among many, the goal comes first."""
        goal = goal if goal and self._weights.keys() >= set(goal.agents) else None
        if goal and len(self._weights) > _SHORT_LIST:
            yield goal.steps(self._doubts_of(goal.agents))
        yield self._allocated(self._short_list, first_look=True)
        # A first look is enough for most. Whether it was shows only once it is answered.
        seen = [agent for agent in self._short_list if not self._doubts[agent].planned.any()]
        goals = filter(None, (precision_goal(self._estimates, agent) for agent in seen))
        yield chain.from_iterable(one.steps(self._doubts) for one in goals)
        if goal:
            yield goal.steps(self._doubts_of(goal.agents))
        yield self._allocated(self._weights, first_look=True)
        yield self._allocated(self._weights)

    def answers_until(self, goal: Goal) -> int:
        doubts, needed = self._doubts_of(goal.agents), 0
        for _ in chain.from_iterable(self.stages(goal)):
            needed += 1
            if needed == MOST_FORESEEN or not goal.unmet(doubts).any():
                break
        return needed

    def _doubts_of(self, agents: Collection[str]) -> dict[str, Doubt]:
        for agent in set(agents) - self._doubts.keys():
            self._doubts[agent] = Doubt(self._estimates.estimator(agent), self._figures)
        return self._doubts

    def _allocated(self, agents: Collection[str], first_look: bool = False) -> Steps:
        doubts = self._doubts_of(agents)
        # The figures have different units. Each counts by the share of its doubt that is removed.
        units: Floats = sum((doubts[a].unsampled for a in agents), np.zeros(len(self._figures)))
        weights = {agent: self._weights[agent] for agent in agents}
        return allocate(doubts, weights, 1 / np.maximum(units, 1e-12), first_look)


def precision_goal(estimates: Estimates, agent: str) -> Goal | None:
    """To have its augmented precision within WIDTH. None if it is, or if answers cannot do that."""
    figure = estimates.figure(AUGMENTED_PRECISION.key)
    draws = estimates.possible(agent, figure)
    if not estimates.covers(agent, figure) or np.isnan(draws).any():
        return None
    low, high = middle_95(draws)
    if high - low <= 2 * WIDTH or not estimates.can_ask(agent):
        return None
    return Goal(_PRECISION, (agent,), ((2 * WIDTH / (high - low)) ** 2,))
