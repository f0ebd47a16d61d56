"""Reads which kinds of fault a finding is about, from its words, its rule and its CWEs."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from rbtui.core.cwe import cwe_entry
from rbtui.core.records import Finding
from rbtui.judge.kinds.catalogue import NAME, SIGN, Cue, catalogue
from rbtui.judge.kinds.cues import FoundCue, find_cues, words_of
from rbtui.judge.matchers.prose import read_sentences

Kinds = Mapping[str, float]  # how surely the finding is about each, from 0 to 1

_SENTENCES, _WORDS = 12, 120  # a finding has said what it is about by then
# A finding names its fault first. What follows from it, or surrounds it, is often of another kind.
_NOT_FIRST, _LATER_SENTENCE, _AFTER_A_NAME, _ASIDE = 0.85, 0.8, 0.5, 0.45
_LEADS_TO_WORDS = """enabling enables allowing allows lead leads leading result resulting results
exposing increasing causing"""
_LEADS_TO = frozenset(_LEADS_TO_WORDS.split())
_OPENS_AN_ASIDE = frozenset({"even", "unlike", "although", "combined"})
_REPEAT = 0.3  # the share that counts of each further cue of one kind
# Tools often give a loose CWE, and a rule's help tells of many things.
_CWE, _FURTHER_CWE, _RULE, _HELP = 0.8, 0.5, 0.7, 0.6
_CWE_ID = re.compile(r"(?ai)\bCWE[- ]?0*(\d{1,4})\b")
_RULE_FOLDERS = re.compile(r"^.*\.(?!v?\d+$)")  # as in Semgrep's ids
# "No XSS here" denies a fault. "No CSRF token here" states one, as what is absent is a defence.
_DENIAL = re.compile(
    r"(?i)\bno (?:[\w-]+ ){1,3}(?:risk|vulnerability|issue|concern)s?\b"
    r"|\bno (?:[\w-]+ ){0,2}(?:injection|xss|ssrf|traversal|overflow|leak|race) here\b"
    r"|\b(?:not (?:vulnerable|susceptible|prone) to|safe from)(?: [\w-]+){1,3}"
)
_MOST_CWES = 8
_LEAST = 0.08


def kinds_of(finding: Finding) -> Kinds:
    return _read(finding.message, finding.rule or "", finding.cwes, finding.rule_help)


@lru_cache(maxsize=4096)
def _read(message: str, rule: str, cwes: tuple[str, ...], rule_help: str) -> Kinds:
    named = (f"CWE-{number}" for number in _CWE_ID.findall(f"{rule} {message}"))
    cwes = tuple(dict.fromkeys([*cwes, *named]))[:_MOST_CWES]
    found = [
        *_in_text(read_sentences(message), 1.0),
        *_in_text([_RULE_FOLDERS.sub("", rule)], _RULE),
        *(_in_help(rule_help) if rule_help else ()),
    ]
    for position, cwe in enumerate(cwes):
        found += _of_cwe(cwe, _FURTHER_CWE if position else _CWE)
    by_kind = defaultdict(list)
    for kind, strength in found:
        by_kind[kind].append(strength)
    return _ranked({kind: _together(*strengths) for kind, strengths in by_kind.items()})


def _together(*strengths: float) -> float:
    return max(strengths) + _REPEAT * (math.fsum(strengths) - max(strengths))


@lru_cache(maxsize=256)
def _in_help(rule_help: str) -> list[tuple[str, float]]:
    return _in_text(read_sentences(rule_help)[:3], _HELP)


def _of_cwe(cwe: str, weight: float) -> list[tuple[str, float]]:
    """One that no kind lists is a kind itself, beside those of its names and its ancestors."""
    if listed := catalogue().by_cwe.get(cwe):
        return [(kind, weight) for kind in listed]
    if not (entry := cwe_entry(cwe)):
        return []
    inherited = [(kind, weight * _NOT_FIRST) for kind in catalogue().kinds_of(cwe)]
    itself = [(cwe, weight)] if entry.parents else []  # a category or a pillar is too broad
    return [*itself, *inherited, *_in_text([entry.name, *entry.other_names], weight)]


def _in_text(sentences: Sequence[str], weight: float) -> list[tuple[str, float]]:
    found: dict[Cue, float] = {}
    for position, sentence in enumerate(sentences[:_SENTENCES]):
        words = words_of(_DENIAL.sub(" ", sentence))[:_WORDS]
        if not (hits := find_cues(words)):
            continue
        so_far = max(found.values(), default=0.0)
        share = _AFTER_A_NAME if so_far >= NAME else _LATER_SENTENCE if position else 1.0
        if position and words[0] in _OPENS_AN_ASIDE:
            share *= _ASIDE
        for cue, stress in _stresses(words, hits, has_cause=so_far >= SIGN):
            found[cue] = max(found.get(cue, 0.0), cue.strength * share * stress)
    return [(cue.kind, strength * weight) for cue, strength in found.items()]


def _stresses(
    words: Sequence[str], hits: Sequence[FoundCue], has_cause: bool
) -> Iterator[tuple[Cue, float]]:
    """In "A, which allows B" the fault is A, and in "allows A but has B" it is B."""
    strong = [min(hit.places) for hit in hits if hit.cue.strength >= SIGN]
    cause = -1 if has_cause else min(strong, default=len(words))
    effect = next((at for at in range(cause + 1, len(words)) if words[at] in _LEADS_TO), len(words))
    but = next((at for at in range(max(strong, default=0)) if words[at] == "but"), -1)
    first = min((at for at in strong if at > but), default=0)
    for cue, places in hits:
        at = min(places)
        stress = _ASIDE if at < but or but < effect < at else 1.0
        yield cue, stress * _NOT_FIRST if at > first + 1 else stress


def _ranked(evidence: dict[str, float]) -> Kinds:
    """A broad kind adds to its part, where one is named too. Weaker kinds fade quickly."""
    for broad in sorted(evidence.keys() & catalogue().parts.keys()):
        part = max(catalogue().parts[broad], key=lambda kind: evidence.get(kind, 0.0))
        if 2 * evidence.get(part, 0.0) >= min(NAME, evidence[broad]):
            evidence[part] = _together(evidence[part], evidence.pop(broad))
    top = max(evidence.values(), default=0.0)
    kinds = {kind: min(1.0, top) * (value / top) ** 2 for kind, value in sorted(evidence.items())}
    return {kind: value for kind, value in kinds.items() if value >= _LEAST}
