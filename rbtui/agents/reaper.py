"""A small process that outlives rbtui just long enough to clean up after it.

Run as a script with the standard library alone. It reads one order as a line of JSON, then
watches stdin: the pipe closes when rbtui cancels, exits or is killed.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

_PR_SET_CHILD_SUBREAPER = 36


def supervise(order: dict[str, Any]) -> dict[str, Any]:
    """Run a command until it ends, its time is up or stdin closes; then end all that it began."""
    if sys.platform == "linux":
        import ctypes

        # Orphans, such as daemons that left the process group, become this process's children.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    over = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: over.set())
    started = time.monotonic()
    try:
        child = subprocess.Popen(
            order["command"],
            cwd=order["folder"],
            env=order["environment"],
            stdin=subprocess.DEVNULL,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        print(f"Cannot start {order['command'][0]}: {error}", file=sys.stderr, flush=True)
        return {"exit_code": 127, "timed_out": False, "seconds": 0.0}

    def signal_after(wait: Any) -> None:
        wait()
        over.set()

    for wait in (child.wait, _wait_for_parent):
        threading.Thread(target=signal_after, args=(wait,), daemon=True).start()
    timed_out = not over.wait(order["timeout"])
    seconds = time.monotonic() - started
    _end_tree(child)
    for command in order["afterwards"]:
        _call(command)
    return {"exit_code": child.returncode, "timed_out": timed_out, "seconds": seconds}


def _wait_for_parent() -> None:
    while os.read(0, 4096):
        pass


def _end_tree(child: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        _call(["taskkill", "/T", "/F", "/PID", str(child.pid)])
        child.kill()
        child.wait()
        return
    strays = [] if sys.platform == "linux" else _descendants(child.pid)
    for target in (-child.pid, *strays):
        with contextlib.suppress(OSError):
            os.kill(target, signal.SIGKILL)
    child.wait()
    while orphans := _adopted():
        for pid in orphans:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
            with contextlib.suppress(OSError):
                os.waitpid(pid, 0)


def _call(command: list[str]) -> bytes:
    """Not with this process's stdin: on Windows, a program stalls on a pipe that is being read."""
    try:
        return subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL).stdout
    except OSError:  # the rest of the cleaning up must still happen
        return b""


def _adopted() -> list[int]:
    """None without /proc, where no orphan comes to this process either."""
    children = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            if int((process / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(process.name))
    return children


def _descendants(root: int) -> list[int]:
    # BSD's ps would take all after the first `=` for a heading.
    listing = _call(["ps", "-A", "-o", "pid=", "-o", "ppid="])
    pairs = [tuple(map(int, line.split())) for line in listing.splitlines()]
    family = [root]
    for parent in family:
        family += [pid for pid, its_parent in pairs if its_parent == parent]
    return family[1:]


def remove_folder(folder: Path) -> None:
    """Remove a folder, even where an agent took away the permissions in it."""
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        return
    for parent, folders, files in os.walk(folder):
        # Only Windows refuses to delete a read-only file.
        for path in (Path(parent, name) for name in folders + files * (os.name == "nt")):
            if not path.is_symlink():
                with contextlib.suppress(OSError):
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _remove_when_abandoned(folder: Path) -> None:
    _wait_for_parent()
    # An agent or a git checkout may go on writing for a moment after rbtui has gone.
    for _ in range(20):
        if not folder.exists():
            return
        remove_folder(folder)
        time.sleep(0.5)


def _main() -> None:
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        return
    order = json.loads(line)
    if "remove" in order:
        _remove_when_abandoned(Path(order["remove"]))
    else:
        report = json.dumps(supervise(order))
        with contextlib.suppress(OSError):
            Path(order["report"]).write_text(report, "ascii")


if __name__ == "__main__":
    _main()
