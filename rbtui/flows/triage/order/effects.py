"""What the answer to a question can do to the ranking.

Its effect is the chance that the judge is wrong, times how far the ranked figure would then move,
times how close that agent's rivals are. It only orders the queue. What is said about first place
rests on bounds that hold every outcome.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from rbtui.core.records import RunKey
from rbtui.core.scoring import outcomes as roles
from rbtui.core.scoring.counts import Counts, Floats
from rbtui.core.scoring.move_size import Move, move_size
from rbtui.core.scoring.outcomes import EVERYTHING, Outcome, golden_facets
from rbtui.flows.scoring.cases import Case
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.triage.queue import MISSED, QueueQuestion

# Whose rank a question can change, in the queue's order.
FIRST_PLACE, OTHER_RANKS, NO_RANK = range(3)
Effect: TypeAlias = tuple[int, float]  # the same, and the effect negated: the least comes first

_UNMATCHED = ((roles.NOVEL_TP, -0.5), (roles.NOVEL_FP, -0.5))
_CATCH: Move = ((roles.CAUGHT, 1), (roles.MISSED, -1), (roles.MATCHED_TP, 1), *_UNMATCHED)
_FALSE_MATCH: Move = ((roles.MATCHED_FP, 1), *_UNMATCHED)
_REPEAT: Move = ((roles.NOVEL_TP * roles.DUPLICATE, 1), (roles.NOVEL_TP, -1))
_TRUE: Move = ((roles.NOVEL_TP, 1), (roles.NOVEL_FP, -1))
_SAMPLE = 3000  # questions; enough to tell how far each agent's figure may still go
_ON_ITS_LINES = 0.1  # the least chance of a doubtful miss; chosen, and below any unsure pair's


class LinkDoubt(NamedTuple):
    wrong: float  # the chance that the link counts the wrong way now
    alone: float  # the chance that no other finding of its review is linked to that golden one


LinkDoubts: TypeAlias = Mapping[tuple[str, str], LinkDoubt]  # by finding id and golden id


def link_doubts(case: Case, asked: Iterable[QueueQuestion]) -> LinkDoubts:
    """Of questions that are each about one finding."""
    chances: dict[tuple[RunKey, str], dict[str, float]] = defaultdict(dict)
    for question in asked:
        if question.golden and question.members:
            answer = case.evidence.comparison(question.lead, question.golden)
            chance = answer.probability if answer and answer.unsure else None
            otherwise = _ON_ITS_LINES if question.priority[0] == MISSED else 0.5
            asked_of = chances[question.members[0].run, question.golden.id]
            asked_of[question.lead.id] = chance or otherwise
    index = {entry.finding.id: place for place, entry in enumerate(case.golden)}
    doubts = {}
    for (run, golden_id), own in chances.items():
        findings = case.resolved[run].findings
        linked = {one.finding.id for one in findings if index[golden_id] in one.linked}
        for finding_id, chance in own.items():
            alone = 0.0 if linked - own.keys() else 1.0
            for other in own.keys() - {finding_id}:
                alone *= 1 - own[other]
            wrong = 1 - chance if finding_id in linked else chance
            doubts[finding_id, golden_id] = LinkDoubt(wrong, alone)
    return doubts


class Effects:
    """The effects of questions under one leaderboard. Later verdicts do not change it.

    `counts` are the board's with every question undecided, and `contenders` can reach first place.
    """

    def __init__(
        self,
        board: Leaderboard,
        counts: Counts,
        contenders: Iterable[str],
        questions: Sequence[QueueQuestion],
        doubts: Mapping[str, LinkDoubts],
    ) -> None:
        view = board.view
        self._slice = None if view.slice == EVERYTHING else view.slice
        rows = [row for row in board.rows if row.rank]
        figures = [row.metrics[view.rank_by] for row in rows]
        self._agents = {run: place for place, row in enumerate(rows) for run in row.runs}
        self._runs = {run: place for place, run in enumerate(board.runs)}
        self._prs = {summary.pr.key: place for place, summary in enumerate(board.prs)}
        rounds = {run: len(row.runs) for row in board.rows for run in row.runs}
        share = 1 / np.array([rounds[run] for run in board.runs], float)[:, None]
        self._catch, self._false_match, self._repeat, self._true = (
            share * move_size(counts, view.rank_by, move, view.beta, view.micro)
            for move in (_CATCH, _FALSE_MATCH, _REPEAT, _TRUE)
        )
        self._labels_count = bool(self._true.any())
        variance = np.zeros(len(rows))
        sample = random.Random(0).sample(questions, min(len(questions), _SAMPLE))
        for question in sample:
            for agent, wrong, size in self._swings(question, doubts[question.pr_key]):
                variance[agent] += wrong * (1 - wrong) * size**2 * len(questions) / len(sample)
        middles = np.array([((one.low or 0) + (one.high or 0)) / 2 for one in figures])
        close = _closeness(middles, variance)
        places = np.arange(1, len(rows) + 1)
        self._to_any = (close / np.minimum.outer(places, places)).sum(axis=1).tolist()
        names = set(contenders)
        contends = np.array([row.agent in names for row in rows], bool)
        to_first = close[0] * contends if rows else middles
        to_first[:1] = to_first.sum()
        self._to_first = to_first.tolist()

    def of(self, question: QueueQuestion, doubts: LinkDoubts) -> Effect:
        first = others = 0.0
        for agent, wrong, size in self._swings(question, doubts):
            first += wrong * size * self._to_first[agent]
            others += wrong * size * self._to_any[agent]
        if first:
            return FIRST_PLACE, -first
        return (OTHER_RANKS, -others) if others else (NO_RANK, 0.0)

    def _swings(
        self, question: QueueQuestion, doubts: LinkDoubts
    ) -> list[tuple[int, float, float]]:
        """For each finding: its agent's place, the chance of a change, and the size of it."""
        pr, golden = self._prs.get(question.pr_key), question.golden
        if pr is None or not (golden or self._labels_count):
            return []
        within = self._slice
        if (
            within
            and golden
            and within.roles(Outcome(roles.CAUGHT, golden_facets(golden))) == roles.ABSENT
        ):
            return []
        swings = []
        for run, finding in question.members:
            if run not in self._agents:
                continue
            cell = self._runs[run], pr
            if golden:
                wrong, alone = doubts[finding.id, golden.id]
                match = self._false_match if golden.label.valid is False else self._catch
                size = alone * match.item(cell) + (1 - alone) * self._repeat.item(cell)
            else:
                wrong, size = 0.5, self._true.item(cell)
            swings.append((self._agents[run], wrong, size))
        return swings


def _closeness(figures: Floats, variance: Floats) -> Floats:
    """[agent, agent]: the density, at zero, of the gap between two once all is answered.

    It is Cauchy's, whose tails are long, since a judge's errors are not independent.
    """
    spread = np.sqrt(np.add.outer(variance, variance)) + 1e-9
    close: Floats = spread / (spread**2 + np.subtract.outer(figures, figures) ** 2)
    np.fill_diagonal(close, 0)
    return close
