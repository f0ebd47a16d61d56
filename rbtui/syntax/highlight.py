"""Highlighting and structure for whole files. Whatever cannot be parsed is plain text."""

import atexit
from functools import lru_cache

from rbtui.core.prs.diffs import split_lines
from rbtui.core.prs.surroundings import Outline
from rbtui.syntax.languages import language_for
from rbtui.syntax.supervisor import Supervisor
from rbtui.syntax.tokens import Analysis, Function, Highlights

MAX_CHARACTERS = 3_000_000
# Lines this long on average are minified. Their trees take far more memory than colour is worth.
_MINIFIED_LINE = 20_000

_supervisor = Supervisor()
atexit.register(_supervisor.close)


@lru_cache(maxsize=16)
def highlight(path: str, text: str, outline: bool = True) -> Highlights:
    """Parse a whole file. This waits for another process, so keep it off a UI thread.

    Without `outline`, no function is found.
    """
    language = language_for(path, text)
    breaks = text.count("\n")
    parsed = None
    if language and len(text) <= min(MAX_CHARACTERS, _MINIFIED_LINE * (breaks + 1)):
        parsed = _supervisor.parse(language, text, outline)
    return parsed or Highlights(Analysis("\n" * breaks))


def enclosing_function(path: str, text: str, line: int) -> Function | None:
    """The innermost named function that holds a line, counted from 1."""
    return highlight(path, text).function_at(line)


def outline_of(path: str, text: str) -> Outline:
    """Where a file's functions and comments are. Of one that cannot be parsed, nothing is known."""
    return highlight(path, text).outline(split_lines(text))
