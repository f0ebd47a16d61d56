"""What this machine remembers of a scan: how to make it again, and how it differed from the last.

It names the user's files, so it lies among the settings, which stay out of packs.
"""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from rbtui.core.records import digest
from rbtui.flows.workspace import Workspace

_LATEST_SCANS = "latest_scans"  # by a hash of a checkout's path, or of that and a branch: a key


@dataclass(slots=True)
class ScanRecord:
    """An *input* is a reviewer that was run, a file or the pipe. Paths are absolute."""

    folder: str
    files: list[str]
    reviewers: list[str]
    base: str | None
    keep_all: bool
    root: str
    baselines: list[str]
    options: dict[str, Any]
    tools: dict[str, list[str]] = field(default_factory=dict)  # by input
    signatures: dict[str, str] = field(default_factory=dict)  # of each file, as it was read
    fingerprints: dict[str, str] = field(default_factory=dict)  # of reviewers that read every file
    failures: dict[str, str] = field(default_factory=dict)  # by reviewer
    previous: str | None = None  # the scan that it was compared with
    gone: list[str] = field(default_factory=list)  # ids of that scan's findings
    verdicts_seen: int = 0  # how many the workspace held when they were carried to it
    target: list[str] = field(default_factory=list)  # see `Branch.published_target`

    def reads_like(self, other: "ScanRecord") -> bool:
        """Whether one file would give the same findings under both."""
        names = ("folder", "base", "keep_all", "root", "baselines", "options")
        return all(getattr(self, name) == getattr(other, name) for name in names)


def record_of(workspace: Workspace, key: str | None) -> ScanRecord | None:
    """None for any other PR, and for a scan that came in a pack."""
    stored = workspace.store.settings.get(f"scan {key}")
    return ScanRecord(**stored) if stored else None


def remember(
    workspace: Workspace, key: str, record: ScanRecord, checkout: Path, branch: str
) -> None:
    settings = workspace.store.settings
    places = (digest(str(checkout)), digest(str(checkout), branch))
    with workspace.store.transaction():
        settings.set(f"scan {key}", asdict(record))
        settings.set(_LATEST_SCANS, settings.get(_LATEST_SCANS, {}) | dict.fromkeys(places, key))


def latest_key(workspace: Workspace, checkout: Path, branch: str | None = None) -> str | None:
    """The last scan of a checkout, on any branch unless one is named."""
    place = digest(str(checkout), *([] if branch is None else [branch]))
    key: str | None = workspace.store.settings.get(_LATEST_SCANS, {}).get(place)
    return key
