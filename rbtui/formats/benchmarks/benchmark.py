"""A benchmark folder as read, whichever layout it had."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from rbtui.core.judgments import Comparison
from rbtui.core.records import Finding, PullRequest


@dataclass(slots=True)
class HostedReview:
    """One tool's findings on one PR, with what a hosted judge said of them."""

    findings: list[Finding]
    # By (candidate index, golden index). A pair that is absent was never judged.
    comparisons: dict[tuple[int, int], Comparison] = field(default_factory=dict)
    covered: dict[int, bool] = field(default_factory=dict)  # by golden index, where it is known


@dataclass(slots=True)
class HostedResults:
    """One judge's folder. Each extracted its own findings, so texts differ between folders."""

    name: str
    reviews: dict[tuple[str, str], HostedReview]  # by (PR key, tool)
    judged: bool
    notes: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Benchmark:
    kind: str
    prs: dict[str, PullRequest] = field(default_factory=dict)
    golden: dict[str, list[Finding]] = field(default_factory=dict)
    sets: dict[str, list[str]] = field(default_factory=dict)  # the full set comes first
    hosted: list[HostedResults] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class FolderFormat:
    """A benchmark's layout. `formats/detect_bench` lists them."""

    name: str  # stored with its reviews and judges, so it never changes
    holds: str  # how a person knows the folder
    recognises: Callable[[Path], bool]
    read: Callable[[Path], Benchmark]
    subfolder: str = "."  # where its publisher keeps it
