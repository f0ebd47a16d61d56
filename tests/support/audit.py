"""Reviews whose messages say what a person would answer, and a person who answers so."""

from itertools import islice

from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.estimates import Estimates
from rbtui.flows.scoring.results import View, leaderboard
from rbtui.flows.triage.verdicts import VerdictRecorder
from rbtui.flows.trust.audit import worded
from rbtui.flows.trust.sample import draw
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden


def estimates_of(workspace, **view):
    return Estimates(leaderboard(CaseCache(workspace), View(**view)))


def is_true(message):
    return not message.startswith("wrong")


def is_same(message, golden_message):
    return message.endswith(f"sees {golden_message}")


def answer_questions(workspace, count=None, *, valid=is_true, same=is_same, seed=1, agents=()):
    """Answers the next ones, or all. `valid` may give None to skip. Gives those it was asked."""
    cache, recorder, asked = CaseCache(workspace), VerdictRecorder(workspace), []
    estimates = Estimates(leaderboard(cache, View()))
    drawn = list(islice(draw(estimates, seed, agents), count))
    with workspace.store.transaction():
        for question in [worded(cache.case(one.pr_key), one, seed) for one in drawn]:
            said = {
                one.id: same(one.message, question.golden.message)
                if question.golden
                else valid(one.message)
                for one in question.candidates
            }
            if None not in said.values():
                question.decide(recorder, [id_ for id_, yes in said.items() if yes])
            asked.append(question)
    more = count is None and asked
    return asked + (answer_questions(workspace, valid=valid, same=same, seed=seed) if more else [])


def add_reviewed_prs(workspace, numbers, agents, severity=lambda number: "high"):
    """Each PR has three golden findings. An agent is (caught, judge's misses, true, wrong).

    Each of those is a count, or a function of the PR's number.
    """
    with workspace.store.transaction():
        for number in numbers:
            pr = add_pr(workspace, number)
            issues = [golden(f"issue {n}", severity=severity(number)) for n in range(3)]
            known = add_golden(workspace, pr, *issues)
            for agent, counts in agents.items():
                caught, overlooked, true, wrong = (c(number) if callable(c) else c for c in counts)
                name = agent.partition("@")[0]
                said = [f"#{len(name)} sees issue {n}" for n in range(caught)]
                said += [f"right {len(name)}.{n}" for n in range(true)]
                said += [f"wrong {len(name)}.{n}" for n in range(wrong)]
                found = add_review(workspace, pr, agent, *map(finding, said))
                add_links(workspace, found, known, {(n, n) for n in range(overlooked, caught)})
