"""A finding together with what people decided about it."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from rbtui.core.records import Finding
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.reviewer_labels import stated_label

Status: TypeAlias = Literal[
    "confirmed", "disputed", "unchecked", "wont_fix", "false", "duplicate", "fixed"
]
KEPT: tuple[Status, ...] = ("confirmed", "disputed", "unchecked", "wont_fix")


@dataclass(frozen=True, slots=True)
class Triaged:
    finding: Finding
    status: Status
    severity: str | None  # a person's, or else the reviewer's claim
    notes: tuple[str, ...] = ()  # each as "author: text"
    category: str | None = None  # as `severity`

    @property
    def tool(self) -> str:
        return self.finding.producer or "reviewer"


def triaged(finding: Finding, verdicts: CurrentVerdicts) -> Triaged:
    label = stated_label(finding, verdicts)
    validity = verdicts.get("valid", finding.id)
    reasons = [(d.author, d.change.reason) for d in (validity.verdicts if validity else ())]
    notes = (f"{author}: {text}" for author, text in reasons + verdicts.notes(finding.id) if text)
    return Triaged(
        finding,
        _status(finding.id, verdicts),
        label.severity,
        tuple(notes),
        label.category,
    )


def _status(subject: str, verdicts: CurrentVerdicts) -> Status:
    valid, resolution = verdicts.value("valid", subject), verdicts.value("resolution", subject)
    if valid is False:
        return "false"
    if resolution == "fixed":
        return "fixed"
    if verdicts.value("duplicate", subject):
        return "duplicate"
    if resolution == "wont_fix":
        return "wont_fix"
    if verdicts.disputed("valid", subject):
        return "disputed"
    return "confirmed" if valid else "unchecked"
