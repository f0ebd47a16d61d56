"""What the writers of triaged findings take and give. All text in it is already masked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rbtui.core.prs.diffs import FileDiff
from rbtui.core.prs.line_map import LineMap
from rbtui.core.records import Finding, PullRequest
from rbtui.core.triage.triaged import Status, Triaged


class HostDiff(NamedTuple):
    """A pull request's diff as its host has it, which is without uncommitted changes."""

    base: str  # the merge base
    target: str  # the tip of the branch that it is for
    head: str
    files: Sequence[FileDiff]
    from_scan: LineMap  # from the findings' lines to those of `head`


@dataclass(frozen=True, slots=True)
class KeptDocument:
    pr: PullRequest
    entries: Sequence[Triaged]  # all of them, whatever was decided
    statuses: Sequence[Status]  # those to write
    clean_tools: Sequence[str]  # they ran, and found nothing
    failed_tools: Sequence[str]
    unread: Sequence[str]  # a clause for each tool that passed over files
    uncommitted: bool
    # These read the code, so only the formats that need them call them.
    code: Callable[[Finding, int], Mapping[int, str]]  # its lines and so many around, by number
    fix: Callable[[Finding], str]  # its suggested fix as a diff, or nothing
    changed_files: Callable[[], Sequence[str]]
    host_diff: Callable[[], HostDiff | None]

    @property
    def chosen(self) -> list[Triaged]:
        return [entry for entry in self.entries if entry.status in self.statuses]

    @property
    def incomplete(self) -> str:
        tools = " and ".join(self.failed_tools)
        clauses = [f"{tools} failed on this code"] * bool(tools) + [*self.unread]
        return f"This is incomplete: {'; '.join(clauses)}." if clauses else ""


class KeptText(NamedTuple):
    text: str
    notices: Sequence[str] = ()  # for the user, who is about to send it
