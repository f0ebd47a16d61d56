import json
import re
from pathlib import Path

import pytest

import rbtui as public
from rbtui.core.progress import finish
from rbtui.flows.demo import load_demo

GUIDE = Path(__file__).parents[1] / "docs" / "python.md"


def test_the_guide_s_example_runs_and_equals_the_command_line(
    workspace, rbtui, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    finish(load_demo(workspace))
    rbtui("export", "bench", "--out", "benchmark")
    rbtui("export", "findings", "--agent", "careful", "--out", "findings")
    exec(re.search(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1], {})
    printed = capsys.readouterr().out
    command = rbtui(
        "--home", "evaluation", "score", "--judge", "words", "--severity", "high", "--json"
    )
    (row,) = json.loads(command.stdout)
    assert row["grounded_recall"] > 0
    assert printed == f"my-reviewer {row['grounded_recall']}\n"
    with public.open_workspace("evaluation") as opened:
        assert json.loads(json.dumps(opened.score(judge="words", severity="critical"))) == [row]
        with pytest.raises(public.RbtuiError, match="no severity"):
            opened.score(severity="urgent")


def test_every_public_name_is_in_the_guide():
    methods = [name for name in vars(public.Workspace) if not name.startswith("_")]
    assert [n for n in (*public.__all__, *methods) if f"`{n}" not in GUIDE.read_text()] == []
