"""The process that confines an agent, and then stays outside as its supervisor."""

import contextlib
import ctypes
import json
import os
import signal
import socket
import sys
import threading
from pathlib import Path
from typing import NoReturn

assert sys.platform == "linux"

import landlockpy  # noqa: E402
from landlockpy import AccessFS, AccessNet, Ruleset, Scope  # noqa: E402
from seccompy.notify import Listener  # noqa: E402

from rbtui.agents.sandbox.landlock.calls import allowed_calls  # noqa: E402
from rbtui.agents.sandbox.landlock.policy import FOR_THE_AGENT, LandlockPolicy  # noqa: E402
from rbtui.agents.sandbox.landlock.supervisor import CallSupervisor, copy_of_descriptor  # noqa: E402

_OLDEST_ABI = 3  # before it, any file of the user's could be truncated
_READ = AccessFS.READ_FILE | AccessFS.READ_DIR | AccessFS.EXECUTE
_ON_A_FILE = AccessFS.READ_FILE | AccessFS.EXECUTE
_DEVICES = ("null", "zero", "full", "random", "urandom")
# Not all of /proc, which shows every process's command line. `self` is the first process alone.
_ABOUT_ITSELF = ("cgroup", "cmdline", "fd", "maps", "stat", "statm", "status")
_ABOUT_THE_MACHINE = ("cpuinfo", "meminfo", "stat", "loadavg", "uptime", "version", "filesystems")
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_CAPABILITIES_VERSION_3 = 0x20080522
_libc = ctypes.CDLL(None, use_errno=True)


def main(policy_file: str, *command: str) -> NoReturn:
    policy = LandlockPolicy(*json.loads(Path(policy_file).read_bytes()))
    try:
        abi = min(landlockpy.abi_version(), policy.newest_abi)
        if abi < _OLDEST_ABI:
            sys.exit("Landlock is off in this kernel, or older than that of Linux 6.2")
        _drop_capabilities()
        _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        # Orphans stay below this process, which is how it knows the agent's own.
        _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        outside, inside = socket.socketpair()
        if (agent := os.fork()) == 0:
            outside.close()
            _become(command, policy, abi, inside)
        inside.close()
        if handed := socket.recv_fds(outside, 1, 1)[1]:
            if policy.ports:  # better refused now than at the agent's first request
                os.close(copy_of_descriptor(agent, 0))
            supervisor = CallSupervisor(Listener(handed[0]), policy)
            threading.Thread(target=supervisor.serve, daemon=True).start()
            outside.send(b".")
    except OSError as error:
        sys.exit(f"Landlock and seccomp cannot start here ({error})")
    while (ended := os.wait())[0] != agent:
        pass
    code = os.waitstatus_to_exitcode(ended[1])
    os._exit(code if code >= 0 else 128 - code)  # as a shell and bubblewrap report a signal


def _drop_capabilities() -> None:
    """For an agent that root started. With no_new_privs, no program brings them back."""
    header = (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION_3, 0)
    if _libc.capset(header, (ctypes.c_uint32 * 6)()):
        raise OSError(ctypes.get_errno(), "capabilities cannot be dropped")


def _become(
    command: tuple[str, ...], policy: LandlockPolicy, abi: int, outside: socket.socket
) -> NoReturn:
    os.setsid()
    _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    os.chdir(policy.folder)
    scopes = landlockpy.scope_for_abi(abi)
    calls = allowed_calls(policy, signals_are_scoped=Scope.SIGNAL in scopes)
    with _rules(policy, abi) as rules:
        rules.restrict()
    listener = calls.load()
    assert listener
    with listener:
        socket.send_fds(outside, [b"."], [listener.fileno()])
    if not outside.recv(1):
        os._exit(1)
    # Python ignores these signals, and the agent would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    environment = {
        name.removeprefix(FOR_THE_AGENT): value
        for name, value in os.environ.items()
        if name.startswith(FOR_THE_AGENT)
    }
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        print(f"Cannot start {command[0]}: {error}", file=sys.stderr, flush=True)
        os._exit(127)


def _rules(policy: LandlockPolicy, abi: int) -> Ruleset:
    rights = landlockpy.fs_for_abi(abi)
    rules = Ruleset(
        handled_fs=rights,
        handled_net=AccessNet.NONE if policy.network else landlockpy.net_for_abi(abi),
        scoped=landlockpy.scope_for_abi(abi),
        best_effort=False,
    )
    about = [f"/proc/self/{name}" for name in _ABOUT_ITSELF]
    about += [f"/proc/{name}" for name in _ABOUT_THE_MACHINE]
    for path in (*policy.readable, *about):
        with contextlib.suppress(FileNotFoundError, PermissionError):
            rules.allow_path(path, _READ if Path(path).is_dir() else _ON_A_FILE)
    for path in policy.listable:
        rules.allow_path(path, AccessFS.READ_DIR)
    for name in _DEVICES:
        with contextlib.suppress(FileNotFoundError):
            rules.allow_path(f"/dev/{name}", AccessFS.READ_FILE | AccessFS.WRITE_FILE)
    for path in policy.writable:
        rules.allow_path(path, rights & ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK))
    return rules
