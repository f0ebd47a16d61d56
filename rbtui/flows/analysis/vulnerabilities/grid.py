"""The grid of vulnerability by reviewer: a row for each true golden finding."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from rbtui.core.analysis.cells import CatchCell, RoundResult
from rbtui.core.cwe import cwe_family, cwe_short_name
from rbtui.core.golden.bugs import bug_of
from rbtui.core.labels import severity_order
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding, PullRequest, RunKey
from rbtui.core.scoring.outcomes import CAUGHT, MISSED, Slice, was_caught
from rbtui.core.scoring.shown_matches import strongest_first
from rbtui.core.secrets.masking import Mask
from rbtui.core.text import one_line
from rbtui.flows.golden.edit import ID_SHOWN
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.cases import Case
from rbtui.flows.scoring.results import Leaderboard, View, leaderboard
from rbtui.flows.scoring.routes import routes_of
from rbtui.flows.scoring.score_rows import ScoreRow
from rbtui.flows.scoring.slices import Breakdowns, breakdown
from rbtui.flows.triage.doubtful_misses import share_lines

_TITLE_LENGTH = 200
_Rounds: TypeAlias = dict[RunKey, RoundResult]


@dataclass(frozen=True, slots=True)
class Vulnerability:
    pr: PullRequest
    finding: Finding
    bug_id: str
    title: str
    family: str
    route: str
    cells: dict[str, CatchCell]  # by agent

    @property
    def name(self) -> str:
        """Its bug's id, or else the start of its own, which the `golden` commands take."""
        return self.bug_id or self.finding.id[:ID_SHOWN]

    @property
    def short_title(self) -> str:
        """Advisories start with the project's name, which would fill a narrow column."""
        project = re.escape(self.pr.nwo.rpartition("/")[2])
        rest = re.sub(rf"(?i)^{project}(?::|'s|(?: is)? vulnerable to) +", "", self.title)
        return rest or self.title


@dataclass(frozen=True, slots=True)
class VulnerabilityGrid:
    """It holds no case cache and no connection, so any thread may use it."""

    board: Leaderboard
    agents: dict[str, str]  # each one's title; the one that caught most comes first
    rows: list[Vulnerability]  # worst first
    recall: Breakdowns  # by family, severity and route; micro, so that each row counts once

    @property
    def title(self) -> str:
        others = any(not (row.bug_id or row.finding.cwe) for row in self.rows)
        return "Vulnerabilities" + " and other known problems" * others


def read_grid(
    cache: CaseCache, view: View, mask: Mask | None = None, redact: bool = False
) -> Flow[VulnerabilityGrid]:
    """`mask` masks the titles, and `redact` puts the CWEs' names in their place."""
    keys = cache.sets[cache.find_set(view.set_name)]
    found: dict[str, list[tuple[Finding, _Rounds]]] = {}
    for done, key in enumerate(keys):
        yield Progress("Reading the results", done, len(keys))
        found[key] = list(_true_golden(cache.summarise(key), view.slice))
    board, routes = leaderboard(cache, view), routes_of(list(map(cache.summary, keys)))
    rows = [
        Vulnerability(
            pr=summary.pr,
            finding=finding,
            bug_id=bug_of(finding).id,
            title=_title(finding, summary.pr, mask, redact),
            family=cwe_family(finding.cwe or ""),
            route=routes[summary.pr.key],
            cells={row.agent: _cell(rounds, row.runs) for row in board.rows},
        )
        for summary in board.prs
        for finding, rounds in found[summary.pr.key]
    ]
    rows.sort(key=lambda row: (severity_order(row.finding.label.severity), row.family, row.name))
    pooled = leaderboard(cache, replace(view, micro=True))
    recall = {facet: breakdown(cache, pooled, facet) for facet in ("cwe", "severity", "route")}
    agents = {row.agent: row.title for row in sorted(board.rows, key=_most_caught_first)}
    return VulnerabilityGrid(board, agents, rows, recall)


def _most_caught_first(row: ScoreRow) -> tuple[float, str]:
    return -(row.counts["golden_covered_count"].low or 0) / len(row.runs), row.agent


def _title(finding: Finding, pr: PullRequest, mask: Mask | None, redact: bool) -> str:
    if redact:
        return cwe_short_name(finding.cwe or "")
    text = bug_of(finding).title or finding.message
    text = mask.text(text, pr.key) if mask else text
    return one_line(text.strip().partition("\n")[0], _TITLE_LENGTH)


def _cell(rounds: _Rounds, runs: Sequence[RunKey]) -> CatchCell:
    return CatchCell(tuple(rounds.get(run) or RoundResult(run, "not_reviewed") for run in runs))


def _true_golden(case: Case, within: Slice) -> Iterator[tuple[Finding, _Rounds]]:
    """Those that may yet turn out true, or to lie within the slice, too."""
    for index, entry in enumerate(case.golden):
        if within.possible_roles(case.resolver.outcomes_of_golden(index, None)) & (CAUGHT | MISSED):
            yield entry.finding, {run: _round(case, run, index, within) for run in case.reviews}


def _round(case: Case, run: RunKey, index: int, within: Slice) -> RoundResult:
    review = case.resolved.get(run)
    if review is None:
        return RoundResult(run, "not_reviewed", failure=case.reviews[run].status.replace("_", " "))
    caught = was_caught(within.possible_roles(review.golden_outcomes[index]))
    if caught is False:
        golden = case.golden[index].finding
        nearby = (one.finding for one in review.findings if share_lines(one.finding, golden))
        return RoundResult(run, "missed", tuple(nearby))
    said = [one.finding for one in strongest_first(case.resolver, review.findings, index)]
    said = said or [one.finding for one in review.findings if index in one.undecided]
    # Until a scan is limited to the change, its alarm may turn out to lie outside.
    sure = caught and not review.review.details.get("awaits_code")
    return RoundResult(run, "caught" if sure else "pending", tuple(said))
