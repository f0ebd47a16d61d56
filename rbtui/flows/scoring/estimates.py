"""A leaderboard's estimates from the audit's sample, with their 95% intervals."""

import threading
from collections import OrderedDict
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from rbtui.core.audit import limits
from rbtui.core.audit import questions as q
from rbtui.core.audit.completion import IS_VALIDITY, AgentReviews
from rbtui.core.audit.estimator import COMPLETIONS, Estimator, Figure
from rbtui.core.audit.sample import Indices, find_sample
from rbtui.core.scoring import columns
from rbtui.core.scoring.bootstrap import (
    FEWEST_PRS,
    RESAMPLES,
    ROUNDING,
    Difference,
    Significance,
    bearing_count,
    middle_95,
    small_set_stretch,
)
from rbtui.core.scoring.counts import Counts, Floats
from rbtui.core.scoring.metrics import Bounds, Estimate, score_column
from rbtui.core.scoring.outcomes import ABSENT, EVERYTHING, REVIEW, Outcome
from rbtui.flows.scoring.case_cache import CaseSummary
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.scoring.score_rows import PARTS, in_parts

GROUNDED = ("grounded_precision", "grounded_recall", "grounded_f")
ESTIMATED = (
    *GROUNDED, "augmented_precision", "augmented_recall", "augmented_f", "false_alarms_per_pr",
)  # fmt: skip
MARK = "~"
NOT_COVERED = (
    "Augmented figures and false alarms have no estimate where unmatched findings lack this "
    "filter's label: the sample asks only whether they are true."
)
# A verdict changes one agent's questions, or a few agents'. The rest need no work. So the latest
# estimator of each agent under each filter is kept, with what it was made from.
_KEPT = 64
_estimators: OrderedDict[Hashable, tuple[object, tuple[Estimator, bool]]] = OrderedDict()
_lock = threading.Lock()


class SampleEstimate(NamedTuple):
    """The figure that answering every question on these PRs would give."""

    value: float
    low: float
    high: float

    @property
    def is_exact(self) -> bool:
        return self.high - self.low < ROUNDING

    def written(self, column: str, *, interval: bool = True) -> str:
        """Such as '~62 (48–75)', rounded outward."""
        digits = 0 if column in ESTIMATED[:-1] else 1
        value = MARK + columns.figure(column, self.value, digits)
        if not interval or self.is_exact:
            return value
        ends = columns.written(column, Estimate(self.low, self.high, True), compact=True)
        return f"{value} ({ends})"


class AnswerCounts(NamedTuple):
    """Of one kind of question, for one agent."""

    sampled: int
    open: int
    total: int
    judged: int  # of the sampled ones, those that the judge had answered
    judge_errors: int


@dataclass(frozen=True, slots=True)
class ColumnFigure:
    column: str
    beta: float
    micro: bool

    def rounds(self, counts: Counts, weights: Floats | None = None) -> Bounds:
        return score_column(counts, self.column, self.beta, self.micro, weights)


class Estimates:
    """False until there is a sample. Works out what it is asked for, in any thread.

    A figure is a column's name, or a `Figure`.
    """

    def __init__(self, board: Leaderboard, pr_keys: Collection[str] | None = None) -> None:
        self.board = board
        # In the order of their keys, so that the order in which PRs arrived changes nothing.
        keyed = sorted((summary.pr.key, index) for index, summary in enumerate(board.prs))
        self._places = [index for key, index in keyed if pr_keys is None or key in pr_keys]
        self.prs = [board.prs[index] for index in self._places]
        self._agents: dict[str, tuple[Estimator, bool]] = {}

    def __bool__(self) -> bool:
        return self.answered > 0

    @cached_property
    def answered(self) -> int:
        """Blind answers on these PRs, each once however many agents it holds for."""
        return sum(summary.questions.answered for summary in self.prs)

    @cached_property
    def judge_errors(self) -> tuple[int, int]:
        """Of the blind answers to what the judge had decided: those against it, and all."""
        wrong, judged = set[int](), set[int]()
        for one in (summary.questions for summary in self.prs if summary.questions.answered):
            said, answer = one.rows[:, q.JUDGED], one.rows[:, q.ANSWER]
            checked = (one.rows[:, q.SEED] != q.CHOSEN) & (said != q.OPEN)
            judged.update(one.ids[checked].tolist())
            wrong.update(one.ids[checked & (said != answer)].tolist())
        return len(wrong), len(judged)

    def answers(self, agent: str, kind: str) -> AnswerCounts:
        """`kind` is "validity" or "match"."""
        reviews = self.estimator(agent).reviews
        sample = reviews.sample
        own = IS_VALIDITY[sample.stratum] == (kind == "validity")
        sampled = own & sample.drawn & ~sample.open
        judged = reviews.rows[sample.first_row, q.JUDGED]
        checked = sampled & (judged != q.OPEN)
        parts = sampled, own & sample.open, own, checked, checked & (judged != sample.answer)
        return AnswerCounts(*(int(part.sum()) for part in parts))

    def can_ask(self, *agents: str) -> bool:
        """Whether a question about any of them is left."""
        return any(one.questions.asks_about(agent) for one in self.prs for agent in agents)

    def figure(self, figure: str | Figure) -> Figure:
        view = self.board.view
        return ColumnFigure(figure, view.beta, view.micro) if isinstance(figure, str) else figure

    def covers(self, agent: str, figure: str | Figure) -> bool:
        """Whether answers could make the figure exact.

        Under a filter on labels they cannot, if an unmatched finding lacks that label.
        """
        column = self.figure(figure).column
        if not self.prs or (column in columns.MEANINGS and column not in ESTIMATED):
            return False
        return column in GROUNDED or self._for(agent)[1]

    @property
    def why_not_covered(self) -> str:
        """Empty if answers could make every estimated column exact."""
        agents = (row.agent for row in self.board.rows if self.prs)
        return "" if all(self._for(agent)[1] for agent in agents) else NOT_COVERED

    def of(self, agent: str, figure: str | Figure) -> SampleEstimate | None:
        """None without a sample of this agent, and where the figure is undefined or not covered."""
        if not (self and self.covers(agent, figure)):
            return None
        estimator = self.estimator(agent)
        sample = estimator.reviews.sample
        if sample.open.any() and not sample.drawn.any():
            return None
        value, draws = estimator.completions(self.figure(figure))
        if np.isnan(value) or np.isnan(draws).all():
            return None
        low, high = _ends(draws)
        return SampleEstimate(value, min(low, value), max(high, value))

    def json(self, agent: str) -> dict[str, dict[str, float]]:
        return {c: found._asdict() for c in ESTIMATED if (found := self.of(agent, c))}

    def prs_bearing(self, figure: str | Figure, *agents: str) -> int:
        """How many PRs bear on its figure, or on a gap between them."""
        count = bearing_count(self.figure(figure).column)
        by_run = (self.estimator(agent).reviews.counts.low(count) for agent in agents)
        return min(int(counts.any(axis=0).sum()) for counts in by_run)

    def luck(self, agent: str, figure: str | Figure) -> Floats:
        """How other PRs like these would move its figure. Agents share the resamples."""
        stretch = small_set_stretch(max(self.prs_bearing(figure, agent), FEWEST_PRS))
        return stretch * self.estimator(agent).luck(self.figure(figure))

    def possible(self, agent: str, figure: str | Figure) -> Floats:
        """Its figure under each completion of the sample, once for each resample."""
        draws = self.estimator(agent).completions(self.figure(figure)).draws
        return draws[np.arange(RESAMPLES) % COMPLETIONS]

    def difference(
        self, first: str, second: str, figure: str | Figure, lower_is_better: bool | None = None
    ) -> Difference | None:
        """Its interval allows both for the open questions and for the choice of PRs."""
        ours, theirs = self.of(first, figure), self.of(second, figure)
        if not (ours and theirs):
            return None
        gap = ours.value - theirs.value
        gaps = self.possible(first, figure) - self.possible(second, figure)
        gaps += self.luck(first, figure) - self.luck(second, figure)
        if self.prs_bearing(figure, first, second) < FEWEST_PRS or np.isnan(gaps).all():
            return Difference(Estimate(gap, gap), None, "too close to call")
        low, high = _ends(gaps)
        low, high = min(low, gap), max(high, gap)
        if lower_is_better is None:
            column = self.figure(figure).column
            lower_is_better = column in ESTIMATED and columns.lower_is_better(column)
        significance: Significance = "too close to call"
        if low > ROUNDING or high < -ROUNDING:
            significance = "better" if (low > 0) != lower_is_better else "worse"
        return Difference(Estimate(gap, gap), (low, high), significance)

    def estimator(self, agent: str) -> Estimator:
        return self._for(agent)[0]

    def _for(self, agent: str) -> tuple[Estimator, bool]:
        if agent not in self._agents:
            self._agents[agent] = self._find(agent)
        return self._agents[agent]

    def _find(self, agent: str) -> tuple[Estimator, bool]:
        runs = [index for index, run in enumerate(self.board.runs) if run.agent == agent]
        rounds = tuple(self.board.runs[index].round for index in runs)
        checksums = [of_part.get(agent) for of_part in self._question_checksums]
        key = rounds, self._count_checksums[runs].tobytes(), checksums
        scope = agent, self.board.view.slice, tuple(self._places)
        with _lock:
            made_from, found = _estimators.get(scope, (None, None))
        if not found or made_from != key:
            found = self._make(agent, runs, rounds)
        with _lock:
            _estimators[scope] = key, found
            _estimators.move_to_end(scope)
            if len(_estimators) > _KEPT:
                _estimators.popitem(last=False)
        return found

    @cached_property
    def _question_checksums(self) -> list[dict[str, int]]:
        return list(map(_checksums_of, in_parts(self.prs)))

    @cached_property
    def _count_checksums(self) -> Floats:
        """For each run. A sum with random whole weights is exact, and quicker than a hash."""
        weights = np.zeros(len(self.board.prs))
        weights[self._places] = np.random.default_rng(0).integers(1 << 24, size=len(self._places))
        return (self.board.counts.array @ weights).T

    @cached_property
    def _in_slice(self) -> tuple[Indices, Indices]:
        """For each PR's facets in turn, REVIEW, ABSENT or both. And where each PR's start."""
        facets = [summary.questions.facets for summary in self.prs]
        seen = {f: self.board.view.slice.roles(Outcome(REVIEW, f)) for f in set().union(*facets)}
        roles = np.array([seen[f] for of_pr in facets for f in of_pr], np.intp)
        return roles, np.cumsum([0, *map(len, facets)])

    def _make(self, agent: str, runs: list[int], rounds: tuple[int, ...]) -> tuple[Estimator, bool]:
        counts = self.board.counts.of_runs(runs).of_prs(self._places)
        own = [summary.questions.by_agent.get(agent, q.NO_ROWS) for summary in self.prs]
        ids = np.concatenate([q.NO_ROWS.ids, *(one.ids for one in own)])
        rows = np.concatenate([q.NO_ROWS.rows, *(one.rows for one in own)])
        prs = np.arange(len(own)).repeat([len(one.ids) for one in own])
        bounds = np.concatenate([q.NO_ROWS.limits, *(one.limits for one in own)])
        bounded_prs = np.arange(len(own)).repeat([len(one.limits) for one in own])
        labelled, possible = True, bounds[:, limits.ROLES]
        if self.board.view.slice != EVERYTHING:
            roles, starts = self._in_slice
            inside = roles[starts[bounded_prs] + bounds[:, limits.FACETS]]
            possible = np.where(inside & REVIEW, possible, 0) | inside & ABSENT
            roles = roles[starts[prs] + rows[:, q.FACETS]]
            labelled = not (roles == REVIEW | ABSENT).any()
            ids, rows, prs = (part[roles == REVIEW] for part in (ids, rows, prs))
        sample = find_sample(ids, rows)
        round_of_row = np.searchsorted(rounds, rows[:, q.ROUND])
        cells = np.searchsorted(rounds, bounds[:, limits.ROUND]) * len(own) + bounded_prs
        held = limits.limits_of(bounds[:, limits.FIRST], possible, cells, counts.array.shape[2:])
        reviews = AgentReviews(counts, rows, round_of_row, prs, sample.of_row, sample, held)
        return Estimator(reviews), labelled


@lru_cache(maxsize=4 * PARTS)
def _checksums_of(prs: tuple[CaseSummary, ...]) -> dict[str, int]:
    """Of each agent's questions."""
    by_pr = [summary.questions.checksums for summary in prs]
    return {a: hash(tuple([own.get(a, 0) for own in by_pr])) for a in set[str]().union(*by_pr)}


def _ends(draws: Floats) -> tuple[float, float]:
    return middle_95(draws[~np.isnan(draws)])
