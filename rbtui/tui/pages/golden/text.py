"""What the Golden page writes: a finding, its evidence, and a set's statistics."""

from collections.abc import Sequence
from itertools import zip_longest

from textual.content import Content

from rbtui.core.golden import proposals
from rbtui.core.golden.bugs import bug_of
from rbtui.core.golden.tags import tags_of
from rbtui.core.mining.routes import routes_of, taken_route
from rbtui.core.records import Finding
from rbtui.core.scoring import statuses
from rbtui.core.scoring.statuses import Badge
from rbtui.core.text import counted, visible_line
from rbtui.flows.golden.edit import GoldenRow
from rbtui.flows.golden.overview import Breakdown, Statistics, evidence, state_of
from rbtui.tui.render import describe, styled_text

PROPOSED = Badge("◇", "proposed", "warning", "")
ACCEPTED = Badge("◆", "accepted", "success", "")
_BADGES = {
    "proposed": PROPOSED,
    "true": Badge("◆", "true", "success", ""),
    "known false": statuses.MATCHED_FALSE,
    "undecided": statuses.PENDING,
    "disputed": Badge("!", "disputed", "error", ""),
}
_DIFF_STYLES = {"+": "$text-success", "-": "$text-error", "@": "$text-secondary"}
_SOURCES_SHOWN, _FACTS_SHOWN = 12, 3
_WORTH_SHOWING = 0.05  # the probability of a candidate that cannot be taken
_CHART_WIDTH, _CHART_GAP, _NAME_WIDTH, _VALUES_SHOWN = 37, 3, 16, 12


def badge_of(row: GoldenRow) -> Badge:
    return _BADGES[state_of(row)]


def finding_text(row: GoldenRow) -> Content:
    """The judge's labels are always called suggestions, and never look like a person's."""
    finding = row.finding
    label, (suggested, judge) = finding.label, proposals.suggestion(finding)
    waiting = row.entry.membership == "proposed"
    truth = {True: "true", False: "false", None: ""}
    offered = [
        truth[suggested.valid] if waiting else "",
        None if label.severity else suggested.severity,
        None if label.category else suggested.category,
    ]
    offer = " · ".join(filter(None, offered))
    model = finding.source.get("rewritten_by")
    return styled_text.lines(
        styled_text.joined(
            styled_text.badge(badge_of(row)),
            styled_text.line(bug_of(finding).id, "bold"),
            styled_text.muted(f"its source says {truth[label.valid]}")
            if waiting and label.valid is not None
            else None,
            styled_text.severity(label.severity),
            styled_text.muted(label.category or ""),
            styled_text.muted(finding.cwe or ""),
            styled_text.line(", ".join(tags_of(finding)), styled_text.TONES["accent"]),
            styled_text.muted(describe.claims_text(finding, label)),
            styled_text.line(f"{judge} suggests: {offer}", f"italic {styled_text.MUTED}")
            if offer
            else None,
        ),
        styled_text.prose(finding.message),
        styled_text.muted(f"Worded by {model}") if model else None,
        styled_text.prose(suggested.reason, f"italic {styled_text.MUTED}") if offered[0] else None,
    )


def candidates_text(finding: Finding, width: int, *, brief: bool = False) -> Content | None:
    """One line each, and the evidence for the one that is taken. `brief`: only that one's line."""
    routes, taken = routes_of(finding), taken_route(finding)
    lines = []
    usable = [route for route in routes if route.head]
    for route in routes:
        if route == taken:
            count = f"{usable.index(route) + 1} of {len(usable)}: " if brief and route.head else ""
            lines.append(styled_text.line(f"● {count}{route.line}", "bold"))
            facts = () if brief else route.evidence.splitlines()[:_FACTS_SHOWN]
            lines += [styled_text.muted(f"↳ {fact}") for fact in facts]
        elif not brief and (route.head or route.probability >= _WORTH_SHOWING):
            lines.append(
                styled_text.line(f"○ {route.line}", "" if route.head else styled_text.MUTED)
            )
    cut = (line.truncate(max(width, 1), ellipsis=True) for line in lines)
    return styled_text.lines(*cut) if lines else None


def evidence_text(finding: Finding, *, brief: bool = False) -> Content:
    """`brief` leaves out a diff's unchanged lines, where room is short."""
    sources = proposals.sources_of(finding)
    parts: list[Content] = []
    for source in sources[:_SOURCES_SHOWN]:
        heading, words, facts, diff = evidence(finding, source)
        parts += ([styled_text.BLANK] if parts else []) + [
            styled_text.line(heading, "bold $text-accent")
        ]
        parts += [styled_text.prose(words)] if words else []
        parts += [styled_text.prose(facts, styled_text.MUTED)] if facts and not brief else []
        for hunk in f"\n{diff}".split("\n@@ ")[1:]:
            parts += _hunk(hunk.split("\n"), brief)
    if (more := len(sources) - _SOURCES_SHOWN) > 0:
        parts.append(styled_text.muted(f"… and {counted(more, 'more source')}"))
    return styled_text.lines(*parts)


def _hunk(lines: Sequence[str], brief: bool) -> list[Content]:
    """Without the indentation that all of its lines share."""
    shown = [
        (line[:1], visible_line(line[1:]))
        for line in lines[1:]
        if not brief or (line[:1] != " " and line[1:].strip())
    ]
    indent = min((len(text) - len(text.lstrip()) for _, text in shown if text.strip()), default=0)
    return [
        styled_text.line(lines[0], _DIFF_STYLES["@"]),
        *(
            Content.styled(f"{kind} {text[indent:]}", _DIFF_STYLES.get(kind, styled_text.MUTED))
            for kind, text in shown
        ),
    ]


def statistics_text(found: Statistics, width: int) -> Content:
    """As many charts side by side as fit."""
    across = max(1, min(3, (width + _CHART_GAP) // (_CHART_WIDTH + _CHART_GAP)))
    each = (width + _CHART_GAP) // across - _CHART_GAP
    charts = [_chart(one, each) for one in found.breakdowns if one.counts]
    lines = [styled_text.line(found.sentence)]
    if found.proposed_count:
        lines.append(
            Content.assemble(
                ("━", styled_text.TONES["accent"]),
                (" counted   ", styled_text.MUTED),
                ("┅", styled_text.TONES["warning"]),
                (" proposed, and not scored yet", styled_text.MUTED),
            )
        )
    for first in range(0, len(charts), across):
        lines.append(styled_text.BLANK)
        for cells in zip_longest(*charts[first : first + across], fillvalue=styled_text.BLANK):
            padded = (cell.pad_right(each - cell.cell_length) for cell in cells)
            lines.append(Content(" " * _CHART_GAP).join(padded))
    return styled_text.lines(*lines)


def _chart(breakdown: Breakdown, width: int) -> list[Content]:
    rows = list(breakdown.counts.items())
    figures = {
        name: f"{count:,}"
        + (f"+{breakdown.proposed.get(name, 0):,}" if name in breakdown.proposed else "")
        for name, count in rows
    }
    digits = max(map(len, figures.values()))
    room = max(1, width - _NAME_WIDTH - digits - 3)
    lines = [styled_text.line(breakdown.name.title(), "bold")]
    for name, count in rows[:_VALUES_SHOWN]:
        waiting = breakdown.proposed.get(name, 0)
        solid, dashed = (-(-room * n // breakdown.most) for n in (count, waiting))
        label = styled_text.muted(name).truncate(_NAME_WIDTH, ellipsis=True, pad=True)
        lines.append(
            Content.assemble(
                label,
                f" {figures[name]:>{digits}} ",
                ("━" * solid, styled_text.TONES["accent"]),
                ("┅" * dashed, styled_text.TONES["warning"]),
            )
        )
    more = len(rows) - _VALUES_SHOWN
    return lines + ([styled_text.muted(f"… and {more:,} more")] if more > 0 else [])
