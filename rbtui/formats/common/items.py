"""What a reader found in a file, before it is routed to a PR and placed in its code."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from urllib.parse import unquote

from rbtui.core import limits
from rbtui.core.details import Location, all_places
from rbtui.core.errors import RbtuiError
from rbtui.core.labels import Label
from rbtui.core.records import Finding, PullRequest, make_pr_key
from rbtui.formats.common.node import Node
from rbtui.formats.common.reading import check_size

SUPPRESSED = "suppressed"
EXTRACTED_BY = "extracted_by"  # in a finding's source: the model that split it from prose
OTHER_TEXT = "lines of other text"
_PR_URL = re.compile(
    r"(?P<host>https?://[^/\s]+)/(?P<api>(?:api/v3/)?repos/)?(?P<nwo>[^/\s]+/\S{1,300}?)"
    r"(?:/-)?/(?:pulls?|merge_requests|issues)/(?P<number>\d{1,15})(?!\d)",
    re.ASCII,
)
_FILE_SCHEME = re.compile(r"\Afile:(?://(?:localhost)?(?=/|[a-z]:))?", re.IGNORECASE)
_REPO_URL = re.compile(r"(?:\w+://[^/]+/|[^/@]+@[^/:]+:)?(.*?)(?:\.git)?/?", re.DOTALL)


@dataclass(frozen=True, slots=True)
class PrHint:
    """Whatever a file says about the PR that it is for."""

    key: str = ""
    repo: str = ""
    nwo: str = ""
    number: int | None = None
    base: str = ""
    head: str = ""
    url: str = ""

    def __str__(self) -> str:
        number = "" if self.number is None else f"#{self.number}"
        head = f" at {self.head[:8]}" if self.head else ""
        return self.key or f"{self.nwo}{number}{head}".strip() or self.url

    def pull_request(self) -> PullRequest | None:
        """The PR itself, when the hint says enough to make it."""
        if not self.nwo or self.number is None:
            return None
        key = self.key or make_pr_key(self.nwo, self.number, self.head)
        return PullRequest(
            key, self.repo, self.nwo, self.number, self.base, self.head, url=self.url
        )


def hint_from_url(url: str) -> PrHint | None:
    """From a PR's or merge request's web or API address."""
    match = _PR_URL.match(url.strip())
    if not match:
        return None
    repo, page = ("", "") if match["api"] else (f"{match['host']}/{match['nwo']}", match[0])
    return PrHint(repo=repo, nwo=match["nwo"], number=int(match["number"]), url=page)


def nwo_of(repo: str) -> str:
    """`owner/name` from a repository's address."""
    match = _REPO_URL.fullmatch(repo.strip()[: limits.MAX_PATH_CHARS])
    return match[1] if match else ""


def path_of_uri(uri: str) -> str:
    """A URI reference as a path, decoded once. `#` and `?` stay: tools leave them raw in names."""
    path = unquote(_FILE_SCHEME.sub("", uri))
    return path[1:] if re.match(r"/[A-Za-z]:[/\\]", path) else path


class Anchor(NamedTuple):
    """A finding's lines as they were in one commit."""

    commit: str
    start: int
    end: int


class Round(NamedTuple):
    """A round as a file or its name gives it. A run or a trial is less `certain` to be one."""

    number: int
    certain: bool = True


class Offsets(NamedTuple):
    """A place as a position in its file, from 0."""

    start: int
    length: int
    unit: str  # "bytes", "utf-16" or "characters"


class ReviewFailure(NamedTuple):
    """A tool's own word that it did not review, or that its scan broke."""

    reason: str
    pr: PrHint | None = None
    author: str = ""


class PostedReview(NamedTuple):
    """A bot's own word that it reviewed a PR."""

    pr: PrHint | None
    author: str
    id: str  # tells one that was saved twice
    inline: int | None  # how many comments it says that it posted on lines
    severities: Mapping[str, str]  # of those comments, by id, where only the review states them


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """What the user says of a file, where detection cannot tell."""

    encoding: str | None = None
    format: str | None = None  # a format's key
    field_names: Mapping[str, str] = field(default_factory=dict)  # from `--map FIELD=NAME`
    extract: bool = False  # a model may split prose that no rule reads
    allow_empty: bool = False  # a file with nothing in it stands for `[]`


@dataclass(frozen=True, slots=True)
class ParsedFinding:
    """A finding with its path as written. `label` is what the file states, and counts only
    when it is imported as golden."""

    finding: Finding
    pr: PrHint | None = None
    author: str = ""
    label: Label | None = None
    anchors: tuple[Anchor, ...] = ()  # none: the finding's lines refer to the PR's head
    old_side: bool = False  # its lines refer to the file before the change
    quote: str = ""  # the text of its last line
    root: str = ""  # where the file says that the repository lay
    scanner: bool = False  # from a tool that reports on unchanged code too
    general: bool = False  # a comment on the PR as a whole: mostly a summary, and not a finding
    in_review_body: bool = False
    new: bool | None = None  # whether the scanner says that its baseline lacks it
    round: Round | None = None
    agent: str = ""  # in a table of several agents' reviews
    # Words of a prose review that may be its place, likeliest first. The first that is a file of
    # the PR replaces the finding's own place.
    mentions: tuple[Location, ...] = ()
    offsets: Offsets | None = None  # in place of lines

    def as_golden(self) -> Finding:
        """A list of golden findings that states no labels is a list of true ones."""
        label = self.label or Label(valid=True, severity=self.finding.severity)
        return replace(self.finding, label=label)


@dataclass(slots=True)
class Reading:
    """One file. Each record in it became an item, or is counted in `skipped` under its reason."""

    name: str
    format: str = ""
    items: list[ParsedFinding] = field(default_factory=list)
    options: ReadOptions = field(default_factory=ReadOptions)
    # For each field, the column or key that it was read from, where the file's author chose those.
    fields: dict[str, str] = field(default_factory=dict)
    failures: list[ReviewFailure] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    # The PRs that the file is a whole result for, even without findings, and their usage.
    covered: dict[PrHint, dict[str, float]] = field(default_factory=dict)
    incomplete: bool = False  # the scanner says that it failed
    repeated: bool = False  # it holds several whole results for one PR
    tools: set[str] = field(default_factory=set)  # who made it, even if they found nothing
    commit: str = ""  # the revision that was scanned
    by_author: bool = False  # a discussion, where having posted nothing proves nothing
    reviewed: list[PostedReview] = field(default_factory=list)
    # For each list of a PR's discussion that the file speaks of, whether it holds that list's end.
    complete: dict[tuple[PrHint | None, str], bool] = field(default_factory=dict)
    # Why its labels cannot be read. It matters only when the file is imported as golden.
    label_error: RbtuiError | None = None
    _characters: int = 0

    @property
    def findings(self) -> list[Finding]:
        return [item.finding for item in self.items]

    @property
    def scanner(self) -> bool:
        return any(item.scanner for item in self.items)

    @property
    def usage(self) -> dict[str, float]:
        return next(iter(self.covered.values()), {})

    def check_success(self) -> None:
        """For a caller that cannot record a failed review."""
        if self.failures:
            raise RbtuiError(
                f"{self.name} holds a failed review: {self.failures[0].reason.rstrip('.')}.",
                "Run the reviewer again, and check that it ends without an error.",
            )

    def add(self, node: Node, item: ParsedFinding) -> None:
        check_finding(node, item.finding)
        if len(self.items) >= limits.MAX_FINDINGS_PER_FILE:
            raise node.error(
                f"more than {limits.MAX_FINDINGS_PER_FILE:,} findings in one file",
                "Scan only the changed files, or split the file.",
            )
        # A template or a base path, written once, can be repeated in every finding.
        self._characters += len(item.finding.message) + len(item.finding.file or "")
        if item.finding.details:
            places = all_places(item.finding.details)
            self._characters += sum(len(place.file) + len(place.note) for place in places)
        check_size(self._characters, f"The text of the findings in {self.name}")
        self.items.append(item)


def check_finding(node: Node, finding: Finding) -> Finding:
    if len(finding.message) > limits.MAX_MESSAGE_CHARS:
        raise node.error(
            f"the message is longer than {limits.MAX_MESSAGE_CHARS:,} characters", "Shorten it."
        )
    if finding.file and (len(finding.file) > limits.MAX_PATH_CHARS or "\0" in finding.file):
        raise node.error("the path is too long, or holds a NUL", "Correct it.")
    return finding


def line_range(start: int | None, end: int | None) -> tuple[int | None, int | None]:
    """Both ends, in order, or neither."""
    known = [line for line in (start, end) if line]
    return (min(known), max(known)) if known else (None, None)


def anchors_at(*places: tuple[str, int | None, int | None]) -> tuple[Anchor, ...]:
    """An anchor for each (commit, start, end) that has a commit and a line."""
    ranges = ((commit.lower(), *line_range(start, end)) for commit, start, end in places)
    return tuple(
        Anchor(commit, start, end) for commit, start, end in ranges if commit and start and end
    )


def provenance(**facts: Any) -> dict[str, Any]:
    """A finding's `source`, without what is unknown."""
    return {name: fact for name, fact in facts.items() if fact not in (None, "", [])}


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part.strip() for part in parts if part.strip())
