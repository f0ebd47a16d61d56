"""Runs a program in a pseudo-terminal, and times its repaints from outside. Needs Linux."""

import fcntl
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path
from typing import NamedTuple

COLUMNS, ROWS = 200, 50
# Output has ended once the terminal has been silent for this long.
SILENCE = 0.15


class Repaint(NamedTuple):
    first: float  # to the last byte of the frame that answers a key
    last: float  # to that of the last frame that follows from it


class Terminal:
    def __init__(self, *arguments: str) -> None:
        self._fd, inner = pty.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        size = {"COLUMNS": str(COLUMNS), "LINES": str(ROWS)}
        self.launched = time.perf_counter()
        self._process = subprocess.Popen(
            [sys.executable, *arguments],
            stdin=inner,
            stdout=inner,
            stderr=inner,
            env=os.environ | size | {"TERM": "xterm-256color", "COLORTERM": "truecolor"},
        )
        os.close(inner)

    def send(self, key: str) -> float:
        os.write(self._fd, key.encode())
        return time.perf_counter()

    def wait_for(self, pattern: re.Pattern[bytes]) -> float:
        output = b""
        while not pattern.search(output):
            if not select.select([self._fd], [], [], 60)[0]:
                raise TimeoutError(f"The terminal never showed {pattern.pattern!r}.")
            output = output[-100:] + os.read(self._fd, 1 << 16)
        return time.perf_counter()

    def drain(self, silence: float = SILENCE) -> float | None:
        """Gives the time of the last output, if there was any."""
        ended = None
        while select.select([self._fd], [], [], silence)[0]:
            os.read(self._fd, 1 << 16)
            ended = time.perf_counter()
        return ended

    def time_key(self, key: str) -> Repaint | None:
        """From a key to the last byte of its repaint; None if it changed nothing."""
        sent = self.send(key)
        if not select.select([self._fd], [], [], 0.5)[0]:
            return None
        # A frame is one write, which the terminal takes in pieces.
        while select.select([self._fd], [], [], 0.002)[0]:
            os.read(self._fd, 1 << 16)
            ended = time.perf_counter()
        return Repaint(ended - sent, (self.drain() or ended) - sent)

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1e3

    def close(self) -> None:
        self.send("\x11")
        while self._process.poll() is None:
            try:
                self.drain()
            except OSError:
                break
        self._process.wait()
        os.close(self._fd)


def spread(seconds: tuple[float, ...]) -> str:
    """The median and the 95th percentile."""
    cuts = statistics.quantiles(seconds, n=20, method="inclusive")
    return f"{cuts[9] * 1000:.0f} / {cuts[18] * 1000:.0f} ms"
