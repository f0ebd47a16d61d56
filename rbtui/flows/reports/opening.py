"""The top of a report, under any filter: the conclusion, the short table and how far they hold."""

from collections.abc import Sequence
from dataclasses import replace

from rbtui.core.analysis.sections import Section, listed
from rbtui.core.scoring import columns
from rbtui.core.scoring.outcomes import EVERYTHING
from rbtui.core.text import counted
from rbtui.flows.analysis.choice import basis_of
from rbtui.flows.analysis.compare import NOISE
from rbtui.flows.analysis.conclusion import Conclusion
from rbtui.flows.analysis.recommendation import Recommendation
from rbtui.flows.analysis.short_table import short_section
from rbtui.flows.scoring.results import Leaderboard
from rbtui.formats.reports.model import ReportOpening, TrustPoint

_MOST_NAMED = 6


def opening(
    board: Leaderboard, conclusion: Conclusion, about_judge: Sequence[TrustPoint]
) -> ReportOpening:
    pending = sum(row.pending_count for row in board.rows)
    counts = [
        counted(len(board.rows), "reviewer"),
        counted(len(board.prs), "PR"),
        counted(board.golden_tp_count, "known problem"),
        f"{pending:,} pending",
    ]
    could_change = _pending(board, conclusion, pending)
    return ReportOpening(
        headline=conclusion.headline,
        reasons=conclusion.reasons,
        step=conclusion.step.text if conclusion.step else "",
        counts=" · ".join(counts),
        table=_short_table(board, conclusion),
        trust=[*about_judge, TrustPoint("Could what is pending change the choice?", could_change)],
    )


def _short_table(board: Leaderboard, conclusion: Conclusion) -> Section:
    table = short_section(board, conclusion)
    if basis_of(board).by_minutes:
        return table
    return replace(table, notes=[*table.notes, columns.AVERAGES[board.view.micro]])


def _pending(board: Leaderboard, conclusion: Conclusion, pending: int) -> str:
    if not pending:
        return "Nothing is pending."
    doubts = ["is a known problem"] * any(summary.unjudged for summary in board.prs)
    doubts += ["is true"] + ["passes the filter"] * (board.view.slice != EVERYTHING)
    meaning = f"A finding is pending until someone decides whether it {listed(doubts)}."
    made = conclusion.recommendation
    return f"{_could_change(made)} {meaning}" if made else meaning


def _could_change(made: Recommendation) -> str:
    if made.waiting:
        who = listed([standing.row.title for standing in made.waiting], _MOST_NAMED)
        return f"Yes: it could decide whether {made.choice.row.title} beats {who}."
    if made.by_estimate:
        return f"Hardly, going by the {counted(made.answered, 'answer')} in the sample."
    noise_has_decided = made.basis.by_minutes or (
        len(made.tied) == 1 and made.quieter == (made.choice, NOISE)
    )
    if made.tied and not noise_has_decided:
        return "Only by noise: it cannot end the tie, but may show who is quietest."
    return "No: the choice stands however it turns out."


def hit_note(board: Leaderboard) -> list[str]:
    """Why a reviewer can have recall, but neither precision nor hit rate."""
    names = [
        row.title
        for row in board.rows
        if row.counts["golden_covered_count"].low and not row.counts["matched_tp_count"].high
    ]
    if not names:
        return []
    other = "outside the filter, or known to be false" if board.view.filters else "a false one"
    return [
        f"For {listed(names, len(names))}, recall is above 0 with no hit, and the method means "
        "that. One finding can match several golden findings, and recall counts them all. "
        f"Precision and hit rate count it once, as the first of them, which here is {other}."
    ]
