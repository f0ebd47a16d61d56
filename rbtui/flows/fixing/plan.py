"""An edit that is worked out and not yet made, and making it with undo."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.core.fixing.refusal import EditRefused
from rbtui.core.fixing.source_file import SourceFile, edited
from rbtui.core.fixing.tracking import TrackedFile, edits_between, hunks_between
from rbtui.core.prs.diffs import FileDiff
from rbtui.core.prs.patches import decode_code
from rbtui.core.records import Finding
from rbtui.flows.edit_journal import FileChange, settle, write_changes
from rbtui.flows.workspace import Workspace
from rbtui.repos.checkout_files import own_file


@dataclass(slots=True)
class EditPlan:
    """It is also code for the diff view."""

    changes: list[FileChange] = field(default_factory=list)
    settled: list[Finding] = field(default_factory=list)  # that the changes deal with
    refusals: list[EditRefused] = field(default_factory=list)  # one for each finding left out
    descriptions: Counter[str] = field(default_factory=Counter)
    cautions: Counter[str] = field(default_factory=Counter)

    @property
    def left_out(self) -> str:
        """Such as "3 without a fix, 1 overlapping another"."""
        kinds = Counter(refusal.kind for refusal in self.refusals)
        return ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())

    def required(self) -> "EditPlan":
        """Refuses if it does nothing."""
        if self.settled:
            return self
        if len({refusal.cause for refusal in self.refusals}) == 1:
            raise self.refusals[0]
        raise RbtuiError(f"Nothing can be written: {self.left_out}.", self.refusals[0].remedy)

    def diff(self) -> Sequence[FileDiff]:
        return [
            FileDiff(path, path, "modified", hunks_between(decode_code(old), decode_code(new)))
            for path, old, new in self.changes
        ]

    def diff_start(self) -> Sequence[FileDiff]:
        return []

    def new_text(self, path: str) -> str | None:
        return next((decode_code(one.after) for one in self.changes if one.path == path), None)

    def old_text(self, path: str) -> str | None:
        return next((decode_code(one.before) for one in self.changes if one.path == path), None)


@dataclass(frozen=True, slots=True)
class CheckoutEdit:
    """The part of a triage step that changes files. Edits made since, on other lines, stay."""

    workspace: Workspace
    root: Path
    changes: Sequence[FileChange]

    def apply(self) -> None:
        self._write(self.changes)

    def revert(self) -> None:
        self._write([FileChange(path, after, before) for path, before, after in self.changes])

    def _write(self, changes: Sequence[FileChange]) -> None:
        home, store = self.workspace.home, self.workspace.store
        with store.transaction():
            settle(home, store)
            due = [one for one in map(self._from_now, changes) if one.before != one.after]
            if due:
                write_changes(home, store, self.root, due)

    def _from_now(self, change: FileChange) -> FileChange:
        path, before, after = change
        now = own_file(self.root, path).read_bytes()
        if now in (before, after):
            return FileChange(path, now, after)
        tracked = TrackedFile(SourceFile(path, before), SourceFile(path, now))
        moved = []
        for edit in edits_between(tracked.old, SourceFile(path, after)):
            if not tracked.is_made(edit):
                if (edit_now := tracked.moved(edit)) is None:
                    line = tracked.nearest(tracked.old.line_of(edit.start)) + 1
                    raise RbtuiError(
                        f"{path}:{line} has been edited since, and that edit would be lost.",
                        "Take it back in your editor first.",
                    )
                moved.append(edit_now)
        return FileChange(path, now, edited(now, moved))
