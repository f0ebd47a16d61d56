import os

import pytest


def need(condition, missing):
    """Skip when something is not installed, except under CI, where nothing may be skipped."""
    if condition:
        return
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide this: {missing}")
    pytest.skip(missing)
