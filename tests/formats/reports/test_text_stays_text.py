import csv
import io
import os
import re
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rbtui.core.analysis.sections import Grid, ListItem, Section
from rbtui.core.errors import RbtuiError
from rbtui.formats.common.private_file import save_text
from rbtui.formats.reports.markdown_text import readable, write_sections
from rbtui.formats.reports.spreadsheet import write_csv

PIECES = [*"\\`*_[]()<>|~&#!-+=:.1 \na", "<b>", "&amp;", "](x)", "http://x.example", "```", "---"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join).filter(str.strip))
def test_markdown_shows_any_text_as_it_is(text):
    section = Section(text, [text], Grid([text], [[text]]), [ListItem(text)])
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(write_sections([section], 2))
    shown = [[(part.type, part.content) for part in t.children] for t in tokens if t.children]
    assert shown == [[("text", " ".join(text.split()))]] * 5


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join).filter(str.strip))
def test_readable_markdown_holds_only_text_and_code(text):
    section = Section(text, [text], Grid([text], [[text]]), [ListItem(text)])
    written = write_sections([section], 2, readable)
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(written)
    lines = [t.children for t in tokens if t.children]
    assert {part.type for line in lines for part in line} <= {"text", "code_inline"}
    shown = ["".join(part.content for part in line) for line in lines]
    assert [re.sub(r"[`\s]", "", line) for line in shown] == [re.sub(r"[`\s]", "", text)] * 5


def test_readable_markdown_needs_no_backslashes():
    text = "bot@v2 (A): “`a < b` fails!” (my_app.py:5, f(x_y))."
    assert readable(text) == "`bot@v2` (A): “`a < b` fails!” (`my_app.py:5`, `f(x_y))`."


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1", "a;=1", "a\n=1"]
)
@pytest.mark.parametrize("separator", ",;")
def test_no_cell_starts_a_formula(text, separator):
    written = write_csv(["name", "text"], [["x", text]])
    cells = [cell for row in csv.reader(io.StringIO(written), delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]


def test_numbers_and_ordinary_text_are_untouched():
    written = write_csv(["a", "b", "c", "d"], [[-1.5, None, True, 'x = "y", -z']])
    assert list(csv.reader(io.StringIO(written)))[1] == ["-1.5", "", "true", 'x = "y", -z']


def test_a_failed_write_keeps_the_earlier_file(tmp_path):
    def pieces():
        yield "half"
        raise OSError(28, "No space left on device")

    path = tmp_path / "out" / "report.html"
    save_text(path, ["whole"])
    with pytest.raises(RbtuiError, match="No space left"):
        save_text(path, pieces())
    assert [(file, file.read_text()) for file in path.parent.iterdir()] == [(path, "whole")]
    assert os.name != "posix" or path.stat().st_mode & 0o077 == 0


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes here")
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    writer = threading.Thread(target=save_text, args=(pipe, ["text"]))
    writer.start()
    assert pipe.read_text() == "text"
    writer.join()
    assert pipe.is_fifo()
