"""What each agent would mean for a team: misses, noise, time and money."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from rbtui.core.analysis.minutes import Minutes, minutes_saved
from rbtui.core.analysis.sections import Grid, Section
from rbtui.core.analysis.tally import Tally
from rbtui.core.records import Review
from rbtui.core.scoring import columns
from rbtui.core.scoring.metrics import Estimate, mean_of_rounds
from rbtui.flows.analysis.compare import (
    NOISE,
    RECALL,
    in_rounds,
    more_note,
    written_count,
    written_gap,
)
from rbtui.flows.analysis.set_analysis import Catch, SetAnalysis, row_of
from rbtui.flows.scoring.intervals import estimate_json
from rbtui.flows.scoring.score_rows import ScoreRow

_UNKNOWN = Estimate()


@dataclass(frozen=True, slots=True)
class TeamCosts:
    """An agent's figures by their JSON names. An undefined one is not known here."""

    agent: str
    title: str
    figures: dict[str, Estimate]
    based_on: dict[str, int]  # how many findings or reviews stand behind a partly known figure
    missed_security: list[Catch]  # in at least one round


def team_costs(
    analysis: SetAnalysis, minutes: Minutes, agents: Sequence[str] = ()
) -> list[TeamCosts]:
    """For the named agents, or for all in rank order."""
    rows = [row_of(analysis.board, agent) for agent in agents] or analysis.board.rows
    return [_costs(analysis, row, minutes) for row in rows]


def _costs(analysis: SetAnalysis, row: ScoreRow, minutes: Minutes) -> TeamCosts:
    board = analysis.board
    reviews = [
        (summary.reviews[run], analysis.tallies[summary.pr.key, run])
        for summary in board.prs
        for run in row.runs
        if (summary.pr.key, run) in analysis.tallies
    ]
    tallies = [tally for _, tally in reviews]
    least = sum(tally.surely_said_before for tally in tallies)
    most = sum(tally.maybe_said_before for tally in tallies)
    repeats = Estimate(least, most, most > least) if analysis.knows_earlier_comments else _UNKNOWN
    figures = {
        "high_severity_recall": row_of(analysis.high_severity, row.agent).metrics[RECALL],
        NOISE: row.metrics[NOISE],
        "duplicates_per_pr": row.metrics["duplicates_per_pr"],
        "already_said_per_pr": _divided(repeats, len(reviews)),
        "estimated_minutes_saved_per_pr": mean_of_rounds(
            minutes_saved(board.counts, minutes), board.membership([row.agent])
        ).at(0, 0),
    }
    based_on = {"high_severity_recall": analysis.high_severity.golden_tp_count}
    for name, answers in (
        ("actionable_share", [answer for tally in tallies for answer in tally.actionable]),
        ("acted_on_share", [answer for tally in tallies for answer in tally.acted_on]),
    ):
        figures[name], based_on[name] = _mean(answers), len(answers)
    for name, measure in _RESOURCES.items():
        known = [
            (used, tally) for review, tally in reviews if (used := measure(review)) is not None
        ]
        figures[f"{name}_per_review"] = _mean([used for used, _ in known])
        figures[f"{name}_per_true_finding"] = _per_true_finding(known)
        based_on[f"{name}_per_review"] = len(known)
    missed = [
        catch
        for catch in analysis.catches
        if catch.finding.label.category == "security" and False in catch.rounds.get(row.agent, ())
    ]
    return TeamCosts(row.agent, row.title, figures, based_on, missed)


def _seconds(review: Review) -> float | None:
    timed = review.usage.get("time_in_ms") if review.duration_ms is None else review.duration_ms
    return None if timed is None else timed / 1000


def _tokens(review: Review) -> float | None:
    usage = review.usage
    parts = [usage[name] for name in ("prompt_tokens", "completion_tokens") if name in usage]
    return usage.get("total_tokens", sum(parts) if parts else None)


_RESOURCES: dict[str, Callable[[Review], float | None]] = {
    "seconds": _seconds,
    "tokens": _tokens,
    "cost_usd": lambda review: review.usage.get("cost_usd"),
}


def _mean(values: Sequence[float]) -> Estimate:
    return Estimate(fmean(values), fmean(values)) if values else _UNKNOWN


def _divided(total: Estimate, count: int) -> Estimate:
    if total.low is None or total.high is None or not count:
        return _UNKNOWN
    return Estimate(total.low / count, total.high / count, total.pending)


def _per_true_finding(known: list[tuple[float, Tally]]) -> Estimate:
    """Over the reviews that report the resource. No upper bound while none is surely true."""
    used = sum(used for used, _ in known)
    least = sum(tally.surely_useful for _, tally in known)
    most = sum(tally.maybe_useful for _, tally in known)
    if not most:
        return _UNKNOWN
    return Estimate(used / most, used / least if least else None, most > least)


def costs_json(analysis: SetAnalysis, costs: TeamCosts, minutes: Minutes) -> dict[str, Any]:
    board = analysis.board
    return {
        "agent": costs.agent,
        **estimate_json(costs.figures),
        "based_on": costs.based_on,
        "missed_security": [catch.as_json(costs.agent) for catch in costs.missed_security],
        "minutes_per_true": minutes.per_true,
        "minutes_per_false": minutes.per_false,
        "minutes_per_read": minutes.per_read,
        "complete": row_of(board, costs.agent).complete,
        "blind": row_of(board, costs.agent).blind,
        "pr_count": len(board.prs),
        "set": board.set_name,
        "judge": board.judge.name,
    }


class _CostColumn(NamedTuple):
    header: str
    write: Callable[[Estimate], str]
    meaning: str = ""
    unknown: str = ""  # said instead when no agent has the figure


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.1f} min" if seconds >= 120 else f"{seconds:.{int(seconds < 10)}f} s"


def _dollars(amount: float) -> str:
    return f"${amount:,.{2 if amount >= 1 or not amount else 3 if amount >= 0.01 else 4}f}"


def _percent(share: Estimate) -> str:
    return f"{columns.written(RECALL, share)}%"


def _ranged(write: Callable[[float], str]) -> Callable[[Estimate], str]:
    def written(figure: Estimate) -> str:
        low = write(figure.low or 0)
        return (
            f"≥ {low}"
            if figure.high is None
            else "–".join(dict.fromkeys([low, write(figure.high)]))
        )

    return written


_TIME, _MONEY, _WHOLE = map(_ranged, (_duration, _dollars, "{:,.0f}".format))
_FELT = {
    "high_severity_recall": _CostColumn(
        "High severity",
        _percent,
        "High severity is the recall of such findings, averaged as on the leaderboard.",
        "No true golden finding is of high severity.",
    ),
    NOISE: _CostColumn(
        "False alarms", written_count, "False alarms and duplicates are for each PR."
    ),
    "duplicates_per_pr": _CostColumn(
        "Duplicates", written_count, "A duplicate repeats the agent itself."
    ),
    "already_said_per_pr": _CostColumn(
        "Already said",
        written_count,
        "Already said: findings on each PR that people or linters had raised.",
        "The golden set does not say what people or linters had raised.",
    ),
    "actionable_share": _CostColumn(
        "Actionable",
        _percent,
        "Actionable is a share of the findings labelled either way.",
        "No finding is labelled as actionable or not.",
    ),
    "acted_on_share": _CostColumn(
        "Acted on",
        _percent,
        "Acted on: the author went on to change the lines, where that history is known.",
        "The PRs' later history is not known.",
    ),
}
_SAVED = {
    "estimated_minutes_saved_per_pr": _CostColumn(
        "Minutes saved per PR", lambda saved: written_gap(NOISE, saved.low, saved.high)
    )
}
_SPENT = {
    "seconds_per_review": _CostColumn("Time", _TIME, unknown="No review was timed."),
    "tokens_per_review": _CostColumn("Tokens", _WHOLE, unknown="No review reported tokens."),
    "cost_usd_per_review": _CostColumn("Cost", _MONEY, unknown="No review reported a cost."),
    "seconds_per_true_finding": _CostColumn("Time/true", _TIME),
    "tokens_per_true_finding": _CostColumn("Tokens/true", _WHOLE),
    "cost_usd_per_true_finding": _CostColumn("Cost/true", _MONEY),
}


def _cell(figure: Estimate, column: _CostColumn) -> str:
    return columns.UNDEFINED if figure.low is None else column.write(figure)


def _table(
    title: str, costs: list[TeamCosts], wanted: dict[str, _CostColumn], *text: str
) -> Section:
    known = {
        name: column
        for name, column in wanted.items()
        if any(agent.figures[name].low is not None for agent in costs)
    }
    rows = [[c.title, *(_cell(c.figures[name], known[name]) for name in known)] for c in costs]
    notes = " ".join(
        filter(None, (c.meaning if name in known else c.unknown for name, c in wanted.items()))
    )
    if not known:
        return Section(title, notes=[notes])
    grid = Grid(["Agent", *(column.header for column in known.values())], rows)
    return Section(title, text, grid, notes=[notes] if notes else [])


def costs_sections(
    analysis: SetAnalysis, costs: list[TeamCosts], minutes: Minutes, limit: int | None = None
) -> list[Section]:
    return [*cost_tables(costs, minutes), missed_security(analysis, costs, limit)]


def cost_tables(costs: list[TeamCosts], minutes: Minutes) -> list[Section]:
    return [
        _table("Misses and noise", costs, _FELT),
        _table(
            "Reviewer time (an estimate)",
            costs,
            _SAVED,
            f"If a true finding saves {minutes.per_true:g} minutes and a false one wastes "
            f"{minutes.per_false:g}. A duplicate of a true finding counts for nothing.",
        ),
        _table("Time and money", costs, _SPENT, "For each review, and for each true finding."),
    ]


def missed_security(analysis: SetAnalysis, costs: list[TeamCosts], limit: int | None) -> Section:
    title = "Missed security findings"
    security = [catch for catch in analysis.catches if catch.finding.label.category == "security"]
    if not security:
        return Section(title, notes=["No true golden finding is labelled as security."])
    missed_ids = {c.agent: {catch.finding.id for catch in c.missed_security} for c in costs}
    missed = [c for c in security if any(c.finding.id in ids for ids in missed_ids.values())]
    items = []
    for catch in missed[:limit]:
        by = [
            f"{agent} {in_rounds(catch.rounds[agent], False)}".rstrip()
            for agent, ids in missed_ids.items()
            if catch.finding.id in ids
        ]
        items.append(catch.item(f"missed by {'; '.join(by)}"))
    totals = ", ".join(f"{agent} {len(ids):,}" for agent, ids in missed_ids.items())
    notes = more_note(missed, limit)
    if any(None in catch.rounds.get(agent, ()) for catch in security for agent in missed_ids):
        notes.append("Some are still undecided, and are not counted as missed.")
    text = f"Of {len(security):,}, missed in at least one round: {totals}."
    return Section(title, [text], items=items, notes=notes)
