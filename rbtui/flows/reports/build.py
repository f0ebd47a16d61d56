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
from rbtui.core.prs.names import with_replay_mark
from rbtui.core.records import PullRequest
from rbtui.core.secrets.masking import Mask
from rbtui.core.text import one_line
from rbtui.flows.analysis.board_table import board_heading
from rbtui.flows.analysis.changes.peoples_words import PeoplesWords, count_noise, noise_sections
from rbtui.flows.analysis.choice import basis_of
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
from rbtui.flows.reports.boards import reader_boards
from rbtui.flows.reports.code import written_with_code
from rbtui.flows.reports.doubts import Doubts, doubts_of, with_doubts
from rbtui.flows.reports.judge_record import agreements, judge_record, was_fitted_on
from rbtui.flows.reports.opening import Background, lasting_caveats, opening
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
    background: Background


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
        summary, drawn, known, by_facet, background = analysis
        board = drawn.board
        boards = yield from reader_boards(cache, board, by_facet, known, background)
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
        name = with_replay_mark(
            pr, one_line("" if redact else mask.text(pr.title, pr.key)) or pr.key
        )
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
    background = Background(about_judge, lasting_caveats(board))
    by_facet = breakdowns(cache, board)
    by_facet["tag"] = {mask.text(tag): part for tag, part in by_facet["tag"].items() if not redact}
    noise = sum((each.noise for each in notes.values()), Counter[tuple[str, str]]())
    grid = (yield from read_grid(cache, view, mask, redact)) if board.has_vulnerabilities else None
    doubts = {key: found for each in notes.values() for key, found in each.doubts.items()}
    names = {summary.pr.key: (summary.pr, notes[summary.pr.key].name) for summary in board.prs}
    conclusion, agents = conclude(drawn), [row.agent for row in board.rows]
    pair = options.pair or _closest_pair(board, conclusion)

    def chapter(anchor: str, title: str, sections: list[Section], misses: Doubts) -> Chapter:
        named = (_under_titles(section, names) for section in sections)
        return Chapter(anchor, title, [with_doubts(section, misses, agents) for section in named])

    team = [*_team(analysis), *noise_sections(noise, agents)]
    # Head to head lists what only one of the two ever caught, so only the other's miss matters.
    never_caught = {
        miss: doubts[miss]
        for catch in analysis.catches
        for agent in pair
        if (miss := (catch.finding.id, agent)) in doubts and True not in catch.rounds[agent]
    }
    chapters = [
        *([chapter("vulnerabilities", grid.title, grid_sections(grid), doubts)] if grid else []),
        chapter("head-to-head", "Head to head", _pairing(analysis, pair), never_caught),
        chapter("team", "What a team would feel", team, doubts),
        Chapter("slices", "Slices", slice_sections(board, by_facet, RECALL)),
        Chapter("sensitivity", "Sensitivity", _sensitivity(board, conclusion)),
        Chapter("progress", "Progress", _progress(cache, drawn, known)),
    ]
    provenance = provenance_sections(cache, board, effects, agreed, redact)
    summary = ReportSummary(
        title=f"Code reviewers on {board.set_name}",
        heading=board_heading(board),
        opening=opening(board, conclusion, background),
        chapters=[chapter for chapter in chapters if chapter.sections and board.rows],
        provenance=Chapter("provenance", "Provenance", provenance),
    )
    return ReportAnalysis(summary, drawn, known, by_facet, background)


def _under_titles(section: Section, names: Mapping[str, tuple[PullRequest, str]]) -> Section:
    """A reader knows a PR by its title, where the command line gives its key."""

    def titled(item: ListItem) -> ListItem:
        if item.link is None:
            return item
        pr, name = names[item.link.pr_key]
        return item._replace(detail=name + item.detail.removeprefix(with_replay_mark(pr, pr.key)))

    return replace(section, items=list(map(titled, section.items)))


def _closest_pair(board: Leaderboard, conclusion: Conclusion) -> Sequence[str]:
    """The choice and the best of the rest."""
    if made := conclusion.recommendation:
        return [standing.agent for standing in (made.choice, *made.rivals[:1])]
    return [row.agent for row in board.rows if row.rank and board.prs][:2]


def _pairing(analysis: SetAnalysis, pair: Sequence[str]) -> list[Section]:
    return head_to_head_sections(head_to_head(analysis, *pair)) if len(pair) == 2 else []


def _team(analysis: SetAnalysis) -> list[Section]:
    board = analysis.board
    felt, saved, *rest = costs_sections(
        analysis, team_costs(analysis, board.minutes), board.minutes
    )
    if basis_of(board).by_minutes and any(row.pending_count for row in board.rows):
        note = (
            "A range runs from every pending finding being false to every one being true. The "
            "minutes at the top lie within it: there, a pending finding only takes time to read."
        )
        saved = replace(saved, notes=[*saved.notes, note])
    return [felt, saved, *rest]


def _sensitivity(board: Leaderboard, conclusion: Conclusion) -> list[Section]:
    """Its first place must not read as a second answer."""
    first, *tables = sensitivity_sections(board, sensitivity(board))
    if (made := conclusion.recommendation) and made.rivals:
        choice = made.choice.row
        if made.basis.by_minutes:
            said = f"The choice of {choice.title} goes by minutes saved, which no β changes."
        elif choice.rank != 1:
            why = "noise" if made.by_noise else "the sample's estimates"
            said = f"The choice of {choice.title} also weighs {why}."
        else:
            return [first, *tables]
        first = replace(first, text=[f"{said} These ranks go by F alone.", *first.text])
    return [first, *tables]


def _progress(cache: CaseCache, drawn: Intervals, known: Approvals) -> list[Section]:
    found = histories(drawn, known, cache.workspace)
    published = [published_section(known)] if known.published else []
    return published + [history_section(history) for history in found if history.trend]
