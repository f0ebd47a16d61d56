from hypothesis import given
from hypothesis import strategies as st

from rbtui.core.fixing.source_file import SourceFile, edited
from rbtui.core.fixing.tracking import TrackedFile, edits_between, hunks_between
from rbtui.core.prs.diffs import split_lines

TEXTS = st.lists(st.sampled_from(["a", "b", "c", "d", ""]), max_size=25).map("\n".join)


def source(text):
    return SourceFile("a", text.encode())


@given(TEXTS, TEXTS)
def test_hunks_and_edits_lead_from_one_text_to_the_other(old, new):
    assert edited(old.encode(), edits_between(source(old), source(new))) == new.encode()
    lines = split_lines(old)
    for hunk in reversed(hunks_between(old, new)):
        start = hunk.old_start - bool(hunk.old_count)
        shown = slice(start, start + hunk.old_count)
        assert lines[shown] == [line.text for line in hunk.lines if line.old]
        lines[shown] = [line.text for line in hunk.lines if line.new]
        assert all(split_lines(new)[one.new - 1] == one.text for one in hunk.lines if one.new)
    assert lines == split_lines(new)


@given(TEXTS, TEXTS)
def test_an_edit_moves_only_onto_the_same_text(old, new):
    before, tracked = source(old), TrackedFile(source(old), source(new))
    for edit in edits_between(before, source("x\n" + old[2:-2])):
        tracked.is_made(edit)
        if moved := tracked.moved(edit):
            assert new[moved.start : moved.end] == old[edit.start : edit.end]


def test_a_common_line_amid_rewritten_code_is_not_taken_for_the_same():
    old = source("if a:\n  pass\nb\nend\n  pass\n")
    tracked = TrackedFile(old, source("x\ny\nfor z:\n  pass\nq\nr\nend\n  pass\n"))
    assert (tracked.unchanged(1, 1), tracked.unchanged(4, 4)) == (None, 7)
