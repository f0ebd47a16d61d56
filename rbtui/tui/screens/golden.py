from textual.app import ComposeResult

from rbtui.tui.screens.page import Page


class GoldenPage(Page):
    NAME = "golden"
    ABOUT = ""

    def body(self) -> ComposeResult:
        yield from ()

    def draw(self) -> None: ...
