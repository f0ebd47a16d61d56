"""Reading the workspace in the background: the scores first, and then the queue."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pkgutil import resolve_name

from rbtui.core.progress import Flow, Progress
from rbtui.flows.triage.workbench_state import Loaded
from rbtui.tui.context import WorkbenchContext
from rbtui.tui.page_registry import PAGES
from rbtui.tui.runtime.jobs import Job

_REST_SECONDS = 0.3


class Loader:
    def __init__(self, workbench: WorkbenchContext) -> None:
        self._workbench, self._state = workbench, workbench.state
        self.typed_unseen = False  # some key was typed at a page that awaited a reading
        self.typed_at = 0.0
        self._urgent = False  # `_page_waits`, for the reading's own thread
        self._loading: Job | None = None
        self._queueing: Job | None = None  # stays after a failure, which is then not repeated
        self._seen_version, self._started, self._next_load = -1, 0.0, 0.0

    @property
    def reloading(self) -> bool:
        return self._loading is not None

    def reload(self) -> None:
        for job in filter(None, (self._loading, self._queueing)):
            job.cancelling = True
        self._seen_version, self._started = self._state.outside_version, time.monotonic()
        flow, self._queueing = self._state.load(scores_first=True), None
        self._loading = self._workbench.jobs.start(
            "Reading the workspace", lambda: flow, self._loaded, quiet=True
        )

    def tick(self) -> None:
        due = self._loading is None and time.monotonic() >= self._next_load
        if due and self._state.outside_version != self._seen_version:
            self.reload()
        elif self._page_waits or self._urgent:
            self.read_queue_if_due()

    def read_queue_if_due(self) -> None:
        """Threads share one core, so the work for the page on show goes first."""
        jobs, state, self._urgent = self._workbench.jobs, self._state, self._page_waits
        if self._loading or self._queueing or not state.instead_of_queue:
            return
        if self._urgent or not any(job.quiet for job in jobs.unheard):
            flow = partial(self._giving_way, state.load_queue())
            self._queueing = jobs.start("Reading the queue", flow, self._queued, quiet=True)

    def _giving_way(self, flow: Flow[Loaded]) -> Flow[Loaded]:
        """Unless a page waits for it, it rests after each key, and imports the other pages."""
        for page in () if self._urgent else PAGES:
            yield Progress("")
            resolve_name(page.target)
        with closing(flow):
            while True:
                try:
                    yield next(flow)
                except StopIteration as end:
                    loaded: Loaded = end.value
                    return loaded
                while not self._urgent and time.monotonic() < self.typed_at + _REST_SECONDS:
                    time.sleep(_REST_SECONDS / 10)

    def failed(self, job: Job) -> None:
        if job is self._loading:
            self._loading = None
            self._state.give_up_loading()
        elif job is self._queueing:
            self._state.instead_of_queue = f"The queue could not be read. {job.error}"
        else:
            return
        self._workbench.redraw()

    @property
    def _page_waits(self) -> bool:
        return bool(self._workbench.page and self._workbench.page.awaited)

    def _loaded(self, loaded: Loaded) -> None:
        workbench, now = self._workbench, time.monotonic()
        # Reading takes at most a fifth of the time while another process keeps writing.
        self._loading, self._next_load = None, now + max(1, 4 * (now - self._started))
        if workbench.place.pr_key not in loaded.keys:
            workbench.place.pr_key = None
        workbench.prefetcher.look_for_code_again()
        self._show(self._state.adopt, loaded)

    def _queued(self, loaded: Loaded) -> None:
        self._show(self._state.adopt_queue, loaded)

    def _show(self, adopt: Callable[[Loaded], None], loaded: Loaded) -> None:
        workbench = self._workbench
        with workbench.guard.watching_selection():
            with workbench.reporting():
                adopt(loaded)
            workbench.redraw()
        if self.typed_unseen and not self._page_waits:
            self.typed_unseen = False
            workbench.guard.selection_replaced("The page had nothing to show yet.")
