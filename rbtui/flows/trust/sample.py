"""Drawing the audit's next questions."""

import secrets
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, islice
from random import Random
from typing import NamedTuple

import numpy as np

from rbtui.core.audit import questions as q
from rbtui.core.audit.estimator import Estimator
from rbtui.core.audit.strata import STRATA, QuestionKind
from rbtui.core.records import RunKey, digest
from rbtui.flows.analysis.contest import Contest
from rbtui.flows.analysis.outlook import outlook
from rbtui.flows.analysis.question_plan import QuestionPlan
from rbtui.flows.scoring.estimates import Estimates
from rbtui.flows.scoring.results import View
from rbtui.flows.workspace import Workspace

_SEED_SETTING = "audit_seed"
_SHUFFLED = 8


class Drawn(NamedTuple):
    """Where a question lies."""

    number: int
    kind: QuestionKind
    pr_key: str
    run: RunKey


def own_seed(workspace: Workspace) -> int:
    """Each person has an order of their own, so that those who share a pack share out the work."""
    settings = workspace.store.settings
    if settings.get(_SEED_SETTING) is None:
        with workspace.store.transaction():
            settings.set(_SEED_SETTING, settings.get(_SEED_SETTING) or secrets.token_hex(8))
    return int(digest(settings.get(_SEED_SETTING), workspace.author), 16) % q.SEEDS


def whole(view: View) -> View:
    """Questions are drawn from all of a set, so that the sample serves under any filter."""
    return replace(View(view.set_name), beta=view.beta, micro=view.micro, rank_by=view.rank_by)


def draw(
    estimates: Estimates,
    seed: int,
    agents: Collection[str] = (),
    passed_over: Collection[int] = (),
) -> Iterator[Drawn]:
    """Every open question, or those of some agents, the most useful first."""
    if not estimates.prs:
        return
    names = sorted(row.agent for row in estimates.board.rows if not agents or row.agent in agents)
    estimators = {agent: estimates.estimator(agent) for agent in names}
    waiting: dict[tuple[str, int], Iterator[np.intp]] = {}
    asked = set(passed_over).union(*(summary.questions.disputed for summary in estimates.prs))
    random = Random(seed + q.SEEDS * estimates.answered)

    def in_strata() -> Iterator[tuple[str, int]]:
        contest = Contest(estimates)
        ahead = outlook(contest)
        stages = QuestionPlan(contest, names).stages(ahead.goal if ahead else None)
        for agent, stratum in chain.from_iterable(_shuffled(steps, random) for steps in stages):
            if (agent, stratum) not in waiting:
                sample = estimators[agent].reviews.sample
                waiting[agent, stratum] = iter(sample.waiting(stratum, seed))
            yield agent, int(next(waiting[agent, stratum]))

    for agent, index in chain(_shuffled(_skipped(estimators, seed), random), in_strata()):
        reviews = estimators[agent].reviews
        if (number := int(reviews.sample.ids[index])) not in asked:
            asked.add(number)
            first = reviews.sample.first_row[index]
            row, pr = reviews.rows[first].tolist(), estimates.prs[reviews.pr_of_row[first]].pr
            kind = STRATA[row[q.STRATUM]].kind
            yield Drawn(number, kind, pr.key, RunKey(agent, row[q.ROUND]))


def _skipped(estimators: dict[str, Estimator], seed: int) -> Iterator[tuple[str, int]]:
    """Those that were drawn before and have no answer. Each widens an interval most."""
    for agent, estimator in estimators.items():
        sample = estimator.reviews.sample
        for index in np.flatnonzero(sample.drawn & sample.open & (sample.seed == seed)).tolist():
            yield agent, index


def _shuffled(steps: Iterator[tuple[str, int]], random: Random) -> Iterator[tuple[str, int]]:
    """A few at a time, so that a question's place does not tell its agent or its stratum."""
    while block := list(islice(steps, _SHUFFLED)):
        yield from random.sample(block, len(block))
