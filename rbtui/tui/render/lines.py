"""One line of code as styled, safe, wrapped segments."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style

from rbtui.core.text import cells, visible_line

# Sideways, lines scroll by cells. Longer ones go by characters, which needs no measuring.
LONG_LINE = 2_000


def column_of(text: str, index: int) -> int:
    """How far sideways a character is."""
    return index if len(text) > LONG_LINE else cell_len(visible_line(text[:index]))


def styled(pieces: Iterable[tuple[str, Style]], hidden: Style) -> list[Segment]:
    """Make the pieces of a line visible.

    What the sanitiser replaces takes the style `hidden`, so that it cannot pass for typed text.
    """
    segments = []
    column = 0
    for text, style in pieces:
        runs = [(False, text)] if text.isprintable() else _by_hiddenness(text)
        for is_hidden, run in runs:
            shown = visible_line(run, column)
            segments.append(Segment(shown, hidden if is_hidden else style))
            column += cell_len(shown)
    return segments


def _by_hiddenness(text: str) -> list[tuple[bool, str]]:
    runs = groupby(text, key=lambda c: c != "\t" and visible_line(c) != c)
    return [(is_hidden, "".join(run)) for is_hidden, run in runs]


def cut(segments: Iterable[Segment], start: int, end: int) -> list[Segment]:
    """A slice by characters. A slice by cells would lose a wide character at its edge."""
    pieces = []
    at = 0
    for text, style, _ in segments:
        if at >= end:
            break
        if at + len(text) > start:
            pieces.append(Segment(text[max(0, start - at) : end - at], style))
        at += len(text)
    return pieces


def fitting(text: str, width: int) -> int:
    """How many of a text's characters fit in a width; at least one."""
    head = text[: 8 * width]
    return min(len(head), width) if head.isascii() else len(chop_cells(head, width)[0]) or 1


def breaks(text: str, width: int, indent: int, most: int) -> list[int]:
    """Where each row of a wrapped text ends. Rows after the first are indented."""
    ends: list[int] = []
    start = 0
    while len(ends) < most and (start < len(text) or not ends):
        room = max(1, width - indent * bool(ends))
        end = start + fitting(text[start : start + 8 * room], room)
        if end < len(text):
            earliest = end - min(room // 2, 24)
            spot = max(text.rfind(sign, max(start, earliest), end) for sign in " ,(")
            if text[end] == " ":
                # The space hangs over the edge, and is cropped.
                end += 1
            elif spot > start and text[start:spot].strip():
                end = spot + 1
        ends.append(end)
        start = end
    return ends


def fit(segments: list[Segment], width: int, style: Style) -> list[Segment]:
    """Pad or crop to a width."""
    spare = width - cells("".join(map(itemgetter(0), segments)))
    if spare < 0:
        return Segment.adjust_line_length(segments, max(0, width), style)
    return [*segments, Segment(" " * spare, style)] if spare else segments


def shortened(text: str, width: int, keep_end: bool = False) -> str:
    """A visible text within a width, with an ellipsis where it was cut."""
    if cell_len(text) <= width:
        return text
    if width < 2:
        return "…"[: max(0, width)]
    if keep_end:
        return "…" + text[-fitting(text[::-1], width - 1) :]
    return text[: fitting(text, width - 1)] + "…"
