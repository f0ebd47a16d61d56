"""How alike two findings read, where no judge is at hand."""

import re
from collections.abc import Iterable

from rbtui.core.records import Finding, comparable


def shared_words(first: str, second: str) -> float:
    """The share of their words that both hold."""
    ones, others = (set(re.findall(r"\w{3,}", text.lower())) for text in (first, second))
    return len(ones & others) / max(len(ones | others), 1)


def most_alike(finding: Finding, choices: Iterable[Finding]) -> Finding:
    """By file, then by words. The first wins a tie."""
    return max(
        choices,
        key=lambda one: (comparable(finding, one), shared_words(finding.message, one.message)),
    )
