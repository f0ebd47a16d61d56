from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from rbtui.core.text import cells, one_line, visible_line

_texts = st.text(st.sampled_from("a 1\t\n…漢é\u0301\u200d\ufe0f❤👩\x1b\u202e\u00a0"), max_size=12)


@given(_texts)
def test_widths_are_those_that_rich_draws(text):
    assert cells(visible_line(text)) == cell_len(visible_line(text))


@given(_texts)
def test_one_line_is_flat_and_visible(text):
    assert one_line(text) == visible_line(" ".join(text.split()))
