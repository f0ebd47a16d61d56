"""The top of a report, under any filter: the conclusion, the short table and how far they hold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rbtui.core.analysis.sections import Section
from rbtui.core.scoring import columns
from rbtui.core.scoring.outcomes import EVERYTHING
from rbtui.core.secrets.credentials import mask_credentials
from rbtui.core.text import all_of, counted
from rbtui.flows.analysis.choice import basis_of
from rbtui.flows.analysis.compare import NOISE
from rbtui.flows.analysis.conclusion import Conclusion
from rbtui.flows.analysis.recommendation import Recommendation
from rbtui.flows.analysis.short_table import short_section
from rbtui.flows.prs.samples import DISCLAIMER
from rbtui.flows.scoring.estimates import MARK
from rbtui.flows.scoring.results import Leaderboard, View
from rbtui.formats.reports.model import ReportOpening, TrustPoint

_MOST_NAMED = 6


class Background(NamedTuple):
    """What the top of the page says under every filter."""

    about_judge: Sequence[TrustPoint]
    caveats: Sequence[str]


def opening(board: Leaderboard, conclusion: Conclusion, background: Background) -> ReportOpening:
    pending, made = sum(row.pending_count for row in board.rows), conclusion.recommendation
    counts = [
        counted(len(board.rows), "reviewer"),
        counted(len(board.prs), "PR"),
        counted(board.golden_tp_count, "known problem"),
        f"{pending:,} pending",
    ]
    could_change = _pending(board, conclusion, pending)
    beside_figures = figure_notes(board)
    return ReportOpening(
        headline=conclusion.headline,
        reasons=conclusion.reasons,
        step=conclusion.step.text if conclusion.step else "",
        only=_only(board.view),
        counts=" · ".join(counts),
        table=_short_table(board, conclusion),
        # After the mark, the name and the judge's figure comes the estimate of that figure.
        deciding=3 if made and made.by_estimate else 2,
        trust=[
            *background.about_judge,
            *([_answers(made)] if made and made.answered else []),
            TrustPoint("Could what is pending change the choice?", could_change),
        ],
        caveats=[
            *background.caveats,
            *(mask_credentials(one) for one in board.warnings if one not in beside_figures),
        ],
    )


def lasting_caveats(board: Leaderboard) -> list[str]:
    """Those that no filter on findings changes."""
    details, found = board.judge.details, [DISCLAIMER] * board.has_samples
    if details.get("forced"):
        found.append(f"The judge {board.judge.name} was used although it has not qualified.")
    if servers := details.get("servers"):
        found.append(f"To be judged, findings and code went to {', '.join(map(str, servers))}.")
    if board.judge_only:
        found.append("People's verdicts are ignored: this is the judge's view alone.")
    return list(map(mask_credentials, found))


def _only(view: View) -> str:
    severities = view.slice.severities
    others = replace(view, slice=replace(view.slice, severities=())).filters
    shared = ["PRs that every run reviewed"] * view.shared_only
    return ", ".join([f"{' or '.join(severities)} severity"] * bool(severities) + others + shared)


def _short_table(board: Leaderboard, conclusion: Conclusion) -> Section:
    table = short_section(board, conclusion, full_titles=True)
    average = [] if basis_of(board).by_minutes else [columns.AVERAGES[board.view.micro]]
    return replace(table, notes=[*table.notes, *average])


def _answers(made: Recommendation) -> TrustPoint:
    said = (
        f"People answered {counted(made.answered, 'question')} on findings drawn at random, "
        "without seeing who wrote them or what the judge said."
    )
    if made.estimates:
        said += f" {MARK} marks an estimate from that sample, with its 95% interval in brackets."
    return TrustPoint("What are the answers?", said)


def _pending(board: Leaderboard, conclusion: Conclusion, pending: int) -> str:
    if not pending:
        return "Nothing is pending."
    doubts = ["is a known problem"] * board.undecided
    doubts += ["is true"] + ["passes the filter"] * (board.view.slice != EVERYTHING)
    meaning = f"A finding is pending until someone decides whether it {all_of(doubts)}."
    made = conclusion.recommendation
    return f"{_could_change(made)} {meaning}" if made else meaning


def _could_change(made: Recommendation) -> str:
    if made.waiting:
        return f"Yes: it could decide whether {made.choice.row.title} beats {_waiting(made)}."
    if made.by_estimate:
        return f"Hardly, going by the {counted(made.answered, 'answer')} in the sample."
    noise_has_decided = made.basis.by_minutes or (
        len(made.tied) == 1 and made.quieter == (made.choice, NOISE)
    )
    if made.tied and not noise_has_decided:
        return "Only by noise: it cannot end the tie, but may show who is quietest."
    return "No: the choice stands however it turns out."


def _waiting(made: Recommendation) -> str:
    """Every one is accounted for, by naming the shorter side."""
    names = [standing.row.title for standing in made.waiting]
    rest = [rival.row.title for rival in made.rivals if rival.row.title not in names]
    if len(names) <= max(_MOST_NAMED, len(rest)):
        return all_of(names)
    return "each other reviewer" + f" but {all_of(rest)}" * bool(rest)


def figure_notes(board: Leaderboard) -> list[str]:
    """Warnings about columns that the top of the page does not show."""
    return [board.by_construction_note] * board.precision_by_construction + _hit_note(board)


def _hit_note(board: Leaderboard) -> list[str]:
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
        f"For {all_of(names)}, recall is above 0 with no hit, and the method means "
        "that. One finding can match several golden findings, and recall counts them all. "
        f"Precision and hit rate count it once, as the first of them, which here is {other}."
    ]
