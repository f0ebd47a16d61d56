"""Putting one finding on a PR's files and lines."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import cache
from typing import Any

from rbtui.core.details import Location, Replacement, finding_details, with_places
from rbtui.core.prs.diffs import FileDiff, split_lines
from rbtui.core.records import Finding, PullRequest
from rbtui.flows.prs.code import PrCode
from rbtui.flows.prs.placement.mentions import mentioned_in_diff, mentioned_place
from rbtui.flows.prs.placement.offsets import OffsetLines
from rbtui.flows.prs.placement.paths import Tree, below, escapes, is_absolute, tidy
from rbtui.flows.prs.placement.receipt import EXAMPLES, Receipt
from rbtui.formats.comments.body import PATH_HASH
from rbtui.formats.comments.bot_markup import fixes_in_blocks
from rbtui.formats.common.items import EXTRACTED_BY, ParsedFinding, Reading, anchors_at
from rbtui.formats.detect import format_named

SHA = re.compile(r"[0-9a-f]{7,64}")
# What can happen to a finding, each followed in the receipt by a count and examples.
_NO_FILE = "Not a file of the PR"
_ESCAPES = "Outside the repository"
_AMBIGUOUS = "Could be several files; say where the reviewer ran with --root"
_ABSOLUTE = "Absolute, until `rbtui pr fetch` brings the PR's code"
_HASHED = "Placed only by a link, until `rbtui pr fetch` brings the PR's code"
_CHANGED = "Kept without lines, which changed after the reviewer saw them"
_UNMAPPED = "Kept without lines, as their commit or the old side is not in the workspace"
_ASSUMED = "Lines taken as written, as their commit is not in the workspace"


def _noted(finding: Finding, **facts: Any) -> Finding:
    return replace(finding, source={**finding.source, **facts})


def _at(finding: Finding, path: str | None, start: int | None, end: int | None) -> Finding:
    return replace(finding, file=path, start_line=start, end_line=end)


class Placer:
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
        self._offset_lines = OffsetLines(code.mirror) if code else None

    def _trouble(self, trouble: str, example: str) -> None:
        self._receipt.troubles[trouble][example[:300]] += 1

    def place(self, item: ParsedFinding) -> tuple[Finding, list[str]]:
        """The finding in place, and the files that its path may mean."""
        if self._code and item.mentions and (place := self._mentioned(item)):
            item = replace(item, finding=_at(item.finding, *place[:3]))
        finding, written = item.finding, item.finding.file
        if PATH_HASH in finding.source:
            self._trouble(_HASHED, self._pr.key)
            return _at(finding, None, None, None), []
        if not written or not written.strip():
            return replace(finding, file=None), []
        if self._code is None:
            return self._place_blind(item, written)
        files = self._resolve(written, self._root, item.root)
        path = tidy(written)
        if self._exact_places and path == written and not is_absolute(path) and not self._root:
            files = [path] if path in self._tree else []
        if len(files) > 1:
            self._trouble(_AMBIGUOUS, f"{written} ({' or '.join(files[:EXAMPLES])})")
            return _noted(_at(finding, None, None, None), written_place=finding.place), files
        if not files and (moved := self._mapped(item, path, self._code)):
            return moved, [moved.file or path]  # it was renamed after the reviewer saw it
        if files:
            item = self._with_lines(item, files[0], self._code) if item.offsets else item
            return self._place_lines(item, files[0], self._code), files
        self._trouble(_ESCAPES if escapes(path) else _NO_FILE, written)
        if escapes(path) or is_absolute(path):
            return _noted(_at(finding, None, None, None), written_place=finding.place), []
        return replace(finding, file=path), []

    def with_details(self, item: ParsedFinding, placed: Finding) -> Finding:
        """The placed finding, with the places in its details on the PR's files and lines too."""
        code = self._code
        if code is None:
            return placed
        details = placed.details
        if "fixes" not in details and "```suggestion" in placed.message:
            fixes = fixes_in_blocks(placed.message, item.finding)
            details = {**details, **finding_details(fixes=fixes)}
        if not details:
            return placed
        commit = next((one.commit for one in item.anchors), self._pr.head)
        at_head = self._pr.head.startswith(commit) or not (
            SHA.fullmatch(commit) and code.line_map(commit)
        )

        def path_of(written: str) -> str:
            files = self._resolve(written, self._root, item.root) if written else [placed.file]
            return (files[0] if len(files) == 1 else None) or written

        def moved(place: Location) -> Location:
            path, start, end = path_of(place.file), place.start_line, place.end_line
            if start and not at_head:
                span = code.map_lines(commit, path, start, end or start)
                path, start, end = span or (path, None, None)
            return Location(path, start, end, place.note)

        def moved_edit(edit: Replacement) -> Replacement | None:
            path, start = path_of(edit.file), edit.start_line
            if at_head:
                # Where the finding is not at the lines that were written, neither is its fix.
                as_written = item.offsets or placed.start_line == item.finding.start_line
                return edit._replace(file=path) if as_written else None
            if not (start and (line_map := code.line_map(commit))):
                return None
            if not (span := line_map.unchanged(path, start, edit.end_line or start)):
                return None
            return edit._replace(file=span.path, start_line=span.start, end_line=span.end)

        details = with_places(details, moved, None if item.old_side else moved_edit)
        return replace(placed, details=details)

    def _mentioned(self, item: ParsedFinding) -> Location | None:
        def files_of(written: str) -> list[str]:
            return self._resolve(written, self._root, item.root)

        finding = item.finding
        own = [Location(finding.file, finding.start_line, finding.end_line)] if finding.file else []
        choose = mentioned_in_diff if EXTRACTED_BY in finding.source else mentioned_place
        return choose([*own, *item.mentions], files_of, self._changes)

    def _with_lines(self, item: ParsedFinding, path: str, code: PrCode) -> ParsedFinding:
        assert item.offsets and self._offset_lines
        commit = str(item.finding.source.get("commit", ""))
        known = bool(SHA.fullmatch(commit) and code.line_map(commit))
        span = self._offset_lines.span(commit if known else self._pr.head, path, item.offsets)
        if span is None:
            return item
        finding = _at(item.finding, item.finding.file, *span)
        return replace(item, finding=finding, anchors=anchors_at((commit, *span)))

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
        if any(SHA.fullmatch(commit) and code.line_map(commit) for commit, *_ in item.anchors):
            return self._without_lines(item, path, _CHANGED)
        return self._by_quote(item, path) or self._as_written(item, path)

    def _mapped(self, item: ParsedFinding, path: str, code: PrCode) -> Finding | None:
        for commit, start, end in () if item.old_side else item.anchors:
            # The path as written comes first: it is the file's name in that commit.
            for name in dict.fromkeys((tidy(item.finding.file or ""), path)):
                span = code.map_lines(commit, name, start, end) if SHA.fullmatch(commit) else None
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
