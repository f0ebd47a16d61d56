"""The bare repositories in which a workspace keeps code."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from rbtui.core.progress import Flow
from rbtui.repos.git import Command, GitError
from rbtui.repos.repository import Repository, lines_of


class Mirror(Repository):
    """A repository that rbtui owns, and so may write to."""

    @classmethod
    def create(cls, path: Path) -> Self:
        """The mirror at `path`, made first if it is absent."""
        if not (path / "HEAD").exists():
            # Built aside and renamed, so that no other process meets half a repository.
            with scratch_mirror(path.parent) as fresh:
                try:
                    fresh.path.rename(path)
                except OSError:
                    if not (path / "HEAD").exists():
                        raise
        return cls(path)

    def keep(self, *commits: str) -> None:
        """Give commits refs, so that git never prunes them and later copies can skip them."""
        updates = (f"update refs/rbtui/{sha} {sha}" for sha in set(commits))
        self.run("update-ref", "--stdin", stdin=lines_of(updates))

    @property
    def whole(self) -> bool:
        """Whether each commit here has all of its history and files."""
        return not self.shallow_commits() and not self._gap_marker.exists()

    def borrow_objects(self, *others: Repository) -> None:
        """Read other repositories' objects in place. Only for a scratch mirror."""
        folders = (_quoted(other.objects_dir) for other in others)
        (self.objects_dir / "info" / "alternates").write_bytes(lines_of(folders))

    def copy_from(
        self, source: Repository, commits: Collection[str], task: str = "Copying the code"
    ) -> Flow[None]:
        """Copy commits and the history behind them, and nothing else; then keep them."""
        yield from self.copy_objects(source, commits, task)
        self.keep(*commits)

    def copy_objects(self, source: Repository, commits: Collection[str], task: str) -> Flow[None]:
        """Like `copy_from`, without refs.

        Git runs here and only reads the source's object files. Unlike a fetch, that starts
        nothing which the source configures, and works on a source that lacks some files.
        """
        ours, theirs = self.shallow_commits(), source.shallow_commits()
        may_fill_gaps = self._gap_marker.exists() or not ours <= theirs
        held = () if may_fill_gaps else set(self.refs("refs/rbtui").values())
        if all(commit in held for commit in commits):
            return

        def pack(*options: str) -> Flow[None]:
            return self.command(
                *("pack-objects", "--revs", "--progress", "--delta-base-offset", "--non-empty"),
                *options,
                str(self.objects_dir / "pack" / "pack"),
                stdin=lines_of([*commits, *(f"^{sha}" for sha in held)]),
                env={
                    "GIT_ALTERNATE_OBJECT_DIRECTORIES": _quoted(source.objects_dir),
                    "GIT_SHALLOW_FILE": str(source.shallow_file),
                },
            ).watch(task)

        try:
            yield from pack()
        except GitError:
            yield from pack("--missing=allow-any")
            self._gap_marker.touch()
        self._mark_shallow(ours | self.commits_among(theirs))

    @property
    def _gap_marker(self) -> Path:
        """Exists once code came from a source that lacked some files, as a partial clone does."""
        return self.path / "incomplete"

    def _mark_shallow(self, candidates: set[str]) -> None:
        cut_off = sorted(sha for sha in candidates if self._lacks_a_parent(sha))
        if cut_off:
            self.shallow_file.write_bytes(lines_of(cut_off))
        else:
            self.shallow_file.unlink(missing_ok=True)

    def _lacks_a_parent(self, commit: str) -> bool:
        headers = self.run("cat-file", "commit", commit).partition(b"\n\n")[0].split(b"\n")
        parents = {line[7:].decode() for line in headers if line.startswith(b"parent ")}
        return self.commits_among(parents) != parents


@contextmanager
def scratch_mirror(parent: Path) -> Iterator[Mirror]:
    """An empty mirror under `parent`, deleted afterwards."""
    parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".scratch-", dir=parent, ignore_cleanup_errors=True) as folder:
        path = Path(folder).absolute() / "git"
        # HEAD stays unborn: some versions of git read a bare repository's attributes from it.
        Command(["init", "--bare", "--template=", "--initial-branch=unborn", str(path)]).output()
        yield Mirror(path)


def _quoted(path: Path) -> str:
    """A folder as git reads it in a list of alternates, whatever its name holds."""
    text = os.fspath(path).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{text}"'
