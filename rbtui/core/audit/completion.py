"""An agent's counts as they might be once every question is answered.

A completion answers each open question at random, at a rate that the sample leaves possible for its
stratum. The leaderboard's own formulas then score it, so the spread of many completions is the
interval, and it closes on the exact figure.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rbtui.core.audit import questions as q
from rbtui.core.audit.limits import Limits
from rbtui.core.audit.sample import Indices, Sample, WeightedAnswers
from rbtui.core.audit.strata import STRATA
from rbtui.core.scoring import outcomes as roles
from rbtui.core.scoring.counts import COUNT_NAMES, COUNTED_ROLES, Counts, Floats

# Two more rates follow those of the strata.
VALID_WHEN_UNLINKED = len(STRATA)  # of findings that lose their match
INCONSISTENT = VALID_WHEN_UNLINKED + 1  # of new matches, that go against the finding's own label
_INCONSISTENCY = (0.5, 2.5)
_PRIORS = np.array([stratum.prior for stratum in STRATA])
_GUESSES = np.array([stratum.guess for stratum in STRATA])
IS_VALIDITY = np.array([stratum.kind == "validity" for stratum in STRATA])
_OF_FALSE_GOLDEN = np.array([not stratum.golden_is_true for stratum in STRATA])
_GROUNDED_COUNTS = "golden_tp_count", "golden_covered_count", "matched_tp_count", "matched_fp_count"
_ROLES = (
    roles.MATCHED_TP, roles.MATCHED_FP, roles.NOVEL_TP, roles.NOVEL_FP,
    roles.CAUGHT, roles.MISSED, roles.REVIEW, roles.NOVEL_TP * roles.DUPLICATE,
)  # fmt: skip
_COUNTS_OF_ROLES = np.array(
    [[bool(COUNTED_ROLES.get(name, 0) & role) for role in _ROLES] for name in COUNT_NAMES], float
)
_COUNTS_OF_ROLES[:, -1] -= _COUNTS_OF_ROLES[:, 2]  # a true duplicate is among the novel already

# An open question's case is all that decides what its answer can change.
_CASE_SHAPE = len(STRATA), 2, 2, 3
_CASES = np.indices(_CASE_SHAPE).reshape(len(_CASE_SHAPE), -1).T
_STRATUM, _COUNTED, _DUPLICATE, _LABEL = (_CASES - [0, 0, 0, 1]).T
# What a changed answer adds to: true findings, true duplicates, covered golden findings and matches
# with false ones.
_EFFECTS = (1.0 - 2 * _COUNTED) * np.array(
    [
        np.where(_OF_FALSE_GOLDEN[_STRATUM], -1, 1),
        _DUPLICATE,
        (~IS_VALIDITY & ~_OF_FALSE_GOLDEN)[_STRATUM],
        _OF_FALSE_GOLDEN[_STRATUM],
    ]
)

# Uniform numbers below SIDES for each [question, completion]. Small ones are several times quicker.
SIDES = 1 << 15
Dice: TypeAlias = Callable[[int, int], NDArray[np.uint16]]


class Rates(NamedTuple):
    """The share of yes among each stratum's open questions."""

    estimate: Floats
    possible: Floats  # [completion, stratum]


class Completed(NamedTuple):
    """How many items have each role, as [role, completion and round, PR]."""

    array: Floats

    def counts(self) -> Counts:
        array = np.tensordot(_COUNTS_OF_ROLES, self.array, 1)[:, None]
        return Counts(np.broadcast_to(array, (len(COUNT_NAMES), 2, *array.shape[2:])))

    def pooled(self, weights: Floats) -> "Completed":
        return Completed(self.array @ weights.T)


@dataclass(frozen=True, eq=False)
class AgentReviews:
    """One agent's counts as [round, PR], and where among them each row of its questions lies."""

    counts: Counts
    rows: q.Rows
    round_of_row: Indices
    pr_of_row: Indices
    question_of_row: Indices  # in the sample
    sample: Sample
    limits: Limits = field(default_factory=dict)

    def of_prs(self, prs: Indices) -> "AgentReviews":
        """Its sample stays that of all PRs."""
        column = np.full(self.counts.array.shape[3], -1)
        column[prs] = np.arange(len(prs))
        kept = (column[self.pr_of_row] >= 0).nonzero()[0]
        return AgentReviews(
            self.counts.of_prs(prs.tolist()), self.rows[kept], self.round_of_row[kept],
            column[self.pr_of_row[kept]], self.question_of_row[kept], self.sample,
            {name: ends[..., prs] for name, ends in self.limits.items()},
        )  # fmt: skip

    def rates(self, macro: bool, completions: int, random: np.random.Generator) -> Rates:
        """The estimate is the sample's weighted share alone, so the judge cannot bias it."""
        yes, no, skipped, share = self._macro_tally if macro else self._micro_tally
        answered = yes + no
        estimate = np.where(answered > 0, yes / np.maximum(answered, 1e-300), _GUESSES)
        if (total := answered[IS_VALIDITY].sum()) > 0:
            overall = yes[IS_VALIDITY].sum() / total
            estimate[IS_VALIDITY & (answered == 0) & (_GUESSES == 0.5)] = overall
        # Whoever skips may skip for a reason, so all that was skipped goes one way or the other.
        as_yes = skipped * (np.arange(completions) % 2)[:, None]
        shapes = np.array([_PRIORS[:, 0] + yes + as_yes, _PRIORS[:, 1] + no + skipped - as_yes])
        # The priors move the centre off 0 and 1, but only answers may narrow the spread.
        shapes *= np.maximum(answered + skipped - 0.5, 1) / shapes.sum(axis=0)
        possible = random.beta(*shapes)
        share = share * IS_VALIDITY
        share = share / share.sum() if share.any() else np.eye(len(STRATA))[0]
        inconsistent = random.beta(*_INCONSISTENCY, completions)
        return Rates(
            np.array([*estimate, estimate @ share, 0.0]),
            np.column_stack([possible, possible @ share, inconsistent]),
        )

    @cached_property
    def _micro_tally(self) -> WeightedAnswers:
        return self.sample.tally(np.ones(len(self.rows)))

    @cached_property
    def _macro_tally(self) -> WeightedAnswers:
        """Within the slice, where a PR has fewer findings to share its weight."""
        siblings = np.where(
            IS_VALIDITY[self.rows[:, q.STRATUM]],
            self.counts.high("candidate_count").take(self._cell_of_row),
            self.counts.high("golden_tp_count").take(self._cell_of_row),
        )
        return self.sample.tally(1 / np.maximum(siblings, 1))

    @cached_property
    def open_rows(self) -> Indices:
        """In the order of their cells."""
        rows = np.flatnonzero(self.rows[:, q.ANSWER] == q.OPEN)
        return rows[np.argsort(self._cell_of_row[rows], kind="stable")]

    def expected(self, rates: Floats) -> Completed:
        """For each row of `rates`, with fractions of findings."""
        cases, cells = self._cases, self._cells
        cell_count = self.counts.low("review_count").size
        sizes = np.zeros((cell_count, len(_CASES)))
        np.add.at(sizes.reshape(-1), cells * len(_CASES) + cases, 1.0)
        flips, turns = _chances(rates)
        changes = [sizes @ (effect[:, None] * flips) for effect in _EFFECTS[1:]]
        return self._with_changes(sizes @ (_EFFECTS[0][:, None] * turns), *changes)

    def completed(self, rates: Floats, dice: Dice) -> Completed:
        """One for each row of `rates`. A question has one answer in all its rounds."""
        cases, cell_count = self._cases, self.counts.low("review_count").size
        asked, of_row = np.unique(self.question_of_row[self.open_rows], return_inverse=True)
        thrown = dice(len(asked), len(rates))[of_row]
        # A low throw is yes, so it is a high one that changes what is counted as yes now.
        thrown ^= (_COUNTED[cases] * (SIDES - 1)).astype(np.uint16)[:, None]
        flips, turns = (
            thrown < (chances * SIDES).round().astype(np.uint16)[cases]
            for chances in _chances(rates)
        )

        def summed(happened: NDArray[np.bool_], effect: Floats) -> Floats:
            sums, rows = np.zeros((cell_count, len(rates))), np.flatnonzero(effect[cases])
            filled, starts = np.unique(self._cells[rows], return_index=True)
            signed = happened[rows].view(np.int8) * effect[cases[rows], None].astype(np.int8)
            sums[filled] = np.add.reduceat(signed, starts, dtype=np.int16) if len(rows) else 0
            return sums

        changes = [summed(flips, effect) for effect in _EFFECTS[1:]]
        return self._with_changes(summed(turns, _EFFECTS[0]), *changes)

    def _with_changes(
        self, true: Floats, repeated: Floats, covered: Floats, matched_false: Floats
    ) -> Completed:
        """Each change is [round and PR, completion], to what is surely counted now."""
        rounds, prs = self.counts.array.shape[2:]

        def now(name: str) -> Floats:
            return self.counts.low(name).reshape(rounds * prs, 1)

        def at_most(name: str) -> Floats:
            return self.counts.high(name).reshape(rounds * prs, 1)

        def held(name: str, count: Floats, most: Floats) -> Floats:
            """Within what people's verdicts leave possible, and at most `most`."""
            ends = self.limits.get(name, np.array([0, np.inf])).reshape(2, -1, 1)
            within: Floats = np.minimum(count.clip(*ends), most)
            return within

        findings, golden = now("candidate_count"), now("golden_tp_count")
        useful = now("useful_count") + true - repeated
        true = now("true_count") + true
        # Until the judge has run it may be open which finding claims what a person saw covered.
        claimed = now("golden_covered_count").clip(
            now("matched_tp_count"), at_most("matched_tp_count")
        )
        matched_true = (claimed + covered).clip(0)
        matched_false = (now("matched_fp_count") + matched_false).clip(0)
        if (may_grow := (most := at_most("candidate_count")) > findings).any():
            # A new match brings its finding into the golden one's slice.
            matched_false = held("matched_fp_count", matched_false, most)
            findings = (matched_true + matched_false).clip(findings, most)
            true = np.where(may_grow, true.clip(matched_true, findings - matched_false), true)
        true = held("true_count", true, findings)
        repeated = true - held("useful_count", useful, true)
        caught = np.clip(now("golden_covered_count") + covered, 0, golden)
        novel = held("unmatched_tp_count", true - matched_true, true)
        matched_true = held("matched_tp_count", true - novel, true)
        false = findings - true
        matched_false = held("matched_fp_count", matched_false, false)
        by_role = (
            matched_true, matched_false, true - matched_true, false - matched_false,
            caught, golden - caught, now("review_count"), repeated,
        )  # fmt: skip
        stacked = np.empty((len(_ROLES), true.shape[1], rounds * prs))
        for place, part in zip(stacked, by_role, strict=True):
            place[:] = part.T
        return Completed(stacked.reshape(len(_ROLES), -1, prs))

    @cached_property
    def beyond_questions(self) -> NDArray[np.bool_]:
        """[round, PR]: where something is pending that no question is about, such as a dispute."""

        def vary(*names: str) -> NDArray[np.bool_]:
            varies = [self.counts.low(name) != self.counts.high(name) for name in names]
            return np.asarray(np.any(varies, axis=0))

        # Where it is open which findings are in a slice, no figure that counts them is estimated.
        pending = vary(*_GROUNDED_COUNTS) | vary("true_count", "useful_count") & ~vary(
            "candidate_count"
        )
        pending.put(self._cells, False)
        return pending

    @cached_property
    def _cell_of_row(self) -> Indices:
        cells: Indices = self.round_of_row * self.counts.array.shape[3] + self.pr_of_row
        return cells

    @cached_property
    def _cells(self) -> Indices:
        return self._cell_of_row[self.open_rows]

    @cached_property
    def _cases(self) -> Indices:
        rows = self.rows
        traits = rows[:, q.STRATUM], rows[:, q.COUNTED], rows[:, q.DUPLICATE], rows[:, q.LABEL] + 1
        return np.ravel_multi_index(traits, _CASE_SHAPE)[self.open_rows]


def _chances(rates: Floats) -> tuple[Floats, Floats]:
    """[case, completion]: that the answer is not what counts now, and that a finding's truth turns.

    A lost match leaves a finding to its own label, and a new one mostly bears that label out.
    """
    flips = abs(_COUNTED[:, None] - rates.T[_STRATUM])
    valid = np.where(_LABEL[:, None] == q.OPEN, rates[:, VALID_WHEN_UNLINKED], _LABEL[:, None])
    if_lost = abs(~_OF_FALSE_GOLDEN[_STRATUM, None] - valid)
    turning = np.where(_COUNTED[:, None], if_lost, rates[:, INCONSISTENT])
    return flips, flips * np.where(IS_VALIDITY[_STRATUM, None], 1, turning)
