"""What a run came to, in words and as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from rbtui.core.errors import RbtuiError
from rbtui.core.records import Review
from rbtui.core.text import counted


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
            f"{', '.join(parts)}. Sandbox: {self.sandbox}."
        )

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
            "error": problem and str(problem),
        }


def no_code_error(keys: Sequence[str]) -> RbtuiError:
    return RbtuiError(
        f"The workspace lacks the code of {counted(len(keys), 'PR')}, such as {keys[0]}.",
        "Bring it with `rbtui pr fetch`, then run the agent again.",
    )
