"""The judge that needs no model: terms, names and distance."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from rbtui.core.judgments import Assessment, Comparison, JudgeIdentity
from rbtui.core.records import Finding, PullRequest, digest
from rbtui.judge.base import CodeContext
from rbtui.judge.evidence import closest_passages, line_gap, word_evidence
from rbtui.judge.fitted import fitted
from rbtui.judge.matching import Matcher, describe_gap, describe_terms, verdict
from rbtui.judge.terms import read_finding


class WordsJudge:
    def __init__(self) -> None:
        weights = fitted("matchers")["words"]
        self._matcher = Matcher.from_fitted(weights)
        self.identity = JudgeIdentity("words", digest("words", weights), {})

    def compare(
        self, pr: PullRequest, pairs: Sequence[tuple[Finding, Finding]]
    ) -> Iterator[Comparison]:
        read = lru_cache(maxsize=4096)(read_finding)
        for candidate, golden in pairs:
            first, second = read(candidate.message), read(golden.message)
            overlap, gap = closest_passages(first, second), line_gap(candidate, golden)
            probability = self._matcher.probability(word_evidence(first, second, overlap), gap)
            yield verdict(probability, describe_terms(first, overlap), describe_gap(gap))

    def assess(
        self, pr: PullRequest, findings: Sequence[Finding], code: Callable[[Finding], CodeContext]
    ) -> Iterator[Assessment]:
        """Words cannot tell whether a finding is valid, so that stays pending."""
        return (Assessment() for _ in findings)

    def close(self) -> None:
        """There is nothing to release."""
