"""Sets of possible outcomes by number, so that a slice is applied to all of them at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rbtui.core.scoring.outcomes import ABSENT, REVIEW, Facets, Outcome, PossibleOutcomes, Slice


class OutcomeIndex:
    def __init__(self) -> None:
        self._numbers: dict[PossibleOutcomes, int] = {}
        self._possibilities: list[PossibleOutcomes] = []
        self._facets: dict[Facets | None, int] = {}
        # For each outcome of each set: its set's number, its roles and its facets' number.
        self._outcomes = np.zeros((3, 0), np.intp)
        self._listed = 0
        self._seen_from: dict[Slice, list[int]] = {}

    def __getitem__(self, number: int) -> PossibleOutcomes:
        return self._possibilities[number]

    def number(self, possible: PossibleOutcomes) -> int:
        return self._numbers[possible] if possible in self._numbers else self._add(possible)

    def numbers(self, possibilities: Sequence[PossibleOutcomes]) -> NDArray[np.int32]:
        known = self._numbers.get
        numbers = [
            n if (n := known(possible)) is not None else self._add(possible)
            for possible in possibilities
        ]
        return np.array(numbers, np.int32)

    def possible_roles(self, within: Slice) -> NDArray[np.intp]:
        """`Slice.possible_roles` of every set."""
        possibilities, roles, facets = self._all_outcomes()
        # A slice treats all roles alike, so one of them shows what it does with some facets.
        seen = self._seen_from.setdefault(within, [])
        seen += [within.roles(Outcome(REVIEW, new)) for new in list(self._facets)[len(seen) :]]
        effect = np.array(seen, np.intp)[facets]
        possible = np.zeros(self._listed, np.intp)
        np.bitwise_or.at(
            possible, possibilities, np.where(effect & REVIEW, roles, 0) | effect & ABSENT
        )
        return possible

    def _add(self, possible: PossibleOutcomes) -> int:
        number = self._numbers[possible] = len(self._possibilities)
        self._possibilities.append(possible)
        return number

    def _all_outcomes(self) -> NDArray[np.intp]:
        if new := [
            (number, roles, self._facets.setdefault(facets, len(self._facets)))
            for number, possible in enumerate(self._possibilities[self._listed :], self._listed)
            for roles, facets in possible
        ]:
            self._outcomes = np.hstack([self._outcomes, np.array(new, np.intp).T])
            self._listed = len(self._possibilities)
        return self._outcomes
