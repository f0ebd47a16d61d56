"""What the HTML report shows. Every string is plain text, which the writer escapes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from rbtui.core.analysis.sections import Section
from rbtui.core.scoring.bootstrap import Interval
from rbtui.core.scoring.metrics import Estimate
from rbtui.core.scoring.statuses import Badge


class ChartMark(NamedTuple):
    """One agent on a chart."""

    agent: str
    figure: Estimate
    written: str
    interval: Interval | None
    rounds: tuple[float, ...]
    leads: bool


class Chart(NamedTuple):
    title: str
    hint: str
    percent: bool
    marks: tuple[ChartMark, ...]


class BoardRow(NamedTuple):
    """A row of the leaderboard."""

    rank: str
    agent: str
    about: str
    cells: Mapping[str, str]
    interval: str
    spread: str
    pending: int
    checked: str
    leads: bool


@dataclass(frozen=True, slots=True)
class Board:
    """The leaderboard under one choice of the reader's. An empty facet means all."""

    severity: str
    category: str
    beta: str
    headline: str
    counts: str
    rank_by: str
    rows: Sequence[BoardRow]
    charts: Sequence[Chart]
    trade_off: tuple[Chart, Chart]  # across, and up
    warnings: Sequence[str]


Token: TypeAlias = tuple[str, str | None]  # text, and its kind


class CodeLine(NamedTuple):
    number: int
    tokens: Sequence[Token]
    flagged: bool


class Remark(NamedTuple):
    """What one agent said, in the rounds where it said just this. An empty facet is not known."""

    agent: str
    rounds: str
    status: Badge
    severity: str
    category: str
    place: str
    message: str


@dataclass
class Topic:
    """A golden finding or, when `truth` is empty, a place; and what agents said of it."""

    truth: str = ""
    severity: str = ""
    category: str = ""
    place: str = ""
    message: str = ""
    code: Sequence[CodeLine] = ()
    remarks: list[Remark] = field(default_factory=list)
    missed_by: Sequence[str] = ()
    golden_id: str = ""
    bug: Sequence[str] = ()  # its id and its CWE, where it has them


@dataclass(frozen=True, slots=True)
class PrDetail:
    key: str
    title: str
    about: str
    failures: Sequence[str]
    topics: Sequence[Topic]


class Chapter(NamedTuple):
    anchor: str
    title: str
    sections: Sequence[Section]


@dataclass(frozen=True, slots=True)
class ReportSummary:
    """The parts that the Markdown report has too."""

    title: str
    heading: str
    headline: str
    reasons: Sequence[str]
    caveats: Sequence[str]
    facts: Sequence[tuple[str, str]]  # a figure, and what it counts
    chapters: Sequence[Chapter]
    provenance: Chapter


@dataclass(frozen=True, slots=True)
class Report:
    summary: ReportSummary
    agents: Sequence[str]
    boards: Sequence[Board]  # the first is shown first
    prs: Iterable[str]  # as `report_detail` wrote them
