"""The bars around every page: its tabs, and the keys of the pane that has the focus now."""

from rbtui.tui.page_registry import tabs
from tests.support.workbench import workbench


def footer(ui):
    return ui.text.split("\n")[-1]


async def test_the_golden_page_offers_to_select_lines_only_from_the_list(workspace, small):
    async with workbench(workspace, screen="golden") as ui:
        await ui.press("V")
        assert "select lines" in footer(ui)
        await ui.press("enter")
        assert "select lines" not in footer(ui)
        await ui.press("tab")
        assert "select lines" in footer(ui)


async def test_on_no_page_is_it_a_pane_behind(workspace, small):
    async with workbench(workspace) as ui:
        for page in tabs():
            for key in (page.key, "tab", "tab", "V", "tab", "shift+tab", "shift+tab"):
                await ui.press(key)
                shown = footer(ui)
                ui.app.page.draw_keys()
                assert shown == footer(ui), (page.id, key)


async def test_every_tab_fits_the_smallest_terminal(workspace, small):
    async with workbench(workspace, (80, 24)) as ui:
        top = ui.text.split("\n")[0]
        assert all(f"{tab.key} {tab.short_title or tab.title}" in top for tab in tabs())
        assert "recorded" in top
