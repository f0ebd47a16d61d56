"""What the audit has shown so far, for each agent."""

from typing import Any

from rbtui.core.analysis.sections import Grid, Section
from rbtui.core.scoring import columns
from rbtui.core.scoring.metric_specs import (
    AUGMENTED_PRECISION,
    FALSE_ALARMS_PER_PR,
    GROUNDED_RECALL,
)
from rbtui.core.text import counted
from rbtui.flows.analysis.conclusion import conclude
from rbtui.flows.analysis.contest import Contest
from rbtui.flows.analysis.outlook import outlook
from rbtui.flows.scoring.estimates import MARK, Estimates
from rbtui.flows.scoring.intervals import intervals
from rbtui.flows.scoring.results import Leaderboard

_SHOWN = {
    AUGMENTED_PRECISION.key: "% true",
    FALSE_ALARMS_PER_PR.key: "False per PR",
    GROUNDED_RECALL.key: "% caught",
}


def progress_sentence(estimates: Estimates, *, names: bool = True) -> str:
    """How many questions are answered, and what more would buy."""
    chosen = conclude(intervals(estimates.board)).recommendation if names else None
    ahead = outlook(Contest(estimates), chosen.choice.agent if chosen else None)
    buys = "" if ahead is None else ahead.sentence if names else ahead.nameless
    stop = "You may stop." if ahead and ahead.may_stop and estimates else ""
    return " ".join(filter(None, [f"{counted(estimates.answered, 'answer')} so far.", buys, stop]))


def results_section(estimates: Estimates) -> Section:
    rows, unsampled = [], 0
    for row in estimates.board.rows:
        validity, match = (estimates.answers(row.agent, kind) for kind in ("validity", "match"))
        if not estimates.json(row.agent):
            unsampled += 1
            continue
        found = {column: estimates.of(row.agent, column) for column in _SHOWN}
        cells = [one.written(c) if one else columns.UNDEFINED for c, one in found.items()]
        errors, judged = validity.judge_errors + match.judge_errors, validity.judged + match.judged
        wrong = f"{errors} of {judged}" if judged else columns.UNDEFINED
        rows.append([row.agent, *cells, f"{validity.sampled}+{match.sampled}", wrong])
    notes = [
        f"{MARK} is an estimate, with its 95% interval, of what answering everything would give.",
        "% true is augmented precision, and % caught is grounded recall. Answers are on validity "
        "+ on matches. The judge's hardest cases are drawn most often.",
        *([f"No answer yet for {counted(unsampled, 'agent')}."] if unsampled else []),
    ]
    grid = Grid(["Agent", *_SHOWN.values(), "Answers", "Judge wrong"], rows)
    text = [progress_sentence(estimates)]
    return Section("", text, grid, notes=notes) if rows else Section("", text)


def results_json(estimates: Estimates, judge_only: Leaderboard) -> list[dict[str, Any]]:
    """By corrected recall."""
    board, rows = estimates.board, []
    for row in judge_only.rows:
        match = estimates.answers(row.agent, "match")
        value, low, high = estimates.of(row.agent, GROUNDED_RECALL.key) or (None, None, None)
        rows.append(
            {
                "agent": row.agent,
                "judged_recall": row.metrics[GROUNDED_RECALL.key].value,
                "corrected_recall": value,
                "corrected_low": low,
                "corrected_high": high,
                "audited_count": match.sampled,
                "question_count": match.total,
                "judge_error_count": match.judge_errors,
                "validity_answer_count": estimates.answers(row.agent, "validity").sampled,
                "estimates": estimates.json(row.agent),
                "set": board.set_name,
                "judge": board.judge.name,
                "average": board.view.average,
            }
        )
    return sorted(rows, key=lambda row: 1 if (v := row["corrected_recall"]) is None else -v)
