"""Keeps a finding's author from whoever judges it, model or person."""

import re
from collections.abc import Iterable

from rbtui.core.labels import CATEGORIES, SEVERITIES
from rbtui.core.records import Finding

STAND_IN = "[reviewer]"
# Reviewers get named after what they look for. Hiding such a word would change the finding.
_ORDINARY_WORDS = frozenset(
    (*CATEGORIES, *SEVERITIES, "agent", "base", "bug", "code", "default", "error", "human", "lint")
) | {"model", "new", "old", "review", "reviewer", "sample", "style", "test", "tests", "tool"}
# Code, and a lower-case word where no name would stand, as in "be careful".
_NOT_A_NAME = r"```.*?```|`[^`\n]*`|\b(?:an?|the|be|is|are|too|more) (?-i:[a-z]+)(?![\w@-])"


def blinded(finding: Finding, agents: Iterable[str] = ()) -> Finding:
    """What a finding says and where, without its producer's or these agents' names."""
    return Finding(
        _without_names(finding.message, (finding.producer, *agents)),
        finding.file,
        finding.start_line,
        finding.end_line,
        id=finding.id,
    )


def _without_names(text: str, authors: Iterable[str]) -> str:
    names = {name.lower() for author in authors for name in (author, *re.split("[@:]", author))}
    hidden = sorted(
        (name for name in names - _ORDINARY_WORDS if len(name.strip()) > 2), key=len, reverse=True
    )
    if not hidden:
        return text
    pattern = rf"({_NOT_A_NAME})|(?<!\w)(?:{'|'.join(map(re.escape, hidden))})(?!\w)"
    return re.sub(pattern, lambda found: found[1] or STAND_IN, text, flags=re.I | re.DOTALL)
