"""Keeps keys in order, however fast they come.

Textual gives each key to whatever has the focus as it arrives, even while the key before it is
still opening a dialog or moving the cursor. The text of a note or a search would then run as
verdicts. So a key that arrives early waits here until the interface has caught up.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from textual.app import App
from textual.events import Event
from textual.widget import Widget

# Something that never comes to rest must not take the keyboard with it.
_LONGEST_WAIT, _POLL_SECONDS = 5.0, 0.02


class TypeAhead:
    """`is_early` tells a key that is meant for something which is still being read."""

    def __init__(self, app: App[Any], is_early: Callable[[Event], bool]) -> None:
        self._app, self._is_early = app, is_early
        self._held: deque[Event] = deque()
        self._released: Event | None = None
        self._releasing: asyncio.Task[None] | None = None

    @property
    def waiting(self) -> bool:
        return bool(self._held or self._released)

    def admits(self, event: Event) -> bool:
        """Whether a key or a paste may be handled now. If not, the app gets it again later."""
        if event is self._released:
            self._released = None
            return True
        if not self.waiting and self._at_rest() and not self._is_early(event):
            return True
        self._held.append(event)
        if self._releasing is None or self._releasing.done():
            self._releasing = asyncio.create_task(self._release())
        return False

    def drop(self) -> None:
        """Forget the waiting keys, which were meant for another program."""
        self._held.clear()

    def _at_rest(self) -> bool:
        app = self._app
        return not app.message_queue_size and all(
            node.is_mounted and not node.message_queue_size
            for screen in app.screen_stack
            for node in screen.walk_children(Widget, with_self=True)
        )

    async def _release(self) -> None:
        since = time.monotonic()
        while self._held and self._app.is_running:
            if not self._released and (self._at_rest() or time.monotonic() > since + _LONGEST_WAIT):
                if (
                    self._is_early(self._held[0])
                    and Event().time < self._held[0].time + _LONGEST_WAIT
                ):
                    await asyncio.sleep(_POLL_SECONDS)  # leaves the interpreter to the reading
                    continue
                self._released, since = self._held.popleft(), time.monotonic()
                self._app.post_message(self._released)
            await asyncio.sleep(0)
