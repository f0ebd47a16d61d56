"""Reads a finding as weighted terms.

Names say where a fault is and plain words say what it is. Two issues in one function share
their names, so a name counts once, and the words inside it count for little.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from rbtui.judge.matchers.languages import ENGLISH, SMALL_WORDS, language_of
from rbtui.judge.matchers.prose import read_sentences

# Scripts written without spaces are read two characters at a time.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_VOWEL_SIGNS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
_WORD = re.compile(
    rf"(?=([{_UNSPACED}]{{2}})).|(?<![{_UNSPACED}])[{_UNSPACED}]"
    rf"|(?:[^\W{_UNSPACED}]|[{_VOWEL_SIGNS}])+"
)
_NAME_PART = re.compile(r"[A-Z]+s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ENDING = re.compile(r"(?<=...)(?:ations?|ingly|ings?|ies|ied|edly|ed|es|ly|(?<!s)s|e|y)$")
_STEM_LENGTH = 6
_NAME_MARK = "#"
NAME_WEIGHT = 0.8
_PART_WEIGHT = 0.4
_LONG_WORDS = 30
_PASSAGE_WORDS = 12
# What reviewers say of any fault.
_FILLER_WORDS = """potential potentially possible possibly likely issue issues cause causes causing
caused lead leads leading suggest suggested recommend recommended ensure need needs code method
function line lines currently appears seems bug problem fix note"""
_FILLER = frozenset(_FILLER_WORDS.split())
# Each line is one idea, as different programming languages and reviewers put it.
_SYNONYMS = """null nil none undefined nullptr npe
wrong incorrect incorrectly wrongly
missing lacks lack absent omits omitted without
raise raises raised throw throws thrown throwing
parameter parameters param params argument arguments arg args
typo misspelled spelling misspelling
concurrent concurrently parallel simultaneously
delete deleted deletes remove removed removes removal
check checks checking checked validate validates validation validating verify guard
crash crashes panic panics
docstring javadoc jsdoc documentation docs doc
call calls called calling invoke invoked invokes
unused dead
lock mutex
duplicate duplicated redundant
dict dictionary map"""
_USUAL_WORD = {word: line.split()[0] for line in _SYNONYMS.split("\n") for word in line.split()}


class Word(NamedTuple):
    """A word that carries meaning, and its place in the prose."""

    term: str
    start: int
    end: int
    parts: tuple[str, ...] = ()  # of a name such as `getUser`


@dataclass(frozen=True, slots=True)
class Passage:
    """A run of a finding's words, from `first` up to `stop`."""

    first: int
    stop: int
    weights: dict[str, float]
    mass: float  # the sum of the squared weights
    names: frozenset[str]


@dataclass(frozen=True, slots=True)
class FindingTerms:
    sentences: tuple[str, ...]
    language: str
    words: tuple[Word, ...]
    passages: tuple[Passage, ...]  # the whole, then overlapping parts if it is long
    spellings: dict[str, str]


def read_finding(message: str) -> FindingTerms:
    sentences = read_sentences(message)
    text = " ".join(sentences)
    found = [(match[1] or match[0], match.start()) for match in _WORD.finditer(text)]
    language = language_of([written.lower() for written, _ in found])
    small = SMALL_WORDS.get(language, SMALL_WORDS[ENGLISH]) | _FILLER
    meaningful = [item for item in found if item[0].lower() not in small] or found or [(text, 0)]
    words = []
    spellings: dict[str, str] = {}
    for written, start in meaningful:
        term, parts = _term(written)
        words.append(Word(term, start, start + len(written), parts))
        spellings.setdefault(term, written)
    passages = [_passage(words, 0, len(words))]
    if len(words) > _LONG_WORDS:
        passages += [_passage(words, *span) for span in _passage_spans(sentences, words)]
    return FindingTerms(sentences, language, tuple(words), tuple(passages), spellings)


@lru_cache(maxsize=256)
def repetition_weight(count: int) -> float:
    return math.sqrt(1 + math.log(count))


@lru_cache(maxsize=65536)
def _term(written: str) -> tuple[str, tuple[str, ...]]:
    """`user_id`, `userId` and `UserID` are one name."""
    if not written.isascii():
        return written.casefold()[:_STEM_LENGTH], ()
    parts = [part.lower() for part in _NAME_PART.findall(written)] or [written]
    if len(parts) == 1:
        return _stem(parts[0]), ()
    return _NAME_MARK + "".join(parts), tuple(map(_stem, parts))


def _stem(word: str) -> str:
    return _ENDING.sub("", _USUAL_WORD.get(word, word))[:_STEM_LENGTH]


def _passage(words: Sequence[Word], first: int, stop: int) -> Passage:
    words = words[first:stop]
    kinds = {word.term: NAME_WEIGHT if word.parts else 1.0 for word in words}
    counts = Counter([word.term for word in words] + [p for word in words for p in word.parts])
    weights = {
        term: kinds.get(term, _PART_WEIGHT) * repetition_weight(count)
        for term, count in counts.items()
    }
    mass = sum(weight * weight for weight in weights.values())
    return Passage(first, stop, weights, mass, frozenset(w.term for w in words if w.parts))


def _passage_spans(sentences: Sequence[str], words: Sequence[Word]) -> list[tuple[int, int]]:
    """From each sentence on, as many sentences as it takes to say one thing."""
    edges, offset, index = [0], 0, 0
    for sentence in sentences:
        offset += len(sentence) + 1
        while index < len(words) and words[index].start < offset:
            index += 1
            if index - edges[-1] >= _LONG_WORDS:  # a sentence that never ends
                edges.append(index)
        if index > edges[-1]:
            edges.append(index)
    spans = []
    for position, first in enumerate(edges):
        ahead = edges[position : position + _PASSAGE_WORDS + 1]
        stop = next((edge for edge in ahead if edge - first >= _PASSAGE_WORDS), None)
        spans.append((first, stop or len(words)))
        if spans[-1][1] == len(words):
            break
    # The last one reaches back, so that a short closing remark never stands alone.
    spans[-1] = (min(spans[-1][0], len(words) - _PASSAGE_WORDS), len(words))
    return spans
