"""The fitted weights that ship in the package. `scripts/fit_judges.py` writes them."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from rbtui.core.records import digest

WEIGHTS_DIR = Path(__file__).parent / "weights"


@cache
def fitted(name: str) -> dict[str, Any]:
    weights: dict[str, Any] = json.loads((WEIGHTS_DIR / f"{name}.json").read_bytes())
    return weights


def trace_of(text: str) -> str:
    """Stands for a PR's address or a golden finding's text, so that none of the data ships."""
    return digest(text.strip().rstrip("/").casefold())[:12]


@cache
def fitted_on() -> frozenset[str]:
    """The traces of the public data in the fit."""
    return frozenset(fitted("record")["fitted_on"])
