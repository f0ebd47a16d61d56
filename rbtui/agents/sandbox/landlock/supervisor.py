"""Answers the calls of a confined agent that a filter cannot judge by their numbers alone.

The agent can rewrite its memory while a call waits. So a call that points into memory is read
once, and made here on the agent's behalf. It is let through only if Landlock then guards it.
"""

import contextlib
import ctypes
import errno
import os
import re
import socket
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

assert sys.platform == "linux"

from seccompy import syscall_name  # noqa: E402
from seccompy.notify import AddFdFlag, Listener, Notification, RespFlag, pidfd_getfd  # noqa: E402

from rbtui.agents.sandbox.landlock.policy import AT_FDCWD, LandlockPolicy  # noqa: E402

_LOOPBACK = "127.0.0.1"
_AT_SYMLINK_NOFOLLOW = 0x100
_LONGEST_PATH = 4096
_IN_SHARED_MEMORY = re.compile(r"/dev/shm/+(?!\.\.?\Z)([^/]+)")
_libc = ctypes.CDLL(None, use_errno=True)


class CallSupervisor:
    def __init__(self, listener: Listener, policy: LandlockPolicy) -> None:
        self._listener = listener
        self._ports = dict(policy.ports)
        self._writable = policy.writable
        self._shared_memory = Path(policy.shared_memory)

    def serve(self) -> None:
        while True:
            with contextlib.suppress(OSError):  # the caller ended meanwhile
                call = self._listener.recv()
                try:
                    self._answer(call)
                except (OSError, ValueError, OverflowError, struct.error) as error:
                    code = getattr(error, "errno", None) or errno.EFAULT
                    self._listener.respond(call.id, error=code)

    def _answer(self, call: Notification) -> None:
        first, second, third, fourth, *_ = call.args
        done = True
        match syscall_name(call.nr):
            case "open":
                return self._open(call, first, second)
            case "openat":
                return self._open(call, second, third)
            case "link":
                done = self._link(call.pid, first, second)
            case "linkat":
                done = self._link(call.pid, second, fourth)
            case "unlink":
                done = self._unlink(call.pid, first)
            case "unlinkat":
                done = self._unlink(call.pid, second)
            case "connect":
                self._connect(call.pid, _int(first), second)
            case "chmod":
                self._change_mode(call.pid, AT_FDCWD, first, second)
            case "fchmod":
                self._change_mode(call.pid, _int(first), 0, second)
            case "fchmodat":
                self._change_mode(call.pid, _int(first), second, third)
            case "utimensat":
                times = _memory(call.pid, third, 32).ljust(32, b"\0") if third else None
                follow = not fourth & _AT_SYMLINK_NOFOLLOW
                with self._own_file(call.pid, _int(first), second, follow) as file:
                    if _libc.utimensat(AT_FDCWD, os.fsencode(file), times, 0):
                        raise OSError(ctypes.get_errno(), "utimensat")
            case _:  # a signal, whose target is a plain number
                _check_target(_int(first))
                done = False
        return self._listener.respond(call.id, flags=RespFlag.NONE if done else RespFlag.CONTINUE)

    def _shared_file(self, thread: int, name: int) -> Path | None:
        """The agent's own file for a name in /dev/shm, which holds other programs' memory too."""
        with contextlib.suppress(OSError, OverflowError):  # then the kernel answers
            if place := _IN_SHARED_MEMORY.fullmatch(_text(thread, name)):
                return self._shared_memory / place[1]
        return None

    def _open(self, call: Notification, name: int, flags: int) -> None:
        if not (file := self._shared_file(call.pid, name)):
            self._listener.respond(call.id, flags=RespFlag.CONTINUE)
            return
        making = flags & (os.O_CREAT | os.O_EXCL | os.O_TRUNC)
        descriptor = os.open(file, os.O_RDWR | os.O_NOFOLLOW | making, 0o600)
        try:
            self._listener.addfd(
                call.id, descriptor, flags=AddFdFlag.SEND, newfd_flags=flags & os.O_CLOEXEC
            )
        finally:
            os.close(descriptor)

    def _link(self, thread: int, name: int, new_name: int) -> bool:
        file, link = self._shared_file(thread, name), self._shared_file(thread, new_name)
        if file and link:
            link.hardlink_to(file)
        return bool(file and link)

    def _unlink(self, thread: int, name: int) -> bool:
        if file := self._shared_file(thread, name):
            file.unlink()
        return bool(file)

    def _connect(self, thread: int, descriptor: int, address: int) -> None:
        family, port, host = struct.unpack("=H2s4s", _memory(thread, address, 8))
        if (family, socket.inet_ntoa(host)) != (socket.AF_INET, _LOOPBACK):
            raise OSError(errno.ENETUNREACH, "not the loopback")
        if (relay := self._ports.get(int.from_bytes(port, "big"))) is None:
            raise OSError(errno.ECONNREFUSED, "not the relay")
        shared = copy_of_descriptor(_status(thread, "Tgid"), descriptor)
        with socket.socket(socket.AF_INET, socket.SOCK_STREAM, 0, shared) as connection:
            connection.connect((_LOOPBACK, relay))

    def _change_mode(self, thread: int, folder: int, name: int, mode: int) -> None:
        with self._own_file(thread, folder, name) as file:
            file.chmod(mode & 0o1777)

    @contextlib.contextmanager
    def _own_file(self, thread: int, folder: int, name: int, follow: bool = True) -> Iterator[Path]:
        """The file that a call names, held open so that it stays the one that was checked."""
        own = f"/proc/{thread}"
        path = f"{own}/cwd" if folder == AT_FDCWD else f"{own}/fd/{folder}"
        if name and (text := _text(thread, name)):
            path = text if text.startswith("/") else f"{path}/{text}"
            if path.startswith("/proc/self/"):  # how the C library names an open file
                path = own + path.removeprefix("/proc/self")
        descriptor = os.open(path, os.O_PATH | (0 if follow else os.O_NOFOLLOW))
        try:
            file = Path(f"/proc/self/fd/{descriptor}")
            if not any(map(file.readlink().is_relative_to, self._writable)):
                raise OSError(errno.EPERM, "not the agent's file")
            yield file
        finally:
            os.close(descriptor)


def copy_of_descriptor(process: int, descriptor: int) -> int:
    handle = os.pidfd_open(process)
    try:
        return pidfd_getfd(handle, descriptor)
    finally:
        os.close(handle)


def _check_target(target: int) -> None:
    """The agent has its own session, so no group holds both its processes and others."""
    if target == 0:
        return
    members = [target] if target >= -1 else _group(-target)
    if not any(map(_is_the_agents, members)):
        exists = any(Path(f"/proc/{member}").exists() for member in members)
        raise OSError(errno.EPERM if exists else errno.ESRCH, "not the agent's process")


def _group(leader: int) -> list[int]:
    members = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getpgid(int(process.name)) == leader:
                members.append(int(process.name))
    return members


def _is_the_agents(process: int) -> bool:
    with contextlib.suppress(OSError):
        while process > 1:
            if (process := _status(process, "PPid")) == os.getpid():
                return True
    return False


def _status(process: int, field: str) -> int:
    # The kernel escapes line breaks in a process's name, so a name cannot pass for a field.
    status = Path(f"/proc/{process}/status").read_bytes()
    return int(status.partition(f"\n{field}:".encode())[2].partition(b"\n")[0])


def _memory(thread: int, address: int, size: int) -> bytes:
    """Less than `size` where the memory ends."""
    with Path(f"/proc/{thread}/mem").open("rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


def _text(thread: int, address: int) -> str:
    return os.fsdecode(_memory(thread, address, _LONGEST_PATH).partition(b"\0")[0])


def _int(argument: int) -> int:
    return ctypes.c_int(argument).value
