"""Running a registered agent over a set of PRs, round by round."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import NamedTuple, Protocol

from rbtui.agents.presets import takes_changed_files
from rbtui.agents.scratch import scratch_folder
from rbtui.agents.spec import AgentSpec
from rbtui.agents.version import Version
from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Review, RunKey
from rbtui.core.text import counted
from rbtui.flows.agents.base_scans import forget_base_scans
from rbtui.flows.agents.command_reviewer import CommandReviewer
from rbtui.flows.agents.outcome import AttemptResult
from rbtui.flows.agents.preset_reviewer import PresetReviewer
from rbtui.flows.agents.registration import (
    agent_lock,
    check_grants,
    count_imported,
    find_registered,
    foreign_results_error,
)
from rbtui.flows.agents.summary import RunSummary, no_code_error
from rbtui.flows.agents.version import (
    PARTS,
    find_outdated,
    record_parts,
    refuse_edited,
    refuse_outdated,
)
from rbtui.flows.prs.carry import carry_to_new_results
from rbtui.flows.prs.code import PrCode, open_code
from rbtui.flows.workspace import Workspace
from rbtui.store.agents import AgentStore, Attempt

DEFAULT_ROUNDS = 3
DEFAULT_RETRIES = 1
_HEARTBEAT_SECONDS = 0.2
FAILURES = {"crashed": "crashed", "timed_out": "timed out", "unparsable": "gave no usable output"}


class Reviewer(Protocol):
    sandbox: str
    blind: bool
    version: Version

    def notices(self) -> list[str]: ...

    def review(self, code: PrCode, attempt: int, stop: threading.Event) -> AttemptResult:
        """Called from worker threads. Raises `Cancelled` soon after `stop` is set."""
        ...


class _Job(NamedTuple):
    run: RunKey
    code: PrCode
    attempt: int = 1


def run_agent(
    workspace: Workspace,
    address: str,
    set_name: str | None = None,
    rounds: int = DEFAULT_ROUNDS,
    jobs: int = 1,
    *,
    retries: int = DEFAULT_RETRIES,
    pr_keys: Sequence[str] = (),
    timeout_seconds: float | None = None,
    endpoint: str | None = None,
    sandboxed: bool = True,
    fresh: bool = False,
    discard_outdated: bool = False,
) -> Flow[RunSummary]:
    """Review what has no ok review yet. Closing the flow ends every process that it started.

    `pr_keys` takes the place of a set. `fresh` first discards the agent's results on these PRs, and
    `discard_outdated` those on any PR where another version of it made one.
    """
    spec = runnable_spec(workspace, address, timeout_seconds, endpoint)
    scope, keys = find_scope(workspace, set_name, pr_keys)
    summary = RunSummary(spec.address, scope, rounds)
    with contextlib.ExitStack() as stack:
        stack.enter_context(agent_lock(workspace, spec.address))
        reviewer = _open_reviewer(workspace, spec, sandboxed, stack)
        summary.sandbox = reviewer.sandbox
        outdated = find_outdated(workspace, spec, reviewer.version)
        discarded = {*(keys if fresh else ()), *(outdated.pr_keys if discard_outdated else ())}
        refuse_outdated(outdated, spec.address, keys, discarded)
        if imported := count_imported(workspace, spec.address, {*keys} - discarded):
            raise foreign_results_error(spec.address, imported, "--fresh")
        queue = yield from _plan(workspace, summary, keys, discarded)
        AgentStore(workspace.store).discard_results(spec.address, discarded)
        if discarded:
            forget_base_scans(workspace, spec.address)
        record_parts(workspace, spec, reviewer.version)

        def ended(job: _Job, outcome: AttemptResult, final: bool) -> str:
            refuse_edited(spec.address, reviewer.version)
            review = _record(workspace, spec, reviewer, job, outcome, final)
            if final and review.status != "ok":
                summary.failed.append(review)
                return _failure_notice(review, summary.failed)
            summary.ok += final
            summary.findings += len(review.findings)
            return ""

        yield from _work(spec, reviewer, queue, jobs, retries, ended)
    summary.note_unscanned(AgentStore(workspace.store).result_details(spec.address), keys)
    yield from carry_to_new_results(workspace, keys)
    if unfinished := _later_unfinished_round(workspace, summary, keys):
        yield Progress(
            "",
            notice=f"Round {unfinished} of {spec.address} is unfinished on these PRs. Complete it "
            f"with --rounds {unfinished}, or start again with --fresh.",
        )
    return summary


def review_once(
    workspace: Workspace,
    spec: AgentSpec,
    code: PrCode,
    sandboxed: bool = True,
    only: Collection[str] | None = None,
) -> Flow[AttemptResult]:
    """One review, made as a run makes it, and not stored. `only` limits a preset's files."""
    outcomes = []

    def ended(_job: _Job, outcome: AttemptResult, _final: bool) -> str:
        outcomes.append(outcome)
        return ""

    with contextlib.ExitStack() as stack:
        stack.enter_context(agent_lock(workspace, spec.address))
        reviewer = _open_reviewer(workspace, spec, sandboxed, stack)
        if isinstance(reviewer, PresetReviewer):
            reviewer.only = only
        queue = deque([_Job(RunKey(spec.address), code)])
        yield from _work(spec, reviewer, queue, 1, DEFAULT_RETRIES, ended)
    return outcomes[-1]


def find_scope(
    workspace: Workspace, set_name: str | None, pr_keys: Sequence[str]
) -> tuple[str, list[str]]:
    """What to call the PRs of a run, and their keys."""
    keys = list(dict.fromkeys(workspace.find_pr(key).key for key in pr_keys))
    scope = counted(len(keys), "PR") if keys else workspace.find_set(set_name)
    keys = keys or workspace.store.sets.members(scope)
    if not keys:
        raise RbtuiError(f"The set {scope} is empty.", "Fill it with `rbtui set add`.")
    return scope, keys


def _later_unfinished_round(workspace: Workspace, summary: RunSummary, keys: Sequence[str]) -> int:
    """The last round that an earlier, longer run left half done; 0 if there is none."""
    reviews = workspace.store.reviews
    later = [r for r in reviews.runs() if r.agent == summary.agent and r.round > summary.rounds]
    for run in sorted(later, reverse=True):
        statuses = set(map(reviews.statuses(run).get, keys))
        if statuses not in ({"ok"}, {None}):
            return run.round
    return 0


def runnable_spec(
    workspace: Workspace,
    address: str,
    timeout_seconds: float | None = None,
    endpoint: str | None = None,
) -> AgentSpec:
    agent = find_registered(workspace, address)
    spec = agent.spec
    if not agent.confirmed:
        raise RbtuiError(
            f"{spec.address} came from a pack or a manifest, and has not been confirmed.",
            f"Read what it would run with `rbtui agent show {spec.address}`, then allow it with "
            f"`rbtui agent confirm {spec.address}`.",
        )
    check_grants(workspace, spec)
    if endpoint and spec.model:
        raise RbtuiError("The built-in reviewer uses no endpoint.", "Leave out --endpoint.")
    return replace(
        spec,
        timeout_seconds=timeout_seconds or spec.timeout_seconds,
        endpoint=endpoint or spec.endpoint,
    )


def _open_reviewer(
    workspace: Workspace, spec: AgentSpec, sandboxed: bool, stack: contextlib.ExitStack
) -> Reviewer:
    if spec.model:
        from rbtui.flows.agents.local_reviewer import LocalReviewer, open_model

        chat = stack.enter_context(contextlib.closing(open_model(workspace, spec)))
        return LocalReviewer(spec, chat)
    scratch = stack.enter_context(scratch_folder(f"{workspace.home.resolve()} {spec.address}"))
    reviewer = PresetReviewer if takes_changed_files(spec) else CommandReviewer
    return reviewer(workspace, spec, scratch, sandboxed)


def _plan(
    workspace: Workspace, summary: RunSummary, keys: Sequence[str], discarded: Collection[str]
) -> Flow[deque[_Job]]:
    """Whole rounds come first, so that a run that is stopped leaves as many as it can."""
    runs = [RunKey(summary.agent, number) for number in range(1, summary.rounds + 1)]
    statuses = {run: workspace.store.reviews.statuses(run) for run in runs}
    wanted = [
        (run, key)
        for run in runs
        for key in keys
        if key in discarded or statuses[run].get(key) != "ok"
    ]
    summary.kept = len(runs) * len(keys) - len(wanted)
    codes: dict[str, PrCode | None] = dict.fromkeys(key for _, key in wanted)
    for done, key in enumerate(codes):
        yield Progress("Finding the code", done, len(codes))
        codes[key] = open_code(workspace, workspace.find_pr(key))
    summary.without_code = [key for key, code in codes.items() if code is None]
    if len(summary.without_code) == len(keys):
        raise no_code_error(keys)
    return deque(_Job(run, code) for run, key in wanted if (code := codes[key]))


def _work(
    spec: AgentSpec,
    reviewer: Reviewer,
    queue: deque[_Job],
    jobs: int,
    retries: int,
    ended: Callable[[_Job, AttemptResult, bool], str],
) -> Flow[None]:
    """`ended` hears of each attempt, and whether it is its job's last. It may give a notice."""
    # One model in this process answers one question at a time, and the same way each time.
    jobs, retries = (1, 0) if spec.model else (jobs, retries)
    task, done, total = f"Running {spec.address}", 0, len(queue)
    running: dict[Future[AttemptResult], _Job] = {}
    stop = threading.Event()

    def attempt(job: _Job) -> AttemptResult:
        # A copy, so that the diffs and files that it loads go when the attempt is over.
        code = PrCode(job.code.mirror, job.code.pr, job.code.merge_base)
        try:
            return reviewer.review(code, job.attempt, stop)
        except RbtuiError as error:  # such as a damaged mirror: the other PRs can go on
            return AttemptResult("crashed", error=f"rbtui could not start it. {error}")

    for notice in reviewer.notices():
        yield Progress("", notice=notice)
    with ThreadPoolExecutor(jobs) as pool:
        try:
            while queue or running:
                while queue and len(running) < jobs:
                    job = queue.popleft()
                    running[pool.submit(attempt, job)] = job
                for future in wait(running, _HEARTBEAT_SECONDS, FIRST_COMPLETED).done:
                    job, outcome = running.pop(future), future.result()
                    # A second try at a time limit would only cost the limit again.
                    again = outcome.status in ("crashed", "unparsable") and job.attempt <= retries
                    if again:
                        queue.appendleft(job._replace(attempt=job.attempt + 1))
                    done += not again
                    if notice := ended(job, outcome, not again):
                        yield Progress("", notice=notice)
                yield Progress(task, done, total)
        finally:
            stop.set()


def _failure_notice(review: Review, so_far: Sequence[Review]) -> str:
    error = review.details["error"]
    repeated = len(so_far) > 1 and so_far[-2].details["error"] == error
    agent, number = review.run
    what = f"{agent} on {review.pr_key}, round {number}: {FAILURES[review.status]}"
    return f"{what}, likewise." if repeated else f"{what}. {error}"


def _record(
    workspace: Workspace,
    spec: AgentSpec,
    reviewer: Reviewer,
    job: _Job,
    outcome: AttemptResult,
    final: bool,
) -> Review:
    """An attempt and the review that it settles are stored together or not at all."""
    key = job.code.pr.key
    details = {
        "sandbox": reviewer.sandbox,
        "blind": reviewer.blind,
        "configuration": dict(spec.configuration),
        "definition": spec.fingerprint,
        PARTS: reviewer.version.parts,
        **outcome.details,
        **({"error": outcome.error} if outcome.status != "ok" else {}),
    }
    review = Review(
        job.run,
        key,
        outcome.findings,
        outcome.status,
        outcome.duration_ms,
        outcome.usage,
        details,
        outcome.outside,
    )
    attempt = Attempt(
        *job.run,
        key,
        job.attempt,
        outcome.status,
        outcome.exit_code,
        outcome.duration_ms,
        outcome.error,
        usage=outcome.usage,
        log=outcome.log,
        output=outcome.output,
    )
    with workspace.store.transaction():
        AgentStore(workspace.store).add_attempt(attempt)
        return workspace.store.reviews.save(review) if final else review
