"""A reviewer that is a command or an image: one throwaway checkout for each attempt."""

import tempfile
import threading
from pathlib import Path

from rbtui.agents.contract import Task
from rbtui.agents.launch import Launcher
from rbtui.agents.masking import SHORTEST_MASKED
from rbtui.agents.process import Cancelled
from rbtui.agents.spec import AgentSpec
from rbtui.core.bundled import bundled
from rbtui.flows.code import PrCode
from rbtui.flows.review_outcome import Outcome, outcome_of
from rbtui.flows.workspace import DATABASE_FILE, Workspace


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

    def review(self, code: PrCode, attempt: int, stop: threading.Event) -> Outcome:
        task = Task(code.pr, attempt, Path(tempfile.mkdtemp(dir=self._scratch, prefix="")))
        try:
            task.write_inputs(code.patch())
            code.checkout(task.checkout)
            if stop.is_set():
                raise Cancelled
            return outcome_of(self._launcher.spec, self._launcher.run(task, stop), code)
        finally:
            self._launcher.discard(task)


def _own_workspaces() -> list[Path]:
    """The default workspace and the demo's, which lie side by side."""
    return [database.parent for database in Workspace.demo_home().parent.glob(f"*/{DATABASE_FILE}")]
