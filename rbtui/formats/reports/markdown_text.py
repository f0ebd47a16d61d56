"""Writing Markdown in which other people's text stays text."""

import re
from collections.abc import Callable, Iterable

from rbtui.core.analysis.sections import Grid, ListItem, Section
from rbtui.core.text import visible, visible_line

_MARKUP = re.compile(
    r"""
    [\\`*_\[\]<>|~&#$!@^{}]  # emphasis, links, HTML, tables, entities, maths, mentions
    | :(?=\S)                # bare addresses, and emoji codes
    | (?<=www)\.
    | ^[-+=](?!\d)           # lists and headings
    """,
    re.VERBOSE | re.IGNORECASE,
)
CODE_SPAN = re.compile(r"((?<!`)`[^`]+`(?!`))")
_WORD = re.compile(r"(?:(?<!`)`[^`]+`(?!`)|\S)+")
_NUMBERED = re.compile(r"^(\d+)([.)])(?=\s|$)")


def escape(text: str) -> str:
    """On one line, so that it also fits a table's cell or a list's item."""
    flat = visible_line(" ".join(text.split()))
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", flat))


def readable(text: str) -> str:
    """As inert as `escape`, for Markdown that is also read raw, such as in a prompt.

    Code stays code, and a word that could be markup becomes code.
    """
    line = " ".join(map(_readable_word, _WORD.findall(visible_line(" ".join(text.split())))))
    return _NUMBERED.sub(r"\1\\\2", line)


def _readable_word(word: str) -> str:
    if "`" in word:
        parts = CODE_SPAN.split(word)
        return "".join(part if at % 2 else escape(part) for at, part in enumerate(parts))
    bare = word.lstrip("(“\"'")
    core = bare.rstrip(".,;:!?”\"'" + ")" * ("(" not in bare))
    return word.replace(core, f"`{core}`", 1) if _MARKUP.search(core) else word


def write_sections(
    sections: Iterable[Section], level: int, write: Callable[[str], str] = escape
) -> str:
    blocks = []
    for section in sections:
        blocks += [
            f"{'#' * level} {write(section.title)}" if section.title else "",
            *map(write, section.text),
            _table(section.grid, write) if section.grid else "",
            "\n".join(_item(item, write) for item in section.items),
            *(f"*{write(note)}*" for note in section.notes),
            fenced("\n".join(section.diff), "diff") if section.diff else "",
        ]
    return "\n\n".join(filter(None, blocks))


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    lines = visible(code).strip("\n")
    return f"{fence}{language}\n{lines}\n{fence}"


def _item(item: ListItem, write: Callable[[str], str]) -> str:
    tags = f"{item.severity} {item.kind}".strip()
    text = f"**{write(tags)}** {write(item.text)}" if tags else write(item.text)
    return f"- {text}" + (f" *({write(item.detail)})*" if item.detail else "")


def _table(grid: Grid, write: Callable[[str], str]) -> str:
    def cell(text: str) -> str:
        return escape(text) if "|" in text else write(text)  # a bar ends a cell even in code

    headers = grid.headers or [""] * len(grid.rows[0])
    rule = ["---" if index in grid.words else "--:" for index in range(len(headers))]
    lines = [map(cell, headers), rule, *(map(cell, row) for row in grid.rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
