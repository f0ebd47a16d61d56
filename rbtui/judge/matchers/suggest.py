"""Suggests a category and a severity from the gist of a finding's text."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from rbtui.core.judgments import Assessment
from rbtui.core.labels import Label
from rbtui.judge.models.encoder import Vectors


class Suggester:
    """One linear classifier for each of the two."""

    def __init__(self, classifiers: Mapping[str, Any]) -> None:
        self._classifiers = {
            facet: (fitted["classes"], np.array(fitted["weights"]), np.array(fitted["biases"]))
            for facet, fitted in classifiers.items()
        }

    def choose(self, facet: str, gist: Vectors) -> str:
        classes, weights, biases = self._classifiers[facet]
        return str(classes[np.argmax(np.vecdot(weights, gist) + biases)])

    def suggest(self, gist: Vectors) -> Assessment:
        return _suggestion(self.choose("category", gist), self.choose("severity", gist))


@cache
def _suggestion(category: str, severity: str) -> Assessment:
    """Validity stays unknown, so the label never scores."""
    reason = "Suggested from the wording alone; the code was not read."
    return Assessment(Label(severity=severity, category=category, reason=reason))
