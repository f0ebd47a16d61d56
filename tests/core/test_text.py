from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from rbtui.core.text import cells, message_line, one_line, visible_line

_texts = st.text(st.sampled_from("a 1\t\n…漢é\u0301\u200d\ufe0f❤👩\x1b\u202e\u00a0"), max_size=12)


@given(_texts)
def test_widths_are_those_that_rich_draws(text):
    assert cells(visible_line(text)) == cell_len(visible_line(text))


@given(_texts)
def test_one_line_is_flat_and_visible(text):
    assert one_line(text) == visible_line(" ".join(text.split()))


def test_a_title_does_not_run_into_its_text():
    assert message_line("Open redirect\n\nIt leaves.") == "Open redirect. It leaves."
    assert message_line("Is it safe?\n\nNo.") == "Is it safe? No."
    assert message_line("A line that\nwraps") == "A line that wraps"
