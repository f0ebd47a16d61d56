"""Why a number is what it is: its counts, and the findings behind it."""

from collections.abc import Iterator
from typing import NamedTuple

from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding, PullRequest, RunKey
from rbtui.core.scoring.counts import COUNTED_ROLES, is_pending
from rbtui.core.scoring.metrics import F_SCORES, PER_PR, RATIOS, Estimate, amount, ratio, total
from rbtui.core.scoring.outcomes import Slice
from rbtui.core.scoring.statuses import Badge, finding_badge, golden_badge
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.scoring.score_rows import ScoreRow

PENDING_COLUMN = "pending_count"


class Share(NamedTuple):
    """A ratio of counts that are pooled over PRs and rounds."""

    part: Estimate
    whole: Estimate
    ratio: Estimate


class Behind(NamedTuple):
    pr: PullRequest
    run: RunKey
    finding: Finding
    badge: Badge
    golden: bool


def fraction(board: Leaderboard, row: ScoreRow, column: str) -> tuple[Estimate, Estimate] | None:
    """The pooled numerator and denominator of a cell. F has none."""
    counts = board.counts.of_runs([board.runs.index(run) for run in row.runs])
    if column in PER_PR:
        return total(counts, PER_PR[column]), total(counts, "review_count")
    if column in RATIOS:
        return total(counts, RATIOS[column].good), total(counts, RATIOS[column].total)
    return None


def caught_range(board: Leaderboard, row: ScoreRow) -> tuple[int, int]:
    """The fewest and the most true golden findings that one of an agent's rounds caught."""
    counts = board.counts.of_runs([board.runs.index(run) for run in row.runs])
    least, most = (end("golden_covered_count").sum(axis=1) for end in (counts.low, counts.high))
    return int(least.min()), int(most.max())


def recall_by_kind(
    cache: CaseCache, board: Leaderboard, row: ScoreRow
) -> dict[tuple[str, str], Share]:
    """An agent's grounded recall by (category, severity), whatever the board's slice."""
    kinds, counts = cache.counter.count_golden(
        [summary.outcomes for summary in board.prs], row.runs
    )
    part, _, whole = RATIOS["grounded_recall"]
    figures = (amount(counts, part), amount(counts, whole), ratio(counts, "grounded_recall"))
    return dict(zip(kinds, map(Share, *(span.estimates()[0] for span in figures)), strict=True))


def _roles_behind(column: str) -> int:
    if column in PER_PR:
        return COUNTED_ROLES[PER_PR[column]]
    if column in RATIOS:
        return COUNTED_ROLES[RATIOS[column].total]
    precision, recall = F_SCORES[column]
    return _roles_behind(precision) | _roles_behind(recall)


def findings_behind(
    cache: CaseCache, pr_key: str, agent: str, column: str, within: Slice
) -> Iterator[Behind]:
    """What counts, or may count, in one of an agent's figures on a PR. Any thread may ask."""

    def counts(possible: int) -> bool:
        return (
            is_pending(possible)
            if column == PENDING_COLUMN
            else bool(possible & _roles_behind(column))
        )

    case = cache.read(pr_key, agent)
    for run, review in case.shown.items():
        for resolved in review.findings:
            if counts(within.possible_roles(resolved.outcomes)):
                yield Behind(case.pr, run, resolved.finding, finding_badge(resolved), False)
        for entry, covered, outcomes in zip(
            case.golden, review.covered, review.golden_outcomes, strict=True
        ):
            if counts(within.possible_roles(outcomes)):
                yield Behind(case.pr, run, entry.finding, golden_badge(entry, covered), True)


def read_behind(
    cache: CaseCache, board: Leaderboard, agent: str, column: str, within: Slice
) -> Flow[list[Behind]]:
    """`findings_behind` over all the board's PRs, as of one moment."""
    found: list[Behind] = []
    with cache.workspace.store.snapshot():
        for summary in board.prs:
            yield Progress("Reading findings")
            found += findings_behind(cache, summary.pr.key, agent, column, within)
    return found
