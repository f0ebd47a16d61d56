"""The report: everything that the choice of a reviewer rests on, in one file."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rbtui.core.analysis.sections import Section
from rbtui.core.progress import Flow, Progress
from rbtui.core.secrets.credentials import mask_credentials
from rbtui.core.secrets.masking import Mask
from rbtui.flows.analysis.board_table import board_heading
from rbtui.flows.analysis.compare import RECALL, head_to_head, head_to_head_sections
from rbtui.flows.analysis.conclusion import conclude
from rbtui.flows.analysis.costs import costs_sections, saved_minutes, team_costs
from rbtui.flows.analysis.history import histories, history_section
from rbtui.flows.analysis.publish import Approvals, approvals, published_section
from rbtui.flows.analysis.sensitivity import sensitivity, sensitivity_sections
from rbtui.flows.analysis.set_analysis import SetAnalysis, analyse_set
from rbtui.flows.analysis.vulnerabilities import read_grid
from rbtui.flows.analysis.vulnerability_tables import answer, grid_sections
from rbtui.flows.masking import learn_mask
from rbtui.flows.prs.code import mirror_path
from rbtui.flows.prs.samples import DISCLAIMER
from rbtui.flows.reports.boards import reader_boards
from rbtui.flows.reports.code import written_with_code
from rbtui.flows.reports.provenance import VerdictEffect, provenance_sections, verdict_effects
from rbtui.flows.reports.prs import detail_of
from rbtui.flows.reports.side_process import SideProcess
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.cases import Case
from rbtui.flows.scoring.intervals import Intervals, intervals
from rbtui.flows.scoring.results import Leaderboard, View
from rbtui.flows.scoring.slices import Breakdowns, breakdowns, slice_sections
from rbtui.formats.common.private_file import save_text
from rbtui.formats.reports.model import Chapter, Report, ReportSummary

# Up to this many PRs, whole files are parsed. Beyond, that would take most of the time.
_PARSED_WHOLE = 50


@dataclass(frozen=True, slots=True)
class ReportOptions:
    no_code: bool = False
    pair: tuple[str, str] | None = None  # set head to head, instead of the first two


class ReportAnalysis(NamedTuple):
    summary: ReportSummary
    drawn: Intervals
    approvals: Approvals
    by_facet: Breakdowns


def write_report(
    cache: CaseCache, view: View, path: Path, options: ReportOptions
) -> Flow[ReportSummary]:
    from rbtui.formats.reports.html import render_boards, render_report

    workspace = cache.workspace
    in_set = map(workspace.find_pr, workspace.store.sets.members(workspace.find_set(view.set_name)))
    quick, written = sum(map(view.admits, in_set)) > _PARSED_WHOLE, []
    mask = yield from learn_mask(workspace)
    # Each PR's code is read and its part is written there, while this process goes on scoring.
    with closing(SideProcess[str](workspace.home, mask)) as writer:

        def collect(case: Case) -> None:
            if view.admits(pr := case.pr):
                detail, excerpts = detail_of(case, view.slice, options.no_code, mask)
                written.append(pr.key)
                mirror = mirror_path(workspace, pr.nwo)
                writer.submit(partial(written_with_code, detail, mirror, pr, excerpts, quick))

        summary, drawn, known, by_facet = yield from analyse(cache, view, options, mask, collect)
        board = drawn.board
        boards = yield from reader_boards(cache, board, by_facet, known)
        yield Progress("Writing the report")
        views = render_boards(boards, summary.caveats)
        parts = dict(zip(written, (yield from writer.results("Reading the code")), strict=True))
    agents = [row.agent for row in board.rows]
    report = Report(summary, agents, boards, [parts[each.pr.key] for each in board.prs])
    save_text(path, render_report(report, views))
    return summary


def analyse(
    cache: CaseCache,
    view: View,
    options: ReportOptions,
    mask: Mask,
    visit: Callable[[Case], object] = lambda _case: None,
) -> Flow[ReportAnalysis]:
    """All but the charts and the PRs. `visit` sees each case while it is loaded."""
    workspace, redact = cache.workspace, options.no_code
    effects: list[VerdictEffect] = []

    def read(case: Case) -> None:
        effects.extend(verdict_effects(workspace, case, redact, mask))
        visit(case)

    analysis = yield from analyse_set(cache, view, redact=redact, mask=mask, visit=read)
    board = analysis.board
    drawn, known = intervals(board), approvals(cache, view.set_name)
    scored = {each.pr.key for each in board.prs}
    counting = [effect for effect in effects if effect.verdict.pr_key in scored]
    provenance = yield from provenance_sections(cache, board, counting, redact)
    conclusion, by_facet = conclude(drawn), breakdowns(cache, board)
    grid = (yield from read_grid(cache, view, mask, redact)) if board.has_vulnerabilities else None
    chapters = [
        *([Chapter("vulnerabilities", grid.title, grid_sections(grid))] if grid else []),
        Chapter("head-to-head", "Head to head", _pairing(analysis, options.pair)),
        Chapter("team", "What a team would feel", _team(cache, analysis)),
        Chapter("slices", "Slices", slice_sections(board, by_facet, RECALL)),
        Chapter("sensitivity", "Sensitivity", sensitivity_sections(board, sensitivity(board))),
        Chapter("progress", "Progress", _progress(cache, drawn, known)),
    ]
    summary = ReportSummary(
        title=f"Code reviewers on {board.set_name}",
        heading=board_heading(board),
        headline=conclusion.headline,
        reasons=[*([answer(grid)] if grid else []), *conclusion.reasons],
        caveats=caveats(cache, board),
        facts=[
            (f"{len(board.rows):,}", "Reviewers"),
            (f"{len(board.prs):,}", "Pull requests"),
            (f"{board.golden_tp_count:,}", "Known problems"),
            (f"{sum(row.pending_count for row in board.rows):,}", "Findings still pending"),
        ],
        chapters=[chapter for chapter in chapters if chapter.sections and board.rows],
        provenance=Chapter("provenance", "Provenance", provenance),
    )
    return ReportAnalysis(summary, drawn, known, by_facet)


def _pairing(analysis: SetAnalysis, pair: tuple[str, str] | None) -> list[Section]:
    board = analysis.board
    agents = pair or [row.agent for row in board.rows if row.rank and board.prs][:2]
    return head_to_head_sections(head_to_head(analysis, *agents)) if len(agents) == 2 else []


def _team(cache: CaseCache, analysis: SetAnalysis) -> list[Section]:
    minutes = saved_minutes(cache.workspace)
    return costs_sections(analysis, team_costs(analysis, minutes), minutes)


def _progress(cache: CaseCache, drawn: Intervals, known: Approvals) -> list[Section]:
    found = histories(drawn, known, cache.workspace.store.reviews.runs())
    published = [published_section(known)] if known.published else []
    return published + [history_section(history) for history in found if history.trend]


def caveats(cache: CaseCache, board: Leaderboard) -> list[str]:
    details = board.judge.details
    found = []
    if any(review.details.get("sample") for pr in board.prs for review in pr.reviews.values()):
        found.append(DISCLAIMER)
    if details.get("forced"):
        found.append(f"The judge {board.judge.name} was used although it has not qualified.")
    if servers := details.get("servers"):
        found.append(f"To be judged, findings and code went to {', '.join(map(str, servers))}.")
    if cache.judge_only:
        found.append("People's verdicts are ignored: this is the judge's view alone.")
    return list(map(mask_credentials, found + board.warnings))
