"""How likely each candidate is to have brought a fault: a softmax over weighted signals.

`scripts/benchmarks/tracing.py` fits the weights, and docs/measured/tracing.md has the figures.
"""

import math
import operator
from collections.abc import Collection, Mapping
from typing import NamedTuple


class Signals(NamedTuple):
    """Each is about 0 to 1."""

    changed: float = 0  # it wrote what the fix takes out
    undone: float = 0  # the fix takes back its edit of a line
    last: float = 0  # it was the last to change the meaning of the lines at the fault
    around: float = 0  # it wrote the rest of the function
    removed: float = 0  # it took out code there
    names: float = 0  # it was the first to use the fix's rarer identifiers
    message: float = 0  # its message has the words of the report and of the fix
    vocabulary: float = 0  # so has the code that it added
    size: float = 0  # the lines that it added to the mended files
    rewrote: float = 0  # it wrote the lines in place of older ones, which may have had the fault
    decades: float = 0  # before the fix
    age: float = 0  # the same on a logarithmic scale, which tells days from months
    is_fix: float = 0


class Weights(NamedTuple):
    signals: Signals
    none: float  # the score of "none of these"


# A reported fault is often years old. One that is just fixed is mostly a recent slip.
REPORTED = Weights(
    Signals(
        changed=1.53,
        undone=1.23,
        last=0.64,
        around=3.38,
        removed=1.95,
        names=0.21,
        message=2.47,
        vocabulary=2.12,
        size=1.48,
        rewrote=-2.37,
        decades=-1.69,
        age=0.22,
        is_fix=-0.63,
    ),
    4.53,
)
UNREPORTED = Weights(
    Signals(
        changed=1.45,
        undone=1.31,
        last=1.26,
        around=2.71,
        removed=2.43,
        names=-0.07,
        message=1.03,
        vocabulary=1.8,
        size=0.88,
        rewrote=-1.69,
        decades=-2.06,
        age=-2.11,
        is_fix=0.32,
    ),
    -0.02,
)
STRONG = 0.55
_MANY = 100  # commits; in a shorter history, the culprit is seldom missed
_DAMPING = 0.15  # the code can point at one commit, and a change elsewhere have broken it
# How often a commit is the culprit, when it is blamed by name, or only followed up.
NAMED, FOLLOWED_UP = 0.95, 0.7


def probabilities(
    candidates: Mapping[str, Signals], weights: Weights, others: float
) -> dict[str, float]:
    """They leave room for the `others`: the commits that are no candidates."""
    odds = {
        sha: math.exp(math.fsum(map(operator.mul, own, weights.signals)))
        for sha, own in candidates.items()
    }
    whole = math.fsum(odds.values()) + math.exp(weights.none) * min(max(others, 1) / _MANY, 1)
    return {sha: damped(own / whole) for sha, own in odds.items()}


def damped(probability: float) -> float:
    """It keeps the order, and matters only near 1."""
    return probability - _DAMPING * probability**4


def is_doubtful(own: Signals) -> bool:
    """Whether the fault may lie outside its diff: it reworked older code, or wrote little there."""
    return own.undone < 0.8 and (own.removed >= 0.4 or own.around < 0.45)


def pointed_at(
    chances: Mapping[str, float], shas: Collection[str], trust: float
) -> dict[str, float]:
    """The chances once somebody, who is right as often as `trust`, has pointed at these commits."""
    if not shas:
        return dict(chances)
    shares = {sha: chances.get(sha, 0) + 0.1 for sha in shas}
    whole = math.fsum(shares.values())
    return {
        sha: (1 - trust) * chances.get(sha, 0) + trust * shares.get(sha, 0) / whole
        for sha in (*chances, *shas)
    }
