"""A source's history and merged PRs, as mining and tracing read them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

from rbtui.core.errors import RbtuiError
from rbtui.core.mining.merges import Commit, History, Listed, Merged
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import PullRequest
from rbtui.flows.mining.choice import find_merged
from rbtui.flows.prs.code import mirror_of
from rbtui.flows.prs.repositories import OpenSource, identify_repository, open_source
from rbtui.flows.workspace import Workspace
from rbtui.repos import history as git
from rbtui.repos import revisions
from rbtui.repos.mirror import Mirror, scratch_mirror
from rbtui.repos.prs import partial_clones
from rbtui.repos.repository import Repository
from rbtui.repos.sources import GitSource

UNSHALLOW = "Run `git fetch --unshallow` in it."


@dataclass
class Clone:
    """`reader` is a repository of our own with the source's objects, so that the source's settings
    alter nothing. `template` is a PR of this repository with nothing else filled in."""

    opened: OpenSource
    reader: Mirror
    history: History
    merged: list[Merged]
    template: PullRequest

    @property
    def tip(self) -> str:
        return next(reversed(self.history.commits))

    @cached_property
    def mirror(self) -> Mirror:
        """The workspace's own, which `reader` reads too."""
        return mirror_of(self.opened.workspace, self.template.nwo)

    @cached_property
    def pr_of(self) -> dict[str, Merged]:
        """By each of its commits."""
        return {commit.sha: pr for pr in self.merged for commit in pr.commits}

    @cached_property
    def pr_by_number(self) -> dict[int, Merged]:
        return {pr.number: pr for pr in self.merged if pr.number}

    def commit(self, sha: str) -> Commit | None:
        """By its hash or the start of it, on this branch or another."""
        return self.history.commits.get(sha) or next(
            iter(git.read_commits(self.reader, [sha])), None
        )

    def stored_revisions(self, merged: Merged, heads: Iterable[str]) -> list[PullRequest]:
        """The workspace's revisions of a PR whose code is here, newest first."""
        prs, nwo = self.opened.workspace.store.prs, self.template.nwo
        found = prs.revisions(replace(self.template, number=merged.number)) if merged.number else []
        found = [
            *found[::-1],
            *(pr for head in (*heads, merged.landed.sha) for pr in prs.with_head(head)),
        ]
        real = [pr for pr in dict.fromkeys(found) if pr.kind == "real" and pr.nwo == nwo]
        here = self.reader.commits_among(pr.head for pr in real)
        return [pr for pr in real if pr.head in here]

    def keep(self, *commits: str) -> Flow[None]:
        """Have the workspace hold these commits and their history."""
        if commits:
            # One that is here already has its history, unless that came from a partial clone.
            here = self.mirror.commits_among(commits) if self.mirror.whole else set()
            if absent := set(commits) - here:
                origin = self.opened.repository
                yield from self.mirror.copy_from(origin, origin.commits_among(absent))
            self.mirror.keep(*commits)

    def set_name(self) -> str:
        """The repository's short name, unless another repository's PRs have it."""
        workspace, nwo = self.opened.workspace, self.template.nwo
        name = nwo.rpartition("/")[2]
        others = (workspace.find_pr(key).nwo != nwo for key in workspace.store.sets.members(name))
        return nwo if any(others) else name


_Read: TypeAlias = Callable[[str | None, Sequence[Listed]], Flow[Clone]]


@contextmanager
def open_clone(workspace: Workspace, source: GitSource) -> Iterator[_Read]:
    """Gives the flow that reads a branch, with a saved list of its PRs."""
    with open_source(workspace, source) as opened, scratch_mirror(workspace.repos_dir) as reader:

        def read(branch: str | None, saved: Sequence[Listed]) -> Flow[Clone]:
            yield from opened.load_branches()
            origin = opened.repository
            tip = _tip(origin, branch, source.label)
            reader.borrow_objects(origin)
            reader.mark_shallow(origin.shallow_commits())
            if partial_clones.promisor_remote(origin) and reader.absent_objects(tip):
                yield _partial_history(origin, [tip] if branch else [])
            shallow = f"This clone is shallow, so older PRs are missing. {UNSHALLOW}"
            yield Progress(
                "Reading the history", notice=shallow if reader.shallow_commits() else ""
            )
            history = History(git.read_history(reader, tip))
            merged = find_merged(reader, history, saved, git.pr_heads(origin))
            yield from git.speed_up_walks(reader, tip)
            nwo, repo = identify_repository(workspace, source, origin, tip)
            clone = Clone(opened, reader, history, merged, PullRequest("", repo, nwo, 0))
            reader.borrow_objects(origin, clone.mirror)
            return clone

        yield read


def _partial_history(origin: Repository, tips: list[str]) -> Progress:
    """Without old versions, faults would be blamed on the wrong commit, and PRs pass for clean."""
    remedy = partial_clones.how_to_complete(origin, tips)
    if not partial_clones.omits_only_large_files(origin):
        raise RbtuiError("This is a partial clone, which lacks the history of its files.", remedy)
    lack = "This clone lacks old versions of large files, so changes to those are passed over."
    return Progress("", notice=f"{lack} {remedy}")


def _tip(repository: Repository, branch: str | None, label: str) -> str:
    if branch is not None:
        return revisions.require_revision(repository, branch, label)
    copies = list(revisions.default_branch(repository).values())
    # The local branch may be behind the origin's, or ahead of it.
    if len(copies) > 1 and repository.merge_base(*copies[:2]) == copies[0]:
        return copies[1]
    if tip := next(iter(copies), None) or repository.resolve("HEAD"):
        return tip
    raise RbtuiError(f"{label} has no commits on a default branch.", "Name one with --branch.")
