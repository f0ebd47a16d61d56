"""`models check`: calibrate a judge, measure it, and decide what a chat model may do."""

from contextlib import ExitStack, closing
from dataclasses import dataclass
from tempfile import TemporaryDirectory

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.flows.judges.chat import chat_settings, with_model
from rbtui.flows.judges.checks import JudgeCheck, matching_key, save_check, stored_check
from rbtui.flows.judges.choice import matcher_name
from rbtui.flows.judges.full import full_settings, open_scorer
from rbtui.flows.judges.registry import (
    LOCAL_JUDGES,
    best_available,
    chat_judge,
    matchers,
    open_judge,
)
from rbtui.flows.trust.agreement import imported_judges
from rbtui.flows.trust.labelled_data import (
    LabelledData,
    holds_only_samples,
    sample_data,
    workspace_data,
)
from rbtui.flows.workspace import Workspace
from rbtui.judge.trust.recalibrated import Recalibrated
from rbtui.judge.trust.trial import Trial, try_chat_labels, try_chat_matching, try_matcher

MATCHING, LABELS = "matching", "labels"


@dataclass(frozen=True, slots=True)
class CheckRequest:
    subject: str | None = None  # a local judge, or a chat model's name or file
    set_name: str | None = None
    against: str | None = None
    samples: bool = False
    jobs: tuple[str, ...] = (MATCHING, LABELS)
    limit: int = 200  # examples put to a chat model, for each job
    seed: int = 0
    apply: bool | None = None  # for a matcher: adopt the new calibration, or drop any


@dataclass(frozen=True, slots=True)
class JobResult:
    """`trial` is None when the data held too little to measure this job."""

    job: str
    contender: str
    rival: str
    trial: Trial | None

    def sentence(self, source: str) -> str:
        assert self.trial is not None
        ours, theirs = self.trial.judge, self.trial.rival
        return (
            f"{self.contender} agreed on {ours.share:.0%} of {ours.count:,} examples and "
            f"{self.rival} on {theirs.share:.0%}; {source}"
        )


@dataclass(frozen=True, slots=True)
class CheckReport:
    subject: str
    judge: str
    source: str
    smoke: bool
    results: list[JobResult]

    @property
    def is_chat_model(self) -> bool:
        return not LOCAL_JUDGES[self.judge].is_matcher

    @property
    def failed(self) -> bool:
        """A chat model that qualified for nothing."""
        return self.is_chat_model and not any(r.trial and r.trial.wins for r in self.results)


def check_judge(workspace: Workspace, request: CheckRequest) -> Flow[CheckReport]:
    """A chat model's answers are stored as they come, so a stopped check resumes."""
    subject = request.subject or _likeliest_subject(workspace)
    judge = subject if subject in LOCAL_JUDGES else chat_judge()
    is_matcher = LOCAL_JUDGES[judge].is_matcher
    if subject in imported_judges(workspace):
        raise RbtuiError(
            f"The judgments of {subject} were imported, so there is nothing to calibrate.",
            f"Measure it with `rbtui agreement {subject} people`.",
        )
    if request.apply is not None and not is_matcher:
        raise RbtuiError(
            f"--apply and --no-apply are for {' and '.join(matchers())}.",
            "Leave it out: a chat model's calibration is always stored.",
        )
    with ExitStack() as stack:
        if request.samples or (
            not request.against and holds_only_samples(workspace, request.set_name)
        ):
            folder = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
            data = yield from sample_data(stack.enter_context(Workspace(folder)))
        else:
            data = yield from workspace_data(workspace, request.set_name, request.against)
        if is_matcher:
            results = yield from _check_matcher(workspace, subject, data, request.apply)
        else:
            subject, results = yield from _check_chat(workspace, judge, subject, data, request)
    if not any(result.trial for result in results):
        raise RbtuiError(
            f"There is too little labelled data to check {subject} on ({data.source}).",
            "It needs decided matches, or true and false labels, from two PRs or more. Import a "
            "benchmark, give verdicts in `rbtui audit`, or add --samples for a smoke check.",
        )
    return CheckReport(subject, judge, data.source, data.smoke, results)


def _likeliest_subject(workspace: Workspace) -> str:
    return chat_judge() if full_settings(workspace).model else best_available(workspace)


def _check_matcher(
    workspace: Workspace, name: str, data: LabelledData, apply: bool | None
) -> Flow[list[JobResult]]:
    with closing(open_judge(workspace, name)) as opened:
        shipped = opened.shipped if isinstance(opened, Recalibrated) else opened
        trial = yield from try_matcher(shipped, list(data.matches.values()))
        key = shipped.identity.fingerprint
    result = JobResult(MATCHING, f"{name} recalibrated", f"{name} as shipped", trial)
    if apply is False:
        save_check(workspace, key, None)
    elif apply and trial:
        save_check(workspace, key, _as_check(result, trial, data))
    return [result]


def _check_chat(
    workspace: Workspace, judge: str, subject: str, data: LabelledData, request: CheckRequest
) -> Flow[tuple[str, list[JobResult]]]:
    settings = full_settings(workspace)
    if subject not in (judge, settings.model):
        settings = with_model(workspace, chat_settings(workspace), subject)
    scorer, results = open_scorer(workspace, settings), []
    with (
        closing(scorer.model),
        closing(open_judge(workspace, matcher_name(workspace, judge))) as matcher,
    ):
        for job in request.jobs:
            if job == MATCHING:
                key, rival = matching_key(matcher, scorer), matcher.identity.name
                trial = yield from try_chat_matching(
                    matcher, scorer, list(data.matches.values()), request.limit, request.seed
                )
            else:
                key, rival = scorer.labelling_key, "the commonest label"
                trial = yield from try_chat_labels(
                    scorer, list(data.labels.values()), data.code, request.limit, request.seed
                )
            results.append(JobResult(job, judge, rival, trial))
            earlier = stored_check(workspace, key)
            if trial and earlier and data.smoke and not earlier.smoke:
                yield Progress("", notice=f"For {job}, the earlier check on real data stands.")
            elif trial:
                save_check(workspace, key, _as_check(results[-1], trial, data))
    return scorer.model.name, results


def _as_check(result: JobResult, trial: Trial, data: LabelledData) -> JudgeCheck:
    return JudgeCheck(trial.calibration, trial.wins, data.smoke, result.sentence(data.source))
