"""Recall corrected for a judge's errors, from a random sample that a person has answered."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rbtui.core.trust.agreement import CHANCE

_DRAWS = 4000
_JEFFREYS = 0.5


class Unit(NamedTuple):
    """One true golden finding against one review: did the review cover it?"""

    weight: float  # what covering it adds to recall
    judged: bool | None  # None while the judge's answer is pending
    audited: bool | None = None


class CorrectedRecall(NamedTuple):
    value: float
    low: float
    high: float


def corrected_recall(units: Sequence[Unit]) -> CorrectedRecall:
    """An estimate of the recall that auditing every unit would give, with a 95% interval.

    Audited units count as the person answered. The rest are split by the judge's answer, and
    each part is covered at the rate seen in its audited units. The interval draws that rate from
    its Jeffreys posterior, then each unit at that rate, so it closes as the audit completes.
    """
    random = np.random.default_rng(0)
    value = sum(unit.weight for unit in units if unit.audited)
    draws = np.full(_DRAWS, float(value))
    for judged in (True, False, None):
        part = [unit for unit in units if unit.judged is judged]
        answers = [unit.audited for unit in part if unit.audited is not None]
        weights = np.array([unit.weight for unit in part if unit.audited is None])
        unaudited_rate = 0.5 if judged is None else float(judged)
        value += weights.sum() * (sum(answers) / len(answers) if answers else unaudited_rate)
        rates = random.beta(sum(answers) + _JEFFREYS, answers.count(False) + _JEFFREYS, _DRAWS)
        for weight, count in zip(*np.unique(weights, return_counts=True), strict=True):
            draws += weight * random.binomial(count, rates)
    low, high = np.quantile(draws, [CHANCE, 1 - CHANCE])
    value = min(float(value), 1.0)
    return CorrectedRecall(value, min(float(low), value), min(max(float(high), value), 1.0))
