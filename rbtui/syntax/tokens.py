"""What parsing a file gives, as plain records."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias, get_args

from rbtui.core.prs.surroundings import Outline

# Weakest first: when a grammar gives one token two kinds, the later one wins.
TokenKind: TypeAlias = Literal[
    "operator",
    "string",
    "property",
    "type",
    "constant",
    "function",
    "keyword",
    "heading",
    "comment",
]
TOKEN_KINDS: tuple[TokenKind, ...] = get_args(TokenKind)

# A file's tokens travel and rest as a mask: its text, with a letter in place of each character.
PLAIN_LETTER = " "
LETTERS: dict[TokenKind, str] = {kind: chr(ord("a") + i) for i, kind in enumerate(TOKEN_KINDS)}
_KINDS = {letter: kind for kind, letter in LETTERS.items()}
_RUN = re.compile("|".join(f"{letter}+" for letter in _KINDS))
_RUN_OR_GAP = re.compile(f"{PLAIN_LETTER}+|{_RUN.pattern}")
_HIGHLIGHTED_COLUMNS = 10_000


class TokenSpan(NamedTuple):
    """A token's place in its line, as a slice of characters."""

    start: int
    end: int
    kind: TokenKind


class Function(NamedTuple):
    """A named function or method. Lines count from 1 and include the last."""

    name: str
    start_line: int
    end_line: int


class Analysis(NamedTuple):
    """What the parsing process answers. The last two are as in `core.prs.surroundings.Outline`."""

    mask: str
    functions: Sequence[Function] = ()
    outermost: Sequence[tuple[int, int]] = ()
    complete: bool = False


class Highlights:
    """The spans of each line of a file, by index from 0. A line with none is plain."""

    def __init__(self, analysis: Analysis) -> None:
        self._masks = analysis.mask.split("\n")
        self._outermost, self._complete = analysis.outermost, analysis.complete
        self._functions: list[Function | None] = [None] * (len(self._masks) + 1)
        for function in sorted(analysis.functions, key=lambda f: f.start_line - f.end_line):
            _, start, end = function
            self._functions[start : end + 1] = [function] * (end + 1 - start)

    def __len__(self) -> int:
        return len(self._masks)

    def __iter__(self) -> Iterator[tuple[TokenSpan, ...]]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> tuple[TokenSpan, ...]:
        mask = self._masks[index] if 0 <= index < len(self._masks) else ""
        runs = _RUN.finditer(mask, 0, _HIGHLIGHTED_COLUMNS)
        return tuple([TokenSpan._make((*run.span(), _KINDS[run[0][0]])) for run in runs])

    def pieces(self, index: int, line: str) -> list[tuple[str, TokenKind | None]]:
        """A line, or its start, cut where its kind changes."""
        mask = self._masks[index][: len(line)] if index < len(self._masks) else ""
        pieces, start = [], 0
        for run in _RUN_OR_GAP.findall(mask.ljust(len(line), PLAIN_LETTER)):
            pieces.append((line[start : (start := start + len(run))], _KINDS.get(run[0])))
        return pieces

    def outline(self, lines: Sequence[str]) -> Outline:
        """Given the file's lines, since a mask does not tell plain code from space."""
        comments = set()
        for number, (line, mask) in enumerate(zip(lines, self._masks, strict=False), 1):
            start, end = len(line) - len(line.lstrip()), len(line.rstrip())
            if mask[start:end] == LETTERS["comment"] * (end - start):
                comments.add(number)
        return Outline(self._outermost, comments, self._complete)

    def function_at(self, line: int) -> Function | None:
        """The innermost named function that holds a line, counted from 1."""
        return self._functions[line] if 0 < line < len(self._functions) else None
