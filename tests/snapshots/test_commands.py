import re

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from rbtui.tui.keys import KEYS

COMMANDS = [
    "score",
    "score --json",
    "score --by severity",
    "score --by cwe",
    "score --sensitivity",
    "compare careful noisy",
    "compare careful noisy --json",
    "costs",
    "history",
    "pr list",
    "pr list --json",
    "set list",
    "agent list",
    "golden list",
    "golden stats",
    "export csv",
    "export kept --pr sample_payments",
    "export pairs --agent security-only",
]


class Text(SingleFileSnapshotExtension):
    _file_extension = "txt"
    _write_mode = WriteMode.TEXT


def steady(text):
    """Without dates, or the digits in which processors differ."""
    text = re.sub(r"\d{4}-\d\d-\d\d(T[\d:.+]+)?", "0000-00-00", text)
    return re.sub(r"\d+\.\d{8,}", lambda long: f"{float(long[0]):.6g}", text).replace("\r\n", "\n")


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: re.sub(r"\W+", "-", command))
def test_output(demo, rbtui, snapshot, command):
    assert steady(rbtui(*command.split()).stdout) == snapshot(extension_class=Text)


def test_key_ids(snapshot):
    """Users' config.toml files name them."""
    assert "\n".join(sorted(KEYS)) == snapshot(extension_class=Text)
