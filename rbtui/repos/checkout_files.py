"""Reading and replacing a checkout's own files, and nothing that a link leads to."""

import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path

from rbtui.core.fixing.refusal import SCAN_AGAIN, EditRefused


def is_tree_path(path: str) -> bool:
    """Whether it stays below its root and outside .git, on every system."""
    # Windows and macOS take `.GIT`, `.git.` or `git~1` for `.git`, and Windows parts folders at a
    # backslash. The strip also catches `..`.
    names = {name.lower().rstrip(". ") for name in path.replace("\\", "/").split("/")}
    return "\0" not in path and names.isdisjoint(("", ".git", "git~1"))


def own_file(root: Path, path: str) -> Path:
    """A plain file under `root`, outside .git, with no link on the way to it."""
    parts, root = path.split("/"), root.resolve()
    file = root.joinpath(*parts)
    if not is_tree_path(path):
        raise _not_ours(f"{path} is not one of the repository's files.")
    try:
        is_plain = stat.S_ISREG(file.lstat().st_mode)
    except OSError:
        raise EditRefused(
            "in files that are gone", f"{path} is no longer in the checkout.", SCAN_AGAIN
        ) from None
    if not is_plain or file.resolve() != file or not file.is_relative_to(root):
        raise _not_ours(f"{path} is a link or lies behind one, and rbtui writes through no link.")
    return file


def _not_ours(cause: str) -> EditRefused:
    return EditRefused("outside the repository or behind a link", cause)


def writable_file(root: Path, path: str) -> Path:
    """Replacing a file needs only its folder's permission, so its own is checked here."""
    file = own_file(root, path)
    if not (file.stat().st_mode & 0o222 and os.access(file, os.W_OK)):
        raise EditRefused("in read-only files", f"{path} is read-only.", "Make it writable.")
    return file


def write_beside(file: Path, spare: Path, data: bytes) -> None:
    """A new file to rename over `file`, with its mode, owner and extended attributes.

    Writing in place could leave half a file, and would reach its hard links too.
    """
    about = file.stat()
    with open(spare, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as out:
        out.write(data)
        out.flush()
        os.fsync(out.fileno())
    if sys.platform != "win32":
        with suppress(PermissionError):  # another person's file
            os.chown(spare, about.st_uid, about.st_gid)
    shutil.copystat(file, spare)
    os.utime(spare)
