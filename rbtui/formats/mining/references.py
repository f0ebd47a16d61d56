"""The commits, PRs and advisories that a cell, a line or a link names."""

import re
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from rbtui.core.mining.fault_messages import ADVISORY_ID

_T = TypeVar("_T")

_HEX = r"(?:[0-9a-f]{64}|[0-9a-f]{7,40})"
URL = re.compile(
    r"(?:https?://|(?<![\w./-])(?:[\w-]{1,63}+\.){1,5}[a-z]{2,9}/)(?:(?![,;|]http)[^\s<>\"'()\]])+",
    re.IGNORECASE,
)
# As GitHub, GitLab, Bitbucket, Gitea, Gitiles, cgit, gitweb and kernel.org link to a commit.
_LINKED_COMMIT = re.compile(
    rf"(?:/commits?/|/pull/\d+/(?:changes|files)/|/\+/|/stable/c/|/linus/|[?&]commit_id="
    rf"|/(?:commit|patch)/[^?\s]{{0,200}}\?(?:h=[^&\s]{{0,99}}&)?id="
    rf"|a=(?:commit|commitdiff|patch)[;&]h=)({_HEX})(?![\w-]|\.\.)"
)
_LINKED_PR = re.compile(r"/(?:pulls?|merge_requests|pull-requests|pullrequest)/(\d{1,9})(?!\w)")
_REPOSITORY = re.compile(r"(?:\w+://)?(?:www\.)?([^/]+/[^/]+/[^/#?]+?)(?:\.git)?(?:[/#?]|\Z)")
# Not a part of a version, a name or a range.
_COMMIT = re.compile(rf"(?<![\w.+-]){_HEX}(?![\w^~]|[.+-]\w|\.\.[.\w])")
_DATE = re.compile(r"(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d(?:\d{4}|\d{6})?")
_PR = re.compile(r"(?:(?<!issue )(?<!bug )[#!]|\b(?:pr|mr|pull request) ?-?)(\d{1,9})(?!\w)")
_HYPHENS = str.maketrans("‐‑–−", "----")  # which word processors put into ids


class References(NamedTuple):
    commits: tuple[str, ...] = ()
    prs: tuple[int, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.commits or self.prs)


def unique(values: Iterable[_T]) -> tuple[_T, ...]:
    return tuple(dict.fromkeys(values))


def joined(parts: Iterable[References]) -> References:
    """Each once. An abbreviation gives way to the longer hash."""
    parts = list(parts)
    commits = unique(sha for part in parts for sha in part.commits)
    shortened = {sha[:size] for sha in commits for size in range(7, len(sha))}
    return References(
        tuple(sha for sha in commits if sha not in shortened),
        unique(number for part in parts for number in part.prs),
    )


def linked(text: str) -> References:
    """What the text's URLs name. A link to a file at some commit names no commit."""
    urls = " ".join(URL.findall(text)).lower()
    found = References(
        tuple(_LINKED_COMMIT.findall(urls)), tuple(map(int, _LINKED_PR.findall(urls)))
    )
    return joined([found])


def named(text: str) -> References:
    """Also hashes, `#12` and `PR 12`. Among words, a hash needs both a digit and a letter."""
    plain = URL.sub(" ", text).lower()
    is_prose = any(map(str.isalpha, _PR.sub("", _COMMIT.sub("", plain))))
    commits = tuple(
        sha
        for sha in _COMMIT.findall(plain)
        if not _DATE.fullmatch(sha)
        if not (is_prose and len(sha) < 40 and (sha.isdigit() or sha.isalpha()))
    )
    return joined([References(commits, tuple(map(int, _PR.findall(plain)))), linked(text)])


def repository_of(url: str) -> str:
    """Such as `github.com/acme/shop`, or nothing."""
    match = _REPOSITORY.match(url[:500].lower())
    return match[1] if match else ""


def with_hyphens(text: str) -> str:
    return text.translate(_HYPHENS)


def advisory_ids(text: str) -> tuple[str, ...]:
    """Spelled as their databases do."""
    found = (word.upper() for word in ADVISORY_ID.findall(with_hyphens(text)))
    return unique(f"GHSA{one[4:].lower()}" if one.startswith("GHSA") else one for one in found)
