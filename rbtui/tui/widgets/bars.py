"""Bars of one line, whose parts can be clicked."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from rbtui.tui.render import styled_text


class Part(NamedTuple):
    content: Content
    action: str = ""


def hint(key: str, label: str, action: str = "") -> Part:
    """A key and what it does."""
    return Part(Content.assemble((key, styled_text.KEY), " ", styled_text.muted(label)), action)


class Bar(Widget):
    """Parts from the left, as many as fit beside those on the right."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Bar { height: 1; padding: 0 1; }"

    def __init__(self, *, id: str | None = None, gap: int = 2) -> None:
        super().__init__(id=id)
        self._gap = gap
        self._left: Sequence[Part] = ()
        self._right: Sequence[Part] = ()

    def show(self, left: Sequence[Part], right: Sequence[Part] = ()) -> None:
        old, new = [*self._left, *self._right], [*left, *right]
        if len(old) != len(new) or not all(
            a.content.is_same(b.content) for a, b in zip(old, new, strict=True)
        ):
            self.refresh()
        self._left, self._right = left, right

    def _laid_out(self) -> list[Part]:
        gap = Part(Content(" " * self._gap))
        right = [piece for part in self._right if part.content for piece in (gap, part)]
        room = self.size.width - sum(part.content.cell_length for part in right)
        left: list[Part] = []
        for part in (part for part in self._left if part.content):
            wanted = part.content.cell_length + self._gap * bool(left)
            if wanted > room:
                if not part.action and room > 8:  # a sentence is cut, and a key is left out
                    cut = part.content.truncate(room - self._gap * bool(left), ellipsis=True)
                    left, room = [*left, *([gap] if left else []), Part(cut)], 0
                break
            left, room = [*left, *([gap] if left else []), part], room - wanted
        return [*left, Part(Content(" " * room)), *right]

    def render_line(self, y: int) -> Strip:
        style = self.visual_style
        return Strip(s for part in self._laid_out() for s in part.content.render_segments(style))

    async def on_click(self, event: events.Click) -> None:
        at, edge = event.get_content_offset(self), 0
        for part in self._laid_out() if at else ():
            start, edge = edge, edge + part.content.cell_length
            if at and part.action and start <= at.x < edge:
                await self.app.run_action(part.action, self.screen)
