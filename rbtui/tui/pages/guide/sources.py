"""Choosing a repository, and tracing or mining its history."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow
from rbtui.flows import guide
from rbtui.repos.sources import find_source
from rbtui.tui.pages.workspace.job_page import JobPage
from rbtui.tui.runtime.jobs import Job
from rbtui.tui.widgets.completion import complete_path
from rbtui.tui.widgets.dialogs import Field, Form, way
from rbtui.tui.widgets.typed import typed_number, typed_path

_BRANCH = Field("Branch", example="if not the default one", required=False)


class SourceKeys(JobPage):
    def choose_repository(self, then: Callable[[], object] | None = None) -> None:
        workspace = self.state.workspace

        def choose(values: list[str]) -> None:
            guide.choose_repository(workspace, values[0].strip("'\""))
            (then or self.redraw)()

        offered = guide.remembered(workspace).source
        with suppress(RbtuiError, OSError):
            offered = offered or find_source(str(Path.cwd())).label
        label = "A clone's folder, a bundle or a git URL"
        field = Field(label, offered, "~/src/app", complete=complete_path, suggested=True)
        intro = "It needs its whole history. Only a URL uses the network."
        self.ask(Form("Choose a repository", [field], intro), choose)

    def action_find_faults(self) -> None:
        if not guide.remembered(self.state.workspace).source:
            self.choose_repository(self.action_find_faults)
            return
        ways = [
            way(self._trace, "Trace fixes", "each becomes a PR whose diff holds the fault"),
            way(self._mine, "Mine merged PRs", "and what later fixes say of them"),
        ]
        self.offer("Find known faults", ways)

    def _trace(self) -> None:
        from rbtui.flows.mining.trace import TracePlan, trace

        workspace = self.state.workspace
        so_far = guide.remembered(workspace)

        def start(values: list[str]) -> Job:
            fixes = [typed_path(values[0]).absolute()] if values[0] else []
            clean = typed_number(values[1], "count of PRs", least=0)
            guide.remember(workspace, fixes="".join(map(str, fixes)), clean=clean)
            plan = TracePlan(so_far.source, fixes, clean=clean, branch=values[2] or None)
            return self._gather("The trace", partial(trace, workspace, plan))

        intro = (
            "The fixes are a spreadsheet or a tracker's export, OSV or GitHub advisories, or a "
            "list of commits. Without a file, rbtui looks for CVE and GHSA ids, `Fixes:` trailers "
            "and reverts."
        )
        fields = [
            Field(
                "A file or folder of fixes",
                so_far.fixes,
                "~/cves.csv",
                False,
                complete_path,
                suggested=True,
            ),
            Field(
                "How many PRs with no known fault, to measure noise",
                str(so_far.clean),
                suggested=True,
            ),
            _BRANCH,
        ]
        self.ask(Form("Trace fixes", fields, intro), start)

    def _mine(self) -> None:
        from rbtui.flows.mining.choice import DEFAULT_COUNT, Plan
        from rbtui.flows.mining.history import mine

        workspace = self.state.workspace
        source = guide.remembered(workspace).source

        def start(values: list[str]) -> Job:
            plan = Plan(source, values[1] or None, count=typed_number(values[0], "count of PRs"))
            return self._gather("The mining", partial(mine, workspace, plan))

        intro = "`rbtui golden mine` also takes saved comments, PR lists and a tracker's export."
        fields = [Field("How many PRs", str(DEFAULT_COUNT), suggested=True), _BRANCH]
        self.ask(Form("Mine merged PRs", fields, intro), start)

    def _gather(self, title: str, flow: Callable[[], Flow[Any]]) -> Job:
        def work() -> Flow[Any]:
            return guide.with_receipt(self.state.workspace, flow())

        def show(done: Any) -> None:
            self.state.next_set = done.set_name if done.pr_keys else None

        return self.start_job(title, work, kind="faults", on_done=show)
