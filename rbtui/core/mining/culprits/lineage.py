"""A line's earlier forms: what each commit made it from.

A line has moved only if the same commit removed it somewhere. One that was pasted is new.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from rbtui.core.mining.culprits.words import identifiers, likeness, tokens_in, words_in
from rbtui.core.mining.suspects import essence
from rbtui.core.prs.diffs import Hunk

_REACH = 3  # lines on each side that help to recognise one
_CONVINCING = 24  # characters that must have moved together
_MOST_RIVALS = 60
_ALIKE_IN_PLACE, _ALIKE_ALONE, _ALIKE_ELSEWHERE = 0.5, 0.3, 0.7
_TYPE = r"""[\w."]+(?:\[[\w.", |\[\]]*\])?"""
_ANNOTATION = re.compile(
    rf"(?:(?<=\w)\??: |(?<=\)): (?=.*(?:{{|=>))|(?<=\)) -> ){_TYPE}(?: \| {_TYPE})*"
    r"(?= *(?:[,)=:;{]|$))|# *(?:type:|noqa).*"
)
_ANNOTATED = (".py", ".pyi", ".ts", ".tsx")
_LAYOUT = str.maketrans("", "", "(){},;\\")
_essence = lru_cache(maxsize=200_000)(essence)


@dataclass(eq=False, slots=True)
class Line:
    """A line as one commit added it. Every later version of the file that has it shares this."""

    text: str
    number: int  # in the file as that commit left it
    edit: "Edit"

    @property
    def change(self) -> "Change":
        return self.edit.change


@dataclass(eq=False, slots=True)
class Edit:
    """Lines that were replaced by others, or added, or removed. `above` stayed."""

    change: "Change"
    start: int  # the index of the first in the old file
    above: Line | None
    removed: Sequence[Line]
    added: list[Line] = field(default_factory=list)


class LineSource(NamedTuple):
    """The line that another was made from. `same`: only its layout, place or types differ."""

    line: Line
    same: bool


class Change:
    """What one commit did to one file."""

    def __init__(self, commit: str, path: str, hunks: Iterable[Hunk], old: Sequence[Line]) -> None:
        """The hunks have no context."""
        self.commit, self.path = commit, path
        self.edits: list[Edit] = []
        for hunk in hunks:
            start = hunk.old_start - bool(hunk.old_count)
            above = old[start - 1] if 0 < start <= len(old) else None
            edit = Edit(self, start, above, old[start : start + hunk.old_count])
            edit.added = [Line(line.text, line.new, edit) for line in hunk.lines if line.new]
            self.edits.append(edit)

    def applied_to(self, old: Sequence[Line]) -> list[Line]:
        new = list(old)
        for edit in reversed(self.edits):
            new[edit.start : edit.start + len(edit.removed)] = edit.added
        return new

    @property
    def added(self) -> Iterator[Line]:
        return (line for edit in self.edits for line in edit.added)

    @property
    def removed(self) -> Iterator[Line]:
        return (line for edit in self.edits for line in edit.removed)

    @cached_property
    def names(self) -> dict[str, int]:
        """How many uses each identifier gained, or lost."""
        uses = Counter(identifiers("\n".join(line.text for line in self.added)))
        uses.subtract(Counter(identifiers("\n".join(line.text for line in self.removed))))
        return {name: count for name, count in uses.items() if count}

    @cached_property
    def brought(self) -> list[str]:
        return [name for name, count in self.names.items() if count > 0]

    @cached_property
    def words(self) -> set[str]:
        return words_in(" ".join(self.brought))

    @cached_property
    def removals(self) -> "Removals":
        return Removals([line.text for line in edit.removed] for edit in self.edits)


class Removals:
    """The runs of lines that a commit removed from a file, indexed to find a line among them."""

    def __init__(self, runs: Iterable[Sequence[str]]) -> None:
        self._runs = list(runs)
        self._by_text: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for run, texts in enumerate(self._runs):
            for index, text in enumerate(texts):
                self._by_text[_essence(text)].append((run, index))

    @cached_property
    def _by_token(self) -> dict[str, list[tuple[int, int]]]:
        places = defaultdict(list)
        for run, texts in enumerate(self._runs):
            for index, text in enumerate(texts):
                for token in tokens_in(text):
                    places[token].append((run, index))
        return places

    def has_code_near(self, line: Line) -> bool:
        """Whether it holds a telling amount of what was added around the line."""
        added, at = line.edit.added, line.edit.added.index(line)
        near = {_essence(one.text) for one in added[max(at - 2 * _REACH, 0) : at + 2 * _REACH + 1]}
        return sum(len(text) for text in near if text in self._by_text) >= 2 * _CONVINCING

    def find(self, line: Line, own: int | None = None) -> tuple[int, int] | None:
        """The run and index of what the line was. `own` is the run that it replaced."""
        added, at = line.edit.added, line.edit.added.index(line)
        text = _essence(line.text)

        def fit(place: tuple[int, int]) -> float:
            run, index = place
            texts, in_place = self._runs[run], run == own
            alike = likeness(line.text, texts[index])
            alone = in_place and len(texts) == len(added) and index == at
            if alike < (_ALIKE_ALONE if alone else _ALIKE_IN_PLACE):
                return 0
            same = text == _essence(texts[index])
            shared = sum(
                len(near)
                for step in range(-min(_REACH, at, index), _REACH + 1)
                if at + step < len(added) and index + step < len(texts)
                if (near := _essence(added[at + step].text)) == _essence(texts[index + step])
            )
            telling = alike >= _ALIKE_ELSEWHERE and len(text) >= _CONVINCING and own is not None
            if not (in_place or telling or shared >= _CONVINCING):
                return 0
            return alike + 0.3 * same + 0.2 * (in_place + alone) + 0.3 * min(shared / 100, 1)

        rivals = self._by_text.get(text, [])[:_MOST_RIVALS]
        if own is not None:
            start = max(at - _MOST_RIVALS // 2, 0)
            rivals += [(own, index) for index in range(len(self._runs[own]))[start:][:_MOST_RIVALS]]
        holders = (self._by_token.get(token) for token in sorted(tokens_in(line.text)))
        rarest = sorted(filter(None, holders), key=len)
        rivals += [place for places in rarest[:2] for place in places[:_MOST_RIVALS]]
        best = max(dict.fromkeys(rivals), key=fit, default=None)
        return best if best and fit(best) else None


def source_in(change: Change, line: Line) -> LineSource | None:
    """What the line was made from, among those that its commit removed from this file."""
    own = change.edits.index(line.edit) if change is line.change else None
    if place := change.removals.find(line, own):
        old = change.edits[place[0]].removed[place[1]]
        return LineSource(old, _essence(old.text) == _essence(line.text) or _restyles(line, old))
    # A part of a long line that was wrapped has little in common with the whole.
    for old in line.edit.removed[:_MOST_RIVALS] if own is not None else ():
        short, long = sorted((_bare(line), _bare(old)), key=len)
        if short and short in long and _restyles(line, old):
            return LineSource(old, True)
    return None


def _bare(line: Line) -> str:
    return _without_style(line.text, line.change.path.endswith(_ANNOTATED))


@lru_cache(maxsize=50_000)
def _without_style(text: str, annotated: bool) -> str:
    text = text[:500].replace("'", '"')
    return _essence(_ANNOTATION.sub("", text) if annotated else text).translate(_LAYOUT)


def _restyles(line: Line, old: Line) -> bool:
    """Whether the edit only wrapped, joined or annotated these two lines."""
    edit = line.edit
    if old not in edit.removed or len(edit.added) + len(edit.removed) > 10 * _MOST_RIVALS:
        return False
    if _bare(line) == _bare(old):  # in a line that keeps its shape, brackets have a meaning
        return len(edit.added) != len(edit.removed) or _changes_types(line, old)
    before, after = ("".join(map(_bare, side)) for side in (edit.removed, edit.added))
    return _bare(line) in before and _bare(old) in after


def _changes_types(line: Line, old: Line) -> bool:
    """`secure: yes` for `secure: no` looks like one, so it must add a type or spell one anew."""
    before, after = (_ANNOTATION.findall(one.text[:500]) for one in (old, line))
    compound = any(mark in "".join(before + after) for mark in "[|>#")
    annotated = line.change.path.endswith(_ANNOTATED)
    return annotated and before != after and (len(before) != len(after) or compound)
