"""Putting what a reviewer wrote on a PR's files and lines, with a receipt for every finding."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

from rbtui.core.prs.diffs import FileDiff, split_lines
from rbtui.core.records import Finding, PullRequest
from rbtui.flows.prs.code import PrCode
from rbtui.flows.prs.placement.baseline import Baseline
from rbtui.flows.prs.placement.limit import Limit, Located
from rbtui.flows.prs.placement.paths import Tree, below, escapes, is_absolute, tidy
from rbtui.flows.prs.placement.written import UNPLACED, Written
from rbtui.formats.common.items import SUPPRESSED, ParsedFinding, Reading
from rbtui.formats.detect import format_named

_SHA = re.compile(r"[0-9a-f]{7,64}")
NOT_IN_REVISION = "code not in the evaluated revision"
_EXAMPLES = 3
_MOST_NOTES = 20
_GENERAL = "comments on the whole PR (--keep-all keeps them)"
# What can happen to a finding, each followed in the receipt by a count and examples.
_NO_FILE = "Not a file of the PR"
_ESCAPES = "Outside the repository"
_AMBIGUOUS = "Could be several files; say where the reviewer ran with --root"
_ABSOLUTE = "Absolute, until `rbtui pr fetch` brings the PR's code"
_CHANGED = "Kept without lines, which changed after the reviewer saw them"
_UNMAPPED = "Kept without lines, as their commit or the old side is not in the workspace"
_ASSUMED = "Lines taken as written, as their commit is not in the workspace"
_UNCUT = "Not limited to changed lines, so unranked, until `rbtui pr fetch` brings the code"


@dataclass(slots=True)
class Receipt:
    """`read` is the sum of kept, outside and skipped. Unlocated findings are among the kept."""

    kept: int = 0
    outside: int = 0
    unlocated: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    troubles: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, reading: Reading) -> "Receipt":
        """What is known of a file before its findings are placed."""
        return cls(skipped=Counter(reading.skipped), notes=list(reading.notes))

    @property
    def read(self) -> int:
        return self.kept + self.outside + self.skipped.total()

    @property
    def suppressed(self) -> int:
        return self.skipped[SUPPRESSED]

    def add(self, other: "Receipt") -> None:
        self.kept += other.kept
        self.outside += other.outside
        self.unlocated += other.unlocated
        self.skipped.update(other.skipped)
        self.notes += other.notes
        for trouble, examples in other.troubles.items():
            self.troubles[trouble].update(examples)

    def _others(self) -> dict[str, int]:
        return {why: count for why, count in self.skipped.items() if why != SUPPRESSED and count}

    def _remarks(self) -> list[str]:
        remarks = []
        for trouble, examples in self.troubles.items():
            some = ", ".join(
                [*list(examples)[:_EXAMPLES], *(["…"] if len(examples) > _EXAMPLES else [])]
            )
            remarks.append(f"{trouble} ({examples.total():,}): {some}")
        return remarks + list(dict.fromkeys(self.notes))

    def lines(self) -> list[str]:
        lines = [
            f"Read {self.read:,}, kept {self.kept:,}, suppressed {self.suppressed:,}, "
            f"outside the change {self.outside:,}, unlocated {self.unlocated:,}."
        ]
        if others := self._others():
            lines.append(f"Left out: {', '.join(f'{why} {n:,}' for why, n in others.items())}.")
        remarks = self._remarks()
        more = len(remarks) - _MOST_NOTES
        return lines + remarks[:_MOST_NOTES] + ([f"And {more:,} more notes."] if more > 0 else [])

    def outside_lines(self, pr_key: str = "") -> list[str]:
        command = f"rbtui pr outside {pr_key}".strip()
        return [f"`{command}` lists those outside the change."] if self.outside else []

    def as_json(self) -> dict[str, Any]:
        return {
            "read": self.read,
            "kept": self.kept,
            "suppressed": self.suppressed,
            "outside_change": self.outside,
            "unlocated": self.unlocated,
            "left_out": self._others(),
            "notes": self._remarks(),
        }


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
    placer = _Placer(reading, pr, code, root, receipt)
    located: list[Located] = []
    for item in reading.items:
        if item.general and not keep_all:
            receipt.skipped[_GENERAL] += 1
            continue
        if not item.author and any(one.covers(reading.format, item.finding) for one in baselines):
            item = replace(item, scanner=True)
        located.append(Located(item, *placer.place(item)))

    alarms = {n: one for n, one in enumerate(located) if one.item.scanner and not keep_all}
    outside: set[int] = set()
    if alarms and code:
        limit = Limit(code, root, receipt.notes)
        outside = _outside(alarms, limit, reading.format, baselines, scan_base)
    elif alarms:
        receipt.troubles[_UNCUT][pr.key] += len(alarms)
    lacking = _lacking(located, pr, code)
    placed = Placed(
        [], receipt, beyond := list[ParsedFinding](), lacking, bool(alarms) and code is None
    )
    for position, (item, finding, files) in enumerate(located):
        if lacking and report is not None:
            written = Written(report, position, reading.format, root, keep_all)
            finding = written.with_item(item).noted_in(finding)
        elif UNPLACED in finding.source:  # the file was exported from another workspace
            source = {name: fact for name, fact in finding.source.items() if name != UNPLACED}
            finding = replace(finding, source=source)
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
    return frozenset(one for one in commits if _SHA.fullmatch(one) and not code.line_map(one))


def in_revision(finding: Finding, code: PrCode) -> bool:
    """Whether what a placed finding is about can be seen at the evaluated revision."""
    if "written_place" in finding.source:
        return False
    changed = (file.path for file in code.diff())
    return not finding.file or finding.file in changed or finding.file in code.paths()


def _noted(finding: Finding, **facts: Any) -> Finding:
    return replace(finding, source={**finding.source, **facts})


def _at(finding: Finding, path: str | None, start: int | None, end: int | None) -> Finding:
    return replace(finding, file=path, start_line=start, end_line=end)


class _Placer:
    def __init__(
        self, reading: Reading, pr: PullRequest, code: PrCode | None, root: str, receipt: Receipt
    ) -> None:
        self._pr, self._code, self._root, self._receipt = pr, code, root, receipt
        self._exact_places = format_named(reading.format).exact_places
        self._changes = {file.path: file for file in code.diff()} if code else {}
        self._renamed = {
            file.old_path: file.path for file in self._changes.values() if file.old_path
        }
        self._tree = Tree(
            [*(code.paths() if code else ()), *self._renamed],
            (item.finding.file or "" for item in reading.items),
            pr.nwo.rpartition("/")[2],
        )
        self._resolve = cache(self._tree.resolve)
        self._line_numbers = cache(self._number_lines)

    def _trouble(self, trouble: str, example: str) -> None:
        self._receipt.troubles[trouble][example[:300]] += 1

    def place(self, item: ParsedFinding) -> tuple[Finding, list[str]]:
        """The finding in place, and the files that its path may mean."""
        finding, written = item.finding, item.finding.file
        if not written or not written.strip():
            return replace(finding, file=None), []
        if self._code is None:
            return self._place_blind(item, written)
        files = self._resolve(written, self._root, item.root)
        path = tidy(written)
        if self._exact_places and path == written and not is_absolute(path) and not self._root:
            files = [path] if path in self._tree else []
        if len(files) > 1:
            self._trouble(_AMBIGUOUS, f"{written} ({' or '.join(files[:_EXAMPLES])})")
            return _noted(_at(finding, None, None, None), written_place=finding.place), files
        if not files and (moved := self._mapped(item, path, self._code)):
            return moved, [moved.file or path]  # it was renamed after the reviewer saw it
        if files:
            return self._place_lines(item, files[0], self._code), files
        self._trouble(_ESCAPES if escapes(path) else _NO_FILE, written)
        if escapes(path) or is_absolute(path):
            return _noted(_at(finding, None, None, None), written_place=finding.place), []
        return replace(finding, file=path), []

    def _at_head(self, item: ParsedFinding, path: str) -> Finding | None:
        """The finding with its lines, if they need no mapping."""
        for commit, start, end in item.anchors:
            if self._pr.head.startswith(commit):
                return _at(item.finding, path, start, end)
        return None if item.anchors and self._pr.head else replace(item.finding, file=path)

    def _without_lines(self, item: ParsedFinding, path: str, trouble: str) -> Finding:
        self._trouble(trouble, item.finding.place)
        alignment = "code_changed" if trouble == _CHANGED else "unmapped"
        bare = _at(item.finding, path, None, None)
        return _noted(bare, written_place=item.finding.place, alignment=alignment)

    def _as_written(self, item: ParsedFinding, path: str) -> Finding:
        """For an unknown commit. A scan's is mostly the merge that CI made of this very head."""
        if not item.scanner:
            return self._without_lines(item, path, _UNMAPPED)
        self._trouble(_ASSUMED, item.anchors[0].commit[:8])
        return replace(item.finding, file=path)

    def _place_blind(self, item: ParsedFinding, written: str) -> tuple[Finding, list[str]]:
        path = tidy(written)
        path = below(path, tidy(self._root)) or below(path, tidy(item.root)) or path
        if escapes(path):
            self._trouble(_ESCAPES, written)
            return _noted(_at(item.finding, None, None, None), written_place=item.finding.place), []
        if is_absolute(path):
            self._trouble(_ABSOLUTE, written)
            return replace(item.finding, file=path.lstrip("/")), []
        if item.old_side and item.finding.start_line:
            return self._without_lines(item, path, _UNMAPPED), [path]
        return self._at_head(item, path) or self._as_written(item, path), [path]

    def _place_lines(self, item: ParsedFinding, path: str, code: PrCode) -> Finding:
        if path not in self._changes:
            path = self._renamed.get(path, path)
        if item.old_side:
            return self._from_old_side(item, path, code)
        if found := self._at_head(item, path) or self._mapped(item, path, code):
            return found
        if any(_SHA.fullmatch(commit) and code.line_map(commit) for commit, *_ in item.anchors):
            return self._without_lines(item, path, _CHANGED)
        return self._by_quote(item, path) or self._as_written(item, path)

    def _mapped(self, item: ParsedFinding, path: str, code: PrCode) -> Finding | None:
        for commit, start, end in () if item.old_side else item.anchors:
            # The path as written comes first: it is the file's name in that commit.
            for name in dict.fromkeys((tidy(item.finding.file or ""), path)):
                span = code.map_lines(commit, name, start, end) if _SHA.fullmatch(commit) else None
                if span and span.path in self._tree:
                    return _at(item.finding, *span)
        return None

    def _number_lines(self, path: str) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        text = self._code.new_text(path) if self._code else None
        for number, line in enumerate(split_lines(text or ""), 1):
            numbers[line.rstrip()].append(number)
        return numbers

    def _by_quote(self, item: ParsedFinding, path: str) -> Finding | None:
        """After a force push the commit is gone, and the line's text may still be there, once."""
        numbers = (
            self._line_numbers(path).get(item.quote.rstrip(), []) if item.quote.strip() else []
        )
        if len(numbers) != 1:
            return None
        _, start, end = item.anchors[0]
        return _at(item.finding, path, max(1, numbers[0] - (end - start)), numbers[0])

    def _from_old_side(self, item: ParsedFinding, path: str, code: PrCode) -> Finding:
        finding, change = item.finding, self._changes.get(path)
        start, end = finding.start_line, finding.end_line
        if not (start and end and change and change.new_path and change.old_path):
            return replace(finding, file=path)  # a deleted file has only its old lines
        finding = _noted(finding, old_lines=[start, end])
        if span := code.map_lines(code.merge_base, change.old_path, start, end):
            return _at(finding, *span)
        line = _line_in_place_of(change, start)
        return _at(finding, path, line, line)


def _line_in_place_of(change: FileDiff, old: int) -> int | None:
    """The line at head that replaced a removed one, else the nearest below it or above it."""
    for hunk in change.hunks:
        if hunk.old_start <= old < hunk.old_start + hunk.old_count:
            index = next(i for i, line in enumerate(hunk.lines) if line.old == old)
            nearby = (*hunk.lines[index:], *reversed(hunk.lines[:index]))
            return next((line.new for line in nearby if line.new), None)
    return None
