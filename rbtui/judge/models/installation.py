"""Whether llama.cpp is installed, or on its way.

scripts/add_fast.py installs it beside a running rbtui, and keeps these files in the environment.
"""

import importlib
import importlib.util
import sys
from importlib import metadata
from pathlib import Path

from rbtui.core.errors import RbtuiError

LLAMA_PACKAGE = "llama-cpp-python"
LOCK, LOG, FAILURE = (Path(sys.prefix, f"fast.{name}") for name in ("lock", "log", "failed"))
BY_WORDS = "`--judge words` needs no llama.cpp."


def llama_version() -> str | None:
    """None until it is whole: pip writes a package's metadata after its code."""
    importlib.invalidate_caches()  # it may have arrived since this process started
    try:
        return metadata.version(LLAMA_PACKAGE) if importlib.util.find_spec("llama_cpp") else None
    except metadata.PackageNotFoundError:
        return None


def is_installing() -> bool:
    """Told by the lock, which a killed installer cannot leave held."""
    if sys.platform == "win32" or not LOCK.exists():
        return False
    import fcntl  # only scripts for POSIX make the file

    with LOCK.open("rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def installation_failure() -> str:
    """What stopped the last installation, with its remedy."""
    try:
        return FAILURE.read_text("utf-8").strip()
    except FileNotFoundError:
        return ""


def llama_remedy() -> str:
    if is_installing():
        return f"It is being installed in the background: wait for that, and see {LOG}."
    return installation_failure() or (
        "Run `scripts/install` in rbtui's clone, or see docs/installing.md for a way with no "
        "compiler."
    )


def require_llama(user: str, instead: str = BY_WORDS) -> None:
    if not llama_version():
        raise RbtuiError(
            f"{user} needs llama.cpp, which is not installed.", f"{llama_remedy()} {instead}"
        )
