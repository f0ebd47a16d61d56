"""Clones made with `--filter`: what they lack, and the command that completes them.

Git would fetch what is missing as it reads. rbtui never lets it, since nobody asked for that.
"""

import shlex
from collections.abc import Collection

from rbtui.core.errors import RbtuiError
from rbtui.repos.mirror import Mirror
from rbtui.repos.repository import Repository, lines_of


def promisor_remote(clone: Repository) -> str:
    """The remote that holds what a partial clone lacks. Empty for any other repository."""
    marked = clone.ask("config", "--bool", "--get-regexp", r"^remote\..*\.promisor$").splitlines()
    for key, _, value in (line.rpartition(" ") for line in marked):
        if value == "true":
            return key.removeprefix("remote.").removesuffix(".promisor")
    return clone.ask("config", "--get", "extensions.partialClone")


def omits_only_large_files(clone: Repository) -> bool:
    rule = clone.ask("config", "--get", f"remote.{promisor_remote(clone)}.partialCloneFilter")
    return rule.startswith("blob:limit=")


def how_to_complete(clone: Repository, commits: Collection[str] = ()) -> str:
    """A remedy that brings all behind these commits or, without any, behind the clone's branches.

    It names the commits, since a plain fetch passes over a PR's ref and a deleted branch.
    """
    if not (remote := promisor_remote(clone)):
        return "Use a clone, or a bundle of one, that was made without --filter."
    fetch = ["git", "-C", str(clone.folder), "fetch", "--refetch", "--no-filter", remote]
    command = shlex.join([*fetch, *_published(clone, commits)])
    return f"Complete it with `{command}` (git 2.36 or later), and try again."


def require_change(
    mirror: Mirror, clone: Repository, base: str, head: str, parents: Collection[str] = ()
) -> None:
    """After a copy from `clone`: the mirror must hold the diff, and both sides' folders.

    `parents` are for a head that holds uncommitted changes, and so is not in the clone.
    """
    if mirror.whole:
        return
    fork = mirror.fork_point(base, head)
    try:
        mirror.paths(fork)
        mirror.paths(head)
        mirror.unparsed_changes(fork, head)
    except RbtuiError:
        raise RbtuiError(
            "This is a partial clone, which lacks some of the change's code.",
            how_to_complete(clone, [base, head, *parents]),
        ) from None


def _published(clone: Repository, commits: Collection[str]) -> list[str]:
    """The latest commits behind these that came from the remote, and so can be asked of it."""
    if not (here := clone.commits_among(commits)):
        return []
    walk = ("rev-list", "--exclude-promisor-objects", "--parents", "--stdin")
    own = [line.split() for line in clone.run(*walk, stdin=lines_of(here)).decode().splitlines()]
    fetched = here.union(*own) - {commit for commit, *_ in own}
    return clone.ask("merge-base", "--independent", *sorted(fetched)).split() if fetched else []
