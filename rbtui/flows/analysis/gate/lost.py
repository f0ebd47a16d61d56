"""Golden findings that a baseline caught in every round, and a candidate does not."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from rbtui.core.labels import severity_order
from rbtui.core.text import counted
from rbtui.flows.analysis.compare import HeadToHead
from rbtui.flows.analysis.set_analysis import Catch, row_of
from rbtui.flows.scoring.case_cache import CaseCache


class Lost(NamedTuple):
    catch: Catch
    pending: bool  # settling what is open may show that it is not lost

    def sentence(self, a: str, b: str) -> str:
        item, rounds = self.catch.item(""), self.catch.rounds[a]
        named = f"[{item.severity or 'unknown severity'}] {item.text} ({item.detail})"
        if self.pending:
            return f"{a} may have lost what {b} caught; judge or triage what is pending: {named}"
        missed = f" in {rounds.count(False)} of {counted(len(rounds), 'round')}"
        return f"{a} misses{missed if len(rounds) > 1 else ''} what {b} always caught: {named}"

    def as_json(self, a: str) -> dict[str, Any]:
        return {**self.catch.as_json(a), "pending": self.pending}


def lost_findings(
    cache: CaseCache, pairing: HeadToHead, severity: str, identical_on: Callable[[str], bool]
) -> Iterator[Lost]:
    """Those of this severity or worse, worst first. An unknown severity may be any.

    `identical_on` tells whether both agents said the same on a PR, and it counts the same.
    """
    for catch in pairing.catches:
        ours, theirs = catch.rounds[pairing.a], catch.rounds[pairing.b]
        own = catch.finding.label.severity
        if all(ours) or False in theirs or (own and severity_order(own) > severity_order(severity)):
            continue
        if False in ours and all(theirs):
            yield Lost(catch, pending=False)
        elif _may_be_lost(cache, pairing, catch) and not identical_on(catch.pr.key):
            yield Lost(catch, pending=True)


def _may_be_lost(cache: CaseCache, pairing: HeadToHead, catch: Catch) -> bool:
    """A catch is also undecided while its golden finding's label is, though the links are known."""
    resolved = cache.case(catch.pr.key).resolved
    ours, theirs = (
        [resolved[run].covered[catch.number - 1] for run in row_of(pairing.board, agent).runs]
        for agent in (pairing.a, pairing.b)
    )
    return not all(ours) and False not in theirs
