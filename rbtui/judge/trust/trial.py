"""Calibrates a judge and measures it, never on the examples that it was calibrated on.

PRs are dealt into folds, and each fold is answered with a calibration fitted on the others.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.judgments import Comparison
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding, PullRequest, digest
from rbtui.core.scoring.rival_links import without_weak_links
from rbtui.core.trust.agreement import (
    CHANCE,
    Agreement,
    Rated,
    area_under_curve,
    calibration_error,
    chance_of_gain,
    measure_agreement,
)
from rbtui.judge.base import CodeContext, Judge
from rbtui.judge.calibration import Calibration, at_face_value, fit
from rbtui.judge.chat.prompts import LabelInput
from rbtui.judge.chat.scorer import ChatScorer, Margin
from rbtui.judge.odds import log_odds

FOLDS = 5
_FAILURES_IN_A_ROW = 10  # then the model is gone, and asking on would only waste time


class MatchExample(NamedTuple):
    """Whether any of these findings is the golden one."""

    pr: PullRequest
    golden: Finding
    candidates: tuple[Finding, ...]
    truth: bool


class LabelExample(NamedTuple):
    pr: PullRequest
    finding: Finding
    truth: bool


@dataclass(frozen=True, slots=True)
class Trial:
    """A calibrated judge against its rival, each measured by agreement with the truth."""

    judge: Agreement
    rival: Agreement
    chance: float  # that luck alone would give the judge this lead
    calibration: Calibration  # fitted on every example
    calibration_error: float
    rival_calibration_error: float
    auc: float | None  # of the evidence before calibration, on the examples that have any
    rival_auc: float | None
    asked: int = 0  # the examples that a chat model had a say in
    failed: int = 0

    @property
    def wins(self) -> bool:
        return self.chance < CHANCE


class _Row(NamedTuple):
    """`evidence` is for each answer still open, likeliest first; with none, the rival's stands."""

    pr_key: str
    issue: Hashable  # examples about one issue are one piece of evidence
    truth: bool
    rival_says: bool
    rival_probability: float
    evidence: tuple[tuple[float, ...], ...]


def try_matcher(judge: Judge, examples: Sequence[MatchExample]) -> Flow[Trial | None]:
    """A judge recalibrated on these examples, against itself as it ships."""
    rows = []
    for example, answers in (yield from _compared(judge, examples)):
        best = max(answer.probability or 0.0 for answer in answers)
        rows.append(_match_row(example, answers, [(log_odds(best),)]))
    return _trial(rows, _rival_answers(rows))


def try_chat_matching(
    fast: Judge, scorer: ChatScorer, examples: Sequence[MatchExample], limit: int, seed: int
) -> Flow[Trial | None]:
    """`full` against `fast`, on a random sample in which `limit` examples are unsure."""
    compared = yield from _compared(fast, examples)
    compared.sort(key=lambda one: digest(seed, _texts(one[0])))
    sample = []
    for example, answers in compared:
        unsure = _open_pairs(example, answers)
        limit -= bool(unsure)
        if limit < 0:
            break
        sample.append((example, answers, unsure))
    sample.sort(key=lambda one: one[0].golden.id)  # so that prompts share their start
    pairs = [(finding, example.golden) for example, _, unsure in sample for _, finding in unsure]
    asked = yield from _gathered(
        "Asking about unsure pairs", scorer.pair_margins(pairs), len(pairs)
    )
    margins, rows = iter(asked), []
    for example, answers, unsure in sample:
        weighed = [(log_odds(probability), next(margins)) for probability, _ in unsure]
        evidence = [(odds, margin) for odds, margin in weighed if margin is not None]
        if len(evidence) == len(weighed):
            rows.append(_match_row(example, answers, evidence))
    # Refitting `fast` alone to this data must not pass for the chat model's doing.
    alone = [row._replace(evidence=tuple(one[:1] for one in row.evidence)) for row in rows]
    refitted = _answers(alone, _out_of_fold(alone))
    return _trial(rows, _rival_answers(rows), refitted, failed=len(sample) - len(rows))


def try_chat_labels(
    scorer: ChatScorer,
    examples: Sequence[LabelExample],
    code: Callable[[PullRequest, Finding], CodeContext],
    limit: int,
    seed: int,
) -> Flow[Trial | None]:
    """The chat model's validity against the commonest label, on a random sample."""
    # With the place, or all of one scanner rule's alerts would be drawn together.
    sample = sorted(
        examples, key=lambda one: digest(seed, one.finding.message.strip(), one.finding.place)
    )[:limit]
    if len({one.truth for one in sample}) < 2 or len({one.pr.key for one in sample}) < 2:
        return None
    sample.sort(key=lambda one: (one.pr.key, one.finding.place))
    cases: list[LabelInput] = []
    for pr, finding, _ in sample:
        yield Progress("Reading code", len(cases), len(sample))
        cases.append(LabelInput.of(pr, finding, code(pr, finding)))
    margins = yield from _gathered("Asking for labels", scorer.validity_margins(cases), len(cases))
    answered = [pair for pair in zip(sample, margins, strict=True) if pair[1] is not None]
    share = sum(example.truth for example, _ in answered) / len(answered)
    rows = [
        _Row(
            pr.key, (pr.key, finding.place or finding.message), truth, share >= 0.5, share, ((m,),)
        )
        for (pr, finding, truth), m in answered
        if m is not None
    ]
    return _trial(rows, _rival_answers(rows), failed=len(sample) - len(rows))


def _texts(example: MatchExample) -> list[str]:
    return [finding.message for finding in (example.golden, *example.candidates)]


def _compared(
    judge: Judge, examples: Sequence[MatchExample]
) -> Flow[list[tuple[MatchExample, list[Comparison]]]]:
    by_pr: dict[str, list[MatchExample]] = {}
    for example in examples:
        by_pr.setdefault(example.pr.key, []).append(example)
    compared = []
    for done, group in enumerate(by_pr.values()):
        yield Progress(f"Comparing with {judge.identity.name}", done, len(by_pr))
        pairs = [(finding, one.golden) for one in group for finding in one.candidates]
        by_candidate: dict[Finding, dict[Finding, Comparison]] = {}
        for (finding, golden), answer in zip(pairs, judge.compare(group[0].pr, pairs), strict=True):
            if answer.linked is None:
                raise RbtuiError(
                    f"{judge.identity.name} failed: {answer.reason}", "Then check again."
                )
            by_candidate.setdefault(finding, {})[golden] = answer
        weighed = {finding: without_weak_links(own) for finding, own in by_candidate.items()}
        for example in group:
            answers = [weighed[finding][example.golden] for finding in example.candidates]
            compared.append((example, answers or [Comparison(False, 0.0)]))
    return compared


def _open_pairs(example: MatchExample, answers: list[Comparison]) -> list[tuple[float, Finding]]:
    """The unsure candidates, likeliest first. After a sure link they could change nothing."""
    if any(answer.linked and not answer.unsure for answer in answers):
        return []
    pairs = zip(answers, example.candidates, strict=False)
    unsure = [(answer.probability or 0.0, finding) for answer, finding in pairs if answer.unsure]
    return sorted(unsure, key=lambda pair: -pair[0])


def _gathered(task: str, margins: Iterator[Margin], total: int) -> Flow[list[float | None]]:
    gathered: list[float | None] = []
    yield Progress(task, 0, total)
    for margin in margins:
        gathered.append(None if isinstance(margin, RbtuiError) else margin)
        streak = min(total, _FAILURES_IN_A_ROW)
        if isinstance(margin, RbtuiError) and gathered[-streak:] == [None] * streak:
            raise margin
        yield Progress(task, len(gathered), total)
    return gathered


def _match_row(
    example: MatchExample, answers: list[Comparison], evidence: Iterable[tuple[float, ...]]
) -> _Row:
    return _Row(
        example.pr.key,
        (example.pr.key, example.golden.id),
        example.truth,
        any(answer.linked for answer in answers),
        max(answer.probability or 0.0 for answer in answers),
        tuple(evidence),
    )


def _fitted(rows: Iterable[_Row]) -> Calibration | None:
    """Where the truth is no, it is no for every candidate; a yes is put down to the likeliest."""
    known = [(one, row.truth) for row in rows for one in row.evidence[: 1 if row.truth else None]]
    return fit([one for one, _ in known], [truth for _, truth in known]) if known else None


def _out_of_fold(rows: Sequence[_Row]) -> list[float]:
    pr_keys = sorted({row.pr_key for row in rows if row.evidence}, key=digest)
    fold = {key: index % FOLDS for index, key in enumerate(pr_keys)}
    fits = [_fitted(row for row in rows if fold.get(row.pr_key) != n) for n in range(FOLDS)]
    return [
        max(
            (
                (fits[fold[row.pr_key]] or at_face_value(len(one))).probability(*one)
                for one in row.evidence
            ),
            default=row.rival_probability,
        )
        for row in rows
    ]


def _answers(rows: Sequence[_Row], probabilities: Sequence[float]) -> list[bool]:
    return [
        probability >= 0.5 if row.evidence else row.rival_says
        for row, probability in zip(rows, probabilities, strict=True)
    ]


def _rival_answers(rows: Sequence[_Row]) -> list[bool]:
    return [row.rival_says for row in rows]


def _trial(rows: Sequence[_Row], *rivals: list[bool], failed: int = 0) -> Trial | None:
    """None when there is too little to keep apart. The judge must beat every rival."""
    calibration = _fitted(rows)
    if calibration is None or len({row.pr_key for row in rows if row.evidence}) < 2:
        return None
    probabilities = _out_of_fold(rows)
    answers, truths = _answers(rows, probabilities), [row.truth for row in rows]

    def agreement(said: list[bool]) -> Agreement:
        return measure_agreement(map(Rated, (row.pr_key for row in rows), said, truths))

    chance = max(
        chance_of_gain(
            Rated(row.issue, ours == row.truth, theirs == row.truth)
            for row, ours, theirs in zip(rows, answers, rival, strict=True)
        )
        for rival in rivals
    )
    asked = [row for row in rows if row.evidence]
    asked_truths = [row.truth for row in asked]
    return Trial(
        agreement(answers),
        agreement(rivals[0]),
        chance,
        calibration,
        calibration_error(probabilities, truths),
        calibration_error([row.rival_probability for row in rows], truths),
        area_under_curve([max(one[-1] for one in row.evidence) for row in asked], asked_truths),
        area_under_curve([row.rival_probability for row in asked], asked_truths),
        len(asked),
        failed,
    )
