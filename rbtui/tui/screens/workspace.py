from textual.app import ComposeResult

from rbtui.tui.screens.page import Page


class WorkspacePage(Page):
    NAME = "workspace"
    ABOUT = ""

    def body(self) -> ComposeResult:
        yield from ()

    def draw(self) -> None: ...
