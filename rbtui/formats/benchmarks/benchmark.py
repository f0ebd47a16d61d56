"""A benchmark folder as read, whichever layout it had."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from rbtui.core.judgments import Comparison
from rbtui.core.records import Finding, PullRequest
from rbtui.formats.common.node import Node
from rbtui.formats.common.reading import load_json_file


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
    encoding: str | None = None  # of its files, if the user named one
    prs: dict[str, PullRequest] = field(default_factory=dict)
    golden: dict[str, list[Finding]] = field(default_factory=dict)
    sets: dict[str, list[str]] = field(default_factory=dict)  # the full set comes first
    hosted: list[HostedResults] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def load(self, path: Path) -> Node:
        """One of its JSON files."""
        return load_json_file(path, self.notes, self.encoding)


@dataclass(frozen=True, slots=True)
class FolderFormat:
    """A benchmark's layout. `formats/detect_bench` lists them."""

    name: str  # stored with its reviews and judges, so it never changes
    holds: str  # how a person knows the folder
    recognises: Callable[[Path], bool]
    read: Callable[[Path, str | None], Benchmark]  # a folder, and its encoding
    subfolder: str = "."  # where its publisher keeps it
