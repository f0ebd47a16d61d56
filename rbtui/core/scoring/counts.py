"""Counts for every run and PR at once, fast enough to follow a key press."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rbtui.core.records import RunKey
from rbtui.core.scoring import outcomes as roles
from rbtui.core.scoring.outcomes import Outcome, PossibleOutcomes, Slice
from rbtui.core.scoring.possible_outcomes import OutcomeIndex
from rbtui.core.scoring.resolution import ResolvedReview

Floats: TypeAlias = NDArray[np.float64]


def _findings(role: int) -> int:
    return role | role * roles.DUPLICATE


_MT, _MF = _findings(roles.MATCHED_TP), _findings(roles.MATCHED_FP)
_UT, _UF = _findings(roles.NOVEL_TP), _findings(roles.NOVEL_FP)
_CANDIDATES = _MT | _MF | _UT | _UF

# Each count is the number of items with one of these roles. The first eight are ReviewBench's.
COUNTED_ROLES = {
    "candidate_count": _CANDIDATES,
    "golden_tp_count": roles.CAUGHT | roles.MISSED,
    "golden_covered_count": roles.CAUGHT,
    "matched_count": _MT | _MF,
    "matched_tp_count": _MT,
    "unmatched_count": _UT | _UF,
    "unmatched_tp_count": _UT,
    "unmatched_fp_count": _UF,
    "matched_fp_count": _MF,
    "golden_missed_count": roles.MISSED,
    "true_count": _MT | _UT,
    "false_alarm_count": _MF | _UF,
    "non_hit_count": _CANDIDATES & ~_MT,
    "not_novel_tp_count": _CANDIDATES & ~_UT,
    "issues_found_count": roles.CAUGHT | _UT,
    "issues_known_count": roles.CAUGHT | roles.MISSED | _UT,
    "duplicate_count": _CANDIDATES & ~(roles.DUPLICATE - 1),
    "useful_count": roles.MATCHED_TP | roles.NOVEL_TP,  # true, and no duplicate
    "review_count": roles.REVIEW,
}
COUNT_NAMES = (*COUNTED_ROLES, "pending_count")
_PLACE_OF_COUNT = {name: place for place, name in enumerate(COUNT_NAMES)}
_REVIEW_OUTCOMES: PossibleOutcomes = (Outcome(roles.REVIEW),)


def is_pending(possible: int) -> bool:
    """Whether an item with these possible roles waits for a judge or a person."""
    return bool(possible & roles.UNDECIDED or (possible & _CANDIDATES and possible.bit_count() > 1))


@cache
def _contribution(possible: int) -> Floats:
    """The least and the most that one item adds to each count."""
    open_roles = possible & ~roles.UNDECIDED
    bounds = [(not open_roles & ~role, bool(open_roles & role)) for role in COUNTED_ROLES.values()]
    return np.array([*bounds, (is_pending(possible),) * 2], dtype=np.float64).ravel()


class Counts(NamedTuple):
    """The least and most of each count: an array of [count, bound, run, PR]."""

    array: Floats

    def low(self, name: str) -> Floats:
        return self.array[_PLACE_OF_COUNT[name], 0]  # type: ignore[no-any-return]

    def high(self, name: str) -> Floats:
        return self.array[_PLACE_OF_COUNT[name], 1]  # type: ignore[no-any-return]

    def of_runs(self, indices: Sequence[int]) -> "Counts":
        if list(indices) == list(range(self.array.shape[2])):
            return self
        return Counts(self.array.take(np.array(indices, np.intp), axis=2))

    def of_prs(self, indices: Sequence[int]) -> "Counts":
        return Counts(self.array.take(np.array(indices, np.intp), axis=3))


@dataclass(frozen=True, slots=True, eq=False)
class PrOutcomes:
    """One PR's items: the run and the possible outcomes of each, by number."""

    runs: NDArray[np.int32]
    outcomes: NDArray[np.int32]


class _Items(NamedTuple):
    """The items of some PRs in one row, each with its cell in a table of [run, PR]."""

    prs: Sequence[PrOutcomes]
    runs: Sequence[RunKey]
    cells: NDArray[np.int32]
    outcomes: NDArray[np.int32]


class _Counted(NamedTuple):
    table: tuple[int, tuple[RunKey, ...], Slice]  # its columns and rows, and what is counted
    prs: Sequence[PrOutcomes]
    counts: Counts


class OutcomeCounter:
    """Numbers the distinct sets of outcomes, which are few, and works a slice out on those."""

    def __init__(self) -> None:
        self._runs: dict[RunKey, int] = {}
        self.index = OutcomeIndex()
        self._last_items: _Items | None = None
        self._last_counted: _Counted | None = None

    def outcomes_of(self, reviews: Iterable[ResolvedReview]) -> PrOutcomes:
        runs, sizes, outcomes = [], [], []
        for resolved in reviews:
            outcomes += [
                _REVIEW_OUTCOMES,
                *[f.outcomes for f in resolved.findings],
                *resolved.golden_outcomes,
            ]
            runs.append(self.run_number(resolved.review.run))
            sizes.append(1 + len(resolved.findings) + len(resolved.golden_outcomes))
        return PrOutcomes(np.array(runs, np.int32).repeat(sizes), self.index.numbers(outcomes))

    def run_number(self, run: RunKey) -> int:
        return self._runs.setdefault(run, len(self._runs))

    def run_of(self, number: int) -> RunKey:
        return list(self._runs)[number]

    def count(self, prs: Sequence[PrOutcomes], runs: Sequence[RunKey], within: Slice) -> Counts:
        """A run with no review of a PR has zeros there."""
        if not prs or not self._runs:
            return Counts(np.zeros((len(COUNT_NAMES), 2, len(runs), len(prs))))
        # A verdict changes one PR, and no other needs counting again.
        last, table = self._last_counted, (len(prs), tuple(runs), within)
        if last and last.table == table:
            changed = [place for place, pr in enumerate(prs) if pr is not last.prs[place]]
            counts = Counts(last.counts.array.copy()) if changed else last.counts
            if changed:
                items = self._in_one_row([prs[place] for place in changed], runs)
                counts.array[..., changed] = self._count(items, within).array
        else:
            counts = self._count(self._items(prs, runs), within)
        counts.array.flags.writeable = False  # the next counts start from these
        self._last_counted = _Counted(table, list(prs), counts)
        return counts

    def _count(self, items: _Items, within: Slice) -> Counts:
        runs, prs = len(items.runs), len(items.prs)
        kinds, kind_by_number = np.unique(self.index.possible_roles(within), return_inverse=True)
        cells = (runs + 1) * prs
        bins = (kind_by_number * cells).take(items.outcomes)
        bins += items.cells
        histogram = np.bincount(bins, minlength=len(kinds) * cells).reshape(len(kinds), cells)
        wanted = histogram[:, :-prs].astype(np.float64)
        contributions = np.array([_contribution(kind) for kind in kinds.tolist()])
        return Counts((contributions.T @ wanted).reshape(len(COUNT_NAMES), 2, runs, prs))

    def _items(self, prs: Sequence[PrOutcomes], runs: Sequence[RunKey]) -> _Items:
        """One slice after another is counted over the same PRs."""
        items = self._last_items
        if items is None or (items.prs, items.runs) != (prs, runs):
            items = self._last_items = self._in_one_row(prs, runs)
        return items

    def _in_one_row(self, prs: Sequence[PrOutcomes], runs: Sequence[RunKey]) -> _Items:
        row_of_run = np.full(len(self._runs), len(runs), np.int32)  # a spare row takes the rest
        for row, run in enumerate(runs):
            if run in self._runs:
                row_of_run[self._runs[run]] = row
        cells = (row_of_run * len(prs)).take(np.concatenate([pr.runs for pr in prs]))
        cells += np.arange(len(prs), dtype=np.int32).repeat([len(p.runs) for p in prs])
        return _Items(list(prs), list(runs), cells, np.concatenate([pr.outcomes for pr in prs]))

    def golden_roles(
        self, prs: Sequence[PrOutcomes], runs: Sequence[RunKey], within: Slice, sizes: Sequence[int]
    ) -> NDArray[np.intp]:
        """[run, golden finding]: its possible roles, or 0 where the run has no review.

        `sizes` is each PR's number of golden findings, which are the last items of each review.
        """
        table = np.zeros((len(runs) + 1, sum(sizes)), np.intp)
        if any(len(pr.runs) for pr in prs):
            items, size_of = self._items(prs, runs), np.array(sizes, np.intp)
            (starts,) = np.nonzero(items.outcomes == self.index.numbers([_REVIEW_OUTCOMES]))
            row, pr = np.divmod(items.cells[starts], len(prs))
            size = size_of[pr]
            # Counted back from the end of its review, and of its PR's columns.
            back = np.arange(size.sum()) - size.cumsum().repeat(size)
            item = np.append(starts[1:], len(items.outcomes)).repeat(size) + back
            possible = self.index.possible_roles(within)[items.outcomes[item]]
            table[row.repeat(size), size_of.cumsum()[pr].repeat(size) + back] = possible
        return table[:-1]

    def count_golden(
        self, prs: Sequence[PrOutcomes], runs: Sequence[RunKey]
    ) -> tuple[list[tuple[str, str]], Counts]:
        """Golden findings of these runs and PRs, pooled by (category, severity), not by PR."""
        wanted = np.zeros(len(self._runs), dtype=bool)
        wanted[[self._runs[run] for run in runs if run in self._runs]] = True
        none = np.zeros(0, np.int32)
        chosen = wanted.take(np.concatenate([none, *(pr.runs for pr in prs)]))
        times = np.bincount(np.concatenate([none, *(pr.outcomes for pr in prs)])[chosen])
        tally: Counter[tuple[tuple[str, str], int]] = Counter()
        for number, count in zip(
            times.nonzero()[0].tolist(), times[times > 0].tolist(), strict=True
        ):
            possible, facets = self.index[number][0]
            if facets and possible & (roles.CAUGHT | roles.MISSED):
                tally[(facets.category, facets.severity), possible] += count
        kinds = sorted({kind for kind, _ in tally})
        counts = np.zeros((len(kinds), len(COUNT_NAMES) * 2))
        for (kind, possible), count in tally.items():
            counts[kinds.index(kind)] += count * _contribution(possible)
        return kinds, Counts(counts.T.reshape(len(COUNT_NAMES), 2, 1, len(kinds)))


def count_reviews(reviews: Sequence[ResolvedReview], within: Slice) -> Counts:
    """The counts of one run, given its review of each PR."""
    counter = OutcomeCounter()
    prs = [counter.outcomes_of([review]) for review in reviews]
    return counter.count(prs, [review.review.run for review in reviews[:1]], within)
