"""Tells the user when the better judge has been installed, and changes to it only if asked."""

from textual.content import Content

from rbtui.core.progress import Flow
from rbtui.flows.judges.choice import set_default_judge
from rbtui.flows.judges.readiness import Readiness, better_judge_readiness
from rbtui.flows.judges.registry import best_with
from rbtui.tui.context import WorkbenchContext
from rbtui.tui.render import styled_text
from rbtui.tui.runtime.jobs import Notice
from rbtui.tui.widgets.dialogs import Confirm

_BETTER = best_with(encoder=True)
_BRIEFLY = {
    "installing": (f"⟳ installing {_BETTER}", "$text-secondary"),
    "failed": (f"{_BETTER} is not installed", "$text-warning"),
    "ready": (f"{_BETTER} is ready", "$text-success"),
}


class JudgeOffer:
    """It opens no dialog unasked, which would take the keys of someone who is triaging."""

    def __init__(self, workbench: WorkbenchContext) -> None:
        self._workbench, self._workspace = workbench, workbench.state.workspace
        self.readiness = Readiness("")

    @property
    def status(self) -> Content | None:
        state = self.readiness.state
        return styled_text.line(*_BRIEFLY[state]) if state else None

    def begin(self) -> None:
        """Someone who chose the weaker judge with the better one at hand is left alone."""
        found = better_judge_readiness(self._workspace)
        if found.state != "ready" or self._workbench.opening.offer_judge:
            self._show(found)

    def look_again(self) -> None:
        if self.readiness.state:
            with self._workbench.reporting():
                self._show(better_judge_readiness(self._workspace))

    def ask(self) -> None:
        page = self._workbench.page
        if self.readiness.state != "ready" or not page:
            self._tell()
            return
        question = (
            f"Judge with `{_BETTER}`, and make it this workspace's judge? It also compares what "
            "findings mean, so scores will change. Your verdicts stay."
        )
        page.ask(Confirm("Change the judge", question), lambda _: self._change())

    def _show(self, found: Readiness) -> None:
        if found != self.readiness:
            self.readiness = found
            self._tell()
            if self._workbench.page:
                self._workbench.page.draw_status()

    def _tell(self) -> None:
        palette = self._workbench.key_for("palette")
        sentences = {
            "installing": f"The {_BETTER} judge is being installed in the background. Until you "
            f"change to it, scores are by {best_with(encoder=False)}, which matches less well.",
            "failed": f"The {_BETTER} judge could not be installed. {self.readiness.failure}",
            "ready": f"The {_BETTER} judge is ready. To change to it, press {palette} and type "
            f'"use {_BETTER}".',
        }
        if sentence := sentences.get(self.readiness.state):
            self._workbench.post_message(Notice(sentence))

    def _change(self) -> None:
        from rbtui.flows.scoring.evaluate import judge_workspace

        def work() -> Flow[None]:
            # The scores on show stay until there are others, and for good if judging fails.
            yield from judge_workspace(self._workspace, _BETTER)
            set_default_judge(self._workspace, _BETTER)

        def changed(_: None) -> None:
            self._workbench.state.judge = None
            self._workbench.post_message(Notice(f"This workspace's judge is now {_BETTER}."))

        self._show(Readiness(""))
        self._workbench.jobs.start(f"Judge with {_BETTER}", work, changed, kind="judge")
