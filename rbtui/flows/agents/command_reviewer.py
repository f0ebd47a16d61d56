"""A reviewer that is a command or an image: one throwaway checkout for each attempt."""

import tempfile
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path

from rbtui.agents.contract import Task
from rbtui.agents.launch import Execution, Launcher
from rbtui.agents.masking import SHORTEST_MASKED
from rbtui.agents.process import Cancelled
from rbtui.agents.spec import AgentSpec
from rbtui.core.bundled import bundled
from rbtui.core.records import PullRequest
from rbtui.core.workspace_files import DATABASE_FILE
from rbtui.flows.agents.base_scans import BaseScans, may_call_a_model
from rbtui.flows.agents.outcome import AttemptResult, baseline_of, outcome_of
from rbtui.flows.prs.code import PrCode
from rbtui.flows.prs.placement.baseline import Baseline
from rbtui.flows.workspace import Workspace
from rbtui.repos.checkout import show_all_as_added


class CommandReviewer:
    def __init__(
        self, workspace: Workspace, spec: AgentSpec, scratch: Path, sandboxed: bool
    ) -> None:
        if spec.network:
            workspace.network.check(None, f"run {spec.address}")
        for url in filter(None, [spec.endpoint, *(f"https://{host}" for host in spec.hosts)]):
            workspace.network.check(url, f"run {spec.address}")
        # Other workspaces, the samples and other attempts' folders hold answers too.
        private = [workspace.home, *_own_workspaces(), bundled("sample_prs"), scratch]
        self._launcher = Launcher(spec, private, sandboxed)
        self._scratch = scratch
        self._offline = workspace.network.offline
        self.sandbox = self._launcher.sandbox
        self.blind = self._launcher.blind
        self.version = self._launcher.version
        self._base_scans = BaseScans(workspace, spec, self.version)

    def notices(self) -> list[str]:
        spec = self._launcher.spec
        notices = [
            f"The secret {name} has under {SHORTEST_MASKED} characters, too few to mask in logs."
            for name in self._launcher.secrets.too_short
        ]
        if self._launcher.unconfined:
            despite = ", which the offline setting cannot prevent" if self._offline else ""
            notices.append(
                f"No sandbox, as you asked. {spec.address} can read your files and reach the "
                f"network{despite}. The run is recorded as not blind."
            )
        elif spec.network:
            notices.append(f"{spec.address} has the whole network, so this run is not blind.")
        return notices

    def review(self, code: PrCode, attempt: int, stop: threading.Event) -> AttemptResult:
        spec = self._launcher.spec
        execution = self._run(code, attempt, stop)
        scan = partial(self._scan_base, code, attempt, stop)
        scan_base = partial(self._base_scans.get, code.merge_base, scan)
        return outcome_of(spec, execution, code, None if may_call_a_model(spec) else scan_base)

    def _scan_base(self, code: PrCode, attempt: int, stop: threading.Event) -> Baseline:
        """It is shared between PRs, so the scanner is told nothing of this one."""
        spec, base = self._launcher.spec, code.merge_base
        pr = PullRequest(code.pr.key, code.pr.repo, code.pr.nwo, 0, base, base)
        # Unconfined, it could hand a whole repository to a model, so it is shown no change.
        all_added = self.blind and not spec.preset
        execution = self._run(PrCode(code.mirror, pr, base), attempt, stop, all_added)
        return baseline_of(spec, execution, base)

    def _run(
        self, code: PrCode, attempt: int, stop: threading.Event, all_added: bool = False
    ) -> Execution:
        task = Task(code.pr, attempt, Path(tempfile.mkdtemp(dir=self._scratch, prefix="")))
        try:
            patch = code.patch()
            code.checkout(task.checkout)
            if all_added:
                empty, patch = show_all_as_added(task.checkout, code.pr.head)
                task = replace(task, pr=replace(code.pr, base=empty))
            task.write_inputs(patch)
            if stop.is_set():
                raise Cancelled
            return self._launcher.run(task, stop)
        finally:
            self._launcher.discard(task)


def _own_workspaces() -> list[Path]:
    """The default workspace and the demo's, which lie side by side."""
    return [database.parent for database in Workspace.demo_home().parent.glob(f"*/{DATABASE_FILE}")]
