"""Finds the catalogue's cues in a sentence."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from rbtui.judge.kinds.catalogue import Cue, Run, catalogue

_REACH, _REACH_AFTER = 6, 2  # the most words between runs joined by `+`, and by `>`
_TOKEN = re.compile(r"[A-Za-z0-9]+")
_WORD = re.compile(r"[A-Z]+\d*s?(?![a-z])|[A-Z]?[a-z]+\d*|\d\w*")
_PARENT_FOLDER = re.compile(r"(?<![.\w])\.\.(?![.\w])")
_BRITISH = re.compile(r"(?<=...)is(?=e$|e[dsr]$|ing$|ation)")


class FoundCue(NamedTuple):
    cue: Cue
    places: frozenset[int]  # of its words


class _Index(NamedTuple):
    runs: Mapping[str, list[Run]]  # by each form of the first word
    cues: Mapping[Run, list[Cue]]  # by the first run
    forms: frozenset[str]


def words_of(sentence: str) -> list[str]:
    """Names are split, so that `innerHTML` and `py/sql-injection` read as words."""
    tokens = _TOKEN.findall(_PARENT_FOLDER.sub(" dotdot ", sentence))
    return [word for token in tokens for word in _split(token)]


@lru_cache(maxsize=65536)
def _split(token: str) -> tuple[str, ...]:
    """`XPath` and `ReDoS` stay whole."""
    if token.lower() in _index().forms:
        return (token.lower(),)
    return tuple(word.lower() for word in _WORD.findall(token))


def find_cues(words: Sequence[str]) -> list[FoundCue]:
    """A cue within a longer one is left out: "memory leak" says nothing of leaked data."""
    starts, cues = _find_runs(words), _index().cues
    hits = [
        FoundCue(cue, places)
        for run in starts
        for cue in cues.get(run, ())
        if all(other in starts for other in cue.runs[1:])
        for start in starts[run]
        if (places := _places(cue, start, starts))
    ]
    return [hit for hit in hits if not any(_contains(other, hit) for other in hits)]


def _contains(outer: FoundCue, inner: FoundCue) -> bool:
    whole = len(outer.cue.runs) == 1 or outer.cue.kind == inner.cue.kind
    return whole and inner.places < outer.places and inner.cue.strength <= outer.cue.strength


def _find_runs(words: Sequence[str]) -> dict[Run, list[int]]:
    forms = [_forms(word) for word in words]
    starts = defaultdict(list)
    for start, word in enumerate(words):
        for run in _runs_from(word):
            following = forms[start + 1 : start + len(run)]
            if len(following) == len(run) - 1 and not any(
                map(frozenset.isdisjoint, run[1:], following)
            ):
                starts[run].append(start)
    return dict(starts)


def _places(cue: Cue, start: int, starts: Mapping[Run, list[int]]) -> frozenset[int]:
    """Empty if a run lies too far from those before it."""
    places = set(range(start, start + len(cue.runs[0])))
    for run, follows in zip(cue.runs[1:], cue.follows, strict=True):
        before, after = min(places) - len(run), max(places) + 1
        low, high = (after, after + _REACH_AFTER) if follows else (before - _REACH, after + _REACH)
        near = [at for at in starts[run] if low <= at <= high and at not in places]
        if not near:
            return frozenset()
        at = min(near, key=lambda at: abs(at - start))
        places.update(range(at, at + len(run)))
    return frozenset(places)


@lru_cache(maxsize=65536)
def _forms(word: str) -> frozenset[str]:
    """The ways in which cues write the word: as it is, in the singular, or by its start."""
    spellings = {word, _BRITISH.sub("iz", word)}
    forms = spellings | {one.removesuffix("s") for one in spellings if len(one) > 3}
    forms |= {f"{one[:size]}*" for one in spellings for size in range(3, min(len(one), 20) + 1)}
    return _index().forms & forms


@lru_cache(maxsize=65536)
def _runs_from(word: str) -> frozenset[Run]:
    return frozenset(run for form in _forms(word) for run in _index().runs.get(form, ()))


@cache
def _index() -> _Index:
    runs, cues = defaultdict(list), defaultdict(list)
    for cue in catalogue().cues:
        cues[cue.runs[0]].append(cue)
    every_run = {run for cue in catalogue().cues for run in cue.runs}
    for run in every_run:
        for form in run[0]:
            runs[form].append(run)
    forms = frozenset(form for run in every_run for word in run for form in word)
    return _Index(dict(runs), dict(cues), forms)
