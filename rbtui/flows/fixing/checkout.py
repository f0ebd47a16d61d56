"""A scan's files beside the same files in the checkout now."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rbtui.core.details import suggested_fixes
from rbtui.core.errors import RbtuiError
from rbtui.core.fixing.refusal import EditRefused, lines_changed
from rbtui.core.fixing.source_file import LINE_BREAK, SourceFile
from rbtui.core.fixing.tracking import TrackedFile, hunks_between
from rbtui.core.prs.diffs import FileDiff
from rbtui.core.prs.patches import decode_code, is_binary
from rbtui.core.records import Finding
from rbtui.flows.prs.code import PrCode
from rbtui.repos.checkout_files import own_file, writable_file

# In a finding's details: files that are newer than its report, and files that had CRLF on disk.
_NEWER, _CRLF = "newer_than_report", "crlf"
_CLOCK_SLACK = 1.0  # seconds. A checkout and a report that are unpacked together differ a little


def noting_checkout(findings: Iterable[Finding], root: Path, report: Path | None) -> list[Finding]:
    """Call it on storing a scan. It notes what the scan's snapshot cannot tell afterwards.

    An old report's lines and columns may be of other code than the snapshot has. And git may store
    LF where the tool counted CRLF.
    """
    written = report.stat().st_mtime + _CLOCK_SLACK if report and report.is_file() else None
    newer: dict[str, bool] = {}
    crlf: dict[str, bool] = {}

    def among(
        paths: Iterable[str], known: dict[str, bool], test: Callable[[Path], bool]
    ) -> list[str]:
        for path in (paths := set(paths)) - known.keys():
            try:
                known[path] = test(own_file(root, path))
            except (RbtuiError, OSError):
                known[path] = False
        return sorted(path for path in paths if known[path])

    def noted(finding: Finding) -> Finding:
        edits = [edit for fix in suggested_fixes(finding.details) for edit in fix.replacements]
        files = [finding.file or "", *(edit.file for edit in edits)]
        by_offset = (edit.file for edit in edits if edit.offset is not None)
        facts = {
            _NEWER: among(files, newer, lambda f: bool(written and f.stat().st_mtime > written)),
            _CRLF: among(by_offset, crlf, lambda file: b"\r\n" in file.read_bytes()),
        }
        facts = {name: paths for name, paths in facts.items() if paths}
        return replace(finding, details={**finding.details, **facts}) if facts else finding

    return list(map(noted, findings))


def _noted(finding: Finding, fact: str, path: str) -> bool:
    paths = finding.details.get(fact)
    return isinstance(paths, list) and path in paths


class EditableFiles:
    """Each is read once, so all the edits of one step see the same contents."""

    def __init__(
        self,
        code: PrCode,
        root: Path,
        expected: Collection[str],
        key: Callable[[bytes], bytes] | None = None,
    ) -> None:
        self._code, self._root, self._key = code, root, key
        self._scanned = code.mirror.read_many(code.pr.head, expected)
        self._now: dict[str, SourceFile] = {}
        self._tracked: dict[tuple[str, bool], TrackedFile] = {}

    def now(self, path: str) -> SourceFile:
        return self._now[path]

    def tracked(self, finding: Finding, path: str) -> TrackedFile:
        """Refuses a file that cannot be edited by what this finding says."""
        if _noted(finding, _NEWER, path):
            raise EditRefused(
                "in files that are newer than their report",
                f"{path} was changed after the report was written.",
                "Run the tool again. If the report is of this very code, `touch` it and rescan.",
            )
        crlf = _noted(finding, _CRLF, path)
        if (path, crlf) not in self._tracked:
            scanned = self._scanned_bytes(path)
            if crlf and b"\r\n" not in scanned:
                scanned = LINE_BREAK.sub(b"\r\n", scanned)
            if path not in self._now:
                self._now[path] = SourceFile(path, writable_file(self._root, path).read_bytes())
            old = SourceFile(path, scanned)
            self._tracked[path, crlf] = TrackedFile(old, self._now[path], self._key)
        return self._tracked[path, crlf]

    def flagged_line(self, finding: Finding) -> int | None:
        """Where its lines start now, from 0. Refuses if they have changed."""
        if not (finding.file and finding.start_line):
            return None
        last = max(finding.end_line or 0, finding.start_line)
        line = self.tracked(finding, finding.file).unchanged(finding.start_line - 1, last - 1)
        if line is None:
            raise lines_changed(finding.place)
        return line

    def _scanned_bytes(self, path: str) -> bytes:
        if (scanned := self._scanned.get(path)) is None:
            raise EditRefused("outside the scanned files", f"{path} is not a file of the scan.")
        # Tools count a notebook's lines by cell, and some take a lone CR for a line break.
        if is_binary(scanned) or path.endswith(".ipynb") or b"\r" in LINE_BREAK.sub(b"", scanned):
            raise EditRefused(
                "in files whose lines are ambiguous",
                f"{path} is a notebook, is not plain text, or has lone carriage returns, so the "
                "tool may count its lines otherwise.",
            )
        return scanned


class CurrentCode:
    """A scan's diff, with each file as the checkout has it. Any thread may use it.

    It keeps what it has read.
    """

    def __init__(self, code: PrCode, root: Path) -> None:
        self.code, self.root = code, root
        self._stamps: dict[str, object] = {}
        self._changed: dict[str, TrackedFile | None] = {}

    def renewed(self) -> "CurrentCode":
        """Itself, unless a file that it has read was saved since."""
        stamps = self._stamps.copy()
        if not (saved := {path for path, stamp in stamps.items() if self._stamp(path) != stamp}):
            return self
        new = CurrentCode(self.code, self.root)
        for path in stamps.keys() - saved:
            new._stamps[path], new._changed[path] = stamps[path], self._changed[path]
        new.read(saved)
        return new

    def read(self, paths: Iterable[str]) -> None:
        if not (unread := set(paths) - self._changed.keys()):
            return
        scanned = self.code.mirror.read_many(self.code.pr.head, unread)
        for path in unread:
            stamp, changed = self._stamp(path), None
            with suppress(KeyError, RbtuiError, OSError):  # then the scan's is all there is to show
                old = scanned[path]
                if not is_binary(old) and (new := own_file(self.root, path).read_bytes()) != old:
                    changed = TrackedFile(SourceFile(path, old), SourceFile(path, new))
            if changed and (changed.old.keys == changed.new.keys or is_binary(changed.new.data)):
                changed = None
            self._changed.setdefault(path, changed)
            self._stamps.setdefault(path, stamp)

    def line_now(self, path: str | None, line: int | None) -> int | None:
        """Where a line of the scan is, or else what stands in its place."""
        changed = self._change_of(path) if path and line else None
        return changed.nearest(line - 1) + 1 if changed and line else line

    def diff(self) -> Sequence[FileDiff]:
        files = {file.path: file for file in self.code.diff()}
        self.read(path for path, file in files.items() if file.new_path and not file.binary)
        for path, changed in sorted(self._changed.copy().items()):
            if changed:
                file = files.get(path) or FileDiff(path, path, "modified")
                old = self.old_text(path) if file.old_path else ""
                hunks = hunks_between(old or "", decode_code(changed.new.data))
                files[path] = replace(file, hunks=hunks)
        return list(files.values())

    def diff_start(self) -> Sequence[FileDiff]:
        return [] if any(self._changed.copy().values()) else self.code.diff_start()

    def new_text(self, path: str) -> str | None:
        changed = self._change_of(path)
        return decode_code(changed.new.data) if changed else self.code.new_text(path)

    def old_text(self, path: str) -> str | None:
        return self.code.old_text(path)

    def _change_of(self, path: str) -> TrackedFile | None:
        self.read([path])
        return self._changed[path]

    def _stamp(self, path: str) -> object:
        try:
            about = (self.root / path).lstat()
        except (OSError, ValueError):
            return None
        return about.st_mtime_ns, about.st_size, about.st_ino
