"""A few sentences that must be read before going on."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from rbtui.tui.render import styled_text
from rbtui.tui.widgets.dialogs import Dialog


class NoticeDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,enter", "close", "close")]

    def __init__(self, title: str, text: str) -> None:
        super().__init__(title)
        self._text = text

    def body(self) -> ComposeResult:
        yield Static(styled_text.prose(self._text) + "\n")
