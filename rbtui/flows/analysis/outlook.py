"""What more answers to the audit's questions would buy."""

import math
from statistics import NormalDist
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from rbtui.core.audit.plan import MOST_FORESEEN, WIDTH, Goal
from rbtui.core.scoring.bootstrap import FEWEST_PRS, ROUNDING
from rbtui.core.text import counted
from rbtui.flows.analysis.contest import Contest
from rbtui.flows.analysis.question_plan import DECIDING, QuestionPlan, precision_goal

OutlookKind: TypeAlias = Literal["answers", "safe", "settled", "prs"]
# The leader is a safe choice when another clearly beats it in so few of the possible outcomes.
_RISK = 0.05
# Answers are said to be of no use when so few of their possible outcomes have a clear winner.
_UNLIKELY = 0.1
_LIKELY = 0.8  # how often something must come true for a sentence to say that it would
_Z, _Z_UNLIKELY, _Z_LIKELY = map(NormalDist().inv_cdf, (0.975, 1 - _UNLIKELY, _LIKELY))
_MOST_PRS = 2000


class Outlook(NamedTuple):
    kind: OutlookKind  # "answers" while they may change the choice
    number: int  # of answers or of PRs
    wording: str  # with fields for the names
    leader: str
    rival: str  # the closest, if there is any
    goal: Goal | None = None  # of the answers that the sentence speaks of
    may_stop: bool = True

    @property
    def sentence(self) -> str:
        return self.wording.format(leader=self.leader, pair=f"{self.leader} and {self.rival}")

    @property
    def nameless(self) -> str:
        """For whoever is answering, and must not learn whose findings they are."""
        return self.wording.format(leader="the leader", pair="the top two")


def outlook(contest: Contest, choice: str | None = None) -> Outlook | None:
    """For `choice`, or for the leader by estimate. None where answers cannot bear on the choice."""
    if not contest.agents or not contest.is_deciding:
        return None
    leader = choice if choice and choice in contest.agents else contest.best
    found = _first_place(contest, leader)
    if found is None or found.kind == "answers":
        return found
    if not (goal := precision_goal(contest.estimates, found.leader)):
        return found
    needed = QuestionPlan(contest).answers_until(goal)
    if found.kind == "safe":  # a few lucky answers can make a leader look so
        found = found._replace(kind="answers", wording="")
    more = f"{_more(needed)} would show how often {{leader}} is right, to ±{WIDTH:.0%}."
    wording = f"{found.wording} {more}".strip()
    return found._replace(goal=goal, wording=wording, may_stop=False)


def _first_place(contest: Contest, leader: str) -> Outlook | None:
    if len(contest.agents) == 1:
        return Outlook("settled", 0, "", leader, "")
    (best, *others), prs = contest.expected, len(contest.estimates.prs)
    rival = min(others, key=lambda agent: contest.lead(best, agent))
    if (bearing := contest.estimates.prs_bearing(contest.figure, best, rival)) < FEWEST_PRS:
        of = f" of the {prs:,}" * (bearing < prs)
        sentence = f"No number of answers can rank reviewers on {counted(bearing, 'PR')}{of}."
        return Outlook("prs", FEWEST_PRS, sentence, leader, rival)
    if contest.beats(best, rival):
        return Outlook("settled", 0, "First place is settled.", best, rival)
    overtaken = np.array([contest.clearly_ahead(agent, best) for agent in others])
    if overtaken.any(axis=0).mean() > _RISK:
        risks = dict(zip(others, overtaken.mean(axis=1).tolist(), strict=True))
        return _until_safe(contest, leader, risks)
    # Among many, a clear winner is unlikely even while little is known of the top two.
    second = contest.runner_up
    tells_apart = 0 if contest.beats(best, second) else contest.chance_of_a_gap(best, second)
    if max(contest.chance_of_a_winner(), tells_apart) >= _UNLIKELY:
        return _until_settled(contest, rival)
    rival = others[0] if leader == best else best
    gap = abs(contest.expected[leader] - contest.expected[rival])
    cannot = "No number of answers can separate {pair}"
    if needed := prs_to_separate(prs, gap, contest.margin(leader, rival)):
        sentence = f"{cannot}; about {needed:,} PRs would, if their gap holds."
        return Outlook("prs", needed, sentence, leader, rival)
    return Outlook("prs", 0, f"{cannot}: on these PRs they are level.", leader, rival)


def prs_to_separate(prs: int, gap: float, margin: float) -> int:
    """`margin` is the gap that luck alone could give on `prs`. 0 if no sensible number would do."""
    needed = prs * ((1 + _Z_LIKELY / _Z) * margin / max(gap, ROUNDING)) ** 2
    return 0 if gap <= ROUNDING or needed > _MOST_PRS else _rounded(max(needed, 1.2 * prs))


def _until_safe(contest: Contest, leader: str, risks: dict[str, float]) -> Outlook | None:
    """`risks` is each rival's chance of clearly beating the best. They share what is allowed."""
    best, threats = contest.best, sorted(risks, key=risks.__getitem__)
    allowed = _RISK
    while len(threats) > 1 and risks[threats[0]] <= allowed / len(threats):
        allowed -= risks[threats.pop(0)]
    z = NormalDist().inv_cdf(1 - allowed / len(threats))
    # Answers pull apart agents that look alike while little is known: take each place's usual gap.
    ranked = -np.sort([-contest.possible(agent) for agent in contest.expected], axis=0)
    gaps = dict(zip(contest.expected, np.median(ranked[0] - ranked, axis=1), strict=True))
    room = {rival: (gaps[rival] + contest.margin(rival, best)) / z for rival in threats}
    if not (goal := _goal(contest, {rival: spread**2 for rival, spread in room.items()})):
        return None
    needed = QuestionPlan(contest).answers_until(goal)
    sentence = f"{_more(needed)} would show which reviewer to take."
    closest = best if threats[-1] == leader else threats[-1]
    return Outlook("answers", needed, sentence, leader, closest, goal, may_stop=False)


def _until_settled(contest: Contest, closest: str) -> Outlook | None:
    (best, *others), allowed, leads = contest.expected, {}, True
    for rival in (rival for rival in others if not contest.beats(best, rival)):
        gap, margin = contest.expected[best] - contest.expected[rival], contest.margin(best, rival)
        leads &= gap > margin
        # Enough either to show a clear gap, or to rule one out.
        allowed[rival] = max(
            (gap**2 - margin**2) / _Z**2, (max(margin - gap, 0) / _Z_UNLIKELY) ** 2
        )
    if not leads:
        closest = contest.runner_up if contest.runner_up in allowed else closest
        allowed = {closest: allowed[closest]}
    if not (goal := _goal(contest, allowed)):
        return None
    needed = QuestionPlan(contest).answers_until(goal)
    buys = "show whether {leader} is clearly the best" if leads else "show whether {pair} differ"
    if leads and contest.chance_of_a_winner() >= _LIKELY:
        buys = "settle first place"
    safe = "No other is likely to prove clearly better than {leader}."
    return Outlook("safe", needed, f"{safe} {_more(needed)} would {buys}.", best, closest, goal)


def _goal(contest: Contest, allowed: dict[str, float]) -> Goal | None:
    """To cut the variance of the best one's lead over each rival, if the estimates stay put."""
    best = contest.best
    if not contest.estimates.can_ask(best, *allowed):
        return None  # what is left is for people to settle
    shrinks = (
        most / max(_variance(contest, rival), ROUNDING**2) for rival, most in allowed.items()
    )
    return Goal(DECIDING, (best, *allowed), tuple(min(shrink, 0.9) for shrink in shrinks))


def _variance(contest: Contest, rival: str) -> float:
    return float(np.var(contest.possible(contest.best) - contest.possible(rival)))


def _more(answers: int) -> str:
    if answers >= MOST_FORESEEN:
        return f"Over {MOST_FORESEEN} more answers"
    return "A few more answers" if answers < 5 else f"About {_rounded(answers)} more answers"


def _rounded(number: float) -> int:
    """Upward, to a figure that does not look exact."""
    step = 5 if number < 50 else 10 if number < 300 else 100
    return step * math.ceil(number / step)
