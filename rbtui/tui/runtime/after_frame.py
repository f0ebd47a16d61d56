"""Work that must not hold up the answer to a key.

Textual's `call_after_refresh` runs at once when the widgets have yet to ask for their repaint.
"""

import asyncio
from collections.abc import Callable
from typing import TypeAlias

Work: TypeAlias = Callable[[], object]
# For the thread that writes the frame to the terminal, and for a key that changes nothing.
_WRITING_SECONDS, _LONGEST_WAIT = 0.003, 0.1


class AfterFrame:
    """Gives each piece of work to `run`, once the next frame is out or before the next key.

    `post` has the app call something in its turn, so that an error there ends it properly.
    """

    def __init__(self, run: Callable[[Work], object], post: Callable[[Work], object]) -> None:
        self._run, self._post = run, post
        self._work: dict[Work, None] = {}
        self._timer: asyncio.TimerHandle | None = None

    @property
    def waiting(self) -> bool:
        return bool(self._work)

    def __call__(self, work: Work) -> None:
        self._work[work] = None
        if self._timer is None:
            self._start_in(_LONGEST_WAIT)

    def frame_drawn(self) -> None:
        if self._timer:
            self._start_in(_WRITING_SECONDS)

    def catch_up(self) -> None:
        if self._timer:
            self._timer.cancel()
        due, self._work, self._timer = self._work, {}, None
        for work in due:
            self._run(work)

    def _start_in(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, self._post, self.catch_up)
