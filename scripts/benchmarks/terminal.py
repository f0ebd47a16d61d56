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
    """Seconds from a key to the last byte of each of the frames that follow from it."""

    first: float
    second: float  # the first, if there is no other
    last: float
    cpu: float  # of the main thread, until the first frame: a busy machine changes it far less


class Terminal:
    def __init__(self, *arguments: str, **environment: str) -> None:
        self._fd, inner = pty.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        size = {"COLUMNS": str(COLUMNS), "LINES": str(ROWS)}
        self.launched = time.perf_counter()
        self._process = subprocess.Popen(
            [sys.executable, *arguments],
            stdin=inner,
            stdout=inner,
            stderr=inner,
            env=os.environ
            | environment
            | size
            | {"TERM": "xterm-256color", "COLORTERM": "truecolor"},
        )
        os.close(inner)

    def send(self, key: str) -> float:
        os.write(self._fd, key.encode())
        return time.perf_counter()

    def wait_for(self, pattern: re.Pattern[bytes]) -> float:
        output = b""
        while not pattern.search(output):
            if not select.select([self._fd], [], [], 300)[0]:
                raise TimeoutError(f"The terminal never showed {pattern.pattern!r}.")
            output = output[-100:] + os.read(self._fd, 1 << 16)
        return time.perf_counter()

    def drain(self, silence: float = SILENCE) -> None:
        while select.select([self._fd], [], [], silence)[0]:
            os.read(self._fd, 1 << 16)

    def time_key(self, key: str) -> Repaint | None:
        """None if the key changed nothing."""
        before, sent = self._main_thread_seconds(), self.send(key)
        ends: list[float] = []
        while select.select([self._fd], [], [], SILENCE if ends else 0.5)[0]:
            if not ends:
                cpu = self._main_thread_seconds() - before
            # A frame is one write, which the terminal takes in pieces.
            while select.select([self._fd], [], [], 0.002)[0]:
                os.read(self._fd, 1 << 16)
                ended = time.perf_counter()
            ends.append(ended - sent)
        return Repaint(ends[0], ends[:2][-1], ends[-1], cpu) if ends else None

    def _main_thread_seconds(self) -> float:
        return int(Path(f"/proc/{self._process.pid}/schedstat").read_text().split()[0]) / 1e9

    def cpu_seconds(self) -> float:
        """Of the program, and of the children that have ended, such as git."""
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def wait_until_idle(self) -> None:
        before = -1.0
        while self.cpu_seconds() - before > 0.03:
            before = self.cpu_seconds()
            self.drain(0.5)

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
