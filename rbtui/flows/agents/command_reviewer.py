"""A reviewer that is a command or an image: one throwaway checkout for each attempt."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from rbtui.agents.contract import Task
from rbtui.agents.launch import Execution, Launcher
from rbtui.agents.masking import SHORTEST_MASKED
from rbtui.agents.presets import takes_changed_files
from rbtui.agents.process import Cancelled
from rbtui.agents.spec import AgentSpec
from rbtui.core.bundled import bundled
from rbtui.core.records import PullRequest
from rbtui.core.workspace_files import DATABASE_FILE
from rbtui.flows.agents.base_scans import BaseScan, BaseScans, may_call_a_model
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
        for url in spec.addresses:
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
        notices += [
            f"{spec.address} can read what is in {folder} but cannot list that folder, since it "
            "holds one that Landlock must hide. If it needs to, grant folders further down."
            for folder in self._launcher.unlisted
        ]
        if spec.preset and not takes_changed_files(spec):
            notices.append(
                f"{spec.address} has an earlier {spec.preset} preset, which scans the whole "
                "repository. To scan only the changed files, add it again with --replace."
            )
        return notices

    def review(self, code: PrCode, attempt: int, stop: threading.Event) -> AttemptResult:
        spec = self._launcher.spec

        def baseline() -> Baseline:
            scan = partial(self._scan_base, code, attempt, stop)
            return self._base_scans.get(code.merge_base, (), scan).baseline

        execution = self._run(code, attempt, stop)
        return outcome_of(spec, execution, code, None if may_call_a_model(spec) else baseline)

    def _scan_base(self, code: PrCode, attempt: int, stop: threading.Event) -> BaseScan:
        spec, base = self._launcher.spec, code.merge_base
        # Unconfined, it could hand a whole repository to a model, so it is shown no change.
        all_added = self.blind and not spec.preset
        execution = self._run(
            PrCode(code.mirror, self._base_of(code), base), attempt, stop, all_added
        )
        return BaseScan(baseline_of(spec, execution, base))

    @staticmethod
    def _base_of(code: PrCode) -> PullRequest:
        """Its scan is shared between PRs, so the scanner is told nothing of this one."""
        pr, base = code.pr, code.merge_base
        return PullRequest(pr.key, pr.repo, pr.nwo, 0, base, base)

    def _run(
        self, code: PrCode, attempt: int, stop: threading.Event, all_added: bool = False
    ) -> Execution:
        with self._task(code.pr, attempt) as task:
            patch = code.patch()
            code.checkout(task.checkout)
            if not all_added:
                return self._start(task, patch, stop)
            empty, patch = show_all_as_added(task.checkout, code.pr.head)
            return self._start(replace(task, pr=replace(code.pr, base=empty)), patch, stop)

    @contextmanager
    def _task(self, pr: PullRequest, attempt: int) -> Iterator[Task]:
        task = Task(pr, attempt, Path(tempfile.mkdtemp(dir=self._scratch, prefix="")))
        try:
            yield task
        finally:
            self._launcher.discard(task)

    def _start(self, task: Task, patch: bytes, stop: threading.Event) -> Execution:
        task.write_inputs(patch)
        if stop.is_set():
            raise Cancelled
        return self._launcher.run(task, stop)


def _own_workspaces() -> list[Path]:
    """The default workspace and the demo's, which lie side by side."""
    return [database.parent for database in Workspace.demo_home().parent.glob(f"*/{DATABASE_FILE}")]
