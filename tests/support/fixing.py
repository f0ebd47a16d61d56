"""A checkout with a scan of it, to fix and suppress findings in."""

import json
import subprocess
import sys

from rbtui.core.progress import finish
from rbtui.flows.branch.scan import open_branch
from rbtui.flows.fixing.fixes import plan_fixes
from rbtui.flows.fixing.plan import CheckoutEdit
from rbtui.flows.fixing.suppress import plan_suppressions
from rbtui.flows.prs.code import require_code
from tests.support.git import Repo


def tool_output(folder, *words):
    return subprocess.run([sys.executable, "-m", *words], cwd=folder, capture_output=True).stdout


def ruff(folder, rules, form="json", *more):
    options = ["--isolated", "--no-cache", "--unsafe-fixes", f"--output-format={form}"]
    return tool_output(folder, "ruff", "check", f"--select={rules}", *options, *more)


def sarif(*results, tool="acme", **run):
    return {"runs": [{"tool": {"driver": {"name": tool}}, "results": list(results), **run}]}


def place(path, line, note=""):
    physical = {"artifactLocation": {"uri": path}, "region": {"startLine": line}}
    return {"physicalLocation": physical, "message": {"text": note}}


def result(path, line, *fixes, rule="R1", **more):
    """A fix is a list of (path, region, text)."""
    return {
        "ruleId": rule,
        "message": {"text": f"{rule} on line {line}"},
        "locations": [place(path, line)],
        "fixes": [{"artifactChanges": [_change(*edit) for edit in fix]} for fix in fixes],
        **more,
    }


def _change(path, region, text):
    if isinstance(region, tuple):
        region = dict(
            zip(("startLine", "startColumn", "endLine", "endColumn"), region, strict=True)
        )
    replacement = {"deletedRegion": region, "insertedContent": {"text": text}}
    return {"artifactLocation": {"uri": path}, "replacements": [replacement]}


class ScannedRepo(Repo):
    def __init__(self, workspace, path, files):
        super().__init__(path)
        self.workspace = workspace
        self.write(files)

    def scan(self, *reports, name="report-{}.json"):
        """Each is a tool's output, or data for JSON."""
        self.reports = [self.path.with_name(name.format(n)) for n in range(len(reports))]
        for file, report in zip(self.reports, reports, strict=True):
            file.write_bytes(report if isinstance(report, bytes) else json.dumps(report).encode())
        return self.reopen()

    def reopen(self):
        self.pr = finish(open_branch(self.workspace, self.path, self.reports, keep_all=True)).pr
        self.code = require_code(self.workspace, self.pr)
        reviews = self.workspace.store.reviews.of_pr(self.pr.key)
        self.findings = [finding for review in reviews for finding in review.findings]
        return self

    def fix(self, *numbers):
        """Those findings, or all."""
        chosen = [self.findings[n] for n in numbers] or self.findings
        return self._apply(plan_fixes(self.code, self.path, [[finding] for finding in chosen]))

    def suppress(self, *numbers, reason="known"):
        chosen = [self.findings[n] for n in numbers] or self.findings
        return self._apply(plan_suppressions(self.code, self.path, chosen, reason))

    def _apply(self, plan):
        self.edit = CheckoutEdit(self.workspace, self.path, plan.required().changes)
        self.edit.apply()
        return plan

    def read(self, name="a.py"):
        return (self.path / name).read_bytes()
