"""Git bundles, including those of shallow or partial clones, which git itself cannot restore."""

import shutil
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow
from rbtui.repos.git import GitError, sha256_refusal
from rbtui.repos.mirror import Mirror, scratch_mirror
from rbtui.repos.repository import Repository, lines_of

_SIGNATURES = (b"# v2 git bundle\n", b"# v3 git bundle\n")


def is_bundle(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(len(_SIGNATURES[0])) in _SIGNATURES


def prerequisites(file: Path) -> list[str]:
    """The commits that a bundle builds on, and leaves out."""
    return [line[1:41].decode(errors="replace") for line in _header(file) if line.startswith(b"-")]


def _header(file: Path) -> Iterator[bytes]:
    with file.open("rb") as stream:
        while line := stream.readline(65536).strip():
            yield line


def unbundle(stage: Mirror, file: Path, mirrors: Iterable[Repository] = ()) -> Flow[None]:
    """Open a bundle in a scratch mirror. One of `mirrors` supplies what it leaves out."""
    if b"@object-format=sha256" in _header(file):
        raise sha256_refusal(str(file))
    if needed := set(prerequisites(file)):
        lender = next((m for m in mirrors if m.commits_among(needed) == needed), None)
        if lender is None:
            raise RbtuiError(
                f"{file} builds on commit {min(needed)[:8]}, which the workspace lacks.",
                "Bundle the whole history: `git bundle create FILE --all`.",
            )
        stage.borrow_objects(lender)
        stage.shallow_file.write_bytes(lines_of(lender.shallow_commits()))
        stage.keep(*needed)
    name = str(file.absolute())
    try:
        # Unlike a fetch, this accepts a bundle whose history is cut short.
        yield from stage.command("bundle", "unbundle", name).watch(f"Reading {file.name}")
        refs = {
            ref: sha
            for sha, _, ref in (
                line.partition(b" ")
                for line in stage.run("bundle", "list-heads", name).split(b"\n")
            )
            if ref == b"HEAD" or ref.startswith(b"refs/")
        }
        updates = b"".join(b"update %s\0%s\0\0" % pair for pair in refs.items())
        stage.run("update-ref", "--no-deref", "-z", "--stdin", stdin=updates)
    except GitError as error:
        raise RbtuiError(
            f"{file} is not a whole git bundle: {error.said}.", "Make or copy the bundle again."
        ) from None
    if not stage.ask("rev-list", "--count", "--all"):
        listing = stage.ask("cat-file", "--batch-all-objects", "--batch-check").split("\n")
        stage.mark_shallow(line[:40] for line in listing if " commit " in line)


def write_bundle(mirror: Mirror, commits: Collection[str], file: Path) -> Flow[None]:
    """A bundle of these commits and the history behind them, and nothing else."""
    with scratch_mirror(file.parent) as stage:
        yield from stage.copy_objects(mirror, commits, "Bundling the code")
        (pack,) = (stage.objects_dir / "pack").glob("*.pack")
        refs = lines_of(f"{sha} refs/heads/rbtui/{sha}" for sha in sorted(set(commits)))
        with file.open("wb") as out, pack.open("rb") as objects:
            out.write(_SIGNATURES[0] + refs + b"\n")
            shutil.copyfileobj(objects, out)
