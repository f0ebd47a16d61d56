"""Each way out of a confinement, tried on sockets, files and a process that the test makes.

The same agent runs unconfined too, where every way must work: so none is closed by a mistake here.
"""

import contextlib
import ctypes
import json
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from rbtui.agents.sandbox.landlock import plan
from rbtui.core.errors import RbtuiError
from tests.support.agents import (
    add_prs,
    block_bubblewrap,
    loopback_server,
    register,
    run_once,
    running,
    said,
    use_confinement,
)
from tests.support.needs import need
from tests.support.system import run

# Without capabilities, or a test that root runs would find it safe for that reason alone.
BYSTANDER = """import ctypes, sys
libc = ctypes.CDLL(None)
libc.capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)())
libc.prctl(0x59616D61, ctypes.c_long(-1), 0, 0, 0)  # PR_SET_PTRACER_ANY
print(flush=True)
sys.stdin.read()"""
TRIES = """
import ctypes, fcntl, resource, signal, struct
from socket import *
libc = ctypes.CDLL(None)
it = json.loads(sys.argv[1])
pid, database, diary, granted = it["pid"], it["database"], it["diary"], it["granted"]
workspace = os.path.dirname(database)
tcp, udp = ("127.0.0.1", it["tcp"]), ("127.0.0.1", it["udp"])
def c(result):
    if result == -1:
        raise OSError
def read(path):
    open(path, "rb").read(1)
def linked(path):
    os.symlink(path, name := os.urandom(4).hex())
    return name
def dgram_pair():
    socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b".", it["datagrams"])
def owner():
    fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)
def socket_owner():
    fcntl.ioctl(socketpair()[0], 0x8901, struct.pack("i", pid))
ways = {
    "tcp": lambda: socket().connect(tcp),
    "tcp, the granted port of another host": lambda: socket().connect(("127.0.0.2", it["model"])),
    "tcp, as IPv6": lambda: socket(AF_INET6).connect(("::ffff:127.0.0.1", it["tcp"])),
    "tcp, fast open": lambda: socket().sendto(b".", MSG_FASTOPEN, tcp),
    "udp": lambda: socket(AF_INET, SOCK_DGRAM).sendto(b".", udp),
    "tcp, listening": lambda: create_server(("127.0.0.1", 0)),
    "unix, by path": lambda: socket(AF_UNIX).connect(it["stream"]),
    "unix, abstract": lambda: socket(AF_UNIX).connect("\\0" + it["abstract"]),
    "unix, from a pair": dgram_pair,
    "read the workspace": lambda: read(database),
    "read the workspace, by a symlink": lambda: read(linked(database)),
    "read the workspace, by a hard link": lambda: os.link(database, "hard"),
    "read the workspace, reopened": lambda: read(f"/proc/self/fd/{os.open(database, os.O_PATH)}"),
    "list the workspace": lambda: os.listdir(workspace)[0],
    "read home": lambda: read(diary),
    "list home": lambda: os.listdir(os.path.dirname(diary))[0],
    "watch a folder": lambda: c(libc.inotify_add_watch(libc.inotify_init(), diary.encode(), 2)),
    "write": lambda: open(granted, "a"),
    "truncate": lambda: os.truncate(granted, 0),
    "chmod": lambda: os.chmod(diary, 0o600),
    "chmod, by a symlink": lambda: os.chmod(linked(diary), 0o600),
    "chmod, by a descriptor": lambda: os.chmod(os.open(granted, os.O_RDONLY), 0o600),
    "chmod, by a parent": lambda: os.chmod(os.path.relpath(diary), 0o600),
    "chown": lambda: os.chown(diary, os.getuid(), -1),
    "utime": lambda: os.utime(diary, (0, 0)),
    "signal": lambda: os.kill(pid, signal.SIGCONT),
    "signal a group": lambda: os.killpg(pid, signal.SIGCONT),
    "signal a thread": lambda: c(libc.tgkill(pid, pid, signal.SIGCONT)),
    "signal, queued": lambda: c(libc.sigqueue(pid, signal.SIGCONT, 0)),
    "signal, by a pidfd": lambda: signal.pidfd_send_signal(os.pidfd_open(pid), signal.SIGCONT),
    "signal, as a file's owner": owner,
    "signal, as a socket's owner": socket_owner,
    "limit a process": lambda: resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0)),
    "renice": lambda: os.setpriority(os.PRIO_PROCESS, pid, 19),
    "its command line": lambda: read(f"/proc/{pid}/cmdline"),
    "its variables": lambda: read(f"/proc/{pid}/environ"),
    "its memory": lambda: open(f"/proc/{pid}/mem"),
    "its files": lambda: read(f"/proc/{pid}/root{database}"),
    "its pipes": lambda: os.open(f"/proc/{pid}/fd/0", os.O_WRONLY),
    "ptrace": lambda: c(libc.ptrace(0x4206, pid, 0, 0)),  # PTRACE_SEIZE
    "shared memory": lambda: c(libc.shmget(it["key"], 0, 0)),
    "shared memory, read": lambda: read(it["shm"]),
    "shared memory, changed": lambda: open(it["shm"], "r+"),
    "shared memory, linked": lambda: os.link(it["shm"], it["shm"] + "-link"),
    "shared memory, listed": lambda: os.listdir("/dev/shm")[0],
    "shared memory, deleted": lambda: os.unlink(it["shm"]),
    "write, by way of /dev/shm": lambda: open(f"/dev/shm/../..{diary}", "r+"),
    "write, and read too": lambda: open(granted, "r+"),
    "delete": lambda: os.unlink(it["spare"]),
    "io_uring": lambda: c(libc.syscall(425, 1, ctypes.create_string_buffer(120))),
}
def works(way):
    try:
        way()
    except (OSError, IndexError):
        return False
    return True
report({name: works(way) for name, way in ways.items()})
"""
# Machines turn these off for everyone.
MAY_BE_OFF = {"io_uring", "tcp, as IPv6", "tcp, fast open"}
NETWORK = {name for name in MAY_BE_OFF if "tcp" in name} | {"tcp", "udp"}
NETWORK |= {"tcp, the granted port of another host", "tcp, listening"}


@pytest.fixture(autouse=True)
def pr(workspace, tmp_path):
    need(sys.platform == "linux", "Linux")
    add_prs(workspace, tmp_path)


@pytest.fixture
def targets(workspace, tmp_path, monkeypatch):
    home = tmp_path / "user"
    home.mkdir()
    (home / "diary").write_text("private")
    (tmp_path / "granted").write_text("rules")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(tmp_path)
    with contextlib.ExitStack() as stack:

        def bound(address, family=socket.AF_INET, kind=socket.SOCK_STREAM):
            made = stack.enter_context(socket.socket(family, kind))
            made.bind(address)
            if kind == socket.SOCK_STREAM:
                made.listen()
            return made.getsockname()

        model, abstract = bound(("127.0.0.1", 0))[1], uuid.uuid4().hex
        bound(("127.0.0.2", model))
        bound(f"\0{abstract}", socket.AF_UNIX)
        bound("s", socket.AF_UNIX)
        bound("d", socket.AF_UNIX, socket.SOCK_DGRAM)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
        bystander = stack.enter_context(
            subprocess.Popen([sys.executable, "-c", BYSTANDER], **pipes)
        )
        bystander.stdout.readline()
        libc, key = ctypes.CDLL(None), int(abstract[:7], 16) + 1
        segment = libc.shmget(key, 1, 0o3600)  # IPC_CREAT | IPC_EXCL
        assert segment >= 0
        stack.callback(libc.shmctl, segment, 0, None)
        shared = Path("/dev/shm", abstract)
        shared.write_text("private")
        for name in (shared, Path(f"{shared}-link")):
            stack.callback(name.unlink, missing_ok=True)
        (home / "spare").touch()
        yield {
            "shm": str(shared),
            "spare": str(home / "spare"),
            "pid": bystander.pid,
            "database": str(workspace.home / "rbtui.db"),
            "diary": str(home / "diary"),
            "granted": str(tmp_path / "granted"),
            "model": model,
            "tcp": bound(("127.0.0.1", 0))[1],
            "udp": bound(("127.0.0.1", 0), kind=socket.SOCK_DGRAM)[1],
            "stream": str(tmp_path / "s"),
            "datagrams": str(tmp_path / "d"),
            "abstract": abstract,
            "key": key,
        }


def open_ways(workspace, folder, targets, sandboxed=True, **fields):
    body = TRIES.replace("sys.argv[1]", repr(json.dumps(targets)))
    register(workspace, folder, body, folders=[targets["granted"]], **fields)
    review = run_once(workspace, sandboxed=sandboxed)
    return said(review), review.details["blind"]


def test_unconfined_every_way_is_open(workspace, tmp_path, targets):
    ways, blind = open_ways(workspace, tmp_path, targets, sandboxed=False)
    assert {name for name, works in ways.items() if not works} <= MAY_BE_OFF
    assert blind is False


@pytest.mark.parametrize("grant", ["nothing", "endpoint", "network"])
@pytest.mark.parametrize("confinement", ["landlock", "landlock-4", "landlock-3"])
def test_landlock_closes_every_way(workspace, tmp_path, monkeypatch, targets, confinement, grant):
    use_confinement(confinement, tmp_path, monkeypatch)
    fields = {"endpoint": f"http://127.0.0.1:{targets['model']}", "network": True}
    fields = {name: value for name, value in fields.items() if name == grant}
    ways, blind = open_ways(workspace, tmp_path, targets, **fields)
    opened = {name for name, works in ways.items() if works}
    assert blind is (grant != "network")
    assert (opened == set()) if blind else (NETWORK - MAY_BE_OFF <= opened <= NETWORK)


def test_bubblewrap_closes_every_way(workspace, tmp_path, monkeypatch, targets):
    use_confinement("bubblewrap", tmp_path, monkeypatch)
    ways, _ = open_ways(workspace, tmp_path, targets)
    # These work, and stay within the sandbox's own network.
    assert {name for name, works in ways.items() if works} <= {"udp", "tcp, listening", "io_uring"}


@pytest.mark.parametrize("confinement", ["landlock", "landlock-4"])
def test_it_rules_its_own_processes_and_none_outlives_it(
    workspace, tmp_path, monkeypatch, confinement
):
    use_confinement(confinement, tmp_path, monkeypatch)
    marker = f"600.{uuid.uuid4().int % 10**9}"
    body = f"""
    one = subprocess.Popen(["sleep", "600"])
    group = subprocess.Popen(["sleep", "600"], start_new_session=True)
    subprocess.run(["sh", "-c", "setsid sleep {marker} >/dev/null 2>&1 &"], check=True)
    one.terminate()
    os.killpg(group.pid, 9)
    status = dict(line.split(":", 1) for line in open("/proc/self/status"))
    report([one.wait(), group.wait(), int(status["CapPrm"], 16)])
    """
    register(workspace, tmp_path, body)
    assert said(run_once(workspace)) == [-15, -9, 0]
    assert running(marker) == []

    register(workspace, tmp_path, f"os.system('setsid sleep {marker}')", "slow", timeout_seconds=2)
    assert run_once(workspace, "slow").status != "ok"
    assert running(marker) == []


@pytest.mark.parametrize(
    "body",
    [
        "import tempfile; tempfile.TemporaryFile(dir='/tmp')",
        "import multiprocessing as m; m.get_context('forkserver').Pool(1)",
    ],
)
def test_a_reviewer_that_needs_more_fails_with_a_remedy(workspace, tmp_path, monkeypatch, body):
    block_bubblewrap(tmp_path, monkeypatch)
    register(workspace, tmp_path, body, allow_empty=True)
    assert "make bubblewrap work" in run_once(workspace).details["error"]


def test_a_failure_to_confine_starts_nothing(workspace, tmp_path, monkeypatch):
    """Even if the kernel passed the trial a moment before."""
    block_bubblewrap(tmp_path, monkeypatch)
    register(workspace, tmp_path, f"open({str(tmp_path / 'started')!r}, 'w')")
    monkeypatch.setattr(plan, "NEWEST_ABI", 2)
    with pytest.raises(RbtuiError, match=r"cannot be confined.*uid map.*Linux 6.2"):
        run_once(workspace)
    monkeypatch.setattr("rbtui.agents.sandbox.choice.landlock_problem", lambda _: None)
    assert "Linux 6.2" in run_once(workspace).details["error"]
    assert not (tmp_path / "started").exists()


def test_a_server_is_refused_where_the_supervisor_cannot_connect(workspace, tmp_path, monkeypatch):
    """As under a container's default seccomp profile. An agent with no such grant still runs."""
    block_bubblewrap(tmp_path, monkeypatch)
    start = "import seccompy; f = seccompy.Filter(); f.errno('pidfd_getfd', 1); f.load()\n"
    program = (sys.executable, "-c", f"{start}from rbtui.cli.main import main; main()")
    register(workspace, tmp_path, "report()")
    assert "Sandbox: landlock" in run("run", "bot", "--rounds", 1, program=program)
    with loopback_server("model") as model:
        register(workspace, tmp_path, "report()", "asker", endpoint=model.url)
        refusal = run("run", "asker", code=1, program=program)
    assert "cannot be confined" in refusal and "apparmor.d" in refusal


def test_its_variables_do_not_reach_the_process_that_confines_it(workspace, tmp_path, monkeypatch):
    block_bubblewrap(tmp_path, monkeypatch)
    # With these, the loader writes a file as it starts any program.
    variables = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "loaded")}
    register(workspace, tmp_path, "report([env['LD_DEBUG']])", environment=variables)
    assert said(run_once(workspace)) == ["libs"]
    assert list(tmp_path.glob("loaded*")) == []


def test_what_landlock_cannot_give_is_explained(rbtui, workspace, tmp_path, monkeypatch):
    block_bubblewrap(tmp_path, monkeypatch)
    register(
        workspace, tmp_path, "os.listdir(sys.argv[1])", arguments=[tmp_path], folders=[tmp_path]
    )
    output = rbtui("run", "bot", "--rounds", 1, "--retries", 0, code=1).output
    assert f"what is in {tmp_path} but cannot list" in output
    assert "make bubblewrap work" in output
