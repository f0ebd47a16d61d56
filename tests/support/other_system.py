"""rbtui as it finds macOS or Windows: `python -X warn_default_encoding FILE PLATFORM ARGS...`.

Only rbtui's own modules are deceived: its libraries would need the real thing.
"""

import builtins
import contextlib
import os
import re
import sys
import warnings
from pathlib import Path

_NOT_ON_MACOS = {
    "os": "O_PATH O_TMPFILE sched_getaffinity pidfd_open getxattr setxattr memfd_create pipe2",
    "socket": "AF_NETLINK MSG_FASTOPEN",
    "signal": "pidfd_send_signal",
}
_NOT_ON_WINDOWS = {
    "os": "fork killpg setsid getpgid getuid geteuid getgid chown fchown fchmod mkfifo uname pread "
    "O_NOFOLLOW O_DIRECTORY O_NONBLOCK O_CLOEXEC WNOHANG wait sysconf statvfs nice getloadavg",
    "socket": "AF_UNIX recv_fds send_fds",
    "signal": "SIGKILL SIGHUP SIGQUIT SIGPIPE SIGTSTP SIGCONT SIGXFSZ SIGALRM SIGWINCH alarm",
    "select": "poll epoll select",  # which takes only sockets there
    "sys": "",
}
_LINUX_MODULES = {"landlockpy", "seccompy"}
_UNIX_MODULES = {"fcntl", "resource", "termios", "tty", "pty", "pwd", "grp"}


class _Without:
    def __init__(self, module, names, **changed):
        self.__dict__.update(changed, _module=module, _names=names)

    def __getattr__(self, name):
        if name in self._names:
            raise AttributeError(f"module {self._module.__name__!r} has no attribute {name!r}")
        return getattr(self._module, name)


def _hide(platform):
    windows, real = platform == "win32", builtins.__import__
    changed = {"sys": {"platform": platform}, "os": {"name": "nt" if windows else "posix"}}

    def load(name, globals=None, locals=None, fromlist=(), level=0):
        ours = (globals or {}).get("__name__", "").startswith("rbtui")
        if ours and name.partition(".")[0] in _LINUX_MODULES | (
            _UNIX_MODULES if windows else set()
        ):
            raise ModuleNotFoundError(name)
        module = real(name, globals, locals, fromlist, level)
        if ours and name in _NOT_ON_WINDOWS:
            lacking = f"{_NOT_ON_MACOS.get(name, '')} {_NOT_ON_WINDOWS[name] * windows}"
            return _Without(module, lacking.split(), **changed.get(name, {}))
        return module

    builtins.__import__ = load


def _is_open(path):
    for descriptor in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(OSError):
            if descriptor.readlink().is_relative_to(path):
                return True
    return False


def _refuse_as_windows_does(event, args):
    if event == "open" and isinstance(args[0], str | Path) and args[2] & os.O_CREAT:
        if re.search(r'[<>:"|?*]', str(args[0])):
            raise OSError(22, "Invalid argument", args[0])
    elif (
        event in ("os.remove", "os.rename")
        and "filelock" not in sys._getframe(1).f_code.co_filename
    ):
        folder = f"/proc/self/fd/{args[-1]}" if args[-1] >= 0 else "."
        for name in args[: 1 + (event == "os.rename")]:
            path = Path(folder).resolve() / os.fsdecode(name)
            read_only = event == "os.remove" and path.is_file() and not path.stat().st_mode & 0o200
            if read_only or _is_open(path):
                raise PermissionError(13, "Access is denied", str(path))


def become(platform):
    _hide(platform)
    warnings.filterwarnings("ignore", category=EncodingWarning)
    warnings.filterwarnings("error", category=EncodingWarning, module="rbtui")
    if platform == "win32":
        sys.addaudithook(_refuse_as_windows_does)
        if not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="cp1252", newline="\r\n")


def program(platform):
    return (sys.executable, "-P", "-X", "warn_default_encoding", __file__, platform)


if __name__ == "__main__":
    become(sys.argv.pop(1))
    from rbtui.cli.main import main

    main()
