"""The plot of agents: precision against recall, or recall against findings to read."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from textual.content import Content
from textual.strip import Strip

from rbtui.core.scoring.metrics import Bounds, f_score
from rbtui.core.text import one_line
from rbtui.flows.analysis.short_table import FRONT_MARK
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.pane import LinePane

_MARGIN = 5
_FEWEST_TENTHS = 4
_BRAILLE = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
PENDING_POINT = "○"
Range = tuple[float, float]


class Point(NamedTuple):
    name: str
    across: float
    up: float
    pending: bool
    selected: bool
    on_front: bool = False


def _axis(values: Sequence[float]) -> Range:
    """Whole tenths around the values, and never so few that a small gap looks large."""
    low, high = (
        max(0, math.floor(min(values) * 10 - 0.5)),
        min(10, math.ceil(max(values) * 10 + 0.5)),
    )
    span = max(high - low, _FEWEST_TENTHS)
    low = max(0, min(low - (span - high + low) // 2, 10 - span))
    return low / 10, (low + span) / 10


@lru_cache(maxsize=16)
def _contours(width: int, height: int, across: Range, up: Range, beta: float) -> list[str]:
    """Lines of equal F, a tenth apart, in braille dots."""
    recall, precision = np.meshgrid(
        np.linspace(*across, width * 2 + 1), np.linspace(*up[::-1], height * 4 + 1)
    )
    defined = np.ones(recall.shape, dtype=bool)
    scores = f_score(
        Bounds(precision, precision, defined, defined),
        Bounds(recall, recall, defined, defined),
        beta,
    )
    band = np.ceil(scores.low * 10 - 1e-9).clip(1, 10)
    edge = (band[:-1, :-1] != band[1:, :-1]) | (band[:-1, :-1] != band[:-1, 1:])
    return _in_braille(edge)


def _in_braille(dots: NDArray[np.bool_]) -> list[str]:
    """Four rows and two columns of dots make a character."""
    shape = len(dots) // 4, 4, dots.shape[1] // 2, 2
    cells = (dots.reshape(shape) * _BRAILLE[:, np.newaxis, :]).sum(axis=(1, 3))
    return ["".join(chr(0x2800 + code) if code else " " for code in row) for row in cells.tolist()]


def _front_line(
    width: int, height: int, across: Range, up: Range, front: Sequence[Point]
) -> list[str]:
    dots = np.zeros((height * 4, width * 2), dtype=bool)
    for start, end in pairwise(sorted((point.across, point.up) for point in front)):
        xs, ys = np.linspace(start, end, width * 2 + height * 4).T
        columns = np.interp(xs, across, (0.5, width * 2 - 1.5)).round().astype(int)
        rows = np.interp(ys, up, (height * 4 - 2.5, 1.5)).round().astype(int)
        dots[rows, columns] = True
    return _in_braille(dots)


class Plot(LinePane, can_focus=False):
    """Each agent at the worse ends of its figures; a hollow point has items pending."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._points: Sequence[Point] = ()
        self._beta: float | None = None  # None for the front
        self._strips: list[Strip] = []

    def show_front(self, points: Sequence[Point]) -> None:
        """Recall against findings per PR, with a line through the front."""
        self._show(points, None)

    def show_precision(self, points: Sequence[Point], beta: float) -> None:
        """Precision against recall, over lines of equal Fβ."""
        self._show(points, beta)

    def _show(self, points: Sequence[Point], beta: float | None) -> None:
        if (points, beta) != (self._points, self._beta):
            self._points, self._beta = points, beta
            self.fit()
            self.refresh()

    def fit(self) -> None:
        self._strips = list(map(self.strip, self._draw()))

    def render_line(self, y: int) -> Strip:
        return self._strips[y] if y < len(self._strips) else self.strip(styled_text.BLANK)

    def _draw(self) -> list[Content]:
        width, height = self.room.width - _MARGIN - 1, self.room.height - 2
        if not self._points or width < 12 or height < 3:
            return [styled_text.muted("Nothing to plot yet." if not self._points else "")]
        up, values = _axis([p.up for p in self._points]), [p.across for p in self._points]
        if self._beta:
            across, name, unit, shade = _axis(values), "recall", ".0%", "$foreground 16%"
            behind = _contours(width, height, across, up, self._beta)
        else:
            across, name, unit = (0, math.floor(max(values)) + 1), "findings per PR", ",.0f"
            behind = _front_line(width, height, across, up, [p for p in self._points if p.on_front])
            shade = "$primary 55%"

        def row_of(share: float) -> int:
            return round((up[1] - share) / (up[1] - up[0]) * (height - 1))

        tenths = [tenth / 10 for tenth in range(round(up[0] * 10), round(up[1] * 10) + 1)]
        apart = math.ceil(2 * (len(tenths) - 1) / height)
        ticks = {row_of(share): share for share in tenths[::-apart]}
        lines = []
        for row, marks in enumerate(self._marks(width, height, across, up)):
            tick = f"{ticks[row]:.0%} ┤" if row in ticks else "│"
            parts, edge = [Content.styled(tick.rjust(_MARGIN + 1), styled_text.MUTED)], 0
            for column, mark in sorted(marks.items()):
                parts += [Content.styled(behind[row][edge:column], shade), mark]
                edge = column + mark.cell_length
            lines.append(Content.assemble(*parts, (behind[row][edge:], shade)))
        ends = f"{across[0]:{unit}}", f"{across[1]:{unit}}"
        scale = ends[0] + name.center(width + 1 - len(ends[0]) - len(ends[1])) + ends[1]
        axis = ("└" + "─" * width, scale)
        return lines + [Content.styled(" " * _MARGIN + text, styled_text.MUTED) for text in axis]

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
        for point in sorted(self._points, key=lambda p: (not p.selected, not p.on_front)):
            column = round((point.across - across[0]) / (across[1] - across[0]) * (width - 1))
            row = round((up[1] - point.up) / (up[1] - up[0]) * (height - 1))
            glyph = FRONT_MARK if point.on_front else PENDING_POINT if point.pending else "●"
            style = "bold $text-accent" if point.selected else "$text-primary"
            # Points that coincide are set side by side, so that none is hidden.
            for shift in (0, 1, -1, 2, -2):
                if put(row, column + shift, Content.styled(glyph, style)):
                    placed.append((point, row, column + shift))
                    break
        for point, row, column in placed:
            style = "bold underline $text-accent" if point.selected else ""
            label = Content.styled(one_line(point.name, 18), style).pad(1, 1)
            size = label.cell_length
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
