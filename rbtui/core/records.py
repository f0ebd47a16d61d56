"""Pull requests, findings and runs."""

import hashlib
import json
import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias

from rbtui.core.details import all_cwes, rule_help
from rbtui.core.errors import RbtuiError
from rbtui.core.labels import NO_LABEL, Label

ReviewStatus: TypeAlias = Literal["ok", "crashed", "timed_out", "unparsable"]
# Only accepted golden findings are scored. A known false finding is accepted, and labelled false.
Membership: TypeAlias = Literal["accepted", "proposed", "removed"]
# A replayed PR is made from a later fix. A scan is a working tree that was opened for triage.
PrKind: TypeAlias = Literal["real", "replayed", "scan"]
SCAN_CONFIGURATION = "@triage"  # keeps a scan's agents apart from scored runs

USAGE_FIELDS = (
    "prompt_tokens",
    "completion_tokens",
    "total_tokens",
    "cached_tokens",
    "time_in_ms",
    "cost_usd",
)
GOLDEN_OWNER = "golden"


def digest(*parts: object) -> str:
    """The SHA-256 of JSON-like values. Stored ids rest on it, so it can never change."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def make_pr_key(nwo: str, number: int, head: str) -> str:
    """ReviewBench's key. Never parse one: names may hold `_`, `-` and `.`."""
    return f"{nwo.replace('/', '_')}_{number}-{head[:8] or '0' * 8}"


@dataclass(frozen=True, slots=True)
class PullRequest:
    """One revision of a pull request. `base` and `head` are empty when its commits are unknown."""

    key: str
    repo: str  # ReviewBench's `pr.repo`: the repository's URL, where it has one
    nwo: str  # "owner/name": the repository's identity, however it arrived
    number: int
    base: str = ""
    head: str = ""
    title: str = ""
    body: str = ""
    url: str = ""
    language: str = ""
    lines_added: int | None = None
    lines_removed: int | None = None
    files_changed: int | None = None
    repo_size_kb: int | None = None
    kind: PrKind = "real"

    @property
    def lines_changed(self) -> int | None:
        if self.lines_added is None and self.lines_removed is None:
            return None
        return (self.lines_added or 0) + (self.lines_removed or 0)


@dataclass(slots=True, unsafe_hash=True)  # never changed; frozen would be far slower to build
class Finding:
    """An agent's finding or a golden one. Lines refer to the PR's head.

    `severity`, `rule`, `cwe` and `suggestion` are the reviewer's claims, which never score.
    `label` is a golden finding's truth; on an agent's finding it is a label recorded with a
    corpus, and never comes from the reviewer's own output. `source` is open provenance.
    """

    message: str
    file: str | None = None
    start_line: int | None = None
    end_line: int | None = None
    producer: str = ""
    severity: str | None = None
    rule: str | None = None
    cwe: str | None = None
    suggestion: str | None = None
    label: Label = NO_LABEL
    source: Mapping[str, Any] = field(default_factory=dict, hash=False)
    id: str = ""  # given by `identify` when the finding is stored
    details: Mapping[str, Any] = field(default_factory=dict, hash=False)  # see core/details.py

    @property
    def cwes(self) -> tuple[str, ...]:
        """`cwe`, then any others that its tool gave."""
        return tuple(dict.fromkeys(filter(None, (self.cwe, *all_cwes(self.details)))))

    @property
    def rule_help(self) -> str:
        return rule_help(self.details)

    @property
    def place(self) -> str:
        """`path:3-5`, or as much of it as is known."""
        if not self.file or self.start_line is None:
            return self.file or ""
        more = f"-{self.end_line}" if self.end_line not in (None, self.start_line) else ""
        return f"{self.file}:{self.start_line}{more}"

    @property
    def short_place(self) -> str:
        """The same without its folders."""
        return self.place.rpartition("/")[2]


def identify(owner: str, pr_key: str, findings: Iterable[Finding]) -> list[Finding]:
    """Give findings ids from their content and occurrence, the same in every workspace."""
    seen: Counter[tuple[object, ...]] = Counter()
    identified = []
    for finding in findings:
        content = (finding.file, finding.start_line, finding.end_line, finding.message)
        identified.append(replace(finding, id=digest(owner, pr_key, content, seen[content])[:20]))
        seen[content] += 1
    return identified


class Claim(NamedTuple):
    """What a finding says, whoever said it. Within one PR, equal claims share their verdicts."""

    file: str | None
    start_line: int | None
    end_line: int | None
    message: str
    rule: str | None

    @property
    def as_finding(self) -> Finding:
        return Finding(self.message, self.file, self.start_line, self.end_line, rule=self.rule)


def make_claim(
    file: str | None, start_line: int | None, end_line: int | None, message: str, rule: str | None
) -> Claim:
    path = normalise_path(file) if file else None
    return Claim(path, start_line, end_line or start_line, message, rule or None)


def claim_of(finding: Finding) -> Claim:
    return make_claim(
        finding.file, finding.start_line, finding.end_line, finding.message, finding.rule
    )


def claim_id(
    pr_key: str,
    file: str | None,
    start_line: int | None,
    end_line: int | None,
    message: str,
    rule: str | None,
) -> str:
    """It is stored, so it can never change."""
    claim = make_claim(file, start_line, end_line, message, rule)
    return digest(pr_key, claim[:3], claim.message, claim.rule)[:20]


def one_for_each_claim(findings: Iterable[Finding]) -> list[Finding]:
    firsts: dict[Claim, Finding] = {}
    for finding in findings:
        firsts.setdefault(claim_of(finding), finding)
    return list(firsts.values())


@lru_cache(maxsize=65536)
def normalise_path(path: str) -> str:
    """The spelling under which two findings count as being in one file."""
    return posixpath.normpath(path.strip().replace("\\", "/")).lstrip("/")


def comparable(first: Finding, second: Finding) -> bool:
    """Located findings are compared within one file; one with no file, with all of its PR."""
    if not first.file or not second.file or first.file == second.file:
        return True
    return normalise_path(first.file) == normalise_path(second.file)


class RunKey(NamedTuple):
    """One round of one agent. `agent` is its address: `NAME` or `NAME@CONFIG`."""

    agent: str
    round: int = 1

    @property
    def owner(self) -> str:
        return f"{self.agent}#{self.round}"


def agents_named(name: str, known: Collection[str]) -> list[str]:
    """The one with this address, or else each configuration of a bare name."""
    return [name] if name in known else [one for one in known if one.startswith(f"{name}@")]


def split_agent(address: str) -> tuple[str, str]:
    """An address's name and configuration (empty when it has none)."""
    name, at, config = address.partition("@")
    if not name.strip() or (at and not config.strip()) or not address.isprintable():
        raise RbtuiError(
            f"{address!r} is not an agent's name.", "Use NAME or NAME@CONFIG, in printable text."
        )
    return name, config


@dataclass(frozen=True, slots=True)
class Review:
    """What one run gave for one PR. Only an `ok` review has findings that count."""

    run: RunKey
    pr_key: str
    findings: tuple[Finding, ...] = ()
    status: ReviewStatus = "ok"
    duration_ms: float | None = None
    usage: Mapping[str, float] = field(default_factory=dict, hash=False)
    # How it was made. Known keys: sandbox (name or "none"), blind, configuration, error, format.
    details: Mapping[str, Any] = field(default_factory=dict, hash=False)
    # A scanner's alarms that are not the change's doing. There can be thousands, so a review from
    # the store has None, and saving it leaves them as they are.
    outside: tuple[Finding, ...] | None = field(default=(), compare=False)
