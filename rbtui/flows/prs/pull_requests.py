"""Adding pull requests, and bringing the code of those that are known."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import PullRequest, make_pr_key
from rbtui.core.text import counted
from rbtui.flows.prs.carry import carry_to_new_results
from rbtui.flows.prs.code import measured, mirror_of, open_code, require_code
from rbtui.flows.prs.placement.again import place_again, unlimited_old_scans
from rbtui.flows.prs.repositories import OpenSource, identify_repository, open_source
from rbtui.flows.workspace import Workspace
from rbtui.repos import revisions
from rbtui.repos.addresses import parse_address
from rbtui.repos.bundles import prerequisites
from rbtui.repos.prs.partial_clones import how_to_complete, require_change
from rbtui.repos.sources import GitSource, find_source, url_source

ADDED_SET = "added"
_MIRROR_HOST, _MIRROR_ORG = "github.com", "review-bench"


def add_pr(
    workspace: Workspace,
    source: str,
    number: int | None = None,
    base: str | None = None,
    head: str | None = None,
    title: str | None = None,
    body: str | None = None,
) -> Flow[PullRequest]:
    """Copy a PR from a URL, a folder or a bundle, and put it in the set `added`."""
    origin = find_source(source)
    url = origin.address.pr_url if origin.address and origin.kind == "url" else ""
    if url and origin.address:
        if number not in (None, origin.address.number):
            raise RbtuiError(f"{url} is not PR {number}.", "Leave out --number.")
        number = origin.address.number

    with open_source(workspace, origin) as opened:
        repository = opened.repository
        yield from opened.load_branches([number] if number else [], [*filter(None, (base, head))])
        head_sha = _find_head(opened, number, head)
        known = _known_by_head(workspace, head_sha, number)
        if known and known.base:
            base_sha = _base_of_known(opened, known, base)
        else:
            base_sha = _find_base(opened, head_sha, number, base)
        if known is None:
            nwo, repo = identify_repository(workspace, origin, repository, head_sha)
            fresh = PullRequest(make_pr_key(nwo, number or 0, head_sha), repo, nwo, number or 0)
            known = _known_without_commits(workspace, fresh) or fresh
        pr = replace(known, base=base_sha, head=head_sha, url=known.url or url)
        old_scans = unlimited_old_scans(workspace, nwo=pr.nwo)
        pr = yield from _take(opened, pr, recount=pr.base != known.base)

    pr = replace(pr, title=title or pr.title, body=body or pr.body)
    with workspace.store.transaction():
        workspace.store.prs.save(pr)
        workspace.store.sets.add(ADDED_SET, [pr.key])
    yield from place_again(workspace, old_scans)
    yield from carry_to_new_results(workspace, [pr.key])
    return workspace.find_pr(pr.key)


@dataclass(slots=True)
class FetchSummary:
    fetched: list[str] = field(default_factory=list)
    present: list[str] = field(default_factory=list)  # they had their code already
    failed: dict[str, RbtuiError] = field(default_factory=dict)

    @property
    def sentence(self) -> str:
        if not self.fetched and not self.failed:
            return "The code is here already." if self.present else "There are no PRs to fetch."
        lacking = f" Still without code: {counted(len(self.failed), 'PR')}." if self.failed else ""
        return f"Fetched the code of {counted(len(self.fetched), 'PR')}.{lacking}"


def fetch_code(
    workspace: Workspace, prs: Sequence[PullRequest] | None = None, source: str | None = None
) -> Flow[FetchSummary]:
    """Bring the code that PRs lack, from `source` or else from where each was published.

    One PR's failure is recorded in the summary, and does not stop the others.
    """
    given = None if source is None else find_source(source)
    summary = FetchSummary()
    groups: dict[str, list[PullRequest]] = {}
    wanted = workspace.store.prs.all() if prs is None else prs
    for done, pr in enumerate(wanted):
        yield Progress("Looking for missing code", done, len(wanted))
        if has_code(workspace, pr):
            summary.present.append(pr.key)
        else:
            groups.setdefault("" if given else pr.nwo, []).append(pr)

    old_scans = unlimited_old_scans(workspace)
    for group in groups.values():
        sources = [given] if given else _published_at(group)
        for pr in group:
            summary.failed[pr.key] = RbtuiError(
                f"{pr.nwo} has no address to fetch from.", "Name a path or bundle with --from."
            )
        for origin in sources:
            if pending := [pr for pr in group if pr.key in summary.failed]:
                yield from _fetch_from(workspace, origin, pending, prs is not None, summary)
    yield from place_again(workspace, old_scans)
    yield from carry_to_new_results(workspace, summary.fetched)
    return summary


def has_code(workspace: Workspace, pr: PullRequest) -> bool:
    code = open_code(workspace, pr)
    return code is not None and code.complete


def _take(opened: OpenSource, pr: PullRequest, recount: bool) -> Flow[PullRequest]:
    """Copy a PR's commits into its mirror, and fill in what its record lacks."""
    workspace, repository = opened.workspace, opened.repository
    offered = repository.commits_among([pr.base, pr.head])
    mirror = mirror_of(workspace, pr.nwo)
    yield from mirror.copy_from(repository, offered)
    if absent := {pr.base, pr.head} - mirror.commits_among([pr.base, pr.head]):
        raise _lacks(opened.source, min(absent))
    mirror.fork_point(pr.base, pr.head)  # explains a shallow clone better than a lack of code does
    require_change(mirror, repository, pr.base, pr.head)
    if not mirror.whole and (lacking := mirror.absent_objects("--no-walk", pr.head)):
        lack = f"This partial clone lacks {counted(len(lacking), 'unchanged file')} of {pr.key}"
        remedy = how_to_complete(repository, [pr.base, pr.head])
        yield Progress("", notice=f"{lack}, which reviewers will not see. {remedy}")
    if not pr.title:
        described = repository if offered == {pr.base, pr.head} else mirror
        title, body = revisions.describe(described, pr.base, pr.head, pr.number)
        pr = replace(pr, title=title, body=pr.body or body)
    return measured(pr, require_code(workspace, pr), recount)


def _find_head(opened: OpenSource, number: int | None, head: str | None) -> str:
    repository, label = opened.repository, opened.source.label
    if head is not None:
        return revisions.require_revision(repository, head, label)
    if number:
        if found := revisions.pr_head(repository, number):
            return found
        raise RbtuiError(
            f"{label} has no ref for PR {number}.",
            "Check the number, or name its commit with --head. A plain clone leaves out the refs "
            "of PRs; `git clone --mirror` keeps them.",
        )
    current = repository.resolve("HEAD")
    defaults = revisions.default_branch(repository).values()
    if current and current not in defaults and opened.source.kind != "url":
        return current
    branches = revisions.unmerged_branches(repository)
    if len(branches) == 1:
        return next(iter(branches.values()))
    if current and _bundle_base(opened):
        return current
    some = f" Its unmerged branches include {', '.join(list(branches)[:5])}." if branches else ""
    raise RbtuiError(
        f"It is not clear which change in {label} is meant.{some}",
        "Give --number N, or --base REV and --head REV.",
    )


def _find_base(opened: OpenSource, head: str, number: int | None, base: str | None) -> str:
    repository, label = opened.repository, opened.source.label
    if base is None:
        if found := revisions.pr_base(repository, head, number) or _bundle_base(opened):
            return found
        raise RbtuiError(
            f"{label} does not show where the change at {head[:8]} began.",
            "Give --base REV. A fast-forward merge or a shallow clone leaves no trace of it.",
        )
    found = revisions.require_revision(repository, base, label)
    if repository.fork_point(found, head) == head:
        raise RbtuiError(
            f"{base} already holds {head[:8]}, so the diff would be empty.",
            "Give a base from before the change, or leave out --base. Are the two swapped?",
        )
    return found


def _bundle_base(opened: OpenSource) -> str | None:
    """A bundle of `base..head` names its base."""
    needed = prerequisites(opened.source.path) if opened.source.kind == "bundle" else []
    return needed[0] if len(needed) == 1 else None


def _known_by_head(workspace: Workspace, head: str, number: int | None) -> PullRequest | None:
    same = (pr for pr in workspace.store.prs.with_head(head) if pr.kind != "scan")
    return next((pr for pr in same if number in (None, pr.number)), None)


def _known_without_commits(workspace: Workspace, new: PullRequest) -> PullRequest | None:
    """A benchmark may name a PR by its URL alone."""
    bare = workspace.store.prs.with_head("")
    return next((pr for pr in bare if (pr.nwo, pr.number) == (new.nwo, new.number)), None)


def _base_of_known(opened: OpenSource, pr: PullRequest, base: str | None) -> str:
    """A base can be corrected until something has been said about the diff."""
    if base is None:
        return pr.base
    store, repository = opened.workspace.store, opened.repository
    given = _find_base(opened, pr.head, pr.number, base)
    if repository.merge_base(given, pr.head) == repository.merge_base(pr.base, pr.head):
        return pr.base
    if store.golden.stored(pr.key) or store.reviews.of_pr(pr.key):
        raise RbtuiError(
            f"{pr.key} has results against another base, {pr.base[:8]}.",
            "Leave out --base, or add this change under another --number.",
        )
    return given


def _published_at(prs: list[PullRequest]) -> list[GitSource]:
    """ReviewBench's copy, which keeps commits that upstream has lost, and then upstream."""
    upstream = next(filter(None, (parse_address(pr.repo or pr.url) for pr in prs)), None)
    if upstream is None:
        return []
    addresses = [upstream]
    if upstream.host == _MIRROR_HOST and all(pr.head for pr in prs):
        organisation = os.environ.get("MIRROR_ORG") or _MIRROR_ORG
        name = upstream.nwo.replace("/", "_")
        if copy := parse_address(f"https://{_MIRROR_HOST}/{organisation}/{name}.git"):
            addresses.insert(0, copy)
    return [url_source(address) for address in addresses]


def _fetch_from(
    workspace: Workspace,
    source: GitSource,
    prs: list[PullRequest],
    chosen: bool,
    summary: FetchSummary,
) -> Flow[None]:
    """`chosen`: the user named these PRs, and so vouches that the source is their repository."""
    named = source.address.nwo.lower() if source.address else None
    own = [pr for pr in prs if pr.nwo.lower() == named]
    # Every repository has a PR 1, so a number alone finds a PR only in its own repository.
    by_number = [pr for pr in (prs if chosen else own) if not (pr.base and pr.head)]
    numbers = {pr.number for pr in own or prs}
    shas = {sha for pr in own or prs for sha in (pr.base, pr.head) if sha}
    with open_source(workspace, source) as opened:
        try:
            load = opened.load_branches(numbers, shas) if by_number else None
            yield from load or opened.load_commits(shas, numbers)
        except RbtuiError as error:
            summary.failed.update(dict.fromkeys((pr.key for pr in prs), error))
            return
        for pr in prs:
            try:
                if pr in by_number:
                    head = _find_head(opened, pr.number, pr.head or None)
                    pr = replace(pr, head=head, base=_find_base(opened, head, pr.number, None))
                if not opened.repository.commits_among([pr.base, pr.head]):
                    raise _lacks(source, pr.head)
                workspace.store.prs.save((yield from _take(opened, pr, recount=False)))
            except RbtuiError as error:
                summary.failed[pr.key] = error
            else:
                del summary.failed[pr.key]
                summary.fetched.append(pr.key)


def _lacks(source: GitSource, commit: str) -> RbtuiError:
    what = f"commit {commit[:8]}" if commit else "a sign that it is this PR's repository"
    return RbtuiError(
        f"{source.label} lacks {what}.",
        "Run `rbtui pr fetch KEY --from SOURCE` with a clone made by `git clone --mirror`.",
    )
