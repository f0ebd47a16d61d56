"""The keys that work on the current page, and what its marks mean."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from rbtui.core.scoring.statuses import BADGES
from rbtui.tui.keys import bind
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.bars import Part, hint
from rbtui.tui.widgets.dialogs import Dialog
from rbtui.tui.widgets.pane import TextPane


class Help(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [bind("help", "close"), Binding("q", "close")]
    DEFAULT_CSS = "Help > #box { height: 94%; }"

    def __init__(self, title: str, about: str, sections: dict[str, list[tuple[str, str]]]) -> None:
        super().__init__(f"Help: {title}")
        self._about, self._sections = about, sections

    def body(self) -> ComposeResult:
        yield TextPane()

    def hints(self) -> list[Part]:
        return [hint("↑↓", "scroll")]

    def on_mount(self) -> None:
        lines = [styled_text.prose(self._about)]
        for heading, keys in self._sections.items():
            lines += [styled_text.BLANK, styled_text.line(heading, "bold")] if keys else []
            lines += [
                Content.assemble((f"  {key:<14}", styled_text.KEY), text) for key, text in keys
            ]
        lines += [styled_text.BLANK, styled_text.line("Marks", "bold")]
        for badge in BADGES:
            lines.append(
                Content.assemble(
                    "  ", styled_text.badge(badge).truncate(14, pad=True), badge.meaning
                )
            )
        self.query_one(TextPane).show(styled_text.lines(*lines))
