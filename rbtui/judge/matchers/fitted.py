"""The fitted weights that ship in the package. `scripts/fit_judges.py` writes them."""

import json
from functools import cache
from pathlib import Path
from typing import Any

WEIGHTS_DIR = Path(__file__).parent / "weights"


@cache
def fitted(name: str) -> dict[str, Any]:
    weights: dict[str, Any] = json.loads((WEIGHTS_DIR / f"{name}.json").read_bytes())
    return weights
