"""Turns the evidence on a pair into a probability and a reason."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from rbtui.core.judgments import UNSURE_BAND, Comparison
from rbtui.core.text import counted
from rbtui.judge.matchers.evidence import (
    Distance,
    Evidence,
    Overlap,
    closest_passages,
    word_evidence,
)
from rbtui.judge.matchers.terms import FindingTerms
from rbtui.judge.odds import probability_of

LINK_THRESHOLD = 0.5
# Part of each fingerprint. Raise it with any change to how findings are read or compared.
METHOD_VERSION = 1

# What a gap of so many lines adds to the log-odds, with straight lines between. No public data
# has both lines and links, so these are chosen; docs/measured/matcher.md shows their effect.
GAP_SHIFTS = ((0, 2.0), (2, 0.5), (6, -1.25))
NEAR_LINES = 5
_TIGHT_SPAN = 20  # overlapping a longer range than this says less
# Reviewers reuse their own wording for one kind of fault at two places, and those are two
# issues. Two reports of one issue are hardly ever this alike.
_ECHO_OVERLAP = 0.85
_ECHO_PROBABILITY = 0.3
_TERMS_SHOWN = 5


class Observation(NamedTuple):
    """All that the texts of a pair show. `caveat` says what could not be read."""

    first: FindingTerms
    overlap: Overlap
    evidence: Evidence
    one_language: bool
    caveat: str = ""


def observe(first: FindingTerms, second: FindingTerms) -> Observation:
    overlap = closest_passages(first, second)
    evidence = word_evidence(first, second, overlap)
    if first.language == second.language:
        return Observation(first, overlap, evidence, True)
    caveat = f"one is in {first.language} and one in {second.language}, so little can be compared"
    return Observation(first, overlap, evidence, False, caveat)


@dataclass(frozen=True, slots=True)
class Matcher:
    """Logistic regressions named `fast`, `words` and `names`; the richest that applies decides."""

    regressions: Mapping[str, Any]

    def compare(self, seen: Observation, distance: Distance | None) -> Comparison:
        probability = self.probability(seen, distance)
        reasons = [
            _describe_terms(seen),
            _describe_distance(distance),
            "the same wording at two places is usually two issues"
            if _is_echo(seen, distance)
            else "",
            seen.caveat,
        ]
        reason = "; ".join(filter(None, reasons))
        return Comparison(
            probability >= LINK_THRESHOLD, probability, f"{reason[0].upper()}{reason[1:]}."
        )

    def probability(self, seen: Observation, distance: Distance | None) -> float:
        shift = _shift(distance)
        richest = "fast" if "meaning" in seen.evidence else "words"
        probability = self._predict(richest, seen.evidence, shift)
        if not seen.one_language:
            # Names and lines are all that carry over, and they are never enough to be sure.
            low, high = UNSURE_BAND[0] + 0.01, UNSURE_BAND[1] - 0.01
            near = distance is not None and distance.gap <= NEAR_LINES
            floor = low if near or seen.evidence["shared_names"] else 0.0
            by_names = self._predict("names", seen.evidence, shift)
            probability = max(probability, floor, min(by_names, high))
        if _is_echo(seen, distance):
            probability = min(probability, _ECHO_PROBABILITY)
        return round(probability, 4)

    def _predict(self, name: str, evidence: Evidence, shift: float) -> float:
        regression = self.regressions[name]
        terms = (weight * evidence[key] for key, weight in regression["weights"].items())
        return probability_of(regression["bias"] + sum(terms) + shift)


def _shift(distance: Distance | None) -> float:
    if distance is None:
        return 0.0
    shift = GAP_SHIFTS[-1][1]
    for (near, near_shift), (far, far_shift) in pairwise(GAP_SHIFTS):
        if near <= distance.gap < far:
            shift = near_shift + (far_shift - near_shift) * (distance.gap - near) / (far - near)
    return min(shift, shift * min(1.0, _TIGHT_SPAN / distance.span))


def _is_echo(seen: Observation, distance: Distance | None) -> bool:
    far = distance is not None and distance.gap > NEAR_LINES
    return far and seen.evidence["sameness"] >= _ECHO_OVERLAP


def _describe_terms(seen: Observation) -> str:
    """The weightiest shared terms, as the first finding spells them."""
    shared, spellings = seen.overlap.shared, seen.first.spellings
    terms = sorted(shared.keys() & spellings.keys(), key=lambda t: (-shared[t], -len(t), t))
    if not terms:
        return "only parts of names in common" if shared else "no words in common"
    shown = ", ".join(spellings[term][:40] for term in terms[:_TERMS_SHOWN])
    more = len(terms) - _TERMS_SHOWN
    return f"in common: {shown} and {more} more" if more > 0 else f"in common: {shown}"


def _describe_distance(distance: Distance | None) -> str:
    if distance is None:
        return ""
    return f"{counted(distance.gap, 'line')} apart" if distance.gap else "on the same lines"
