"""Writing Markdown in which other people's text stays text."""

import re
from collections.abc import Iterable

from rbtui.core.analysis.sections import Grid, ListItem, Section
from rbtui.core.text import visible_line

_MARKUP = re.compile(
    r"""
    [\\`*_\[\]<>|~&#$!@^{}]  # emphasis, links, HTML, tables, entities, maths, mentions
    | :(?=\S)                # bare addresses, and emoji codes
    | (?<=www)\.
    | ^[-+=](?!\d)           # lists and headings
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NUMBERED = re.compile(r"^(\d+)([.)])(?=\s|$)")


def escape(text: str) -> str:
    """On one line, so that it also fits a table's cell or a list's item."""
    flat = visible_line(" ".join(text.split()))
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", flat))


def write_sections(sections: Iterable[Section], level: int) -> str:
    blocks = []
    for section in sections:
        blocks += [
            f"{'#' * level} {escape(section.title)}" if section.title else "",
            *map(escape, section.text),
            _table(section.grid) if section.grid else "",
            "\n".join(map(_item, section.items)),
            *(f"*{escape(note)}*" for note in section.notes),
        ]
    return "\n\n".join(filter(None, blocks))


def _item(item: ListItem) -> str:
    return f"- {escape(item.headed)}" + (f" *({escape(item.detail)})*" if item.detail else "")


def _table(grid: Grid) -> str:
    headers = grid.headers or [""] * len(grid.rows[0])
    rule = ["---" if index in grid.words else "--:" for index in range(len(headers))]
    lines = [map(escape, headers), rule, *(map(escape, row) for row in grid.rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
