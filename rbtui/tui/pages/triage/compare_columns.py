"""The columns of the Compare page's two lists."""

from collections.abc import Sequence

from textual.content import Content

from rbtui.core.records import Finding
from rbtui.core.scoring.resolution import ResolvedFinding
from rbtui.core.scoring.shown_matches import shown_golden
from rbtui.core.scoring.statuses import Badge, finding_badge
from rbtui.flows.scoring.cases import Case
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.table import Column


def finding_columns(case: Case, width: int, narrow: bool) -> list[Column[ResolvedFinding]]:
    digits = len(str(len(case.golden)))

    def partner(resolved: ResolvedFinding, _: int) -> Content:
        index = shown_golden(case.resolver, resolved)
        if index is None:
            return styled_text.BLANK
        golden, number = case.golden[index].finding, styled_text.line(f"→{index + 1}")
        number = number.truncate(digits + 1, pad=True)
        answer = case.evidence.comparison(resolved.finding, golden)
        if case.evidence.verdicts.get("link", resolved.finding.id, golden.id):
            return styled_text.joined(number, styled_text.muted("said"), gap=" ")
        chance = f"{answer.probability:.2f}" if answer and answer.probability is not None else ""
        style = styled_text.TONES["warning"] if answer and answer.unsure else styled_text.MUTED
        return styled_text.joined(number, styled_text.line(chance, style), gap=" ")

    columns: list[Column[ResolvedFinding]] = [
        Column(
            "",
            1 if narrow else 13,
            lambda r, w: styled_text.badge(finding_badge(r), word=w > 1),
        ),
        Column("", digits + 6, partner),
        Column("", 10, lambda r, _: styled_text.line(r.finding.message), grow=1),
    ]
    if width >= 150 and any(entry.finding.file for entry in case.golden):
        columns.append(
            Column("", 18, lambda r, w: styled_text.tail(r.finding.short_place, w), right=True)
        )
    return columns


def golden_columns(
    case: Case, badges: Sequence[Badge], width: int, narrow: bool
) -> list[Column[Finding]]:
    index = {entry.finding.id: i for i, entry in enumerate(case.golden)}
    columns: list[Column[Finding]] = [
        Column("", 2, lambda f, _: styled_text.muted(index[f.id] + 1), right=True),
        Column(
            "",
            1 if narrow else 13,
            lambda f, w: styled_text.badge(badges[index[f.id]], word=w > 1),
        ),
        Column("", 6, lambda f, _: styled_text.severity(f.label.severity)),
        Column("", 10, lambda f, _: styled_text.line(f.message), grow=1),
    ]
    if width >= 150 and any(entry.finding.file for entry in case.golden):
        columns.append(Column("", 18, lambda f, w: styled_text.tail(f.short_place, w), right=True))
    return columns
