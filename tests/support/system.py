"""rbtui as a real process, on a real terminal, with inputs to work on."""

import fcntl
import os
import pty
import re
import select
import shutil
import struct
import subprocess
import sys
import termios
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from rbtui.flows.workspace import Workspace
from rbtui.store.health import database_faults
from tests.support import reports
from tests.support.needs import need
from tests.support.records import add_golden, add_pr, add_review, finding

RBTUI = (sys.executable, "-m", "rbtui")
PATIENCE = 180
_TOPICS = "lock token cursor buffer socket cache header timeout"
_ESCAPES = re.compile(rb"\x1b\[[0-9;?<>=$]*[a-zA-Z]")
# Without times, durations and row numbers, which differ between any two runs.
_RESULTS = {
    "PRs": "SELECT * FROM pull_requests",
    "sets": "SELECT name, pr_key FROM sets JOIN set_members ON set_id = id",
    "reviews": "SELECT agent, round, pr_key, status FROM reviews JOIN runs ON id = run_id",
    "findings": "SELECT id, position, membership, message, label FROM findings",
    "golden log": "SELECT pr_key, summary FROM golden_log",
    "attempts": "SELECT agent, round, pr_key, status FROM attempts",
    "comparisons": "SELECT finding_id, golden_id, linked, probability FROM comparisons",
    "assessments": "SELECT finding_id, label, probability FROM assessments",
    "verdicts": "SELECT subject, kind, value, other, author FROM decisions",
    "scores": "SELECT agent, golden_hash, counts FROM latest_scores WHERE occasion <> 'triaged'",
}


def run(*args, code=0, prefix=(), program=RBTUI):
    """Gives stdout and stderr together. A traceback always fails the test."""
    done = subprocess.run(
        [*map(str, (*prefix, *program, *args))],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        timeout=PATIENCE * 4,
    )
    said = done.stdout.decode(errors="replace")
    assert "Traceback" not in said, said
    assert code is None or done.returncode == code, (done.returncode, said)
    return said


def fused(signal, step=0, delay=0, last=0):
    """The program to run for a signal in mid-work; see fuse.py."""
    return (sys.executable, "-P", Path(__file__).with_name("fuse.py"), signal, step, delay, last)


def results(home):
    """What a workspace holds, once its database has been found whole."""
    with Workspace(home) as workspace:
        connection = workspace.store.connection
        assert database_faults(connection) == []
        return {name: sorted(connection.rows(sql), key=repr) for name, sql in _RESULTS.items()}


@cache
def _works(*command):
    return bool(shutil.which(command[0])) and not subprocess.run(command).returncode


def need_namespaces():
    need(_works("unshare", "--map-root-user", "--mount", "--net", "true"), "user namespaces")


def write_inputs(folder, prs=12):
    """A benchmark, and a folder of an agent's findings for it."""
    numbers, topics = range(1, prs + 1), _TOPICS.split()
    truth = {
        n: [reports.golden(f"The {t} of request {n} is never released") for t in topics[:5]]
        for n in numbers
    }
    for n in numbers:
        found = [reports.finding(f"Request {n} never releases its {t}") for t in topics[2:]]
        found += [reports.finding(f"Typo {n} in the heading", "README.md")]
        reports.write(folder / "findings" / f"{n}.json", reports.candidate(*found, number=n))
    return reports.reviewbench_folder(folder / "bench", truth), folder / "findings"


def add_questions(workspace, count):
    """A triage queue of findings in files of their own, so that none is grouped with another."""
    pr = add_pr(workspace, 99, "queue")
    add_golden(workspace, pr)
    add_review(workspace, pr, "bot", *(finding(f"Doubt {n}", file=f"{n}.py") for n in range(count)))


class Terminal:
    def __init__(self, process, screen):
        self.process, self._screen, self.shown = process, screen, b""

    def press(self, keys):
        os.write(self._screen, keys.encode())

    def sees(self, text):
        """Wait for text to be drawn. False if the program ends first."""
        deadline = time.monotonic() + PATIENCE
        while text is None or text.encode() not in _ESCAPES.sub(b"", self.shown):
            assert time.monotonic() < deadline, (text, _ESCAPES.sub(b"", self.shown)[-3000:])
            if select.select([self._screen], [], [], 1)[0]:
                try:
                    drawn = os.read(self._screen, 65536)
                except OSError:
                    drawn = b""
                if not drawn:
                    assert self.process.wait() <= 0, _ESCAPES.sub(b"", self.shown).decode()[-9000:]
                    return False
                self.shown += drawn
        return True

    def open_triage(self):
        if not self.sees(" bot "):  # the leaderboard has loaded
            return False
        self.press("4")
        return self.sees(" 0 done,")

    def decide(self, keys):
        """Press verdict keys one by one, and give how many the screen acknowledged."""
        for done, key in enumerate(keys):
            self.shown = b""
            self.press(key)
            if not self.sees(f" {done + 1} done,"):
                return done
        return len(keys)

    def quit(self):
        self.press("q")
        self.sees(None)
        return self.process.wait(PATIENCE)


@contextmanager
def terminal(*args, program=RBTUI):
    screen, device = pty.openpty()
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("HHHH", 30, 120, 0, 0))
    process = subprocess.Popen(
        [*map(str, (*program, *args))],
        stdin=device,
        stdout=device,
        stderr=device,
        env=os.environ | {"TERM": "xterm-256color", "COLUMNS": "120", "LINES": "30"},
        start_new_session=True,
    )
    os.close(device)
    try:
        yield Terminal(process, screen)
    finally:
        process.kill()
        process.wait()
        os.close(screen)
