"""Suggests a category from the gist of a finding's text."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from rbtui.core.judgments import Assessment
from rbtui.core.labels import Label
from rbtui.judge.models.encoder import Vectors


class Suggester:
    """A linear classifier. It leaves severity alone, which wording tells no better than a guess."""

    def __init__(self, classifier: Mapping[str, Any]) -> None:
        self._classes: list[str] = classifier["classes"]
        self._weights = np.array(classifier["weights"])
        self._biases = np.array(classifier["biases"])

    def category(self, gist: Vectors) -> str:
        return self._classes[np.argmax(np.vecdot(self._weights, gist) + self._biases)]

    def suggest(self, gist: Vectors) -> Assessment:
        return _suggestion(self.category(gist))


@cache
def _suggestion(category: str) -> Assessment:
    """Validity stays unknown, so the label never scores."""
    reason = "Suggested from the wording alone; the code was not read."
    return Assessment(Label(category=category, reason=reason))
