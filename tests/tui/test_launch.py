import os
import sys

import pytest

from rbtui.judge.models.runtime import default_threads
from rbtui.tui.launch import open_workbench


@pytest.mark.parametrize(
    ("cores", "asked", "inside", "outside"), [(4, "", 3, 4), (1, "", 1, 1), (4, "4", 4, 4)]
)
def test_models_leave_the_workbench_a_core_unless_told_otherwise(
    workspace, monkeypatch, cores, asked, inside, outside
):
    seen = []
    monkeypatch.setattr("rbtui.tui.app.run_workbench", lambda *_: seen.append(default_threads()))
    monkeypatch.setattr(os, "environ", dict(os.environ, RBTUI_THREADS=asked))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores), raising=False)
    for stream in (sys.stdin, sys.stdout):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    open_workbench(workspace)
    assert (seen, default_threads()) == ([inside], outside)
