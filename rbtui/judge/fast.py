"""The judge that adds an encoder's sense of each word to the evidence of `words`."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rbtui.core.judgments import Assessment, Comparison, JudgeIdentity
from rbtui.core.records import Finding, PullRequest, digest
from rbtui.judge.base import CodeContext
from rbtui.judge.catalogue import ENCODER
from rbtui.judge.encoder import Encoder
from rbtui.judge.evidence import closest_passages, line_gap, word_evidence
from rbtui.judge.fitted import fitted
from rbtui.judge.gguf_file import file_sha256, require_kind
from rbtui.judge.matching import Matcher, describe_gap, describe_terms, verdict
from rbtui.judge.meaning import MeaningReader, meaning_evidence
from rbtui.judge.terms import read_finding


def check_encoder(path: Path) -> None:
    require_kind(path, "encoder")


class FastJudge:
    def __init__(self, encoder_path: Path) -> None:
        require_kind(encoder_path, "encoder")
        self._path = encoder_path
        self._encoder: Encoder | None = None
        weights, sha256 = fitted("matchers")["fast"], file_sha256(encoder_path)
        self._matcher = Matcher.from_fitted(weights)
        self.identity = JudgeIdentity(
            "fast", digest("fast", weights, sha256), {"models": {ENCODER: sha256}}
        )

    def compare(
        self, pr: PullRequest, pairs: Sequence[tuple[Finding, Finding]]
    ) -> Iterator[Comparison]:
        self._encoder = self._encoder or Encoder(self._path)
        readings = {f.message: read_finding(f.message) for pair in pairs for f in pair}
        read = MeaningReader(self._encoder).read(list(readings.values()))
        meanings = dict(zip(readings, read, strict=True))
        for candidate, golden in pairs:
            first, second = readings[candidate.message], readings[golden.message]
            overlap, gap = closest_passages(first, second), line_gap(candidate, golden)
            evidence = word_evidence(first, second, overlap) | meaning_evidence(
                meanings[candidate.message], meanings[golden.message], overlap
            )
            probability = self._matcher.probability(evidence, gap)
            yield verdict(probability, describe_terms(first, overlap), describe_gap(gap))

    def assess(
        self, pr: PullRequest, findings: Sequence[Finding], code: Callable[[Finding], CodeContext]
    ) -> Iterator[Assessment]:
        return (Assessment() for _ in findings)

    def close(self) -> None:
        if self._encoder:
            self._encoder.close()
            self._encoder = None
