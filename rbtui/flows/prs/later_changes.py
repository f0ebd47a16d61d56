"""What a PR's author changed after the revision that was reviewed."""

from collections import defaultdict
from collections.abc import Callable

from rbtui.core.analysis.tally import changed_by
from rbtui.core.records import Finding, PullRequest
from rbtui.flows.workspace import Workspace
from rbtui.store.mining import Mined


class LaterChanges:
    """The history is known when the workspace holds a later revision, added or mined."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._heads: dict[object, set[str]] = defaultdict(set)
        for pr in workspace.store.prs.all():
            self._heads[_identity(pr)].add(pr.head)

    def of(self, pr: PullRequest) -> Callable[[Finding], bool] | None:
        """A test for a finding's lines, or None where the history is unknown."""
        mined = Mined(self._workspace.store.connection).last_commit(pr.key) or ""
        others = {mined, *self._heads[_identity(pr)]} - {pr.head, ""}
        if not others:
            return None
        from rbtui.flows.prs.code import open_code

        code = open_code(self._workspace, pr)
        if code is None:
            return None
        # Only descendants: after a rebase, a diff also holds what others changed.
        last = pr.head
        for head in sorted(others):
            if code.mirror.merge_base(last, head) == last:
                last = head
        return None if last == pr.head else changed_by(code.mirror.changes(pr.head, last))


def _identity(pr: PullRequest) -> object:
    """A branch has no number, so its revisions are known by their base."""
    return pr.nwo.lower(), pr.number or pr.base
