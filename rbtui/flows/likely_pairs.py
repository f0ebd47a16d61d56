"""Choosing the pairs of findings that are worth a judge's time, when there are too many for all."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from heapq import nlargest, nsmallest

from rbtui.core.records import Finding, normalise_path
from rbtui.judge.evidence import distance
from rbtui.judge.matching import NEAR_LINES
from rbtui.judge.terms import read_finding

_PAIRS_PER_FINDING = 4
_FURTHER_PAIRS = 2000  # shared among all findings, so that a smaller PR is searched more closely
_RARE_TERMS = 6  # that a finding is looked up by
_TERM_TRIPLES = 12  # where every term is common, three of them together are still rare
_NEIGHBOURS = 4  # on each side, among the findings that share a key
_SHORTLIST = 10
_SAME_WORDING = 0.75
_ANY_FILE = ""
_BY_LINE = ()  # the key that all findings share


def likely_pairs(
    findings: Sequence[Finding], allowed: Callable[[int, int], bool]
) -> list[tuple[int, int]]:
    """A few pairs for each finding: those nearest in words and lines, among the `allowed`.

    The work for one finding does not grow with the number of others.
    """
    by_message = {message: _terms(message) for message in {f.message for f in findings}}
    terms = [
        by_message[f.message] | {f.rule} if f.rule else by_message[f.message] for f in findings
    ]
    files = [normalise_path(f.file) if f.file else _ANY_FILE for f in findings]
    order = sorted(range(len(findings)), key=lambda n: (files[n], findings[n].start_line or 0))
    frequency = Counter(term for own in terms for term in own)
    unplaced = _ANY_FILE in files

    # Each list is in line order. A finding looks around its own position in a few of them.
    lists: dict[Hashable, list[int]] = defaultdict(list)
    positions: dict[int, list[tuple[list[int], int]]] = {}
    for index in order:
        shared = ((frequency[term], term) for term in terms[index] if frequency[term] > 1)
        rare = [term for _, term in nsmallest(_TERM_TRIPLES + 2, shared)]
        triples = list(zip(rare, rare[1:], rare[2:], strict=False))
        searched = (lists[files[index], key] for key in (_BY_LINE, *rare[:_RARE_TERMS], *triples))
        positions[index] = [(others, len(others)) for others in searched]
        for file in {files[index], _ANY_FILE} if unplaced else [files[index]]:
            for key in (_BY_LINE, *terms[index], *triples):
                lists[file, key].append(index)

    def likeness(one: int, other: int) -> float:
        cosine = len(terms[one] & terms[other]) / math.sqrt(len(terms[one]) * len(terms[other]))
        apart = distance(findings[one], findings[other])
        if apart is None:
            return cosine
        if apart.gap > NEAR_LINES:  # the matchers take the same wording there for another issue
            return cosine if cosine < _SAME_WORDING else 0.0
        return cosine + 0.2 / (1 + apart.gap)

    most = _PAIRS_PER_FINDING + _FURTHER_PAIRS // len(findings)
    pairs: dict[tuple[int, int], None] = {}
    for index in order:
        by_line, *by_terms = (
            others[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS + 1]
            for others, at in positions[index]
        )
        hits = Counter(other for others in by_terms for other in others)
        shortlist = {*by_line, *(other for other, _ in hits.most_common(_SHORTLIST))} - {index}
        choices = [(min(index, other), max(index, other)) for other in sorted(shortlist)]
        new = [pair for pair in choices if pair not in pairs and allowed(*pair)]
        pairs |= dict.fromkeys(nlargest(most, new, key=lambda pair: likeness(*pair)))
    return list(pairs)


def _terms(message: str) -> frozenset[str]:
    return frozenset(read_finding(message).passages[0].weights)
