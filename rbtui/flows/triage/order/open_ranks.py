"""The ranks that the questions left can still change, whichever way they are answered."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rbtui.core.analysis.minutes import minutes_saved
from rbtui.core.labels import NO_LABEL, Label
from rbtui.core.records import Finding
from rbtui.core.scoring import columns
from rbtui.core.scoring.counts import Counts, OutcomeCounter, PrOutcomes
from rbtui.core.scoring.metrics import Bounds, mean_of_rounds, score_column
from rbtui.core.scoring.resolution import Evidence, LabelSource, Resolver
from rbtui.core.text import counted
from rbtui.flows.scoring.cases import Case
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.triage.queue import REWORDED, QueueQuestion

_ROUNDING = 1e-12


@dataclass(frozen=True, slots=True)
class _LabelsInQuestion(Evidence):
    asked: frozenset[str] = frozenset()

    def label(self, finding: Finding) -> tuple[Label, LabelSource]:
        return (NO_LABEL, "") if finding.id in self.asked else Evidence.label(self, finding)


class _LinksInQuestion(Resolver):
    asked: Mapping[str, Mapping[int, None]]

    def links(self, finding: Finding) -> dict[int, bool | None]:
        links = super().links(finding)
        own = self.asked.get(finding.id)
        return dict(sorted({**links, **own}.items())) if own else links


class OpenRanks(NamedTuple):
    leaders: list[str]  # more than one if they are level
    rivals: list[str]  # that can still reach, pass or fall behind a leader
    any_open: bool  # some rank can change
    choice_open: bool  # it goes by minutes saved, and answers can change who saves the most
    counts: Counts  # the board's, with every question undecided

    @property
    def sentence(self) -> str:
        if self.choice_open and not self.rivals:
            return "The choice is open: labels decide who saves the most time."
        if not self.any_open:
            return "No question left can change a rank."
        if not self.rivals:
            return "No question left can change first place."
        rivals = self.rivals[0] if len(self.rivals) == 1 else counted(len(self.rivals), "rival")
        return f"First place is open: {rivals} could catch {self.leaders[0]}."


class RankBounds:
    """Scores a set as if all that is asked were pending. `outcomes` may run in a thread."""

    def __init__(self) -> None:
        self.counter, self.lock = OutcomeCounter(), threading.Lock()  # hold it to use that

    def outcomes(self, case: Case, asked: Iterable[QueueQuestion]) -> PrOutcomes:
        """Of questions that are each about one finding."""
        index = {entry.finding.id: place for place, entry in enumerate(case.golden)}
        links: dict[str, dict[int, None]] = defaultdict(dict)
        labels, runs = set(), set()
        for question in asked:
            for run, finding in question.members:
                if question.golden:
                    links[finding.id][index[question.golden.id]] = None
                elif question.priority[0] == REWORDED:
                    labels.add(finding.id)
                else:
                    continue  # it is pending as it is
                runs.add(run)
        known = case.evidence
        resolver = _LinksInQuestion(
            case.golden,
            _LabelsInQuestion(
                known.comparisons, known.assessments, known.verdicts, frozenset(labels)
            ),
        )
        resolver.asked = links
        reviews = [
            resolver.resolve(one.review) if run in runs else one
            for run, one in case.resolved.items()
        ]
        with self.lock:
            return self.counter.outcomes_of(reviews)

    def ranks(self, board: Leaderboard, outcomes: Mapping[str, PrOutcomes]) -> OpenRanks | None:
        """None unless two agents are ranked, on PRs whose outcomes are all given."""
        view, column = board.view, board.view.rank_by
        rows, keys = [row for row in board.rows if row.rank], [one.pr.key for one in board.prs]
        if len(rows) < 2 or not keys or not outcomes.keys() >= set(keys):
            return None
        with self.lock:
            counts = self.counter.count([outcomes[key] for key in keys], board.runs, view.slice)
        rounds = score_column(counts, column, view.beta, view.micro)
        membership = board.membership([row.agent for row in rows])
        span = mean_of_rounds(rounds, membership)
        ends = (-span.high, -span.low) if columns.lower_is_better(column) else span[:2]
        worst = np.where(span.surely, ends[0], -np.inf)[0]  # an undefined figure ranks last
        best = np.where(span.possibly, ends[1], -np.inf)[0]
        moves = best > worst + _ROUNDING
        meets = worst[:, None] <= best + _ROUNDING
        swaps = meets & meets.T & (moves[:, None] | moves)
        np.fill_diagonal(swaps, False)
        leads = np.array([row.rank == 1 for row in rows])
        rivals = swaps[leads].any(axis=0)
        return OpenRanks(
            [row.agent for row in rows if row.rank == 1],
            [row.agent for row, rival in zip(rows[1:], rivals[1:], strict=True) if rival],
            bool(swaps.any()),
            board.chosen_by_minutes
            and _highest_is_open(mean_of_rounds(minutes_saved(counts, board.minutes), membership)),
            counts,
        )


def _highest_is_open(span: Bounds) -> bool:
    worst, best = span.low[0], span.high[0]
    reach = best > worst.max() + _ROUNDING
    reach[worst.argmax()] = False
    return bool(reach.any())
