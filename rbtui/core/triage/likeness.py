"""How alike two findings read, where no judge is at hand."""

import re
from collections.abc import Iterable
from functools import lru_cache

from rbtui.core.records import Finding, comparable

SIMILAR_WORDS = 0.3  # the share from which two findings on the same lines may be one


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w{3,}", text.lower()))


def shared_words(first: str, second: str) -> float:
    """The share of their words that both hold."""
    ones, others = _words(first), _words(second)
    shared = len(ones & others)
    return shared / max(len(ones) + len(others) - shared, 1)


def most_alike(finding: Finding, choices: Iterable[Finding]) -> Finding:
    """By file, then by words. The first wins a tie."""
    return max(
        choices,
        key=lambda one: (comparable(finding, one), shared_words(finding.message, one.message)),
    )
