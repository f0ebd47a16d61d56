"""Tables and progress lines, in which users' text stays text."""

import sys

import pytest

from rbtui.cli import common
from rbtui.core.progress import Progress

MARKUP = "[red]a[/nope] :smile: 12"


def test_a_table_is_neither_cut_nor_wrapped_nor_styled(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("FORCE_COLOR", "1")
    long = "word " * 500 + "end"
    rows = [[1, "空指针", MARKUP], [200, None, long], [3, "\x1b[2J", ""]]
    common.print_table(["N", "[b]", "Text"], rows, right={0})
    assert capsys.readouterr().out.splitlines() == [
        "  N  [b]     Text",
        f"  1  空指针  {MARKUP}",
        f"200          {long}",
        "  3  ␛[2J",
    ]


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_is_live_only_on_a_terminal_and_notices_stay_whole(capsys, monkeypatch, terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(common, "_stderr", common.cache(common._stderr.__wrapped__))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")
    notice = f"{MARKUP} " * 10 + "end"

    def flow():
        yield Progress(MARKUP, 1, 2000)
        yield Progress("", notice=notice)
        return "done"

    assert common.follow(flow()) == "done"
    out, err = capsys.readouterr()
    assert not out and f"{notice}\n" in err
    assert ("1/2,000" in err, "\x1b" in err) == (terminal, terminal)
