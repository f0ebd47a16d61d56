"""Reading a git repository on this machine, without changing it."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from io import BytesIO
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.core.prs.diffs import FileDiff
from rbtui.core.prs.patches import decode_path, parse_diff
from rbtui.repos.git import Command, GitError

_OBJECT_NAME = re.compile(r"[0-9a-fA-F]{7,40}")
_BATCH_HEADER = re.compile(rb"([a-z]+) (\d+)\n")
_PATHSPEC_CHARACTERS = 10_000  # well inside the shortest command line, which is Windows's
_DIFF = ("diff-tree", "-r", "-M", "-p", "--no-ext-diff", "--no-textconv")
_PARSABLE = ("--raw", "-z", "--end-of-options")


class Repository:
    """A git directory, read under a neutral environment."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()

    def command(
        self,
        *args: str,
        stdin: bytes | None = None,
        env: Mapping[str, str] | None = None,
        as_user: bool = False,
    ) -> Command:
        return Command((f"--git-dir={self.path}", *args), stdin, env, as_user)

    def run(
        self, *args: str, stdin: bytes | None = None, env: Mapping[str, str] | None = None
    ) -> bytes:
        """Git's exact output. Raises `GitError` when it fails."""
        return self.command(*args, stdin=stdin, env=env).output()

    def ask(self, *args: str) -> str:
        """Git's answer as text, or nothing where git says "no" by failing."""
        try:
            return self.run(*args).decode(errors="replace").strip()
        except GitError:
            return ""

    def resolve(self, revision: str) -> str | None:
        """The commit that a branch, tag, SHA or expression names."""
        if not revision or "\0" in revision or revision.startswith(("-", "^")):
            return None
        return self.ask("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}") or None

    def has_commit(self, sha: str) -> bool:
        return bool(self.commits_among([sha]))

    def commits_among(self, shas: Iterable[str]) -> set[str]:
        """Those of the SHAs that name a commit here."""
        return {sha for sha, kind in self.kinds_of(shas).items() if kind == "commit"}

    def kinds_of(self, shas: Iterable[str]) -> dict[str, str]:
        """The type of each of these objects that is here."""
        asked = [sha for sha in shas if _OBJECT_NAME.fullmatch(sha)]
        if not asked or not self.path.is_dir():
            return {}
        kinds = self.run("cat-file", "--batch-check=%(objecttype)", stdin=lines_of(asked))
        answers = zip(asked, kinds.decode().splitlines(), strict=True)
        return {sha: kind for sha, kind in answers if kind.isalpha()}  # not "SHA missing"

    def merge_base(self, a: str, *others: str) -> str | None:
        """None when a commit is absent, or when the history here does not join them.

        Several `others` stand for their merge.
        """
        return self.ask("merge-base", "--end-of-options", a, *others) or None

    def fork_point(self, base: str, head: str) -> str:
        """The merge base, or an error that says why there is none."""
        fork = self.merge_base(base, head)
        if fork and not self.may_hide_fork(fork, base, head):
            return fork
        cause = f"The history here does not join {base[:8]} and {head[:8]}"
        if self.shallow_commits():
            raise RbtuiError(
                f"{cause} for certain, since the clone is shallow.",
                "Run `git fetch --unshallow` in it first.",
            )
        raise RbtuiError(f"{cause}.", "Check the base.")

    def may_hide_fork(self, fork: str, *tips: str) -> bool:
        """Whether the tips may have parted later than at `fork`, in what a shallow clone lacks."""
        if fork in tips or not (cut := self.shallow_commits()):
            return False
        since = self.ask("log", "-1", "--format=%ct", fork, "--")
        later = self.ask("rev-list", f"--max-age={since}", *tips, f"^{fork}", "--")
        return not cut.isdisjoint(later.split())

    def setting(self, name: str) -> str:
        """One of the user's own settings, or nothing."""
        try:
            return os.fsdecode(self.command("config", "--get", name, as_user=True).output()).strip()
        except GitError:
            return ""

    def diff(self, base: str, head: str) -> list[FileDiff]:
        """The three-dot diff: what `head` changed since it left `base`."""
        return self.changes(self.fork_point(base, head), head)

    def changes(self, old: str, new: str, paths: Collection[str] = ()) -> list[FileDiff]:
        """The two-dot diff between two commits: at least all that differs in `paths`."""
        return parse_diff(self.unparsed_changes(old, new, paths), self.read_blobs)

    def unparsed_changes(self, old: str, new: str, paths: Collection[str] = ()) -> bytes:
        """The same, as `core.prs.patches` reads it."""
        usable = len(" ".join(paths)) < _PATHSPEC_CHARACTERS and all(map(_is_plain, paths))
        only = (f":(literal){path}" for path in paths if usable)
        return self._diff(*_PARSABLE, old, new, "--", *only)

    def start_of_changes(self, old: str, new: str, size: int) -> bytes:
        """The first bytes of `unparsed_changes`, without waiting for git to work out the rest."""
        return self.command(*_DIFF, *_PARSABLE, old, new, "--").first_bytes(size)

    def patch(self, base: str, head: str) -> bytes:
        """The three-dot diff as `git diff` prints it."""
        return self._diff("--end-of-options", self.fork_point(base, head), head, "--")

    def read(self, commit: str, path: str) -> bytes | None:
        """A file's exact content, or None when the commit has no such file."""
        if "\0" in path:
            return None
        name = f"{commit}:{path}"
        if "\\x" in path:  # perhaps a name that is not UTF-8, which only the listing can find
            name = self._blobs(commit).get(path, name)
        try:
            return self.run("cat-file", "blob", "--end-of-options", name)
        except (GitError, OSError, UnicodeEncodeError):  # the last two: no file has such a name
            return None

    def read_many(self, commit: str, paths: Collection[str]) -> dict[str, bytes]:
        """Those of the files that the commit has. One process reads all with ordinary names."""
        plain = [path for path in paths if _is_plain(path) and not path.startswith("./")]
        found = {path: self.read(commit, path) for path in paths if path not in plain}
        blobs = self.read_blobs([f"{commit}:{path}" for path in plain])
        found |= {path: blobs.get(f"{commit}:{path}") for path in plain}
        return {path: content for path, content in found.items() if content is not None}

    def read_blobs(self, names: Collection[str]) -> dict[str, bytes]:
        """The content of each SHA or `COMMIT:PATH` that names a file here."""
        if not names:
            return {}
        asked = "".join(f"{name}\n" for name in names).encode()
        stream = BytesIO(self.run("cat-file", "--batch=%(objecttype) %(objectsize)", stdin=asked))
        blobs = {}
        for name in names:
            if about := _BATCH_HEADER.fullmatch(stream.readline()):  # else "NAME missing"
                content = stream.read(int(about[2]) + 1)[:-1]
                if about[1] == b"blob":
                    blobs[name] = content
        return blobs

    def paths(self, commit: str) -> list[str]:
        """Every file and link in a commit, in git's order."""
        return list(self._blobs(commit))

    def absent_objects(self, *walk: str) -> list[str]:
        """The files and folders that `git rev-list` meets on this walk, and that are not here."""
        listing = self.ask("rev-list", "--objects", "--quiet", "--missing=print", *walk, "--")
        return listing.replace("?", "").split()

    def refs(self, *prefixes: str) -> dict[str, str]:
        listing = self.ask("for-each-ref", "--format=%(refname) %(objectname)", *prefixes)
        return dict(line.split(" ") for line in listing.split("\n") if line)

    def roots(self, *commits: str) -> list[str]:
        """Where the history behind these commits begins."""
        return self.ask("rev-list", "--max-parents=0", "--end-of-options", *commits, "--").split()

    @cached_property
    def common_dir(self) -> Path:
        """Where objects and refs lie: a linked work tree shares them with its main one."""
        pointer = self.path / "commondir"
        if not pointer.is_file():
            return self.path
        return (self.path / os.fsdecode(pointer.read_bytes().rstrip(b"\r\n"))).resolve()

    @property
    def folder(self) -> Path:
        """Its main work tree, or itself if it is bare."""
        return self.common_dir.parent if self.common_dir.name == ".git" else self.common_dir

    @property
    def objects_dir(self) -> Path:
        return self.common_dir / "objects"

    @property
    def shallow_file(self) -> Path:
        return self.common_dir / "shallow"

    def shallow_commits(self) -> set[str]:
        """The commits whose parents are not here."""
        file = self.shallow_file
        return set(file.read_text("ascii").split()) if file.exists() else set()

    def _diff(self, *args: str) -> bytes:
        try:
            return self.run(*_DIFF, *args)
        except GitError as error:
            raise RbtuiError(
                f"The diff cannot be read, because some of its code is missing ({error.said}).",
                "Bring it from a whole clone: `rbtui pr fetch KEY --from SOURCE`.",
            ) from None

    def _blobs(self, commit: str) -> dict[str, str]:
        blobs = {}
        for entry in self.run("ls-tree", "-r", "-z", "--end-of-options", commit).split(b"\0")[:-1]:
            about, _, name = entry.partition(b"\t")
            _, kind, sha = about.split()
            if kind == b"blob":
                blobs[decode_path(name)] = sha.decode()
        return blobs


def lines_of(words: Iterable[str]) -> bytes:
    """Input for the git commands that read one item a line."""
    return b"".join(os.fsencode(word) + b"\n" for word in words)


def _is_plain(path: str) -> bool:
    """Whether git accepts a reviewer's path as a place inside the repository."""
    return path.isprintable() and "\\" not in path and not {"", ".."} & set(path.split("/"))
