"""The report: everything that the choice of a reviewer rests on, in one file."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rbtui.core.analysis.sections import ListItem, Section
from rbtui.core.progress import Flow, Progress
from rbtui.core.prs.names import marked
from rbtui.core.records import PullRequest
from rbtui.core.secrets.credentials import mask_credentials
from rbtui.core.secrets.masking import Mask
from rbtui.core.text import one_line
from rbtui.flows.analysis.board_table import board_heading
from rbtui.flows.analysis.changes.peoples_words import PeoplesWords, count_noise, noise_sections
from rbtui.flows.analysis.compare import RECALL, head_to_head, head_to_head_sections
from rbtui.flows.analysis.conclusion import Conclusion, conclude
from rbtui.flows.analysis.costs import costs_sections, team_costs
from rbtui.flows.analysis.sensitivity import sensitivity, sensitivity_sections
from rbtui.flows.analysis.set_analysis import SetAnalysis, analyse_set
from rbtui.flows.analysis.versions.history import histories, history_section
from rbtui.flows.analysis.versions.publish import Approvals, approvals, published_section
from rbtui.flows.analysis.vulnerabilities.grid import read_grid
from rbtui.flows.analysis.vulnerabilities.tables import grid_sections
from rbtui.flows.masking import learn_mask
from rbtui.flows.prs.code import mirror_path
from rbtui.flows.prs.samples import DISCLAIMER
from rbtui.flows.reports.boards import Top, reader_boards
from rbtui.flows.reports.code import written_with_code
from rbtui.flows.reports.doubts import Doubts, doubts_of, with_doubts
from rbtui.flows.reports.judge_record import agreements, judge_record, was_fitted_on
from rbtui.flows.reports.opening import opening
from rbtui.flows.reports.provenance import VerdictEffect, provenance_sections, verdict_effects
from rbtui.flows.reports.prs import detail_of
from rbtui.flows.reports.side_process import SideProcess
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.cases import Case
from rbtui.flows.scoring.intervals import Intervals, intervals
from rbtui.flows.scoring.results import Leaderboard, View
from rbtui.flows.scoring.slices import Breakdowns, breakdowns, slice_sections
from rbtui.flows.triage.miss_causes import MissExplainer
from rbtui.formats.common.private_file import save_text
from rbtui.formats.reports.model import Chapter, Report, ReportSummary

# Up to this many PRs, whole files are parsed. Beyond, that would take most of the time.
_PARSED_WHOLE = 50


@dataclass(frozen=True, slots=True)
class ReportOptions:
    no_code: bool = False
    pair: tuple[str, str] | None = None  # set head to head, instead of the choice and the next


class ReportAnalysis(NamedTuple):
    summary: ReportSummary
    drawn: Intervals
    approvals: Approvals
    by_facet: Breakdowns
    top: Top


class _PrNotes(NamedTuple):
    """What the chapters need of a case."""

    name: str
    effects: list[VerdictEffect]
    doubts: Doubts
    fitted: bool
    noise: Counter[tuple[str, str]]


def write_report(
    cache: CaseCache, view: View, path: Path, options: ReportOptions
) -> Flow[ReportSummary]:
    from rbtui.formats.reports.html import render_boards, render_report

    workspace = cache.workspace
    in_set = map(workspace.find_pr, workspace.store.sets.members(workspace.find_set(view.set_name)))
    quick = sum(map(view.admits, in_set)) > _PARSED_WHOLE
    counts: dict[str, Counter[str]] = {}
    explainer = MissExplainer(workspace)
    mask = yield from learn_mask(workspace)
    # Each PR's code is read and its part is written there, while this process goes on scoring.
    with closing(SideProcess[str](workspace.home, mask)) as writer:

        def collect(case: Case, doubts: Doubts) -> None:
            if view.admits(pr := case.pr):
                detail, excerpts = detail_of(
                    case, view.slice, doubts, options.no_code, mask, explainer
                )
                counts[pr.key] = detail.counts
                mirror = mirror_path(workspace, pr.nwo)
                writer.submit(partial(written_with_code, detail, mirror, pr, excerpts, quick))

        analysis = yield from analyse(cache, view, options, mask, collect)
        summary, drawn, known, by_facet, top = analysis
        board = drawn.board
        boards = yield from reader_boards(cache, board, by_facet, known, top)
        yield Progress("Writing the report")
        agents = [row.agent for row in board.rows]
        views = render_boards(boards, agents)
        parts = dict(zip(counts, (yield from writer.results("Reading the code")), strict=True))
    keys = [each.pr.key for each in board.prs]
    total = sum(map(counts.__getitem__, keys), Counter[str]())
    report = Report(summary, agents, boards, map(parts.__getitem__, keys), total)
    save_text(path, render_report(report, views))
    return summary


def analyse(
    cache: CaseCache,
    view: View,
    options: ReportOptions,
    mask: Mask,
    visit: Callable[[Case, Doubts], object] = lambda _case, _doubts: None,
) -> Flow[ReportAnalysis]:
    """All but the charts and the PRs. `visit` sees each case while it is loaded."""
    workspace, redact = cache.workspace, options.no_code
    by_pr: dict[str, _PrNotes] = {}

    def read(case: Case) -> None:
        pr, doubts = case.pr, doubts_of(case)
        name = marked(pr, one_line("" if redact else mask.text(pr.title, pr.key)) or pr.key)
        effects = list(verdict_effects(workspace, case, name, redact, mask))
        noise = count_noise(case, view.slice, PeoplesWords(case, mask, redact))
        by_pr[pr.key] = _PrNotes(name, effects, doubts, was_fitted_on(case), noise)
        visit(case, doubts)

    analysis = yield from analyse_set(cache, view, redact=redact, mask=mask, visit=read)
    board = analysis.board
    drawn, known = intervals(board), approvals(cache, view.set_name)
    notes = {each.pr.key: by_pr[each.pr.key] for each in board.prs}
    effects = [effect for each in notes.values() for effect in each.effects]
    agreed = yield from agreements(workspace, board, [k for k in notes if notes[k].effects])
    about_judge = judge_record(board, agreed, sum(each.fitted for each in notes.values()))
    by_facet = breakdowns(cache, board)
    by_facet["tag"] = {mask.text(tag): part for tag, part in by_facet["tag"].items() if not redact}
    noise = sum((each.noise for each in notes.values()), Counter[tuple[str, str]]())
    grid = (yield from read_grid(cache, view, mask, redact)) if board.has_vulnerabilities else None
    doubts = {key: found for each in notes.values() for key, found in each.doubts.items()}
    names = {summary.pr.key: (summary.pr, notes[summary.pr.key].name) for summary in board.prs}
    conclusion, agents = conclude(drawn), [row.agent for row in board.rows]
    pair = options.pair or _closest_pair(board, conclusion)

    def chapter(anchor: str, title: str, sections: list[Section], who: Sequence[str]) -> Chapter:
        """`who` are the agents whose misses it lists."""
        named = (_under_titles(section, names) for section in sections)
        return Chapter(anchor, title, [with_doubts(section, doubts, who) for section in named])

    team = [*_team(analysis), *noise_sections(noise, agents)]
    chapters = [
        *([chapter("vulnerabilities", grid.title, grid_sections(grid), ())] if grid else []),
        chapter("head-to-head", "Head to head", _pairing(analysis, pair), pair),
        chapter("team", "What a team would feel", team, agents),
        Chapter("slices", "Slices", slice_sections(board, by_facet, RECALL)),
        Chapter("sensitivity", "Sensitivity", sensitivity_sections(board, sensitivity(board))),
        Chapter("progress", "Progress", _progress(cache, drawn, known)),
    ]
    provenance = provenance_sections(cache, board, effects, agreed, redact)
    summary = ReportSummary(
        title=f"Code reviewers on {board.set_name}",
        heading=board_heading(board),
        opening=opening(board, conclusion, about_judge),
        caveats=caveats(cache, board),
        chapters=[chapter for chapter in chapters if chapter.sections and board.rows],
        provenance=Chapter("provenance", "Provenance", provenance),
    )
    top = Top(about_judge, partial(caveats, cache))
    return ReportAnalysis(summary, drawn, known, by_facet, top)


def _under_titles(section: Section, names: Mapping[str, tuple[PullRequest, str]]) -> Section:
    """A reader knows a PR by its title, where the command line gives its key."""

    def titled(item: ListItem) -> ListItem:
        if item.link is None:
            return item
        pr, name = names[item.link.pr_key]
        return item._replace(detail=name + item.detail.removeprefix(marked(pr, pr.key)))

    return replace(section, items=list(map(titled, section.items)))


def _closest_pair(board: Leaderboard, conclusion: Conclusion) -> Sequence[str]:
    """The choice and the best of the rest."""
    if made := conclusion.recommendation:
        return [standing.agent for standing in (made.choice, *made.rivals[:1])]
    return [row.agent for row in board.rows if row.rank and board.prs][:2]


def _pairing(analysis: SetAnalysis, pair: Sequence[str]) -> list[Section]:
    return head_to_head_sections(head_to_head(analysis, *pair)) if len(pair) == 2 else []


def _team(analysis: SetAnalysis) -> list[Section]:
    minutes = analysis.board.minutes
    return costs_sections(analysis, team_costs(analysis, minutes), minutes)


def _progress(cache: CaseCache, drawn: Intervals, known: Approvals) -> list[Section]:
    found = histories(drawn, known, cache.workspace)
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
