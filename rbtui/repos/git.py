"""Running git, through GitPython, in an environment that rbtui controls."""

import os
import re
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryFile
from typing import IO, Any, cast

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress

OLDEST_GIT = "2.32"
# Set inside git's hooks, or by users. Each would point git at other files or alter its output.
_REDIRECTING = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_ATTR_SOURCE",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
    "GIT_REFERENCE_BACKEND",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)
_NO_PROGRAMS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "log.showSignature=false",
    "log.mailmap=false",  # a bare partial clone would fetch the file
)
_ALWAYS = {
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    # These outrank the user's settings and git's own defaults. A workspace or a reviewer's
    # checkout may be read by an older git than the one that made it.
    "GIT_DEFAULT_HASH": "sha1",
    "GIT_DEFAULT_REF_FORMAT": "files",
}
_NEUTRAL = {
    "GIT_CONFIG_GLOBAL": str(Path(__file__).with_name("neutral.gitconfig")),
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "core.attributesFile",
    "GIT_CONFIG_VALUE_0": os.devnull,
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # or a partial clone would fetch what it lacks, in older gits
}
_USER_INFO = re.compile(r"(?<=://)[^/\s]*@")
_METER = re.compile(r"(?:remote: )?([A-Z][a-z ]+): +(?:\d+% \((\d+)/(\d+)\)|(\d+))")
_NO_SPACE = re.compile(
    r"^(?!remote:).*(No space left on device|Out of diskspace|Disk quota exceeded|File too large"
    r"|died of signal 25\b)",
    re.MULTILINE,
)
_HEARTBEAT_S = 0.2  # how soon a silent command notices that it was cancelled
_environment_lock = threading.Lock()


class GitError(RbtuiError):
    """Git ran and failed. `said` is its own explanation, without credentials."""

    def __init__(self, said: str) -> None:
        lines = [line.strip() for line in without_credentials(said).splitlines()]
        telling = [line for line in lines if line and not line.startswith(("hint:", "usage:"))]
        self.said = " ".join(telling[-4:]).rstrip(".") or "no reason given"
        super().__init__(
            f"Git failed: {self.said}.",
            "Check that the repository is whole and that the disk has room.",
        )


def sha256_refusal(source: str) -> RbtuiError:
    return RbtuiError(
        f"{source} names its commits with SHA-256, and rbtui reads only SHA-1.",
        "Make a copy from within a clone of it, and use that: `git init --object-format=sha1 "
        "../sha1-copy && git fast-export --all --signed-tags=strip | git -C ../sha1-copy "
        "fast-import`. The copy's commits have other names.",
    )


def _failure(code: int, said: str) -> RbtuiError:
    """A lack of space is no `GitError`, which callers would blame on the source."""
    if _NO_SPACE.search(said) or -code == getattr(signal, "SIGXFSZ", None):
        return RbtuiError(
            "Git ran out of disk space, or reached a quota or a limit on a file's size.",
            "Free some disk space and run the command again.",
        )
    return GitError(said)


def without_credentials(text: str) -> str:
    """The text with the user and password cut from every URL in it."""
    return _USER_INFO.sub("", text)


@dataclass(frozen=True, slots=True)
class Command:
    """One git command. Only with `as_user` does it see the user's own configuration."""

    args: Sequence[str]
    stdin: bytes | None = None
    env: Mapping[str, str] | None = None
    as_user: bool = False

    def output(self) -> bytes:
        with self._started(subprocess.PIPE) as process:
            stdout, stderr = process.communicate(self.stdin)
        if process.returncode:
            raise _failure(process.returncode, stderr.decode(errors="replace"))
        return stdout

    def first_bytes(self, size: int) -> bytes:
        """The start of a local command's output. Fewer bytes than `size` are all of it."""
        with self._started(subprocess.DEVNULL) as process:
            assert process.stdout is not None
            start = process.stdout.read(size)
            if len(start) == size:
                process.kill()
            stderr = process.communicate()[1]
        if process.returncode and len(start) < size:
            raise _failure(process.returncode, stderr.decode(errors="replace"))
        return start

    def watch(self, task: str) -> Flow[None]:
        """Run a long command that prints little, passing on git's meters. Closing ends it."""
        said = []
        step = Progress(task)
        with TemporaryFile() as stdin:
            stdin.write(self.stdin or b"")
            stdin.seek(0)
            with self._started(stdin) as process:
                lines: SimpleQueue[str | None] = SimpleQueue()
                threading.Thread(target=_relay, args=(process.stderr, lines), daemon=True).start()
                while (line := _next_line(lines)) is not None:
                    if meter := _METER.match(line):
                        total = int(meter[3]) if meter[3] else None
                        step = Progress(
                            f"{task}: {meter[1].lower()}", int(meter[2] or meter[4]), total
                        )
                    elif line:
                        said.append(line)
                    yield step
                process.wait()
        if process.returncode:
            raise _failure(process.returncode, "\n".join(said))

    @contextmanager
    def _started(self, stdin: int | IO[bytes]) -> Iterator["subprocess.Popen[bytes]"]:
        git = _load_gitpython()
        settings = [word for setting in _NO_PROGRAMS for word in ("-c", setting)]
        env = {**_ALWAYS, **({} if self.as_user else _NEUTRAL), **(self.env or {})}
        with _unredirected():
            try:
                handle = git.Git().execute(
                    [git.Git.GIT_PYTHON_GIT_EXECUTABLE or "git", *settings, *self.args],
                    istream=stdin,
                    as_process=True,
                    env=env,
                )
            except git.GitCommandNotFound:
                raise _git_is_missing() from None
        process = cast("subprocess.Popen[bytes]", handle.proc)
        # The handle would close the pipes when it is collected, and block on one being read.
        handle.proc = None
        try:
            yield process
        finally:
            if process.poll() is None:
                _end_with_helpers(process.pid)
                process.wait()
            if process.stdout:
                process.stdout.close()


def git_version() -> tuple[str, bool]:
    """What git says of its version, and whether that is `OLDEST_GIT` or later."""
    said = Command(["version"]).output().decode(errors="replace").strip()
    found, oldest = ([int(n) for n in re.findall(r"\d+", text)] for text in (said, OLDEST_GIT))
    return said, found >= oldest


def _end_with_helpers(pid: int) -> None:
    """Git's transport helpers outlive it, and would keep a stalled connection open.

    A process group of their own would cut them off from the terminal, where ssh asks questions.
    """
    import psutil

    with suppress(psutil.NoSuchProcess):
        git = psutil.Process(pid)
        for process in (*git.children(recursive=True), git):
            with suppress(psutil.Error):
                process.terminate()


def _relay(stream: IO[bytes], lines: "SimpleQueue[str | None]") -> None:
    """Meters end in CR, and other lines in LF."""
    rest = b""
    with stream:
        while chunk := os.read(stream.fileno(), 65536):
            *whole, rest = re.split(rb"[\r\n]", rest + chunk)
            for line in whole:
                lines.put(line.decode(errors="replace"))
    lines.put(rest.decode(errors="replace"))
    lines.put(None)


def _next_line(lines: "SimpleQueue[str | None]") -> str | None:
    try:
        return lines.get(timeout=_HEARTBEAT_S)
    except Empty:
        return ""


@contextmanager
def _unredirected() -> Iterator[None]:
    """GitPython can add to the environment that git inherits, but cannot take from it."""
    with _environment_lock:
        hidden = {name: os.environ.pop(name) for name in _REDIRECTING if name in os.environ}
        try:
            yield
        finally:
            os.environ.update(hidden)


def _load_gitpython() -> Any:
    try:
        import git
    except ImportError:  # GitPython looks for the program as it loads
        raise _git_is_missing() from None
    return git


def _git_is_missing() -> RbtuiError:
    return RbtuiError(
        "Git was not found, and rbtui needs it to read code.",
        f"Install git {OLDEST_GIT} or later, and put it on PATH.",
    )
