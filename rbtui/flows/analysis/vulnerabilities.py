"""The grid of vulnerability by reviewer: a row for each true golden finding."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from rbtui.core.analysis.cells import CatchCell, RoundResult
from rbtui.core.cwe import cwe_family, cwe_short_name
from rbtui.core.golden.bugs import bug_of
from rbtui.core.labels import severity_order
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding, PullRequest, RunKey, comparable
from rbtui.core.scoring.outcomes import CAUGHT, MISSED, Slice, was_caught
from rbtui.core.secrets.masking import Mask
from rbtui.core.text import one_line
from rbtui.flows.golden.edit import ID_SHOWN
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.cases import Case
from rbtui.flows.scoring.results import Leaderboard, View, leaderboard
from rbtui.flows.scoring.routes import routes_of
from rbtui.flows.scoring.slices import Breakdowns, breakdown

_TITLE_LENGTH = 200


class Observed(NamedTuple):
    """A true golden finding, and each review of its PR, while the PR's case is at hand."""

    pr: PullRequest
    finding: Finding
    rounds: dict[RunKey, RoundResult]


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
        rest = re.sub(rf"(?i)^{project}(?::|'s|(?: is)? vulnerable to| has) +", "", self.title)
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


def read_grid(cache: CaseCache, view: View, mask: Mask | None = None) -> Flow[VulnerabilityGrid]:
    keys, observed = cache.sets[cache.find_set(view.set_name)], list[Observed]()
    for done, key in enumerate(keys):
        yield Progress("Reading the results", done, len(keys))
        observed += observe(cache.summarise(key), view.slice)
    return make_grid(cache, leaderboard(cache, view), observed, mask)


def observe(case: Case, within: Slice) -> Iterator[Observed]:
    for index, entry in enumerate(case.golden):
        if within.possible_roles(case.resolver.outcomes_of_golden(index, None)) & (CAUGHT | MISSED):
            rounds = {run: _round(case, run, index, within) for run in case.reviews}
            yield Observed(case.pr, entry.finding, rounds)


def _round(case: Case, run: RunKey, index: int, within: Slice) -> RoundResult:
    review = case.resolved.get(run)
    if review is None:
        return RoundResult(run, "not_reviewed", failure=case.reviews[run].status.replace("_", " "))
    caught = was_caught(within.possible_roles(review.golden_outcomes[index]))
    if caught is False:
        golden = case.golden[index].finding
        nearby = (one.finding for one in review.findings if _on_lines_of(one.finding, golden))
        return RoundResult(run, "missed", tuple(nearby))
    said = [one.finding for one in review.findings if index in one.linked]
    said = said or [one.finding for one in review.findings if index in one.undecided]
    # Until a scan is limited to the change, its alarm may turn out to lie outside.
    sure = caught and not review.review.details.get("awaits_code")
    return RoundResult(run, "caught" if sure else "pending", tuple(said))


def _on_lines_of(finding: Finding, golden: Finding) -> bool:
    if not (finding.start_line and golden.start_line and comparable(finding, golden)):
        return False
    ends = (one.end_line or one.start_line or 0 for one in (finding, golden))
    return max(finding.start_line, golden.start_line) <= min(ends)


def make_grid(
    cache: CaseCache,
    board: Leaderboard,
    observed: Iterable[Observed],
    mask: Mask | None = None,
    redact: bool = False,
) -> VulnerabilityGrid:
    """`mask` masks the titles, and `redact` puts the CWEs' names in their place."""
    routes = routes_of([cache.summary(key) for key in cache.sets[board.set_name]])
    shown = {summary.pr.key for summary in board.prs}
    rows = []
    for pr, finding, rounds in (one for one in observed if one.pr.key in shown):
        bug, cwe = bug_of(finding), finding.cwe or ""
        title = cwe_short_name(cwe) if redact else bug.title or finding.message
        title = (mask.text(title, pr.key) if mask else title).strip().partition("\n")[0]
        cells = {
            row.agent: CatchCell(
                tuple(rounds.get(run) or RoundResult(run, "not_reviewed") for run in row.runs)
            )
            for row in board.rows
        }
        title = one_line(title, _TITLE_LENGTH)
        rows.append(
            Vulnerability(pr, finding, bug.id, title, cwe_family(cwe), routes[pr.key], cells)
        )
    rows.sort(key=lambda r: (severity_order(r.finding.label.severity), r.family, r.name))

    def mean_caught(agent: str) -> float:
        cells = [row.cells[agent] for row in rows]
        return sum(cell.count("caught") for cell in cells) / len(cells[0].rounds) if cells else 0

    ordered = sorted(board.rows, key=lambda row: (-mean_caught(row.agent), row.agent))
    pooled = leaderboard(cache, replace(board.view, micro=True))
    recall = {facet: breakdown(cache, pooled, facet) for facet in ("cwe", "severity", "route")}
    return VulnerabilityGrid(board, {row.agent: row.title for row in ordered}, rows, recall)
