"""A checkout's present state as a commit, made without changing it or running anything from it."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow
from rbtui.repos.branch.base import Branch
from rbtui.repos.git import Command, GitError
from rbtui.repos.mirror import Mirror, scratch_mirror
from rbtui.repos.prs.partial_clones import require_change
from rbtui.repos.repository import Repository
from rbtui.repos.revisions import require_revision
from rbtui.repos.sources import open_folder

# The user's settings that decide what counts as changed or ignored. None names a program.
_SETTINGS = (
    r"^core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile"
    r"|trustctime|checkstat)$"
)
# A fixed author and time give the same files the same commit, and so the same PR.
_STAMP = "rbtui <> 1000000000 +0000"


class WorkingTree:
    """The checkout that a folder lies in."""

    def __init__(self, folder: Path) -> None:
        self.repository = open_folder(folder)
        try:
            top = Command(["-C", str(folder), "rev-parse", "--show-toplevel"]).output()
        except GitError:
            raise RbtuiError(
                f"{folder.absolute()} is not in a working tree.",
                "Run this in the checkout that was reviewed.",
            ) from None
        self.root = Path(os.fsdecode(top.removesuffix(b"\n")))
        self.head = self.repository.resolve("HEAD")  # None before the first commit
        self._branch = Branch(self.repository, self.head) if self.head else None
        unborn = self.repository.ask("symbolic-ref", "HEAD").removeprefix("refs/heads/")
        self.branch = self._branch.name if self._branch else unborn

    def base(self, revision: str | None) -> str | None:
        """Where the branch left `revision`, or else the branch that it is for.

        None before the first commit. Where it cannot be known, that is an error.
        """
        if self._branch is None:
            if revision is not None:
                require_revision(self.repository, revision, str(self.root))
            return None
        if revision is None:
            return self._branch.fork()
        return self._branch.fork_from(revision, str(self.root))

    def published_target(self, revision: str | None) -> tuple[str, str] | None:
        return self._branch.published_target(revision) if self._branch else None

    def snapshot(
        self, mirror: Mirror, base: str | None, leave_out: Collection[Path] = ()
    ) -> Flow[tuple[str, str]]:
        """Put the tree in a mirror, and give its base and head.

        Git runs in a scratch repository that defines no filter, hook or monitor, with a copy of
        the user's index. Untracked files under `leave_out` are no part of the change.
        """
        parents = self._branch.parents if self._branch else []
        if parents and base:
            yield from mirror.copy_from(self.repository, {base, *parents})
        with scratch_mirror(mirror.path.parent) as stage:
            # Not the user's objects yet: git touches a file whose content it is asked to write.
            stage.borrow_objects(mirror)
            tree = yield from self._write_tree(stage, leave_out)
            parent = self.head or _commit(stage, stage.ask("mktree"), [])
            clean = len(parents) < 2 and tree == stage.ask("rev-parse", f"{parent}^{{tree}}")
            head = parent if clean else _commit(stage, tree, parents or [parent])
            stage.borrow_objects(mirror, self.repository)  # staged content lies only there
            stage.mark_shallow(mirror.shallow_commits())
            yield from mirror.copy_from(stage, {base or parent, head})
        require_change(mirror, self.repository, base or parent, head, parents)
        return base or parent, head

    def _write_tree(self, stage: Mirror, leave_out: Collection[Path]) -> Flow[str]:
        self._copy_state(stage)
        in_tree = ("-C", str(self.root), f"--work-tree={self.root}", *self._settings())

        def listed(*options: str) -> list[bytes]:
            return stage.run(*in_tree, "ls-files", "-z", *options).split(b"\0")[:-1]

        skipped = [path.resolve() for path in leave_out]
        untracked = [
            name
            for name in listed("--others", "--exclude-standard")
            if not any((self.root / os.fsdecode(name)).is_relative_to(path) for path in skipped)
        ]
        tracked = list(dict.fromkeys(listed("--cached")))
        gone = self._behind_links(tracked)
        # `git add` would run `git status` in each submodule, under that submodule's settings.
        update = (*in_tree, "update-index", "--ignore-skip-worktree-entries", "-z")
        stage.run(*update, "--force-remove", "--stdin", stdin=_nul_ended(gone))
        names = _nul_ended([name for name in tracked if name not in gone] + untracked)
        yield from stage.command(
            *update, "--add", "--remove", "--replace", "--stdin", stdin=names
        ).watch("Reading the working tree")
        return stage.run(*in_tree, "write-tree", "--missing-ok").decode().strip()

    def _copy_state(self, stage: Mirror) -> None:
        """The index's file times spare unchanged files, such as those that a filter expanded."""
        own, common = self.repository.path, self.repository.common_dir
        (stage.path / "info").mkdir()
        copies = dict.fromkeys((own / "index", *own.glob("sharedindex.*")), stage.path)
        copies |= {
            common / "info" / name: stage.path / "info" for name in ("exclude", "attributes")
        }
        for file, folder in copies.items():
            with suppress(FileNotFoundError):
                shutil.copy2(file, folder)

    def _settings(self) -> list[str]:
        query = self.repository.command("config", "-z", "--get-regexp", _SETTINGS, as_user=True)
        try:
            entries = os.fsdecode(query.output()).split("\0")[:-1]
        except GitError:  # none is set
            return []
        return [word for entry in entries for word in ("-c", entry.replace("\n", "=", 1))]

    def _behind_links(self, names: list[bytes]) -> set[bytes]:
        """Tracked files whose folder has become a link. Git refuses to look at them."""
        folders = {name.rpartition(b"/")[0] for name in names}
        places = {folder: self.root / os.fsdecode(folder) for folder in folders}
        linked = {folder for folder, place in places.items() if place.resolve() != place}
        return {name for name in names if name.rpartition(b"/")[0] in linked}


def last_real_commit(repository: Repository, head: str) -> str | None:
    """`head`, or what lies under its uncommitted changes. None before the first commit."""
    header = repository.ask("cat-file", "commit", head).partition("\n\n")[0].split("\n")
    if f"committer {_STAMP}" not in header:
        return head
    parents = (line.split()[1] for line in header if line.startswith("parent "))
    return (parent := next(parents, None)) and last_real_commit(repository, parent)


def _commit(stage: Repository, tree: str, parents: list[str]) -> str:
    lines = "".join(f"parent {parent}\n" for parent in parents)
    text = f"tree {tree}\n{lines}author {_STAMP}\ncommitter {_STAMP}\n\nUncommitted changes\n"
    written = stage.run("hash-object", "-t", "commit", "-w", "--stdin", stdin=text.encode())
    return written.decode().strip()


def _nul_ended(names: Collection[bytes]) -> bytes:
    return b"".join(name + b"\0" for name in names)
