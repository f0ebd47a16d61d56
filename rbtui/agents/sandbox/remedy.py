"""What makes bubblewrap work on this particular system."""

import os
import platform
import re
import shlex
import shutil
import sys
from pathlib import Path

SYSCTLS = Path("/proc/sys")
CONTAINER_MARKS = (Path("/.dockerenv"), Path("/run/.containerenv"))
# By the ID or ID_LIKE in /etc/os-release.
_INSTALL = {
    "debian": "sudo apt install bubblewrap",
    "ubuntu": "sudo apt install bubblewrap",
    "fedora": "sudo dnf install bubblewrap",
    "rhel": "sudo dnf install bubblewrap",
    "suse": "sudo zypper install bubblewrap",
    "arch": "sudo pacman -S bubblewrap",
    "alpine": "sudo apk add bubblewrap",
    "gentoo": "sudo emerge sys-apps/bubblewrap",
    "void": "sudo xbps-install bubblewrap",
    "nixos": "nix-env -iA nixos.bubblewrap",
}
# Each forbids user namespaces while it is 0.
_ALLOWING = {"kernel.unprivileged_userns_clone": 1, "user.max_user_namespaces": 15000}
_APPARMOR = "kernel.apparmor_restrict_unprivileged_userns"
# AppArmor lets the namespace be made, and then denies the first thing done in it.
_DENIED_BY_APPARMOR = re.compile("uid map: Permission denied|RTM_NEWADDR")
_IN_A_CONTAINER = (
    "Start this container with `--security-opt seccomp=unconfined --security-opt "
    "apparmor=unconfined --security-opt systempaths=unconfined` (for podman, `--security-opt "
    "unmask=ALL`), so that it may make user namespaces."
)


def sandbox_remedy(problem: str) -> str:
    """The steps that end what `find_confinement` reported, and the way to run without them."""
    return (
        f"{bubblewrap_remedy(problem)} To let a reviewer that you trust read your files and reach "
        "the network instead, use `rbtui run NAME --no-sandbox`."
    )


def bubblewrap_remedy(problem: str) -> str:
    return " ".join(_steps(problem))


def _steps(problem: str) -> list[str]:
    if sys.platform != "linux":
        linux = "WSL 2" if sys.platform == "win32" else "a Linux virtual machine"
        return [f"Register the reviewer as a container image (--image), or use rbtui in {linux}."]
    program = shutil.which("bwrap")
    steps = [] if program else [_install()]
    if forbidding := [name for name in _ALLOWING if _sysctl(name) == "0"]:
        return [*steps, _allow_namespaces(forbidding)]
    restricted = _sysctl(_APPARMOR)
    contained = "container" in os.environ or any(mark.exists() for mark in CONTAINER_MARKS)
    denied = restricted != "0" and _DENIED_BY_APPARMOR.search(problem)
    if denied or (restricted == "1" and not contained):
        return [*steps, _apparmor_profile(Path(program or "/usr/bin/bwrap").resolve())]
    if steps:
        return steps
    if contained:
        return [_IN_A_CONTAINER]
    return [
        "Bubblewrap needs a kernel with user namespaces (CONFIG_USER_NS), a `sysctl "
        "user.max_user_namespaces` above 0, and no seccomp or SELinux rule against them."
    ]


def _install() -> str:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        release = {}
    for name in f"{release.get('ID', '')} {release.get('ID_LIKE', '')}".split():
        if name in _INSTALL:
            return f"Install bubblewrap with `{_INSTALL[name]}`."
    return "Install your distribution's bubblewrap package."


def _sysctl(name: str) -> str | None:
    try:
        return SYSCTLS.joinpath(*name.split(".")).read_text("ascii").strip()
    except OSError:
        return None


def _allow_namespaces(names: list[str]) -> str:
    settings = " ".join(f"{name}={_ALLOWING[name]}" for name in names)
    return (
        f"Allow user namespaces with `sudo sysctl -w {settings}`, and put that setting in "
        "/etc/sysctl.d to keep it."
    )


def _apparmor_profile(program: Path) -> str:
    lines = ["abi <abi/4.0>,", f'profile bwrap "{program}" flags=(unconfined) {{', "userns,", "}"]
    file = "/etc/apparmor.d/bwrap"
    return (
        f"AppArmor denies bubblewrap user namespaces ({_APPARMOR}). Give it a profile with "
        f"`printf '%s\\n' {shlex.join(lines)} | sudo tee {file} && sudo apparmor_parser -r {file}`."
    )
