"""The judge that needs no model: terms, names, kinds of fault and distance."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from rbtui.core.judgments import Assessment, Comparison, JudgeIdentity
from rbtui.core.records import Finding, PullRequest, digest
from rbtui.judge.base import CodeContext
from rbtui.judge.matchers.evidence import distance
from rbtui.judge.matchers.fitted import fitted
from rbtui.judge.matchers.matching import Matcher, method, observe
from rbtui.judge.matchers.terms import FindingTerms, read_finding


def _terms_alone(message: str) -> FindingTerms:
    """Only the encoder reads the prose. Kept for thousands of findings, it slows the collector."""
    return replace(read_finding(message), sentences=(), words=())


class WordsJudge:
    def __init__(self) -> None:
        weights = fitted("matcher")
        names = ("words", "words at one place", "names")
        regressions = {name: weights["regressions"][name] for name in names}
        self._matcher = Matcher(regressions)
        self._read = lru_cache(maxsize=4096)(_terms_alone)
        self.identity = JudgeIdentity(
            "words",
            digest("words", method(), regressions),
            {"agreement": weights["agreement"]["words"]},
        )

    def compare(
        self, pr: PullRequest, pairs: Sequence[tuple[Finding, Finding]]
    ) -> Iterator[Comparison]:
        for pair in pairs:
            seen = observe(pair, *(self._read(finding.message) for finding in pair))
            yield self._matcher.compare(seen, distance(*pair))

    def assess(
        self, pr: PullRequest, findings: Sequence[Finding], code: Callable[[Finding], CodeContext]
    ) -> Iterator[Assessment]:
        """Words cannot tell whether a finding is valid, so that stays pending."""
        return (Assessment() for _ in findings)

    def close(self) -> None:
        self._read.cache_clear()
