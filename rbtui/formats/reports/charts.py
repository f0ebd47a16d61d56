"""Where things go on the report's charts."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from rbtui.formats.reports.model import Chart, ChartMark, TradeOff, TradeOffPoint

_LETTER_WIDTH, _LINE_HEIGHT = 6.8, 14
_LONGEST_LABEL = 22


class Axis(NamedTuple):
    """From zero, at the position `start`, to a round number at `end`."""

    start: float
    end: float
    step: float
    steps: int
    percent: bool

    def at(self, value: float) -> int:
        return round(self.start + (self.end - self.start) * value / (self.step * self.steps))

    @property
    def ticks(self) -> list[tuple[int, str]]:
        values = (self.step * index for index in range(self.steps + 1))
        return [(self.at(v), f"{v:.0%}" if self.percent else f"{v:g}") for v in values]


def axis_for(chart: Chart, start: float, end: float) -> Axis:
    if chart.percent:
        return Axis(start, end, 0.25, 4, True)
    reached = (v for m in chart.marks for v in (m.figure.high, *(m.interval or ()), *m.rounds))
    return axis_over(reached, start, end)


def axis_over(values: Iterable[float | None], start: float, end: float) -> Axis:
    most = max(filter(None, values), default=1.0)
    unit = 10.0 ** math.floor(math.log10(most / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor * 5 >= most)
    return Axis(start, end, step, math.ceil(most / step), False)


def label(agent: str) -> str:
    """Both ends are kept, since configurations differ at the end."""
    half = _LONGEST_LABEL // 2
    return agent if len(agent) <= _LONGEST_LABEL else f"{agent[: half - 1]}…{agent[-half:]}"


def label_room(chart: Chart) -> int:
    longest = max((len(label(mark.agent)) for mark in chart.marks), default=0)
    return round(_LETTER_WIDTH * longest) + 10


class Track(NamedTuple):
    """One agent's row of a chart. Each part is an SVG path, or empty."""

    mark: ChartMark
    label: str
    band: str
    rounds: str
    point: str


def along(chart: Chart, axis: Axis) -> list[Track]:
    def stretch(low: float | None = None, high: float | None = None) -> str:
        return "" if low is None or high is None else f"M{axis.at(low)} 0H{axis.at(high)}"

    return [
        Track(
            mark,
            label(mark.agent),
            stretch(*mark.interval or ()),
            "".join([f"M{axis.at(value)} 6v5" for value in mark.rounds]),
            stretch(mark.figure.low, mark.figure.high),
        )
        for mark in chart.marks
    ]


class Dot(NamedTuple):
    mark: TradeOffPoint
    x: int
    y: int
    label_x: int  # of its edge that is nearer to the dot
    label_y: int


class _Box(NamedTuple):
    left: float
    right: float
    middle: float

    def overlaps(self, others: Iterable["_Box"]) -> int:
        return sum(
            self.left < other.right
            and other.left < self.right
            and abs(self.middle - other.middle) < _LINE_HEIGHT - 1
            for other in others
        )


def scatter(chart: TradeOff, x_axis: Axis, y_axis: Axis) -> list[Dot]:
    """Each label takes the nearest place that covers the fewest dots and earlier labels."""
    points = [(one, x_axis.at(one.to_read), y_axis.at(one.caught)) for one in chart.points]
    taken = [_Box(x - 5, x + 5, y) for _, x, y in points]
    dots = []
    for mark, x, y in points:
        width = _LETTER_WIDTH * len(label(mark.agent))
        places = [
            _Box(left, left + width, y + lines * _LINE_HEIGHT)
            for lines in (0, -1, 1, -2, 2)
            for left in (x + 9, x - 9 - width)
            if left > x_axis.start and left + width < x_axis.end + 20
        ]
        free = next((box for box in places if not box.overlaps(taken)), None)
        place = free or min(places, key=lambda box: box.overlaps(taken))
        taken.append(place)
        near_edge = place.left if place.left > x else place.right
        dots.append(Dot(mark, x, y, round(near_edge), round(place.middle)))
    return dots
