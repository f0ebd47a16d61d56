"""A leaderboard's rows: each agent's figures from the counts, and their ranks."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rbtui.core.golden.entries import set_golden_hash
from rbtui.core.records import RunKey
from rbtui.core.scoring import columns
from rbtui.core.scoring.counts import COUNT_NAMES, Counts, Floats
from rbtui.core.scoring.metrics import (
    COLUMNS,
    Estimate,
    mean_of_rounds,
    score_rounds,
    side_by_side,
    spread,
    totals,
)
from rbtui.core.scoring.outcomes import (
    Facets,
)
from rbtui.flows.scoring.case_cache import CaseSummary

_REPORTED_COUNTS = (*COUNT_NAMES[:9], "false_alarm_count", "duplicate_count")
PARTS = 16


@dataclass(frozen=True, slots=True)
class ScoreRow:
    """One agent: the mean of its rounds. Counts are summed over rounds."""

    agent: str
    runs: tuple[RunKey, ...]
    metrics: dict[str, Estimate]
    by_round: dict[str, list[Estimate]]
    counts: dict[str, Estimate]
    pending_count: int
    missing_reviews: int  # crashed or absent, over all rounds; any leaves the row unranked
    checked_share: float | None
    blind: bool | None = None  # None when some review was imported
    awaiting_code: int = 0  # PRs on which its scan cannot be limited to the change yet
    rank: int | None = None

    @property
    def complete(self) -> bool:
        """Only then is it ranked."""
        return not (self.missing_reviews or self.awaiting_code)

    @property
    def title(self) -> str:
        return columns.marked(self.agent, self.blind)

    def spread(self, column: str) -> float | None:
        if self.metrics[column].pending:
            return None
        return spread([r.value for r in self.by_round[column] if r.value is not None])


class Extent(NamedTuple):
    """What some PRs hold, whatever the slice."""

    runs: list[RunKey]
    golden_hash: str
    false_golden: set[Facets]
    checked_shares: dict[str, float]  # of the agents that have findings
    blindness: set[tuple[str, bool | None]]
    awaiting_code: Counter[str]

    def blind(self, agent: str) -> bool | None:
        return next((s for s in (False, None, True) if (agent, s) in self.blindness), None)


def in_parts(prs: Sequence[CaseSummary]) -> list[tuple[CaseSummary, ...]]:
    """A verdict changes one part, so what was worked out for the others still holds."""
    return [tuple(prs[start::PARTS]) for start in range(PARTS)]


class _Part(NamedTuple):
    """What `Extent` is made from, for some of its PRs."""

    runs: set[RunKey]
    false_golden: set[Facets]
    blindness: set[tuple[str, bool | None]]
    checked: Counter[str]
    findings: Counter[str]
    awaiting_code: Counter[str]


@lru_cache(maxsize=2)  # a set, and its PRs that pass the filters
def extent_of(prs: tuple[CaseSummary, ...]) -> Extent:
    parts = map(_part_of, in_parts(prs))
    runs, false_golden, blindness, *tallies = zip(*parts, strict=True)
    checked, findings, awaiting_code = (sum(own, Counter[str]()) for own in tallies)
    return Extent(
        sorted(set[RunKey]().union(*runs)),
        set_golden_hash({summary.pr.key: summary.golden_hash for summary in prs}),
        set[Facets]().union(*false_golden),
        {agent: checked[agent] / count for agent, count in findings.items()},
        set[tuple[str, bool | None]]().union(*blindness),
        awaiting_code,
    )


@lru_cache(maxsize=2 * PARTS + 2)
def _part_of(prs: tuple[CaseSummary, ...]) -> _Part:
    checked: Counter[str] = Counter()
    findings: Counter[str] = Counter()
    for summary in prs:
        for agent, (seen, raised) in summary.by_agent.items():
            checked[agent] += seen
            findings[agent] += raised
    return _Part(
        set[RunKey]().union(*(summary.reviews for summary in prs)),
        set[Facets]().union(*(summary.false_golden for summary in prs)),
        set[tuple[str, bool | None]]().union(*(summary.blindness for summary in prs)),
        checked,
        findings,
        Counter(agent for summary in prs for agent in summary.awaiting_code),
    )


def run_membership(agents: list[str], runs: list[RunKey]) -> Floats:
    table = [[run.agent == agent for run in runs] for agent in agents]
    return np.array(table, dtype=np.float64).reshape(len(agents), len(runs))


def score_rows(
    counts: Counts, runs: list[RunKey], prs: list[CaseSummary], beta: float, micro: bool
) -> list[ScoreRow]:
    indices: dict[str, list[int]] = defaultdict(list)
    for index, run in enumerate(runs):
        indices[run.agent].append(index)
    rounds = score_rounds(counts, beta=beta, micro=micro)
    membership = run_membership(list(indices), runs)
    figures = side_by_side([rounds[column] for column in COLUMNS])  # [run, column]
    by_round = dict(zip(COLUMNS, zip(*figures.estimates(), strict=True), strict=False))
    means = mean_of_rounds(figures, membership).estimates()
    extent = extent_of(tuple(prs))
    return [
        ScoreRow(
            agent=agent,
            runs=tuple(runs[index] for index in own),
            metrics={column: of[place] for column, of in zip(COLUMNS, means, strict=True)},
            by_round={column: [by_round[column][index] for index in own] for column in COLUMNS},
            counts={name: summed[name] for name in _REPORTED_COUNTS},
            pending_count=int(summed["pending_count"].high or 0),
            missing_reviews=len(own) * len(prs) - int(summed["review_count"].low or 0),
            checked_share=_checked(extent.checked_shares.get(agent), summed),
            blind=extent.blind(agent),
            awaiting_code=extent.awaiting_code[agent],
        )
        for place, ((agent, own), summed) in enumerate(
            zip(indices.items(), totals(counts, membership), strict=True)
        )
    ]


def _checked(share: float | None, summed: dict[str, Estimate]) -> float | None:
    """A finding that is still pending is not checked, whatever a person has said of it."""
    pending, findings = (summed[name].high or 0 for name in ("pending_count", "candidate_count"))
    return min(share, max(0.0, 1 - pending / max(findings, 1))) if share else share


def noise_is_known(rows: list[ScoreRow]) -> bool:
    """Whether so few findings are pending that the range of false alarms says something."""
    findings = sum(row.counts["candidate_count"].high or 0 for row in rows)
    return sum(row.pending_count for row in rows) <= findings / 10


def ranked(rows: list[ScoreRow], column: str) -> list[ScoreRow]:
    """By the worse end of a range. Equal rows share a rank, and incomplete ones have none."""
    sign = 1 if columns.lower_is_better(column) else -1

    def sort_key(row: ScoreRow) -> tuple[bool, float]:
        end = columns.worse_end(column, row.metrics[column])
        return not row.complete, math.inf if end is None else round(sign * end, 12)

    ordered = sorted(rows, key=lambda row: (sort_key(row), row.agent))
    keys = [sort_key(row) for row in ordered]
    return [
        replace(row, rank=keys.index(sort_key(row)) + 1) if row.complete else row for row in ordered
    ]
