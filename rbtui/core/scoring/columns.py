"""How the leaderboard's columns are named and written, wherever they appear."""

import math

from rbtui.core.scoring.metrics import PER_PR, Estimate

_TITLES = {
    "grounded_precision": ("Grounded precision", "G-P"),
    "grounded_recall": ("Grounded recall", "G-R"),
    "grounded_f": ("Grounded F{beta}", "G-F{beta}"),
    "augmented_precision": ("Augmented precision", "A-P"),
    "augmented_recall": ("Augmented recall", "A-R"),
    "augmented_f": ("Augmented F{beta}", "A-F{beta}"),
    "findings_per_pr": ("Findings per PR", "Per PR"),
    "hit_rate": ("Hit rate", "Hit"),
    "false_alarms_per_pr": ("False alarms per PR", "False"),
    "duplicates_per_pr": ("Duplicates per PR", "Dups"),
}
MEANINGS = {
    "grounded_precision": (
        "Of its findings that match a golden finding, the share that match a true one."
    ),
    "grounded_recall": "Of the true golden findings, the share that it caught.",
    "grounded_f": "Grounded precision and recall in one figure. A β above 1 favours recall.",
    "augmented_precision": "Of all its findings, the share that are true: matched or novel.",
    "augmented_recall": "Recall, with its true novel findings added to both sides.",
    "augmented_f": "Augmented precision and recall in one figure. A β above 1 favours recall.",
    "findings_per_pr": "How much there is to read on each PR.",
    "hit_rate": "Of all its findings, the share that match a true golden finding.",
    "false_alarms_per_pr": "Findings that are false or match a known false finding, for each PR.",
    "duplicates_per_pr": "Findings that repeat an earlier one, for each PR.",
}
NOT_BLIND = "not blind"
UNDEFINED = "–"
BY_CONSTRUCTION = "n/a"
BY_CONSTRUCTION_NOTE = (
    "The golden set has no false findings here, so grounded precision is 100% by construction. "
    "Read hit rate instead."
)


def title(column: str, beta: float = 1.0, *, short: bool = False) -> str:
    return _TITLES[column][short].format(beta=f"{beta:g}")


def lower_is_better(column: str) -> bool:
    return column in PER_PR


def worse_end(column: str, estimate: Estimate) -> float | None:
    """What a range ranks by."""
    return estimate.high if lower_is_better(column) else estimate.low


def marked(agent: str, blind: bool | None) -> str:
    """An agent's name wherever it is ranked."""
    return f"{agent} ({NOT_BLIND})" if blind is False else agent


def figure(column: str, value: float, digits: int = 1) -> str:
    """A ratio as a percentage without its sign; a count for each PR as it is."""
    return f"{value if column in PER_PR else value * 100:.{digits}f}"


def written(column: str, estimate: Estimate, *, compact: bool = False) -> str:
    """'62.5', or a range such as '41–78' while items are pending."""
    if estimate.low is None or estimate.high is None:
        return UNDEFINED
    if not estimate.pending:
        return figure(column, estimate.low)
    if estimate.high == estimate.low:  # what is open is only whether it is defined at all
        return f"{figure(column, estimate.low)}?"
    narrow = not compact and estimate.high - estimate.low < 0.02
    digits = 1 if narrow or column in PER_PR else 0
    # Rounded outward, so that what is written still holds every outcome.
    scale = 10**digits * (1 if column in PER_PR else 100)
    low, high = math.floor(estimate.low * scale + 1e-9), math.ceil(estimate.high * scale - 1e-9)
    return f"{figure(column, low / scale, digits)}–{figure(column, high / scale, digits)}"
