"""Distinct fates by number, so that a slice is applied to all of them at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rbtui.core.scoring.outcomes import ABSENT, REVIEW, Facets, Fate, Outcome, Slice


class Fates:
    def __init__(self) -> None:
        self._numbers: dict[Fate, int] = {}
        self._fates: list[Fate] = []
        self._facets: dict[Facets | None, int] = {}
        # For each outcome of each fate: its fate's number, its roles and its facets' number.
        self._outcomes = np.zeros((3, 0), np.intp)
        self._listed = 0
        self._seen_from: dict[Slice, list[int]] = {}

    def __getitem__(self, number: int) -> Fate:
        return self._fates[number]

    def numbers(self, fates: Sequence[Fate]) -> NDArray[np.int32]:
        known = self._numbers.get
        numbers = [n if (n := known(fate)) is not None else self._add(fate) for fate in fates]
        return np.array(numbers, np.int32)

    def possible_roles(self, within: Slice) -> NDArray[np.intp]:
        """`Slice.possible_roles` of every fate."""
        fates, roles, facets = self._all_outcomes()
        # A slice treats all roles alike, so one of them shows what it does with some facets.
        seen = self._seen_from.setdefault(within, [])
        seen += [within.roles(Outcome(REVIEW, new)) for new in list(self._facets)[len(seen) :]]
        effect = np.array(seen, np.intp)[facets]
        possible = np.zeros(self._listed, np.intp)
        np.bitwise_or.at(possible, fates, np.where(effect & REVIEW, roles, 0) | effect & ABSENT)
        return possible

    def _add(self, fate: Fate) -> int:
        number = self._numbers[fate] = len(self._fates)
        self._fates.append(fate)
        return number

    def _all_outcomes(self) -> NDArray[np.intp]:
        if new := [
            (number, roles, self._facets.setdefault(facets, len(self._facets)))
            for number, fate in enumerate(self._fates[self._listed :], self._listed)
            for roles, facets in fate
        ]:
            self._outcomes = np.hstack([self._outcomes, np.array(new, np.intp).T])
            self._listed = len(self._fates)
        return self._outcomes
