"""A pull request's code, as the workspace holds it."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from rbtui.core.errors import RbtuiError
from rbtui.core.prs.diffs import FileDiff
from rbtui.core.prs.languages import main_language
from rbtui.core.prs.line_map import LineMap, LineSpan
from rbtui.core.prs.patches import decode_code, is_binary, parse_diff
from rbtui.core.records import PullRequest, digest
from rbtui.repos.checkout import make_checkout
from rbtui.repos.mirror import Mirror

if TYPE_CHECKING:
    from rbtui.flows.workspace import Workspace

_FILES_IN_MEMORY = 64
_LONG_DIFF_BYTES, _LONGEST_HEADER, _START_LINES = 64_000, 10_000, 150


class PrCode:
    """One PR's diff and files. It never touches the store, so any thread may use it."""

    def __init__(self, mirror: Mirror, pr: PullRequest, merge_base: str) -> None:
        self.mirror = mirror
        self.pr = pr
        self.merge_base = merge_base  # the diff's old side
        self._text = lru_cache(_FILES_IN_MEMORY)(partial(_read_text, mirror))
        self._line_maps: dict[str, LineMap | None] = {}

    def diff(self) -> list[FileDiff]:
        return list(self._files.values())

    @property
    def complete(self) -> bool:
        """False if it came from a clone that lacked one of its files."""
        try:
            if not self.mirror.whole:
                self.diff()
        except RbtuiError:
            return False
        return True

    def diff_start(self) -> list[FileDiff]:
        """A screenful or two of a diff that is long to parse; nothing of any other."""
        if "_unparsed" in self.__dict__:
            return []
        start = self.mirror.start_of_changes(self.merge_base, self.pr.head, _LONG_DIFF_BYTES)
        if len(start) < _LONG_DIFF_BYTES:
            self._unparsed = start
            return []
        # Half a header cannot be parsed, but half of a minified line is worth showing.
        whole_lines, _, rest = start.rpartition(b"\n")
        shown = start if len(rest) > _LONGEST_HEADER else whole_lines
        return parse_diff(shown, self.mirror.read_blobs, _START_LINES)

    def patch(self) -> bytes:
        return self.mirror.patch(self.merge_base, self.pr.head)

    def paths(self) -> list[str]:
        """Every file at head, changed or not."""
        return self._paths

    def new_text(self, path: str) -> str | None:
        """A file at head; None when it is absent or binary."""
        return self._text(self.pr.head, path)

    def new_texts(self, paths: Collection[str]) -> dict[str, str]:
        """The same for many files, read at once."""
        files = self.mirror.read_many(self.pr.head, paths)
        return {path: decode_code(data) for path, data in files.items() if not is_binary(data)}

    def old_text(self, path: str) -> str | None:
        """A file before the PR, by its old name or, if it was renamed, its new one."""
        file = self._files.get(path)
        return self._text(self.merge_base, (file and file.old_path) or path)

    def changed_lines(self, path: str) -> set[int]:
        """The lines at head that the PR added or rewrote."""
        hunks = self._files[path].hunks if path in self._files else ()
        return {line.new for hunk in hunks for line in hunk.lines if line.new and not line.old}

    def line_map(self, commit: str) -> LineMap | None:
        """From another commit to head; None when the workspace lacks that commit."""
        if commit not in self._line_maps:
            known = self.mirror.has_commit(commit)
            changes = self.mirror.changes(commit, self.pr.head) if known else None
            self._line_maps[commit] = None if changes is None else LineMap(changes)
        return self._line_maps[commit]

    def map_lines(self, commit: str, path: str, start: int, end: int) -> LineSpan | None:
        """Where lines of another commit lie at head; None if all changed or it is unknown."""
        line_map = self.line_map(commit)
        return line_map.span(path, start, end) if line_map else None

    def checkout(self, dest: Path) -> None:
        """Fill an empty folder with head, and only the history behind base and head."""
        make_checkout(self.mirror, self.pr.base, self.pr.head, dest)

    @cached_property
    def _unparsed(self) -> bytes:
        return self.mirror.unparsed_changes(self.merge_base, self.pr.head)

    @cached_property
    def _files(self) -> dict[str, FileDiff]:
        return {file.path: file for file in parse_diff(self._unparsed, self.mirror.read_blobs)}

    @cached_property
    def _paths(self) -> list[str]:
        return self.mirror.paths(self.pr.head)


def _read_text(mirror: Mirror, commit: str, path: str) -> str | None:
    content = mirror.read(commit, path)
    return None if content is None or is_binary(content) else decode_code(content)


def mirror_path(workspace: "Workspace", nwo: str) -> Path:
    """Names come from imported files, so the folder's name keeps only their harmless part."""
    name = nwo.lower()
    return workspace.repos_dir / f"{re.sub(r'[^a-z0-9-]+', '_', name)[-60:]}-{digest(name)[:8]}.git"


def mirror_of(workspace: "Workspace", nwo: str) -> Mirror:
    """The repository's mirror, made if it is absent."""
    return Mirror.create(mirror_path(workspace, nwo))


def open_code(workspace: "Workspace", pr: PullRequest) -> PrCode | None:
    """None when the workspace lacks the PR's commits, or the history that joins them."""
    mirror = Mirror(mirror_path(workspace, pr.nwo))
    if not (pr.base and pr.head and mirror.path.is_dir()):
        return None
    merge_base = mirror.merge_base(pr.base, pr.head)
    return PrCode(mirror, pr, merge_base) if merge_base else None


def require_code(workspace: "Workspace", pr: PullRequest) -> PrCode:
    if code := open_code(workspace, pr):
        return code
    raise RbtuiError(
        f"The workspace lacks the code of {pr.key}.",
        f"Bring it with `rbtui pr fetch {pr.key}`; add `--from SOURCE` for a path or a bundle.",
    )


def measured(pr: PullRequest, code: PrCode, recount: bool = True) -> PullRequest:
    """The PR with its size and language. What a benchmark recorded stays, unless `recount`."""
    pr = replace(pr, language=pr.language or main_language(code.paths()))
    diff = code.diff()
    if not recount and None not in (pr.lines_added, pr.lines_removed, pr.files_changed):
        return pr
    added, removed = sum(file.count("+") for file in diff), sum(file.count("-") for file in diff)
    return replace(pr, lines_added=added, lines_removed=removed, files_changed=len(diff))
