"""Compares two findings by their kinds of fault."""

import math
from typing import NamedTuple

from rbtui.judge.kinds.catalogue import catalogue
from rbtui.judge.kinds.reading import Kinds

_WORTH_SAYING = 0.4


class KindOverlap(NamedTuple):
    """Each number runs from 0 to 1, and is the same in either order.

    A vulnerability is another issue than one of another kind, or than a remark on style. Other
    kinds often describe one bug from two sides, such as "wrong condition" and "null dereference",
    so they are counted apart.
    """

    same: float = 0.0
    other_vulnerability: float = 0.0
    other: float = 0.0
    reason: str = ""


def kind_overlap(first: Kinds, second: Kinds) -> KindOverlap:
    if not first or not second:
        return KindOverlap()
    ours, theirs = max(first, key=first.__getitem__), max(second, key=second.__getitem__)
    share, kind = max((_share(ours, second), ours), (_share(theirs, first), theirs))
    # Cubed, since a kind that the other only mentions in passing says little.
    same = math.sqrt(first[ours] * second[theirs]) * share**3
    other = min(first[ours], second[theirs]) * (1 - share) ** 2
    reason = ""
    if same >= _WORTH_SAYING:
        reason = f"both are about {kind}"
    elif other >= _WORTH_SAYING:
        reason = f"one is about {ours} and one about {theirs}"
    serious = {ours, theirs} - catalogue().styles
    if serious and serious <= catalogue().vulnerabilities:
        return KindOverlap(same, other, 0.0, reason)
    return KindOverlap(same, 0.0, other, reason)


def _share(kind: str, others: Kinds) -> float:
    """How much the kind counts among the others, where their main one counts 1."""
    likeness = catalogue().likeness
    shares = (
        value * (1.0 if other == kind else likeness.get((kind, other), 0.0))
        for other, value in others.items()
    )
    return max(shares) / max(others.values())
