"""Who wrote the lines that a fix mends, and the code around them."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise, zip_longest
from typing import TypeAlias, TypeVar

from rbtui.core.mining.culprits.lineage import Change, Edit, Line
from rbtui.core.mining.culprits.words import Rarity, Tokens, identifiers, tokens_in, tokens_of
from rbtui.core.mining.suspects import Suspect, indent_of, names_in, telling
from rbtui.flows.mining.culprits.commits import Commits
from rbtui.flows.mining.culprits.corrections import Corrected, Hit
from rbtui.flows.mining.culprits.file_history import FileHistories
from rbtui.flows.mining.culprits.places import Place
from rbtui.repos.history import Origin

Shares: TypeAlias = dict[str, float]  # by commit
_Key = TypeVar("_Key")

_MOST_PLACES, _MOST_FILES, _MOST_LINES, _MOST_GUARDS = 12, 4, 20, 5
_MINOR = 0.25  # of the weightiest place
_IN_FUNCTION, _OUTSIDE = 60, 12  # lines on each side that count as around a place
_GOES_ON = re.compile(r"(?:&&|\|\||[,(]|\band|\bor)\s*$")


class Authorship:
    """Each share is from 0 to 1. A place counts by the square of its weight.

    `said` gives the weight of each word that was used about the fault.
    """

    def __init__(
        self,
        files: FileHistories,
        commits: Commits,
        places: Sequence[Place],
        said: Mapping[str, float],
    ) -> None:
        self._files, self._commits, self._said = files, commits, said
        self.last: Shares = defaultdict(float)  # wrote the lines at the place, as they are
        self.changed: Shares = defaultdict(float)  # wrote what the fix takes out
        self.undone: Shares = defaultdict(float)  # made the edit that the fix takes back
        self.around: Shares = defaultdict(float)
        self.removed: Shares = defaultdict(float)  # took out code there, such as the fix adds
        self.hits: dict[str, list[Hit]] = defaultdict(list)
        self.changes: dict[Change, None] = {}  # of the mended files, and of their lines elsewhere
        self._depths: dict[Line, int] = {}  # that the fix gives to the lines which it only indents
        self._writers = cache(self._find_writers)
        places = [one for one in places if one[2].weight >= _MINOR * places[0][2].weight]
        read = list(dict.fromkeys(map(_file_of, places[:_MOST_PLACES])))[:_MOST_FILES]
        places = [place for place in places[:_MOST_PLACES] if _file_of(place) in read]
        whole = sum(suspect.weight**2 for _, _, suspect in places)
        self.places = [(place, place[2].weight ** 2 / whole) for place in places]
        for file in read:
            self._read(file, [pair for pair in self.places if _file_of(pair[0]) == file])
        for hits in self.hits.values():
            hits.sort(key=lambda hit: -hit.weight)

    def _read(self, file: tuple[str, str], places: Sequence[tuple[Place, float]]) -> None:
        lines, changes = self._files.version(*file)
        texts = places[0][0][1].lines
        if len(lines) != len(texts):  # the clone lacks some of its history
            return
        self.changes |= dict.fromkeys(changes)
        rarity = Rarity(map(tokens_in, texts))
        name_rarity = Rarity(set(identifiers(text)) for text in texts)
        for (_, _, suspect), _ in places:
            own = [lines[number - 1] for number in suspect.lines]
            if [line.text.strip() for line in own] == [text.strip() for text in suspect.added]:
                self._depths |= zip(own, map(indent_of, suspect.added), strict=True)
        for (_, corrected, suspect), weight in places:
            self._at(lines, corrected, suspect, weight, rarity)
            if not suspect.inserted:
                for sha, share in self._undone(lines, corrected, suspect, rarity):
                    self.undone[sha] += weight * share
            first, last = suspect.lines[0], suspect.lines[-1]
            distances = {n: max(first - n, n - last, 0) for n in _code_near(corrected, first)}
            near = {lines[number - 1]: 3 / (3 + far) for number, far in distances.items()}
            for sha, share in self._removals(changes, near, _missing(corrected, suspect), rarity):
                self.removed[sha] += weight * share
            for weights, only in self._around(corrected, suspect, distances, rarity, name_rarity):
                for number, share in weights.items():
                    tokens = only(tokens_in(texts[number - 1]))
                    self._credit(self.around, lines[number - 1], tokens, rarity, weight * share / 4)

    def _at(
        self, lines: list[Line], corrected: Corrected, suspect: Suspect, weight: float, rare: Rarity
    ) -> None:
        """Half goes to whoever last changed a line, half to whoever wrote the tokens that go."""
        own = [lines[number - 1] for number in suspect.lines[:_MOST_LINES]]
        kept = tokens_of(suspect.added)
        sizes = _shares({line: rare.total(tokens_in(line.text)) + 0.1 for line in own})
        lost = _shares({line: rare.total(tokens_in(line.text) - kept) for line in own})
        written = defaultdict(list)
        for line in own:
            for form in self._writers(line):
                origin = Origin(form.change.commit, form.change.path, form.number)
                written[origin.commit].append((origin, form.text))
            for form in self._writers(line)[:1]:
                self.last[form.change.commit] += weight * sizes[line]
                if not suspect.inserted:
                    self.changed[form.change.commit] += weight * sizes[line] / 2
            if not suspect.inserted:
                gone = tokens_in(line.text) - kept
                self._credit(self.changed, line, gone, rare, weight * lost.get(line, 0) / 2)
        for sha, forms in written.items():
            self.hits[sha].append(Hit(corrected, suspect, list(dict.fromkeys(forms))))

    def _undone(
        self, lines: list[Line], corrected: Corrected, suspect: Suspect, rarity: Rarity
    ) -> Iterator[tuple[str, float]]:
        """The share of the fix's change of tokens that reverses each commit's."""
        own = [lines[number - 1] for number in suspect.lines[:_MOST_LINES]]
        gone = tokens_of(line.text for line in own) - tokens_of(suspect.added)
        missing = _missing(corrected, suspect)
        undone: dict[str, set[str]] = defaultdict(set)
        for line in own:
            for form, earlier in pairwise(self._writers(line)):
                new, old = tokens_in(form.text), tokens_in(earlier.text)
                if self._indents(line, form, earlier):
                    yield form.change.commit, 1 / len(own)
                undone[form.change.commit] |= (new - old) & gone | (old - new) & missing
        for sha, tokens in undone.items():
            if tokens:
                yield sha, rarity.total(tokens) / rarity.total(gone | missing)

    def _removals(
        self, changes: Iterable[Change], near: Mapping[Line, float], missing: Tokens, rarity: Rarity
    ) -> Iterator[tuple[str, float]]:
        """Half for taking out lines near the place, and half for taking out what the fix adds."""
        nearness = {form: own for line, own in near.items() for form, _ in self._files.forms(line)}
        wanted = rarity.total(missing) + 5
        for change in changes:
            shrank = lost = 0.0
            for edit in change.edits:
                if edit.removed and (own := _nearest(nearness, edit)):
                    shrank = max(shrank, own * (len(edit.removed) > len(edit.added)))
                    gone = tokens_of(line.text for line in edit.removed) & missing
                    gone -= tokens_of(line.text for line in edit.added)
                    lost = max(lost, math.sqrt(own) * rarity.total(gone) / wanted)
            if shrank or lost:
                yield change.commit, (shrank + lost) / 2

    def _around(
        self,
        corrected: Corrected,
        suspect: Suspect,
        distances: Mapping[int, int],
        rarity: Rarity,
        name_rarity: Rarity,
    ) -> Iterator[tuple[dict[int, float], Callable[[Tokens], Tokens]]]:
        """Four ways to weigh the function's lines, each with the tokens of a line that count."""
        texts, said = corrected.lines, self._said
        yield _shares({n: 1 / (3 + far) for n, far in distances.items()}), frozenset
        names = names_changed(corrected, suspect)
        related = {
            n: name_rarity.total(names.intersection(identifiers(texts[n - 1]))) ** 2 / (10 + far)
            for n, far in distances.items()
        }
        yield _shares(related, doubt=1), frozenset
        reported = {
            n: sum(said[w] * rarity(w) for w in sorted(tokens_in(texts[n - 1])) if w in said) ** 2
            for n in distances
        }
        yield _shares(reported, doubt=1), lambda tokens: tokens.intersection(said)
        guards = list(_guards(texts, suspect, distances))[:_MOST_GUARDS]
        yield _shares({n: 1 / rank for rank, n in enumerate(guards, 1)}, doubt=0.5), frozenset

    def _credit(
        self, shares: Shares, line: Line, tokens: Tokens, rarity: Rarity, weight: float
    ) -> None:
        """Each token goes to the commit since which the line has had it."""
        whole = rarity.total(tokens)
        forms = self._writers(line) if whole else []
        for form, earlier in zip_longest(forms, forms[1:]):
            tokens &= tokens_in(form.text)
            new = tokens - tokens_in(earlier.text) if earlier else tokens
            if new:
                shares[form.change.commit] += weight * rarity.total(new) / whole
            tokens -= new

    def _find_writers(self, line: Line) -> list[Line]:
        """The forms of a line that changed its meaning, newest first."""
        steps = list(self._files.forms(line))
        forms = [
            form
            for (form, changed), earlier in zip_longest(steps, (form for form, _ in steps[1:]))
            if changed or (earlier and self._indents(line, form, earlier))
            if not self._commits.is_passed_over(form.change.commit)
        ]
        self.changes |= dict.fromkeys(form.change for form in forms)
        return forms

    def _indents(self, line: Line, form: Line, earlier: Line) -> bool:
        """Whether this form left the depth to which the fix puts the line back."""
        return indent_of(form.text) != indent_of(earlier.text) == self._depths.get(line)


def names_changed(corrected: Corrected, suspect: Suspect) -> set[str]:
    """The identifiers in what the fix takes out and puts in."""
    removed = () if suspect.inserted else suspect.lines
    return names_in([*suspect.added, *(corrected.lines[number - 1] for number in removed)])


def _missing(corrected: Corrected, suspect: Suspect) -> Tokens:
    removed = () if suspect.inserted else suspect.lines
    return tokens_of(suspect.added) - tokens_of(corrected.lines[n - 1] for n in removed)


def _nearest(nearness: Mapping[Line, float], edit: Edit) -> float:
    above = nearness.get(edit.above, 0) if edit.above else 0
    return max(above, nearness.get(edit.added[-1], 0)) if edit.added else above


def _file_of(place: Place) -> tuple[str, str]:
    return place[0].before, place[1].file.old_path or ""


def _shares(weights: Mapping[_Key, float], doubt: float = 0) -> dict[_Key, float]:
    """With `doubt`, small weights do not add up to a whole."""
    whole = sum(weights.values()) + doubt
    return {key: weight / whole for key, weight in weights.items() if weight}


def _code_near(corrected: Corrected, line: int) -> list[int]:
    function = corrected.function_at(line)
    reach = _IN_FUNCTION if function else _OUTSIDE
    start, end = function[1:] if function else (1, len(corrected.lines))
    numbers = range(max(start, line - reach), min(end, line + reach, len(corrected.lines)) + 1)
    return [number for number in numbers if telling(corrected.code_at(number))]


def _guards(texts: Sequence[str], suspect: Suspect, code: Iterable[int]) -> Iterator[int]:
    """The lines that open the blocks around a place, innermost first."""
    at = suspect.lines[-1 if suspect.inserted else 0]
    depth = indent_of(suspect.added[0] if suspect.inserted and suspect.added else texts[at - 1])
    for number in sorted((number for number in code if number < at), reverse=True):
        text = texts[number - 1]
        if indent_of(text) < depth and not text.lstrip().startswith("#"):
            depth = indent_of(text)
            yield number
            while number + 1 < at and _GOES_ON.search(texts[number - 1][-20:]):
                yield (number := number + 1)
