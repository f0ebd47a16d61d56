"""A page that starts long jobs."""

from collections.abc import Callable
from typing import Any

from rbtui.core.progress import Flow, Progress
from rbtui.flows.judges.choice import judge_name
from rbtui.flows.scoring.evaluate import judge_changes, judge_workspace
from rbtui.tui.pages.page import Page
from rbtui.tui.runtime.jobs import Job


def receipt_of(done: Any) -> str:
    return "\n".join(done.lines())


class JobPage(Page):
    def started(self) -> None:
        """A job has begun."""

    def start_job(
        self,
        title: str,
        flow: Callable[[], Flow[Any]],
        receipt: Callable[[Any], str] = receipt_of,
        *,
        kind: str = "",
        then_judge: bool = False,
        on_done: Callable[[Any], object] | None = None,
    ) -> Job:
        """New findings are judged straight away, by the judge on show, if that one runs here."""
        workspace, judge = self.state.workspace, self.state.judge

        def work() -> Flow[Any]:
            result = yield from flow()
            yield Progress("", notice=receipt(result))
            if problem := getattr(result, "problem", None):
                yield Progress("", notice=str(problem))
            if then_judge and (judged := (yield from judge_changes(workspace, judge))):
                yield Progress("", notice=str(judged))
            return result

        job = self.workbench.jobs.start(title, work, on_done, kind=kind)
        self.started()
        return job

    def action_run_judge(self) -> None:
        workspace, judge = self.state.workspace, self.state.judge
        title = f"Judge with {judge_name(workspace, judge)}"
        self.start_job(title, lambda: judge_workspace(workspace, judge), str, kind="judge")
