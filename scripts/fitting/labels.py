"""Fits the suggested category, and measures it on unseen repositories."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from fitting.data import Data, golden_findings, table

from rbtui.judge.matchers.suggest import Suggester

# AACR has four categories. Each of its broad two stands for any of ReviewBench's finer ones.
_FINER = {
    "correctness": ("correctness", "reliability", "accessibility"),
    "maintainability": ("maintainability", "documentation", "testing", "api-architecture"),
}
_WRITTEN = "written"
_WRITTEN_WEIGHT = 3.0
_RIDGE = 1e-2
_FOLDS = 5


@dataclass(frozen=True)
class Example:
    source: str
    repository: str
    message: str
    right: tuple[str, ...]


def examples(data: Data) -> Iterator[Example]:
    for category, message in table("labelled_examples.tsv"):
        yield Example(_WRITTEN, "", message, (category,))
    for bench in (data.aacr, data.martian, data.reviewbench):
        for repository, finding in golden_findings(bench):
            if value := finding.label.category:
                right = _FINER.get(value, (value,)) if bench is data.aacr else (value,)
                yield Example(bench.kind, repository, finding.message, right)


def accuracy_rows(known: Sequence[Example], gists: Mapping[str, np.ndarray]) -> list[list[str]]:
    """Each public set's accuracy, beside that of always giving its commonest label."""
    repositories = list(dict.fromkeys(one.repository for one in known if one.repository))
    results: dict[str, list[tuple[Example, str]]] = {}
    for fold in range(_FOLDS):
        left_out = set(repositories[fold::_FOLDS])
        suggester = Suggester(
            fit_classifier([one for one in known if one.repository not in left_out], gists)
        )
        for one in known:
            if one.repository in left_out:
                answer = suggester.category(gists[one.message])
                results.setdefault(one.source, []).append((one, answer))
    rows = []
    for source, answers in sorted(results.items()):
        right = fmean(answer in one.right for one, answer in answers)
        commonest = max(Counter(one.right for one, _ in answers).values()) / len(answers)
        rows.append([source, f"{len(answers):,}", f"{right:.0%}", f"{commonest:.0%}"])
    return rows


def fit_classifier(known: Sequence[Example], gists: Mapping[str, np.ndarray]) -> dict:
    """Raises the total probability of each example's right answers, by gradient descent."""
    classes = sorted({name for one in known for name in one.right})
    allowed = np.array([[name in one.right for name in classes] for one in known])
    shares = np.array([_WRITTEN_WEIGHT if one.source == _WRITTEN else 1.0 for one in known])
    shares /= shares.sum()
    values = np.array([gists[one.message] for one in known], dtype=float)
    centre, spread = values.mean(axis=0), values.std(axis=0).mean() * 4
    values = (values - centre) / spread
    weights, biases = np.zeros((len(classes), values.shape[1])), np.zeros(len(classes))
    for _ in range(400):
        odds = np.exp(values @ weights.T + biases)
        wanted = odds * allowed
        slope = odds / odds.sum(axis=1, keepdims=True) - wanted / wanted.sum(axis=1, keepdims=True)
        slope *= shares[:, None]
        weights -= slope.T @ values + _RIDGE * weights
        biases -= slope.sum(axis=0)
    weights = (weights / spread).round(2)
    return {
        "classes": classes,
        "biases": (biases - weights @ centre).round(3).tolist(),
        "weights": weights.tolist(),
    }
