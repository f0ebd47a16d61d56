"""How the leaderboard's columns are named and written, wherever they appear."""

import math

from rbtui.core.scoring.metric_specs import METRICS
from rbtui.core.scoring.metrics import COLUMNS, PER_PR, Estimate

SPECS = {metric.key: metric for metric in METRICS}
MEANINGS = {column: SPECS[column].meaning for column in COLUMNS}
NOT_BLIND = "not blind"
UNDEFINED = "–"
BY_CONSTRUCTION = "n/a"
AVERAGES = {  # by whether it is micro
    False: "Percentages are macro averages: every PR counts the same.",
    True: "Percentages are micro averages: every finding counts the same.",
}


def by_construction_note(labelled: bool) -> str:
    """`labelled` says that the share of true findings is known, or estimated."""
    instead = "augmented precision, the share of true findings," if labelled else "hit rate"
    return (
        "The golden set has no false findings here, so grounded precision is 100% by construction. "
        f"Read {instead} instead."
    )


def title(column: str, beta: float = 1.0, *, short: bool = False) -> str:
    spec = SPECS[column]
    return (spec.short_title if short else spec.title).format(beta=f"{beta:g}")


def heading(column: str, beta: float = 1.0, *, short: bool = False) -> str:
    """Its title where its group's stands above it."""
    headings = SPECS[column].headings
    return (
        headings[short].format(beta=f"{beta:g}") if headings else title(column, beta, short=short)
    )


def lower_is_better(column: str) -> bool:
    return SPECS[column].lower_is_better


def worse_end(column: str, estimate: Estimate) -> float | None:
    """What a range ranks by."""
    return estimate.high if lower_is_better(column) else estimate.low


def marked(agent: str, blind: bool | None) -> str:
    """An agent's name wherever it is ranked."""
    return f"{agent} ({NOT_BLIND})" if blind is False else agent


def figure(column: str, value: float, digits: int = 1) -> str:
    """A ratio as a percentage without its sign; a count for each PR as it is."""
    return f"{value if column in PER_PR else value * 100:.{digits}f}"


def percent(share: float) -> str:
    """'62%'. Only all is 100%, and only none is 0%."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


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
