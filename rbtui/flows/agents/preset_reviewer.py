"""A preset: its scanner is given the changed files by name, in a folder with no history."""

import threading
from collections.abc import Collection, Sequence
from dataclasses import replace

from rbtui.agents.launch import STDOUT, Execution
from rbtui.agents.presets import RUFF_JSON, SYNTAX_ERROR, Targets, takes_ruff_json, unread_files
from rbtui.core.details import SuggestedFix, suggested_fixes, with_fixes
from rbtui.core.errors import RbtuiError
from rbtui.core.prs.alarms import CodeChange
from rbtui.core.records import Finding, PullRequest
from rbtui.core.text import counted
from rbtui.flows.agents.base_scans import BaseScan
from rbtui.flows.agents.command_reviewer import CommandReviewer
from rbtui.flows.agents.outcome import AttemptResult, baseline_of, outcome_of
from rbtui.flows.agents.summary import NOTHING_TO_SCAN, UNREAD_FILES
from rbtui.flows.prs.code import PrCode
from rbtui.flows.prs.placement.baseline import Baseline, alarm_of
from rbtui.formats.common.items import Reading
from rbtui.formats.detect import read_findings
from rbtui.repos.checkout import export_files


class PresetReviewer(CommandReviewer):
    only: Collection[str] | None = None  # of the changed files, those to scan

    def review(self, code: PrCode, attempt: int, stop: threading.Event) -> AttemptResult:
        spec, base = self._launcher.spec, code.merge_base
        targets = Targets.of(spec, code.diff())
        if self.only is not None:
            targets = targets.limited_to(self.only)
        if not targets.arguments:
            log = f"The change has no file that {spec.preset} reads, so it was not started.\n"
            return AttemptResult("ok", duration_ms=0, log=log, details={NOTHING_TO_SCAN: True})

        def scan(pr: PullRequest, arguments: tuple[str, ...]) -> Execution:
            with self._task(pr, attempt) as task:
                export_files(code.mirror, pr.head, task.checkout)
                return self._start(replace(task, targets=arguments), b"", stop)

        def scan_base() -> BaseScan:
            if not targets.base_arguments:
                return BaseScan(Baseline.of(Reading(STDOUT)))
            execution = scan(self._base_of(code), targets.base_arguments)
            return BaseScan(baseline_of(spec, execution, base), _unread(execution))

        unread_before: set[str] = set()

        def baseline() -> Baseline:
            scanned = self._base_scans.get(base, targets.base_arguments, scan_base)
            unread_before.update(scanned.unread)
            return scanned.baseline

        execution = scan(code.pr, targets.arguments)
        outcome = outcome_of(spec, execution, code, baseline)
        if outcome.status != "ok":
            return outcome
        outcome = _without_old_alarms(outcome, code, unread_before)
        if takes_ruff_json(spec) and any(suggested_fixes(f.details) for f in outcome.findings):
            outcome = _with_cautions(outcome, scan(code.pr, (RUFF_JSON, *targets.arguments)))
        return _with_unread(outcome, sorted({*_unread(execution)} & {*targets.files}))


def _unread(execution: Execution) -> list[str]:
    return unread_files(execution.outputs.get(STDOUT) or b"", execution.stderr, execution.root)


def _with_cautions(outcome: AttemptResult, as_json: Execution) -> AttemptResult:
    """Ruff's SARIF has its rules' help, and its JSON the safety of each fix.

    A fix that the JSON does not speak of keeps the warning that its safety is unknown.
    """
    try:
        reading = read_findings(as_json.outputs.get(STDOUT) or b"", STDOUT)
    except RbtuiError:
        return outcome

    def key(finding: Finding, fix: SuggestedFix) -> object:
        path = (finding.file or "").replace("\\", "/").removeprefix(root)
        return path, finding.rule, frozenset(edit[1:6] for edit in fix.replacements)

    root = as_json.root.replace("\\", "/") + "/"
    cautions = {
        key(item.finding, fix): fix.caution
        for item in reading.items
        for fix in suggested_fixes(item.finding.details)
    }

    def told(finding: Finding) -> Finding:
        fixes = (
            fix._replace(caution=cautions.get(key(finding, fix), fix.caution))
            for fix in suggested_fixes(finding.details)
        )
        return replace(finding, details=with_fixes(finding.details, fixes))

    return replace(outcome, findings=tuple(map(told, outcome.findings)))


def _without_old_alarms(
    outcome: AttemptResult, code: PrCode, unread_before: Collection[str]
) -> AttemptResult:
    """An alarm on old code is not new just because its file did not parse on the base."""
    files = {file.path for file in code.diff() if file.old_path in unread_before}
    change = CodeChange(code.diff())
    kept: list[Finding] = []
    old: list[Finding] = []
    for one in outcome.findings:
        (old if one.file in files and not change.wrote(alarm_of(one)) else kept).append(one)
    if not old:
        return outcome
    note = f"Of those kept, {len(old):,} count as old: their files did not parse on the base.\n"
    return replace(
        outcome, findings=tuple(kept), outside=(*outcome.outside, *old), log=outcome.log + note
    )


def _with_unread(outcome: AttemptResult, files: Sequence[str]) -> AttemptResult:
    """The review stands, since the scanner would miss the same in use, and says what it lacks.

    Code in an old syntax draws an error on line after line, so each file keeps only its first.
    """
    if not files:
        return outcome
    errors = [one for one in outcome.findings if one.rule == SYNTAX_ERROR]
    first = {one.file: one for one in reversed(errors)}
    kept = [one for one in outcome.findings if one.rule != SYNTAX_ERROR or one is first[one.file]]
    said = f"It could not parse {counted(len(files), 'changed file')}: {', '.join(files)}."
    further = len(outcome.findings) - len(kept)
    left_out = f" Left out: {counted(further, 'further syntax error')}." if further else ""
    return replace(
        outcome,
        findings=tuple(kept),
        error=said,
        log=f"{outcome.log}{said}{left_out}\n",
        details={**outcome.details, UNREAD_FILES: list(files)},
    )
