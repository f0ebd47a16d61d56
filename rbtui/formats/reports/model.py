"""What the HTML report shows. Every string is plain text, which the writer escapes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from rbtui.core.analysis.sections import Section
from rbtui.core.scoring.bootstrap import Interval
from rbtui.core.scoring.metrics import Estimate
from rbtui.core.scoring.statuses import Badge

DOUBTFUL = "doubtful miss"
DOUBTFUL_NOTE = (
    "A miss is doubtful where the reviewer commented on those lines or the judge was unsure, and "
    "no person has looked. It still counts as a miss."
)


class ChartMark(NamedTuple):
    """One agent on a chart."""

    agent: str
    figure: Estimate
    written: str
    estimated: bool  # then the interval is the sample's
    interval: Interval | None
    rounds: tuple[float, ...]
    leads: bool


class Chart(NamedTuple):
    title: str
    hint: str
    percent: bool
    marks: tuple[ChartMark, ...]


class TradeOffPoint(NamedTuple):
    agent: str
    to_read: float  # findings for each PR
    caught: float  # known problems, in an average round
    on_front: bool
    leads: bool


class TradeOff(NamedTuple):
    """What each agent catches, for what there is to read."""

    known: int
    points: tuple[TradeOffPoint, ...]


class BoardRow(NamedTuple):
    """A row of the leaderboard."""

    rank: str
    agent: str
    about: str
    cells: Mapping[str, str]
    estimates: Mapping[str, str]  # of the columns that a sample covers
    interval: str
    spread: str
    pending: int
    checked: str
    leads: bool


class TrustPoint(NamedTuple):
    """Something that a reader would ask before believing the conclusion."""

    question: str
    answer: str


@dataclass(frozen=True, slots=True)
class ReportOpening:
    """What a reader sees first."""

    headline: str
    reasons: Sequence[str]
    step: str
    only: str  # the filters, the writer's and the reader's
    counts: str
    table: Section
    deciding: int  # the table's column that the choice goes by
    trust: Sequence[TrustPoint]
    caveats: Sequence[str]


@dataclass(frozen=True, slots=True)
class Board:
    """All that follows one choice of the reader's. An empty facet means all."""

    severity: str
    category: str
    beta: str
    opening: ReportOpening
    average: str
    rank_by: str
    rows: Sequence[BoardRow]
    notes: Sequence[str]
    has_estimates: bool
    table_marks: Sequence[str]  # what each mark among the rows means
    chart_marks: Sequence[str]
    together: Section
    charts: Sequence[Chart]
    trade_off: TradeOff


Token: TypeAlias = tuple[str, str | None]  # text, and its kind


class CodeLine(NamedTuple):
    number: int
    tokens: Sequence[Token]
    flagged: bool


class Kind(NamedTuple):
    """What a reader's filters ask of a finding. An empty field is not known yet."""

    severity: str = ""
    category: str = ""


class Remark(NamedTuple):
    """What one agent said, in the rounds where it said just this."""

    agent: str
    rounds: str
    status: Badge | None  # none where pending says it all
    place: str
    message: str
    kinds: tuple[Kind, ...] = (Kind(),)  # each that it may count as
    times: int = 1  # the findings that it stands for; 0 where it is counted under another topic
    pending: bool = False
    anchor: str = ""  # its finding's id, if anything may lead here
    also: str = ""  # what else it matches
    reason: str = ""  # why people call it false
    notes: tuple[str, ...] = ()  # each as "author: text"


class Miss(NamedTuple):
    """An agent that missed a known problem in every round, and the finding that may be it."""

    agent: str
    doubt: str = ""  # why the miss is doubtful
    place: str = ""
    message: str = ""
    cause: str = ""  # of a miss that is not


@dataclass
class Topic:
    """A golden finding or, when `truth` is empty, a place; and what agents said of it."""

    truth: str = ""
    kind: Kind = Kind()  # noqa: RUF009
    place: str = ""
    message: str = ""
    code: Sequence[CodeLine] = ()
    remarks: list[Remark] = field(default_factory=list)
    misses: Sequence[Miss] = ()
    golden_id: str = ""
    bug: Sequence[str] = ()  # its id and its CWE, where it has them
    known: bool = False  # it counts among the known problems
    missed_by_all: bool = False
    tags: Sequence[str] = ()  # people's own, and the reason for a known false finding
    notes: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class PrDetail:
    key: str
    title: str
    failures: Sequence[str]
    topics: Sequence[Topic]

    @property
    def counts(self) -> Counter[str]:
        """With no filter chosen. The page's script counts the same under one."""
        known = [topic for topic in self.topics if topic.known]
        return Counter(
            known=len(known),
            missed=sum(topic.missed_by_all for topic in known),
            doubtful=sum(bool(miss.doubt) for topic in known for miss in topic.misses),
            pending=sum(r.times for topic in self.topics for r in topic.remarks if r.pending),
        )


class Chapter(NamedTuple):
    anchor: str
    title: str
    sections: Sequence[Section]


@dataclass(frozen=True, slots=True)
class ReportSummary:
    """The parts that the Markdown report has too."""

    title: str
    heading: str
    opening: ReportOpening
    chapters: Sequence[Chapter]
    provenance: Chapter


@dataclass(frozen=True, slots=True)
class Report:
    summary: ReportSummary
    agents: Sequence[str]
    boards: Sequence[Board]  # the first is shown first
    prs: Iterable[str]  # as `render_detail` wrote them
    pr_counts: Mapping[str, int]  # the sum of their counts
