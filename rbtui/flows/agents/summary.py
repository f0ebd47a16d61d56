"""What a run came to, in words and as JSON."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rbtui.core.errors import RbtuiError
from rbtui.core.records import Review
from rbtui.core.text import counted

UNREAD_FILES, NOTHING_TO_SCAN = "unread_files", "nothing_to_scan"  # keys in a review's details


@dataclass(slots=True)
class RunSummary:
    """Counts are of reviews: one for each PR in each round."""

    agent: str
    set_name: str
    rounds: int
    sandbox: str = ""
    ok: int = 0
    kept: int = 0  # finished by an earlier run
    findings: int = 0  # in the new reviews
    failed: list[Review] = field(default_factory=list)
    without_code: list[str] = field(default_factory=list)
    refusal: RbtuiError | None = None  # what kept it from starting, or stopped it
    # Of this run and earlier ones: by PR, the changed files that a preset could not parse.
    unread: dict[str, list[str]] = field(default_factory=dict)
    nothing_to_scan: set[str] = field(default_factory=set)  # PRs with no file that it reads

    def note_unscanned(
        self, reviews: Iterable[tuple[str, Mapping[str, Any]]], keys: Collection[str]
    ) -> None:
        """`reviews` are the PR and the details of each ok review, and `keys` this run's PRs."""
        wanted = set(keys)
        for key, details in reviews:
            if key in wanted and (files := details.get(UNREAD_FILES)):
                self.unread[key] = files
            if key in wanted and details.get(NOTHING_TO_SCAN):
                self.nothing_to_scan.add(key)

    @property
    def sentence(self) -> str:
        if self.refusal:
            return f"{self.agent} could not run."
        parts = [f"{counted(self.ok, 'review')} with {counted(self.findings, 'finding')}"]
        parts = parts if self.ok or not self.kept else []
        parts += [f"{self.kept:,} already done"] if self.kept else []
        parts += [f"{len(self.failed):,} failed"] if self.failed else []
        parts += (
            [f"{counted(len(self.without_code), 'PR')} without code"] if self.without_code else []
        )
        return (
            f"{self.agent} on {self.set_name}, {counted(self.rounds, 'round')}: "
            f"{', '.join(parts)}. Sandbox: {self.sandbox}.{self._unscanned}"
        )

    @property
    def _unscanned(self) -> str:
        """What keeps a review with no findings from meaning that the code is clean."""
        said = ""
        if self.nothing_to_scan:
            said += f" {counted(len(self.nothing_to_scan), 'PR')} changed no file that it reads."
        if self.unread:
            key = min(self.unread)
            said += (
                f" In {counted(len(self.unread), 'PR')} it could not parse a changed file, such as "
                f"{self.unread[key][0]} in {key}. What it missed there counts as missed."
            )
        return said

    @property
    def problem(self) -> RbtuiError | None:
        """Why the run is incomplete, and so unranked."""
        if self.refusal:
            return self.refusal
        if self.failed:
            return RbtuiError(
                f"{counted(len(self.failed), 'review')} failed, so {self.agent} is not ranked.",
                f"See why with `rbtui agent log {self.agent}`. Running again retries only those.",
            )
        return no_code_error(self.without_code) if self.without_code else None

    def as_json(self) -> dict[str, Any]:
        problem = self.problem
        return {
            "agent": self.agent,
            "status": "refused" if self.refusal else "incomplete" if problem else "complete",
            "rounds": self.rounds,
            "sandbox": self.sandbox or None,
            "reviews": self.ok,
            "already_done": self.kept,
            "findings": self.findings,
            "failed": len(self.failed),
            "without_code": self.without_code,
            NOTHING_TO_SCAN: sorted(self.nothing_to_scan),
            UNREAD_FILES: self.unread,
            "error": problem and str(problem),
        }


def no_code_error(keys: Sequence[str]) -> RbtuiError:
    return RbtuiError(
        f"The workspace lacks the code of {counted(len(keys), 'PR')}, such as {keys[0]}.",
        "Bring it with `rbtui pr fetch`, then run the agent again.",
    )
