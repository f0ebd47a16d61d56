"""Which scanners tell a grave finding from a slight one."""

from rbtui.formats.common.node import fold

# Each writes one level on every finding, or none where a format then supplies its default.
# One file cannot show that: a small scan by any tool may hold only errors.
_ONE_LEVEL = frozenset({"ruff", "flake8", "gitleaks", "trufflehog"})


def grades(tool: str) -> bool:
    """Whether a level from this tool is a severity. An unknown tool is taken at its word."""
    return fold(tool) not in _ONE_LEVEL
