"""Opening findings over the current branch, with no benchmark."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, TypeAlias

from rbtui.core.errors import RbtuiError
from rbtui.core.limits import check_findings_per_pr
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding, PullRequest, Review, RunKey, digest
from rbtui.core.text import counted
from rbtui.flows.imports.extraction import ReviewReader
from rbtui.flows.imports.reviews import wording
from rbtui.flows.prs.carry import Carried, carry_verdicts, scan_key
from rbtui.flows.prs.code import PrCode, measured, mirror_of, require_code
from rbtui.flows.prs.placement.baseline import Baseline, check_baselines, read_baselines
from rbtui.flows.prs.placement.findings import place_findings
from rbtui.flows.prs.placement.receipt import Receipt
from rbtui.flows.prs.repositories import identify_repository
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.items import Reading, ReadOptions
from rbtui.formats.common.reading import list_files, read_file, read_stream
from rbtui.repos.branch.working_tree import WorkingTree
from rbtui.repos.sources import folder_source

_LATEST_SCANS = "latest_scans"  # a setting: for each checkout, by a hash of its path, a PR's key
_PIPE = "stdin"
_ByAgent: TypeAlias = dict[str, list[Finding]]


@dataclass(frozen=True, slots=True)
class Scan:
    pr: PullRequest
    checkout: Path
    receipt: Receipt
    carried: Carried

    def lines(self) -> list[str]:
        files = counted(self.pr.files_changed or 0, "file")
        lines = [f"{self.pr.title}: {files} changed since {self.pr.base[:8]}."]
        lines += [*self.receipt.lines(), *self.receipt.outside_lines(), self.carried.sentence]
        if self.receipt.outside and not self.receipt.kept:
            lines.append("Add --keep-all to triage those too, or pick a --base.")
        return list(filter(None, lines))


def open_branch(
    workspace: Workspace,
    folder: Path,
    files: Sequence[Path],
    piped: BinaryIO | None = None,
    *,
    base: str | None = None,
    keep_all: bool = False,
    root: str = "",
    baselines: Sequence[Path] = (),
    options: ReadOptions | None = None,
) -> Flow[Scan]:
    """Store findings on the checkout around `folder`, as it is now, and carry earlier verdicts.

    Relative paths in the findings start from `root`, or else from `folder`.
    """
    tree = WorkingTree(folder)
    fork = tree.base(base)
    # Read first: a reviewer at the other end of a pipe may still be changing the files.
    readings = yield from _read(workspace, files, piped, baselines, options or ReadOptions())
    earlier = read_baselines(baselines, options)
    source = folder_source(tree.repository)
    nwo, repo = identify_repository(workspace, source, tree.repository, tree.head)
    mirror = mirror_of(workspace, nwo)
    fork, head = yield from tree.snapshot(mirror, fork, [*files, *baselines, workspace.home])
    title = (tree.branch or "Detached HEAD") + (
        " with uncommitted changes" if head != tree.head else ""
    )
    pr = PullRequest(scan_key(nwo, "", head), repo, nwo, 0, fork, head, title, kind="scan")
    code = require_code(workspace, pr)

    if not root and (here := folder.resolve()) != tree.root and here.is_relative_to(tree.root):
        root = here.relative_to(tree.root).as_posix()
    check_baselines(earlier, readings, [pr])
    findings, outside, receipt = _place(readings, earlier, code, tree.root, keep_all, root)
    check_findings_per_pr(receipt.kept, title)
    said = {agent: [(*wording(f), f.rule) for f in own] for agent, own in findings.items()}
    pr = measured(replace(pr, key=scan_key(nwo, digest(fork, said), head)), code)
    _store(workspace, pr, findings, outside, tree.root)
    carried = yield from carry_verdicts(workspace, pr)
    return Scan(pr, tree.root, receipt, carried)


def latest_scan(
    workspace: Workspace, folder: Path, instead: str = "name a PR with --pr"
) -> PullRequest:
    """What was last opened for triage in the checkout around `folder`."""
    latest = workspace.store.settings.get(_LATEST_SCANS, {})
    here = folder.resolve()
    for place in (here, *here.parents):
        if key := latest.get(digest(str(place))):
            return workspace.find_pr(key)
    raise RbtuiError(
        f"Nothing has been triaged in {here}.",
        f"Run `rbtui triage FILE` here first, or {instead}.",
    )


def _read(
    workspace: Workspace,
    files: Sequence[Path],
    piped: BinaryIO | None,
    baselines: Sequence[Path],
    options: ReadOptions,
) -> Flow[list[Reading]]:
    paths = [path for file in files for path in (list_files(file) if file.is_dir() else [file])]
    paths = [path for path in paths if path.resolve() not in map(Path.resolve, baselines)]
    if not paths and not piped:
        raise RbtuiError("There are no files to read.", "Name a reviewer's output.")
    with ReviewReader(workspace, options) as reader:
        readings = [(yield from reader.read(read_stream(piped, _PIPE), _PIPE))] if piped else []
        for done, path in enumerate(dict.fromkeys(paths)):
            yield Progress("Reading findings", done, len(paths))
            readings.append((yield from reader.read(read_file(path), str(path))))
    for reading in readings:
        reading.check_success()
    return readings


def _place(
    readings: list[Reading],
    baselines: Sequence[Baseline],
    code: PrCode,
    checkout: Path,
    keep_all: bool,
    root: str,
) -> tuple[_ByAgent, _ByAgent, Receipt]:
    """What is kept, and what is outside. A configuration keeps agents apart from scored runs."""
    findings: _ByAgent = {}
    outside: _ByAgent = {}
    receipt = Receipt()
    baselines = [one._replace(root=one.root or str(checkout)) for one in baselines]
    for reading in readings:
        reading.items = [replace(item, root=item.root or str(checkout)) for item in reading.items]
        placed = place_findings(
            reading, code.pr, code, keep_all=keep_all, root=root, baselines=baselines
        )
        receipt.add(placed.receipt)
        for items, by_agent in ((placed.items, findings), (placed.outside, outside)):
            for item in items:
                reviewer = item.author or item.finding.producer or Path(reading.name).stem
                name = "".join(c for c in reviewer if c.isprintable() and c != "@").strip()[:40]
                finding = replace(item.finding, producer=item.finding.producer or name)
                by_agent.setdefault(f"{name or 'reviewer'}@triage", []).append(finding)
    return findings, outside, receipt


def _store(
    workspace: Workspace, pr: PullRequest, findings: _ByAgent, outside: _ByAgent, checkout: Path
) -> None:
    store = workspace.store
    with store.transaction():
        store.prs.save(pr)
        # A scan's key rests on what it kept, so an earlier one may have left other alarms outside.
        earlier = [review.run.agent for review in store.reviews.of_pr(pr.key)]
        for agent in dict.fromkeys([*findings, *outside, *(a for a in earlier if "@triage" in a)]):
            own, beyond = tuple(findings.get(agent, ())), tuple(outside.get(agent, ()))
            store.reviews.save(Review(RunKey(agent), pr.key, own, outside=beyond))
        latest = store.settings.get(_LATEST_SCANS, {})
        store.settings.set(_LATEST_SCANS, latest | {digest(str(checkout)): pr.key})
