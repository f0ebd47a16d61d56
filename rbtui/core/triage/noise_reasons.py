"""Why a person calls a finding noise: one of the standard reasons, or the team's own words."""

from typing import NamedTuple

from rbtui.core.records import Finding
from rbtui.core.triage.current_verdicts import CurrentVerdicts


class NoiseReason(NamedTuple):
    title: str
    advice: str  # what a prompt could say against it


STANDARD_REASONS = {
    "wrong": NoiseReason("wrong", "Have it check each claim against the code before it comments."),
    "nitpick": NoiseReason("nitpick", "Tell it to leave out style and other matters of taste."),
    "pre-existing": NoiseReason(
        "older than this change", "Tell it to comment only on what the change brought in."
    ),
    "vague": NoiseReason(
        "too vague to act on", "Ask it to name the input that fails, and the fix, or say nothing."
    ),
}
NO_REASON = "no reason given"
WITHHELD_REASON = "another reason"  # in place of a team's own words, where they may not be quoted


def reason_title(reason: str) -> str:
    return STANDARD_REASONS[reason].title if reason in STANDARD_REASONS else reason


def parse_reason(typed: str) -> str:
    """What to store: a standard reason however it was spelled, or the words on one line."""
    words = " ".join(typed.split())
    spellings = {s: name for name, one in STANDARD_REASONS.items() for s in (name, one.title)}
    return spellings.get(words.casefold(), words)


def reason_of(verdicts: CurrentVerdicts, finding_id: str) -> str:
    """The latest one given, or "". Two people's reasons never dispute each other."""
    current = verdicts.get("reason", finding_id)
    given = [str(one.change.value) for one in current.verdicts] if current else []
    return next(filter(None, reversed(given)), "")


def reasons_given(verdicts: CurrentVerdicts, finding: Finding) -> list[tuple[str, str]]:
    """Each person's, as (author, title), for as long as the finding is false or disputed."""
    if (current := verdicts.get("reason", finding.id)) is None:
        return []
    is_false = verdicts.relabel(finding.id, finding.label).valid is False
    given = current.verdicts if is_false or verdicts.disputed("valid", finding.id) else ()
    return [(one.author, reason_title(str(one.change.value))) for one in given]
