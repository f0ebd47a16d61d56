"""An agent's configurations in the order in which they were tried."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from rbtui.core.analysis.prompts import UNDESCRIBED, Described, prompt_diff
from rbtui.core.analysis.sections import Grid, Section
from rbtui.core.records import split_agent
from rbtui.core.scoring import columns
from rbtui.core.scoring.bootstrap import Difference
from rbtui.flows.analysis.compare import in_a_sentence, paired, written_gap
from rbtui.flows.analysis.versions.publish import Approvals, State
from rbtui.flows.prompts import described
from rbtui.flows.scoring.intervals import Intervals, interval_json
from rbtui.flows.scoring.score_rows import ScoreRow
from rbtui.flows.workspace import Workspace

_BARS = "▁▂▃▄▅▆▇█"
_TRENDS = {
    "better": "improved",
    "worse": "declined",
    "too close to call": "not clearly changed",
    "pending": "changed by an amount that is still pending",
    "undefined": "no trend that can be measured",
}


@dataclass(frozen=True, slots=True)
class ScoredConfiguration:
    row: ScoreRow
    started_at: str
    state: State
    change: Difference | None  # from the configuration before, on the ranking column
    described: Described


@dataclass(frozen=True, slots=True)
class AgentHistory:
    name: str
    drawn: Intervals
    attempts: list[ScoredConfiguration]
    trend: Difference | None  # from the first configuration to the last
    tried: int  # on any set, with those since deleted


def histories(
    drawn: Intervals, known: Approvals, workspace: Workspace, name: str | None = None
) -> list[AgentHistory]:
    """One for each name on the board."""
    board, started = drawn.board, workspace.store.reviews.runs()

    def first_run(row: ScoreRow) -> str:
        return min(started[run] for run in row.runs)

    def change(later: ScoreRow, earlier: ScoreRow) -> Difference:
        incomplete = later.missing_reviews or earlier.missing_reviews
        test = paired(board, later.agent, earlier.agent)[0] if incomplete else drawn
        return test.difference(later.agent, earlier.agent, board.view.rank_by)

    by_name: dict[str, list[ScoreRow]] = {}
    for row in sorted(board.rows, key=first_run):
        by_name.setdefault(split_agent(row.agent)[0], []).append(row)
    return [
        AgentHistory(
            own_name,
            drawn,
            [
                ScoredConfiguration(
                    row,
                    first_run(row),
                    known.state(row.agent),
                    change(row, before) if before else None,
                    described(workspace, row.agent),
                )
                for before, row in zip([None, *rows], rows, strict=False)
            ],
            change(rows[-1], rows[0]) if len(rows) > 1 else None,
            known.configurations_tried(own_name),
        )
        for own_name, rows in by_name.items()
        if name in (None, own_name)
    ]


def history_json(history: AgentHistory) -> list[dict[str, Any]]:
    board = history.drawn.board
    return [
        {
            "name": history.name,
            "configuration": split_agent(attempt.row.agent)[1],
            "started_at": attempt.started_at,
            "state": attempt.state,
            "configurations_tried": history.tried,
            "change": _difference_json(attempt.change),
            "trend": _difference_json(history.trend),
            "note": attempt.described.note,
            "prompt": attempt.described.prompt,
            "prompt_diff": "\n".join(
                prompt_diff(before.described.prompt, attempt.described.prompt)
            ),
            **board.row_json(attempt.row),
            "intervals": interval_json(history.drawn, attempt.row.agent),
        }
        for before, attempt in pairwise([history.attempts[0], *history.attempts])
    ]


def _difference_json(difference: Difference | None) -> dict[str, Any] | None:
    if difference is None:
        return None
    gap, interval, significance = difference
    return {"difference": gap.value, "interval": interval, "verdict": significance}


def history_section(history: AgentHistory) -> Section:
    board = history.drawn.board
    column = board.view.rank_by
    rows = []
    for attempt in history.attempts:
        row, change = attempt.row, attempt.change
        moved = (
            change
            and f"{written_gap(column, change.gap.low, change.gap.high)} {change.significance}"
        )
        rows.append(
            [
                columns.marked(split_agent(row.agent)[1] or "(default)", row.blind),
                attempt.started_at[:10],
                str(len(row.runs)),
                board.cell(row, column),
                history.drawn.written(row.agent, column),
                moved or "",
                attempt.state if row.complete else f"{attempt.state}, incomplete",
            ]
        )
    score = columns.title(column, board.view.beta, short=True)
    headers = ["Configuration", "First run", "Rounds", score, "95% interval", "Change", "State"]
    return Section(
        f"{history.name}: {history.tried} tried",
        [_trend_sentence(history)],
        Grid(headers, rows, words=(0, 1, 5, 6)),
    )


def prompt_section(old: str, before: Described, new: str, after: Described) -> Section | None:
    """What was changed from one configuration to another. None if nothing is recorded."""
    if before == after == UNDESCRIBED:
        return None
    text = [f"{agent}: {one.note}" for agent, one in ((old, before), (new, after)) if one.note]
    if before.prompt == after.prompt != "":
        text.append("Their prompts are the same.")
    elif bool(before.prompt) != bool(after.prompt):
        text.append(f"No prompt is recorded for {new if before.prompt else old}.")
    diff = prompt_diff(before.prompt, after.prompt)
    return Section(f"The prompt, from {old} to {new}", text, diff=diff)


def prompt_sections(history: AgentHistory) -> list[Section]:
    """Each step, oldest first."""
    steps = (
        prompt_section(old.row.agent, old.described, new.row.agent, new.described)
        for old, new in pairwise(history.attempts)
    )
    return list(filter(None, steps))


def _trend_sentence(history: AgentHistory) -> str:
    if history.trend is None:
        return f"One configuration so far. Run or import another as {history.name}@CONFIG."
    view = history.drawn.board.view
    figures = (attempt.row.metrics[view.rank_by] for attempt in history.attempts)
    scores = [columns.worse_end(view.rank_by, figure) for figure in figures]
    gap, interval, significance = history.trend
    return (
        f"{_sparkline(scores)}  From the first to the last, "
        f"{in_a_sentence(view.rank_by, view.beta)} "
        f"has {_TRENDS[significance]}: {written_gap(view.rank_by, gap.low, gap.high)} "
        f"(95% interval {written_gap(view.rank_by, *(interval or (None, None)))})."
    )


def _sparkline(scores: list[float | None]) -> str:
    """From zero, so that a small change looks small."""
    top = max((score for score in scores if score), default=1.0)
    return "".join(" " if s is None else _BARS[round(s / top * (len(_BARS) - 1))] for s in scores)
