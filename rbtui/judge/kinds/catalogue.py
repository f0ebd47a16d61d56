"""The kinds of fault, from the TOML files beside this one.

Each table is a kind, with these keys:

- `cwes`: its CWEs. One that no kind lists belongs to the kinds of its nearest listed ancestors.
- `part_of`: broader kinds, under whose names people also report it.
- `style`: true for a remark on the code's upkeep, which is never the same issue as a vulnerability.
- `near`: kinds that one issue may be reported as, which count neither for nor against a match.
- `names`, `signs` and `hints`: cues that state the kind, describe it, or only suggest it.

A cue is a run of words. `a|b` is either word, `a*` any word that starts so, and `$a` a list of
words.toml. Runs joined by ` + ` lie close together in one sentence, in any order. A run after
` > ` follows the one before it within a few words.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rbtui.core.cwe import cwe_entry
from rbtui.core.records import digest

_HERE = Path(__file__).parent
NAME, SIGN, _HINT = 1.0, 0.6, 0.3
_STRENGTHS = {"names": NAME, "signs": SIGN, "hints": _HINT}
# How far a finding of one kind can be the same issue as a finding of another.
_BROADER, _NEAR = 0.97, 0.45

Run = tuple[frozenset[str], ...]  # for each word, what it may be


class Cue(NamedTuple):
    kind: str
    strength: float
    runs: tuple[Run, ...]
    follows: tuple[bool, ...]  # for each run but the first: is it joined by ` > `?


@dataclass(frozen=True, slots=True)
class Catalogue:
    cues: tuple[Cue, ...]
    by_cwe: Mapping[str, list[str]]
    parts: Mapping[str, list[str]]  # of each broad kind
    likeness: Mapping[tuple[str, str], float]
    vulnerabilities: frozenset[str]
    styles: frozenset[str]

    def kinds_of(self, cwe: str) -> list[str]:
        if cwe in self.by_cwe:
            return self.by_cwe[cwe]
        entry = cwe_entry(cwe)
        return (
            sorted({k for parent in entry.parents for k in self.kinds_of(parent)}) if entry else []
        )


def catalogue_fingerprint() -> str:
    """Every score asks for this, so it builds no cues."""
    return digest(_load("words"), _kinds())


@cache
def catalogue() -> Catalogue:
    lists, kinds = _load("words"), _kinds()
    by_cwe, parts = defaultdict(list), defaultdict(list)
    likeness = {}
    for kind, table in kinds.items():
        for number in table.get("cwes", ()):
            by_cwe[f"CWE-{number}"].append(kind)
        for broad in table.get("part_of", ()):
            parts[broad].append(kind)
        for key, value in (("near", _NEAR), ("part_of", _BROADER)):
            for other in table.get(key, ()):
                likeness[kind, other] = likeness[other, kind] = value
    styles = frozenset(kind for kind, table in kinds.items() if table.get("style"))
    cues = tuple(cue for kind, table in kinds.items() for cue in _cues(kind, table, lists))
    vulnerabilities = frozenset(_load("security"))
    return Catalogue(cues, dict(by_cwe), dict(parts), likeness, vulnerabilities, styles)


def _kinds() -> dict[str, Any]:
    return _load("security") | _load("general")


@cache
def _load(name: str) -> dict[str, Any]:
    return tomllib.loads((_HERE / f"{name}.toml").read_text(encoding="utf-8"))


def _cues(kind: str, table: Mapping[str, Any], lists: Mapping[str, str]) -> Iterator[Cue]:
    def choices(word: str) -> frozenset[str]:
        expanded = (lists[one[1:]] if one[0] == "$" else one for one in word.split("|"))
        return frozenset(" ".join(expanded).split())

    for key, strength in _STRENGTHS.items():
        for cue in table.get(key, ()):
            pieces = re.split(r" ([+>]) ", cue)
            runs = tuple(tuple(map(choices, run.split())) for run in pieces[::2])
            yield Cue(kind, strength, runs, tuple(join == ">" for join in pieces[1::2]))
