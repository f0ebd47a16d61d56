"""What is said about a finding: whether it is true, and of what kind."""

from dataclasses import dataclass

SEVERITIES = ("high", "medium", "low")
CATEGORIES = (
    "correctness",
    "security",
    "reliability",
    "maintainability",
    "testing",
    "documentation",
    "performance",
    "api-architecture",
    "accessibility",
    "other",
)
SCOPES = ("introduced-by-pr", "exacerbated-by-pr", "pre-existing", "unrelated")
DIFFICULTIES = ("easy", "medium", "hard")
CONTEXTS = ("diff-only", "diff-plus-related-files", "broader-project-context")
UNCLASSIFIED = "unclassified"


@dataclass(frozen=True, slots=True)
class Label:
    """Any field may be unknown (None), and unknown is never false."""

    valid: bool | None = None
    severity: str | None = None
    category: str | None = None
    scope: str | None = None
    difficulty: str | None = None
    context_required: str | None = None
    actionable: bool | None = None
    reason: str = ""
    severity_reason: str = ""
    category_reason: str = ""


NO_LABEL = Label()


def parse_severity(word: str | None) -> str | None:
    """High, medium or low in any letter case. Critical is high; anything else is unknown."""
    word = (word or "").strip().lower()
    if word == "critical":
        return "high"
    return word if word in SEVERITIES else None


def severity_order(severity: str | None) -> int:
    """A sort key: worst first, unknown last."""
    return SEVERITIES.index(severity) if severity in SEVERITIES else len(SEVERITIES)
