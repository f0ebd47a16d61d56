"""What a reviewer says about its own finding. A claim is shown and exported, and never scores."""

from rbtui.core.labels import Label
from rbtui.core.records import Finding
from rbtui.core.triage.current_verdicts import CurrentVerdicts

CATEGORY = "category"  # its key in a finding's `source`


def claimed_label(finding: Finding) -> Label:
    category = finding.source.get(CATEGORY)
    return Label(
        severity=finding.severity, category=category if isinstance(category, str) else None
    )


def stated_label(finding: Finding, verdicts: CurrentVerdicts) -> Label:
    """The severity and category that a person set, else the reviewer's own. Never a judge's."""
    said, claimed = verdicts.relabel(finding.id, Label()), claimed_label(finding)
    return Label(
        severity=said.severity or claimed.severity, category=said.category or claimed.category
    )
