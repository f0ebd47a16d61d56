"""An event loop that tells other threads when it has nothing to do.

Python gives a busy thread half of the interpreter, and makes the interface queue for it again after
every call into SQLite or NumPy. Beside such a thread a key takes ten times as long.
"""

import asyncio
import selectors
import threading


class _Selector(selectors.DefaultSelector):
    def __init__(self, idle: threading.Event) -> None:
        super().__init__()
        self._idle = idle

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout != 0:
            self._idle.set()
        try:
            return super().select(timeout)
        finally:
            self._idle.clear()


def idle_loop(idle: threading.Event) -> asyncio.AbstractEventLoop:
    """While it runs, `idle` is set only as long as it waits."""
    return asyncio.SelectorEventLoop(_Selector(idle))
