"""The review time that a reviewer saves a team."""

import math
from dataclasses import astuple, dataclass

import numpy as np

from rbtui.core.errors import RbtuiError
from rbtui.core.scoring.counts import Counts, Floats
from rbtui.core.scoring.metrics import Bounds, per_review

MOST_MINUTES = 10_000


@dataclass(frozen=True, slots=True)
class Minutes:
    """What a true finding saves, what a false one wastes, and what it takes to read one."""

    per_true: float = 10.0
    per_false: float = 5.0
    per_read: float = 2.0  # counts only while a finding is pending: the other two include it

    def __post_init__(self) -> None:
        for value in astuple(self):
            if not (math.isfinite(value) and 0 <= value <= MOST_MINUTES):
                raise RbtuiError(
                    f"A finding cannot count for {value:g} minutes.",
                    f"Give a number from 0 to {MOST_MINUTES:,}.",
                )

    @property
    def per_pending(self) -> float:
        """A finding that nobody has labelled never costs more than a false one."""
        return min(self.per_read, self.per_false)

    def of(self, useful: Floats, false: Floats) -> Floats:
        """A repeat of a true finding brings nothing new. A false one costs time each time."""
        return self.per_true * useful - self.per_false * false


def pending_findings(counts: Counts) -> Floats:
    """[run, PR]: the findings that are not known to be true or to be false."""
    known = counts.low("true_count") + counts.low("false_alarm_count")
    return counts.high("candidate_count") - known


def _ends(counts: Counts, minutes: Minutes) -> tuple[Floats, Floats]:
    return (
        minutes.of(counts.low("useful_count"), counts.high("false_alarm_count")),
        minutes.of(counts.high("useful_count"), counts.low("false_alarm_count")),
    )


def minutes_saved(counts: Counts, minutes: Minutes, weights: Floats | None = None) -> Bounds:
    """For each PR, as [run, weighting]. The range holds every outcome of what is pending."""
    return per_review(counts, *_ends(counts, minutes), weights)


def minutes_saved_so_far(counts: Counts, minutes: Minutes, weights: Floats | None = None) -> Bounds:
    """One figure in that range: a pending finding is neither true nor false, but must be read."""
    known = minutes.of(counts.low("useful_count"), counts.low("false_alarm_count"))
    saved = np.clip(known - minutes.per_pending * pending_findings(counts), *_ends(counts, minutes))
    return per_review(counts, saved, saved, weights)
