"""A checkout with two scanners' alarms on it."""

import json

from rbtui.core.progress import finish
from rbtui.core.triage.triaged import triaged
from rbtui.flows.branch.scan import open_branch
from tests.support.git import Repo

# Tool, rule, level, message, file and line.
ALARMS = [
    ("Bandit", "B602", "error", "subprocess call with shell=True", "app.py", 2),
    ("Bandit", "B101", "note", "Use of assert detected.", "app.py", 6),
    *(
        ("Bandit", "B101", "note", "Use of assert detected.", "tests/test_app.py", n)
        for n in (2, 6)
    ),
    *(("ruff", "D103", "warning", "Missing docstring", "tests/test_app.py", n) for n in (1, 5, 9)),
]


def _source(name, functions):
    return "".join(f"def {name}_{n}(x):\n    assert x == {n}\n\n\n" for n in range(functions))


class Alarms:
    def __init__(self, workspace, folder, functions=3):
        self.workspace, self._report = workspace, folder / "report.sarif"
        self.repo = Repo(folder / "checkout")
        self.repo.commit({"README": f"{folder.name}\n"})
        self.path = self.repo.path
        (self.path / "tests").mkdir()
        (self.path / "app.py").write_text(_source("run", functions))
        (self.path / "tests" / "test_app.py").write_text(_source("test", functions))
        self._scans = 0

    def scan(self, alarms=ALARMS):
        """Each call is another scan, since an unrelated file changes."""
        self._scans += 1
        (self.path / "notes.txt").write_text(f"{self._scans}\n")
        runs = {}
        for tool, rule, level, message, file, line in alarms:
            place = {"artifactLocation": {"uri": file}, "region": {"startLine": line}}
            result = {"ruleId": rule, "level": level, "message": {"text": message}}
            runs.setdefault(tool, []).append(result | {"locations": [{"physicalLocation": place}]})
        runs = [{"tool": {"driver": {"name": t}}, "results": found} for t, found in runs.items()]
        self._report.write_text(json.dumps({"version": "2.1.0", "runs": runs}))
        self.pr = finish(open_branch(self.workspace, self.path, [self._report])).pr
        return self.pr

    def findings(self):
        """By "rule place"."""
        reviews = self.workspace.store.reviews.of_pr(self.pr.key)
        return {f"{f.rule} {f.short_place}": f for review in reviews for f in review.findings}

    def decided(self):
        """The status of each finding of the last scan that has one."""
        verdicts = self.workspace.store.decisions.current(self.pr.key)
        statuses = {name: triaged(f, verdicts).status for name, f in self.findings().items()}
        return {name: status for name, status in statuses.items() if status != "unchecked"}
