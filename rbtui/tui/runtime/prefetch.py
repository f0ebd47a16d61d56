"""The cases and code that pages show, read before they are asked for."""

from collections.abc import Sequence

from textual.cache import LRUCache

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import PullRequest
from rbtui.flows.prs.code import PrCode, open_code
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.workbench_state import WorkbenchState
from rbtui.tui.runtime.jobs import Job, Jobs


class Prefetcher:
    def __init__(self, state: WorkbenchState, jobs: Jobs) -> None:
        self._state, self._jobs = state, jobs
        self._opened: LRUCache[PullRequest, PrCode] = LRUCache(12)
        self._without_code: set[str] = set()
        self._wanted: list[str] = []
        self._reading: Job | None = None

    def code(self, pr: PullRequest) -> PrCode | None:
        """The same object each time: the diff view takes another object for other code."""
        if not self._knows_code(pr):
            self._keep_code(pr, open_code(self._state.workspace, pr))
        return self._opened.get(pr)

    def look_for_code_again(self) -> None:
        """It may have been fetched meanwhile."""
        self._without_code.clear()

    def read_ahead(self, pr_keys: Sequence[str]) -> None:
        """Read the PRs that are likely to come next, while the user looks at this one."""
        self._wanted = list(pr_keys)
        if self._reading not in self._jobs.unheard:
            self._read_next()

    def _read_next(self) -> None:
        while self._wanted and not self._state.empty:
            key, cache = self._wanted.pop(0), self._state.cache
            if not (cache.holds(key) and self._knows_code(cache.case(key).pr)):
                self._start(key)
                return

    def _start(self, pr_key: str) -> None:
        cache = self._state.cache
        keep = self._state.keeper(pr_key)

        def read() -> Flow[tuple[Case, PrCode | None] | None]:
            try:
                case = cache.read(pr_key)
                yield Progress("")
                _ = case.shown  # worked out now, and kept
                yield Progress("")
                return case, open_code(cache.workspace, case.pr)
            except (RbtuiError, OSError):
                return None  # the page says why, if it comes to that PR

        def done(found: tuple[Case, PrCode | None] | None) -> None:
            if found:
                case, code = found
                keep(case)
                if not self._knows_code(case.pr):
                    self._keep_code(case.pr, code)
            self._read_next()

        self._reading = self._jobs.start("Reading ahead", read, done, quiet=True)

    def _knows_code(self, pr: PullRequest) -> bool:
        return pr in self._opened or pr.key in self._without_code

    def _keep_code(self, pr: PullRequest, code: PrCode | None) -> None:
        if code:
            self._opened[pr] = code
        else:
            self._without_code.add(pr.key)
