"""Between probabilities and log-odds."""

import math

_SUREST = 1e-6


def log_odds(probability: float) -> float:
    bounded = min(max(probability, _SUREST), 1 - _SUREST)
    return math.log(bounded / (1 - bounded))


def probability_of(log_odds: float) -> float:
    """The logistic function, in the form that cannot overflow."""
    return (1 + math.tanh(log_odds / 2)) / 2
