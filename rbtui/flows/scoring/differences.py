"""Where reviewers differ: which true golden findings some of them caught and others missed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbtui.core.analysis.sections import listed
from rbtui.core.records import RunKey
from rbtui.core.scoring import outcomes as roles
from rbtui.core.scoring.counts import OutcomeCounter, PrOutcomes
from rbtui.core.scoring.outcomes import EVERYTHING
from rbtui.core.text import counted

LEADERS = 3  # then one of them is alone on its side of any difference


class Sides(NamedTuple):
    """Of one true golden finding. An agent on neither side is pending, or has no review."""

    golden: int  # its place among the PR's golden findings
    caught: list[str]
    missed: list[str]


class MeanCounts(NamedTuple):
    """Of one PR's true golden findings, over an agent's rounds."""

    caught: float
    missed: float
    pending: bool


@dataclass(frozen=True)
class Differences:
    """An agent caught a finding if it did so in at least half of its rounds."""

    titles: Mapping[str, str]  # of each agent, the leaders first
    rounds: NDArray[np.float32]  # [agent, golden finding]: those that could have caught it
    hits: NDArray[np.float32]  # those that did
    misses: NDArray[np.float32]  # those that did not; the rest are pending
    starts: NDArray[np.intp]  # of each PR's golden findings, and the end of the last

    @cached_property
    def agents(self) -> list[str]:
        return list(self.titles)

    @cached_property
    def caught(self) -> NDArray[np.bool_]:
        return (2 * self.hits >= self.rounds) & (self.rounds > 0)

    @cached_property
    def missed(self) -> NDArray[np.bool_]:
        return 2 * self.misses > self.rounds

    @cached_property
    def true(self) -> NDArray[np.bool_]:
        """The findings that are true, and on a PR that was reviewed."""
        return np.asarray(self.rounds.any(0))

    def mean_counts(self, agent: str, pr: int) -> MeanCounts:
        own = self.agents.index(agent), slice(*self.starts[pr : pr + 2].tolist())
        rounds, hits, misses = (one[own].tolist() for one in (self.rounds, self.hits, self.misses))
        most = max([1, *rounds])
        return MeanCounts(sum(hits) / most, sum(misses) / most, sum(hits + misses) < sum(rounds))

    @cached_property
    def dividing(self) -> NDArray[np.bool_]:
        """The findings that one leader caught and another missed."""
        return np.logical_and(self.caught[:LEADERS].any(0), self.missed[:LEADERS].any(0))

    @cached_property
    def _pairs(self) -> NDArray[np.intp]:
        """How many pairs of agents each finding tells apart."""
        return np.asarray(self.caught.sum(0) * self.missed.sum(0))

    def _by_pr(self, values: NDArray[np.bool_] | NDArray[np.intp]) -> list[int]:
        return list(np.diff(np.append(0, values.cumsum())[self.starts]).tolist())

    @cached_property
    def true_counts(self) -> list[int]:
        return self._by_pr(self.true)

    @cached_property
    def weights(self) -> list[tuple[int, int]]:
        """For each PR, how much the leaders differ, and then how much all the agents do."""
        return list(zip(self._by_pr(self.dividing), self._by_pr(self._pairs), strict=True))

    def sides(self, pr: int) -> list[Sides]:
        """A PR's true golden findings, with those on which they differ most first."""
        start, end = self.starts[pr : pr + 2].tolist()
        columns = [at for at in range(start, end) if self.true[at]]
        columns.sort(key=lambda at: (not self.dividing[at], -self._pairs[at]))
        return [
            Sides(at - start, self._names(self.caught[:, at]), self._names(self.missed[:, at]))
            for at in columns
        ]

    def _names(self, chosen: NDArray[np.bool_]) -> list[str]:
        return [self.agents[at] for at in chosen.nonzero()[0]]

    def clauses(self, pr: int) -> list[str]:
        """Who stands alone among the leaders; where they agree, what the others add."""
        leaders, sides = self.agents[:LEADERS], self.sides(pr)
        alone: Counter[str] = Counter()
        both_ways = []
        for one in sides:
            caught, missed = ([self.titles[a] for a in side if a in leaders] for side in one[1:])
            both_ways.append((len(caught), len(missed)))
            if caught and missed:
                alone[f"{caught[0]} caught" if len(caught) == 1 else f"{missed[0]} missed"] += 1
        if alone:
            return [f"only {who} {count}" for who, count in alone.most_common()]
        if not sides:
            return ["nothing to compare"]
        if any(sum(counts) < len(leaders) for counts in both_ways):
            return ["pending, or not reviewed by all"]
        hits = sum(caught > 0 for caught, _ in both_ways)
        beyond = sum(
            bool(one.caught) for one, (n, _) in zip(sides, both_ways, strict=True) if not n
        )
        each = "each" if len(leaders) > 1 else "it"
        return [f"{each} caught {hits or 'none'}", *[f"others caught {beyond} more"] * bool(beyond)]

    def sentence(self) -> str:
        """The first thing to know of the whole list."""
        leaders, total = [*self.titles.values()][:LEADERS], int(self.true.sum())
        if not leaders:
            return "No reviewer has results yet."
        if not total:
            return "These PRs have no true golden findings to compare reviewers on."
        of_all = f"of {counted(total, 'true golden finding')}"
        caught, missed = self.caught[:LEADERS], self.missed[:LEADERS]
        if len(self.agents) == 1:
            said = [f"{leaders[0]}, the only reviewer, caught {caught.sum():,} {of_all}."]
        else:
            who = f"The top three ({listed(leaders)})" if self.agents[LEADERS:] else listed(leaders)
            prs = counted(sum(own > 0 for own, _ in self.weights), "PR")
            count = int(self.dividing.sum())
            said = [f"{who} differ on {count:,} {of_all}, in {prs}."]
            said = said if count else [f"{who} differ on none {of_all}."]
            sole = (caught & (missed.sum(0) == len(leaders) - 1)).sum(1).tolist()
            named = sorted(zip(sole, leaders, strict=True), key=lambda pair: -pair[0])
            if own := [(name, f"{n:,}") for n, name in named if n]:
                rest = "".join(f", only {name} {n}" for name, n in own[1:])
                said.append(f"Among them, only {own[0][0]} caught {own[0][1]}{rest}.")
            if nobody := int(self.missed.all(0).sum()):
                said.append(f"Every reviewer missed {nobody:,}.")
        if unknown := int((self.true & ~(caught | missed).all(0)).sum()):
            said.append(f"For {unknown:,}, a match is pending or a review is missing.")
        return " ".join(said)


def differences(
    counter: OutcomeCounter,
    prs: Sequence[PrOutcomes],
    golden_counts: Sequence[int],
    runs: Sequence[RunKey],
    agents: Mapping[str, str],
) -> Differences:
    """From the counted outcomes alone: no PR is read. `agents` gives their titles, by rank."""
    table = counter.golden_roles(prs, runs, EVERYTHING, golden_counts)
    own = np.array([[run.agent == agent for run in runs] for agent in agents], np.float32)
    own = own.reshape(len(agents), len(runs))
    counts = table & (roles.CAUGHT | roles.MISSED) > 0
    rounds, hits, misses = (
        own @ which.astype(np.float32)
        for which in (counts, table == roles.CAUGHT, table == roles.MISSED)
    )
    starts = np.append(0, np.cumsum(golden_counts, dtype=np.intp))
    return Differences(agents, rounds, hits, misses, starts)
