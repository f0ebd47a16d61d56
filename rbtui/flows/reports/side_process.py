"""Calls functions on another core, in a process of their own: this module, as a program.

`multiprocessing` would import from the current folder, which may be a checkout under review.
"""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from rbtui.core.progress import Flow, Progress

Result = TypeVar("Result")
_COMMAND = (sys.executable, "-P", "-m", __name__)
_HEARTBEAT_SECONDS = 0.2


class SideProcess(Generic[Result]):
    """Only saves time: whatever the process did not answer is called here instead.

    Answers gather in a nameless file in `folder`, so that the process never waits for this one.
    Every call gets the `shared` arguments, which are sent only once.
    """

    def __init__(self, folder: Path, *shared: object) -> None:
        self._shared = shared
        self._calls: list[bytes] = []
        self._feeder = ThreadPoolExecutor(1)
        self._process: subprocess.Popen[bytes] | None = None
        with suppress(OSError):
            self._answers = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
            self._process = subprocess.Popen(
                _COMMAND, stdin=subprocess.PIPE, stdout=self._answers, stderr=subprocess.DEVNULL
            )
        self._feeder.submit(self._send, pickle.dumps(shared))

    def submit(self, call: Callable[..., Result]) -> None:
        """`call` and its result must be picklable."""
        self._calls.append(pickle.dumps(call))
        self._feeder.submit(self._send, self._calls[-1])

    def results(self, task: str) -> Flow[list[Result]]:
        """In the order of the calls."""
        results: list[Result] = []
        if process := self._process:
            self._feeder.submit(self._send, None)
            while process.poll() is None:
                yield Progress(task)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_HEARTBEAT_SECONDS)
            self._answers.seek(0)
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    results.append(pickle.load(self._answers))
        for call in self._calls[len(results) :]:
            yield Progress(task, len(results), len(self._calls))
            results.append(pickle.loads(call)(*self._shared))
        return results

    def close(self) -> None:
        if process := self._process:
            process.kill()
            self._feeder.shutdown(cancel_futures=True)
            self._process = None
            # Leaving the block closes the pipe and reaps the process.
            with suppress(OSError), self._answers, process:
                pass

    def _send(self, call: bytes | None) -> None:
        if self._process and (pipe := self._process.stdin):
            if call is None:
                pipe.close()
            else:
                pipe.write(call)
                pipe.flush()


def _serve() -> None:
    with suppress(EOFError):
        shared = pickle.load(sys.stdin.buffer)
        while True:
            pickle.dump(pickle.load(sys.stdin.buffer)(*shared), sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
