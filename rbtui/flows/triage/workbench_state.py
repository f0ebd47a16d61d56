"""The workbench's state, without any of its drawing.

The scores are those of one snapshot, with the verdicts given here since. Once another connection
has committed they stand still until the next reading, so that they never mix two states. A PR that
is read meanwhile is shown as it is now, and its questions are asked anew.

Scores come from kept summaries, and the queue needs findings too. So a first reading may bring the
scores alone, and a later one asks again only about the PRs that have changed.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from rbtui.core.progress import Flow, Progress
from rbtui.core.records import PullRequest
from rbtui.flows.judges.choice import judge_names
from rbtui.flows.prs.carry import scored_revisions
from rbtui.flows.scoring.case_cache import CaseCache, CaseSummary
from rbtui.flows.scoring.cases import Case
from rbtui.flows.scoring.results import Leaderboard, View, leaderboard
from rbtui.flows.scoring.snapshots import save_snapshot
from rbtui.flows.triage.open_questions import OpenQuestions, PrQuestions
from rbtui.flows.triage.queue import QueueQuestion
from rbtui.flows.triage.verdicts import Step, VerdictRecorder
from rbtui.flows.workspace import Workspace

_CASES_IN_MEMORY = 24
_NO_QUEUE_YET = "Reading the queue…"


@dataclass(frozen=True, slots=True, eq=False)
class GoldenCounts:
    """Made anew whenever its PR is read, so what is derived from the PR can be cached by it."""

    pr: PullRequest
    golden_count: int
    proposal_count: int

    @classmethod
    def of(cls, summary: CaseSummary) -> "GoldenCounts":
        return cls(summary.pr, summary.golden_count, summary.proposal_count)


@dataclass(slots=True)
class Loaded:
    """What one background reading of the workspace gave."""

    version: int | None = None  # the store's `outside_version` just before the reading
    cache: CaseCache | None = None  # None while the workspace has no PRs
    keys: list[str] = field(default_factory=list)
    golden: dict[str, GoldenCounts] = field(default_factory=dict)
    questions: dict[str, PrQuestions] | None = None  # None if the queue is still to be read


class WorkbenchState:
    """The flow that `load` gives may run in a thread. All else belongs to the interface's own."""

    def __init__(
        self,
        workspace: Workspace,
        set_name: str | None = None,
        judge: str | None = None,
        only_pr: str | None = None,
        pairs: Sequence[tuple[str, str, str]] | None = None,
    ) -> None:
        self.workspace = workspace
        self.recorder = VerdictRecorder(workspace)
        self.judge = judge
        self.judge_only = False
        self.only_pr = only_pr
        self.pairs = None if pairs is None else {(found, golden) for _, found, golden in pairs}
        self.questions = OpenQuestions(self)
        self.ready = False
        self.instead_of_queue = _NO_QUEUE_YET  # empty once there is a queue
        self.next_set: str | None = None  # to show after the next reading, which will have it
        self._view = View(set_name)
        self._loaded = Loaded()
        self._board: Leaderboard | None = None
        self._changed_while_loading: set[str] = set()
        self._asked: dict[str, tuple[str | None, PrQuestions]] = {}  # by PR, with its stamp then

    def load(self, *, scores_first: bool = False) -> Flow[Loaded]:
        """With `scores_first`, a queue that must be read from its start is left to `load_queue`."""
        self._changed_while_loading.clear()
        if self.only_pr in self._loaded.keys and self.only_pr not in (self._loaded.questions or ()):
            self.instead_of_queue = _NO_QUEUE_YET  # it has gone over to another PR
        return self._load(self.outside_version, scores_first)

    def _load(self, version: int, scores_first: bool) -> Flow[Loaded]:
        with self.workspace.store.snapshot():
            keys = self.workspace.store.prs.keys()
            if not keys:
                return Loaded(version, questions={})
            cache = CaseCache(
                self.workspace, self.judge, judge_only=self.judge_only, keep=_CASES_IN_MEMORY
            )
            loaded = Loaded(version, cache, keys)
            # Earlier scans of a checkout pile up, and are summarised if a page comes to them.
            prs = self.workspace.store.prs.all() if self.only_pr else ()
            later = {pr.key for pr in prs if pr.kind == "scan"}
            later = later.difference([self.only_pr], *cache.sets.values())
            for done, key in enumerate(keys):
                yield Progress("Reading the workspace", done, len(keys))
                if key not in later:
                    loaded.golden[key] = GoldenCounts.of(cache.summary(key))
            if not scores_first or self._has_queue_like(cache):
                loaded.questions = yield from self._ask(cache, keys)
        return loaded

    def _has_queue_like(self, cache: CaseCache) -> bool:
        shown = None if self.instead_of_queue else self._loaded.cache
        return bool(shown and (shown.judge, shown.judge_only) == (cache.judge, cache.judge_only))

    def load_queue(self) -> Flow[Loaded]:
        """For `adopt_queue`, after a reading that left the queue out. It may run in a thread."""

        def read(scores: Loaded, cache: CaseCache) -> Flow[Loaded]:
            return replace(scores, questions=(yield from self._ask(cache, scores.keys)))

        return read(self._loaded, self.cache)

    def _ask(self, cache: CaseCache, keys: Sequence[str]) -> Flow[dict[str, PrQuestions]]:
        asked, only = {}, self.only_pr
        with self.workspace.store.snapshot():
            present = set(self.workspace.store.prs.keys())
            wanted = [key for key in keys if key in present and only in (None, key)]
            read = self.questions.reader(cache)
            for done, key in enumerate(wanted):
                yield Progress("Reading the queue", done, len(wanted))
                # A scan's questions also depend on the verdicts on other scans.
                stamp, known = None if only else cache.stamp(key), self._asked.get(key)
                if not (stamp and known and known[0] == stamp):
                    known = self._asked[key] = stamp, read(key)
                asked[key] = known[1]
        return asked

    def adopt(self, loaded: Loaded) -> None:
        self._loaded, self.ready = loaded, True
        self._board = None
        if self.next_set:
            self._view, self.next_set = replace(self._view, set_name=self.next_set), None
        if self._view.set_name not in self.sets:
            self._view = replace(self._view, set_name=None)
        self.adopt_queue(loaded)

    def adopt_queue(self, loaded: Loaded) -> None:
        if loaded.cache is not self._loaded.cache:
            return  # the workspace was read again meanwhile
        self.instead_of_queue = _NO_QUEUE_YET if loaded.questions is None else ""
        self._loaded.questions = loaded.questions
        self.questions.adopt(loaded.questions or {})
        for key in self._changed_while_loading.intersection(loaded.keys):
            self.refresh(key)

    @property
    def outside_version(self) -> int:
        """Changes whenever another command, or a job, commits."""
        return self.workspace.store.outside_version()

    @property
    def outdated(self) -> bool:
        """Whether another command, or a job, has committed since the workspace was read."""
        return self.outside_version != self._loaded.version

    def give_up_loading(self) -> None:
        """After a reading failed, the choices go back to those of what is on show."""
        self.ready = True
        if cache := self._loaded.cache:
            self.judge_only = cache.judge_only
            self.judge = self.judge and cache.judge.name
        else:
            self.instead_of_queue = ""

    @property
    def cache(self) -> CaseCache:
        assert self._loaded.cache is not None, "only pages with PRs to show ask for it"
        return self._loaded.cache

    @property
    def empty(self) -> bool:
        return self._loaded.cache is None

    @property
    def sets(self) -> dict[str, list[str]]:
        return {} if self.empty else self.cache.sets

    def case(self, pr_key: str) -> Case:
        """The case that the PR's questions come from. Reading it may change the queue."""
        if not self.cache.holds(pr_key):
            with self.workspace.store.snapshot():
                if self.outdated:
                    self.refresh(pr_key)
                return self.cache.case(pr_key)
        return self.cache.case(pr_key)

    def keeper(self, pr_key: str) -> Callable[[Case], None]:
        """Takes a case that another thread is about to read, unless anything changes meanwhile."""
        keep = self.cache.keeper(pr_key)
        return lambda case: None if self.outdated else keep(case)

    def agents(self) -> list[str]:
        """Those with results, as of now."""
        return self.workspace.store.reviews.agents()

    def judges(self) -> dict[str, bool]:
        """The judges to choose from, and whether each has judged anything here."""
        current = self.workspace.store.judges.current
        return {name: bool(current(name)) for name in judge_names(self.workspace)}

    def golden_counts(self, pr_key: str) -> GoldenCounts:
        if pr_key not in self._loaded.golden:
            self._loaded.golden[pr_key] = GoldenCounts.of(self.cache.summary(pr_key))
        return self._loaded.golden[pr_key]

    @property
    def view(self) -> View:
        return self._view

    @view.setter
    def view(self, view: View) -> None:
        if view.set_name != self._view.set_name:
            self.questions.list_again()
        self._view, self._board = view, None

    def score_again(self) -> None:
        """After a setting that the leaderboard reads has changed."""
        self._board = None

    @property
    def board(self) -> Leaderboard | None:
        """None when there is no set to score."""
        if self._board is None and self.sets:
            self._board = leaderboard(self.cache, self._view)
        return self._board

    @property
    def is_ranked(self) -> bool:
        """Whether `board` is at hand, with nothing to work out."""
        return self._board is not None

    @property
    def pr_keys(self) -> list[str]:
        """The PRs on show: the current set's, and those that belong to no set."""
        sets = self.sets
        current = set(sets[self.cache.find_set(self._view.set_name)] if sets else ())
        in_a_set = set[str]().union(*sets.values())
        return [key for key in self._loaded.keys if key in current or key not in in_a_set]

    @property
    def queue(self) -> list[QueueQuestion]:
        return self.questions.rows

    def queued_prs(self) -> list[str]:
        if self.only_pr:
            return [self.only_pr]
        return self._loaded.keys if self.pairs is not None else self.pr_keys

    @property
    def proposal_count(self) -> int:
        """Golden findings that wait to be accepted."""
        return sum(counts.proposal_count for counts in self._loaded.golden.values())

    def refresh(self, pr_key: str, decided: Collection[str] = ()) -> None:
        """Read one PR again, after a verdict."""
        self._changed_while_loading.add(pr_key)
        if pr_key not in self._loaded.keys:
            return
        with self.workspace.store.snapshot():
            if self.outdated:
                self.cache.forget(pr_key, keep_summary=True)
            else:
                self.cache.forget(pr_key, decided)
                self._board = None
            case = self.cache.case(pr_key)
            counts = len(case.golden), case.proposal_count
            self._loaded.golden[pr_key] = GoldenCounts(case.pr, *counts)
            self.cache.summary(pr_key)  # later, it might be of another state
            self.questions.refresh(case)

    def refresh_after(self, step: Step) -> None:
        """Read its PR again, and the revisions that its verdicts carried to."""
        with self.workspace.store.snapshot():
            for revision in scored_revisions(self.workspace, step.pr_key):
                self.refresh(revision.key)
            self.refresh(step.pr_key, step.subjects)

    def save_scores(self) -> None:
        """Store a snapshot of each set in which something was decided here."""
        if not self.recorder.touched:
            return
        with self.workspace.store.snapshot():
            cache = CaseCache(self.workspace, self.judge)  # a new one keeps what was decided on
            names = [
                n for n, keys in cache.sets.items() if not self.recorder.touched.isdisjoint(keys)
            ]
            for key in (key for name in names for key in cache.sets[name]):
                cache.summary(key)
        for name in names:
            save_snapshot(cache, name, "triaged")
