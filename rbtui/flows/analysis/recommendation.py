"""Which reviewer to take, who ties with it, and what could still change that."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from rbtui.core.scoring.bootstrap import Difference
from rbtui.core.scoring.metric_specs import AUGMENTED_PRECISION
from rbtui.core.scoring.outcomes import EVERYTHING
from rbtui.flows.analysis.choice import Basis, Standing, basis_of, resampled_minutes, standings
from rbtui.flows.analysis.compare import NOISE
from rbtui.flows.analysis.contest import Contest
from rbtui.flows.analysis.outlook import Outlook, outlook
from rbtui.flows.scoring.estimates import Estimates, SampleEstimate
from rbtui.flows.scoring.intervals import Intervals
from rbtui.flows.scoring.score_rows import noise_is_known

# "pending" wins over "tie": there may be both, and deciding what is pending comes first.
Certainty: TypeAlias = Literal["clear", "tie", "pending", "only"]
Quieter: TypeAlias = tuple[Standing, str]  # who is clearly less noisy than the best, by what column
# With fewer answers on a reviewer, each further one would swing the choice.
FEWEST_ANSWERS = 10


@dataclass(frozen=True, slots=True)
class Recommendation:
    basis: Basis
    choice: Standing
    rivals: list[Standing]  # the other ranked reviewers, the best first
    tied: list[Standing]  # those that the choice does not clearly beat
    waiting: list[Standing]  # those against which what is pending could decide
    gap: Difference | None  # the choice minus the best of the rivals
    quieter: Quieter | None = None
    answered: int = 0  # the sample's blind answers
    # By agent and column: the deciding figure, augmented precision and false alarms.
    estimates: dict[tuple[str, str], SampleEstimate] = field(default_factory=dict)
    by_estimate: bool = False  # all of the above go by the sample, not by the judge's figures
    outlook: Outlook | None = None

    @property
    def by_noise(self) -> bool:
        """Whether the choice won a tie by being the quieter."""
        return self.quieter is not None and self.quieter[0] is self.choice

    @property
    def certainty(self) -> Certainty:
        if not self.rivals:
            return "only"
        return "pending" if self.waiting else "tie" if self.tied else "clear"


def recommend(drawn: Intervals) -> Recommendation | None:
    """None when nobody is ranked."""
    ranked = [standing for standing in standings(drawn.board) if standing.ranked]
    if not ranked:
        return None
    made = (_by_minutes if basis_of(drawn.board).by_minutes else _by_column)(drawn, ranked)
    sample = Estimates(drawn.board)
    return _with_sample(drawn, sample, made, ranked) if sample else made


def _by_minutes(drawn: Intervals, ranked: list[Standing]) -> Recommendation:
    minutes, place, first = resampled_minutes(drawn), drawn.agents.index, ranked[0]

    def gap(a: Standing, b: Standing) -> Difference:
        return minutes.difference(place(a.agent), place(b.agent))

    # The front knows only the golden set. True findings beyond it can make up for being behind.
    choice = next(s for s in ranked if s.on_front or s.row.counts["unmatched_tp_count"].low)
    if gap(first, choice).significance == "better" or (first.caught and not choice.caught):
        choice = first
    rivals = [standing for standing in ranked if standing is not choice]
    tied = [rival for rival in rivals if gap(choice, rival).significance != "better"]
    waiting = [
        rival
        for rival in rivals
        if (rival.possible.pending or choice.possible.pending)
        and (rival.possible.high or 0) > (choice.possible.low or 0)
    ]
    nearest = gap(choice, rivals[0]) if rivals else None
    return Recommendation(basis_of(drawn.board), choice, rivals, tied, waiting, nearest)


def _by_column(drawn: Intervals, ranked: list[Standing]) -> Recommendation:
    basis = basis_of(drawn.board)

    def gap(a: Standing, b: Standing) -> Difference:
        return drawn.difference(a.agent, b.agent, basis.column)

    choice, quieter = _with_noise(drawn, ranked, lambda a, b: gap(a, b).significance)
    rivals = [standing for standing in ranked if standing is not choice]
    tied = [rival for rival in rivals if gap(choice, rival).significance != "better"]
    waiting = [rival for rival in tied if gap(choice, rival).significance == "pending"]
    nearest = gap(choice, rivals[0]) if rivals else None
    return Recommendation(basis, choice, rivals, tied, waiting, nearest, quieter)


def _with_noise(
    drawn: Intervals, ranked: list[Standing], against: Callable[[Standing, Standing], str]
) -> tuple[Standing, Quieter | None]:
    """Noise breaks a tie, but does not outweigh a clear lead, nor one that is still pending."""
    first = ranked[0]
    others = [rival for rival in ranked[1:] if rival.caught or not first.caught]  # not by silence
    close = [rival for rival in others if against(first, rival) != "better"]
    for rival in close or others[:1]:
        column = NOISE if noise_is_known([first.row, rival.row]) else "hit_rate"
        if drawn.difference(rival.agent, first.agent, column).significance == "better":
            above = ranked[: ranked.index(rival)]
            breaks_tie = all(against(one, rival) == "too close to call" for one in above)
            return rival if breaks_tie else first, (rival, column)
    return first, None


def _with_sample(
    drawn: Intervals, sample: Estimates, made: Recommendation, ranked: list[Standing]
) -> Recommendation:
    basis, by_agent = made.basis, {standing.agent: standing for standing in ranked}
    figures: dict[str, str | Basis] = {c: c for c in (AUGMENTED_PRECISION.key, NOISE)}
    figures[basis.column] = basis
    estimates = {
        (agent, column): found
        for agent in by_agent
        for column, figure in figures.items()
        if (found := sample.of(agent, figure))
    }
    # With everything answered the estimates are the figures, and need no mark.
    is_open = sample.can_ask(*by_agent) or not all(one.is_exact for one in estimates.values())
    made = replace(made, answered=sample.answered, estimates=estimates if is_open else {})
    if not all(sample.covers(agent, basis) for agent in by_agent):
        return made
    # A narrow slice holds few of the answers, and a report has hundreds of slices to conclude on.
    if drawn.board.view.slice != EVERYTHING and not _has_enough(sample, made.choice.agent):
        return made
    contest = Contest(sample)
    ahead = outlook(contest, made.choice.agent)
    if ahead is None or set(contest.agents) != set(by_agent):
        return made
    ordered = [by_agent[agent] for agent in contest.expected]
    open_ended = ahead.kind == "answers"
    if (ordered[0].agent, basis.column) not in estimates or (
        open_ended and not all(_has_enough(sample, s.agent) for s in (ordered[0], made.choice))
    ):
        waiting = made.rivals if open_ended else made.waiting
        return replace(made, waiting=waiting, outlook=ahead if open_ended else None)

    def against(a: Standing, b: Standing) -> str:
        return "better" if contest.beats(a.agent, b.agent) else "too close to call"

    choice, quieter = (
        (ordered[0], None) if basis.by_minutes else _with_noise(drawn, ordered, against)
    )

    def as_shown(rival: Standing) -> tuple[bool, float]:
        """Those that tie come first, and those without an estimate last among their like."""
        shown = (
            contest.values[rival.agent] if (rival.agent, basis.column) in estimates else -math.inf
        )
        return contest.beats(choice.agent, rival.agent), -shown

    rivals = sorted((standing for standing in ordered if standing is not choice), key=as_shown)
    tied = [rival for rival in rivals if against(choice, rival) != "better"]
    return replace(
        made,
        choice=choice,
        rivals=rivals,
        tied=tied,
        waiting=tied if open_ended else [],
        gap=sample.difference(choice.agent, rivals[0].agent, basis) if rivals else None,
        quieter=quieter,
        by_estimate=is_open,
        outlook=ahead if ahead.leader == choice.agent else outlook(contest, choice.agent),
    )


def _has_enough(sample: Estimates, agent: str) -> bool:
    answers = [sample.answers(agent, kind) for kind in ("validity", "match")]
    return sum(a.sampled for a in answers) >= FEWEST_ANSWERS or not any(a.open for a in answers)
