"""The leaderboard, computed live from the case cache."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

from rbtui.core.analysis.minutes import Minutes
from rbtui.core.errors import RbtuiError
from rbtui.core.judgments import JudgeIdentity
from rbtui.core.prs.sizes import size_band
from rbtui.core.records import PullRequest, RunKey, split_agent
from rbtui.core.scoring import columns
from rbtui.core.scoring.counts import Counts, Floats
from rbtui.core.scoring.metric_specs import GROUNDED_F
from rbtui.core.scoring.metrics import (
    COLUMNS,
)
from rbtui.core.scoring.outcomes import (
    ABSENT,
    EVERYTHING,
    MATCHED_FP,
    MISSED,
    Outcome,
    Slice,
)
from rbtui.core.text import counted
from rbtui.flows.scoring.case_cache import CaseCache, CaseSummary
from rbtui.flows.scoring.ensemble_members import outdated_note
from rbtui.flows.scoring.routes import routes_of
from rbtui.flows.scoring.score_rows import (
    ScoreRow,
    extent_of,
    noise_is_known,
    ranked,
    run_membership,
    score_rows,
)
from rbtui.flows.workspace import Workspace

# Below this many true golden findings, one finding moves recall by more than three points.
SMALL_SLICE = 30
_MINUTES_SETTING = "minutes"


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
    routes: tuple[str, ...] = ()

    @property
    def average(self) -> str:
        return "micro" if self.micro else "macro"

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
            *within.families,
            *within.tags,
            *self.languages,
            *self.sizes,
            *self.routes,
        ]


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
    minutes: Minutes  # the team's
    judge_only: bool = False
    exclude_producers: tuple[str, ...] = ()
    version_note: str = ""  # also the first of the warnings

    @property
    def heading(self) -> str:
        """What every score must name."""
        view = self.view
        parts = [f"set {self.set_name}", counted(len(self.prs), "PR"), f"judge {self.judge.name}"]
        parts += ["people's verdicts ignored"] if self.judge_only else []
        parts += [f"without golden findings from {prefix}" for prefix in self.exclude_producers]
        return " · ".join([*parts, view.average, *view.filters])

    @property
    def has_vulnerabilities(self) -> bool:
        return any(summary.has_vulnerability for summary in self.prs)

    @property
    def has_samples(self) -> bool:
        """Some of its reviews are the demo's."""
        return any(summary.has_samples for summary in self.prs)

    @property
    def undecided(self) -> bool:
        """Some link is unjudged or disputed."""
        return any(summary.undecided for summary in self.prs)

    @property
    def unjudged(self) -> bool:
        return any(summary.unjudged for summary in self.prs)

    @property
    def needs_judging(self) -> bool:
        """Running its judge would decide some link."""
        return self.unjudged and not self.judge.imported

    @property
    def rewards_saying_everything(self) -> bool:
        return self.precision_by_construction and self.view.rank_by == GROUNDED_F.key

    @property
    def chosen_by_minutes(self) -> bool:
        """A slice holds part of the gain and all unlabelled noise, so the quietest would win it."""
        return self.rewards_saying_everything and self.view.slice == EVERYTHING

    @property
    def by_construction_note(self) -> str:
        sampled = any(summary.questions.answered for summary in self.prs)
        estimated = sampled and self.view.slice == EVERYTHING
        return columns.by_construction_note(estimated or noise_is_known(self.rows))

    def cell(self, row: ScoreRow, column: str, *, compact: bool = False) -> str:
        if column == "grounded_precision" and self.precision_by_construction:
            return columns.BY_CONSTRUCTION
        return columns.written(column, row.metrics[column], compact=compact)

    def membership(self, agents: list[str]) -> Floats:
        """[agent, run]: which runs each of these agents' means are over."""
        return run_membership(agents, self.runs)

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
            "average": self.view.average,
        }


def saved_minutes(workspace: Workspace) -> Minutes:
    return Minutes(**workspace.store.settings.get(_MINUTES_SETTING, {}))


def save_minutes(workspace: Workspace, minutes: Minutes) -> None:
    workspace.store.settings.set(_MINUTES_SETTING, asdict(minutes))


def leaderboard(cache: CaseCache, view: View) -> Leaderboard:
    set_name = cache.find_set(view.set_name)
    in_set, warnings = _scorable(cache, set_name)
    runs, golden_hash, *_ = extent_of(tuple(in_set))
    prs = [summary for summary in in_set if view.admits(summary.pr)]
    if view.routes:
        routes = routes_of(in_set)
        prs = [summary for summary in prs if routes[summary.pr.key] in view.routes]
    if view.shared_only:
        prs = [summary for summary in prs if len(summary.succeeded) == len(runs)]
    counts = cache.counter.count([summary.outcomes for summary in prs], runs, view.slice)
    rows = ranked(score_rows(counts, runs, prs, view.beta, view.micro), view.rank_by)
    golden_tp_count = _true_golden_count(counts, prs, view.slice)
    by_construction = golden_tp_count > 0 and all(
        view.slice.roles(Outcome(MATCHED_FP, facets)) == ABSENT
        for facets in extent_of(tuple(prs)).false_golden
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
        minutes=saved_minutes(cache.workspace),
        judge_only=cache.judge_only,
        exclude_producers=cache.exclude_producers,
        version_note=cache.version_note,
    )
    if board.version_note:
        warnings.insert(0, board.version_note)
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
    rows = score_rows(board.counts, board.runs, board.prs, view.beta, view.micro)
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


def _warnings(board: Leaderboard) -> list[str]:
    warnings = []
    if board.unjudged:
        remedy = (
            f"Import {board.judge.name}'s judgments on them, choose another judge"
            if board.judge.imported
            else f"Run `rbtui judge --judge {board.judge.name}`"
        )
        warnings.append(
            f"Some findings are not matched yet, so scores are ranges. {remedy}, or settle them "
            "in triage."
        )
    elif board.undecided:
        warnings.append(
            "People disagree on some matches, so scores are ranges. Settle them in triage."
        )
    if proposals := sum(summary.proposal_count for summary in board.prs):
        warnings.append(
            f"Not scored until accepted: {counted(proposals, 'proposed golden finding')}. See "
            "`rbtui golden review`."
        )
    if board.precision_by_construction:
        warnings.append(board.by_construction_note)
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
