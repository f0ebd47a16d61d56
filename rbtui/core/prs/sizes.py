"""Size bands of pull requests, by changed lines."""

from rbtui.core.records import PullRequest
from rbtui.core.scoring.outcomes import UNKNOWN

_UPPER_BOUNDS = {"small": 100, "medium": 500, "large": 2000}
SIZES = (*_UPPER_BOUNDS, "huge")


def size_band(pr: PullRequest) -> str:
    lines = pr.lines_changed
    if lines is None:
        return UNKNOWN
    return next((name for name, bound in _UPPER_BOUNDS.items() if lines < bound), "huge")
