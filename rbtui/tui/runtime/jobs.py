"""Flows that run in the background, with progress and cancel."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from textual.message import Message

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Pace, Progress, finish
from rbtui.flows.workspace import Workspace


class _Cancelled(Exception):
    pass


@dataclass(eq=False)
class Job:
    title: str
    on_done: Callable[[Any], object] | None = None
    quiet: bool = False  # the workbench's own housekeeping: not listed, and changes nothing
    kind: str = ""  # the guide's step that it works on, whichever page started it
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    step: Progress = field(default_factory=lambda: Progress(""))
    pace: Pace = field(default_factory=Pace)
    result: Any = None
    error: str = ""
    notices: list[str] = field(default_factory=list)
    cancelling: bool = False
    thread: threading.Thread | None = None

    @property
    def progress(self) -> str:
        """What it is doing, and how far it is."""
        step = self.step
        if self.cancelling:
            return "Stopping…"
        if not step.total:
            return step.task or self.title
        left = self.pace.time_left(time.monotonic())
        return f"{step.task} {step.done / step.total:.0%} {left}".strip()


@dataclass
class JobEnded(Message):
    job: Job


@dataclass
class Notice(Message):
    text: str
    job: Job | None = None


class Jobs:
    """`post` must be safe to call from any thread."""

    def __init__(self, workspace: Workspace, post: Callable[[Message], object]) -> None:
        self.all: list[Job] = []
        self.unheard: set[Job] = set()  # started, and their end not yet dealt with
        self._workspace, self._post = workspace, post

    @property
    def running(self) -> list[Job]:
        return [job for job in self.all if job.state == "running"]

    def start(
        self,
        title: str,
        make_flow: Callable[[], Flow[Any]],
        on_done: Callable[[Any], object] | None = None,
        *,
        quiet: bool = False,
        kind: str = "",
    ) -> Job:
        """`on_done` gets the flow's result on the interface's thread."""
        job = Job(title, on_done, quiet, kind)
        job.thread = threading.Thread(target=self._run, args=(job, make_flow), daemon=True)
        self.all = [*(j for j in self.all if not j.quiet or j.state == "running"), job]
        self.unheard.add(job)
        job.thread.start()
        return job

    def stop_all(self) -> None:
        """Cancel, and wait: a flow may have processes to end."""
        running = self.running
        for job in running:
            job.cancelling = True
        for job in running:
            if job.thread:
                job.thread.join()

    def _run(self, job: Job, make_flow: Callable[[], Flow[Any]]) -> None:
        def on_progress(step: Progress) -> None:
            if job.cancelling:
                raise _Cancelled
            if step.notice:
                job.notices.append(step.notice)
                self._post(Notice(step.notice, job))
            if step.task:
                job.pace.note(step, time.monotonic())
                job.step = step

        try:
            job.result = finish(make_flow(), on_progress)
            job.state = "done"
        except _Cancelled:
            job.state = "cancelled"
        except Exception as error:  # a failed job must not take the workbench with it
            known = isinstance(error, RbtuiError | OSError)
            job.error, job.state = str(error) if known else repr(error), "failed"
        finally:
            self._workspace.store.close()  # this thread's connection only
            self._post(JobEnded(job))
