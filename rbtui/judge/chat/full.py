"""The `full` judge: `fast`, with a chat model for unsure pairs and for labels."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import astuple
from typing import Any

from rbtui.core.errors import RbtuiError
from rbtui.core.judgments import Assessment, Comparison, JudgeIdentity
from rbtui.core.records import Finding, PullRequest, digest
from rbtui.judge.base import CodeContext, Judge
from rbtui.judge.calibration import Calibration
from rbtui.judge.chat import prompts
from rbtui.judge.chat.scorer import ChatScorer
from rbtui.judge.odds import log_odds


def settle(first: Comparison, margin: float, calibration: Calibration) -> Comparison:
    """An unsure comparison, with the chat model's evidence added."""
    assert first.probability is not None
    probability = calibration.probability(log_odds(first.probability), margin)
    reason = f"fast gave {first.probability:.0%}; with the chat model, {probability:.0%}."
    return Comparison(probability >= 0.5, probability, reason)


class FullJudge:
    """A job with no calibration stays with `fast`. `provenance` joins the judge's details."""

    def __init__(
        self,
        fast: Judge,
        scorer: ChatScorer,
        matching: Calibration | None,
        labelling: Calibration | None,
        provenance: Mapping[str, Any],
    ) -> None:
        self._fast = fast
        self._scorer = scorer
        self._matching = matching
        self._labelling = labelling
        self._provenance = provenance

    @property
    def identity(self) -> JudgeIdentity:
        fast, scorer = self._fast.identity, self._scorer
        fingerprint = digest(
            fast.fingerprint,
            self._matching and (scorer.matching_key, astuple(self._matching)),
            self._labelling and (scorer.labelling_key, astuple(self._labelling)),
            self._provenance.get("servers"),
            self._provenance.get("forced"),
        )
        used = {}
        if self._matching:
            used["matcher"] = prompts.matching_hash()
        if self._labelling:
            used["classifier"] = prompts.labelling_hash(scorer.rubric)
        models = {**fast.details.get("models", {}), scorer.model.name: scorer.model.weights}
        return JudgeIdentity(
            "full", fingerprint, {"models": models, "prompts": used, **self._provenance}
        )

    @property
    def chat_has_answered(self) -> bool:
        return self._scorer.has_answered

    def compare(
        self, pr: PullRequest, pairs: Sequence[tuple[Finding, Finding]]
    ) -> Iterator[Comparison]:
        if self._matching is None:
            yield from self._fast.compare(pr, pairs)
            return
        firsts = list(self._fast.compare(pr, pairs))
        margins = self._scorer.pair_margins(
            [pair for pair, first in zip(pairs, firsts, strict=True) if first.unsure]
        )
        for first in firsts:
            if not first.unsure:
                yield first
            elif isinstance(margin := next(margins), RbtuiError):
                yield Comparison(None, reason=str(margin))
            else:
                yield settle(first, margin, self._matching)

    def assess(
        self, pr: PullRequest, findings: Sequence[Finding], code: Callable[[Finding], CodeContext]
    ) -> Iterator[Assessment]:
        if self._labelling is None:
            return self._fast.assess(pr, findings, code)
        cases = [prompts.LabelInput.of(pr, finding, code(finding)) for finding in findings]
        return self._scorer.labels(cases, self._labelling)

    def close(self) -> None:
        self._scorer.model.close()
        self._fast.close()
