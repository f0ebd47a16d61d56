"""The encoder's sense of a finding's kind of fault, which also reads what no cue describes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rbtui.judge.models.encoder import Vectors


class Topics:
    """A linear map, fitted to predict the kind. It keeps what is wrong, and drops where."""

    def __init__(self, fitted: Mapping[str, Any]) -> None:
        self._centre = np.array(fitted["centre"], np.float32)
        self._axes = np.array(fitted["axes"], np.float32)

    def of(self, gist: Vectors) -> Vectors:
        topic: Vectors = np.vecdot(self._axes, gist - self._centre)
        return topic / max(float(np.linalg.norm(topic)), 1e-9)
