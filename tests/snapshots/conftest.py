"""What the demo looks like. After a change that is meant, run `scripts/test --snapshot-update`."""

import pytest

from rbtui.core.progress import finish
from rbtui.flows.demo import prepare_demo


@pytest.fixture
def demo(workspace):
    finish(prepare_demo(workspace))
    return workspace
