"""Seeded samples of pull requests. An item's draw depends only on the seed and its own name."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rbtui.core.records import digest

# By the changed lines that a PR stays under. Most PRs are tiny, and give a reviewer little to find.
_WEIGHTS = {10: 1, 100: 4, 500: 12, 2000: 12, 10_000: 6}
_WEIGHT_BEYOND = 1
_TEST_SHARE, _TEST_LEAST = 5, 2


class Specimen(NamedTuple):
    name: str
    language: str
    lines: int


def draw(seed: int, name: str, purpose: str = "sample") -> float:
    """Uniform in (0, 1)."""
    return (int(digest(purpose, seed, name)[:13], 16) + 0.5) / 16**13


def sample(population: Sequence[Specimen], count: int, seed: int) -> set[str]:
    """Each language gets its share of the places, and fills them by a draw weighted by size."""
    if len(population) <= count:
        return {specimen.name for specimen in population}
    by_language = defaultdict(list)
    for specimen in population:
        by_language[specimen.language].append(specimen)
    shares = {name: count * len(own) / len(population) for name, own in by_language.items()}
    places = {name: int(share) for name, share in shares.items()}
    by_remainder = sorted(shares, key=lambda name: (places[name] - shares[name], name))
    for name in by_remainder[: count - sum(places.values())]:
        places[name] += 1

    def turn(specimen: Specimen) -> float:
        """An exponential clock: the first to ring are a weighted sample without replacement."""
        weights = (weight for bound, weight in _WEIGHTS.items() if specimen.lines < bound)
        return -math.log(draw(seed, specimen.name)) / next(weights, _WEIGHT_BEYOND)

    return {
        specimen.name
        for name, own in by_language.items()
        for specimen in sorted(own, key=turn)[: places[name]]
    }


def representatives(population: Sequence[Specimen], seed: int) -> set[str]:
    """A fifth, spread evenly over languages and sizes. Empty when that would be too few."""
    count = len(population) // _TEST_SHARE
    if count < _TEST_LEAST:
        return set()
    ordered = sorted(population, key=lambda one: (one.language, one.lines, one.name))
    start = draw(seed, "", "test set")
    return {ordered[int((start + step) * len(ordered) / count)].name for step in range(count)}
