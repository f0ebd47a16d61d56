"""The whole path, in a network namespace, under a tracer that sees every process's attempts."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.agents import need_sandbox
from tests.support.models import encoder_path
from tests.support.needs import need
from tests.support.system import need_namespaces, run

ROOT = Path(__file__).parent.parent.parent
CALLS = "connect,sendto,sendmsg,sendmmsg,openat,execve"
# A name is resolved from these files, if not over the network. glibc asks nscd about users too.
ATTEMPT = re.compile(
    r"sa_family=AF_INET"
    r'|connect\(.*sun_path=(?!"/var/run/nscd/socket")'
    r'|openat\(.*"/etc/(hosts|host\.conf|resolv\.conf)", (?!.*O_PATH)'
)
# The control talks only to a listener of its own, inside the namespace.
CONTROL = """import fcntl, socket, struct, subprocess, sys
listener = socket.socket()
fcntl.ioctl(listener, 0x8914, struct.pack("16sh22x", b"lo", 1))  # SIOCSIFFLAGS: bring it up
listener.bind(("127.0.0.1", 0))
listener.listen()
port = listener.getsockname()[1]
exec(sys.argv[1])"""


@pytest.fixture
def traced(tmp_path, monkeypatch):
    need_namespaces()
    need(shutil.which("strace"), "strace")
    monkeypatch.chdir(ROOT)

    def trace(*program):
        log = tmp_path / "trace"
        tracer = ("strace", "-f", "--seccomp-bpf", "-qq", "-e", f"trace={CALLS}", "-o", log)
        run(prefix=("unshare", "--map-root-user", "--net", *tracer), program=program)
        return log.read_text(errors="replace").splitlines()

    return trace


@pytest.mark.parametrize(
    ("deed", "seen"),
    [
        ("pass", False),
        ("socket.socket().connect(('127.0.0.1', port))", True),
        ("subprocess.run(['bash', '-c', f': >/dev/tcp/127.0.0.1/{port}'], check=True)", True),
        ("socket.gethostbyname('localhost')", True),
        ("subprocess.run(['getent', '-s', 'files', 'hosts', 'localhost'], check=True)", True),
    ],
)
def test_the_detector_fires(traced, deed, seen):
    assert any(map(ATTEMPT.search, traced(sys.executable, "-c", CONTROL, deed))) == seen


def test_the_whole_path_attempts_nothing_and_keeps_its_files_private(traced, tmp_path):
    need_sandbox()
    calls = traced(sys.executable, "-m", "tests.support.whole_path", tmp_path, encoder_path())
    assert list(filter(ATTEMPT.search, calls)) == []
    started = "\n".join(call for call in calls if "execve(" in call)
    programs = ("/git", "/bwrap", "blocked/bwrap", '"-S"', "rbtui.syntax.worker")
    assert all(program in started for program in programs)

    homes = [tmp_path / "home", tmp_path / "other"]
    written = [*homes, *(path for home in homes for path in home.rglob("*"))]
    written += [tmp_path / "report.html", tmp_path / "work.rbpack"]
    assert [path for path in written if path.stat().st_mode & 0o077] == []
