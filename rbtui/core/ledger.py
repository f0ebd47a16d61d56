"""Counts for every run and PR at once, fast enough to follow a key press."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rbtui.core import outcomes as roles
from rbtui.core.outcomes import Fate, Outcome, Slice
from rbtui.core.records import RunKey
from rbtui.core.resolution import ResolvedReview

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
    "review_count": roles.REVIEW,
}
COUNT_NAMES = (*COUNTED_ROLES, "pending_count")
_REVIEW_FATE: Fate = (Outcome(roles.REVIEW),)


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
    """The least and most of each count: an array of [run, PR, count, bound]."""

    array: Floats

    def low(self, name: str) -> Floats:
        return self.array[..., COUNT_NAMES.index(name), 0]

    def high(self, name: str) -> Floats:
        return self.array[..., COUNT_NAMES.index(name), 1]

    def of_runs(self, indices: Sequence[int]) -> "Counts":
        return Counts(self.array[list(indices)])

    def of_prs(self, indices: Sequence[int]) -> "Counts":
        return Counts(self.array[:, list(indices)])


class Page(NamedTuple):
    """One PR's items: the run and the fate of each, as numbers given by a ledger."""

    runs: NDArray[np.int32]
    fates: NDArray[np.int32]


class Ledger:
    """Numbers the distinct fates, which are few, so that a slice is worked out on those."""

    def __init__(self) -> None:
        self._runs: dict[RunKey, int] = {}
        self._fates: dict[Fate, int] = {}
        self._roles_in_slice: dict[Slice, list[int]] = {}

    def page(self, reviews: Iterable[ResolvedReview]) -> Page:
        runs: list[int] = []
        fates: list[int] = []
        for resolved in reviews:
            items = (_REVIEW_FATE, *(f.fate for f in resolved.findings), *resolved.golden_fates)
            runs += [self._runs.setdefault(resolved.review.run, len(self._runs))] * len(items)
            fates += [self._fates.setdefault(fate, len(self._fates)) for fate in items]
        return Page(np.array(runs, dtype=np.int32), np.array(fates, dtype=np.int32))

    def count(self, pages: Sequence[Page], runs: Sequence[RunKey], within: Slice) -> Counts:
        """A run with no review of a PR has zeros there."""
        shape = (len(runs), len(pages), len(COUNT_NAMES), 2)
        if not pages or not self._fates:
            return Counts(np.zeros(shape))
        possible = self._roles_in_slice.setdefault(within, [])
        possible += map(within.possible_roles, list(self._fates)[len(possible) :])
        kinds, kind_of_fate = np.unique(possible, return_inverse=True)

        row_of_run = np.full(len(self._runs), len(runs))  # a spare row takes unwanted runs
        for row, run in enumerate(runs):
            if run in self._runs:
                row_of_run[self._runs[run]] = row
        rows = row_of_run[np.concatenate([page.runs for page in pages])]
        columns = np.repeat(np.arange(len(pages)), [len(page.runs) for page in pages])
        item_kinds = kind_of_fate[np.concatenate([page.fates for page in pages])]
        cells = len(runs) * len(pages)
        histogram = np.bincount(
            (rows * len(pages) + columns) * len(kinds) + item_kinds, minlength=cells * len(kinds)
        )[: cells * len(kinds)]
        contributions = np.array([_contribution(int(kind)) for kind in kinds])
        return Counts((histogram.reshape(cells, len(kinds)) @ contributions).reshape(shape))

    def count_golden(
        self, pages: Sequence[Page], runs: Sequence[RunKey]
    ) -> tuple[list[tuple[str, str]], Counts]:
        """Golden findings of these runs and pages, pooled by (category, severity), not by PR."""
        wanted = np.zeros(len(self._runs), dtype=bool)
        wanted[[self._runs[run] for run in runs if run in self._runs]] = True
        items = [np.zeros(0, np.int32), *(page.fates[wanted[page.runs]] for page in pages)]
        times, fates = np.bincount(np.concatenate(items)), list(self._fates)
        tally: Counter[tuple[tuple[str, str], int]] = Counter()
        for fate, count in zip(times.nonzero()[0].tolist(), times[times > 0].tolist(), strict=True):
            possible, facets = fates[fate][0]
            if facets and possible & (roles.CAUGHT | roles.MISSED):
                tally[(facets.category, facets.severity), possible] += count
        kinds = sorted({kind for kind, _ in tally})
        counts = np.zeros((len(kinds), len(COUNT_NAMES) * 2))
        for (kind, possible), count in tally.items():
            counts[kinds.index(kind)] += count * _contribution(possible)
        return kinds, Counts(counts.reshape(1, len(kinds), len(COUNT_NAMES), 2))


def count_reviews(reviews: Sequence[ResolvedReview], within: Slice) -> Counts:
    """The counts of one run, given its review of each PR."""
    ledger = Ledger()
    pages = [ledger.page([review]) for review in reviews]
    return ledger.count(pages, [review.review.run for review in reviews[:1]], within)
