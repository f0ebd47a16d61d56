"""What a leaderboard comes to, in words for someone who will not read the table."""

from typing import NamedTuple

from rbtui.core.analysis.sections import listed
from rbtui.core.scoring import columns
from rbtui.core.text import counted
from rbtui.flows.analysis.compare import NOISE, RECALL, in_a_sentence, written_gap
from rbtui.flows.scoring.intervals import Intervals
from rbtui.flows.scoring.results import View
from rbtui.flows.scoring.score_rows import ScoreRow

_QUIETER = {
    NOISE: "raises clearly fewer false alarms",
    "hit_rate": "is on target clearly more often",
}


class Conclusion(NamedTuple):
    headline: str
    reasons: tuple[str, ...] = ()
    leaders: tuple[str, ...] = ()  # the first, and all that it does not clearly beat


def conclude(drawn: Intervals) -> Conclusion:
    board = drawn.board
    column = board.view.rank_by
    metric = in_a_sentence(column, board.view.beta)
    if not board.prs or not board.rows:
        return Conclusion("There are no results here yet.")
    if not any(row.rank for row in board.rows):
        return Conclusion("No reviewer is ranked: the results of each are incomplete.")
    ranked = [row for row in board.rows if row.rank and row.metrics[column].low is not None]
    if not ranked:
        return Conclusion(f"There is nothing to rank on: {metric} is undefined here.")
    first, *others = ranked
    if not others:
        headline = f"{first.title} is the only reviewer ranked."
        return Conclusion(headline, (_record(drawn, first),), (first.agent,))

    significances = {
        r.agent: drawn.difference(first.agent, r.agent, column).significance for r in others
    }
    close = [first, *(row for row in others if significances[row.agent] != "better")]
    leaders = tuple(row.agent for row in close)
    if "pending" in significances.values():
        waiting = counted(sum(row.pending_count for row in close), "finding")
        reason = f"First place on {metric} depends on {waiting} not yet matched or labelled."
        return Conclusion("It is too early to say which reviewer is best.", (reason,), leaders)

    second = close[1] if close[1:] else others[0]
    gap = _gap(drawn, first, second, metric)
    quieter = _quietest(drawn, close if close[1:] else [first, second])
    named = quieter[0] if quieter and quieter[0] is not first else second
    reasons = _record(drawn, first), _record(drawn, named), gap
    if len(close) == 1:
        measure = "" if column == View().rank_by else f", by {metric}"
        but = f", but {second.agent} {quieter[1]}" if quieter and quieter[0] is second else ""
        return Conclusion(
            f"{first.title} is the best reviewer here{measure}{but}.", reasons, leaders
        )
    tie = f"{listed([row.title for row in close], 3)} are too close to call"
    if quieter:
        return Conclusion(f"{tie}, but {quieter[0].agent} {quieter[1]}.", reasons, leaders)
    advice = "Choose among them on cost and noise, or add PRs to tell them apart."
    return Conclusion(f"{tie}.", (*reasons, advice), leaders)


def _gap(drawn: Intervals, first: ScoreRow, second: ScoreRow, metric: str) -> str:
    board = drawn.board
    column = board.view.rank_by
    _, interval, significance = drawn.difference(first.agent, second.agent, column)
    scores = (
        f"The ranking is by {metric}, where {first.agent} scores {board.cell(first, column)} and "
        f"{second.agent} "
        f"{board.cell(second, column)}."
    )
    if interval is None:
        return f"{scores} There are too few PRs to test the gap."
    luck = "more than luck would explain" if significance == "better" else "so it could be luck"
    return f"{scores} The gap's 95% interval is {written_gap(column, *interval)}, {luck}."


def _record(drawn: Intervals, row: ScoreRow) -> str:
    board = drawn.board
    wrote = f"{board.cell(row, 'findings_per_pr')} findings per PR"
    if noise_is_known([row]):
        wrote += f", {board.cell(row, NOISE)} of them false alarms"
    elif row.metrics["hit_rate"].low is not None:
        wrote += f", {board.cell(row, 'hit_rate')}% of them known problems"
    if row.metrics[RECALL].low is None:
        return f"{row.agent} wrote {wrote}."
    caught = columns.written(RECALL, row.metrics[RECALL])
    return f"{row.agent} caught {caught}% of the known problems and wrote {wrote}."


def noise_is_known(rows: list[ScoreRow]) -> bool:
    """Whether so few findings are pending that the range of false alarms says something."""
    findings = sum(row.counts["candidate_count"].high or 0 for row in rows)
    return sum(row.pending_count for row in rows) <= findings / 10


def _quietest(drawn: Intervals, rows: list[ScoreRow]) -> tuple[ScoreRow, str] | None:
    """The one that beats each of the others on noise, and how."""
    column = NOISE if noise_is_known(rows) else "hit_rate"
    for row in rows:
        rivals = (rival.agent for rival in rows if rival is not row)
        if all(drawn.difference(row.agent, r, column).significance == "better" for r in rivals):
            return row, _QUIETER[column]
    return None
