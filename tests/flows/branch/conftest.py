import json

import pytest

from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.branch.scan import latest_scan
from rbtui.flows.triage.verdicts import record
from tests.support.git import Repo


class Checkout(Repo):
    """A clone on the branch `feature`, with a bare `origin` beside it."""

    def start(self, rbtui, workspace, files):
        self._rbtui, self._workspace = rbtui, workspace
        self.origin = self.path.parent / "origin.git"
        self.git("init", "--bare", "--initial-branch=main", self.origin)
        self.git("remote", "add", "origin", self.origin)
        self.base = self.commit(files)
        self.git("push", "origin", "main")
        self.branch("feature")
        return self

    def triage(self, *arguments, code=0, rows=None):
        piped = {} if rows is None else {"input": json.dumps(rows)}
        return self._rbtui("triage", "--no-tui", *arguments, code=code, **piped).stderr

    def findings(self):
        reviews = self._workspace.store.reviews.of_pr(latest_scan(self._workspace, self.path).key)
        return [finding for review in reviews for finding in review.findings]

    def mark(self, place, kind, value, author=None):
        changes = [NewVerdict(kind, f.id, value) for f in self.findings() if f.place == place]
        assert changes, place
        record(self._workspace, latest_scan(self._workspace, self.path).key, changes, author=author)

    def export(self, form, *arguments):
        return json.loads(self._rbtui("export", "kept", "--format", form, *arguments).stdout)


@pytest.fixture
def checkout(rbtui, workspace, tmp_path, monkeypatch):
    def make(files):
        repo = Checkout(tmp_path / "app").start(rbtui, workspace, files)
        monkeypatch.chdir(repo.path)
        return repo

    return make
