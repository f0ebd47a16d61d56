"""What judges say."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rbtui.core.labels import NO_LABEL, Label
from rbtui.core.records import digest

# The fields of a finding that a judge's answer may depend on.
JUDGED_FIELDS = ("message", "file", "start_line", "end_line", "rule", "cwe", "suggestion")
JUDGED_DETAILS = ("cwes", "help")  # and the keys of its `details`

# A judge's match inside this band counts as decided, and is also offered for triage.
UNSURE_BAND = (0.2, 0.8)
LEAST_UNSURE, MOST_UNSURE = round(UNSURE_BAND[0] + 0.01, 2), round(UNSURE_BAND[1] - 0.01, 2)


def input_hash(*values: object) -> str:
    """Tells whether what a judge read has changed. Short, since every answer holds one."""
    return digest(*values)[:8]


@dataclass(frozen=True, slots=True)
class JudgeIdentity:
    """A judge's name, and the fingerprint of all that its answers depend on.

    `details` is shown as provenance. Known keys: imported (true for judgments made elsewhere),
    models (name to SHA-256), prompts (name to SHA-256), servers, agreement (a sentence), forced,
    rival_links (true if core/scoring/rival_links.py applies to its answers),
    version (of the matcher's method and weights).
    """

    name: str
    fingerprint: str
    details: Mapping[str, Any] = field(default_factory=dict, hash=False, compare=False)

    @property
    def imported(self) -> bool:
        """Its judgments were made elsewhere, so it cannot be asked again."""
        return bool(self.details.get("imported"))


class Comparison(NamedTuple):
    """Whether two findings are one issue. A failed call has `linked` None, and its cause."""

    linked: bool | None
    probability: float | None = None
    reason: str = ""

    @property
    def unsure(self) -> bool:
        return self.probability is not None and (UNSURE_BAND[0] < self.probability < UNSURE_BAND[1])


class Assessment(NamedTuple):
    """A judge's label for a finding. Without `label.valid` it only suggests, and never scores."""

    label: Label = NO_LABEL
    probability: float | None = None  # that the finding is valid
    error: str = ""  # why the call failed; judging again retries it
