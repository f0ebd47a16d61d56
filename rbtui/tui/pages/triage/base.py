"""What the parts of the triage page share. Each part is a subclass, and the page is all of them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from textual.content import Content

from rbtui.core.records import PullRequest
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.queue import QueueQuestion
from rbtui.tui.diff.model import Mark
from rbtui.tui.pages.triage.verdict_page import VerdictPage


class TriageBase(VerdictPage):
    """A part adds its `BINDINGS` and actions, and extends the hooks below through `super()`."""

    @property
    def scan(self) -> PullRequest | None:
        """The scan that the page is limited to. None for a benchmark, and while it is read."""
        key, state = self.workbench.opening.pr_key, self.state
        if key is None or state.empty or key not in state.pr_keys:
            return None
        pr = state.cache.summary(key).pr
        return pr if pr.kind == "scan" else None

    @property
    def checkout(self) -> Path | None:
        """The scan's working tree."""
        return self.workbench.opening.checkout

    @property
    def awaited(self) -> str:
        state = self.state
        switching = state.ready and state.only_pr and state.only_pr not in state.pr_keys
        return "Reading the scan…" if switching and self.workbench.reloading else super().awaited

    def selection(self) -> list[QueueQuestion]:
        """What a verdict key would decide: the ticked rows, or else the group or row selected."""
        raise NotImplementedError

    def show_scan(self, pr_key: str) -> None:
        """Go over to a newer scan of the checkout. The filter and the grouping stay."""
        workbench = self.workbench
        workbench.opening = replace(workbench.opening, pr_key=pr_key)
        workbench.place.pr_key = self.state.only_pr = pr_key
        self.state.recorder.newest_scan = self.state.workspace.find_pr(pr_key)
        workbench.reload()
        self.redraw()

    def details(self, case: Case, question: QueueQuestion) -> list[Content]:
        """Lines to show under a finding's message."""
        return []

    def draw_code(self, case: Case, question: QueueQuestion, marks: Sequence[Mark]) -> None:
        """Fill the code pane for a finding."""
        self.show_code(case.pr, marks, question.lead.id)

    def scan_facts(self) -> list[Content]:
        """A few words each, for the heading."""
        return []

    def next_steps(self) -> list[str]:
        """Lines to show when nothing is left to triage."""
        return []

    def needs_a_row(self, action: str) -> bool:
        """Whether an action is off while the list is empty."""
        return True

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if self.needs_a_row(action):
            return super().check_action(action, parameters)
        return not self.awaited and not self.state.empty and self.applies(action)
