"""How a finding's status is marked. Each has a glyph and a word, so that none rests on colour."""

from typing import Literal, NamedTuple, TypeAlias

from rbtui.core.golden.entries import GoldenEntry
from rbtui.core.scoring.resolution import ResolvedFinding

Tone: TypeAlias = Literal["success", "warning", "error", "accent", "muted"]


class Badge(NamedTuple):
    glyph: str
    word: str
    tone: Tone
    meaning: str


MATCHED = Badge("✓", "matched", "success", "The same issue as a true golden finding.")
MATCHED_FALSE = Badge("⊗", "known false", "error", "The same issue as a known false finding.")
DUPLICATE = Badge("≡", "duplicate", "muted", "Repeats an issue that was already raised.")
NOVEL = Badge("★", "novel", "accent", "True, and not in the golden set.")
FALSE = Badge("✗", "false", "error", "False, and not in the golden set.")
PENDING = Badge("?", "pending", "warning", "Not decided yet. It never counts as false.")
MISSED = Badge("○", "missed", "error", "A true golden finding that the agent did not raise.")
AVOIDED = Badge("·", "avoided", "muted", "A known false finding that the agent did not raise.")
UNREVIEWED = Badge("–", "no review", "muted", "The agent has no result for this PR.")
BADGES = (MATCHED, MATCHED_FALSE, DUPLICATE, NOVEL, FALSE, PENDING, MISSED, AVOIDED, UNREVIEWED)

_BY_STATUS = {
    "matched_tp": MATCHED,
    "matched_fp": MATCHED_FALSE,
    "novel_tp": NOVEL,
    "novel_fp": FALSE,
    "pending": PENDING,
}


def finding_badge(resolved: ResolvedFinding) -> Badge:
    return (
        DUPLICATE
        if resolved.duplicate and resolved.claimed is None
        else _BY_STATUS[resolved.status]
    )


def golden_badge(entry: GoldenEntry, covered: bool | None) -> Badge:
    valid = entry.finding.label.valid
    if covered is None or valid is None:
        return PENDING
    if valid:
        return MATCHED if covered else MISSED
    return MATCHED_FALSE if covered else AVOIDED
