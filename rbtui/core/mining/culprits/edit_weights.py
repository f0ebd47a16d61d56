"""Which of a fix's edits is about the fault, and which only serve that one."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rbtui.core.mining.culprits.words import Rarity, Tokens, tokens_of, words_in

_CLOSE = 4  # lines
_DECLARATIONS = (".h", ".hpp", ".hh", ".pxd", ".pyi", ".d.ts")
_CONDITION = re.compile(r"\b(?:if|elif|elsif|unless|while|case|assert|except|catch)\b|&&|\|\|")
_REFUSAL = re.compile(r"\b(?:raise|throw|return|goto|break|continue|panic|abort|fail\w*)\b")
# A parameter, a field or an argument on its own line, or a value that is only stored.
_HANDED_ON = re.compile(
    r"\s*(?:[\w.>-]+(?:: [^=(]+)?(?: ?[=:] ?[\w.>\"'-]+)?[,;]?|[\w *]+[ *]\w+(?: = \w+)?(?:[,;]|\))"
    r"|[\w.]+: .*,|\) ->.*|[\w\s]*\b(?:def|func|function|fn) .*|\W*)\s*"
)


class Edited(NamedTuple):
    """One edit of a fix. `old` is what it replaces, or else what stands around it."""

    path: str
    line: int
    function: str
    old: Sequence[str]
    added: Sequence[str]
    inserted: bool
    weight: float  # by its size alone

    @property
    def difference(self) -> Tokens:
        return tokens_of(() if self.inserted else self.old) ^ tokens_of(self.added)


def edit_weights(edits: Sequence[Edited], subject: str, report: str) -> list[float]:
    """`subject` and `report` say what was wrong, in a line and at length."""
    texts = [words_in("\n".join((*edit.old, *edit.added))) for edit in edits]
    places = [words_in(f"{edit.path.rpartition('/')[2]} {edit.function}") for edit in edits]
    rarity = Rarity(own | place for own, place in zip(texts, places, strict=True))
    headline = words_in(subject) | words_in(report.partition("\n")[0])
    said = headline | words_in(report)

    def relevance(words: set[str]) -> float:
        return rarity.total(words & said) + rarity.total(words & headline)

    about = [
        relevance(own) / (1 + len(own) / 40) + relevance(place)
        for own, place in zip(texts, places, strict=True)
    ]
    repeats, most = Counter(edit.difference for edit in edits), max(about, default=0) + 1
    # A statement that the fix moves was wrong where it stood.
    removed = {edit.difference for edit in edits if not edit.added}
    weights = [
        edit.weight
        * _kind(edit)
        * (0.3 if edit.inserted and edit.difference in removed else 1)
        * (1 + 3 * own / most)
        / math.sqrt(repeats[edit.difference])
        for edit, own in zip(edits, about, strict=True)
    ]
    # Edits that lie together are mostly one repair.
    beside = [0.0] * len(edits)
    for one, other in pairwise(sorted(range(len(edits)), key=lambda index: edits[index][:2])):
        if edits[one].path == edits[other].path and edits[other].line - edits[one].line <= _CLOSE:
            beside[one] += weights[other]
            beside[other] += weights[one]
    return [own + 0.25 * min(near, own) for own, near in zip(weights, beside, strict=True)]


def _kind(edit: Edited) -> float:
    changed = "\n".join((*edit.added, *(() if edit.inserted else edit.old)))
    weight = 0.4 if edit.path.endswith(_DECLARATIONS) else 1
    if _CONDITION.search(changed):
        return weight * (2 if _REFUSAL.search("\n".join(edit.added)) else 1.5)
    if all(map(_HANDED_ON.fullmatch, (line[:200] for line in changed.split("\n")))):
        return weight * 0.4
    return weight
