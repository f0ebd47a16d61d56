"""What more answers to the audit's questions would buy."""

import math
from statistics import NormalDist
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from rbtui.core.audit.plan import MOST_FORESEEN, WIDTH, Goal
from rbtui.core.scoring.bootstrap import FEWEST_PRS
from rbtui.core.text import counted
from rbtui.flows.analysis.contest import Contest
from rbtui.flows.analysis.question_plan import DECIDING, QuestionPlan, precision_goal
from rbtui.flows.scoring.estimates import ROUNDING

OutlookKind: TypeAlias = Literal["settled", "answers", "prs"]
# Answers are said to be of no use when so few of their possible outcomes have a clear winner.
_UNLIKELY = 0.1
_Z, _Z_UNLIKELY = NormalDist().inv_cdf(0.975), NormalDist().inv_cdf(1 - _UNLIKELY)
_MOST_PRS = 2000


class Outlook(NamedTuple):
    kind: OutlookKind  # what first place needs
    number: int  # of answers or of PRs
    wording: str  # with fields for the names
    leader: str
    rival: str  # the closest, if there is any
    goal: Goal | None = None  # of the answers that the sentence asks for

    @property
    def sentence(self) -> str:
        return self.wording.format(leader=self.leader, pair=f"{self.leader} and {self.rival}")

    @property
    def nameless(self) -> str:
        """For whoever is answering, and must not learn whose findings they are."""
        return self.wording.format(leader="the leader", pair="the top two")

    @property
    def may_stop(self) -> bool:
        return self.goal is None


def outlook(contest: Contest, choice: str | None = None) -> Outlook | None:
    """For `choice`, or for the leader by estimate. None where answers cannot bear on the choice."""
    if not contest.agents or not contest.is_deciding:
        return None
    leader = choice if choice and choice in contest.agents else next(iter(contest.expected))
    found = _first_place(contest, leader)
    if found is None or found.kind == "answers":
        return found
    if not (goal := precision_goal(contest.estimates, found.leader)):
        return found
    needed = QuestionPlan(contest).answers_until(goal)
    more = f"{_more(needed)} would show how often {{leader}} is right, to ±{WIDTH:.0%}."
    return found._replace(goal=goal, wording=f"{found.wording} {more}".strip())


def _first_place(contest: Contest, leader: str) -> Outlook | None:
    if len(contest.agents) == 1:
        return Outlook("settled", 0, "", leader, "")
    (best, *others), prs = contest.expected, len(contest.estimates.prs)
    rival = min(others, key=lambda agent: contest.lead(best, agent))
    if prs < FEWEST_PRS:
        sentence = f"No number of answers can rank reviewers on {counted(prs, 'PR')}."
        return Outlook("prs", FEWEST_PRS, sentence, leader, rival)
    if contest.beats(best, rival):
        return Outlook("settled", 0, "First place is settled.", best, rival)
    # Among many, a clear winner is unlikely even while little is known of the top two.
    second = contest.runner_up
    tells_apart = 0 if contest.beats(best, second) else contest.chance_of_a_gap(best, second)
    if max(contest.chance_of_a_winner(), tells_apart) >= _UNLIKELY:
        return _by_answers(contest, leader, rival)
    rival = others[0] if leader == best else best
    gap = abs(contest.expected[leader] - contest.expected[rival])
    needed = prs * (contest.margin(leader, rival) / max(gap, ROUNDING)) ** 2
    cannot = "No number of answers can separate {pair}"
    if gap <= ROUNDING or needed > _MOST_PRS:
        return Outlook("prs", 0, f"{cannot}: they are as good as equal.", leader, rival)
    needed = _rounded(max(needed, 1.2 * prs))
    return Outlook("prs", needed, f"{cannot}; about {needed:,} PRs would.", leader, rival)


def _by_answers(contest: Contest, leader: str, closest: str) -> Outlook | None:
    """If the estimates stay as they are, every rival's doubt must shrink by some factor."""
    (best, *others), shrinks, settles = contest.expected, {}, True
    for rival in others:
        gap, margin = contest.expected[best] - contest.expected[rival], contest.margin(best, rival)
        variance = float(np.var(contest.possible(best) - contest.possible(rival)))
        if not contest.beats(best, rival):
            settles &= gap > margin
            # Enough either to show a clear gap, or to rule one out.
            allowed = max((gap**2 - margin**2) / _Z**2, (max(margin - gap, 0) / _Z_UNLIKELY) ** 2)
            shrinks[rival] = min(allowed / max(variance, ROUNDING**2), 0.9)
    if not settles:
        closest = contest.runner_up
        shrinks = {closest: shrinks.get(closest, 0.5)}
    if not contest.estimates.can_ask(best, *shrinks):
        return None  # what is left is for people to settle
    goal = Goal(DECIDING, (best, *shrinks), tuple(shrinks.values()))
    needed = QuestionPlan(contest).answers_until(goal)
    buys = "settle first place" if settles else "show whether {pair} differ"
    closest = best if closest == leader else closest
    return Outlook("answers", needed, f"{_more(needed)} would {buys}.", leader, closest, goal)


def _more(answers: int) -> str:
    if answers >= MOST_FORESEEN:
        return f"Over {MOST_FORESEEN} more answers"
    return "A few more answers" if answers < 5 else f"About {_rounded(answers)} more answers"


def _rounded(number: float) -> int:
    """Upward, to a figure that does not look exact."""
    step = 5 if number < 50 else 10 if number < 300 else 100
    return step * math.ceil(number / step)
