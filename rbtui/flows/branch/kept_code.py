"""The code that an export of triaged findings quotes or points at."""

from collections.abc import Collection
from functools import cached_property

from rbtui.core.details import suggested_fixes
from rbtui.core.fixing.tracking import hunks_between
from rbtui.core.prs.line_map import LineMap
from rbtui.core.records import Finding, PullRequest
from rbtui.core.secrets.masking import Mask
from rbtui.flows.branch.scan_record import record_of
from rbtui.flows.fixing.fixes import text_after_fix
from rbtui.flows.masking import read_lines
from rbtui.flows.prs.code import open_code
from rbtui.flows.workspace import Workspace
from rbtui.formats.branch.kept_model import HostDiff
from rbtui.repos.branch.working_tree import last_real_commit


class KeptCode:
    """Whatever text it gives is masked. For a PR that lacks its code, it gives nothing."""

    def __init__(
        self, workspace: Workspace, pr: PullRequest, findings: Collection[Finding], mask: Mask
    ) -> None:
        self._pr, self._mask = pr, mask
        self._findings = {finding.id: finding for finding in findings}  # not yet masked
        self._code = open_code(workspace, pr)
        self._record = record_of(workspace, pr.key)
        self._without_keys: dict[str, list[str]] = {}

    @cached_property
    def _files(self) -> dict[str, list[str]]:
        paths = {finding.file for finding in self._findings.values() if finding.file}
        return read_lines(self._code.mirror, self._pr.head, paths) if self._code else {}

    def lines(self, finding: Finding, around: int) -> dict[int, str]:
        path, start = finding.file or "", finding.start_line
        if not start or path not in self._files:
            return {}
        last = min((finding.end_line or start) + around, len(self._files[path]))
        return {n: self._line(path, n) for n in range(max(start - around, 1), last + 1)}

    def fix(self, finding: Finding) -> str:
        """Nothing where it would rewrite a secret, whose new spelling the mask may not know."""
        stored, lines = self._findings[finding.id], self._files.get(finding.file or "")
        if not (lines and suggested_fixes(stored.details)):
            return ""
        text = "\n".join([*lines, ""])
        after, diff = text_after_fix(stored, text), []
        for hunk in hunks_between(text, after) if after is not None else ():
            diff.append(
                f"@@ -{hunk.old_start},{hunk.old_count} +{hunk.new_start},{hunk.new_count} @@"
            )
            for kind, line, old, _ in hunk.lines:
                safe = self._line(finding.file or "", old) if old else self._masked_text(line)
                if kind == "-" and safe != line.rstrip("\r"):
                    return ""
                diff.append(kind + safe)
        return "\n".join(diff)

    def _line(self, path: str, number: int) -> str:
        if path not in self._without_keys:
            self._without_keys[path] = self._mask.code(self._files[path], (), self._pr.key)
        return self._masked_text(self._without_keys[path][number - 1])

    def _masked_text(self, line: str) -> str:
        return self._mask.text(line, self._pr.key).rstrip("\r")

    def changed_files(self) -> list[str]:
        return [file.new_path for file in self._code.diff() if file.new_path] if self._code else []

    def host_diff(self) -> HostDiff | None:
        pr = self._pr
        if not (self._code and (commit := last_real_commit(self._code.mirror, pr.head))):
            return None
        mirror = self._code.mirror
        target, base = (self._record and self._record.target) or (pr.base, pr.base)
        if not (base := mirror.merge_base(base, commit) or ""):
            return None
        from_scan = LineMap(mirror.changes(pr.head, commit) if commit != pr.head else ())
        return HostDiff(base, target, commit, mirror.changes(base, commit), from_scan)
