"""What two findings have in common, as numbers. Every measure is the same in either order."""

import math
from typing import NamedTuple

from rbtui.core.records import Finding, comparable
from rbtui.judge.terms import Passage, Reading

Evidence = dict[str, float]


class Overlap(NamedTuple):
    """The passage of each finding that is most like the other, and the terms they share."""

    first: Passage
    second: Passage
    shared: dict[str, float]


def closest_passages(first: Reading, second: Reading) -> Overlap:
    """A long finding may raise several points, so it is judged by its best passage."""
    if (len(first.words), first.sentences) < (len(second.words), second.sentences):
        other, one, shared = closest_passages(second, first)
        return Overlap(one, other, shared)
    one = _closest(first, second.whole)
    other = _closest(second, one)
    return Overlap(one, other, _shared(one, other))


def word_evidence(first: Reading, second: Reading, overlap: Overlap) -> Evidence:
    one, other, shared = overlap
    common = math.fsum(shared.values())
    lower, higher = sorted(math.sqrt(common / (side.mass or 1)) for side in (one, other))
    return {
        "words_lower": lower,
        "words_higher": higher,
        "own_names": math.log1p(min(len(one.names - other.names), len(other.names - one.names))),
        "passages": math.log(len(first.passages) * len(second.passages)),
    }


def line_gap(first: Finding, second: Finding) -> int | None:
    """Lines from one range to the other: 0 if they overlap, None if either has no place."""
    if not (first.file and second.file and comparable(first, second)):
        return None
    if first.start_line is None or second.start_line is None:
        return None
    first_end = max(first.start_line, first.end_line or 0)
    second_end = max(second.start_line, second.end_line or 0)
    return max(0, first.start_line - second_end, second.start_line - first_end)


def _shared(one: Passage, other: Passage) -> dict[str, float]:
    terms = one.weights.keys() & other.weights.keys()
    return {term: one.weights[term] * other.weights[term] for term in terms}


def _closest(reading: Reading, target: Passage) -> Passage:
    if len(reading.passages) == 1:
        return reading.whole
    return max(
        reading.passages,
        key=lambda passage: math.fsum(_shared(passage, target).values()) / math.sqrt(passage.mass),
    )
