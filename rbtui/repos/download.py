"""Fetching from a server, with the user's own credentials, proxies and URL rewrites."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.core.network import NetworkPolicy
from rbtui.core.progress import Flow
from rbtui.repos.addresses import Address
from rbtui.repos.git import GitError, sha256_refusal, without_credentials
from rbtui.repos.mirror import Mirror
from rbtui.repos.revisions import pr_refspecs

# Patterns, unlike plain names, do not fail a fetch when the server has no such ref.
_BRANCHES_AND_TAGS = (
    "+refs/heads/*:refs/heads/*",
    "+refs/tags/*:refs/tags/*",
    "+HEAD*:refs/remotes/origin/HEAD*",
)
_SHA = re.compile(r"[0-9a-fA-F]{40}")
_OTHER_REF = re.compile(r"(?:refs/|(?=pull/|merge-requests/))([\w/.-]+)")
_NO_SUCH_COMMIT = re.compile(r"not our ref|unadvertised object|remote ref|necessary objects")
_OTHER_HASH = re.compile(r"mismatched algorithms|object format|hash algorithm")
_REFUSED = re.compile(
    r"Authentication failed|could not read (Username|Password)|Permission denied|error: 40[13]"
)


class _NotServedError(RbtuiError):
    """The server answers, but will not give a commit or ref that was asked for by name."""


class Download:
    """Fetches into a scratch mirror, so that a failed or cancelled fetch leaves nothing behind."""

    def __init__(self, stage: Mirror, address: Address, network: NetworkPolicy) -> None:
        self._stage = stage
        self._address = address
        self._network = network

    def branches(
        self, numbers: Collection[int] = (), revisions: Collection[str] = ()
    ) -> Flow[None]:
        """Every branch and tag, these PRs' refs, and whatever else `revisions` name."""
        pr_refs = [refspec for number in numbers for refspec in pr_refspecs(number)]
        yield from self._fetch([*_BRANCHES_AND_TAGS, *pr_refs])
        for revision in revisions:
            if not self._stage.resolve(revision) and (refspec := _refspec(revision)):
                with suppress(_NotServedError):
                    yield from self._fetch([refspec])

    def commits(self, shas: Collection[str], numbers: Collection[int]) -> Flow[None]:
        """Just these commits, where the server allows it. One that it lacks is left absent."""
        refspecs = list(filter(None, map(_refspec, shas)))
        if len(refspecs) == len(shas):
            with suppress(_NotServedError):
                return (yield from self._fetch(refspecs))
        yield from self.branches(numbers, shas)

    def _fetch(self, refspecs: Collection[str]) -> Flow[None]:
        address = self._address
        self._check_policy()
        fetch = self._stage.command(
            # A redirect could lead to an address that the offline setting does not allow.
            *(("-c", "http.followRedirects=false") if self._network.offline else ()),
            *("fetch", "--progress", "--no-tags", "--no-write-fetch-head", "--update-shallow"),
            *("--no-recurse-submodules", "--no-prune", "--update-head-ok"),
            *("--", address.fetch_url, *refspecs),
            # A prompt would be drawn over by the progress display, and seem to hang.
            env={"GIT_TERMINAL_PROMPT": os.environ.get("GIT_TERMINAL_PROMPT", "0")},
            as_user=True,
        )
        try:
            yield from fetch.watch(f"Fetching {address.nwo}")
        except GitError as error:
            if _OTHER_HASH.search(error.said):
                raise sha256_refusal(address.url) from None
            remedy = (
                "If it is private, give git a credential helper or an SSH key, so that "
                f"`git ls-remote {address.url}` works without asking."
                if _REFUSED.search(error.said)
                else "Check the address and the network, or carry in a clone or a bundle."
            )
            kind = _NotServedError if _NO_SUCH_COMMIT.search(error.said) else RbtuiError
            raise kind(f"Git could not fetch {address.url}: {error.said}.", remedy) from None

    def _check_policy(self) -> None:
        """The address that counts is the one which git reaches after the user's rewrites."""
        lookup = ("ls-remote", "--get-url", "--", self._address.fetch_url)
        answer = self._stage.command(*lookup, as_user=True).output()
        url = without_credentials(os.fsdecode(answer).strip())
        if not url.startswith("file://") and not Path(url).is_absolute():
            self._network.check(url, "fetch code")


def _refspec(revision: str) -> str | None:
    """None for what cannot be asked of a server, such as a short SHA."""
    if _SHA.fullmatch(revision):
        return f"+{revision}:refs/wanted/{revision}"
    ref = _OTHER_REF.fullmatch(revision)
    return f"+refs/{ref[1]}:refs/{ref[1]}" if ref else None
