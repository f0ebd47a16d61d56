"""Which findings of a later revision continue those of an earlier one.

Two findings are the same when path, message and flagged code all agree, and the code is the same
occurrence of it. Anything less is a likeness, good only for a suggestion.
`core.prs.surroundings` then tells whether the code around them agrees too.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple, TypeAlias

from rbtui.core.prs.diffs import split_lines
from rbtui.core.prs.line_map import LineMap
from rbtui.core.records import Finding
from rbtui.core.triage.likeness import SIMILAR_WORDS, shared_words

_CONTEXT = 20  # lines compared on each side, to tell identical code apart
_RIVALS = 12  # other occurrences compared on each side; a diff confuses only near ones
_MOVED_CONTEXT = 2  # neighbours that must have moved with code which the diff lost track of
_SIMILAR_CODE = 0.6
_CANDIDATES = 8  # earlier findings tried for a likeness, nearest first
_COMPARED_CHARACTERS = 500
# "line 12", "lines 3-5 and 9", "L12" or "app.py:12".
_LINE_NUMBERS = re.compile(
    r"(?:\b[Ll]ines? |\bL|\.\w+:)\d{1,9}\b(?:(?:-|–|, | to | and )\d{1,9}\b)*"
)

_Key: TypeAlias = Callable[[Finding], Hashable]


class Link(NamedTuple):
    """`difference` is empty when the two are the same finding."""

    earlier: Finding
    later: Finding
    difference: str = ""


class _Text:
    """A file's lines, without trailing space. Positions count from 0."""

    def __init__(self, text: str) -> None:
        self.lines = [line.rstrip() for line in split_lines(text)]
        self._positions = defaultdict(list)
        self._found: dict[tuple[str, ...], list[int]] = {}
        for position, line in enumerate(self.lines):
            self._positions[line].append(position)

    def flagged(self, finding: Finding) -> list[str]:
        if not finding.start_line:
            return []
        return self.lines[finding.start_line - 1 : finding.end_line or finding.start_line]

    def occurrences(self, code: list[str]) -> list[int]:
        if (key := tuple(code)) not in self._found:
            starts = self._positions.get(code[0], ())
            self._found[key] = [at for at in starts if self.lines[at : at + len(code)] == code]
        return self._found[key]

    def at(self, position: int) -> str | None:
        return self.lines[position] if 0 <= position < len(self.lines) else None


class FilePair:
    """One file in two revisions."""

    def __init__(self, path: str, old_text: str, new_text: str, line_map: LineMap) -> None:
        self._path = path
        self._old, self._new = _Text(old_text), _Text(new_text)
        self._line_map = line_map
        self._renamed = line_map.path(path) not in (path, None)

    def links(self, earlier: Sequence[Finding], later: Sequence[Finding]) -> list[Link]:
        """Each later finding has one link at most.

        Pass every earlier finding, with a verdict or not: one that has none must still claim its
        own successor, or that would be offered its twin's verdict.
        """
        links, unclaimed, arrivals = self.links_in_place(earlier, later)
        return links + [link for new in arrivals if (link := self._likeness(unclaimed, new))]

    def links_in_place(
        self, earlier: Sequence[Finding], later: Sequence[Finding]
    ) -> tuple[list[Link], list[tuple[Finding, object]], list[Finding]]:
        """One to one, on the very same code. Then the earlier findings that are left, each with
        the lines that hold its code now, and the later ones."""
        before: defaultdict[object, list[Finding]] = defaultdict(list)
        after: defaultdict[object, list[Finding]] = defaultdict(list)
        for finding in earlier:
            before[self._follow(finding)].append(finding)
        for finding in later:
            after[_lines(finding)].append(finding)

        difference = "the file was renamed" if self._renamed else ""
        # Two rules may share a message, and a rule may have been renamed.
        keys: list[tuple[_Key, _Key, str]] = [
            (_rule_and_message, _rule_and_message, ""),
            (_message, _message, ""),
            (self._renumbered_message, _message, ""),
            (_rule, _rule, "the message differs"),
        ]
        links = []
        for place, arrivals in after.items():
            for earlier_key, later_key, why in keys:
                for old, new in list(_pairs(before[place], arrivals, earlier_key, later_key)):
                    links.append(Link(old, new, difference or why))
                    before[place].remove(old)
                    arrivals.remove(new)
        unclaimed = [(old, place) for place, findings in before.items() for old in findings]
        return links, unclaimed, [new for arrivals in after.values() for new in arrivals]

    def _renumbered_message(self, finding: Finding) -> str:
        """With the lines that it names as they are numbered now."""

        def moved(number: re.Match[str]) -> str:
            span = self._line_map.span(self._path, int(number[0]), int(number[0]))
            return str(span.start) if span else number[0]

        return _LINE_NUMBERS.sub(
            lambda named: re.sub(r"\d+\b(?!:)", moved, named[0]), _message(finding)
        )

    def _follow(self, finding: Finding) -> tuple[int | None, int | None] | None:
        """The later lines that hold this very code; None when it changed or cannot be told."""
        if self._old.lines == self._new.lines:
            return _lines(finding)
        code = self._old.flagged(finding)
        if not finding.start_line or not code:
            return None
        start, size = finding.start_line - 1, len(code)
        olds, news = self._old.occurrences(code), self._new.occurrences(code)
        mapped = self._line_map.span(self._path, start + 1, start + size)
        if mapped and mapped.start - 1 in news:
            target, needed = mapped.start - 1, 0
        elif 0 < len(news) <= _RIVALS and len(olds) <= _RIVALS:
            target = max(news, key=lambda new: sum(self._fit(start, new, size)))
            needed = _MOVED_CONTEXT
        else:
            return None

        # A diff picks one of several identical lines at will. Trust it only when no other
        # occurrence fits better, above or below.
        fit = self._fit(start, target, size)
        rivals = [self._fit(old, target, size) for old in _around(olds, start)]
        rivals += [self._fit(start, new, size) for new in _around(news, target)]
        beaten = any(above > fit[0] or below > fit[1] for above, below in rivals)
        tied = fit in rivals and (len(olds) != len(news) or needed > 0)
        if beaten or tied or sum(fit) < needed:
            return None
        return target + 1, target - start + (finding.end_line or finding.start_line)

    def _fit(self, old: int, new: int, size: int) -> tuple[int, int]:
        """How many lines agree above, and below, two occurrences of `size` lines."""

        def run(offsets: range) -> int:
            for count, offset in enumerate(offsets):
                line = self._old.at(old + offset)
                if line != self._new.at(new + offset):
                    return count
                if line is None:  # both files end here
                    return count + 1
            return len(offsets)

        return run(range(-1, -1 - _CONTEXT, -1)), run(range(size, size + _CONTEXT))

    def _likeness(self, unclaimed: list[tuple[Finding, object]], new: Finding) -> Link | None:
        def distance(old: Finding) -> int:
            return abs((old.start_line or 0) - (new.start_line or 0))

        alike = [old for old, _ in unclaimed if _agree(old, new)]
        for old in sorted(alike, key=distance)[:_CANDIDATES]:
            if difference := self._code_difference(old, new):
                return Link(old, new, difference)
        for old, place in unclaimed:
            if place == _lines(new) and shared_words(old.message, new.message) >= SIMILAR_WORDS:
                return Link(old, new, "it is worded differently")
        return None

    def _code_difference(self, old: Finding, new: Finding) -> str:
        """Empty when the two flag unrelated code."""
        if not old.start_line and not new.start_line:
            return "the file has changed"
        before, after = self._old.flagged(old), self._new.flagged(new)
        if not before or not after:
            return ""
        if before == after:
            return "the same code may be another occurrence"
        texts = (
            " ".join(" ".join(code).split())[:_COMPARED_CHARACTERS] for code in (before, after)
        )
        similarity = SequenceMatcher(None, next(texts), next(texts), autojunk=False).ratio()
        return "the flagged code has changed" if similarity >= _SIMILAR_CODE else ""


def links_without_code(
    earlier: list[Finding], later: list[Finding], same_commit: bool
) -> list[Link]:
    """For findings that name no file, or one that cannot be read."""
    difference = "" if same_commit else "there is no flagged code to compare"
    pairs = _pairs(earlier, later, _message, _message)
    return [Link(old, new, difference) for old, new in pairs if _lines(old) == _lines(new)]


def _pairs(
    earlier: list[Finding], later: list[Finding], earlier_key: _Key, later_key: _Key
) -> Iterator[tuple[Finding, Finding]]:
    """Findings at one place whose keys agree. Several pair in order, if none came or went."""
    groups: defaultdict[Hashable, tuple[list[Finding], list[Finding]]]
    groups = defaultdict(lambda: ([], []))
    for side, (findings, key) in enumerate(((earlier, earlier_key), (later, later_key))):
        for finding in findings:
            groups[key(finding)][side].append(finding)
    groups.pop(None, None)
    for olds, news in groups.values():
        if len(olds) == len(news) and (len(olds) == 1 or later_key is not _rule):
            yield from zip(olds, news, strict=True)


def _around(positions: list[int], position: int) -> list[int]:
    index = bisect_left(positions, position)
    return positions[max(0, index - _RIVALS) : index] + positions[index + 1 : index + 1 + _RIVALS]


def _lines(finding: Finding) -> tuple[int | None, int | None]:
    return finding.start_line, finding.end_line or finding.start_line


def _message(finding: Finding) -> str:
    return " ".join(finding.message.split())


def _rule_and_message(finding: Finding) -> tuple[str | None, str]:
    return _rule(finding), _message(finding)


def _rule(finding: Finding) -> str | None:
    return finding.rule or None


def _agree(old: Finding, new: Finding) -> bool:
    return (bool(old.rule) and old.rule == new.rule) or old.message == new.message
