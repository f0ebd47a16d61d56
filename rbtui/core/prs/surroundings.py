"""Whether the code around a finding has changed. A verdict is about that code too."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from rbtui.core.prs.diffs import split_lines
from rbtui.core.records import Finding

_NAME = re.compile(r"[^\W\d]\w*")
# `x =`, `x: int =`, `x[0] +=` or `x :=`, or C's `#define x`.
_SETS = re.compile(r"\b(\w+)(?:\[[^\]]*\]|:[^=]*)?\s*[-+|.]?=(?![=>])|#\s*define\s+(\w+)")
_IMPORT = re.compile(r"(?:import|from|use|using|#\s*include)\b[^*;]*;?")
_IMPORT_WORDS = {"import", "from", "use", "using", "include", "as"}
# Python's `from M import NAMES`, and JavaScript's `import NAMES from "M"`.
_IMPORT_FROM = re.compile(
    r"^\s*from (\S+) import (\([^()]*\)|.*)|^import ([\w\s{},*]{1,2000}?) from .([^'\"\n]+)", re.M
)
_WHOLE_IMPORT_FROM = re.compile(rf"(?:{_IMPORT_FROM.pattern}).*", re.M)
_OPAQUE_IMPORT = re.compile(r"\*|;\s*\S")  # of every name, or with a statement after it
_IMPORTED = re.compile(r"(\w+)(?: as (\w+))?")
_LONGEST_HEAD = 200  # of a line, searched for the name that it sets


class Outline(NamedTuple):
    """What a grammar tells of a file. Lines count from 1. By default, nothing is known."""

    functions: Sequence[tuple[int, int]] = ()  # the outermost, in order: first and last line
    comments: Container[int] = ()  # lines that hold nothing else
    complete: bool = False  # no function can have been missed


class _File:
    def __init__(self, text: str, outline: Outline) -> None:
        self.outline = outline
        self._code = {
            number: line.rstrip()
            for number, line in enumerate(split_lines(text), 1)
            if line.strip() and number not in outline.comments
        }
        self._ends = [last for _, last in outline.functions]

    def function_around(self, finding: Finding) -> tuple[int, int] | None:
        """None unless one function holds all of the finding."""
        start = finding.start_line or 0
        index = bisect_left(self._ends, finding.end_line or start)
        if index < len(self._ends) and self.outline.functions[index][0] <= start:
            return self.outline.functions[index]
        return None

    def code(self, first: int, last: int) -> list[str]:
        return [self._code[number] for number in range(first, last + 1) if number in self._code]

    def functions_touched(self, finding: Finding) -> list[list[str]]:
        start, end = finding.start_line or 0, finding.end_line or finding.start_line or 0
        spans = self.outline.functions[bisect_left(self._ends, start) :]
        return [self.code(first, last) for first, last in spans if first <= end]

    @cached_property
    def everything(self) -> list[str]:
        return list(self._code.values())

    @cached_property
    def top_level(self) -> list[str]:
        """The code outside functions."""
        inside = {n for first, last in self.outline.functions for n in range(first, last + 1)}
        return [line for number, line in self._code.items() if number not in inside]

    @cached_property
    def top_level_meaning(self) -> object:
        """`top_level` without its imports, and where the names that it uses are imported from.

        So imports may be sorted, and those of other names may come and go.
        """

        def unless_opaque(match: re.Match[str]) -> str:
            return match[0] if _OPAQUE_IMPORT.search(match[0]) else ""

        lines = _WHOLE_IMPORT_FROM.sub(unless_opaque, "\n".join(self.top_level)).split("\n")
        rest = [line for line in lines if line and not _IMPORT.fullmatch(line)]
        used = _names(rest) - _IMPORT_WORDS
        plain = {line for line in lines if _IMPORT.fullmatch(line) and _names([line]) & used}
        return rest, plain, {name: self.imports[name] for name in used & self.imports.keys()}

    def values_used_by(self, code: Iterable[str]) -> dict[str, list[str]]:
        """The statements outside functions that set a name which the code uses, by that name."""
        values: dict[str, list[str]] = {}
        names = _names(code)
        while names := (names & self._settings.keys()) - values.keys():
            values |= {name: self._settings[name] for name in names}
            names = _names(line for name in names for line in values[name])
        return values

    @cached_property
    def imports(self) -> dict[str, set[tuple[str, str]]]:
        """Where each imported name comes from: its module, and its name there."""
        sources = defaultdict(set)
        for match in _IMPORT_FROM.finditer("\n".join(self.top_level)):
            for name, alias in _IMPORTED.findall(match[2] or match[3] or ""):
                sources[alias or name].add((match[1] or match[4], name))
        return dict(sources)

    @cached_property
    def _settings(self) -> dict[str, list[str]]:
        """A statement goes on over the lines that are indented further."""
        settings = defaultdict(list)
        name, depth = "", 0
        for line in self.top_level:
            indent = len(line) - len(line.lstrip())
            if not name or indent <= depth:
                match = _SETS.search(line, 0, _LONGEST_HEAD)
                name, depth = (match[1] or match[2] if match else ""), indent
            if name:
                settings[name].append(line)
        return dict(settings)


class Surroundings:
    """One file in two revisions. Blank lines and lines of comment never count."""

    def __init__(self, old: tuple[str, Outline], new: tuple[str, Outline]) -> None:
        self._old, self._new = _File(*old), _File(*new)
        self._functions: dict[object, str] = {}

    def difference(self, earlier: Finding, later: Finding) -> str:
        """Why a verdict on one may not hold for the other; empty when nothing speaks against it."""
        old, new = self._old, self._new
        spans = old.function_around(earlier), new.function_around(later)
        if spans[0] and spans[1]:
            if spans not in self._functions:
                self._functions[spans] = self._in_function(old.code(*spans[0]), new.code(*spans[1]))
            return self._functions[spans]
        if old.functions_touched(earlier) != new.functions_touched(later):
            return "the function around it has changed"
        return self._outside_functions

    def _in_function(self, old: list[str], new: list[str]) -> str:
        if old != new:
            return "the function around it has changed"
        before, after = self._old.values_used_by(old), self._new.values_used_by(new)
        changed = sorted(name for name in before | after if before.get(name) != after.get(name))
        was, now = self._old.imports, self._new.imports
        used = _names(chain(old, *before.values())) & was.keys() & now.keys()
        changed += sorted(name for name in used if was[name] != now[name])
        return f"its function uses `{changed[0]}`, which has changed" if changed else ""

    @cached_property
    def _outside_functions(self) -> str:
        old, new = self._old, self._new
        if not (old.outline.complete and new.outline.complete):
            return "" if old.everything == new.everything else "the file has changed"
        same = old.top_level_meaning == new.top_level_meaning
        return "" if same else "the code outside its file's functions has changed"


def _names(code: Iterable[str]) -> set[str]:
    return {name for line in code for name in _NAME.findall(line)}
