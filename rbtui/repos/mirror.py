"""The bare repositories in which a workspace keeps code."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Self

from rbtui.core.progress import Flow
from rbtui.repos.git import Command, GitError
from rbtui.repos.repository import Repository, lines_of
from rbtui.repos.scratch import scratch_folder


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

    def tips(self) -> set[str]:
        """The commits that refs point to."""
        return set(self.ask("rev-list", "--no-walk", "--all").split())

    def verify(self) -> None:
        """Raises `GitError` if an object is lost. One that is not `whole` lacks some by design."""
        if self.whole:
            self.run("fsck", "--connectivity-only", "--no-dangling", "--no-progress")

    def borrow_objects(self, *others: Repository) -> None:
        """Read other repositories' objects in place. Only for a scratch mirror."""
        folders = (_quoted(other.objects_dir) for other in others)
        (self.objects_dir / "info" / "alternates").write_bytes(lines_of(folders))

    def copy_from(self, source: Repository, commits: Collection[str]) -> Flow[None]:
        """Copy commits and the history behind them, and nothing else; then keep them."""
        yield from self.copy_objects(source, commits, "Copying the code")
        self.keep(*commits)

    def copy_objects(self, source: Repository, commits: Collection[str], task: str) -> Flow[None]:
        """Like `copy_from`, without refs.

        Git runs here and only reads the source's object files. Unlike a fetch, that starts
        nothing which the source configures, and works on a source that lacks some files.
        """
        ours, theirs = self.shallow_commits(), source.shallow_commits()
        had_gaps = self._gap_marker.exists()
        # What is kept need not be copied, unless the source has more of its history.
        held = set(self.refs("refs/rbtui").values()) if ours <= theirs else set()
        if not held.issuperset(commits):
            wanted = [*commits, *(f"^{sha}" for sha in held)]
            try:
                yield from self._pack(source, wanted, task, "--revs")
            except GitError:
                yield from self._pack_present(source, wanted, task)
                self._gap_marker.touch(mode=0o600)
            self.mark_shallow(ours | self.commits_among(theirs))
        if had_gaps and (absent := self.absent_objects(*commits)):
            yield from self._pack_present(source, absent, task, "--ignore-missing")

    def mark_shallow(self, candidates: Iterable[str]) -> None:
        """Record where history is cut off: at those of these commits that lack a parent here."""
        parents = self._parents(candidates)
        present = self.commits_among(sha for shas in parents.values() for sha in shas)
        if cut_off := sorted(commit for commit, shas in parents.items() if shas - present):
            with scratch_folder(self.path) as aside:  # half a list would break every PR here
                (draft := aside / "shallow").touch(mode=0o600)
                draft.write_bytes(lines_of(cut_off))
                draft.replace(self.shallow_file)
        else:
            self.shallow_file.unlink(missing_ok=True)

    @property
    def _gap_marker(self) -> Path:
        """Exists once code came from a source that lacked some files, as a partial clone does."""
        return self.path / "incomplete"

    def _reading_from(self, source: Repository) -> dict[str, str]:
        readable = (_quoted(one.objects_dir) for one in (self, source))
        return {
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(readable),
            "GIT_SHALLOW_FILE": str(source.shallow_file),
        }

    def _pack_present(
        self, source: Repository, wanted: Iterable[str], task: str, *options: str
    ) -> Flow[None]:
        """All that a partial clone has of it. Packing by itself stops at an absent folder."""
        walk = ("rev-list", "--objects", "--missing=allow-any", *options, "--stdin")
        if listing := self.run(*walk, stdin=lines_of(wanted), env=self._reading_from(source)):
            yield from self._pack(source, os.fsdecode(listing).split("\n")[:-1], task)

    def _pack(
        self, source: Repository, wanted: Iterable[str], task: str, *options: str
    ) -> Flow[None]:
        """Written aside, since git leaves its temporary files wherever it is stopped."""
        with scratch_folder(self.path) as objects:
            (objects / "pack").mkdir()
            yield from self.command(
                *("pack-objects", "--progress", "--delta-base-offset", "--non-empty", *options),
                str(objects / "pack" / "pack"),
                stdin=lines_of(wanted),
                env={"GIT_OBJECT_DIRECTORY": str(objects), **self._reading_from(source)},
            ).watch(task)
            # Git sees a pack once its index is there.
            for file in sorted(objects.glob("pack/pack-*"), key=lambda f: f.suffix == ".idx"):
                file.replace(self.objects_dir / "pack" / file.name)

    def _parents(self, commits: Iterable[str]) -> dict[str, set[str]]:
        """Read from the raw commits, since a history walk hides a shallow commit's parents."""
        asked = lines_of(commits)
        stream = BytesIO(self.run("cat-file", "--batch", stdin=asked) if asked else b"")
        parents = {}
        while about := stream.readline().split():
            headers = stream.read(int(about[2]) + 1).partition(b"\n\n")[0].split(b"\n")
            found = {line[7:].decode() for line in headers if line.startswith(b"parent ")}
            parents[about[0].decode()] = found
        return parents


@contextmanager
def scratch_mirror(parent: Path) -> Iterator[Mirror]:
    """An empty mirror under `parent`, deleted afterwards."""
    with scratch_folder(parent) as path:
        # HEAD stays unborn: some versions of git read a bare repository's attributes from it.
        options = ("--bare", "--template=", "--initial-branch=unborn", "--shared=0600")
        Command(["init", *options, str(path)]).output()
        yield Mirror(path)


def _quoted(path: Path) -> str:
    """A folder as git reads it in a list of alternates, whatever its name holds."""
    text = os.fspath(path).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{text}"'
