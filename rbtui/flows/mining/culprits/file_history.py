"""Every version of a file, read once and kept, and each line followed back through them."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from rbtui.core.mining.culprits.lineage import Change, Line, LineSource, Removals, source_in
from rbtui.core.mining.file_roles import role_of
from rbtui.core.prs.diffs import FileDiff
from rbtui.repos import history as git
from rbtui.repos.repository import Repository

_MOST_KEPT = 1_000_000  # lines, of all files and versions
_MOST_FILES = 120  # of a commit; in a larger one, only renames and moves within a file are seen
_MOST_FORMS = 60  # of one line
_SMALLEST_MOVE = 3  # lines


class FileVersion(NamedTuple):
    """A file at one commit, and the changes that led to it, oldest first."""

    lines: list[Line]
    changes: list[Change]


class _Step(NamedTuple):
    """A change, and where it starts if that is another file: a commit and a path."""

    change: Change
    renamed: tuple[str, str] | None = None


class FileHistories:
    def __init__(self, repository: Repository, parents_of: Callable[[str], Sequence[str]]) -> None:
        self._repository, self._parents_of = repository, parents_of
        self._steps: dict[tuple[str, str], _Step | None] = {}  # None: the clone lacks a version
        self._sources: dict[Line, LineSource | None] = {}
        self._size = 0
        self.version = lru_cache(64)(self._replay)
        self._removals = lru_cache(256)(self._read_removals)
        self._renames = lru_cache(None)(partial(git.renames_in, repository))

    def make_room(self) -> None:
        """Forget all, if that is much. Lines that were given out are then followed no further."""
        if self._size > _MOST_KEPT:
            self._steps, self._sources, self._size = {}, {}, 0
            self.version.cache_clear()

    def forms(self, line: Line) -> Iterator[tuple[Line, bool]]:
        """The line and each earlier form of it, with whether its commit changed what it means."""
        for _ in range(_MOST_FORMS):
            source = self._source(line)
            yield line, not (source and source.same)
            if source is None:
                return
            line = source.line

    def _source(self, line: Line) -> LineSource | None:
        if line not in self._sources:
            source = source_in(line.change, line)
            if not source and len(line.edit.added) >= _SMALLEST_MOVE:
                source = self._moved_in(line)
            self._sources[line] = source
        return self._sources[line]

    def _moved_in(self, line: Line) -> LineSource | None:
        commit = line.change.commit
        for path, removals in self._removals(commit).items():
            if path != line.change.path and removals.has_code_near(line) and removals.find(line):
                if (commit, path) not in self._steps:
                    self.version(commit, path)
                if (step := self._steps.get((commit, path))) and (
                    source := source_in(step.change, line)
                ):
                    return source
        return None

    def _read_removals(self, commit: str) -> dict[str, Removals]:
        [files] = git.files_of(self._repository, [commit])
        paths = [path for path in files if role_of(path) == "code"]
        if not 1 < len(paths) <= _MOST_FILES:
            return {}
        [diff] = git.edits_of(self._repository, [("", commit)], paths)
        return {
            file.path: Removals(
                [line.text for line in hunk.lines if line.old] for hunk in file.hunks
            )
            for file in diff or ()
            if file.old_path
        }

    def _replay(self, commit: str, path: str) -> FileVersion:
        """Empty if the clone lacks some version of the file."""
        graph = git.versions_of(self._repository, commit, path)
        spans = [
            (parent, sha)
            for sha, parents in graph.items()
            if (sha, path) not in self._steps
            for parent in parents or [""]
        ]
        diffs = git.edits_of(self._repository, spans, [path])
        last_use = {parent: sha for sha, parents in graph.items() for parent in parents}
        versions: dict[str, list[Line]] = {}
        changes: dict[Change, None] = {}
        lines: list[Line] = []
        unread = {sha for _, sha in spans}
        for sha, parents in graph.items():
            olds = [versions[parent] for parent in parents] or [[]]
            if sha in unread:
                own = [next(diffs) for _ in olds]
                if (sha, path) not in self._steps:  # a file may have had its name before
                    self._steps[sha, path] = self._step(sha, path, olds, own)
            if (step := self._steps[sha, path]) is None:
                return FileVersion([], [])
            if step.renamed:
                olds[0], earlier = self.version(*step.renamed)
                changes |= dict.fromkeys(earlier)
            versions[sha] = lines = step.change.applied_to(olds[0])
            if len(parents) < 2:
                changes[step.change] = None
            for parent in parents:
                if last_use[parent] == sha:
                    del versions[parent]
        return FileVersion(lines, list(changes))

    def _step(
        self, sha: str, path: str, olds: list[list[Line]], diffs: list[list[FileDiff] | None]
    ) -> _Step | None:
        if None in diffs:
            return None
        same = FileDiff(path, path, "modified")  # also while the name is a folder's
        files = [next((one for one in diff or () if one.path == path), same) for diff in diffs]
        renamed = None
        if files[0].change == "added" and len(olds) == 1 and (found := self._rename(sha, path)):
            renamed = self._parents_of(sha)[0], found.old_path or ""
            files[0], olds = found, [self.version(*renamed).lines]
            if found.hunks and not olds[0]:
                return None
        change = Change(sha, path, files[0].hunks, olds[0])
        for file, old in zip(files[1:], olds[1:], strict=True):  # a merge takes its side's lines
            merged = Change(sha, path, file.hunks, old).applied_to(old)
            for edit in change.edits:
                edit.added = [_from_a_side(line, merged, sha) for line in edit.added]
        self._size += sum(len(edit.added) + 2 for edit in change.edits)
        return _Step(change, renamed)

    def _rename(self, sha: str, path: str) -> FileDiff | None:
        if not (old := self._renames(sha).get(path)):
            return None
        [diff] = git.edits_of(self._repository, [("", sha)], [path, old])
        return next((file for file in diff or () if file.change == "renamed"), None)


def _from_a_side(line: Line, side: Sequence[Line], merge: str) -> Line:
    if line.change.commit != merge or line.number > len(side):
        return line
    return line if side[line.number - 1].change.commit == merge else side[line.number - 1]
