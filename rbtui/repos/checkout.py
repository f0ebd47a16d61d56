"""Throwaway checkouts for reviewers."""

import shutil
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import finish
from rbtui.repos.git import Command
from rbtui.repos.mirror import Mirror
from rbtui.repos.repository import lines_of

# Links become plain files, so none leads outside. Reflogs would name this machine's user.
_CONFIG = "[core]\n\tsymlinks = false\n\tlogAllRefUpdates = false\n\tautocrlf = false\n"
# These outrank the PR's own .gitattributes, which could rewrite files or hide them from a diff.
_ATTRIBUTES = "* -text -ident -filter !eol !working-tree-encoding !diff\n"


def make_checkout(mirror: Mirror, base: str, head: str, dest: Path) -> None:
    """A repository at `head` with branches `base` and `head`, and no object that came later."""
    copy = _empty_repository(dest)
    finish(copy.copy_objects(mirror, {base, head}, "Checking out"))
    branches = [f"create refs/heads/base {base}", f"create refs/heads/head {head}"]
    copy.run("update-ref", "--stdin", stdin=lines_of(branches))
    _write_files(copy, head, copy.whole)


def export_files(mirror: Mirror, commit: str, dest: Path) -> None:
    """The same files without a repository. Copying its history is most of a checkout's work."""
    copy = _empty_repository(dest)
    copy.borrow_objects(mirror)
    _write_files(copy, commit, mirror.whole)
    shutil.rmtree(copy.path)


def _empty_repository(dest: Path) -> Mirror:
    dest = dest.absolute()
    if dest.exists() and (not dest.is_dir() or any(dest.iterdir())):
        raise RbtuiError(f"{dest} is not an empty folder.", "Choose another place to check out.")
    Command(["init", "--template=", "--initial-branch=head", str(dest)]).output()
    copy = Mirror(dest / ".git")
    with (copy.path / "config").open("a", encoding="ascii", newline="") as config:
        config.write(_CONFIG)
    (copy.path / "info").mkdir(exist_ok=True)
    (copy.path / "info" / "attributes").write_text(_ATTRIBUTES, "ascii", newline="")
    return copy


def _write_files(copy: Mirror, commit: str, whole: bool) -> None:
    dest = copy.path.parent
    in_tree = ("-C", str(dest), f"--work-tree={dest}")
    copy.run(*in_tree, "read-tree", commit)
    if not whole and (absent := _absent_files(copy, commit)):
        copy.run(*in_tree, "update-index", "--skip-worktree", "-z", "--stdin", stdin=absent)
    copy.run(*in_tree, "checkout-index", "--all", "--force", "--index")


def show_all_as_added(dest: Path, head: str) -> tuple[str, bytes]:
    """Make a checkout's `base` an empty commit right before `head`. Gives it, and the patch.

    A scanner that reads only what changed then reads every file.
    """
    copy = Mirror(dest.absolute() / ".git")
    tree = copy.run("mktree", stdin=b"").decode().strip()
    who = "rbtui <rbtui@git.example> 0 +0000"
    commit = f"tree {tree}\nauthor {who}\ncommitter {who}\n\nNothing\n".encode()
    empty = copy.run("hash-object", "-t", "commit", "-w", "--stdin", stdin=commit).decode().strip()
    copy.run("update-ref", "refs/heads/base", empty)
    copy.run("replace", "--graft", head, empty)
    return empty, copy.run("diff-tree", "-r", "-p", "--no-ext-diff", "--no-textconv", empty, head)


def _absent_files(copy: Mirror, commit: str) -> bytes:
    """The names, each ending in NUL, of the commit's files whose content no source has supplied."""
    entries = [entry.split(b"\t", 1) for entry in copy.run("ls-tree", "-rzl", commit).split(b"\0")]
    return b"".join(entry[1] + b"\0" for entry in entries if entry[0].endswith(b" BAD"))
