"""Starting an agent on one task: in the sandbox, in a container or, if asked, unconfined."""

import contextlib
import os
import re
import stat
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath

from rbtui.agents.command_line import fill_variables, is_granted, search_path, split_option
from rbtui.agents.contract import FINDINGS_FILE, INPUTS, OUT, REPO, TEMPORARY, WORK, Task
from rbtui.agents.masking import Secrets
from rbtui.agents.process import LOG_BYTES, Finished, last_lines, run_tree
from rbtui.agents.reaper import remove_folder
from rbtui.agents.sandbox import container
from rbtui.agents.sandbox.bubblewrap import (
    SYSTEM_PATH,
    Mount,
    bubblewrap_command,
    system_paths,
    views_of,
)
from rbtui.agents.sandbox.choice import BUBBLEWRAP, LANDLOCK, NO_SANDBOX, find_confinement
from rbtui.agents.sandbox.landlock.plan import LandlockPlan
from rbtui.agents.sandbox.programs import find_needs
from rbtui.agents.sandbox.relay import INSIDE, Relay, own_python
from rbtui.agents.sandbox.remedy import sandbox_remedy
from rbtui.agents.spec import AgentSpec
from rbtui.agents.version import Version
from rbtui.core.errors import RbtuiError
from rbtui.core.limits import MAX_FILE_BYTES

STDOUT, RB_OUT = "stdout", "RB_OUT"
_CONTRACT_FOLDER = re.compile(rf"(?<![\w.}})/-]){WORK}(?=/({REPO}|{INPUTS}|{OUT})(?![\w.-]))")
_TRUST_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
_PROXY_VARIABLES = (
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "no_proxy",
)
_WINDOWS_VARIABLES = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA")


@dataclass(frozen=True, slots=True)
class Execution:
    """What one start of an agent left behind, with its secrets masked."""

    exit_code: int
    timed_out: bool
    duration_ms: float
    stderr: str
    log: str
    # Each place where findings may be, likeliest first. None is an output over the size limit.
    outputs: dict[str, bytes | None]
    root: str  # the checkout, as the agent saw it
    sandbox: str


class Launcher:
    """Checks once that an agent can start, then starts it for each task, from any thread.

    `private` names the folders that stay hidden even inside a granted one.
    """

    def __init__(self, spec: AgentSpec, private: Sequence[Path], sandboxed: bool = True) -> None:
        self.spec = spec
        self.unconfined = not (sandboxed or spec.image)
        self._relayed = not self.unconfined and needs_relay(spec)
        self.sandbox = NO_SANDBOX
        if sandboxed and not spec.image:
            self.sandbox, problem = find_confinement(self._relayed)
            if self.sandbox == NO_SANDBOX:
                raise RbtuiError(
                    f"The reviewer was not run, because it cannot be confined: {problem}.",
                    sandbox_remedy(problem),
                )
        if spec.image:
            container.check_grants(spec, self._relayed)
        self.secrets = Secrets(spec)
        self._private = private
        self._engine = container.find_engine(spec) if spec.image else None
        image = self._engine.image if self._engine else ""
        self.version = Version(spec, private, self.unconfined, image=image)
        self._needs = self.version.needs
        if self._engine:
            self.sandbox = self._engine.name
        self.blind = self.sandbox != NO_SANDBOX and not spec.network
        self._mounts = [] if self.unconfined else self._granted_mounts()
        self._landlock = self._landlock_plan() if self.sandbox == LANDLOCK else None
        self.unlisted = self._landlock.unlisted if self._landlock else []
        # Without mounts, the agent works in the task's folder under its real name.
        self._in_place = self.sandbox in (NO_SANDBOX, LANDLOCK)

    def run(self, task: Task, stop: threading.Event) -> Execution:
        """The task's folder holds the checkout and the inputs."""
        work: PurePath = task.folder if self._in_place else WORK
        variables = {k: self._as_seen(value, task) for k, value in self.spec.environment.items()}
        variables |= task.variables(self.spec, work)
        files = self._output_files(task, variables, work)
        before = {name: _signature(path, task) for name, path in files.items()}
        notes: list[str] = []
        with contextlib.ExitStack() as stack:
            relay = None
            if self._relayed:
                relay = stack.enter_context(
                    Relay(self.spec, task.folder / "relay", own_network=not self._landlock)
                )
                variables |= relay.variables
                notes = relay.notes
            afterwards: list[list[str]] = []
            if self._engine:
                name = container.new_container_name()
                network = "host" if self.spec.network else "none"
                afterwards.append(self._engine.remove_command(name))
                if relay:
                    neighbour = stack.enter_context(self._engine.relay_container(relay))
                    afterwards.append(self._engine.remove_command(neighbour))
                    network = f"container:{neighbour}"
                container.open_to_any_user([task.checkout, task.folder / INPUTS, task.folder / OUT])
                command = self._engine.run_command(
                    name, self._task_mounts(task, relay), variables, self.spec.secrets, network
                ) + fill_variables(self.spec.command, variables)
                environment = container.client_environment()
            else:
                command = self._host_command(task, relay, variables)
                environment = self._base_environment(task) | variables | self.secrets.variables
                if self._landlock:
                    ports = relay.outer_ports if relay else {}
                    command, environment = self._landlock.confine(
                        command, environment, task.folder, ports
                    )
            finished = run_tree(
                command,
                folder=task.checkout if self.unconfined else task.folder,
                environment=environment,
                timeout=self.spec.timeout_seconds,
                stop=stop,
                report=task.folder / "report.json",
                stdout_limit=MAX_FILE_BYTES,
                afterwards=afterwards,
            )
        # A file that the PR brought with it is not the agent's output.
        outputs = {
            name: _content(path)
            for name, path in files.items()
            if _signature(path, task) not in (None, before[name])
        }
        if self.spec.output in ("", STDOUT):
            outputs[STDOUT] = None if finished.stdout_cut else finished.stdout
        return self._execution(finished, outputs, notes, str(work / REPO))

    def discard(self, task: Task) -> None:
        (self._engine.remove_files if self._engine else remove_folder)(task.folder)

    def _execution(
        self, finished: Finished, outputs: dict[str, bytes | None], notes: list[str], root: str
    ) -> Execution:
        mask = self.secrets.mask
        parts = {
            "stdout": last_lines(finished.stdout, LOG_BYTES),
            "stderr": finished.stderr,
            "relay": "\n".join(notes).encode(),
        }
        texts = {name: mask(part).decode(errors="replace").strip() for name, part in parts.items()}
        return Execution(
            finished.exit_code,
            finished.timed_out,
            finished.seconds * 1000,
            stderr="\n".join(filter(None, (texts["stderr"], texts["relay"]))),
            log="".join(f"[{name}]\n{text}\n" for name, text in texts.items() if text),
            outputs={name: data and mask(data) for name, data in outputs.items()},
            root=root,
            sandbox=self.sandbox,
        )

    def _output_files(
        self, task: Task, variables: dict[str, str], work: PurePath
    ) -> dict[str, Path]:
        """RB_OUT, then any file that the command line names, as a scanner's `-o FILE` does."""
        if self.spec.output == STDOUT:
            return {}
        files = {} if self.spec.output else {RB_OUT: task.folder / FINDINGS_FILE}
        words = [self.spec.output] if self.spec.output else self.spec.command[1:]
        for word in fill_variables([self._as_seen(word, task) for word in words], variables):
            name = split_option(word)[1]
            seen = work / REPO / name
            if (seen.is_relative_to(work) and seen != work / FINDINGS_FILE) or self.spec.output:
                files[name] = task.folder / os.path.relpath(seen, work)
        return files

    def _host_command(
        self, task: Task, relay: Relay | None, variables: dict[str, str]
    ) -> list[str]:
        words = [self._as_seen(word, task) for word in self._needs.command]
        command = fill_variables(words, variables)
        if task.targets:
            command[-1:] = task.targets
        if self.sandbox != BUBBLEWRAP:
            return command
        sandbox = bubblewrap_command(self._task_mounts(task, relay), self.spec.network)
        return [*sandbox, *(relay.ports_command if relay else []), *command]

    def _as_seen(self, word: str, task: Task) -> str:
        """Under Landlock, a definition that names one of the contract's folders still finds it."""
        return _CONTRACT_FOLDER.sub(lambda _: str(task.folder), word) if self._landlock else word

    def _base_environment(self, task: Task) -> dict[str, str]:
        """Little is inherited, with or without a sandbox: the user's variables hold secrets."""
        inherited = [*_TRUST_VARIABLES, *(() if self.blind else _PROXY_VARIABLES)]
        folders = [folder for folder in self._needs.program_folders if folder not in SYSTEM_PATH]
        folders += search_path() if self.unconfined else SYSTEM_PATH
        inherited += _WINDOWS_VARIABLES if self.unconfined else ()
        temporary = Path("/tmp")
        if self._in_place:
            temporary = task.folder / TEMPORARY
            temporary.mkdir()
        environment = {name: os.environ[name] for name in inherited if name in os.environ}
        environment |= {"PATH": os.pathsep.join(folders), "HOME": str(Path.home())}
        environment |= {"LANG": "C.UTF-8"} | dict.fromkeys(
            ("TMPDIR", "TEMP", "TMP"), str(temporary)
        )
        program, *script = self._needs.own_files
        if program.name.startswith("python") and not script:
            # `python -m` would import from the working directory, which the PR's author fills.
            environment["PYTHONSAFEPATH"] = "1"
        return environment

    def _granted_mounts(self) -> list[Mount]:
        paths = [Path(folder) for folder in self.spec.folders]
        for path in paths:
            if not path.exists():
                raise RbtuiError(
                    f"{self.spec.address} is granted {path}, which does not exist.",
                    "Restore it, or register the agent again.",
                )
        hidden = list(self._private)
        if not self._engine:
            paths += system_paths(self.spec.network) + self._needs.paths
            if self._relayed and self.sandbox == BUBBLEWRAP:
                paths = [path for path in paths if path != Path("/etc/hosts")]
                paths += find_needs([own_python()]).paths
            if self._relayed or self.spec.network:
                trusted = [Path(os.environ.get(name, "")) for name in _TRUST_VARIABLES]
                paths += [path for path in trusted if path.is_absolute() and path.exists()]
            if not is_granted(Path.home(), self.spec.folders):
                hidden.append(Path.home())
        mounts = views_of(paths, hidden)
        for mount in mounts:
            taken = [WORK / name for name in (REPO, INPUTS, OUT)]
            if WORK.is_relative_to(mount.target) or any(map(mount.target.is_relative_to, taken)):
                raise RbtuiError(
                    f"{mount.target} cannot be shown to the agent: the contract's folders go "
                    "there.",
                    "Grant a folder further down, or move it.",
                )
        return mounts + [
            Mount("read", PurePosixPath(target), Path(source))
            for target, source in self.spec.secret_files.items()
        ]

    def _landlock_plan(self) -> LandlockPlan:
        # Python finds an editable package by listing the folder that holds it.
        around = {one.parent.resolve() for one in self._needs.packages if one in self._needs.paths}
        private = [folder.resolve() for folder in (*self._private, Path.home())]
        listable = [one for one in around if not any(p.is_relative_to(one) for p in private)]
        return LandlockPlan(self._mounts, self.spec.network, listable)

    def _task_mounts(self, task: Task, relay: Relay | None) -> list[Mount]:
        mounts = list(self._mounts)
        if self._engine:  # engines have no portable way to make an empty folder or a link
            empty = task.folder / "empty"
            empty.mkdir()
            mounts = [
                Mount("read", mount.target, empty) if mount.kind == "empty" else mount
                for mount in mounts
                if mount.kind != "link"
            ]
        mounts += [
            Mount("read" if name == INPUTS else "write", WORK / name, task.folder / name)
            for name in (REPO, INPUTS, OUT)
        ]
        if relay:
            mounts.append(Mount("read", PurePath("/etc/hosts"), relay.hosts_file))
            mounts += [] if self._engine else [Mount("read", INSIDE, relay.folder)]
        return mounts


def needs_relay(spec: AgentSpec) -> bool:
    return bool(spec.endpoint or spec.hosts) and not spec.network


def _signature(path: Path, task: Task) -> tuple[int, ...] | None:
    """What tells a rewritten file from an untouched one; None unless it is a file of the task's.

    An agent could leave a link to something that the sandbox hid, or a pipe that never ends.
    """
    try:
        info = path.stat()
        if stat.S_ISREG(info.st_mode) and path.resolve().is_relative_to(task.folder):
            return info.st_ino, info.st_size, info.st_mtime_ns
    except (OSError, ValueError):
        pass
    return None


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.stat().st_size <= MAX_FILE_BYTES else None
    except OSError:
        return b""
