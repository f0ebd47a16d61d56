"""A finding together with what people decided about it."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from rbtui.core.records import Finding
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.noise_reasons import reasons_given
from rbtui.core.triage.reviewer_labels import stated_label
from rbtui.core.triage.verdicts import DECIDING_KINDS

Status: TypeAlias = Literal[
    "confirmed", "disputed", "unchecked", "wont_fix", "false", "duplicate", "fixed"
]
KEPT: tuple[Status, ...] = ("confirmed", "disputed", "unchecked", "wont_fix")
# Where the word that `is:` and `rbtui decide` take is another.
STATE_OF_STATUS = {"confirmed": "true", "unchecked": "open", "wont_fix": "wont-fix"}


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
    said = filter(None, (verdicts.get(kind, finding.id) for kind in DECIDING_KINDS))
    reasons = [(d.author, d.change.reason) for current in said for d in current.verdicts]
    reasons += reasons_given(verdicts, finding)
    notes = (f"{author}: {text}" for author, text in reasons + verdicts.notes(finding.id) if text)
    return Triaged(
        finding,
        status_of(finding.id, verdicts),
        label.severity,
        tuple(notes),
        label.category,
    )


def status_of(subject: str, verdicts: CurrentVerdicts) -> Status:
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
