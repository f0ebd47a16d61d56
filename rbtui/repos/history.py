"""Reading a branch's history in bulk: its commits and their changes."""

import re
import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

from rbtui.core.mining.merges import Commit
from rbtui.core.progress import Flow
from rbtui.core.prs.diffs import FileDiff
from rbtui.core.prs.patches import decode_path, parse_diff
from rbtui.repos.git import GitError
from rbtui.repos.mirror import Mirror
from rbtui.repos.repository import Repository, lines_of

_FORMAT = ("-z", "--encoding=UTF-8", "--format=%H%x00%P%x00%an%x00%ae%x00%at%x00%ct%x00%s%x00%b")
_FIELDS = 8
_OLDEST_FIRST = ("--date-order", "--reverse")
_PR_REF = re.compile(r"refs/(?:remotes/[^/]+/)?(?:pull|pr|merge-requests|mr)/(\d{1,9})(?:/head)?")
_BATCH, _LARGE_BATCH = 40, 500


class FileCount(NamedTuple):
    path: str
    lines: int  # added and removed


class Origin(NamedTuple):
    """A line of a file, as one commit has it."""

    commit: str
    path: str
    line: int


def read_history(repository: Repository, tip: str) -> list[Commit]:
    """Every commit behind `tip`, each after its parents."""
    return _commits(repository.run("log", *_FORMAT, *_OLDEST_FIRST, tip, "--"))


def read_commits(repository: Repository, shas: Iterable[str]) -> list[Commit]:
    """Those of the commits that are here."""
    present = lines_of(sorted(repository.commits_among(shas)))
    if not present:
        return []
    return _commits(repository.run("log", *_FORMAT, "--no-walk", "--stdin", stdin=present))


def commits_between(repository: Repository, tips: Iterable[str], excluded: str) -> list[Commit]:
    """What lies behind the tips and not behind `excluded`, oldest first."""
    span = lines_of([*sorted(tips), f"^{excluded}"])
    return _commits(repository.run("log", *_FORMAT, *_OLDEST_FIRST, "--stdin", stdin=span))


def speed_up_walks(mirror: Mirror, tip: str) -> Flow[None]:
    """Index which files each commit changed, so that a file's log can skip most commits."""
    command = ("commit-graph", "write", "--stdin-commits", "--changed-paths", "--progress")
    with suppress(GitError):  # it is only slower without
        yield from mirror.command(*command, stdin=lines_of([tip])).watch("Indexing the history")


def _commits(output: bytes) -> list[Commit]:
    fields = iter(output.decode(errors="replace").split("\0"))
    return [
        Commit(sha, tuple(parents.split()), name, email, int(at or 0), int(ct or 0), title, body)
        for sha, parents, name, email, at, ct, title, text in zip(*[fields] * _FIELDS, strict=False)
        for body in [text.replace("\r\n", "\n").strip()]
    ]


def pr_heads(repository: Repository) -> dict[int, str]:
    """The last commit of each PR that has a ref here, open and closed ones too."""
    refs = repository.refs("refs/pull", "refs/merge-requests", "refs/remotes")
    return {int(found[1]): sha for ref, sha in refs.items() if (found := _PR_REF.fullmatch(ref))}


def counts_of(
    repository: Repository, spans: Sequence[tuple[str, str]]
) -> Iterator[list[FileCount] | None]:
    """The files that differ in each (old, new) pair; None where the clone lacks one."""
    for output in _diff_each(repository, spans, "--numstat"):
        if output is None:
            yield None
            continue
        fields, counts = iter(output.split(b"\0")[:-1]), []
        for field in fields:
            added, removed, path = field.split(b"\t", 2)
            if not path:  # a rename: both names follow
                _, path = next(fields), next(fields)
            lines = int(added) + int(removed) if added.isdigit() else 0
            counts.append(FileCount(decode_path(path), lines))
        yield counts


def diffs_of(repository: Repository, spans: Sequence[tuple[str, str]]) -> Iterator[list[FileDiff]]:
    """Each (old, new) pair's diff; empty where the clone lacks a file."""
    for output in _diff_each(repository, spans, "--raw", "-p"):
        yield parse_diff(output or b"", repository.read_blobs)


def edits_of(
    repository: Repository, spans: Sequence[tuple[str, str]], paths: Collection[str]
) -> Iterator[list[FileDiff] | None]:
    """Each pair's diff of these files, with no context; None where the clone lacks one.

    Without an old commit, the new one is compared with its first parent.
    """
    options = ("--raw", "-p", "-U0", "--text", "--root", "--diff-merges=first-parent")
    only = (f":(literal){path}" for path in paths)
    for output in _diff_each(repository, spans, *options, "--", *only, size=_LARGE_BATCH):
        yield None if output is None else parse_diff(output, repository.read_blobs)


def files_of(repository: Repository, commits: Sequence[str]) -> Iterator[list[str]]:
    """The paths that each commit changed. A renamed file has two."""
    spans = [("", commit) for commit in commits]
    for output in _diff_each(repository, spans, "--name-only", "--no-renames", "--root"):
        yield [decode_path(path) for path in (output or b"").split(b"\0")[:-1]]


def renames_in(repository: Repository, commit: str) -> dict[str, str]:
    """The old path of each file that the commit renamed."""
    [output] = _diff_each(repository, [("", commit)], "--name-status", "--diff-filter=R")
    fields = [decode_path(field) for field in (output or b"").split(b"\0")]
    return dict(zip(fields[2::3], fields[1::3], strict=True))


def versions_of(repository: Repository, commit: str, path: str) -> dict[str, list[str]]:
    """The commits that changed a file, oldest first, each with those whose version it changed."""
    options = ("--parents", "--topo-order", "--reverse")
    listing = repository.ask("rev-list", *options, commit, "--", f":(literal){path}")
    return {sha: parents for sha, *parents in map(str.split, listing.splitlines())}


def behind(repository: Repository, commits: Collection[str], tips: Iterable[str]) -> set[str]:
    """Those of the commits that one of the tips is, or descends from."""
    span = lines_of([*sorted(commits), *(f"^{tip}" for tip in tips)])
    return set(commits) - set(repository.run("rev-list", "--stdin", stdin=span).decode().split())


def _diff_each(
    repository: Repository, spans: Sequence[tuple[str, str]], *options: str, size: int = _BATCH
) -> Iterator[bytes | None]:
    """One git process serves many pairs. It echoes a line that names no commit: the separator."""
    separator = f"end-{uuid.uuid4().hex}"
    command = ("diff-tree", "--stdin", "--no-commit-id", "-r", "-M", "-z", "--no-ext-diff")
    for start in range(0, len(spans), size):
        batch = spans[start : start + size]
        asked = lines_of(line for old, new in batch for line in (f"{new} {old}".strip(), separator))
        try:
            output = repository.run(*command, *options, stdin=asked)
        except GitError:
            for span in batch:
                yield from _diff_each(repository, [span], *options) if len(batch) > 1 else [None]
        else:
            yield from output.split(f"{separator}\n".encode())[:-1]


def names_used(repository: Repository, commit: str, names: Collection[str], like: str) -> set[str]:
    """Those of the words that a commit has in its files with the ending of the path `like`."""
    ending = PurePosixPath(like).suffix[1:]
    files = f"*.{ending}*" if ending.isalnum() else "*"
    words = (f"-e{name}" for name in sorted(names))
    found = repository.ask("grep", "-IFhow", *words, commit, "--", files) if names else ""
    return set(found.split())
