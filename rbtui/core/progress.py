"""How long flows report back.

A long flow is a generator that commits as it goes, yields `Progress` and returns its result.
Closing it cancels, and calling it again resumes. It never yields inside a transaction.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Progress:
    """A step of a flow. A `notice` is a sentence that must stay on screen."""

    task: str
    done: int = 0
    total: int | None = None
    notice: str = ""


Flow: TypeAlias = Generator[Progress, None, Result]


def finish(flow: Flow[Result], on_progress: Callable[[Progress], object] | None = None) -> Result:
    """Run a flow to its end and give its result."""
    try:
        while True:
            try:
                step = next(flow)
            except StopIteration as end:
                result: Result = end.value
                return result
            if on_progress:
                on_progress(step)
    finally:
        flow.close()


class Pace:
    """Estimates the time left in a task, from its first result on: loading a model comes before."""

    def __init__(self) -> None:
        self._latest = Progress("")
        self._since: tuple[int, float] | None = None

    def note(self, step: Progress, now: float) -> None:
        if step.task != self._latest.task:
            self._since = None
        if self._since is None and step.done:
            self._since = step.done, now
        self._latest = step

    def time_left(self, now: float) -> str:
        """Such as '3 min left'; empty until there is something to go on."""
        step, (done_then, then) = self._latest, self._since or (0, now)
        if not step.total or not done_then < step.done < step.total or now - then < 1:
            return ""
        seconds = (now - then) * (step.total - step.done) / (step.done - done_then)
        if seconds < 90:
            return f"{seconds:.0f} s left"
        return f"{seconds / 60:.0f} min left" if seconds < 5400 else f"{seconds / 3600:.1f} h left"
