from hypothesis import given
from hypothesis import strategies as st

from rbtui.core.prs.diffs import DiffLine, FileDiff, Hunk
from rbtui.core.prs.line_map import LineMap


@given(st.text(" +-", min_size=1, max_size=25), st.integers(1, 25), st.integers(0, 6))
def test_a_span_runs_from_its_first_surviving_line_to_its_last(script, start, more):
    lines, old, new = [], 0, 0
    for kind in script + " " * 32:
        old, new = old + (kind != "+"), new + (kind != "-")
        lines.append(DiffLine(kind, "", old if kind != "+" else None, new if kind != "-" else None))
    hunk = Hunk(1, 0, 1, 0, "", tuple(line for line in lines if line.kind != " "))
    line_map = LineMap([FileDiff("old.py", "new.py", "renamed", (hunk,))])

    kept = [line.new for line in lines if line.kind == " " and start <= line.old <= start + more]
    expected = ("new.py", kept[0], kept[-1]) if kept else None
    assert line_map.span("old.py", start, start + more) == expected


def test_untouched_files_stay_and_deleted_or_binary_ones_vanish():
    line_map = LineMap(
        [FileDiff("gone", None, "deleted"), FileDiff("blob", "blob", "modified", binary=True)]
    )
    assert line_map.span("other", 3, 4) == ("other", 3, 4)
    assert line_map.span("gone", 1, 1) is line_map.span("blob", 1, 1) is None
