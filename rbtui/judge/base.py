"""What a judge offers to the flows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from rbtui.core.judgments import Assessment, Comparison, JudgeIdentity
from rbtui.core.records import Finding, PullRequest


@dataclass(frozen=True, slots=True)
class CodeContext:
    """The code around a finding; either part may be empty."""

    hunk: str = ""
    enclosing: str = ""


class Judge(Protocol):
    """Building a judge is cheap: its models load on the first question.

    Answers come lazily and in order, so that a flow can commit and report between them. A
    question that fails gives a pending answer with the cause, and never an exception.
    """

    @property
    def identity(self) -> JudgeIdentity: ...

    def compare(
        self, pr: PullRequest, pairs: Sequence[tuple[Finding, Finding]]
    ) -> Iterator[Comparison]:
        """One answer for each (candidate, golden) pair of one PR."""
        ...

    def assess(
        self, pr: PullRequest, findings: Sequence[Finding], code: Callable[[Finding], CodeContext]
    ) -> Iterator[Assessment]:
        """One answer for each unmatched finding of one PR."""
        ...

    def close(self) -> None: ...
