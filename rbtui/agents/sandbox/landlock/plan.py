"""What the sandbox's mounts become under Landlock, which can forbid a path but not move one."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

from rbtui.agents.contract import HOME, INPUTS, OUT, REPO, TEMPORARY
from rbtui.agents.sandbox.bubblewrap import Mount, system_paths, views_of
from rbtui.agents.sandbox.landlock.policy import FOR_THE_AGENT, LandlockPolicy
from rbtui.core.bundled import bundled
from rbtui.core.errors import RbtuiError

# Landlock's rights of a later version stay unused until they have been tested.
NEWEST_ABI = 11
_PACKAGES = ("rbtui", "landlockpy", "seccompy")
_SHARED_MEMORY = "shm"
_START = (
    "import sys; sys.path += sys.argv[1:4]; "
    "from rbtui.agents.sandbox.landlock.start import main; main(*sys.argv[4:])"
)
# Git stops at a settings file that is there and cannot be read.
_GIT_VARIABLES = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}


def landlock_problem(relayed: bool = False) -> str | None:
    """Why Landlock cannot confine a command on this Linux machine; None when it can."""
    if missing := [name for name in _PACKAGES if find_spec(name) is None]:
        return f"Landlock needs the package {missing[0]}"
    plan = LandlockPlan(views_of(system_paths(network=False), []), network=False)
    with tempfile.TemporaryDirectory(prefix="rbtui-probe-") as name:
        folder = Path(name).resolve()
        for part in (REPO, INPUTS, OUT, TEMPORARY):
            (folder / part).mkdir()
        command, environment = plan.confine(
            ["/bin/sh", "-c", ":"], {}, folder, {0: 0} if relayed else {}
        )
        tried = subprocess.run(
            command, env=environment, capture_output=True, stdin=subprocess.DEVNULL, check=False
        )
    said = tried.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return (said or f"Landlock ended with code {tried.returncode}") if tried.returncode else None


class LandlockPlan:
    """The same grants as `mounts` give in bubblewrap, or a refusal.

    `listable` are folders whose names the agent may read, and `unlisted` are granted ones whose
    names it may not.
    """

    def __init__(
        self, mounts: Sequence[Mount], network: bool, listable: Sequence[Path] = ()
    ) -> None:
        self._network = network
        hidden = [Path(mount.target) for mount in mounts if mount.kind == "empty"]
        shown = {Path(m.target): Path(m.source or "") for m in mounts if m.kind == "read"}
        self._readable = [path for source in shown.values() for path in _around(source, hidden)]
        # The samples lie among the installed packages, which Python must list. Their names are
        # no secret.
        unnamed = [folder for folder in hidden if folder != bundled("sample_prs").resolve()]
        named = [path for source in shown.values() for path in _around(source, unnamed)]
        self._listable = [*listable, *({*named} - {*self._readable})]
        self.unlisted = [source for source in shown.values() if source not in named]
        shown |= {Path(m.target): Path(m.target) for m in mounts if m.kind == "link"}
        home = Path.home().resolve()
        self._home_is_granted = home not in hidden and any(
            home.is_relative_to(mount.target) for mount in mounts if mount.kind == "read"
        )
        # The agent gets a home folder of its own, in which links lead to what it may read.
        self._home_links: dict[Path, Path] = {}
        for target, source in sorted(shown.items()):
            place = _within(target, [home, Path.home()])
            if place and not self._home_is_granted and not self._is_linked(place):
                self._home_links[place] = source
            elif target.resolve() != source.resolve():
                raise RbtuiError(
                    f"The secret file {source} cannot be shown at {target}: Landlock, which "
                    "confines commands on this machine, cannot move a file.",
                    f"Grant it with `--secret-file {source}`, and have the agent read it there. "
                    "Or make bubblewrap work, as `rbtui doctor` describes.",
                )

    def _is_linked(self, place: Path) -> bool:
        return any(map(place.is_relative_to, self._home_links))

    def confine(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        folder: Path,
        ports: Mapping[int, int],
    ) -> tuple[list[str], dict[str, str]]:
        """What to start instead, and its environment. `folder` is the task's."""
        (folder / HOME).mkdir()
        for place, source in self._home_links.items():
            (folder / HOME / place).parent.mkdir(parents=True, exist_ok=True)
            (folder / HOME / place).symlink_to(source)
        (folder / _SHARED_MEMORY).mkdir()
        policy = LandlockPolicy(
            folder=str(folder / REPO),
            readable=[*map(str, self._readable), str(folder / INPUTS)],
            listable=list(map(str, self._listable)),
            writable=[str(folder / name) for name in (REPO, OUT, TEMPORARY, HOME)],
            shared_memory=str(folder / _SHARED_MEMORY),
            network=self._network,
            ports=list(ports.items()),
            newest_abi=NEWEST_ABI,
        )
        file = folder / "policy.json"
        file.write_text(json.dumps(policy), encoding="ascii")
        variables = _GIT_VARIABLES | dict(environment)
        if not self._home_is_granted and variables.get("HOME") == str(Path.home()):
            variables["HOME"] = str(folder / HOME)
        start = [sys.executable, "-I", "-S", "-c", _START, *map(_parent_of, _PACKAGES), str(file)]
        return [*start, *command], {FOR_THE_AGENT + k: v for k, v in variables.items()}


def _around(path: Path, hidden: Sequence[Path]) -> Iterator[Path]:
    """A right covers all below it, so a folder that holds a hidden one is granted in parts."""
    if not any(one.is_relative_to(path) for one in hidden):
        yield path
    elif path not in hidden:
        with contextlib.suppress(PermissionError):
            for child in sorted(path.iterdir()):
                if not child.is_symlink():  # a right would go to where the link leads
                    yield from _around(child, hidden)


def _within(path: Path, folders: Sequence[Path]) -> Path | None:
    path = Path(os.path.normpath(path))
    return next((path.relative_to(one) for one in folders if one in path.parents), None)


def _parent_of(package: str) -> str:
    spec = find_spec(package)
    assert spec and spec.origin
    return str(Path(spec.origin).parent.parent)
