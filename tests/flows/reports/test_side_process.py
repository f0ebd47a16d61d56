import os
import signal
from contextlib import closing
from functools import partial

import psutil
import pytest

from rbtui.core.progress import finish
from rbtui.flows.reports.side_process import SideProcess


@pytest.fixture
def side(tmp_path):
    with closing(SideProcess(tmp_path)) as opened:
        yield opened


def helper():
    (found,) = (
        p for p in psutil.Process().children() if "rbtui.flows.reports.side_process" in p.cmdline()
    )
    return found


def test_calls_run_elsewhere_and_answer_in_order(side, tmp_path):
    large = "x" * 1_000_000  # more than a pipe holds, in both directions
    for call in (os.getpid, partial(str.upper, large), partial(len, large)):
        side.submit(call)
    pid = helper().pid
    assert finish(side.results("Waiting")) == [pid, large.upper(), len(large)]
    assert not list(tmp_path.glob("tmp*"))


def test_what_a_dead_process_left_undone_is_done_here(side):
    helper().send_signal(signal.SIGKILL)
    side.submit(os.getpid)
    assert finish(side.results("Waiting")) == [os.getpid()]


def test_a_calls_error_is_raised_here(side):
    side.submit(partial(int, "seven"))
    with pytest.raises(ValueError, match="seven"):
        finish(side.results("Waiting"))


def test_it_needs_no_writable_folder(tmp_path):
    with closing(SideProcess(tmp_path / "absent")) as side:
        side.submit(os.getpid)
        assert finish(side.results("Waiting")) == [os.getpid()]


def test_closing_ends_a_process_that_reads_nothing(side):
    process = helper()
    process.suspend()
    side.submit(partial(len, "x" * 1_000_000))
    side.close()
    assert not process.is_running()


def test_nothing_is_imported_from_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("open('planted', 'w')")
    monkeypatch.chdir(tmp_path)
    with closing(SideProcess(tmp_path)) as side:
        side.submit(os.getpid)
        assert finish(side.results("Waiting")) != [os.getpid()]
    assert not (tmp_path / "planted").exists()
