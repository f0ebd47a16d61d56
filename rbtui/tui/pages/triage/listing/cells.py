"""The list's lines, and the marks in them."""

from collections.abc import Iterator, Sequence

from textual.content import Content

from rbtui.core.prs.scan_marks import is_new, is_reopened
from rbtui.core.scoring import statuses
from rbtui.core.scoring.statuses import Badge
from rbtui.core.triage.query import tool_name
from rbtui.core.triage.verdicts import BULK, BY_RULE
from rbtui.flows.triage.bulk.offers import has_suggestion
from rbtui.flows.triage.listing.arranged import Item, Listing, RowGroup, rules_of
from rbtui.flows.triage.queue import DISPUTED, DUPLICATE, MISSED, UNSURE, QueueQuestion
from rbtui.tui.render import styled_text
from rbtui.tui.render.legend import explained
from rbtui.tui.widgets.table import Column

# Each mark's word stands beside it in the row, and its meaning in the legend.
_SUGGESTED = Badge("=", "before?", "warning", "a verdict is suggested")
_BY_TIER = {
    DISPUTED: Badge("!", "dispute", "error", "people disagree"),
    UNSURE: Badge("≈", "match?", "warning", "the judge is unsure"),
    MISSED: Badge("≈", "missed?", "warning", "the judge may have missed a match"),
    DUPLICATE: Badge("≡", "repeat", "muted", "a duplicate that a score needs decided"),
}
_NEW = Badge("+", "new", "accent", "new in this scan")
_REOPENED = Badge("↺", "again", "warning", "marked fixed, but reported again")
_TICKED = Badge("●", "", "accent", "selected")
_PARTLY_TICKED = Badge("◐", "", "accent", "partly selected")
DECIDED = {
    "true": Badge("✓", "true", "success", ""),
    "false": statuses.FALSE,
    "fixed": Badge("✓", "fixed", "accent", ""),
    "wont-fix": Badge("–", "won't fix", "muted", ""),
    "duplicate": statuses.DUPLICATE,
    "same": Badge("✓", "same", "success", ""),
    "different": Badge("✗", "different", "error", ""),
    "disputed": _BY_TIER[DISPUTED],
}
_BAR_WIDTH, _NAME_WIDTH, _SEVERITY_WIDTH = 8, 24, 6
_PLACE_FROM, _LONG_BARS_FROM = 60, 80  # widths of the list


def _badge(row: QueueQuestion) -> Badge | None:
    """Of an open row: why it is asked, where there is more to say than that it has no verdict."""
    if row.priority[0] != DISPUTED and has_suggestion(row):
        return _SUGGESTED
    if is_reopened(row.lead):
        return _REOPENED
    return _BY_TIER.get(row.priority[0]) or (_NEW if all(map(is_new, row.findings)) else None)


def _tick(listing: Listing, item: Item) -> Badge | None:
    if not listing.ticked:
        return None
    rows = item.rows if isinstance(item, RowGroup) else [item]
    ticked = sum(map(listing.is_ticked, rows))
    return _TICKED if ticked == len(rows) else _PARTLY_TICKED if ticked else None


def _padded(text: Content, width: int) -> Content:
    return text.truncate(width, ellipsis=True, pad=True)


def legend(listing: Listing, shown: Sequence[Item], of_a_scan: bool) -> list[Content]:
    rows = [item for item in shown if not isinstance(item, RowGroup)]
    open_rows = (row for row in rows if listing.source.verdict(row) is None)
    badges = [*(_tick(listing, item) for item in shown), *map(_badge, open_rows)]
    marks = [
        explained(
            f"{badge.glyph} {badge.word}".strip(), badge.meaning, styled_text.TONES[badge.tone]
        )
        for badge in dict.fromkeys(filter(None, badges))
    ]
    if any(isinstance(item, RowGroup) and item.name not in listing.opened for item in shown):
        marks.append(explained("▸", "a folded group, with its count"))
    if not of_a_scan and (several := next((r for r in rows if len(r.members) > 1), None)):
        marks.append(explained(f"×{len(several.members)}", "findings on one issue"))
    if listing.group_by == "rule" and any(
        isinstance(i, RowGroup) and " + " in i.name for i in shown
    ):
        marks.append(explained("A + B", "both report each issue"))
    return marks


def columns(listing: Listing, of_a_scan: bool) -> list[Column[Item]]:
    """Make them anew when a line that stays would look different."""
    groups = listing.groups
    largest = max((group.size for group in groups), default=1)
    digits = len(f"{largest:,}")
    name_width = min(_NAME_WIDTH, max((len(group.name) for group in groups), default=0))

    def line(item: Item, width: int) -> Content:
        tick = _tick(listing, item)
        parts = [styled_text.badge(tick, word=False) if tick else Content(" ")] * bool(
            listing.ticked
        )
        width -= 2 * len(parts)
        if isinstance(item, RowGroup):
            parts += heading(item, width)
        else:
            parts += _row(listing, item, width, of_a_scan)
        return Content(" ").join(parts)

    def heading(group: RowGroup, width: int) -> Iterator[Content]:
        yield styled_text.muted("▾" if group.name in listing.opened else "▸")
        yield Content.styled(f"{group.size:>{digits},}", "bold")
        bar = _BAR_WIDTH if width >= _LONG_BARS_FROM else _BAR_WIDTH // 2
        halves = max(1, round(2 * bar * group.size / largest))
        yield _padded(Content.styled("━" * (halves // 2) + "╸" * (halves % 2), "$primary"), bar)
        if listing.group_by != "severity" and any(one.severity for one in groups):
            yield _padded(styled_text.severity(group.severity), _SEVERITY_WIDTH)
        if listing.group_by == "file":
            yield styled_text.tail(group.name, width - digits - bar - _SEVERITY_WIDTH - 5, "")
        elif listing.group_by == "rule":
            yield _padded(styled_text.tail(group.name, _NAME_WIDTH, "bold"), name_width)
            yield styled_text.muted(group.rows[0].lead.message if group.rows[0].lead.rule else "")
        else:
            yield styled_text.severity(group.name) or styled_text.line(group.name, "bold")

    return [Column("", 10, line, grow=1)]


def _row(listing: Listing, row: QueueQuestion, width: int, of_a_scan: bool) -> Iterator[Content]:
    lead, severity = row.lead, styled_text.severity(listing.source.severity(row))
    if listing.group_by:
        yield Content(" ")
    if said := listing.source.verdict(row):
        yield _padded(styled_text.badge(DECIDED[said.state]), 11)
        yield _padded(
            styled_text.muted(next((w for w in said.ways if w in (BULK, BY_RULE)), "")), 4
        )
    elif badge := _badge(row):
        yield _padded(styled_text.badge(badge), 9)
    elif listing.group_by != "severity" or not of_a_scan:
        yield _padded(
            severity or styled_text.muted("" if of_a_scan else "true?"), 6 if of_a_scan else 9
        )
    if of_a_scan:
        if listing.group_by != "rule" or not lead.rule:
            has_rules = any(finding.rule for finding in row.findings)
            tools = " + ".join(dict.fromkeys(tool_name(run.agent) for run, _ in row.members))
            named = styled_text.tail(rules_of(row) if has_rules else tools, _NAME_WIDTH, "bold")
            yield named.pad_right(max(0, 11 - named.cell_length))
        if listing.group_by == "file":
            yield _padded(styled_text.muted(f":{lead.start_line}" if lead.start_line else ""), 5)
        elif listing.group_by == "rule" or width >= _PLACE_FROM:
            room = min(34, width // (3 if listing.group_by == "rule" else 4) + 4)
            yield _padded(styled_text.tail(lead.short_place, room), room)
    elif len(row.members) > 1:
        yield styled_text.muted(f"×{len(row.members)}")
    yield styled_text.line(lead.message)
