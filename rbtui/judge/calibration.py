"""Turns evidence, such as a model's yes-no margin, into a probability."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rbtui.judge.odds import probability_of

_RIDGE = 1.0  # on standardised evidence; keeps a few separable examples from giving certainty


@dataclass(frozen=True, slots=True)
class Calibration:
    """A logistic regression."""

    intercept: float
    weights: tuple[float, ...]

    def probability(self, *evidence: float) -> float:
        terms = (weight * value for weight, value in zip(self.weights, evidence, strict=True))
        return probability_of(self.intercept + sum(terms))


def at_face_value(count: int) -> Calibration:
    """For a model that is forced to judge before any check: log-odds add up as they are."""
    return Calibration(0.0, (1.0,) * count)


def fit(
    evidence: Sequence[Sequence[float]], truths: Sequence[bool], counts: Sequence[float] = ()
) -> Calibration:
    """Newton's method on the penalised likelihood. Without `counts`, each example counts once."""
    shares = np.array(counts or [1.0])
    values, targets = np.array(evidence, dtype=float), np.array(truths, dtype=float)
    centre, spread = values.mean(axis=0), values.std(axis=0)
    spread[spread < 1e-9] = 1.0
    design = np.column_stack([np.ones(len(values)), (values - centre) / spread])
    penalty = np.diag([_RIDGE / 10, *[_RIDGE] * len(centre)])
    solution = np.zeros(design.shape[1])
    for _ in range(25):
        chances = np.array([probability_of(odds) for odds in design @ solution])
        slope = design.T @ (shares * (chances - targets)) + penalty @ solution
        curvature = (design.T * shares * chances * (1 - chances)) @ design + penalty
        solution -= np.linalg.solve(curvature, slope)
    weights = solution[1:] / spread
    # Rounded, so that the same answers give the same fingerprint on every machine.
    intercept = round(float(solution[0] - weights @ centre), 4)
    return Calibration(intercept, tuple(round(float(weight), 4) for weight in weights))
