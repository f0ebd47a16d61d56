"""Two agents on the same PRs: who is better, and who caught what."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from rbtui.core.analysis.sections import Grid, Section, listed
from rbtui.core.errors import RbtuiError
from rbtui.core.scoring import columns
from rbtui.core.scoring.bootstrap import FEWEST_PRS, Difference, Significance
from rbtui.core.scoring.metrics import Estimate
from rbtui.core.text import counted
from rbtui.flows.analysis.choice import basis_of
from rbtui.flows.analysis.set_analysis import Catch, SetAnalysis, row_of
from rbtui.flows.scoring.estimates import ESTIMATED, MARK, Estimates, SampleEstimate
from rbtui.flows.scoring.intervals import Intervals, estimate_json, intervals
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.scoring.slices import is_small

RECALL, NOISE = "grounded_recall", "false_alarms_per_pr"
# Hit rate tells of noise without a label on each unmatched finding, which false alarms need.
_QUESTIONS = {"recall": RECALL, "noise": NOISE, "hit_rate": "hit_rate"}


class Measure(NamedTuple):
    column: str
    a: Estimate
    b: Estimate
    difference: Difference  # A minus B


class EstimatedMeasure(NamedTuple):
    a: SampleEstimate
    b: SampleEstimate
    difference: Difference  # its interval allows for the open questions and for the choice of PRs


class Addition(NamedTuple):
    """True golden findings in an average round: one agent's, and those that another adds."""

    alone: Estimate
    added: Estimate
    added_high_severity: Estimate
    findings_per_pr: Estimate  # the other's, which the team would also read
    false_alarms_per_pr: Estimate


@dataclass(frozen=True, slots=True)
class HeadToHead:
    board: Leaderboard
    a: str
    b: str
    pr_count: int  # those that every run of both reviewed
    catches: list[Catch]  # their true golden findings, worst first
    measures: dict[str, Measure]  # "ranking", then each of _QUESTIONS
    only_a: list[Catch]
    only_b: list[Catch]
    b_adds: Addition
    estimates: dict[str, EstimatedMeasure]  # by column; empty without a sample of both
    answered: int
    warnings: list[str]

    @property
    def golden_count(self) -> int:
        return len(self.catches)

    def sentence(self, question: str = "ranking") -> str:
        measure = self.measures[question]
        what = in_a_sentence(measure.column, self.board.view.beta)
        return significance_sentence(measure.difference.significance, self.a, self.b, what)

    def as_json(self) -> dict[str, Any]:
        board, ranking = self.board, self.measures["ranking"].difference.significance
        return {
            "a": self.a,
            "b": self.b,
            "blind": {"a": row_of(board, self.a).blind, "b": row_of(board, self.b).blind},
            "verdict": ranking,
            "winner": {"better": self.a, "worse": self.b}.get(ranking),
            **{question: _measure_json(measure) for question, measure in self.measures.items()},
            "estimates": {c: _estimated_json(found) for c, found in self.estimates.items()},
            "only_a": [catch.as_json(self.a) for catch in self.only_a],
            "only_b": [catch.as_json(self.b) for catch in self.only_b],
            "b_adds": estimate_json(self.b_adds._asdict()),
            "pr_count": self.pr_count,
            "true_golden_count": self.golden_count,
            "set": board.set_name,
            "judge": board.judge.name,
            "golden_hash": board.golden_hash,
            "beta": board.view.beta,
            "average": board.view.average,
            "warnings": self.warnings,
        }


def significance_sentence(significance: Significance, a: str, b: str, what: str) -> str:
    return {
        "better": f"{a} is better than {b} on {what}.",
        "worse": f"{a} is worse than {b} on {what}.",
        "too close to call": f"{a} and {b} are too close to call on {what}.",
        "pending": f"{a} against {b} on {what} waits for pending findings.",
        "undefined": f"{a} and {b} cannot be compared: {what} is undefined here.",
    }[significance]


def in_a_sentence(column: str, beta: float) -> str:
    title = columns.title(column, beta)
    return title[0].lower() + title[1:]


def paired(board: Leaderboard, a: str, b: str) -> tuple[Intervals, set[str]]:
    """A bootstrap over the PRs that every run of both agents reviewed, and their keys."""
    keys = shared_keys(board, a, b)
    return intervals(board, [a, b], keys), keys


def shared_keys(board: Leaderboard, a: str, b: str) -> set[str]:
    runs = {*row_of(board, a).runs, *row_of(board, b).runs}
    return {summary.pr.key for summary in board.prs if runs <= summary.succeeded}


def head_to_head(analysis: SetAnalysis, a: str, b: str) -> HeadToHead:
    """Each significance is about A."""
    if a == b:
        raise RbtuiError(f"Both agents are {a}.", "Name two agents, or two configurations of one.")
    board = analysis.board
    drawn, keys = paired(board, a, b)
    if not keys:
        raise RbtuiError(
            f"There is no PR here that every run of {a} and {b} reviewed.",
            "Complete their runs, or use fewer filters.",
        )
    measures = {
        question: Measure(
            column, drawn.figure(a, column), drawn.figure(b, column), drawn.difference(a, b, column)
        )
        for question, column in {"ranking": board.view.rank_by, **_QUESTIONS}.items()
    }
    catches = [catch for catch in analysis.catches if catch.pr.key in keys]
    high = [catch for catch in catches if catch.finding.label.severity == "high"]
    sample = Estimates(board, keys)
    return HeadToHead(
        board=board,
        a=a,
        b=b,
        pr_count=len(keys),
        catches=catches,
        measures=measures,
        only_a=[catch for catch in catches if catch.share(a)[0] and not catch.share(b)[1]],
        only_b=[catch for catch in catches if catch.share(b)[0] and not catch.share(a)[1]],
        b_adds=Addition(
            alone=_summed(catch.share(a) for catch in catches),
            added=_added(catches, a, b),
            added_high_severity=_added(high, a, b),
            findings_per_pr=drawn.figure(b, "findings_per_pr"),
            false_alarms_per_pr=measures["noise"].b,
        ),
        estimates=_estimated(sample, a, b),
        answered=sample.answered,
        warnings=_warnings(board, len(keys), measures),
    )


def _estimated(sample: Estimates, a: str, b: str) -> dict[str, EstimatedMeasure]:
    return {
        column: EstimatedMeasure(ours, theirs, difference)
        for column in ESTIMATED
        if (ours := sample.of(a, column))
        and (theirs := sample.of(b, column))
        and (difference := sample.difference(a, b, column))
    }


def _estimated_json(found: EstimatedMeasure) -> dict[str, Any]:
    gap, interval, significance = found.difference
    return {
        "verdict": significance,
        "a": found.a._asdict(),
        "b": found.b._asdict(),
        "difference": gap.value,
        "interval": interval,
    }


def _summed(bounds: Iterable[tuple[float, float]]) -> Estimate:
    low, high = map(sum, zip((0.0, 0.0), *bounds, strict=True))
    return Estimate(low, high, high > low)


def _added(catches: list[Catch], a: str, b: str) -> Estimate:
    """Caught by B and missed by A, as a mean over every pairing of their rounds."""
    shares = ((catch.share(a), catch.share(b)) for catch in catches)
    return _summed((of_b[0] * (1 - of_a[1]), of_b[1] * (1 - of_a[0])) for of_a, of_b in shares)


def _warnings(board: Leaderboard, shared: int, measures: dict[str, Measure]) -> list[str]:
    warnings = [board.version_note] if board.version_note else []
    if left_out := len(board.prs) - shared:
        warnings.append(
            f"Left out because a review failed or is missing: {counted(left_out, 'PR')}."
        )
    ranking = measures["ranking"].difference
    if ranking.significance == "too close to call" and ranking.interval is None:
        warnings.append(f"It takes at least {FEWEST_PRS} PRs with findings to call a gap.")
    elif is_small(board):
        warnings.append(
            f"With only {counted(board.golden_tp_count, 'true golden finding')}, just a wide gap "
            "can show."
        )
    if any(measure.difference.significance == "pending" for measure in measures.values()):
        warnings.append(
            "A gap is pending when findings that are not matched or labelled yet could decide "
            "it. Judge or triage them, or estimate it with `rbtui audit`."
        )
    return warnings


def _measure_json(measure: Measure) -> dict[str, Any]:
    gap, interval, significance = measure.difference
    return {
        "column": measure.column,
        "verdict": significance,
        **estimate_json({"a": measure.a, "b": measure.b, "difference": gap}),
        "interval": interval,
    }


def written_gap(column: str, low: float | None, high: float | None) -> str:
    """'+4.2', or '−1.0 to +9.5'."""
    if low is None or high is None:
        return columns.UNDEFINED
    ends = (
        f"{float(columns.figure(column, end)) + 0:+.1f}".replace("-", "−") for end in (low, high)
    )
    return " to ".join(dict.fromkeys(ends))


def written_count(estimate: Estimate) -> str:
    """A mean count, or its range."""
    return columns.written("findings_per_pr", estimate)


def head_to_head_sections(pairing: HeadToHead) -> list[Section]:
    """For a report, which may hold no reviewer's text and no prompt."""
    return [
        gaps_section(pairing),
        addition_section(pairing),
        _only_section(pairing.a, pairing.only_a),
        _only_section(pairing.b, pairing.only_b),
    ]


def gaps_section(pairing: HeadToHead) -> Section:
    beta = pairing.board.view.beta
    rows = [
        [
            columns.title(column, beta),
            columns.written(column, a),
            columns.written(column, b),
            written_gap(column, gap.low, gap.high),
            written_gap(column, *(interval or (None, None))),
            significance,
        ]
        for column, a, b, (gap, interval, significance) in dict.fromkeys(pairing.measures.values())
    ]
    estimated = _shown_estimates(pairing)
    rows += [
        [
            f"{MARK} {columns.title(column, beta)}",
            a.written(column, interval=False),
            b.written(column, interval=False),
            MARK + written_gap(column, gap.low, gap.high),
            written_gap(column, *(interval or (None, None))),
            significance,
        ]
        for column, (a, b, (gap, interval, significance)) in estimated.items()
    ]
    grid = Grid(["", "A", "B", "A − B", "95% interval", "A is"], rows, words=(0, 5))
    a_title, b_title = (row_of(pairing.board, agent).title for agent in (pairing.a, pairing.b))
    title = f"{a_title} (A) against {b_title} (B), on {counted(pairing.pr_count, 'PR')}"
    return Section(title, verdict_sentences(pairing), grid, notes=_notes(pairing))


def verdict_sentences(pairing: HeadToHead) -> list[str]:
    return [pairing.sentence(), *_by_estimate(pairing)]


def addition_section(pairing: HeadToHead) -> Section:
    return Section(f"What {pairing.b} adds to {pairing.a}", [_addition_sentence(pairing)])


def _shown_estimates(pairing: HeadToHead) -> dict[str, EstimatedMeasure]:
    wanted = [*(measure.column for measure in pairing.measures.values()), "augmented_precision"]
    shown = {column: pairing.estimates[column] for column in wanted if column in pairing.estimates}
    return {} if all(one.a.is_exact and one.b.is_exact for one in shown.values()) else shown


def _by_estimate(pairing: HeadToHead) -> list[str]:
    said: dict[Significance, list[str]] = {}
    for column, found in _shown_estimates(pairing).items():
        what = in_a_sentence(column, pairing.board.view.beta)
        said.setdefault(found.difference.significance, []).append(what)
    return [
        f"By estimate, {significance_sentence(significance, pairing.a, pairing.b, listed(whats))}"
        for significance, whats in said.items()
    ]


def _notes(pairing: HeadToHead) -> list[str]:
    board = pairing.board
    notes = [columns.AVERAGES[board.view.micro]]
    if _shown_estimates(pairing):
        notes.append(
            f"{MARK} is an estimate from {counted(pairing.answered, 'blind answer')}. Its interval "
            "allows both for what is not answered and for the choice of PRs."
        )
    if basis_of(board).by_minutes:
        notes.append(
            f"With no false golden findings, grounded F{board.view.beta:g} is only recall. The "
            "leaderboard's choice also weighs what there is to read."
        )
    return [*notes, *pairing.warnings]


def _addition_sentence(pairing: HeadToHead) -> str:
    counts = (written_count(figure) for figure in pairing.b_adds[:3])
    alone, added, high = (count.replace(".0", "") for count in counts)
    findings, false_alarms = map(written_count, pairing.b_adds[3:])
    rounds = any(len(row_of(pairing.board, agent).runs) > 1 for agent in (pairing.a, pairing.b))
    return (
        f"{'In an average round, ' * rounds}{pairing.a} catches {alone} of "
        f"{counted(pairing.golden_count, 'true golden finding')}. Running {pairing.b} as well adds "
        f"{added} ({high} of high severity), for {findings} more findings to read on each PR, of "
        f"which {false_alarms} are false alarms."
    )


def _only_section(agent: str, catches: list[Catch]) -> Section:
    items = [catch.item(in_rounds(catch.rounds[agent], True)) for catch in catches]
    return Section(f"Only {agent} caught: {len(catches):,}", items=items)


def in_rounds(rounds: list[bool | None], outcome: bool) -> str:
    """'in 2 of 3 rounds'; nothing when it was so in all."""
    times = rounds.count(outcome)
    return "" if times == len(rounds) else f"in {times} of {len(rounds)} rounds"


def more_note(catches: list[Catch], limit: int | None) -> list[str]:
    hidden = len(catches) - len(catches[:limit])
    return [f"And {hidden:,} more, of the same or lower severity."] if hidden else []
