"""Opening a source of code, and telling which of the workspace's repositories it is."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from rbtui.core.progress import Flow
from rbtui.core.records import PullRequest
from rbtui.flows.prs.code import mirror_path
from rbtui.flows.workspace import Workspace
from rbtui.repos.addresses import Address, parse_address
from rbtui.repos.bundles import unbundle
from rbtui.repos.download import Download
from rbtui.repos.mirror import Mirror, scratch_mirror
from rbtui.repos.repository import Repository
from rbtui.repos.sources import GitSource

_Known: TypeAlias = dict[str, list[PullRequest]]


class OpenSource:
    """A source as a local `repository`. For a URL or bundle, a `load` flow fills it first."""

    def __init__(self, workspace: Workspace, source: GitSource, stage: Mirror) -> None:
        self.workspace = workspace
        self.source = source
        self.repository = Repository(source.path) if source.kind == "folder" else stage
        self._stage = stage

    def load_branches(
        self, numbers: Collection[int] = (), revisions: Collection[str] = ()
    ) -> Flow[None]:
        """Every branch and tag, these PRs' refs, and whatever else `revisions` name."""
        if download := (yield from self._prepare()):
            yield from download.branches(numbers, revisions)

    def load_commits(self, shas: Collection[str], numbers: Collection[int]) -> Flow[None]:
        """At least these commits, if the source has them."""
        if download := (yield from self._prepare()):
            yield from download.commits(shas, numbers)

    def _prepare(self) -> Flow[Download | None]:
        workspace, source = self.workspace, self.source
        if source.kind == "bundle":
            mirrors = map(Repository, sorted(workspace.repos_dir.glob("*.git")))
            yield from unbundle(self._stage, source.path, mirrors)
        if source.kind != "url" or not source.address:
            return None
        if nwo := _by_address(_known(workspace), source.address):
            mirror = Mirror(mirror_path(workspace, nwo))
            if mirror.path.is_dir() and mirror.whole:
                self._stage.borrow_objects(mirror)  # so that only what is new is downloaded
        return Download(self._stage, source.address, workspace.network)


@contextmanager
def open_source(workspace: Workspace, source: GitSource) -> Iterator[OpenSource]:
    """What is downloaded lasts until the block ends: copy what matters with `Mirror.copy_from`."""
    with scratch_mirror(workspace.repos_dir) as stage:
        yield OpenSource(workspace, source, stage)


def identify_repository(
    workspace: Workspace, source: GitSource, repository: Repository, head: str | None
) -> tuple[str, str]:
    """The `nwo` and `repo` of the repository that holds `head`, however it arrived before.

    Its address decides, and failing that, shared history. A fork has an address of its own, and
    so is another repository: its PRs are numbered apart.
    """
    known, address = _known(workspace), source.address
    nwo = _by_address(known, address) if address else None
    if nwo is None:
        roots = repository.roots(head) if head else []
        candidates = {
            name: prs
            for name, prs in known.items()
            if not address or not _addresses(prs) or name.lower() == address.nwo.lower()
        }
        nwo = _by_history(workspace, candidates, repository, roots) or _new_name(
            source, known, roots
        )
    urls = [address.url] if address else [other.url for other in _addresses(known.get(nwo, []))]
    return nwo, next(iter(urls), nwo)


def _known(workspace: Workspace) -> _Known:
    known: _Known = {}
    for pr in workspace.store.prs.all():
        known.setdefault(pr.nwo, []).append(pr)
    return known


def _addresses(prs: list[PullRequest]) -> list[Address]:
    return list(filter(None, map(parse_address, dict.fromkeys(pr.repo for pr in prs))))


def _by_address(known: _Known, address: Address) -> str | None:
    wanted = (address.host, address.nwo.lower())
    for nwo, prs in known.items():
        places = [(other.host, other.nwo.lower()) for other in _addresses(prs)]
        if wanted in (places or [(address.host, nwo.lower())]):
            return nwo
    return None


def _by_history(
    workspace: Workspace, candidates: _Known, repository: Repository, roots: list[str]
) -> str | None:
    """Either side may be shallow, so look for each one's commits in the other."""
    ends = {
        nwo: {sha for pr in prs for sha in (pr.base, pr.head)} for nwo, prs in candidates.items()
    }
    present = repository.commits_among(sha for shas in ends.values() for sha in shas)
    if present:
        return max(ends, key=lambda nwo: len(ends[nwo] & present))
    mirrors = {nwo: Mirror(mirror_path(workspace, nwo)) for nwo in candidates}
    # Replays have commits of their own, but their mirror keeps the fixes too.
    shared = (
        nwo
        for nwo, mirror in mirrors.items()
        if mirror.commits_among(roots)
        or (mirror.path.is_dir() and repository.commits_among(mirror.tips()))
    )
    return next(shared, None)


def _new_name(source: GitSource, known: _Known, roots: list[str]) -> str:
    taken = {nwo.lower() for nwo in known}
    if address := source.address:
        return f"{address.host}/{address.nwo}" if address.nwo.lower() in taken else address.nwo
    # Keys are typed in shells, and name files.
    name = "local/" + "".join(c if c.isalnum() or c in "._-" else "-" for c in source.name)
    return f"{name}-{min(roots)[:6]}" if name.lower() in taken and roots else name
