"""Turns the evidence on a pair into a probability and a reason."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

from rbtui.core.judgments import Comparison
from rbtui.core.text import counted
from rbtui.judge.evidence import Evidence, Overlap
from rbtui.judge.terms import Reading

LINK_THRESHOLD = 0.5
_TERMS_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Matcher:
    """A logistic regression on the text, shifted by the distance between the findings."""

    bias: float
    weights: Mapping[str, float]
    shifts: tuple[tuple[int, float], ...]  # log-odds at some line gaps; straight lines between

    @classmethod
    def from_fitted(cls, fitted: Mapping[str, Any]) -> Self:
        return cls(fitted["bias"], fitted["weights"], tuple(map(tuple, fitted["shifts"])))

    def probability(self, evidence: Evidence, gap: int | None) -> float:
        text = self.bias + sum(weight * evidence[name] for name, weight in self.weights.items())
        return 1 / (1 + math.exp(-text - self._shift(gap)))

    def _shift(self, gap: int | None) -> float:
        if gap is None:
            return 0.0
        for (near, near_shift), (far, far_shift) in pairwise(self.shifts):
            if gap < far:
                return near_shift + (far_shift - near_shift) * (gap - near) / (far - near)
        return self.shifts[-1][1]


def verdict(probability: float, *reasons: str) -> Comparison:
    # Rounding hides the last bits, in which processors differ.
    probability = round(probability, 4)
    reason = "; ".join(filter(None, reasons))
    return Comparison(
        probability >= LINK_THRESHOLD, probability, f"{reason[:1].upper()}{reason[1:]}."
    )


def describe_terms(first: Reading, overlap: Overlap) -> str:
    """The weightiest shared terms, as the first finding spells them."""
    shared, spellings = overlap.shared, first.spellings
    terms = sorted(shared.keys() & spellings.keys(), key=lambda t: (-shared[t], -len(t), t))
    if not terms:
        return "only parts of names in common" if shared else "no words in common"
    shown = ", ".join(spellings[term][:40] for term in terms[:_TERMS_SHOWN])
    more = len(terms) - _TERMS_SHOWN
    return f"both say {shown} and {more} more" if more > 0 else f"both say {shown}"


def describe_gap(gap: int | None) -> str:
    if gap is None:
        return ""
    return f"{counted(gap, 'line')} apart" if gap else "on the same lines"
