"""Choosing the pairs of findings that are worth a judge's time, when there are too many for all."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from heapq import nsmallest
from itertools import chain, groupby, islice

from rbtui.core.records import Finding, normalise_path
from rbtui.judge.matchers.evidence import gap, line_range
from rbtui.judge.matchers.matching import NEAR_LINES
from rbtui.judge.matchers.terms import read_finding

_PAIRS_PER_PR = 6000  # shared among its findings, so that a smaller PR is searched more closely
_LEAST_PAIRS = 2  # that each finding chooses; others choose it too
_RARE_TERMS = 6  # that a finding is looked up by
_TERM_TRIPLES = 12  # where every term is common, three of them together are still rare
_NEIGHBOURS = 4  # on each side, among the findings that share a key
_SPARE_CHOICES = 6  # since some will be taken already, or not allowed
_SAME_WORDING = 0.75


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
    files = [normalise_path(f.file) if f.file else "" for f in findings]
    lines = [line_range(f) for f in findings]
    order = sorted(range(len(findings)), key=lambda n: (files[n], findings[n].start_line or 0))
    frequency = Counter(term for own in terms for term in own)
    most = max(_LEAST_PAIRS, _PAIRS_PER_PR // len(findings))

    @lru_cache(maxsize=1024)  # neighbours shortlist each other
    def likeness(pair: tuple[int, int]) -> float:
        """Of two findings in one file, or of one with no file and another."""
        one, other = pair
        cosine = len(terms[one] & terms[other]) / math.sqrt(len(terms[one]) * len(terms[other]))
        if not ((ours := lines[one]) and (theirs := lines[other])):
            return cosine
        apart = gap(ours, theirs)
        if apart > NEAR_LINES:  # the matchers take the same wording there for another issue
            return cosine if cosine < _SAME_WORDING else 0.0
        return cosine + 0.2 / (1 + apart)

    pairs: dict[tuple[int, int], None] = {}
    for file, own in groupby(order, files.__getitem__):
        among = list(own) if file else order  # a finding with no file is compared with all
        for index, by_line, by_terms in _neighbours(among, terms, frequency):
            if files[index] == file:
                hits = by_terms.most_common(most + _SPARE_CHOICES)
                shortlist = sorted({*by_line, *(other for other, _ in hits)} - {index})
                choices = [(n, index) if n < index else (index, n) for n in shortlist]
                choices.sort(key=likeness, reverse=True)
                new = (pair for pair in choices if pair not in pairs and allowed(*pair))
                pairs |= dict.fromkeys(islice(new, most))
    return list(pairs)


def _neighbours(
    among: Sequence[int], terms: Sequence[frozenset[str]], frequency: Counter[str]
) -> Iterator[tuple[int, Sequence[int], Counter[int]]]:
    """Each finding, those next to it in `among`, and how often others share its rarest terms."""
    holders: dict[Hashable, list[int]] = defaultdict(list)
    positions = []
    for index in among:
        shared = ((frequency[term], term) for term in terms[index] if frequency[term] > 1)
        rare = [term for _, term in nsmallest(_TERM_TRIPLES + 2, shared)]
        triples = list(zip(rare, rare[1:], rare[2:], strict=False))
        positions.append({key: len(holders[key]) for key in (*rare[:_RARE_TERMS], *triples)})
        for key in (*terms[index], *triples):
            holders[key].append(index)
    for at, (index, own) in enumerate(zip(among, positions, strict=True)):
        sharing = (_around(holders[key], position) for key, position in own.items())
        yield index, _around(among, at), Counter(chain.from_iterable(sharing))


def _around(indices: Sequence[int], at: int) -> Sequence[int]:
    return indices[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS + 1]


def _terms(message: str) -> frozenset[str]:
    return frozenset(read_finding(message).passages[0].weights)
