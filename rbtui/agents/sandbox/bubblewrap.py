"""The bubblewrap sandbox: the system's programs, the agent's own, its grants, and nothing else."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath
from typing import Literal, NamedTuple

from rbtui.agents.contract import REPO, WORK

SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
# Not all of /etc, which holds keys and the credentials of package managers.
_SYSTEM_SETTINGS = (
    "alternatives",
    "ld.so.cache",
    "passwd",
    "group",
    "localtime",
    "os-release",
    "nsswitch.conf",
    "mime.types",
    "services",
    "protocols",
    "ssl/certs",
    "ssl/cert.pem",
    "ssl/openssl.cnf",
    "ca-certificates",
    "crypto-policies",
    "pki/ca-trust",
    "pki/tls/certs",
    "python3*",
    "java*",
    "perl",
    "php",
)
# Without --cap-drop, an agent that root started could undo the mounts.
_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")


class Mount(NamedTuple):
    """A read-only or writable view of `source`, a link to it, or an empty folder."""

    kind: Literal["read", "write", "link", "empty"]
    target: PurePath
    source: PurePath | None = None


def bubblewrap_problem() -> str | None:
    """Why bubblewrap cannot be used on this Linux machine; None when it works."""
    if shutil.which("bwrap") is None:
        return "bubblewrap is not installed"
    probe = bubblewrap_command(views_of(system_paths(network=False), []), False, PurePath("/"))
    try:
        tried = subprocess.run(
            [*probe, "/bin/sh", "-c", ":"],
            capture_output=True,
            stdin=subprocess.DEVNULL,
            check=False,
        )
    except OSError as error:
        return f"bubblewrap cannot start here ({error.strerror})"
    if tried.returncode:
        said = " ".join(tried.stderr.decode(errors="replace").split())
        return f"bubblewrap cannot start here ({said or f'exit code {tried.returncode}'})"
    return None


def system_paths(network: bool) -> list[Path]:
    names = [*_SYSTEM_SETTINGS, "hosts", *(["resolv.conf"] if network else [])]
    settings = [path for name in names for path in Path("/etc").glob(name)]
    return [path for path in [*map(Path, SYSTEM_FOLDERS), *settings] if path.exists()]


def views_of(paths: Iterable[Path], hidden: Sequence[Path]) -> list[Mount]:
    """Read-only mounts that show each path where it is, by way of the links that lead to it.

    A hidden folder that lies inside one of them is covered with an empty one.
    """
    wanted: list[Mount] = []
    for path in paths:
        wanted += [*_links_to(path), Mount("read", path.resolve(), path.resolve())]
    wanted += [Mount("empty", folder.resolve()) for folder in hidden if folder.is_dir()]
    mounts: list[Mount] = []
    for mount in sorted(dict.fromkeys(wanted), key=_depth):
        around = [outer for outer in mounts if mount.target.is_relative_to(outer.target)]
        shown = bool(around) and around[-1].kind == "read"
        if shown == (mount.kind == "empty"):
            mounts.append(mount)
    return mounts


def _depth(mount: Mount) -> int:
    return len(mount.target.parts)


def _links_to(path: Path) -> list[Mount]:
    if not path.exists():  # which also rules out a loop of links
        return []
    real = Path(path.anchor)
    for index, part in enumerate(path.parts[1:], 2):
        step = real.parent if part == ".." else real / part
        if step.is_symlink():
            onward = real.joinpath(step.readlink(), *path.parts[index:])
            return [Mount("link", step, step.readlink()), *_links_to(onward)]
        real = step
    return []


def bubblewrap_command(
    mounts: Iterable[Mount], network: bool, folder: PurePath = WORK / REPO
) -> list[str]:
    """The words before the agent's own. The agent gets the environment that bubblewrap gets."""
    words = [shutil.which("bwrap") or "bwrap", *_ISOLATION, *(["--share-net"] if network else [])]
    words += ["--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    words += ["--dir", str(Path.home())]
    flags = {"read": "--ro-bind", "write": "--bind", "link": "--symlink", "empty": "--tmpfs"}
    for kind, target, source in sorted(mounts, key=_depth):
        words += [flags[kind], *([os.fspath(source)] if source else []), str(target)]
    return [*words, "--chdir", str(folder), "--"]
