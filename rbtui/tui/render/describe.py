"""Findings, labels and score changes in words."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from textual.content import Content

from rbtui.core.details import suggested_fixes
from rbtui.core.golden.bugs import bug_of
from rbtui.core.golden.entries import GoldenEntry
from rbtui.core.golden.tags import tags_of
from rbtui.core.labels import NO_LABEL, SCOPES, Label
from rbtui.core.records import Finding
from rbtui.core.scoring import columns
from rbtui.core.scoring.resolution import ResolvedFinding
from rbtui.core.scoring.statuses import Badge, finding_badge
from rbtui.core.text import counted, message_line
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.noise_reasons import reasons_given
from rbtui.core.triage.reviewer_labels import claimed_label
from rbtui.core.triage.verdicts import LABEL_KINDS, Kind, NewVerdict
from rbtui.flows.scoring.cases import Case
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.triage.suggestions import SuggestedVerdict
from rbtui.flows.triage.verdicts import Step
from rbtui.formats.common.items import EXTRACTED_BY
from rbtui.tui.render import styled_text

_RESOLUTIONS = {"fixed": "fixed", "wont_fix": "won't fix"}
_FACETS: tuple[Kind, ...] = ("severity", "category", "scope")
_NAME_LENGTH = 36
_QUOTED_LENGTH = 300
_WARNING = styled_text.TONES["warning"]


def _label(label: Label) -> Content:
    truth = None
    if label.valid is not None:
        truth = styled_text.line(
            "true" if label.valid else "false",
            styled_text.TONES["success" if label.valid else "error"],
        )
    return styled_text.joined(
        truth,
        styled_text.severity(label.severity),
        styled_text.muted(label.category or ""),
        styled_text.muted("" if label.scope == SCOPES[0] else label.scope or ""),
    )


def remarks(finding: Finding, verdicts: CurrentVerdicts) -> list[Content]:
    parts = []
    for (kind, _), current in verdicts.about(finding.id).items():
        if current.disputed:
            said = "; ".join(
                f"{d.author} says {str(d.change.value).lower()}" for d in current.verdicts
            )
            parts.append(styled_text.line(f"Disputed {kind}: {said}", _WARNING))
    if state := _RESOLUTIONS.get(str(verdicts.value("resolution", finding.id))):
        parts.append(styled_text.line(f"Marked {state}", styled_text.TONES["accent"]))
    if tags := tags_of(finding):
        parts.append(styled_text.line(f"Tags: {', '.join(tags)}", styled_text.TONES["accent"]))
    for author, reason in reasons_given(verdicts, finding):
        parts.append(styled_text.prose(f"Why false, by {author}: {reason}", "italic"))
    return parts + [
        styled_text.prose(f"✎ {author}: {text}", "italic")
        for author, text in verdicts.notes(finding.id)
    ]


def suggested_change(finding: Finding) -> Content | None:
    """A tool's `suggestion` is only the text that its fix inserts, which says little by itself."""
    described = (fix.description for fix in suggested_fixes(finding.details))
    suggests = next(described, None) or finding.suggestion
    return styled_text.prose(f"Suggests: {suggests}", styled_text.MUTED) if suggests else None


def _facets(case: Case, resolved: ResolvedFinding) -> list[Content]:
    """Severity and category, each with who gave it. A guess shows only where nothing else does."""
    finding, evidence = resolved.finding, case.evidence
    assessment = evidence.assessments.get(finding.id)
    guess, claimed = assessment.label if assessment else NO_LABEL, claimed_label(finding)
    by_giver: dict[str, list[Content]] = defaultdict(list)
    guesses = []
    for kind in _FACETS:
        if value := getattr(resolved.label, kind):
            current = evidence.verdicts.get(kind, finding.id)
            otherwise = "as recorded" if guess.valid is None else "by the judge"
            if value != SCOPES[0]:
                giver = f"set by {current.authors}" if current else otherwise
                by_giver[giver].append(styled_text.severity(value) or styled_text.muted(value))
        elif getattr(guess, kind) and not getattr(claimed, kind):
            guesses.append(f"{getattr(guess, kind)}?")
    given = [
        styled_text.joined(*values, styled_text.muted(giver)) for giver, values in by_giver.items()
    ]
    guessed = f"The judge's guess: {' · '.join(guesses)}"
    return [*given, styled_text.line(guessed, f"italic {styled_text.MUTED}")] if guesses else given


def _own_label(case: Case, resolved: ResolvedFinding) -> list[Content]:
    finding, label = resolved.finding, resolved.label
    assessment = case.evidence.assessments.get(finding.id)
    if label.valid is None:
        parts = [styled_text.line("Validity pending", _WARNING), *_facets(case, resolved)]
        if assessment and assessment.error:
            parts.append(styled_text.line(f"The judge failed: {assessment.error}", _WARNING))
        return parts
    current = case.evidence.verdicts.get("valid", finding.id)
    if current:
        author = f"by {current.authors}"
    elif resolved.label_source == "judge" and assessment:
        author = "by the judge" + (
            f", p {assessment.probability:.2f}" if assessment.probability is not None else ""
        )
    else:
        author = "as recorded"
    return [
        styled_text.joined(_label(Label(label.valid)), styled_text.muted(author)),
        *_facets(case, resolved),
        *([styled_text.prose(label.reason, styled_text.MUTED)] if label.reason else []),
    ]


def suggestion_text(suggested: SuggestedVerdict, key: str) -> Content:
    by = f", as {suggested.by} said" if suggested.by else ""
    earlier, golden = suggested.earlier, suggested.golden
    return styled_text.lines(
        styled_text.prose(f"Perhaps {suggested.verdict}{by}. Press {key} to accept.", _WARNING),
        styled_text.prose(f"Golden: {message_line(golden.message, _QUOTED_LENGTH)}")
        if golden
        else None,
        styled_text.prose(
            f"{suggested.why} {message_line(earlier.message, _QUOTED_LENGTH) if earlier else ''}",
            styled_text.MUTED,
        ),
    )


def claims_text(finding: Finding, label: Label = NO_LABEL) -> str:
    """The severity and category that its reviewer gave, but for those that `label` has."""
    claimed = claimed_label(finding)
    claims = " ".join(filter(None, (getattr(claimed, k) for k in _FACETS if not getattr(label, k))))
    return f"claims {claims}" if claims else ""


def finding_text(
    case: Case,
    resolved: ResolvedFinding,
    asked: Finding | None = None,
    suggested: Content | None = None,
) -> Content:
    """When `asked` whether it is a given golden finding, its own label is beside the point."""
    finding, status = resolved.finding, styled_text.badge(finding_badge(resolved))
    if asked:
        elsewhere = resolved.claimed is not None and case.golden[resolved.claimed].finding != asked
        status = styled_text.muted("Matches another one" if elsewhere else "")
    claims = [claims_text(finding), finding.rule, finding.cwe]
    if EXTRACTED_BY in finding.source:
        claims.append(f"extracted by {finding.source[EXTRACTED_BY]}")
    heading = styled_text.joined(status, *(styled_text.muted(claim) for claim in claims if claim))
    return styled_text.lines(
        heading or None,
        styled_text.prose(finding.message),
        suggested,
        suggested_change(finding),
        *(_own_label(case, resolved) if not asked and resolved.claimed is None else ()),
        *remarks(finding, case.evidence.verdicts),
    )


def golden_text(
    case: Case, entry: GoldenEntry, status: Badge | None = None, why_missed: str = ""
) -> Content:
    finding = entry.finding
    return styled_text.lines(
        styled_text.joined(
            styled_text.badge(status) if status else None,
            _label(finding.label),
            styled_text.muted(bug_of(finding).id),
            styled_text.muted(finding.cwe or ""),
            styled_text.muted(claims_text(finding, finding.label)),
        ),
        styled_text.prose(finding.message),
        styled_text.line(f"Why missed: {why_missed}", _WARNING) if why_missed else None,
        styled_text.prose(finding.label.reason, styled_text.MUTED)
        if finding.label.reason
        else None,
        styled_text.muted(f"From {finding.producer}") if finding.producer else None,
        *remarks(finding, case.evidence.verdicts),
    )


def link_text(case: Case, finding: Finding, golden: Finding) -> Content:
    """Who says that two findings are one issue or not, how surely, and why."""
    parts = []
    if current := case.evidence.verdicts.get("link", finding.id, golden.id):
        said = "disputed" if current.disputed else "same issue" if current.value else "different"
        parts.append(styled_text.line(f"{current.authors}: {said}", "bold"))
    answer = case.evidence.comparison(finding, golden)
    if answer is None:
        parts.append(styled_text.line("Not judged", _WARNING))
    elif answer.linked is None:
        parts.append(styled_text.line(f"The judge failed: {answer.reason}", _WARNING))
    else:
        parts.append(
            styled_text.line(
                f"Judge: {'same issue' if answer.linked else 'different'}",
                "" if current else "bold",
            )
        )
        if answer.probability is not None:
            unsure = ", unsure" if answer.unsure else ""
            parts.append(
                styled_text.line(f"p {answer.probability:.2f}{unsure}", _WARNING if unsure else "")
            )
        parts.append(styled_text.muted(answer.reason))
    return styled_text.joined(*parts)


def _badges(case: Case) -> dict[str, Badge]:
    reviews = case.shown.values()
    return {one.finding.id: finding_badge(one) for review in reviews for one in review.findings}


def _overruled(change: NewVerdict, before: Case, after: Case) -> str:
    """What people had said instead."""
    was, now = (
        case.evidence.verdicts.value(change.kind, change.subject, change.other)
        for case in (before, after)
    )
    if was is None or now is None or was == now or change.kind not in ("link", *LABEL_KINDS):
        return ""
    linked = "same issue" if was else "different"
    return f"was {linked if change.kind == 'link' else str(was).lower()}"


def effect(step: Step, before: Case | None, after: Case) -> list[Content]:
    """What became of a step's finding and of others, and which finding that was."""
    if not step.verdicts:
        return []
    change = step.verdicts[0].change
    findings = chain(
        (entry.finding for entry in after.entries),
        (finding for review in after.reviews.values() for finding in review.findings),
    )
    finding = next((one for one in findings if one.id == change.subject), None)
    name = (
        message_line(f"{finding.short_place} {finding.message}".strip(), _NAME_LENGTH)
        if finding
        else ""
    )
    numbers = [
        f"golden {i + 1}" for i, e in enumerate(after.golden) if e.finding.id == change.other
    ]
    facts = []
    if before:
        was, now = _badges(before), _badges(after)
        moved = {id_ for id_, badge in now.items() if was.get(id_, badge) != badge}
        if change.subject in moved:
            facts.append(f"{was[change.subject].word} → {now[change.subject].word}")
        facts.append(_overruled(change, before, after))
        asked = {one.id for _, one in step.seen.findings} if step.seen else set()
        if others := len(moved - step.subjects - asked):
            facts.append(f"{counted(others, 'other')} changed")
    return [
        styled_text.joined(*map(styled_text.line, facts), *map(styled_text.muted, [name, *numbers]))
    ]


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
            places.append(
                styled_text.line(f"▲ {row.title} rises to #{row.rank}", "bold $text-success")
            )
        for column in watched:
            was, now = before.cell(old, column), after.cell(row, column)
            if was != now:
                name = columns.title(column, after.view.beta, short=True)
                figures.append(
                    Content.assemble(
                        styled_text.line(row.agent),
                        " ",
                        styled_text.muted(f"{name} {was} →"),
                        " ",
                        (now, "bold"),
                    )
                )
                break
    return places + figures
