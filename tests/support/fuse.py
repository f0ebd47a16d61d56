"""Runs rbtui, and signals it in mid-work: `python fuse.py SIGNAL STEP DELAY LAST COMMAND...`.

A step is a write to the database or the start of a program. The signal comes DELAY seconds after
step STEP, from another thread, so it lands anywhere: inside SQLite, or while an agent runs. It
comes at step LAST at the latest, so it never misses the work, however fast the machine is. With
STEP 0 no signal comes, and the number of steps is written to the file $STEPS_FILE.
"""

import atexit
import os
import signal
import sqlite3
import sys
import threading
from functools import partial
from pathlib import Path

_WRITES = ("INSERT", "UPDATE", "DELETE", "COMMIT")


class Fuse:
    def __init__(self, name, step, delay, last):
        self.signal, self.step, self.last = signal.Signals[name], int(step), int(last)
        self.timer = threading.Timer(float(delay), self.fire)
        self.steps = 0

    def fire(self):
        # Ctrl-C reaches the whole group. The test gave this process a session of its own.
        assert os.getsid(0) == os.getpid()
        (os.killpg if self.signal == signal.SIGINT else os.kill)(os.getpid(), self.signal)

    def count(self):
        self.steps += 1
        if self.steps == self.step:
            self.timer.start()
        if self.steps == self.last:
            self.fire()

    def on_statement(self, sql):
        if sql.lstrip().startswith(_WRITES) and not sql.startswith("INSERT INTO pack."):
            self.count()

    def on_event(self, event, _arguments):
        if event == "subprocess.Popen":
            self.count()

    def arm(self):
        fuse = self

        class Traced(sqlite3.Connection):
            def __init__(self, *args, **kwargs):
                super().__init__(*args, **kwargs)
                self.set_trace_callback(fuse.on_statement)

        class Counted(sqlite3.Connection):
            """Counts whole batches, since sqlite3 drops an interrupt that meets a callback."""

            def executemany(self, sql, rows):
                fuse.on_statement(sql)
                return super().executemany(sql, rows)

        factory = Counted if self.signal == signal.SIGINT else Traced
        sqlite3.connect = partial(sqlite3.connect, factory=factory)
        sys.addaudithook(self.on_event)
        if not self.step:
            atexit.register(lambda: Path(os.environ["STEPS_FILE"]).write_text(str(self.steps)))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs inherit "ignore"
    Fuse(*sys.argv[1:5]).arm()
    del sys.argv[1:5]
    from rbtui.cli.main import main

    main()
