"""A page is its own module and one entry in the registry."""

import asyncio
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from rbtui.flows.workspace import Workspace
from rbtui.tui import page_registry
from rbtui.tui.page_registry import PageSpec

NOTES_PAGE = """
from textual.widgets import Static

from rbtui.tui.pages.page import Page


class NotesPage(Page):
    ABOUT = "What the team wrote down."
    NEEDS_PRS = False

    def body(self):
        yield Static(id="notes")

    def draw(self):
        self.query_one("#notes", Static).update("No notes yet.")
"""


def screens_with_a_notes_page(home):
    page_registry.PAGES += (
        PageSpec("notes", "notes_page:NotesPage", "Notes", key="8", help="Show the notes"),
    )
    from tests.support.workbench import workbench

    async def drive():
        with Workspace(home) as workspace:
            async with workbench(workspace) as ui:
                first = ui.text
                palette = [command.title for command in ui.app.get_system_commands(ui.app.screen)]
                await ui.press("8")
                opened = ui.text
                await ui.press("question_mark")
                return first, palette, opened, ui.text

    return asyncio.run(drive())


def test_a_registered_page_gets_a_tab_a_key_a_command_and_help(tmp_path, monkeypatch):
    (tmp_path / "notes_page.py").write_text(NOTES_PAGE)
    monkeypatch.syspath_prepend(tmp_path)
    # A new process, since Textual reads an app's modes and bindings when its class is made.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        screens = process.submit(screens_with_a_notes_page, tmp_path / "home")
        first, palette, opened, help_text = screens.result()
    assert "8 Notes" in first
    assert "No notes yet." not in first
    assert "notes: Show the notes" in palette
    assert "No notes yet." in opened
    assert "What the team wrote down." in help_text
