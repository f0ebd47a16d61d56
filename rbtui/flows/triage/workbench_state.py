"""The workbench's state, without any of its drawing.

The scores are those of one snapshot, with the verdicts given here since. Once another connection
has committed they stand still until the next reading, so that they never mix two states. A PR that
is read meanwhile is shown as it is now, and its questions are asked anew.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from rbtui.core.progress import Flow, Progress
from rbtui.core.records import PullRequest
from rbtui.flows.judges.choice import judge_names
from rbtui.flows.prs.carry import scored_revisions
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.cases import Case
from rbtui.flows.scoring.results import Leaderboard, View, leaderboard
from rbtui.flows.scoring.snapshots import save_snapshot
from rbtui.flows.triage.queue import (
    Grouper,
    Member,
    Priority,
    QueueQuestion,
    gathered,
    questions_of,
)
from rbtui.flows.triage.verdicts import Step, VerdictRecorder
from rbtui.flows.workspace import Workspace

_CASES_IN_MEMORY = 24
_ANSWERS = ("link", "valid", "duplicate")


@dataclass(frozen=True, slots=True, eq=False)
class GoldenCounts:
    """Made anew whenever its PR is read, so what is derived from the PR can be cached by it."""

    pr: PullRequest
    golden_count: int
    proposal_count: int


@dataclass(slots=True)
class Loaded:
    """What one background reading of the workspace gave."""

    version: int | None = None  # the store's `outside_version` just before the reading
    cache: CaseCache | None = None  # None while the workspace has no PRs
    keys: list[str] = field(default_factory=list)
    golden: dict[str, GoldenCounts] = field(default_factory=dict)
    asked: dict[str, list[QueueQuestion]] = field(default_factory=dict)  # one for each finding
    questions: dict[str, list[QueueQuestion]] = field(default_factory=dict)  # one for each issue


def _missing_from(
    these: Sequence[QueueQuestion], those: Sequence[QueueQuestion]
) -> list[QueueQuestion]:
    known = {question.key: question for question in these}
    return [question for question in those if known.get(question.key) != question]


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
        self.grouper = Grouper(workspace)
        self.judge = judge
        self.judge_only = False
        self.only_pr = only_pr
        self.pairs = None if pairs is None else {(found, golden) for _, found, golden in pairs}
        self.ready = False
        self.next_set: str | None = None  # to show after the next reading, which will have it
        self._view = View(set_name)
        self._loaded = Loaded()
        self._board: Leaderboard | None = None
        self._queue: list[QueueQuestion] | None = None
        self._queued_prs: dict[str, int] = {}
        self._groups: dict[str, dict[str, Hashable]] = {}
        self._skipped: dict[tuple[str, str], int] = {}
        self._changed_while_loading: set[str] = set()
        self._regrouped_while_loading: set[str] = set()

    def load(self) -> Flow[Loaded]:
        self._changed_while_loading.clear()
        self._regrouped_while_loading.clear()
        return self._load(self.outside_version)

    def _load(self, version: int) -> Flow[Loaded]:
        with self.workspace.store.snapshot():
            keys = self.workspace.store.prs.keys()
            if not keys:
                return Loaded(version)
            cache = CaseCache(
                self.workspace, self.judge, judge_only=self.judge_only, keep=_CASES_IN_MEMORY
            )
            loaded = Loaded(version, cache, keys)
            for done, key in enumerate(keys):
                yield Progress("Reading the workspace", done, len(keys))
                self._read(loaded, key)
                cache.summary(key)
                loaded.questions[key] = gathered(loaded.asked[key], self._groups.get(key, {}))
        return loaded

    def adopt(self, loaded: Loaded) -> None:
        self._loaded, self.ready = loaded, True
        self._board = self._queue = None
        if self.next_set:
            self._view, self.next_set = replace(self._view, set_name=self.next_set), None
        if self._view.set_name not in self.sets:
            self._view = replace(self._view, set_name=None)
        for key in self._regrouped_while_loading.intersection(loaded.keys):
            self._ask_again(key)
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
        return self._loaded.golden[pr_key]

    @property
    def view(self) -> View:
        return self._view

    @view.setter
    def view(self, view: View) -> None:
        if view.set_name != self._view.set_name:
            self._queue = None
        self._view, self._board = view, None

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
        if self._queue is None:
            everywhere = self._loaded.keys if self.pairs is not None else self.pr_keys
            keys = [self.only_pr] if self.only_pr else everywhere
            self._queued_prs = {key: place for place, key in enumerate(keys)}
            questions = (q for key in keys for q in self._loaded.questions.get(key, ()))
            self._queue = sorted(questions, key=self._turn)
        return self._queue

    def _turn(self, question: QueueQuestion) -> tuple[int, Priority, int, tuple[int, ...]]:
        skipped = self._skipped.get(question.key, 0) if self._skipped else 0
        return skipped, question.priority, self._queued_prs[question.pr_key], question.order

    def row_of(
        self, pr_key: str, finding_ids: Collection[str], golden_id: str | None
    ) -> int | None:
        """The first row of the queue that asks about one of these findings, in whichever group.

        With a `golden_id`, it must be the question's golden finding; an empty one means none.
        """
        queue = self.queue
        turns = [
            self._turn(question)
            for question in (
                self._loaded.questions.get(pr_key, ()) if pr_key in self._queued_prs else ()
            )
            if golden_id in (None, question.key[1])
            and any(f.id in finding_ids for f in question.findings or [question.lead])
        ]
        return bisect_left(queue, min(turns), key=self._turn) if turns else None

    @property
    def proposal_count(self) -> int:
        """Golden findings that wait to be accepted."""
        return sum(counts.proposal_count for counts in self._loaded.golden.values())

    @property
    def answered_count(self) -> int:
        """The answers since the start. A note or a new severity answers no question."""
        return sum(
            any(verdict.change.kind in _ANSWERS for verdict in step.verdicts)
            for step in self.recorder.done
        )

    def skip(self, question: QueueQuestion) -> None:
        """Send it to the end of the queue, until the workbench closes."""
        self._skipped[question.key] = max(self._skipped.values(), default=0) + 1
        self._queue = None

    def refresh(self, pr_key: str, decided: Collection[str] = ()) -> None:
        """Read one PR again, after a verdict."""
        self._changed_while_loading.add(pr_key)
        if pr_key not in self._loaded.asked:
            return
        with self.workspace.store.snapshot():
            if self.outdated:
                self.cache.forget(pr_key, keep_summary=True)
            else:
                self.cache.forget(pr_key, decided)
                self._board = None
            self._read(self._loaded, pr_key)
            self.cache.summary(pr_key)  # later, it might be of another state
        self._ask_again(pr_key)

    def refresh_after(self, step: Step) -> None:
        """Read its PR again, and the revisions that its verdicts carried to."""
        with self.workspace.store.snapshot():
            for revision in scored_revisions(self.workspace, step.pr_key):
                self.refresh(revision.key)
            self.refresh(step.pr_key, step.subjects)

    def ungrouped(
        self, questions: Iterable[QueueQuestion]
    ) -> tuple[PullRequest, list[Member]] | None:
        """The first PR of these questions with findings that the matcher has not grouped yet."""
        for key in dict.fromkeys(question.pr_key for question in questions):
            members = {m.finding.id: m for q in self._loaded.asked[key] for m in q.members}
            if not members.keys() <= self._groups.get(key, {}).keys():
                return self.cache.summary(key).pr, list(members.values())
        return None

    def regroup(self, pr_key: str, groups: dict[str, Hashable]) -> None:
        """Take the matcher's groups, except for findings that a person set apart."""
        known = self._groups.get(pr_key, {})
        apart = {id_: issue for id_, issue in known.items() if issue == (id_,)}
        self._groups[pr_key] = known | groups | apart
        self._regrouped_while_loading.add(pr_key)
        self._ask_again(pr_key)

    def split(self, question: QueueQuestion) -> None:
        """Ask about each finding of a group on its own."""
        self._groups.setdefault(question.pr_key, {}).update(
            {f.id: (f.id,) for f in question.findings}
        )
        self._regrouped_while_loading.add(question.pr_key)
        self._ask_again(question.pr_key)

    def save_scores(self) -> None:
        """Store a snapshot of each set in which something was decided here."""
        if not self.recorder.touched:
            return
        with self.workspace.store.snapshot():
            usable = not (self.empty or self.cache.judge_only or self.outdated)
            cache = self.cache if usable else CaseCache(self.workspace, self.judge)
            names = [
                n for n, keys in cache.sets.items() if not self.recorder.touched.isdisjoint(keys)
            ]
            for key in (key for name in names for key in cache.sets[name]):
                cache.summary(key)
        for name in names:
            save_snapshot(cache, name, "triaged")

    def _ask_again(self, pr_key: str) -> None:
        before = self._loaded.questions.get(pr_key, [])
        after = gathered(self._loaded.asked.get(pr_key, ()), self._groups.get(pr_key, {}))
        self._loaded.questions[pr_key] = after
        if self._queue is not None and pr_key in self._queued_prs and after != before:
            # Going through the whole queue would take longer than the verdict itself.
            self._queue = queue = list(self._queue)
            for question in _missing_from(after, before):
                del queue[bisect_left(queue, self._turn(question), key=self._turn)]
            for question in _missing_from(before, after):
                insort(queue, question, key=self._turn)

    def _read(self, loaded: Loaded, pr_key: str) -> None:
        assert loaded.cache is not None
        pairs, case = self.pairs, loaded.cache.case(pr_key)
        if pairs is not None:
            pairs = pairs - {
                (finding_id, verdict.change.other)
                for step in list(self.recorder.done)
                for verdict in step.verdicts
                if verdict.change.kind in ("link", "valid")
                for finding_id in case.evidence.verdicts.holds_for(verdict)
            }
        loaded.asked[pr_key] = questions_of(case, pairs, earlier=loaded.asked.get(pr_key))
        loaded.golden[pr_key] = GoldenCounts(case.pr, len(case.golden), case.proposal_count)
