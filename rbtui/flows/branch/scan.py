"""Opening findings over the current branch, with no benchmark."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import BinaryIO

from rbtui.core.errors import RbtuiError
from rbtui.core.limits import check_findings_per_pr
from rbtui.core.progress import Flow
from rbtui.core.prs.names import UNCOMMITTED
from rbtui.core.prs.scan_marks import INPUT
from rbtui.core.records import (
    SCAN_CONFIGURATION,
    Finding,
    PullRequest,
    Review,
    RunKey,
    digest,
    identify,
)
from rbtui.core.text import counted
from rbtui.flows.agents.summary import UNREAD_FILES
from rbtui.flows.branch.kept import KEPT_FORMATS
from rbtui.flows.branch.scan_changes import EarlierScan, ScanChanges, changes_of, reopen
from rbtui.flows.branch.scan_inputs import (
    PIPE,
    InputResult,
    ReadReport,
    find_reviewer,
    place_report,
    read_reports,
    run_reviewer,
)
from rbtui.flows.branch.scan_record import ScanRecord, latest_key, record_of, remember
from rbtui.flows.imports.reviews import wording
from rbtui.flows.prs.carry import Carried, carry_verdicts, scan_key
from rbtui.flows.prs.code import measured, mirror_of, require_code
from rbtui.flows.prs.placement.baseline import check_baselines, read_baselines
from rbtui.flows.prs.placement.receipt import Receipt
from rbtui.flows.prs.repositories import identify_repository
from rbtui.flows.triage.standing_rules import ruled_sentence
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.items import ReadOptions
from rbtui.repos.branch.working_tree import WorkingTree
from rbtui.repos.sources import folder_source


@dataclass(frozen=True, slots=True)
class Scan:
    pr: PullRequest
    checkout: Path
    receipt: Receipt
    carried: Carried
    ruled: str  # what standing rules decided
    changes: ScanChanges | None  # None for a branch's first scan
    unchanged: bool  # the same code and findings as in the scan before
    notes: Sequence[str]  # about the inputs that said nothing of the present code
    failures: Sequence[str]

    def lines(self) -> list[str]:
        files = counted(self.pr.files_changed or 0, "file")
        lines = [f"{self.pr.title}: {files} changed since {self.pr.base[:8]}."]
        lines += [*self.receipt.lines(), *self.receipt.outside_lines(), *self.notes]
        lines += [*self.failures, *self.news()]
        if self.changes and self.changes.gone and not self.unchanged:
            lines.append("`rbtui pr gone` lists those that are gone.")
        if self.receipt.outside and not self.receipt.kept:
            lines.append("Add --keep-all to triage those too, or pick a --base.")
        return lines

    def news(self) -> list[str]:
        since = self.changes.sentence if self.changes else ""
        if self.changes and self.unchanged:
            since = f"Nothing has changed since the last scan. {self.changes.reopened_sentence}"
        return list(filter(None, [since.strip(), self.carried.sentence, self.ruled]))


def open_branch(
    workspace: Workspace,
    folder: Path,
    files: Sequence[Path],
    piped: BinaryIO | None = None,
    *,
    reviewers: Sequence[str] = (),
    base: str | None = None,
    keep_all: bool = False,
    root: str = "",
    baselines: Sequence[Path] = (),
    options: ReadOptions | None = None,
    sandboxed: bool = True,
    after: PullRequest | None = None,
) -> Flow[Scan]:
    """Store findings on the checkout around `folder`, as it is now, and carry earlier verdicts.

    Relative paths in the findings start from `root`, or else from `folder`. `after` is the scan
    that this one repeats.
    """
    tree, options = WorkingTree(folder), options or ReadOptions()
    fork = tree.base(base)
    specs = {name: find_reviewer(workspace, name, keep_all) for name in reviewers}
    # Read first: a reviewer at the other end of a pipe may still be changing the files.
    reports = yield from read_reports(workspace, files, piped, baselines, options)
    if not (reports or specs):
        raise RbtuiError("There are no files to read.", "Name a reviewer's output.")
    on_base = read_baselines(baselines, options)
    source = folder_source(tree.repository)
    nwo, repo = identify_repository(workspace, source, tree.repository, tree.head)
    mirror = mirror_of(workspace, nwo)
    # A hand-off would be reviewed, and would give the answers away in a set made from triage.
    handed_off = [at / one.file_name for at in (folder, tree.root) for one in KEPT_FORMATS.values()]
    left_out = [*files, *baselines, *handed_off, workspace.home]
    fork, head = yield from tree.snapshot(mirror, fork, left_out)
    title = (tree.branch or "Detached HEAD") + (UNCOMMITTED if head != tree.head else "")
    pr = PullRequest(scan_key(nwo, "", head), repo, nwo, 0, fork, head, title, kind="scan")
    code = require_code(workspace, pr)
    if reports:
        check_baselines(on_base, [report.reading for report in reports], [pr])

    record = ScanRecord(
        *(str(folder.absolute()), _absolute(files), list(specs), base, keep_all, root),
        *(_absolute(baselines), asdict(options)),
        signatures={report.input: report.signature for report in reports},
        target=list(tree.published_target(base) or ()),
    )
    before = after or workspace.store.prs.get(latest_key(workspace, tree.root, tree.branch) or "")
    earlier = EarlierScan(workspace, before, code) if before and before.nwo == nwo else None
    if not root and (here := folder.resolve()) != tree.root and here.is_relative_to(tree.root):
        root = here.relative_to(tree.root).as_posix()
    results, notes = [], []
    for report in reports:
        if earlier and _is_outdated(report, record, earlier):
            results.append(InputResult(report.input, [], earlier.keep(report.input)))
            notes.append(
                f"{Path(report.reading.name).name} is older than the code, so its findings were "
                "only moved to their new lines. Run its reviewer again to check them."
            )
        else:
            results.append(place_report(report, on_base, code, tree.root, keep_all, root))
    if after and earlier and (kept := earlier.keep(PIPE)):
        results.append(InputResult(PIPE, [], kept))
        notes.append("The findings that were piped in were only moved to their new lines.")
    for name, spec in specs.items():
        result = yield from run_reviewer(
            workspace, name, spec, code, tree.root, sandboxed, earlier, reuse=after is not None
        )
        results.append(result)
        if not (result.failure or result.unread):
            record.fingerprints[name] = spec.fingerprint
    _note_results(record, results, earlier)
    if len(record.failures) == len(results):
        raise RbtuiError("\n".join(record.failures.values()), "Nothing was stored.")

    pr = measured(replace(pr, key=_key(pr, results)), code)
    reviews = _reviews(pr, results, record)
    check_findings_per_pr(sum(len(review.findings) for review in reviews), title)
    unchanged = bool(earlier and earlier.pr.key == pr.key)
    if earlier:
        heard = [tool for one in results if not one.failure for tool in record.tools[one.input]]
        reviews, record.gone = earlier.compare(reviews, heard)
        record.previous = earlier.pr.key
        if unchanged:  # then what differed from the scan before that still does
            same = earlier.record
            record.previous, record.gone = (same.previous, same.gone) if same else (None, [])
    _store(workspace, pr, reviews, earlier)
    record.verdicts_seen = workspace.store.decisions.last_number()
    start = earlier.as_source() if earlier else None
    carried = yield from carry_verdicts(workspace, pr, before=start)
    # Last, so that a scan which is stopped halfway never passes for the latest.
    remember(workspace, pr.key, record, tree.root, tree.branch)
    receipt = Receipt()
    for result in results:
        receipt.add(result.receipt)
    changes = changes_of(workspace, pr.key) if earlier else None
    failures = list(record.failures.values())
    ruled = ruled_sentence(workspace, pr)
    return Scan(pr, tree.root, receipt, carried, ruled, changes, unchanged, notes, failures)


def rescan(workspace: Workspace, pr: PullRequest) -> Flow[Scan]:
    """Run a scan's reviewers and read its files again. Raises at once if there are none."""
    record = record_of(workspace, pr.key)
    # A shell's `<(…)` is a pipe too.
    files = [Path(file) for file in record.files if not file.startswith("/dev/")] if record else []
    if not record or not (files or record.reviewers):
        raise RbtuiError(
            "These findings came from no reviewer or file that can be read again.",
            "Quit and repeat the command, or start with `rbtui triage --run NAME`.",
        )
    return open_branch(
        workspace,
        Path(record.folder),
        files,
        reviewers=record.reviewers,
        base=record.base,
        keep_all=record.keep_all,
        root=record.root,
        baselines=list(map(Path, record.baselines)),
        options=ReadOptions(**record.options),
        after=pr,
    )


def latest_scan(
    workspace: Workspace, folder: Path, instead: str = "name a PR with --pr"
) -> PullRequest:
    """What was last opened for triage in the checkout around `folder`."""
    here = folder.resolve()
    for place in (here, *here.parents):
        if key := latest_key(workspace, place):
            return workspace.find_pr(key)
        if (place / ".git").exists():  # a scan further up is another repository's
            break
    raise RbtuiError(
        f"Nothing has been triaged in {here}.",
        f"Run `rbtui triage FILE` here first, or {instead}.",
    )


def _absolute(paths: Sequence[Path]) -> list[str]:
    return [str(path.absolute()) for path in paths]


def _is_outdated(report: ReadReport, record: ScanRecord, earlier: EarlierScan) -> bool:
    """Read again, a report on code that has since been edited would flag the wrong lines."""
    before = earlier.record
    return bool(
        before
        and report.signature
        and before.signatures.get(report.input) == report.signature
        and before.reads_like(record)
        and earlier.outdates(report.input)
    )


def _note_results(
    record: ScanRecord, results: Sequence[InputResult], earlier: EarlierScan | None
) -> None:
    """An input that found nothing may not say whose it is, so it keeps the tools that it had."""
    before = earlier.record.tools if earlier and earlier.record else {}
    for result in results:
        named = [*result.tools, *(tool for tool, _ in (*result.findings, *result.outside))]
        if result.input != PIPE or not named:
            named += before.get(result.input, ())
        if not named and result.input in record.reviewers:
            named = [result.input.partition(":")[0].partition("@")[0]]
        record.tools[result.input] = list(dict.fromkeys(named))
        if result.failure:
            record.failures[result.input] = result.failure


def _key(pr: PullRequest, results: Sequence[InputResult]) -> str:
    said: dict[str, list[object]] = {}
    for result in results:
        if result.failure:
            said[result.input] = []
        for tool, finding in result.findings:
            said.setdefault(tool + SCAN_CONFIGURATION, []).append((*wording(finding), finding.rule))
    return scan_key(pr.nwo, digest(pr.base, said), pr.head)


def _reviews(pr: PullRequest, results: Sequence[InputResult], record: ScanRecord) -> list[Review]:
    """One for each tool. One that failed, and left nothing from before, is no empty review."""
    findings: dict[str, list[Finding]] = {}
    outside: dict[str, list[Finding]] = {}
    details: dict[str, dict[str, object]] = defaultdict(dict)
    for result in results:
        for tool in record.tools[result.input]:
            findings.setdefault(tool, [])
            outside.setdefault(tool, [])
            details[tool] |= {"error": result.failure} if result.failure else {}
            details[tool] |= {UNREAD_FILES: list(result.unread)} if result.unread else {}
        for named, by_tool in ((result.findings, findings), (result.outside, outside)):
            for tool, one in named:
                known = one.source.get(INPUT) == result.input
                source = {**one.source, INPUT: result.input}
                by_tool[tool].append(one if known else replace(one, source=source))
    return [
        Review(
            run := RunKey(tool + SCAN_CONFIGURATION),
            pr.key,
            tuple(identify(run.owner, pr.key, own)),
            "crashed" if "error" in details[tool] and not own else "ok",
            details=details[tool],
            outside=tuple(outside[tool]),
        )
        for tool, own in findings.items()
    ]


def _store(
    workspace: Workspace, pr: PullRequest, reviews: list[Review], earlier: EarlierScan | None
) -> None:
    store = workspace.store
    with store.transaction():
        store.prs.save(pr)
        # A scan's key rests on what it kept, so an earlier one may have left other alarms outside.
        agents = {review.run.agent for review in reviews}
        others = [a for a in store.reviews.agents_of([pr.key]) if SCAN_CONFIGURATION in a]
        emptied = [Review(RunKey(agent), pr.key) for agent in others if agent not in agents]
        for review in (*reopen(workspace, pr.key, reviews), *emptied):
            store.reviews.save(review)
        if earlier:
            earlier.keep_fixed(pr.key)
