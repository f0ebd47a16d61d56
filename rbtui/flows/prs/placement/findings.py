"""Putting what a reviewer wrote on a PR's files and lines, with a receipt for every finding."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from rbtui.core.records import Finding, PullRequest
from rbtui.flows.prs.code import PrCode
from rbtui.flows.prs.placement.baseline import Baseline
from rbtui.flows.prs.placement.limit import Limit, Located
from rbtui.flows.prs.placement.links import follow_links
from rbtui.flows.prs.placement.placer import SHA, Placer
from rbtui.flows.prs.placement.receipt import Receipt
from rbtui.flows.prs.placement.written import UNPLACED, Written
from rbtui.formats.common.items import ParsedFinding, Reading

NOT_IN_REVISION = "code not in the evaluated revision"
_GENERAL = "comments on the whole PR (--keep-all keeps them)"
_UNCUT = "Not limited to changed lines, so unranked, until `rbtui pr fetch` brings the code"


class Placed(NamedTuple):
    items: list[ParsedFinding]  # those kept, each with its finding in place
    receipt: Receipt
    outside: Sequence[ParsedFinding] = ()
    # The commits whose arrival would change it; the PR's head, even if unknown, for its code.
    lacking: frozenset[str] = frozenset()
    unlimited: bool = False  # a scanner's alarms are all kept, for lack of the code

    @property
    def findings(self) -> list[Finding]:
        return [item.finding for item in self.items]


def place_findings(
    reading: Reading,
    pr: PullRequest,
    code: PrCode | None,
    *,
    keep_all: bool = False,
    root: str = "",
    baselines: Sequence[Baseline] = (),
    scan_base: Callable[[], Baseline] | None = None,
    report: int | None = None,
) -> Placed:
    """Resolve paths, move lines to head, and limit a scanner's findings to the change.

    `root` is where the reviewer saw the repository if absolute, else the subfolder it ran in.
    `scan_base` stands for `baselines`, and is called only if the result depends on it.
    With `report`, a number for this file among a PR's, findings that lack code keep what
    `placement_again` needs.
    """
    receipt = Receipt.of(reading)
    if code:
        reading = follow_links(reading, code, receipt.notes)
    placer = Placer(reading, pr, code, root, receipt)
    located: list[Located] = []
    for item in reading.items:
        if item.general and not keep_all:
            receipt.skipped[_GENERAL] += 1
            continue
        if not item.author and any(one.covers(reading.format, item.finding) for one in baselines):
            item = replace(item, scanner=True)
        finding, files = placer.place(item)
        located.append(Located(item, placer.with_details(item, finding), files))

    alarms = {n: one for n, one in enumerate(located) if one.item.scanner and not keep_all}
    outside: set[int] = set()
    if code and any(one.item.scanner for one in located):
        limit = Limit(code, root, receipt.notes)
        outside = _outside(alarms, limit, reading.format, baselines, scan_base)
        located = [limit.at_change(one) if one.item.scanner else one for one in located]
    elif alarms:
        receipt.troubles[_UNCUT][pr.key] += len(alarms)
    lacking = _lacking(located, pr, code)
    placed = Placed(
        [], receipt, beyond := list[ParsedFinding](), lacking, bool(alarms) and code is None
    )
    for position, (item, finding, files) in enumerate(located):
        if lacking and report is not None:
            written = Written(report, position, reading.format, root, keep_all)
            finding = replace(finding, details=item.finding.details)  # to be placed only once
            finding = written.with_item(item).noted_in(finding)
        elif UNPLACED in finding.source:  # the file was exported from another workspace
            source = {name: fact for name, fact in finding.source.items() if name != UNPLACED}
            finding = replace(finding, source=source)
        if position in outside and not lacking:  # a whole repository's alarms are many
            finding = replace(finding, details={})
        (beyond if position in outside else placed.items).append(replace(item, finding=finding))
        receipt.unlocated += position not in outside and len(files) != 1
    receipt.kept, receipt.outside = len(placed.items), len(beyond)
    return placed


def _outside(
    alarms: dict[int, Located],
    limit: Limit,
    format_: str,
    baselines: Sequence[Baseline],
    scan_base: Callable[[], Baseline] | None,
) -> set[int]:
    """The positions of the alarms that are not the change's doing."""
    # Each scanner is held against its own baselines, by their indices.
    groups: dict[tuple[int, ...], dict[int, Located]] = defaultdict(dict)
    for position, one in alarms.items():
        own = (n for n, baseline in enumerate(baselines) if baseline.covers(format_, one.finding))
        groups[tuple(own)][position] = one
    outside: set[int] = set()
    for indices, group in groups.items():
        if indices or scan_base:
            given = [baselines[index] for index in indices]
            kept = limit.by_baseline(list(group.values()), given, scan_base)
        else:
            kept = list(map(limit.by_itself, group.values()))
        outside.update(position for position, stays in zip(group, kept, strict=True) if not stays)
    return outside


def _lacking(located: Sequence[Located], pr: PullRequest, code: PrCode | None) -> frozenset[str]:
    if code is None:
        return frozenset([pr.head] if located else [])
    commits = {
        commit
        for item, *_ in located
        if not item.old_side and not any(pr.head.startswith(one.commit) for one in item.anchors)
        for commit, *_ in item.anchors
    }
    return frozenset(one for one in commits if SHA.fullmatch(one) and not code.line_map(one))


def in_revision(finding: Finding, code: PrCode) -> bool:
    """Whether what a placed finding is about can be seen at the evaluated revision."""
    if "written_place" in finding.source:
        return False
    changed = (file.path for file in code.diff())
    return not finding.file or finding.file in changed or finding.file in code.paths()
