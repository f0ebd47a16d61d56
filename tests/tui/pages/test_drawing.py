"""Panes keep what they have drawn, and must still repaint all that changes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from textual._compositor import ChopsUpdate, LayoutUpdate
from textual.strip import Strip

from rbtui.tui.widgets.pane import _rows
from tests.support.workbench import workbench

KEYS = "j l palette_filter_severity B palette_average 2 j 3 j j a tab j t u 4 j t f u 6 j 5 1 j"


def looks(strip):
    """Each cell's character and what shows of its style."""
    return [
        (char, style.bgcolor, None if char == " " else (style.color, bool(style.bold)))
        for text, style, _ in strip
        for char in text
    ]


def whole_screen(app):
    return [looks(strip) for strip in app.screen._compositor.render_strips()]


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_the_lines_sent_add_up_to_the_screen(workspace, small, size):
    async with workbench(workspace, size) as ui:
        terminal, display = whole_screen(ui.app), ui.app._display

        def receive(screen, update):
            if isinstance(update, LayoutUpdate):
                terminal[:] = [looks(Strip.join(line)) for line in update.strips]
            elif isinstance(update, ChopsUpdate):
                for y, left, right in update.spans:
                    for x, strip in update.chops[y].items():
                        if strip is not None and left < x + strip.cell_length and x < right:
                            line = looks(strip)[: right - x]
                            terminal[y][x : x + len(line)] = line
            display(screen, update)

        ui.app._display = receive
        for key in KEYS.split():
            await ui.press(key)
            assert terminal == whole_screen(ui.app), key


async def test_compare_sets_the_two_sides_beside_each_other(workspace, small):
    async with workbench(workspace, screen="compare") as ui:
        own, golden = (ui.app.screen.query_one(name).region for name in ("#findings", "#golden"))
        assert own.y == golden.y
        assert (own.right, golden.right) == (golden.x, ui.app.size.width)


@given(st.text(st.sampled_from("ab  \n漢"), max_size=60), st.integers(2, 12))
def test_wrapping_fits_the_width_and_loses_only_spaces(text, width):
    rows = [text[start:end] for start, end in _rows(text, width)]
    assert all(cell_len(row) <= width and "\n" not in row for row in rows)
    assert "".join("".join(rows).split()) == "".join(text.split())
    assert len(rows) >= text.count("\n") + 1


def test_wrapping_keeps_words_whole_and_indentation():
    text = "  return the total\n\nunbreakable_name"
    assert [text[a:b] for a, b in _rows(text, 12)] == [
        "  return the", "total", "", "unbreakable_", "name",
    ]  # fmt: skip
