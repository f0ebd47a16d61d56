"""All that the workbench's decision screen shows, read once."""

from dataclasses import dataclass

from rbtui.core.analysis.sections import Section
from rbtui.core.progress import Flow, Progress
from rbtui.flows.analysis.conclusion import Conclusion, conclude
from rbtui.flows.analysis.history import AgentHistory, histories
from rbtui.flows.analysis.publish import Approvals, approvals
from rbtui.flows.analysis.sensitivity import sensitivity, sensitivity_sections
from rbtui.flows.analysis.set_analysis import SetAnalysis, analyse_set
from rbtui.flows.reports.build import caveats
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.intervals import intervals
from rbtui.flows.scoring.results import View
from rbtui.flows.scoring.slices import breakdowns, slice_sections


@dataclass(frozen=True, slots=True)
class Insights:
    analysis: SetAnalysis
    conclusion: Conclusion
    caveats: list[str]
    slices: list[Section]
    sensitivity: list[Section]
    approvals: Approvals
    histories: dict[str, AgentHistory]  # by name


def gather_insights(cache: CaseCache, view: View) -> Flow[Insights]:
    analysis = yield from analyse_set(cache, view)
    board = analysis.board
    yield Progress("Drawing intervals")
    drawn, known = intervals(board), approvals(cache, view.set_name)
    found = histories(drawn, known, cache.workspace.store.reviews.runs())
    yield Progress("Scoring each slice")
    return Insights(
        analysis,
        conclude(drawn),
        caveats(cache, board),
        slice_sections(board, breakdowns(cache, board), view.rank_by),
        sensitivity_sections(board, sensitivity(board)),
        known,
        {history.name: history for history in found},
    )
