"""Whatever is open or folded, the rows are the two files, line for line."""

import random

import pytest

from rbtui.core.prs.diffs import split_lines
from rbtui.tui.diff.document import Document
from rbtui.tui.diff.model import CodeRow, FoldRow
from tests.support.diff_view import code_of, mark

FILES = 40


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    chance = random.Random(1)
    before, after = {}, {}
    for number in range(FILES):
        lines = [f"file {number} line {n}\n" for n in range(chance.choice([0, 1, 5, 40, 120]))]
        before[f"{number}.txt"] = "".join(lines)
        for _ in range(chance.randint(1, 5)):
            at = chance.choice([0, len(lines), chance.randint(0, len(lines))])
            added = [f"new {chance.random()}\n" for _ in range(chance.randint(0, 3))]
            lines[at : at + chance.randint(0, 3)] = added
        after[f"{number}.txt"] = "".join(lines)
    return code_of(tmp_path_factory.mktemp("code"), before, after)


def loaded(code, split):
    document = Document(code.diff(), split=split)
    for section in document.sections:
        section.lines, section.awaits_text = split_lines(code.new_text(section.path)), False
    document.lay_out(document.sections)
    assert len(document.sections) > FILES // 2
    return document


def check(code, section):
    """Assert that rows and folds account for every line; give how many are folded."""
    old, new = (split_lines(read(section.path)) for read in (code.old_text, code.new_text))
    next_old = next_new = 1
    folded = 0
    for index in range(len(section)):
        row = section.row(index)
        if isinstance(row, FoldRow):
            assert row.start == next_new
            next_old, next_new = next_old + row.length, next_new + row.length
            folded += row.length
        if isinstance(row, CodeRow) and row.old:
            assert (row.old.old, row.old.text) == (next_old, old[next_old - 1])
            next_old += 1
        if isinstance(row, CodeRow) and row.new:
            assert (row.new.new, row.new.text) == (next_new, new[next_new - 1])
            next_new += 1
        assert section.index_of(row) == index
    assert (next_old, next_new) == (len(old) + 1, len(new) + 1)
    return folded


@pytest.mark.parametrize("split", [False, True])
def test_each_expansion_opens_lines_until_the_file_is_whole(code, split):
    for section in loaded(code, split).sections:
        while folded := check(code, section):
            rows = map(section.row, range(len(section)))
            section.expand(next(i for i, row in enumerate(rows) if isinstance(row, FoldRow)))
            section.lay_out(split)
            assert check(code, section) < folded


@pytest.mark.parametrize("split", [False, True])
def test_a_mark_opens_the_lines_that_it_is_on(code, split):
    document = loaded(code, split)
    chance = random.Random(2)
    starts = {s.path: chance.randint(1, s.length) for s in document.sections if s.length}
    document.set_marks([mark(path, path, start, start + 2) for path, start in starts.items()])
    for path, start in starts.items():
        rows = document.rows_of(path)
        section = document[rows[0]].section
        check(code, section)
        shown = [document[index].row.new for index in rows]
        expected = range(start, min(start + 2, section.length) + 1)
        assert [line.new for line in shown if line] == list(expected)
