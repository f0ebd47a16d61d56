"""Running a process tree that cannot outlive its time limit, a cancellation or rbtui itself."""

import contextlib
import json
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from rbtui.agents import reaper

LOG_BYTES = 512 * 1024


class Cancelled(Exception):
    """The run was stopped, so this attempt has no result."""


@dataclass(frozen=True, slots=True)
class Finished:
    exit_code: int
    timed_out: bool
    seconds: float
    stdout: bytes
    stdout_cut: bool
    stderr: bytes


def start_reaper(order: Mapping[str, Any], output: int) -> "subprocess.Popen[bytes]":
    """Closing the reaper's stdin makes it clean up. Its own session keeps Ctrl-C from it."""
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", reaper.__file__],
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=output,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # Windows has no sessions
    )
    assert process.stdin
    process.stdin.write(json.dumps(order).encode() + b"\n")
    process.stdin.flush()
    return process


def dismiss(process: "subprocess.Popen[bytes]") -> None:
    assert process.stdin
    process.stdin.close()
    process.wait()


def run_tree(
    command: Sequence[str],
    *,
    folder: Path,
    environment: Mapping[str, str],
    timeout: float,
    stop: threading.Event,
    report: Path,
    stdout_limit: int,
    afterwards: Sequence[list[str]] = (),
) -> Finished:
    """`report` is a scratch file, and the commands in `afterwards` run however the tree ends."""
    order = {
        "command": list(command),
        "folder": str(folder),
        "environment": dict(environment),
        "timeout": timeout,
        "report": str(report),
        "afterwards": list(afterwards),
    }
    process = start_reaper(order, subprocess.PIPE)
    assert process.stdout and process.stderr
    stdout, stderr = _Tail(process.stdout, stdout_limit), _Tail(process.stderr, LOG_BYTES)
    try:
        while process.poll() is None and not stop.is_set():
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
    finally:
        dismiss(process)
    if stop.is_set():
        raise Cancelled
    try:
        ended = json.loads(report.read_bytes())
    except (OSError, ValueError):  # the reaper itself was killed
        ended = {"exit_code": process.returncode or 1, "timed_out": False, "seconds": 0.0}
    return Finished(**ended, stdout=stdout.kept(), stdout_cut=stdout.cut, stderr=stderr.kept())


def last_lines(data: bytes, limit: int) -> bytes:
    """The end of a text. It is cut between lines, so that no half of a secret escapes masking."""
    if len(data) <= limit:
        return data
    return b"[earlier output left out]\n" + data[-limit:].partition(b"\n")[2]


class _Tail:
    """Drains a pipe, keeping its last `limit` bytes: a flood fills neither memory nor disk."""

    def __init__(self, pipe: IO[bytes], limit: int) -> None:
        self._limit = limit
        self._blocks: deque[bytes] = deque()
        self._size = 0
        self._reader = threading.Thread(target=self._drain, args=(pipe,), daemon=True)
        self._reader.start()

    def _drain(self, pipe: Any) -> None:
        with pipe:
            while block := pipe.read1(1 << 16):
                self._blocks.append(block)
                self._size += len(block)
                while self._size - len(self._blocks[0]) > self._limit:
                    self._size -= len(self._blocks.popleft())

    @property
    def cut(self) -> bool:
        return self._size > self._limit

    def kept(self) -> bytes:
        # Outside Linux, a daemon that escaped may hold the pipe open for ever.
        self._reader.join(10)
        return last_lines(b"".join(self._blocks.copy()), self._limit)
