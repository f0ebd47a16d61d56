"""The precision-recall plot."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len
from textual.content import Content
from textual.widget import Widget

from rbtui.core.metrics import Span, f_score
from rbtui.core.text import one_line
from rbtui.tui import ink

_MARGIN = 5
_BRAILLE = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
Range = tuple[float, float]


class Point(NamedTuple):
    name: str
    recall: float
    precision: float
    pending: bool
    selected: bool


def _axis(values: Sequence[float]) -> Range:
    """Whole tenths around the values, with room for their names."""
    return max(0, math.floor(min(values) * 10 - 0.5)) / 10, min(
        10, math.ceil(max(values) * 10 + 0.5)
    ) / 10


@lru_cache(maxsize=16)
def _contours(width: int, height: int, across: Range, up: Range, beta: float) -> list[str]:
    """Lines of equal F, a tenth apart, in braille dots."""
    recall, precision = np.meshgrid(
        np.linspace(*across, width * 2 + 1), np.linspace(*up[::-1], height * 4 + 1)
    )
    defined = np.ones(recall.shape, dtype=bool)
    scores = f_score(
        Span(precision, precision, defined, defined), Span(recall, recall, defined, defined), beta
    )
    band = np.ceil(scores.low * 10 - 1e-9).clip(1, 10)
    edge = (band[:-1, :-1] != band[1:, :-1]) | (band[:-1, :-1] != band[:-1, 1:])
    cells = (edge.reshape(height, 4, width, 2) * _BRAILLE[:, np.newaxis, :]).sum(axis=(1, 3))
    return ["".join(chr(0x2800 + dots) if dots else " " for dots in row) for row in cells.tolist()]


class Plot(Widget):
    """Each agent at the lower ends of its figures; a hollow point has items pending."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Plot { text-wrap: nowrap; }"

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._points: Sequence[Point] = ()
        self._beta: float | None = None

    def show(self, points: Sequence[Point], beta: float | None) -> None:
        """With a β, lines of equal Fβ are drawn behind the points."""
        if (points, beta) != (self._points, self._beta):
            self._points, self._beta = points, beta
            self.refresh()

    def render(self) -> Content:
        width, height = self.size.width - _MARGIN - 1, self.size.height - 2
        if not self._points or width < 12 or height < 3:
            return ink.muted("Nothing to plot yet." if not self._points else "")
        across, up = (
            _axis([p.recall for p in self._points]),
            _axis([p.precision for p in self._points]),
        )
        behind = (
            _contours(width, height, across, up, self._beta)
            if self._beta
            else [" " * width] * height
        )
        ticks = {
            row: up[1] - (up[1] - up[0]) * row / (height - 1)
            for row in (0, (height - 1) // 2, height - 1)
        }
        lines = []
        for row, marks in enumerate(self._marks(width, height, across, up)):
            tick = f"{ticks[row]:.0%} ┤" if row in ticks else "│"
            parts, edge = [Content.styled(tick.rjust(_MARGIN + 1), ink.MUTED)], 0
            for column, mark in sorted(marks.items()):
                parts += [Content.styled(behind[row][edge:column], "$foreground 16%"), mark]
                edge = column + mark.cell_length
            lines.append(Content.assemble(*parts, (behind[row][edge:], "$foreground 16%")))
        ends = f"{across[0]:.0%}", f"{across[1]:.0%}"
        scale = ends[0] + "recall".center(width + 1 - len(ends[0]) - len(ends[1])) + ends[1]
        axis = f"{' ' * _MARGIN}└{'─' * width}\n{' ' * _MARGIN}{scale}"
        return ink.lines(*lines, Content.styled(axis, ink.MUTED))

    def _marks(self, width: int, height: int, across: Range, up: Range) -> list[dict[int, Content]]:
        """For each row, what starts at each column: the points, then the names that fit."""
        rows: list[dict[int, Content]] = [{} for _ in range(height)]

        def put(row: int, column: int, mark: Content) -> bool:
            end = column + mark.cell_length
            if not (0 <= row < height and column >= 0 and end <= width) or any(
                column < start + other.cell_length and start < end
                for start, other in rows[row].items()
            ):
                return False
            rows[row][column] = mark
            return True

        placed = []
        for point in sorted(self._points, key=lambda point: not point.selected):
            column = round((point.recall - across[0]) / (across[1] - across[0]) * (width - 1))
            row = round((up[1] - point.precision) / (up[1] - up[0]) * (height - 1))
            glyph = "◆◇"[point.pending] if point.selected else "●○"[point.pending]
            style = "bold $text-accent" if point.selected else "$text-primary"
            # Points that coincide are set side by side, so that none is hidden.
            for shift in (0, 1, -1, 2, -2):
                if put(row, column + shift, Content.styled(glyph, style)):
                    placed.append((point, row, column + shift))
                    break
        for point, row, column in placed:
            name = f" {one_line(point.name, 18)} "
            label, size = (
                Content.styled(name, "bold $text-accent" if point.selected else ""),
                cell_len(name),
            )
            centred = max(0, min(column - size // 2, width - size))
            for spot in (
                (row, column + 1),
                (row, column - size),
                (row - 1, centred),
                (row + 1, centred),
            ):
                if put(*spot, label):
                    break
        return rows
