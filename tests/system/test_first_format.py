"""What the first release wrote opens whole in every later one."""

import json
import tarfile
from pathlib import Path

from rbtui.core.progress import finish
from rbtui.flows.pack_import import import_pack
from rbtui.flows.workspace import Workspace
from tests.support.packs import facts

FIXTURES = Path(__file__).parent.parent / "fixtures" / "format_1"
EXPECTED = json.loads((FIXTURES / "facts.json").read_text())


def cut_to(expected, found):
    """What was found, less the fields that later versions added."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {key: cut_to(expected[key], found[key]) for key in expected if key in found}
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        return list(map(cut_to, expected, found))
    return found


def test_the_first_workspace_opens_whole(tmp_path):
    with tarfile.open(FIXTURES / "workspace.tar.gz") as tar:
        tar.extractall(tmp_path, filter="data")
    with Workspace(tmp_path / "workspace") as workspace:
        assert cut_to(EXPECTED, facts(workspace)) == EXPECTED


def test_the_first_pack_imports_whole(workspace):
    finish(import_pack(workspace, FIXTURES / "workspace.rbpack"))
    assert cut_to(EXPECTED, facts(workspace)) == EXPECTED
