"""The sentences that the leaderboard opens on, and what is worked out behind the table."""

from typing import NamedTuple

from textual.content import Content

from rbtui.core.progress import Flow, Progress
from rbtui.core.scoring.metrics import COLUMNS
from rbtui.flows.analysis.board_table import estimates_of
from rbtui.flows.analysis.conclusion import Conclusion, NextStep, conclude
from rbtui.flows.scoring.estimates import Estimates, SampleEstimate
from rbtui.flows.scoring.intervals import Intervals, intervals
from rbtui.flows.scoring.results import Leaderboard
from rbtui.tui.context import WorkbenchContext
from rbtui.tui.render import styled_text

# The action that takes each kind of next step.
_ACTIONS = {
    "answer": "audit",
    "triage": "triage",
    "judge": "workspace",
    "review": "workspace",
    "golden": "guide",
    "accept": "golden",
    "minutes": "minutes",
    "add_prs": "guide",
    "widen": "filter",
    "shared": "filter",
    "heed": "judge_only",
}


class Concluded(NamedTuple):
    drawn: Intervals
    conclusion: Conclusion


class Uncertainty(NamedTuple):
    """Of every column. It follows the sentences, which need only a few."""

    drawn: Intervals
    estimates: dict[str, dict[str, SampleEstimate]]  # by agent, then by column
    why_not_covered: str


def work_out_conclusion(board: Leaderboard) -> Flow[Concluded]:
    yield Progress("Concluding")
    drawn = intervals(board)
    return Concluded(drawn, conclude(drawn))


def work_out_uncertainty(drawn: Intervals) -> Flow[Uncertainty]:
    rows, sample, estimates = drawn.board.rows, Estimates(drawn.board), {}
    for column in COLUMNS:
        yield Progress("Intervals")
        drawn.of(rows[0].agent, column)
    for row in rows if sample else ():
        yield Progress("Estimates")
        estimates[row.agent] = estimates_of(sample, row.agent)
    return Uncertainty(drawn, estimates, sample.why_not_covered if sample else "")


def answer_text(conclusion: Conclusion, workbench: WorkbenchContext, *, flowing: bool) -> Content:
    """`flowing` runs the sentences together, for a screen with few lines."""
    plain = (reason for reason in conclusion.reasons if reason != conclusion.basis)
    said = [
        headline(conclusion),
        *map(styled_text.prose, plain),
        styled_text.prose(conclusion.basis, styled_text.MUTED),
    ]
    body = styled_text.joined(*said, gap=" " if flowing else "\n")
    return styled_text.lines(body, conclusion.step and _step(conclusion.step, workbench))


def headline(conclusion: Conclusion) -> Content:
    return styled_text.prose(conclusion.headline, "bold $text-accent")


def _step(step: NextStep, workbench: WorkbenchContext) -> Content:
    text = styled_text.prose(step.text, "bold")
    if step.kind not in _ACTIONS:
        return text
    key = styled_text.line(workbench.key_for(_ACTIONS[step.kind]), styled_text.KEY)
    return Content.assemble(text, " Press ", key, ".")
