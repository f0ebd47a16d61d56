"""Where a scan's findings come from: reviewers that rbtui runs, files and a pipe."""

import zlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

from rbtui.agents.presets import PRESETS, for_own_checkout, preset_spec
from rbtui.agents.spec import AgentSpec
from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding, digest
from rbtui.core.text import counted, one_line, one_of
from rbtui.flows.agents.run import FAILURES, review_once, runnable_spec
from rbtui.flows.agents.summary import UNREAD_FILES
from rbtui.flows.branch.scan_changes import EarlierScan
from rbtui.flows.fixing.checkout import noting_checkout
from rbtui.flows.imports.extraction import ReviewReader
from rbtui.flows.prs.code import PrCode
from rbtui.flows.prs.placement.baseline import Baseline
from rbtui.flows.prs.placement.findings import place_findings
from rbtui.flows.prs.placement.receipt import Receipt
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.items import ParsedFinding, Reading, ReadOptions
from rbtui.formats.common.reading import list_files, read_file, read_stream
from rbtui.store.agents import AgentStore

PIPE = "stdin"
_LOG_LINES = 6


@dataclass(slots=True)
class InputResult:
    """What one input gave. Each finding comes with the name of its tool."""

    input: str
    tools: list[str]  # those that it speaks for, even if they found nothing
    findings: list[tuple[str, Finding]] = field(default_factory=list)
    outside: list[tuple[str, Finding]] = field(default_factory=list)
    receipt: Receipt = field(default_factory=Receipt)
    failure: str = ""
    unread: Sequence[str] = ()  # the files that it could not parse


class ReadReport(NamedTuple):
    input: str
    reading: Reading
    path: Path | None = None
    signature: str = ""  # changes whenever the file is written


def read_reports(
    workspace: Workspace,
    files: Sequence[Path],
    piped: BinaryIO | None,
    baselines: Sequence[Path],
    options: ReadOptions,
) -> Flow[list[ReadReport]]:
    paths = [path for file in files for path in (list_files(file) if file.is_dir() else [file])]
    paths = [path for path in paths if path.resolve() not in map(Path.resolve, baselines)]
    reports = []
    with ReviewReader(workspace, options) as reader:
        if piped:
            reading = yield from reader.read(read_stream(piped, PIPE), PIPE)
            reports.append(ReadReport(PIPE, reading))
        for done, path in enumerate(dict.fromkeys(paths)):
            yield Progress("Reading findings", done, len(paths))
            data = read_file(path)
            reading = yield from reader.read(data, str(path))
            signature = f"{path.stat().st_mtime_ns} {zlib.crc32(data)}" if path.is_file() else ""
            reports.append(ReadReport(digest(str(path.absolute()))[:8], reading, path, signature))
    for report in reports:
        report.reading.check_success()
    return reports


def place_report(
    report: ReadReport,
    baselines: Sequence[Baseline],
    code: PrCode,
    checkout: Path,
    keep_all: bool,
    root: str,
) -> InputResult:
    reading = report.reading
    baselines = [one._replace(root=one.root or str(checkout)) for one in baselines]
    reading.items = [replace(item, root=item.root or str(checkout)) for item in reading.items]
    placed = place_findings(
        reading, code.pr, code, keep_all=keep_all, root=root, baselines=baselines
    )

    def named(items: Iterable[ParsedFinding]) -> list[tuple[str, Finding]]:
        stem = Path(reading.name).stem
        return [_named(one.author or one.finding.producer or stem, one.finding) for one in items]

    tools = list(map(_tool_name, reading.tools))
    findings = _in_checkout(named(placed.items), checkout, report.path)
    return InputResult(report.input, tools, findings, named(placed.outside), placed.receipt)


def find_reviewer(workspace: Workspace, name: str, keep_all: bool) -> AgentSpec:
    """A registered reviewer, or else a preset, with its rules after a colon."""
    registered = AgentStore(workspace.store).all()
    preset, _, rules = name.partition(":")
    if any(name in (address, address.partition("@")[0]) for address in registered):
        spec = runnable_spec(workspace, name)
    elif preset in PRESETS:
        try:
            spec = preset_spec(preset, preset, rules or None)
        except RbtuiError as error:
            remedy = error.remedy.replace("--rules with", f"--run {preset}:PATH with")
            raise RbtuiError(error.cause, remedy) from None
    else:
        raise RbtuiError(
            f"{name!r} is neither a registered reviewer nor a preset.",
            f"Name {one_of(dict.fromkeys([*registered, *PRESETS]))}, each with a --run of its "
            "own, or register it with `rbtui agent add`.",
        )
    return for_own_checkout(replace(spec, keep_all=spec.keep_all or keep_all))


def run_reviewer(
    workspace: Workspace,
    name: str,
    spec: AgentSpec,
    code: PrCode,
    checkout: Path,
    sandboxed: bool,
    earlier: EarlierScan | None,
    reuse: bool,
) -> Flow[InputResult]:
    """What it said before stays wherever it fails. With `reuse`, it also stands for the files that
    a preset need not read again."""
    only = earlier.files_to_scan_again(name, spec) if earlier and reuse else None
    result = yield from _run(workspace, name, spec, code, checkout, sandboxed, only)
    if earlier and result.failure:
        result.findings = earlier.keep(name)
    elif earlier:
        result.findings += earlier.keep(name, result.unread) if result.unread else []
        if only is not None:
            findings, outside = earlier.reuse(name, only)
            result.findings += findings
            result.outside += outside
            result.receipt.kept += len(findings)
            result.receipt.outside += len(outside)
    if spec.preset:  # in one order, however many of the files were read again
        result.findings.sort(key=lambda named: named[1].file or "")
    return result


def _run(
    workspace: Workspace,
    name: str,
    spec: AgentSpec,
    code: PrCode,
    checkout: Path,
    sandboxed: bool,
    only: Collection[str] | None,
) -> Flow[InputResult]:
    try:
        outcome = yield from review_once(workspace, spec, code, sandboxed, only)
    except RbtuiError as error:
        return InputResult(name, [], failure=f"{name} did not start. {error}")
    if outcome.status != "ok":
        said = outcome.log.partition("[stderr]\n")[2].splitlines()[-_LOG_LINES:]
        unsaid = [one_line(line) for line in said if one_line(line, 200) not in outcome.error]
        lines = [f"{name} {FAILURES[outcome.status]}. {outcome.error}", *unsaid]
        return InputResult(name, [], failure="\n  ".join(lines))
    findings, outside = (
        [_named(finding.producer or spec.name, finding) for finding in own]
        for own in (outcome.findings, outcome.outside)
    )
    # A preset sets more aside after its findings are placed.
    receipt = replace(outcome.receipt or Receipt(), kept=len(findings), outside=len(outside))
    receipt.ran_here = True
    if unread := outcome.details.get(UNREAD_FILES, ()):
        files = counted(len(unread), "changed file")
        receipt.notes.append(f"Warning: {name} could not parse {files}: {', '.join(unread)}.")
    findings = _in_checkout(findings, checkout, None)
    return InputResult(name, [], findings, outside, receipt, unread=unread)


def _in_checkout(
    named: list[tuple[str, Finding]], checkout: Path, report: Path | None
) -> list[tuple[str, Finding]]:
    noted = noting_checkout((finding for _, finding in named), checkout, report)
    return [(tool, finding) for (tool, _), finding in zip(named, noted, strict=True)]


def _named(tool: str, finding: Finding) -> tuple[str, Finding]:
    name = _tool_name(tool)
    return name, replace(finding, producer=finding.producer or name)


def _tool_name(text: str) -> str:
    return "".join(c for c in text if c.isprintable() and c != "@").strip()[:40] or "reviewer"
