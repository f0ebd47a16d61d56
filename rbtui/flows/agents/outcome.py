"""Deciding what an attempt came to. Neither an exit code nor an output is trusted alone."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rbtui.agents.contract import INPUTS, OUT, REPO, WORK
from rbtui.agents.launch import RB_OUT, STDOUT, Execution
from rbtui.agents.sandbox.choice import LANDLOCK, LANDLOCK_LACKS, NO_SANDBOX
from rbtui.agents.spec import AgentSpec
from rbtui.core.errors import RbtuiError
from rbtui.core.limits import MAX_FILE_BYTES, check_findings_per_pr
from rbtui.core.records import Finding, PullRequest, ReviewStatus
from rbtui.core.text import one_line
from rbtui.flows.prs.code import PrCode
from rbtui.flows.prs.placement.baseline import Baseline
from rbtui.flows.prs.placement.findings import place_findings
from rbtui.flows.prs.placement.receipt import Receipt
from rbtui.formats.common.items import ParsedFinding, Reading, ReadOptions
from rbtui.formats.common.reading import check_size
from rbtui.formats.detect import CODEX_TEXT, EMPTY_LIST, format_named, read_with_failures
from rbtui.formats.reviews import codex
from rbtui.formats.scanners import tool_text

# Most scanners exit with this when they find something. So does a Python program that crashes.
_FOUND_SOMETHING = 1
_TRACEBACK = "Traceback (most recent call last)"
_MISSES_A_FILE = re.compile("No module named|Cannot find module|No such file|: not found")
_DENIED = "Permission denied|EACCES|Address family not supported|EAFNOSUPPORT"
_REFUSED_BY_LANDLOCK = re.compile(f"{_DENIED}|[ '\"]{WORK}/({REPO}|{INPUTS}|{OUT})")
_MISSES_THE_NETWORK = re.compile(
    "Connection refused|ECONNREFUSED|Network is unreachable|name resolution|resolve host"
)
_SIGNS_OF_THE_SANDBOX = (_MISSES_A_FILE, _MISSES_THE_NETWORK, re.compile(_DENIED))
_SILENCE = "no output"


@dataclass(frozen=True, slots=True)
class AttemptResult:
    """One attempt's result. `output` is what the agent wrote, before it was read."""

    status: ReviewStatus
    findings: tuple[Finding, ...] = ()
    error: str = ""
    exit_code: int | None = None
    duration_ms: float | None = None
    usage: Mapping[str, float] = field(default_factory=dict, hash=False)
    log: str = ""
    output: bytes = b""
    details: Mapping[str, Any] = field(default_factory=dict, hash=False)
    outside: tuple[Finding, ...] = ()
    receipt: Receipt | None = field(default=None, compare=False)


class BaseScanError(RbtuiError):
    """Without the base's alarms, those that the change caused cannot be told from the rest."""

    def __init__(self, commit: str, complaint: str, log: str) -> None:
        super().__init__(
            f"The scan of the base, {commit[:8]}, failed. {complaint}",
            "It shows which alarms the change caused, so the scanner must work there too. "
            "`rbtui score --shared` leaves the PR out.",
        )
        self.log = log


def out_of_time(spec: AgentSpec) -> str:
    return f"It did not finish within {spec.timeout_seconds:g} s. Raise the limit with --timeout."


def baseline_of(spec: AgentSpec, execution: Execution, commit: str) -> Baseline:
    """What a scanner reported on the base."""
    _, reading = _read_first_usable(spec, execution)
    if execution.timed_out:
        raise BaseScanError(commit, out_of_time(spec), execution.log)
    complaint = _exit_complaint(spec, execution, reading)
    if complaint or isinstance(reading, RbtuiError):
        raise BaseScanError(commit, complaint or str(reading), execution.log)
    if reading.incomplete:
        raise BaseScanError(commit, " ".join(reading.notes[-3:]), execution.log)
    return Baseline.of(reading, execution.root)


def outcome_of(
    spec: AgentSpec,
    execution: Execution,
    code: PrCode,
    scan_base: Callable[[], Baseline] | None = None,
) -> AttemptResult:
    source, reading = _read_first_usable(spec, execution)
    ran = AttemptResult(
        "ok",
        exit_code=execution.exit_code,
        duration_ms=execution.duration_ms,
        usage=reading.usage if isinstance(reading, Reading) else {},
        log=execution.log,
        output=execution.outputs.get(source) or b"",
    )
    if execution.timed_out:
        return replace(ran, status="timed_out", exit_code=None, error=out_of_time(spec))
    if complaint := _exit_complaint(spec, execution, reading):
        return replace(ran, status="crashed", error=complaint)
    if isinstance(reading, RbtuiError):
        return replace(ran, status="unparsable", error=str(reading))
    try:
        _check_subject(reading, code.pr)
        placed = place_findings(
            reading,
            code.pr,
            code,
            keep_all=spec.keep_all,
            root=execution.root,
            scan_base=scan_base,
        )
        check_findings_per_pr(len(placed.findings), code.pr.key)
    except BaseScanError as error:
        log = f"{ran.log}[the scan of the base]\n{error.log}"
        return replace(ran, status="crashed", error=str(error), log=log)
    except RbtuiError as error:
        return replace(ran, status="unparsable", error=str(error))

    def signed(items: Sequence[ParsedFinding]) -> tuple[Finding, ...]:
        return tuple(replace(i.finding, producer=i.finding.producer or spec.name) for i in items)

    receipt = [*placed.receipt.lines(), *placed.receipt.outside_lines(code.pr.key)]
    return replace(
        ran,
        findings=signed(placed.items),
        outside=signed(placed.outside),
        log="\n".join([f"{ran.log}[receipt]", *receipt, ""]),
        details={"format": reading.format},
        receipt=placed.receipt,
    )


def _read_first_usable(spec: AgentSpec, execution: Execution) -> tuple[str, Reading | RbtuiError]:
    outputs = execution.outputs
    if RB_OUT in outputs:  # then its stdout is only a log, even when that file is bad
        outputs = {RB_OUT: outputs[RB_OUT]}
    failures = []
    for source, data in outputs.items():
        try:
            check_size(MAX_FILE_BYTES + 1 if data is None else len(data), source)
            if data and data.strip():
                known = CODEX_TEXT.key if codex.is_clean_answer(data, execution.stderr) else None
                reading = read_with_failures(data, source, ReadOptions(format=known))
                return source, _checked(spec, reading, execution)
        except RbtuiError as error:
            failures.append((source, error))
    if failures:
        return failures[0]
    if spec.allow_empty and outputs and execution.exit_code == 0:
        try:
            return STDOUT, _checked(spec, Reading(STDOUT, _SILENCE), execution)
        except RbtuiError as error:
            return STDOUT, error
    where = spec.output or f"{RB_OUT} or {STDOUT}"
    return STDOUT, RbtuiError(
        f"It wrote nothing to {where}, and silence is not a clean review.",
        "If it is a scanner that is silent on clean code, register it with --allow-empty.",
    )


def _checked(spec: AgentSpec, reading: Reading, execution: Execution) -> Reading:
    """Silence and `[]` say nothing of how it went, and a pipe or a wrapper hides the exit code."""
    log = execution.stderr
    if codex.is_log(log):
        codex.check_commands(log, reading)
    elif reading.format in (_SILENCE, EMPTY_LIST) and (
        tool_text.failure_in(log) or any(sign.search(log) for sign in _SIGNS_OF_THE_SANDBOX)
    ):
        raise RbtuiError(
            f"It found nothing, but its log shows an error: {_last_words(execution)}",
            _sandbox_hint(spec, execution).strip() or "Mend that, and run it again.",
        )
    reading.check_success()
    return reading


def _last_words(execution: Execution) -> str:
    return one_line(execution.stderr.rpartition("\n")[2], 200)


def _exit_complaint(spec: AgentSpec, execution: Execution, reading: Reading | RbtuiError) -> str:
    code = execution.exit_code
    if code == 0 or code in spec.ok_exit_codes:
        return ""
    found_something = (
        isinstance(reading, Reading)
        and not format_named(reading.format).agent_contract  # which asks for exit 0
        and bool(reading.items or reading.skipped)
        and _TRACEBACK not in execution.stderr
    )
    if found_something and code == _FOUND_SOMETHING:
        return ""
    ending = f"It was ended by signal {-code}." if code < 0 else f"It exited with code {code}."
    if found_something and code > 0:
        return f"{ending} If that only means that it found something, use --ok-exit {code}."
    return f"{ending} {_last_words(execution)}".strip() + _sandbox_hint(spec, execution)


def _sandbox_hint(spec: AgentSpec, execution: Execution) -> str:
    said = execution.stderr[-2000:] if execution.sandbox != NO_SANDBOX else ""
    if execution.sandbox == LANDLOCK and _REFUSED_BY_LANDLOCK.search(said):
        return (
            "\nLandlock lets it read only its own program: grant other files with --folder. If it "
            f"needs {LANDLOCK_LACKS}, make bubblewrap work, as `rbtui doctor` describes."
        )
    if _MISSES_A_FILE.search(said):
        return "\nThe sandbox shows only its own program: grant other files with --folder."
    if _MISSES_THE_NETWORK.search(said) and not (spec.network or spec.endpoint or spec.hosts):
        return "\nThe sandbox has no network: grant a server with --endpoint or --allow-host."
    return ""


def _check_subject(reading: Reading, pr: PullRequest) -> None:
    if not format_named(reading.format).agent_contract:
        return
    for hint in reading.covered:
        if (hint.number, hint.head) != (pr.number, pr.head):
            raise RbtuiError(
                f"Its findings are for PR {hint.number} at {hint.head or 'no head'}, "
                f"not PR {pr.number} at {pr.head}.",
                "Copy RB_PR_NUMBER and RB_HEAD into `pr`.",
            )
