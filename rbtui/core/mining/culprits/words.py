"""The words of code and of prose, in one form, so that a report can be compared with either."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeAlias

Tokens: TypeAlias = frozenset[str]

_NAME = re.compile(r"[^\W\d]\w+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_a-zA-Z]+")
_PIECE = re.compile(r"\w+|[-+*/%<>=!&|^~?]+|\[")
_ENDING = re.compile(r"(?<=...)(?:ations?|ing|ed|ies|es|(?<!s)s|e|y)$")
_FILLER = re.compile(
    "a|an|and|any|are|as|at|be|been|but|by|can|could|do|does|for|from|has|have|if|in|into|is|it|its"
    "|may|no|not|of|on|or|so|such|than|that|the|then|there|this|to|was|when|which|will|with|would"
)
_LONGEST_LINE = 500


def identifiers(text: str) -> list[str]:
    return _NAME.findall(text)


@lru_cache(maxsize=200_000)
def parts_of(name: str) -> tuple[str, ...]:
    """`maxHeaderSizes` and `MAX_HEADER_SIZE` have the same three parts."""
    parts = (part.lower() for part in _PART.findall(name))
    return tuple(_ENDING.sub("", part) for part in parts if not _FILLER.fullmatch(part))


def words_in(text: str) -> set[str]:
    return {part for name in set(identifiers(text)) for part in parts_of(name) if len(part) > 1}


@lru_cache(maxsize=100_000)
def tokens_in(line: str) -> Tokens:
    """The words, numbers and operators of a line of code."""
    pieces = _PIECE.findall(line[:_LONGEST_LINE])
    return frozenset(part for piece in pieces for part in parts_of(piece) or [piece])


def tokens_of(lines: Iterable[str]) -> Tokens:
    return frozenset[str]().union(*map(tokens_in, lines))


def likeness(one: str, other: str) -> float:
    """From 0 to 1, by the tokens that two lines share."""
    first, second = tokens_in(one), tokens_in(other)
    return 2 * len(first & second) / (len(first) + len(second) or 1)


class Rarity:
    """How much a word tells, by how few of some texts have it."""

    def __init__(self, texts: Iterable[Iterable[str]]) -> None:
        self._counts: Counter[str] = Counter()
        self._texts = 0
        for words in texts:
            self._counts.update(words)
            self._texts += 1

    def __call__(self, word: str) -> float:
        return math.log((self._texts + 2) / (self._counts[word] + 1))

    def total(self, words: Iterable[str]) -> float:
        return math.fsum(map(self, words))
