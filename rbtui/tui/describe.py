"""Findings, labels and score changes in words."""

from collections.abc import Sequence

from textual.content import Content

from rbtui.core import columns
from rbtui.core.decisions import Verdicts
from rbtui.core.golden import GoldenEntry
from rbtui.core.labels import NO_LABEL, SCOPES, Label
from rbtui.core.records import Finding
from rbtui.core.resolution import ResolvedFinding
from rbtui.core.statuses import Badge, finding_badge
from rbtui.flows.cases import Case
from rbtui.flows.results import Leaderboard
from rbtui.tui import ink

_RESOLUTIONS = {"fixed": "fixed", "wont_fix": "won't fix"}
_WARNING = ink.TONES["warning"]


def _label(label: Label) -> Content:
    truth = None
    if label.valid is not None:
        truth = ink.line(
            "true" if label.valid else "false", ink.TONES["success" if label.valid else "error"]
        )
    return ink.joined(
        truth,
        ink.severity(label.severity),
        ink.muted(label.category or ""),
        ink.muted("" if label.scope == SCOPES[0] else label.scope or ""),
    )


def _remarks(finding: Finding, verdicts: Verdicts) -> list[Content]:
    remarks = []
    for (kind, _), standing in verdicts.about(finding.id).items():
        if kind != "note" and standing.disputed:
            words = "; ".join(
                f"{d.author} says {str(d.change.value).lower()}" for d in standing.decisions
            )
            remarks.append(ink.line(f"Disputed {kind}: {words}", _WARNING))
    if state := _RESOLUTIONS.get(str(verdicts.value("resolution", finding.id))):
        remarks.append(ink.line(f"Marked {state}", ink.TONES["accent"]))
    return remarks + [
        ink.prose(f"✎ {author}: {text}", "italic") for author, text in verdicts.notes(finding.id)
    ]


def shown_label(case: Case, finding: Finding) -> Label:
    """An unmatched finding's label, filled in from its own claim and the judge's suggestion."""
    label, _ = case.evidence.label(finding)
    assessment = case.evidence.assessments.get(finding.id)
    suggested = assessment.label if assessment else NO_LABEL
    return Label(
        label.valid,
        label.severity or finding.severity or suggested.severity,
        label.category or suggested.category,
    )


def _own_label(case: Case, resolved: ResolvedFinding) -> list[Content]:
    finding, label = resolved.finding, resolved.label
    assessment = case.evidence.assessments.get(finding.id)
    if label.valid is None:
        shown = shown_label(case, finding)
        kinds = _label(shown)
        source = (
            "set"
            if (shown.severity, shown.category) == (label.severity, label.category)
            else "suggested"
        )
        parts = [
            ink.joined(
                ink.line("Validity pending", _WARNING),
                kinds and kinds + ink.muted(f"({source})").pad_left(1),
            )
        ]
        if assessment and assessment.error:
            parts.append(ink.line(f"The judge failed: {assessment.error}", _WARNING))
        if isinstance(earlier := finding.source.get("suggested"), dict):
            parts.append(
                ink.line(
                    f"Perhaps {str(earlier.get('valid')).lower()}: {earlier.get('why')}", _WARNING
                )
            )
        return parts
    standing = case.evidence.verdicts.get("valid", finding.id)
    if standing:
        author = f"by {standing.authors}"
    elif resolved.label_source == "judge" and assessment:
        author = "by the judge" + (
            f", p {assessment.probability:.2f}" if assessment.probability is not None else ""
        )
    else:
        author = "as recorded"
    return [
        ink.joined(_label(label), ink.muted(author)),
        *([ink.prose(label.reason, ink.MUTED)] if label.reason else []),
    ]


def finding_text(case: Case, resolved: ResolvedFinding, asked: Finding | None = None) -> Content:
    """When `asked` whether it is a given golden finding, its own label is beside the point."""
    finding, status = resolved.finding, ink.badge(finding_badge(resolved))
    if asked:
        elsewhere = resolved.claimed is not None and case.golden[resolved.claimed].finding != asked
        status = ink.muted("Matches another one" * elsewhere)
    claims = [f"claims {finding.severity}" if finding.severity else None, finding.rule, finding.cwe]
    heading = ink.joined(status, *(ink.muted(claim) for claim in claims if claim))
    return ink.lines(
        heading or None,
        ink.prose(finding.message),
        ink.prose(f"Suggests: {finding.suggestion}", ink.MUTED) if finding.suggestion else None,
        *(_own_label(case, resolved) if not asked and resolved.claimed is None else ()),
        *_remarks(finding, case.evidence.verdicts),
    )


def golden_text(case: Case, entry: GoldenEntry, status: Badge | None = None) -> Content:
    finding = entry.finding
    return ink.lines(
        ink.joined(ink.badge(status) if status else None, _label(finding.label)),
        ink.prose(finding.message),
        ink.prose(finding.label.reason, ink.MUTED) if finding.label.reason else None,
        ink.muted(f"From {finding.producer}") if finding.producer else None,
        *_remarks(finding, case.evidence.verdicts),
    )


def link_text(case: Case, finding: Finding, golden: Finding) -> Content:
    """Who says that two findings are one issue or not, how surely, and why."""
    parts = []
    if standing := case.evidence.verdicts.get("link", finding.id, golden.id):
        said = "disputed" if standing.disputed else "same issue" if standing.value else "different"
        parts.append(ink.line(f"{standing.authors}: {said}", "bold"))
    answer = case.evidence.comparison(finding, golden)
    if answer is None:
        parts.append(ink.line("Not judged", _WARNING))
    elif answer.linked is None:
        parts.append(ink.line(f"The judge failed: {answer.reason}", _WARNING))
    else:
        parts.append(
            ink.line(
                f"Judge: {'same issue' if answer.linked else 'different'}",
                "" if standing else "bold",
            )
        )
        if answer.probability is not None:
            unsure = ", unsure" * answer.unsure
            parts.append(
                ink.line(f"p {answer.probability:.2f}{unsure}", _WARNING if unsure else "")
            )
        parts.append(ink.muted(answer.reason))
    return ink.joined(*parts)


def movement(before: Leaderboard | None, after: Leaderboard | None) -> list[Content]:
    """What a verdict did to the leaderboard: places first, then figures."""
    if before is None or after is None:
        return []
    earlier = {row.agent: row for row in before.rows}
    places, figures = [], []
    watched: Sequence[str] = (
        after.view.rank_by,
        "augmented_f",
        "false_alarms_per_pr",
        "duplicates_per_pr",
    )
    for row in after.rows:
        old = earlier.get(row.agent)
        if old is None:
            continue
        if row.rank and old.rank and row.rank < old.rank:
            places.append(ink.line(f"▲ {row.agent} rises to #{row.rank}", "bold $text-success"))
        for column in watched:
            was, now = before.cell(old, column), after.cell(row, column)
            if was != now:
                name = columns.title(column, after.view.beta, short=True)
                figures.append(
                    Content.assemble(
                        ink.line(row.agent), " ", ink.muted(f"{name} {was} →"), " ", (now, "bold")
                    )
                )
                break
    return places + figures
