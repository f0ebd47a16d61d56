"""The leaderboard, computed live from the case cache."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from rbtui.core.errors import RbtuiError
from rbtui.core.golden.entries import set_golden_hash
from rbtui.core.judgments import JudgeIdentity
from rbtui.core.prs.sizes import size_band
from rbtui.core.records import PullRequest, RunKey, split_agent
from rbtui.core.scoring import columns
from rbtui.core.scoring.counts import COUNT_NAMES, Counts, Floats
from rbtui.core.scoring.metric_specs import STORED_COLUMNS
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
    ABSENT,
    EVERYTHING,
    MATCHED_FP,
    MISSED,
    Facets,
    Outcome,
    Slice,
)
from rbtui.core.text import counted
from rbtui.flows.scoring.case_cache import CaseCache, CaseSummary
from rbtui.flows.scoring.ensemble_members import outdated_note

# Below this many true golden findings, one finding moves recall by more than three points.
SMALL_SLICE = 30
_REPORTED_COUNTS = (*COUNT_NAMES[:9], "false_alarm_count", "duplicate_count")


@dataclass(frozen=True, slots=True)
class View:
    """What a leaderboard is over, and how it is ranked."""

    set_name: str | None = None
    slice: Slice = EVERYTHING
    languages: tuple[str, ...] = ()
    sizes: tuple[str, ...] = ()
    beta: float = 1.0
    micro: bool = False
    rank_by: str = "grounded_f"
    shared_only: bool = False  # only the PRs that every run reviewed

    def __post_init__(self) -> None:
        if self.rank_by not in COLUMNS:
            raise RbtuiError(
                f"There is no column named {self.rank_by!r}.",
                f"Rank by one of: {', '.join(COLUMNS)}.",
            )
        if not (math.isfinite(self.beta) and 0 < self.beta <= 1000):
            raise RbtuiError(
                f"β cannot be {self.beta}.",
                "Give a number above 0, such as 0.5 to favour precision or 2 to favour recall.",
            )

    def admits(self, pr: PullRequest) -> bool:
        """Whether a PR passes the filters on language and size."""
        return (not self.languages or pr.language.lower() in map(str.lower, self.languages)) and (
            not self.sizes or size_band(pr) in self.sizes
        )

    @property
    def filters(self) -> list[str]:
        within = self.slice
        return [
            *within.severities,
            *within.categories,
            *within.scopes,
            *within.contexts,
            *self.languages,
            *self.sizes,
        ]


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


@dataclass(frozen=True, slots=True)
class Leaderboard:
    view: View
    set_name: str
    judge: JudgeIdentity
    golden_hash: str
    prs: list[CaseSummary]
    runs: list[RunKey]
    counts: Counts  # [run, PR], in the order of `runs` and `prs`
    rows: list[ScoreRow]
    golden_tp_count: int
    precision_by_construction: bool
    warnings: list[str]
    judge_only: bool = False
    exclude_producers: tuple[str, ...] = ()

    @property
    def heading(self) -> str:
        """What every score must name."""
        view = self.view
        parts = [f"set {self.set_name}", counted(len(self.prs), "PR"), f"judge {self.judge.name}"]
        parts += ["people's verdicts ignored"] if self.judge_only else []
        parts += [f"without golden findings from {prefix}" for prefix in self.exclude_producers]
        return " · ".join([*parts, "micro" if view.micro else "macro", *view.filters])

    def cell(self, row: ScoreRow, column: str, *, compact: bool = False) -> str:
        if column == "grounded_precision" and self.precision_by_construction:
            return columns.BY_CONSTRUCTION
        return columns.written(column, row.metrics[column], compact=compact)

    def membership(self, agents: list[str]) -> Floats:
        """[agent, run]: which runs each of these agents' means are over."""
        return _membership(agents, self.runs)

    def row_json(self, row: ScoreRow) -> dict[str, Any]:
        """The documented JSON form of a row. Keys may be added, and never taken away."""
        return {
            "agent": row.agent,
            "rank": row.rank,
            "rounds": len(row.runs),
            "pr_count": len(self.prs),
            "pending_count": row.pending_count,
            **{column: row.metrics[column].value for column in COLUMNS},
            "bounds": {c: [e.low, e.high] for c, e in row.metrics.items() if e.pending},
            "spread": {column: row.spread(column) for column in COLUMNS},
            "counts": {
                n: None if e.value is None else round(e.value) for n, e in row.counts.items()
            },
            "complete": row.complete,
            "blind": row.blind,
            "missing_reviews": row.missing_reviews,
            "checked_share": row.checked_share,
            "precision_by_construction": self.precision_by_construction,
            "set": self.set_name,
            "judge": self.judge.name,
            "judge_fingerprint": self.judge.fingerprint,
            "golden_hash": self.golden_hash,
            "beta": self.view.beta,
            "average": "micro" if self.view.micro else "macro",
        }


class _Extent(NamedTuple):
    """What some PRs hold, whatever the slice."""

    runs: list[RunKey]
    golden_hash: str
    false_golden: set[Facets]
    checked_shares: dict[str, float]  # of the agents that have findings
    blindness: set[tuple[str, bool | None]]
    awaiting_code: Counter[str]

    def blind(self, agent: str) -> bool | None:
        return next((s for s in (False, None, True) if (agent, s) in self.blindness), None)


@lru_cache(maxsize=2)  # a set, and its PRs that pass the filters
def _extent(prs: tuple[CaseSummary, ...]) -> _Extent:
    checked: Counter[str] = Counter()
    findings: Counter[str] = Counter()
    for summary in prs:
        for agent, (seen, raised) in summary.by_agent.items():
            checked[agent] += seen
            findings[agent] += raised
    return _Extent(
        sorted(set[RunKey]().union(*(summary.reviews for summary in prs))),
        set_golden_hash({summary.pr.key: summary.golden_hash for summary in prs}),
        set[Facets]().union(*(summary.false_golden for summary in prs)),
        {agent: checked[agent] / count for agent, count in findings.items() if count},
        set[tuple[str, bool | None]]().union(*(summary.blindness for summary in prs)),
        Counter(agent for summary in prs for agent in summary.awaiting_code),
    )


def leaderboard(cache: CaseCache, view: View) -> Leaderboard:
    set_name = cache.find_set(view.set_name)
    in_set, warnings = _scorable(cache, set_name)
    runs, golden_hash, *_ = _extent(tuple(in_set))
    prs = [summary for summary in in_set if view.admits(summary.pr)]
    if view.shared_only:
        prs = [summary for summary in prs if len(summary.succeeded) == len(runs)]
    counts = cache.counter.count([summary.page for summary in prs], runs, view.slice)
    rows = ranked(_rows(counts, runs, prs, view), view.rank_by)
    golden_tp_count = _true_golden_count(counts, prs, view.slice)
    by_construction = golden_tp_count > 0 and all(
        view.slice.roles(Outcome(MATCHED_FP, facets)) == ABSENT
        for facets in _extent(tuple(prs)).false_golden
    )
    board = Leaderboard(
        view=view,
        set_name=set_name,
        judge=cache.judge,
        golden_hash=golden_hash,
        prs=prs,
        runs=runs,
        counts=counts,
        rows=rows,
        golden_tp_count=golden_tp_count,
        precision_by_construction=by_construction,
        warnings=warnings,
        judge_only=cache.judge_only,
        exclude_producers=cache.exclude_producers,
    )
    excluded = {producer for summary in in_set for producer in summary.excluded_producers}
    warnings += [
        f"No golden finding's producer starts with {prefix!r}, so it excludes nothing."
        for prefix in cache.exclude_producers
        if not any(producer.startswith(prefix) for producer in excluded)
    ]
    if in_set and not prs:
        shared = " and was reviewed by every run" if view.shared_only else ""
        warnings.append(f"No PR passes the filters{shared}, so there is nothing to rank.")
        warnings += filter(None, (_outdated(in_set, row.agent, set_name) for row in rows))
    else:
        warnings += _warnings(board)
    return board


def rescored(board: Leaderboard, view: View) -> Leaderboard:
    """The same counts under another β, average or ranking."""
    rows = _rows(board.counts, board.runs, board.prs, view)
    return replace(board, view=view, rows=ranked(rows, view.rank_by))


def _scorable(cache: CaseCache, set_name: str) -> tuple[list[CaseSummary], list[str]]:
    """A PR that nobody has labelled is not a clean one, so it is left out beside labelled ones."""
    with cache.workspace.store.snapshot():
        summaries = [cache.summary(key) for key in cache.sets[set_name]]
    labelled = [summary for summary in summaries if summary.has_golden]
    if not labelled:
        return summaries, [
            "This set has no golden findings, so recall means nothing yet. See `rbtui golden "
            "--help`."
        ]
    left_out = len(summaries) - len(labelled)
    return labelled, [
        f"Left out for having no golden set: {counted(left_out, 'PR')}."
    ] if left_out else []


def _true_golden_count(counts: Counts, prs: list[CaseSummary], within: Slice) -> int:
    """Counts hold the golden findings of reviewed PRs only."""
    unreviewed = (facets for s in prs if not s.succeeded for facets in s.true_golden)
    return int(counts.high("golden_tp_count").max(axis=0, initial=0).sum()) + sum(
        within.roles(Outcome(MISSED, facets)) != ABSENT for facets in unreviewed
    )


def _membership(agents: list[str], runs: list[RunKey]) -> Floats:
    table = [[run.agent == agent for run in runs] for agent in agents]
    return np.array(table, dtype=np.float64).reshape(len(agents), len(runs))


def _rows(counts: Counts, runs: list[RunKey], prs: list[CaseSummary], view: View) -> list[ScoreRow]:
    indices: dict[str, list[int]] = defaultdict(list)
    for index, run in enumerate(runs):
        indices[run.agent].append(index)
    rounds = score_rounds(counts, beta=view.beta, micro=view.micro)
    membership = _membership(list(indices), runs)
    figures = side_by_side([rounds[column] for column in COLUMNS])  # [run, column]
    by_round = dict(zip(COLUMNS, zip(*figures.estimates(), strict=True), strict=False))
    means = mean_of_rounds(figures, membership).estimates()
    extent = _extent(tuple(prs))
    return [
        ScoreRow(
            agent=agent,
            runs=tuple(runs[index] for index in own),
            metrics={column: of[place] for column, of in zip(COLUMNS, means, strict=True)},
            by_round={column: [by_round[column][index] for index in own] for column in COLUMNS},
            counts={name: summed[name] for name in _REPORTED_COUNTS},
            pending_count=int(summed["pending_count"].high or 0),
            missing_reviews=len(own) * len(prs) - int(summed["review_count"].low or 0),
            checked_share=extent.checked_shares.get(agent),
            blind=extent.blind(agent),
            awaiting_code=extent.awaiting_code[agent],
        )
        for place, ((agent, own), summed) in enumerate(
            zip(indices.items(), totals(counts, membership), strict=True)
        )
    ]


def ranked(rows: list[ScoreRow], column: str) -> list[ScoreRow]:
    """By the worse end of a range. Equal rows share a rank, and incomplete ones have none."""
    sign = 1 if columns.lower_is_better(column) else -1

    def standing(row: ScoreRow) -> tuple[bool, float]:
        end = columns.worse_end(column, row.metrics[column])
        return not row.complete, math.inf if end is None else round(sign * end, 12)

    ordered = sorted(rows, key=lambda row: (standing(row), row.agent))
    standings = [standing(row) for row in ordered]
    return [
        replace(row, rank=standings.index(standing(row)) + 1) if row.complete else row
        for row in ordered
    ]


def _warnings(board: Leaderboard) -> list[str]:
    warnings = []
    if any(summary.unjudged for summary in board.prs):
        remedy = (
            f"Import {board.judge.name}'s decisions on them, choose another judge"
            if board.judge.details.get("imported")
            else f"Run `rbtui judge --judge {board.judge.name}`"
        )
        warnings.append(
            f"Some findings are not matched yet, so scores are ranges. {remedy}, or settle them "
            "in triage."
        )
    if proposals := sum(summary.proposal_count for summary in board.prs):
        warnings.append(
            f"Not scored until accepted: {counted(proposals, 'proposed golden finding')}. See "
            "`rbtui golden review`."
        )
    if board.precision_by_construction:
        warnings.append(columns.BY_CONSTRUCTION_NOTE)
    if (
        board.rows
        and board.golden_tp_count < SMALL_SLICE
        and (board.golden_tp_count or board.view.filters)
    ):
        warnings.append(
            f"Only {counted(board.golden_tp_count, 'true golden finding')} here: too few to tell "
            "close reviewers apart."
        )
    producers = {producer for summary in board.prs for producer in summary.golden_producers}
    for row in board.rows:
        if row.missing_reviews and (note := _outdated(board.prs, row.agent, board.set_name)):
            warnings.append(note)
        elif row.missing_reviews:
            warnings.append(
                f"{row.agent} is unranked: {counted(row.missing_reviews, 'review')} failed or "
                "missing. Complete its runs, or score only the shared PRs (--shared)."
            )
        if row.awaiting_code:
            warnings.append(
                f"{row.agent} is unranked: its scan of {counted(row.awaiting_code, 'PR')} cannot "
                "be limited to the change without the code. Run `rbtui pr fetch`, or import it "
                "with --keep-all."
            )
        if own := sorted(p for p in producers if _names_agent(p, row.agent)):
            warnings.append(
                f"{row.agent} supplied golden findings that it is scored on. Leave them out with "
                f"--exclude-producer {own[0]}."
            )
        if row.blind is False:
            warnings.append(
                f"{row.agent} was not blind: it could reach the network or the golden findings."
            )
    return warnings


def _outdated(prs: list[CaseSummary], agent: str, set_name: str) -> str:
    return outdated_note((r for summary in prs for r in summary.reviews.values()), agent, set_name)


def _names_agent(producer: str, agent: str) -> bool:
    """Producers look like `NAME`, `NAME@CONFIG` or `kind:NAME[options]`."""
    name = split_agent(agent)[0].lower()
    bare = producer.lower().partition("[")[0].partition("@")[0]
    return name in (bare, bare.partition(":")[2])


_SNAPSHOT_KEYS = (
    "judge", "judge_fingerprint", "golden_hash", "agent", "rank", "rounds", "pr_count",
    "pending_count", *STORED_COLUMNS, "bounds", "counts", "blind",
)  # fmt: skip


def save_snapshot(cache: CaseCache, set_name: str, occasion: str) -> int | None:
    """Store a set's default view in `score_snapshots`, and give the snapshot's number."""
    board = leaderboard(cache, View(set_name))
    rows = list(map(board.row_json, board.rows))
    for row in rows:
        row["bounds"] = {key: ends for key, ends in row["bounds"].items() if key in STORED_COLUMNS}
    return cache.workspace.store.snapshots.save(
        occasion,
        [{"set_name": set_name, **{key: row[key] for key in _SNAPSHOT_KEYS}} for row in rows],
    )
