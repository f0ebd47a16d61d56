"""`words` or `fast`, with its probabilities refitted to a team's own labelled data."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple

from rbtui.core.judgments import Assessment, Comparison, JudgeIdentity
from rbtui.core.records import Finding, PullRequest, digest
from rbtui.judge.base import CodeContext, Judge
from rbtui.judge.calibration import Calibration
from rbtui.judge.odds import log_odds


class Recalibrated:
    def __init__(self, shipped: Judge, calibration: Calibration, agreement: str) -> None:
        self.shipped = shipped
        self._calibration = calibration
        self._agreement = agreement

    @property
    def identity(self) -> JudgeIdentity:
        shipped = self.shipped.identity
        fingerprint = digest(shipped.fingerprint, astuple(self._calibration))
        details = {**shipped.details, "agreement": self._agreement}
        return JudgeIdentity(shipped.name, fingerprint, details)

    def compare(
        self, pr: PullRequest, pairs: Sequence[tuple[Finding, Finding]]
    ) -> Iterator[Comparison]:
        for answer in self.shipped.compare(pr, pairs):
            if answer.probability is None:
                yield answer
            else:
                probability = self._calibration.probability(log_odds(answer.probability))
                yield answer._replace(linked=probability >= 0.5, probability=probability)

    def assess(
        self, pr: PullRequest, findings: Sequence[Finding], code: Callable[[Finding], CodeContext]
    ) -> Iterator[Assessment]:
        return self.shipped.assess(pr, findings, code)

    def close(self) -> None:
        self.shipped.close()
