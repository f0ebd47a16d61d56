"""The columns of the Golden page's lists."""

from collections.abc import Mapping, Sequence

from textual.content import Content

from rbtui.core.golden.bugs import bug_of
from rbtui.core.prs.names import REPLAY, shown_title
from rbtui.core.records import PullRequest
from rbtui.core.scoring.statuses import Badge
from rbtui.flows.golden.edit import GoldenRow
from rbtui.flows.golden.overview import Event, source_names
from rbtui.flows.triage.workbench_state import GoldenCounts
from rbtui.tui.pages.golden.text import ACCEPTED, PROPOSED, badge_of
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.table import Column

_NUMBER_WIDTH = len("#123456")


def _number(pr: PullRequest) -> Content:
    if pr.kind == "replayed":
        return styled_text.muted(REPLAY)
    return styled_text.muted(f"#{pr.number}" if pr.number else pr.head[:_NUMBER_WIDTH])


def _source(row: GoldenRow) -> str:
    return bug_of(row.finding).id or ", ".join(source_names(row.finding))


def finding_columns(rows: Sequence[GoldenRow]) -> list[Column[GoldenRow]]:
    """The source only where it tells rows apart."""

    def message(row: GoldenRow, _: int) -> Content:
        return styled_text.line(row.finding.message.partition("\n\n")[0])

    columns: list[Column[GoldenRow]] = [
        Column("", 1, lambda row, _: styled_text.badge(badge_of(row), word=False)),
        Column("", _NUMBER_WIDTH, lambda row, _: _number(row.pr), right=True),
        Column("", 10, message, grow=4),
    ]
    first = _source(rows[0]) if rows else ""
    if any(_source(row) != first for row in rows):
        columns.append(
            Column("", 6, lambda row, _: styled_text.muted(_source(row)), grow=1, most=16)
        )
    return columns


def counted_badges(pr: GoldenCounts) -> list[tuple[Badge, int]]:
    both = ((ACCEPTED, pr.golden_count), (PROPOSED, pr.proposal_count))
    return [(badge, count) for badge, count in both if count]


def _counts(pr: GoldenCounts, _width: int) -> Content:
    counts = (
        styled_text.line(f"{badge.glyph} {count}", styled_text.TONES[badge.tone])
        for badge, count in counted_badges(pr)
    )
    return styled_text.joined(*counts, gap=" ")


PR_COLUMNS: list[Column[GoldenCounts]] = [
    Column("", _NUMBER_WIDTH, lambda one, _: _number(one.pr), right=True),
    Column("", 10, lambda one, _: styled_text.line(shown_title(one.pr)), grow=1),
    Column("", 9, _counts, right=True),
]


def event_columns(prs: Mapping[str, PullRequest]) -> list[Column[Event]]:
    def pr(event: Event, width: int) -> Content:
        known = prs.get(event.pr_key)
        return styled_text.tail(f"{known.nwo}#{known.number}" if known else event.pr_key, width)

    def what(event: Event, _: int) -> Content:
        if event.undone:
            return styled_text.muted(f"(undone) {event.summary}")
        return styled_text.line(event.summary)

    return [
        Column("When (UTC)", 16, lambda event, _: styled_text.muted(event.when)),
        Column("Who", 8, lambda event, _: styled_text.line(event.author), grow=1, most=20),
        Column("PR", 14, pr, grow=1, most=40),
        Column("What", 20, what, grow=6),
    ]
