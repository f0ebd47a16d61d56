"""Running an image through podman or docker."""

import contextlib
import os
import shutil
import subprocess
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from rbtui.agents.reaper import remove_folder
from rbtui.agents.sandbox.bubblewrap import SYSTEM_FOLDERS, Mount
from rbtui.agents.sandbox.programs import find_needs
from rbtui.agents.sandbox.relay import INSIDE, Relay, own_python
from rbtui.agents.spec import AgentSpec
from rbtui.core.errors import RbtuiError

ENGINES = ("podman", "docker")
# Nothing is pulled, and the engine keeps no log, where a secret would stay unmasked.
_RUN = ("run", "--rm", "--pull=never", "--log-driver=none", "--stop-timeout=0")
_START_SECONDS = 120


@dataclass(frozen=True, slots=True)
class Engine:
    name: str
    program: str
    image: str  # the image's id, so that a tag that moves cannot change a run under way

    def run_command(
        self,
        container: str,
        mounts: Iterable[Mount],
        variables: Mapping[str, str],
        secrets: Iterable[str],
        network: str,
    ) -> list[str]:
        """The words before the image's arguments. Secrets go by name, in the environment."""
        words = [self.program, *_RUN, f"--name={container}", f"--network={network}"]
        words += ["--security-opt=no-new-privileges", *_volumes(mounts)]
        words += [f"--env={name}={value}" for name, value in variables.items()]
        words += [f"--env={name}" for name in secrets]
        return [*words, self.image]

    def remove_command(self, container: str) -> list[str]:
        return [self.program, "rm", "--force", container]

    @contextlib.contextmanager
    def relay_container(self, relay: Relay) -> Iterator[str]:
        """The name of a container whose network holds nothing but the relay's ports.

        The image may have no Python, so this one runs the machine's own. It ends when the
        relay hangs up, which also happens when rbtui is killed.
        """
        container = new_container_name()
        paths = [*map(Path, SYSTEM_FOLDERS), Path("/etc/ld.so.cache")]
        paths += find_needs([own_python()]).paths
        shown = {path for path in paths if path.exists()}
        mounts = [
            Mount("read", path, path.resolve())
            for path in sorted(shown)
            if not shown.intersection(path.parents)
        ]
        python, *arguments = relay.ports_command
        words = [*_RUN, "--detach", f"--name={container}", "--network=none", "--user=0"]
        words += [*_volumes([*mounts, Mount("read", INSIDE, relay.folder)])]
        started = self._call(*words, f"--entrypoint={python}", self.image, *arguments)
        try:
            if started.returncode or not relay.ready.wait(_START_SECONDS):
                raise RbtuiError(
                    f"{self.name} could not start the relay. {started.stderr.strip()}",
                    "It needs an engine on this Linux machine. Otherwise grant --network.",
                )
            yield container
        finally:
            self._call(*self.remove_command(container)[1:])

    def remove_files(self, folder: Path) -> None:
        """Files that a container wrote may belong to a user whom only a container can be."""
        remove_folder(folder)
        if folder.exists():
            mount = Mount("write", PurePosixPath("/left"), folder)
            words = [*_RUN, "--network=none", "--user=0", *_volumes([mount]), "--entrypoint=rm"]
            self._call(*words, self.image, "-rf", "/left")

    def _call(self, *words: str) -> "subprocess.CompletedProcess[str]":
        return _call(self.program, *words)


def check_grants(spec: AgentSpec, relayed: bool) -> None:
    """Outside Linux, an engine runs its containers in a virtual machine."""
    if sys.platform != "linux" and relayed:
        raise RbtuiError(
            f"{spec.address} was not run: only on Linux can an image be granted an endpoint or a "
            "host.",
            "Use rbtui in a Linux virtual machine. Or register it with --network, and its results "
            "are marked as not blind.",
        )
    if sys.platform == "win32" and spec.folders:
        raise RbtuiError(
            f"{spec.address} was not run: a container cannot show {spec.folders[0]} at that path.",
            "Put those files in the image, or use rbtui in WSL 2.",
        )


def find_engine(spec: AgentSpec) -> Engine:
    """The first engine that answers and already holds the agent's image."""
    answers = []
    for name in [spec.engine] if spec.engine else ENGINES:
        if program := shutil.which(name):
            asked = _call(program, "image", "inspect", "--format={{.Id}}", spec.image)
            if asked.returncode == 0:
                return Engine(name, program, asked.stdout.strip())
            answers.append(f"{name} says: {asked.stderr.strip()}")
    if not answers:
        raise RbtuiError(
            f"{spec.address} is an image, and {spec.engine or 'podman or docker'} is not "
            "installed.",
            "Install it, or register the agent's command instead.",
        )
    raise RbtuiError(
        f"No engine has the image {spec.image}. {' '.join(answers)}",
        "Start the engine, and load or pull the image yourself: rbtui never pulls.",
    )


def new_container_name() -> str:
    return f"rbtui-{uuid.uuid4().hex[:16]}"


def client_environment() -> dict[str, str]:
    """Podman would copy proxy settings, and the passwords in them, into the container."""
    return {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}


def open_to_any_user(folders: Sequence[Path]) -> None:
    """An image may run as any user. The scratch folder around these keeps other people out."""
    for folder in folders:
        for path in (folder, *folder.rglob("*")):
            if not path.is_symlink():
                path.chmod(path.stat().st_mode | (0o777 if path.is_dir() else 0o666))


def _volumes(mounts: Iterable[Mount]) -> list[str]:
    # SELinux would refuse these mounts, and relabelling would alter the user's granted folders.
    return ["--security-opt=label=disable"] + [
        f"--volume={source}:{target}:{'rw' if kind == 'write' else 'ro'}"
        for kind, target, source in mounts
    ]


def _call(*words: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        words,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        stdin=subprocess.DEVNULL,
        env=client_environment(),
        check=False,
    )
