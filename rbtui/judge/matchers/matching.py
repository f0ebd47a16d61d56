"""Turns the evidence on a pair into a probability and a reason.

Two regressions answer two questions. Are these one issue, by their texts alone? And are they,
if both are about the same statement? There, far less in common is enough, and the kind of fault
mostly decides. The lines say how much each answer counts.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from rbtui.core.judgments import LEAST_UNSURE, MOST_UNSURE, Comparison
from rbtui.core.records import Finding, digest
from rbtui.core.text import counted
from rbtui.judge.kinds.catalogue import catalogue_fingerprint
from rbtui.judge.kinds.overlap import kind_overlap
from rbtui.judge.kinds.reading import kinds_of
from rbtui.judge.matchers.evidence import (
    LEAST_MASS,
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
_METHOD_VERSION = 2

# The chance that findings so many lines apart are about one statement, with straight lines
# between. No public data has links across lines, so these and the next three are chosen.
_SAME_PLACE = ((0, 1.0), (1, 0.7), (5, 0.4), (8, 0.0))
_ELSEWHERE = -1.25  # added to the log-odds, if the lines say that they are not
_TIGHT_SPAN = 20  # overlapping a longer range than this says less
_BARE_KIND = 0.65  # for a finding with no lines that only names the other's kind, as "XSS"
NEAR_LINES = 5
_UNRELATED = -5.0  # log-odds; texts with less in common than this are all alike
# The more room two texts have had to agree, the more it counts if they do not. Up to so many words:
_SHORT_MASS, _LONG_MASS = 12.0, 60.0
# Reviewers reuse their own wording for one kind of fault at two places, and those are two
# issues. Two reports of one issue are hardly ever this alike.
_ECHO_OVERLAP = 0.85
_ECHO_PROBABILITY = 0.3
_NO_LINK = 0.45  # and still unsure
_SOME_KIND, _SAME_TOPIC, _SURELY_OTHER = 0.05, 0.5, 0.75
_CVE_ID = re.compile(r"(?ai)\bCVE-(\d{4}-\d{4,7})\b")
_TERMS_SHOWN = 5


class Observation(NamedTuple):
    """All that a pair shows, but for its lines. `caveat` says what could not be read."""

    first: FindingTerms
    overlap: Overlap
    evidence: Evidence
    one_language: bool
    kinds: str
    other_advisory: bool
    caveat: str = ""


def method() -> str:
    return digest(_METHOD_VERSION, catalogue_fingerprint())


def observe(
    pair: tuple[Finding, Finding], first: FindingTerms, second: FindingTerms
) -> Observation:
    """`first` and `second` are the terms of the pair's messages."""
    overlap = closest_passages(first, second)
    kinds = kind_overlap(*map(kinds_of, pair))
    shorter, longer = sorted(max(one.passages[0].mass, LEAST_MASS) for one in (first, second))
    evidence = word_evidence(first, second, overlap) | {
        "other_vulnerability": kinds.other_vulnerability,
        "other_kind": kinds.other,
        "same_kind": kinds.same,
        "shorter": math.log(min(shorter, _SHORT_MASS)),
        "longer": math.log(min(longer, _LONG_MASS)),
    }
    ours, theirs = (_advisories(f"{finding.rule} {finding.message}") for finding in pair)
    apart = bool(ours and theirs) and ours.isdisjoint(theirs)
    if first.language == second.language:
        return Observation(first, overlap, evidence, True, kinds.reason, apart)
    caveat = f"one is in {first.language} and one in {second.language}, so little can be compared"
    return Observation(first, overlap, evidence, False, kinds.reason, apart, caveat)


@lru_cache(maxsize=4096)
def _advisories(text: str) -> frozenset[str]:
    """One vulnerability may also have a GHSA id, so only CVE ids can tell two apart."""
    return frozenset(_CVE_ID.findall(text))


def _regression_name(evidence: Evidence) -> str:
    return "fast" if "meaning" in evidence else "words"


@dataclass(frozen=True, slots=True)
class Matcher:
    """Logistic regressions: `fast`, `words` and `names` on the texts, and two for one place."""

    regressions: Mapping[str, Any]

    def compare(self, seen: Observation, distance: Distance | None) -> Comparison:
        probability = self.probability(seen, distance)
        reasons = [
            "they name different CVEs" if seen.other_advisory else seen.kinds,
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
        name, shift = _regression_name(seen.evidence), _ELSEWHERE if distance else 0.0
        probability = probability_of(self._log_odds(name, seen.evidence) + shift)
        if share := _same_place(seen, distance):
            there = self._log_odds(f"{name} at one place", self.at_one_place(seen.evidence))
            probability += share * (probability_of(there) - probability)
        if not seen.one_language:
            # Names and lines are all that carry over, and they are never enough to be sure.
            near = distance is not None and distance.gap <= NEAR_LINES
            floor = LEAST_UNSURE if near or seen.evidence["shared_names"] else 0.0
            by_names = self._log_odds("names", seen.evidence) + (-shift if near else shift)
            probability = max(probability, floor, min(probability_of(by_names), MOST_UNSURE))
        return round(min(probability, _ceiling(seen, distance)), 4)

    def at_one_place(self, evidence: Evidence) -> Evidence:
        """The evidence, with what the texts alone say as one more part of it.

        Two vulnerabilities in one statement share most of their words, so there those say nothing.
        """
        by_text = max(0.0, self._log_odds(_regression_name(evidence), evidence) - _UNRELATED)
        return evidence | {"text": by_text * max(0.0, 1 - 2 * evidence["other_vulnerability"])}

    def _log_odds(self, name: str, evidence: Evidence) -> float:
        regression = self.regressions[name]
        terms = (weight * evidence[key] for key, weight in regression["weights"].items())
        return float(regression["bias"] + sum(terms))


def _same_place(seen: Observation, distance: Distance | None) -> float:
    if distance is None:
        is_bare = min(seen.overlap.first.mass, seen.overlap.second.mass) < LEAST_MASS
        return _BARE_KIND * seen.evidence["same_kind"] if is_bare else 0.0
    for (near, near_chance), (far, far_chance) in pairwise(_SAME_PLACE):
        if near <= distance.gap < far:
            chance = near_chance + (far_chance - near_chance) * (distance.gap - near) / (far - near)
            return chance * math.pow(min(1.0, _TIGHT_SPAN / distance.span), 0.25)
    return 0.0


def _ceiling(seen: Observation, distance: Distance | None) -> float:
    evidence = seen.evidence
    if _is_echo(seen, distance):
        return _ECHO_PROBABILITY
    if seen.other_advisory or (distance and evidence["other_vulnerability"] >= _SURELY_OTHER):
        return _NO_LINK
    if not seen.overlap.shared and evidence["same_kind"] < _SOME_KIND:
        # The lines alone earn no link, or "Bug" on every line would score.
        return MOST_UNSURE if evidence.get("topic", 0.0) >= _SAME_TOPIC else _NO_LINK
    return 1.0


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
