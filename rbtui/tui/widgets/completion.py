"""A field that Tab completes, as in a shell."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import ClassVar, TypeAlias

from textual import events, on
from textual.binding import Binding, BindingType
from textual.widgets import Input, Static

from rbtui.tui.render import styled_text

# Gives every whole text that what was typed could become.
Completer: TypeAlias = Callable[[str], list[str]]
_MATCHES_SHOWN = 30


def _folder_of(typed: str) -> str:
    return typed[: max(typed.rfind("/"), typed.rfind(os.sep)) + 1]


def complete_path(typed: str) -> list[str]:
    """The folder stays as it was typed, with its `~`. Hidden names need their dot."""
    if typed == "~":
        return [typed + os.sep]
    folder = _folder_of(typed)
    start = typed.removeprefix(folder)
    try:
        with os.scandir(Path(folder).expanduser()) as entries:
            return sorted(
                folder + entry.name + os.sep * entry.is_dir()
                for entry in entries
                if entry.name.startswith(start)
                and entry.name.isprintable()
                and (start or not entry.name.startswith("."))
            )
    except (OSError, ValueError, RuntimeError):  # the last for ~name of nobody here
        return []


def complete_from(words: Iterable[str]) -> Completer:
    known = list(words)
    return lambda typed: [word for word in known if word.startswith(typed)]


class CompletingInput(Input):
    """Place `matches` below it. With nothing to complete, Tab goes to the next field."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "complete", show=False)]

    def __init__(self, value: str, example: str, complete: Completer | None, select: bool) -> None:
        super().__init__(value, example, compact=True, select_on_focus=select)
        self._completer = complete
        self.matches = Static(classes="matches")

    def _completions(self) -> list[str]:
        found = self._completer(self.value) if self._completer else []
        return [] if found == [self.value] else found

    def action_complete(self) -> None:
        if found := self._completions():
            self.value = os.path.commonprefix(found)  # noqa: RUF071 - by letters, as meant
            self.cursor_position = len(self.value)
        else:
            self.screen.focus_next()

    @on(Input.Changed)
    @on(events.Focus)
    @on(events.Blur)
    def _list_matches(self) -> None:
        found = self._completions()[:_MATCHES_SHOWN] if self.screen.focused is self else []
        folder = _folder_of(self.value)
        names = (styled_text.muted(match.removeprefix(folder)) for match in found)
        self.matches.update(styled_text.joined(*names, gap="  "), layout=False)
