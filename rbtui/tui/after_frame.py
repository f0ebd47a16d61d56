"""Work that must not hold up the answer to a key.

Textual's `call_after_refresh` runs at once when the widgets have yet to ask for their repaint.
"""

import asyncio
from collections.abc import Callable

# For the thread that writes the frame to the terminal, and for a key that changes nothing.
_WRITING_SECONDS, _LONGEST_WAIT = 0.003, 0.1


class AfterFrame:
    """`run` is given each piece of work, once the next frame is out."""

    def __init__(self, run: Callable[[Callable[[], object]], object]) -> None:
        self._run = run
        self._work: dict[Callable[[], object], None] = {}
        self._timer: asyncio.TimerHandle | None = None

    @property
    def waiting(self) -> bool:
        return bool(self._work)

    def __call__(self, work: Callable[[], object]) -> None:
        self._work[work] = None
        if self._timer is None:
            self._start_in(_LONGEST_WAIT)

    def frame_drawn(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._start_in(_WRITING_SECONDS)

    def _start_in(self, seconds: float) -> None:
        self._timer = asyncio.get_running_loop().call_later(seconds, self._start)

    def _start(self) -> None:
        due, self._work, self._timer = self._work, {}, None
        for work in due:
            self._run(work)
