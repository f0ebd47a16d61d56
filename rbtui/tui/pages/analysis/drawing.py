"""Sections and small charts, as styled text of a given width."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from textual.content import Content

from rbtui.core.analysis.sections import Grid, ListItem, Section
from rbtui.core.scoring import columns
from rbtui.core.scoring.metrics import PER_PR
from rbtui.core.text import one_line, visible_line
from rbtui.flows.analysis.compare import HeadToHead, Measure
from rbtui.flows.analysis.versions.history import AgentHistory
from rbtui.tui.pages.analysis.examples import linked
from rbtui.tui.render import styled_text

_GAP, _GUTTER, _TWO_COLUMNS = 2, 4, 160
_WIDEST_TEXT, _WIDEST_CELL, _WIDEST_CHART = 120, 30, 61
_WIDEST_SIGNIFICANCE = len("  too close to call")
_TONES = {
    "better": styled_text.TONES["success"],
    "published": styled_text.TONES["success"],
    "worse": styled_text.TONES["error"],
    "pending": styled_text.TONES["warning"],
    "#1": f"bold {styled_text.TONES['success']}",
}
_DIFF = {"+": _TONES["better"], "-": _TONES["worse"], "@": styled_text.MUTED}
_TONED = re.compile(r"(?:better|published|worse|pending|#1)$")


def draw_sections(sections: Sequence[Section], width: int) -> list[Content]:
    """Each section ends with a blank line."""
    lines: list[Content] = []
    for section in sections:
        if section.title:
            lines += _wrapped(styled_text.line(section.title, "bold $text-primary"), width)
        for sentence in section.text:
            lines += _wrapped(styled_text.prose(sentence), width)
        if section.grid:
            lines += _grid(section.grid, width)
        for item in section.items:
            lines += _item(item, width)
        for note in section.notes:
            lines += _wrapped(styled_text.prose(note, styled_text.MUTED), width)
        for line in section.diff:
            lines += _wrapped(Content.styled(visible_line(line), _DIFF.get(line[:1], "")), width)
        lines.append(styled_text.BLANK)
    return lines


def column_width(width: int) -> int:
    """The width to draw for: half of a wide screen."""
    return (width - _GUTTER) // 2 if width >= _TWO_COLUMNS else width


def side_by_side(left: list[Content], right: list[Content], width: int) -> list[Content]:
    """Two parts drawn for `column_width`. A narrow screen has one under the other."""
    if width < _TWO_COLUMNS:
        return left + right
    start = column_width(width) + _GUTTER
    pairs = zip_longest(left, right, fillvalue=styled_text.BLANK)
    return [first.truncate(start, pad=True) + second for first, second in pairs]


def _wrapped(text: Content, width: int) -> list[Content]:
    return text.wrap(max(1, min(width, _WIDEST_TEXT)))


def _item(item: ListItem, width: int) -> Iterator[Content]:
    text = styled_text.joined(
        styled_text.severity(item.severity),
        styled_text.muted(item.kind),
        styled_text.prose(item.text),
        gap=" ",
    )
    detail = _wrapped(styled_text.muted(item.detail), width - 2) if item.detail else []
    for number, line in enumerate([*_wrapped(text, width - 2), *detail]):
        whole = Content.styled("  " if number else "• ", styled_text.MUTED) + line
        yield linked(whole, item.link) if item.link else whole


def _grid(grid: Grid, width: int) -> Iterator[Content]:
    """Columns that do not fit continue below, under the same row names."""
    given = [grid.headers, *grid.rows]
    rows = [[one_line(cell, _WIDEST_CELL) for cell in row] for row in given]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    if (spare := width - sum(widths) - _GAP * len(widths)) > 0:  # the rows' names may have it
        for row, whole in zip(rows, given, strict=True):
            row[0] = one_line(whole[0], _WIDEST_CELL + spare)
        widths[0] = max(cell_len(row[0]) for row in rows)
    blocks = [[0]]
    for index in range(1, len(widths)):
        used = sum(widths[i] + _GAP for i in blocks[-1])
        if len(blocks[-1]) > 1 and used + widths[index] > width:
            blocks.append([0])
        blocks[-1].append(index)
    for block in blocks:
        if block is not blocks[0]:
            yield styled_text.BLANK
        for number, row in enumerate(rows):
            cells = (_cell(row[i], widths[i], i in grid.words, number == 0, i == 0) for i in block)
            yield Content(" " * _GAP).join(cells).rstrip()


def _cell(text: str, width: int, is_words: bool, is_header: bool, is_name: bool) -> Content:
    toned = None if is_name else _TONED.search(text)
    styled = Content.styled(
        text, styled_text.MUTED if is_header else _TONES[toned[0]] if toned else ""
    )
    room = width - cell_len(text)
    return styled.pad_right(room) if is_words else styled.pad_left(room)


def gap_chart(pairing: HeadToHead, width: int) -> list[Content]:
    """Each gap's 95% interval, which is significant when it stays clear of the middle."""
    measures = list(dict.fromkeys(pairing.measures.values()))
    titles = [columns.title(measure.column, pairing.board.view.beta) for measure in measures]
    left = max(map(len, titles)) + _GAP
    half = max(12, (min(width - left - _WIDEST_SIGNIFICANCE, _WIDEST_CHART) - 1) // 2)
    lines = [
        Content.styled(" " * left + f"{'B is better ':>{half}}│ A is better", styled_text.MUTED)
    ]
    for title, measure in zip(titles, measures, strict=True):
        *_, significance = measure.difference
        said = f"A is {significance}" if significance in ("better", "worse") else significance
        bar = _interval_bar(measure, half)
        lines.append(
            Content.assemble(title.ljust(left), bar, "  ", (said, _TONES.get(significance, "")))
        )
    return [*lines, styled_text.BLANK]


def _interval_bar(measure: Measure, half: int) -> Content:
    """On a scale of its own, since the measures have different units."""
    gap, interval, significance = measure.difference
    cells = [("│" if index == half else "─", styled_text.FAINT) for index in range(2 * half + 1)]
    if interval and gap.low is not None and gap.high is not None:
        reach = max(*map(abs, interval), 1e-9) * (
            -1 if columns.lower_is_better(measure.column) else 1
        )
        style = _TONES.get(significance, styled_text.MUTED)
        for glyph, ends in (("━", interval), ("●", (gap.low, gap.high))):
            first, last = sorted(half + round(end / reach * half) for end in ends)
            for index in range(first, last + 1):
                if index != half or glyph == "●":
                    cells[index] = glyph, style
                elif significance not in ("better", "worse"):
                    cells[index] = "┿", style
    return Content.assemble(*cells)


def history_chart(history: AgentHistory, width: int) -> list[Content]:
    """A bar for each configuration, oldest first."""
    board = history.drawn.board
    column = board.view.rank_by
    if len(history.attempts) < 2 or column in PER_PR:
        return []
    names = [one_line(attempt.row.title, _WIDEST_CELL) for attempt in history.attempts]
    left = max(map(cell_len, names)) + _GAP
    length = max(10, min(width - left - 12, _WIDEST_CHART))
    lines = []
    for name, attempt in zip(names, history.attempts, strict=True):
        bar = styled_text.bar(
            attempt.row.metrics[column], length, _TONES.get(attempt.state, "$text-primary")
        )
        label = Content(name).truncate(left, pad=True)
        lines.append(Content.assemble(label, bar, " ", board.cell(attempt.row, column)))
    return [*lines, styled_text.BLANK]
