"""All that the workbench's decision screen shows, read once."""

from dataclasses import dataclass

from rbtui.core.analysis.sections import Section
from rbtui.core.progress import Flow, Progress
from rbtui.flows.casebook import Casebook
from rbtui.flows.conclusion import Conclusion, conclude
from rbtui.flows.history import History, histories
from rbtui.flows.intervals import intervals
from rbtui.flows.publish import Approvals, approvals
from rbtui.flows.report import caveats
from rbtui.flows.results import View
from rbtui.flows.sensitivity import sensitivity, sensitivity_sections
from rbtui.flows.slices import breakdowns, slice_sections
from rbtui.flows.study import Study, study_set


@dataclass(frozen=True, slots=True)
class Insights:
    study: Study
    conclusion: Conclusion
    caveats: list[str]
    slices: list[Section]
    sensitivity: list[Section]
    approvals: Approvals
    histories: dict[str, History]  # by name


def gather_insights(book: Casebook, view: View) -> Flow[Insights]:
    study = yield from study_set(book, view)
    board = study.board
    yield Progress("Drawing intervals")
    drawn, known = intervals(board), approvals(book, view.set_name)
    found = histories(drawn, known, book.workspace.store.reviews.runs())
    yield Progress("Scoring each slice")
    return Insights(
        study,
        conclude(drawn),
        caveats(book, board),
        slice_sections(board, breakdowns(book, board), view.rank_by),
        sensitivity_sections(board, sensitivity(board)),
        known,
        {history.name: history for history in found},
    )
