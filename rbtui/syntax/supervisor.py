"""Keeps the parsing process at arm's length: a crash or a stall costs one file's colours."""

import contextlib
import json
import subprocess
import sys
import threading

from rbtui.syntax.tokens import Analysis, Function, Highlights

# -P keeps the current folder, which may be a checkout under review, off the import path.
_COMMAND = (sys.executable, "-P", "-m", "rbtui.syntax.worker")
_MEGABYTE = 1_000_000
# A process keeps the memory of its largest tree, so it is replaced after a large file.
_LARGE_FILE = _MEGABYTE // 2


class Supervisor:
    """Starts the process when it is first needed, and again after it dies. Thread-safe.

    A file gets `patience` seconds, and as many again for each megabyte.
    """

    def __init__(self, patience: float = 10.0) -> None:
        self._patience = patience
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = threading.Lock()

    def parse(self, language: str, text: str, outline: bool = True) -> Highlights | None:
        """None when the parser crashed, stalled or could not start."""
        seconds = self._patience * (1 + len(text) / _MEGABYTE)
        request = json.dumps([language, text, outline, seconds]).encode() + b"\n"
        with self._turn:
            try:
                mask, functions, outermost, complete = json.loads(self._ask(request, seconds))
            except (OSError, ValueError):
                self.close()
                return None
            if len(text) > _LARGE_FILE:
                self.close()
        named = [Function(*fields) for fields in functions]
        return Highlights(Analysis(mask, named, list(map(tuple, outermost)), complete))

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            # Leaving the block closes the pipes and reaps the process.
            with contextlib.suppress(OSError, ValueError), process:
                process.kill()

    def _ask(self, request: bytes, seconds: float) -> bytes:
        if self._process is None or self._process.poll() is not None:
            self.close()
            self._process = subprocess.Popen(
                _COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
        process = self._process
        assert process.stdin and process.stdout
        watchdog = threading.Timer(seconds, process.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            process.stdin.write(request)
            process.stdin.flush()
            answer: bytes = process.stdout.readline()
        finally:
            watchdog.cancel()
        return answer
