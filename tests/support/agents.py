"""Real agents for tests: small Python programs that follow ReviewBench's contract."""

import json
import shlex
import subprocess
import sys
import textwrap
import threading
import time
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from rbtui.agents.sandbox.bubblewrap import bubblewrap_problem
from rbtui.agents.sandbox.landlock import plan
from rbtui.core.progress import finish
from rbtui.core.records import RunKey
from rbtui.flows.agents.registration import add_agent, command_spec
from rbtui.flows.agents.run import run_agent
from tests.support.git import Repo
from tests.support.needs import need

UID_MAP = "bwrap: setting up uid map: Permission denied"
PRELUDE = """\
import json, os, subprocess, sys, time
env = os.environ
def report(*messages, **more):
    pr = json.load(open(env["RB_PR_JSON"]))
    findings = [
        {"file": "app.py", "start_line": 2, "end_line": 2, "producer": env["RB_AGENT"],
         "message": text if isinstance(text, str) else json.dumps(text)}
        for text in messages
    ]
    with open(env["RB_OUT"], "w") as out:
        json.dump({"pr": pr, "agent": env["RB_AGENT"], "findings": findings, **more}, out)
"""


@cache
def _problem(probe):
    return probe() if sys.platform == "linux" else "not Linux"


def need_sandbox():
    problem = _problem(bubblewrap_problem)
    need(problem is None, f"a working sandbox ({problem})")


def block_bubblewrap(folder, monkeypatch):
    """Makes bubblewrap fail as it does where AppArmor denies it user namespaces."""
    need((problem := _problem(plan.landlock_problem)) is None, f"Landlock ({problem})")
    program = folder / "blocked" / "bwrap"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\necho '{UID_MAP}' >&2; exit 1\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")


def use_confinement(name, folder, monkeypatch):
    """`landlock-4` keeps to what version 4 of Landlock has, which is that of Ubuntu 24.04."""
    name, _, abi = name.partition("-")
    if name == "bubblewrap":
        need_sandbox()
    else:
        block_bubblewrap(folder, monkeypatch)
        monkeypatch.setattr(plan, "NEWEST_ABI", int(abi or plan.NEWEST_ABI))
    return name


def add_prs(workspace, folder, count=1, files=None):
    """PRs that change line 2 of app.py, in the set `main`. A later commit follows each."""
    repo = Repo(folder / "source")
    base = repo.commit({"app.py": "import os\nvalue = 0\n"}, "Start")
    prs = []
    for number in range(1, count + 1):
        repo.branch(f"pr{number}", base)
        head = repo.commit({"app.py": f"import os\nvalue = {number}\n", **(files or {})}, "Change")
        later = repo.commit({"app.py": "the fix\n"}, "Fix what the reviewer should find")
        repo.as_pr(workspace, base, later)
        prs.append(repo.as_pr(workspace, base, head, number=number, title="Tïtle", body="Why"))
        workspace.store.prs.save(prs[-1])
    workspace.store.sets.add("main", [pr.key for pr in prs])
    return prs


def write_agent(folder, body, name="agent.py", first_line=""):
    script = folder / name
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text(first_line + PRELUDE + textwrap.dedent(body))
    script.chmod(0o755)
    return script


def python_command(script, *arguments):
    return shlex.join([sys.executable, "-S", str(script), *map(str, arguments)])


def register(workspace, folder, body, address="bot", arguments=(), **fields):
    script = write_agent(folder / "agents", body)
    add_agent(workspace, command_spec(address, python_command(script, *arguments), **fields))
    return script


def run_once(workspace, address="bot", **options):
    """One round with no retry, and its review of the first PR."""
    finish(run_agent(workspace, address, **{"rounds": 1, "retries": 0, **options}))
    return workspace.store.reviews.of_run(RunKey(address))[0]


def said(review):
    """What the agent passed to `report`, as data."""
    assert review.status == "ok", review.details
    return json.loads(review.findings[0].message)


def running(marker):
    listing = subprocess.run(["ps", "-A", "-ww", "-o", "args="], capture_output=True, check=True)
    return [line for line in listing.stdout.decode(errors="replace").split("\n") if marker in line]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


@contextmanager
def loopback_server(answer):
    """An HTTP server that gives one answer, and records the paths that it was asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            server.headers = self.headers
            self.send_response(200)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()
