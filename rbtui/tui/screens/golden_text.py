"""What the Golden page writes: a finding, its evidence, and a set's statistics."""

from collections.abc import Sequence
from itertools import zip_longest

from textual.content import Content

from rbtui.core.golden import proposals
from rbtui.core.records import Finding
from rbtui.core.scoring.statuses import Badge
from rbtui.core.text import counted, visible_line
from rbtui.flows.golden.edit import Row
from rbtui.flows.golden.overview import Breakdown, Statistics, evidence, state_of
from rbtui.tui import describe, ink

_BADGES = {
    "proposed": Badge("◇", "proposed", "warning", ""),
    "true": Badge("◆", "true", "success", ""),
    "known false": Badge("✗", "known false", "error", ""),
    "undecided": Badge("?", "undecided", "warning", ""),
    "disputed": Badge("!", "disputed", "error", ""),
}
_DIFF_STYLES = {"+": "$text-success", "-": "$text-error", "@": "$text-secondary"}
_SOURCES_SHOWN = 12
_CHART_WIDTH, _CHART_GAP, _NAME_WIDTH, _VALUES_SHOWN = 37, 3, 16, 12


def badge_of(row: Row) -> Badge:
    return _BADGES[state_of(row)]


def finding_text(row: Row) -> Content:
    """The judge's labels are always called suggestions, and never look like a person's."""
    finding = row.finding
    label, (suggested, judge) = finding.label, proposals.suggestion(finding)
    waiting = row.entry.membership == "proposed"
    truth = {True: "true", False: "false", None: ""}
    offered = [
        truth[suggested.valid] * waiting,
        (suggested.severity or "") * (not label.severity),
        (suggested.category or "") * (not label.category),
    ]
    offer = " · ".join(filter(None, offered))
    model = finding.source.get("rewritten_by")
    return ink.lines(
        ink.joined(
            ink.badge(badge_of(row)),
            ink.muted(f"its source says {truth[label.valid]}")
            if waiting and label.valid is not None
            else None,
            ink.severity(label.severity),
            ink.muted(label.category or ""),
            ink.muted(describe.claims_text(finding, label)),
            ink.line(f"{judge} suggests: {offer}", f"italic {ink.MUTED}") if offer else None,
        ),
        ink.prose(finding.message),
        ink.muted(f"Worded by {model}") if model else None,
        ink.prose(suggested.reason, f"italic {ink.MUTED}") if offered[0] else None,
    )


def evidence_text(finding: Finding, *, brief: bool = False) -> Content:
    """`brief` leaves out a diff's unchanged lines, where room is short."""
    sources = proposals.sources_of(finding)
    parts: list[Content] = []
    for source in sources[:_SOURCES_SHOWN]:
        heading, words, facts, diff = evidence(finding, source)
        parts += [ink.BLANK] * bool(parts) + [ink.line(heading, "bold $text-accent")]
        parts += [ink.prose(words)] * bool(words)
        parts += [ink.prose(facts, ink.MUTED)] * bool(facts and not brief)
        for hunk in f"\n{diff}".split("\n@@ ")[1:]:
            parts += _hunk(hunk.split("\n"), brief)
    if (more := len(sources) - _SOURCES_SHOWN) > 0:
        parts.append(ink.muted(f"… and {counted(more, 'more source')}"))
    return ink.lines(*parts)


def _hunk(lines: Sequence[str], brief: bool) -> list[Content]:
    """Without the indentation that all of its lines share."""
    shown = [
        (line[:1], visible_line(line[1:]))
        for line in lines[1:]
        if not brief or (line[:1] != " " and line[1:].strip())
    ]
    indent = min((len(text) - len(text.lstrip()) for _, text in shown if text.strip()), default=0)
    return [
        ink.line(lines[0], _DIFF_STYLES["@"]),
        *(
            Content.styled(f"{kind} {text[indent:]}", _DIFF_STYLES.get(kind, ink.MUTED))
            for kind, text in shown
        ),
    ]


def statistics_text(found: Statistics, width: int) -> Content:
    """As many charts side by side as fit."""
    across = max(1, min(3, (width + _CHART_GAP) // (_CHART_WIDTH + _CHART_GAP)))
    each = (width + _CHART_GAP) // across - _CHART_GAP
    charts = [_chart(one, each) for one in found.breakdowns if one.counts]
    lines = [ink.line(found.sentence)]
    if found.proposed_count:
        lines.append(
            Content.assemble(
                ("━", ink.TONES["accent"]),
                (" counted   ", ink.MUTED),
                ("┅", ink.TONES["warning"]),
                (" proposed, and not scored yet", ink.MUTED),
            )
        )
    for first in range(0, len(charts), across):
        lines.append(ink.BLANK)
        for cells in zip_longest(*charts[first : first + across], fillvalue=ink.BLANK):
            padded = (cell.pad_right(each - cell.cell_length) for cell in cells)
            lines.append(Content(" " * _CHART_GAP).join(padded))
    return ink.lines(*lines)


def _chart(breakdown: Breakdown, width: int) -> list[Content]:
    rows = list(breakdown.counts.items())
    figures = {
        name: f"{count:,}" + f"+{breakdown.proposed.get(name, 0):,}" * (name in breakdown.proposed)
        for name, count in rows
    }
    digits = max(map(len, figures.values()))
    room = max(1, width - _NAME_WIDTH - digits - 3)
    lines = [ink.line(breakdown.name.title(), "bold")]
    for name, count in rows[:_VALUES_SHOWN]:
        waiting = breakdown.proposed.get(name, 0)
        solid, dashed = (-(-room * n // breakdown.most) for n in (count, waiting))
        label = ink.muted(name).truncate(_NAME_WIDTH, ellipsis=True, pad=True)
        lines.append(
            Content.assemble(
                label,
                f" {figures[name]:>{digits}} ",
                ("━" * solid, ink.TONES["accent"]),
                ("┅" * dashed, ink.TONES["warning"]),
            )
        )
    more = len(rows) - _VALUES_SHOWN
    return lines + [ink.muted(f"… and {more:,} more")] * (more > 0)
