"""The field in which a filter is typed."""

from collections.abc import Callable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input

from rbtui.core.triage.query_help import Completion
from rbtui.tui.render import styled_text

_SHOWN = 20


class QueryInput(Input):
    """Tab takes the first completion, and then each next one."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "complete(1)", show=False),
        Binding("shift+tab", "complete(-1)", show=False),
        Binding("down", "submit", show=False),
    ]

    def __init__(self, complete: Callable[[str], list[Completion]]) -> None:
        example = "tool:bandit rule:B101 path:tests/ -sev:low is:open text"
        super().__init__(placeholder=example, id="query", compact=True, select_on_focus=False)
        self._complete = complete
        self._offered: list[Completion] = []
        self._taken: int | None = None

    def edit(self, text: str) -> None:
        self._taken = None
        self.value, self.cursor_position = text, len(text)

    def _current(self) -> list[Completion]:
        if self._taken is None or self._offered[self._taken].text != self.value:
            self._offered, self._taken = self._complete(self.value), None
        return self._offered

    def action_complete(self, step: int) -> None:
        if offered := self._current():
            at = (min(step, 0) if self._taken is None else self._taken + step) % len(offered)
            self.edit(offered[at].text)
            self._taken = at if len(offered) > 1 else None  # after the only one, go on from it

    def offers(self) -> Content:
        """From the one that is taken on, so that it is always in view."""
        offered, start = self._current(), self._taken or 0
        return styled_text.joined(
            *(
                styled_text.joined(
                    styled_text.line(one.name, styled_text.KEY if at == self._taken else ""),
                    styled_text.muted(f"({one.findings:,})" if one.findings else ""),
                    gap=" ",
                )
                for at, one in enumerate(offered[start : start + _SHOWN], start)
            ),
            gap="  ",
        )
