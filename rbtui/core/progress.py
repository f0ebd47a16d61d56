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


def time_left(done: int, total: int | None, elapsed: float) -> str:
    """An estimate such as '3 min left'; empty until there is something to go on."""
    if not total or not 0 < done < total or elapsed < 1:
        return ""
    seconds = elapsed * (total - done) / done
    if seconds < 90:
        return f"{seconds:.0f} s left"
    return f"{seconds / 60:.0f} min left" if seconds < 5400 else f"{seconds / 3600:.1f} h left"
