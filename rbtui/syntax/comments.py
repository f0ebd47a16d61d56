"""Where a line of code can take a comment, and whether an edit breaks a file's syntax."""

import io
import tokenize
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from rbtui.syntax.highlight import highlight, outline_of
from rbtui.syntax.languages import language_for

_SIGNS = {
    "#": "bash powershell python ruby toml yaml",
    "//": "c cpp csharp dart go java javascript kotlin php rust swift tsx typescript",
    "--": "sql",
}
_SIGN_OF = {language: sign for sign, languages in _SIGNS.items() for language in languages.split()}
_NEARBY = 5


class CommentSlot(NamedTuple):
    """The end of a line, indexed from 0. A comment starts at `column`, or could."""

    line: int
    column: int
    past: frozenset[str] = frozenset()  # what the line asked for ends in: string, continuation


class CommentSlots:
    def __init__(self, path: str, lines: Sequence[str]) -> None:
        self._path, self._lines, self._text = path, lines, "\n".join(lines)
        self.language = language_for(path, self._text)
        self.sign = _SIGN_OF.get(self.language or "")  # that starts a comment

    def at_end(self, line: int) -> CommentSlot | None:
        """Of this line. In Python, of the first from here on that can end in a comment."""
        if self.language == "python":
            columns, in_strings = self._python
            end = next((n for n in range(line, len(self._lines)) if n in columns), None)
            if end is None:
                return None
            past = ("string" if n in in_strings else "continuation" for n in range(line, end))
            return CommentSlot(end, columns[end], frozenset(past))
        text = self._lines[line].rstrip()
        if text.endswith(("\\", "`") if self.language == "powershell" else "\\"):
            return None
        spans = highlight(self._path, self._text, False)[line]
        if spans and spans[-1].kind == "comment" and spans[-1].end >= len(text):
            if text.startswith(self.sign or "\n", spans[-1].start):
                return CommentSlot(line, spans[-1].start)
            if not text.endswith("*/"):
                return None
        return CommentSlot(line, len(text))

    def is_harmless(self, line: int, code: str, comment: str, *, inserted: bool) -> bool:
        """Whether the line, or a new one above it, reads as code and a comment and no more."""
        if self.language == "python" and not inserted:
            return True  # `at_end` asked Python's own tokenizer
        lines = [*self._lines[:line], code + comment, *self._lines[line + (not inserted) :]]
        text = "\n".join(lines)
        before, after = (highlight(self._path, one, False) for one in (self._text, text))
        kinds = {kind for _, kind in after.pieces(line, code + comment)[-1:]}
        starts = [span.start for span in after[line][-1:]]
        following = range(line + 1, line + 1 + _NEARBY)
        return (
            (kinds, starts) == ({"comment"}, [len(code)])
            and all(after[n] == before[n - inserted] for n in following)
            and not breaks_syntax(self._path, self._text, text)
        )

    @cached_property
    def _python(self) -> tuple[dict[int, int], set[int]]:
        """The column for each line that can end in a comment, and the lines that end in strings."""
        columns: dict[int, int] = {}
        in_strings: set[int] = set()
        opened: list[int] = []  # f-strings, which are several tokens from Python 3.12 on
        try:
            for token in tokenize.generate_tokens(io.StringIO(self._text + "\n").readline):
                name, line = tokenize.tok_name[token.type], token.start[0] - 1
                if name.endswith("STRING_START"):
                    opened.append(line)
                elif name.endswith(("STRING", "STRING_END")):
                    in_strings.update(
                        range(line if name == "STRING" else opened.pop(), token.end[0] - 1)
                    )
                elif name in ("COMMENT", "NL", "NEWLINE") and not opened:
                    columns.setdefault(line, token.start[1])
        except (tokenize.TokenError, SyntaxError, UnicodeError):
            return {}, set()
        return columns, in_strings


def breaks_syntax(path: str, before: str, after: str) -> bool:
    """Of a file that did not parse before, nothing can be told."""
    return not _parses(path, after) and _parses(path, before)


def _parses(path: str, text: str) -> bool:
    if language_for(path, text) == "python":
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(text, "", "exec", dont_inherit=True)
            return True
        except SyntaxError as error:
            # Tree-sitter lets these pass. Any other may be syntax that is newer than this Python.
            if isinstance(error, IndentationError) or "__future__" in error.msg:
                return False
        except (ValueError, RecursionError, MemoryError):
            return False
    return outline_of(path, text).complete
