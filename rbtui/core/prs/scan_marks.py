"""What a rescan notes in a finding's `source`: how it stands to the scan before."""

from rbtui.core.records import Finding

INPUT = "scan_input"  # the reviewer or file that gave it
NEW = "new_in_scan"
REOPENED = "reopened"
NOT_RECHECKED = "not_rechecked"
FIRST = "first_id"


def first_id(finding: Finding) -> str:
    """Its id in the first scan that is known to have reported it."""
    return str(finding.source.get(FIRST, finding.id))


def is_new(finding: Finding) -> bool:
    """The scan before did not report it. In a branch's first scan, nothing is new."""
    return bool(finding.source.get(NEW))


def is_reopened(finding: Finding) -> bool:
    """It was marked fixed, and reported again after that."""
    return bool(finding.source.get(REOPENED))


def is_not_rechecked(finding: Finding) -> bool:
    """It was kept from the scan before, since its reviewer said nothing of the present code."""
    return bool(finding.source.get(NOT_RECHECKED))


def scan_remark(finding: Finding) -> str:
    """A sentence to show with the finding, or nothing."""
    if is_not_rechecked(finding):
        return "From an earlier scan: its reviewer has not seen the code as it is now."
    if is_reopened(finding):
        return "It was marked fixed, but a later scan still reported it."
    return "New since the scan before." if is_new(finding) else ""
