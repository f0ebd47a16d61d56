from hypothesis import given
from hypothesis import strategies as st

from rbtui.tui.diff.words import align, changed_words


def changed(old, new):
    sides = zip((old, new), changed_words(old, new), strict=True)
    return [[line[start:end] for start, end in slices] for line, slices in sides]


def test_only_the_changed_words_are_picked():
    assert changed("if count < limit:", "if count <= maximum:") == [["< limit"], ["<= maximum"]]
    assert changed("send(user, body)", "send(user, body, retry)") == [[], [", retry"]]


def test_a_change_of_white_space_is_picked():
    assert changed("\tgo()", "    go() ") == [["\t"], ["    ", " "]]


def test_unlike_lines_have_no_emphasis():
    assert changed("return total", "raise ValueError(name)") == [[], []]


def test_an_accent_stays_with_its_letter():
    assert changed("name = cafe", "name = cafe\u0301") == [["cafe"], ["cafe\u0301"]]


def test_lines_pair_with_their_likest():
    more = ["# why", "total = a + b + c", "log(total)", "return round(total)"]
    assert align(["total = a + b", "return total"], more) == [1, 3]


@given(st.lists(st.text("ab ", max_size=5), max_size=6), st.lists(st.text("ab "), max_size=6))
def test_pairs_never_cross(a, b):
    fewer, more = sorted((a, b), key=len)
    places = align(fewer, more)
    assert len(places) == len(fewer)
    assert places == sorted(set(places) & set(range(len(more))))
