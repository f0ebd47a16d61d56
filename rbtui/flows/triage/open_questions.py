"""The workbench's queue: every PR's open questions, grouped and in order.

A question keeps the place that it got when it was first listed, until `reorder`. So answers, undo
and readings in the background never move rows past each other.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from rbtui.core.records import PullRequest
from rbtui.core.scoring.counts import PrOutcomes
from rbtui.core.triage.query import tool_name
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.cases import Case
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.triage.cached_questions import Asked, CachedQuestions
from rbtui.flows.triage.history.track_record import TrackRecord, track_record
from rbtui.flows.triage.order import count_changes
from rbtui.flows.triage.order.count_changes import CountChanges
from rbtui.flows.triage.order.effects import NO_RANK, Effect, Effects, LinkDoubts, link_doubts
from rbtui.flows.triage.order.open_ranks import OpenRanks, RankBounds
from rbtui.flows.triage.queue import UNSURE, Member, Priority, QueueQuestion, gathered, questions_of
from rbtui.flows.triage.same_issue import Grouper, scan_issues
from rbtui.flows.triage.verdicts import Step, VerdictRecorder
from rbtui.flows.workspace import Workspace

_REMOVED_ONE_BY_ONE = 50  # rows; with more, one pass over the queue is quicker


class QueueOwner(Protocol):
    """What the queue reads of the workbench's state."""

    workspace: Workspace
    recorder: VerdictRecorder
    only_pr: str | None
    pairs: set[tuple[str, str]] | None  # of (finding id, golden id): only these are asked about

    @property
    def board(self) -> Leaderboard | None: ...

    @property
    def outdated(self) -> bool: ...

    def queued_prs(self) -> Sequence[str]: ...


class ScanFacts(NamedTuple):
    """What a scan that is triaged alone needs before its first row is shown."""

    issues: Mapping[str, Hashable]  # of all its findings, decided ones too
    record: TrackRecord


class PrQuestions(NamedTuple):
    """What one reading of a PR left to ask."""

    pr: PullRequest
    asked: list[QueueQuestion]  # one for each finding
    doubts: LinkDoubts
    outcomes: PrOutcomes | None  # with all that is asked undecided; None for a scan on its own
    scan: ScanFacts | None
    regrouped: Mapping[str, Hashable] | None = None  # the later groups that were known then
    questions: Sequence[QueueQuestion] = ()  # one for each issue


class OpenQuestions:
    """`reader` and `read` may run in a thread. All else belongs to the interface's own."""

    def __init__(self, owner: QueueOwner) -> None:
        self.grouper = Grouper(owner.workspace)
        self._owner = owner
        self._prs: dict[str, PrQuestions] = {}
        self._rows: list[QueueQuestion] | None = None
        self._queued_prs: dict[str, int] = {}
        self._regrouped: dict[str, Mapping[str, Hashable]] = {}  # replaced, never changed
        self._skipped: dict[tuple[str, str], int] = {}
        self._bounds = RankBounds()
        self._ranks: tuple[Leaderboard, OpenRanks | None] | None = None
        self._effects: Effects | None = None
        self._ordered_for: object = None
        self._places: dict[tuple[str, str], Effect] = {}
        self._changes = CountChanges()
        self._steps_seen: tuple[int, Step | None] = (0, None)
        self._count_before: int | None = None  # while a new reading is not listed yet

    def reader(self, cache: CaseCache) -> Callable[[str], PrQuestions]:
        """`read` by a PR's key, with what earlier runs have kept. For use within one snapshot."""
        if self._owner.only_pr or self._owner.pairs is not None:
            return lambda key: self.read(cache.read(key))
        kept = CachedQuestions(cache, self._bounds)

        def read(key: str) -> PrQuestions:
            if asked := kept.get(key):
                return self._gathered(PrQuestions(cache.workspace.find_pr(key), *asked, None), ())
            one = self.read(cache.read(key))
            if one.outcomes:
                kept.put(key, Asked(one.asked, one.doubts, one.outcomes))
            return one

        return read

    def read(self, case: Case, earlier: PrQuestions | None = None) -> PrQuestions:
        """Changes nothing: `adopt` takes what it gives."""
        pairs = self._owner.pairs
        if pairs is not None:
            pairs = pairs - {
                (finding_id, verdict.change.other)
                for step in list(self._owner.recorder.done)
                for verdict in step.verdicts
                if verdict.change.kind in ("link", "valid")
                for finding_id in case.evidence.verdicts.holds_for(verdict)
            }
        asked = questions_of(case, pairs, earlier.asked if earlier else None)
        if case.pr.kind == "scan" and case.pr.key == self._owner.only_pr:
            one = PrQuestions(case.pr, asked, {}, None, self._scan_facts(case, earlier))
        else:
            outcomes = self._bounds.outcomes(case, asked)
            one = PrQuestions(case.pr, asked, link_doubts(case, asked), outcomes, None)
        return self._gathered(one, earlier.questions if earlier else ())

    def _scan_facts(self, case: Case, earlier: PrQuestions | None) -> ScanFacts:
        reviews = case.reviews.items()
        known = earlier.scan if earlier else None
        if known and all(f.id in known.issues for _, one in reviews for f in one.findings):
            return known
        members = (Member(run, finding) for run, one in reviews for finding in one.findings)
        return ScanFacts(scan_issues(case.pr, members), track_record(self._owner.workspace))

    def adopt(self, prs: Mapping[str, PrQuestions]) -> None:
        """Take a reading of the whole workspace."""
        if not prs:  # as before another judge's questions are read
            self._places.clear()
            self._changes.clear()
            self._count_before = None
        elif self._prs and self._rows is not None:
            self._count_before = len(self._rows)
        self._prs = {key: self._regathered(one) for key, one in prs.items()}
        self._rows = self._ranks = self._effects = None

    def refresh(self, case: Case) -> None:
        """Ask a PR's questions anew, after a verdict. Nothing happens before the first `adopt`."""
        if not (before := self._prs.get(case.pr.key)):
            return
        done = self._owner.recorder.done
        steps = len(done), done[-1] if done else None
        if steps != self._steps_seen:
            self._steps_seen = steps
            self._changes.clear()
        after = self.read(case, before)
        if case.pr.key in self._queued_prs and self._rows is not None:
            decided = done[-1].subjects if done else ()
            ours = not self._owner.outdated
            old, new = before.questions, after.questions
            self._changes.compare(case, _not_among(old, new), _not_among(new, old), decided, ours)
        self._ranks = None
        self._replace(after)

    def list_again(self) -> None:
        """Other PRs are on show."""
        self._rows = self._effects = None
        self._places.clear()

    def reorder(self) -> None:
        """Between two visits: go by the ranking as it is now, if that is another contest."""
        if self._rows is not None and self._contest() != self._ordered_for:
            self.list_again()

    @property
    def rows(self) -> list[QueueQuestion]:
        """The same list for as long as nothing in it changes."""
        if self._rows is None:
            before = self._queued_prs
            self._queued_prs = {key: place for place, key in enumerate(self._owner.queued_prs())}
            questions = [q for key in self._queued_prs for q in self._questions(key)]
            if questions and not self._effects:
                self._effects = self._weigh(questions)
            self._rows = sorted(questions, key=self._turn)
            if before.keys().isdisjoint(self._queued_prs):
                self._changes.clear()
            elif self._count_before is not None:
                self._changes.add(count_changes.ELSEWHERE, len(questions) - self._count_before)
            self._count_before = None
        return self._rows

    @property
    def count(self) -> int:
        """Of `rows`, without putting them in order."""
        if self._rows is not None:
            return len(self._rows)
        return sum(len(self._questions(key)) for key in self._owner.queued_prs())

    @property
    def change(self) -> str:
        """Why the count has changed since the last verdict, beyond what that answered."""
        _ = self.rows
        return self._changes.sentence

    @property
    def ranks(self) -> OpenRanks | None:
        """What the questions left can still change. None where they bear on no ranking."""
        owner = self._owner
        if owner.only_pr or owner.pairs is not None or not (board := owner.board):
            return None
        if self._ranks is None or self._ranks[0] is not board:
            outcomes = {key: one.outcomes for key, one in self._prs.items() if one.outcomes}
            self._ranks = board, self._bounds.ranks(board, outcomes)
        return self._ranks[1]

    @property
    def outlook(self) -> str:
        """Whether the person may stop. It scores the set, so ask after the frame is drawn."""
        return ranks.sentence if (ranks := self.ranks) else ""

    @property
    def record(self) -> TrackRecord:
        """As it was when the scan was read. Empty unless a scan is triaged alone."""
        one = self._prs.get(self._owner.only_pr or "")
        return one.scan.record if one and one.scan else TrackRecord()

    def issues(self, pr_key: str) -> Mapping[str, Hashable]:
        """By finding id, as far as known. For a scan that is triaged alone, all are."""
        one = self._prs.get(pr_key)
        return self._issues(one) if one else {}

    def row_of(
        self, pr_key: str, finding_ids: Collection[str], golden_id: str | None
    ) -> int | None:
        """The first row that asks about one of these findings, in whichever group.

        With a `golden_id`, it must be the question's golden finding; an empty one means none.
        """
        rows = self.rows
        turns = [
            self._turn(question)
            for question in (self._questions(pr_key) if pr_key in self._queued_prs else ())
            if any(id_ in finding_ids and golden_id in (None, g) for id_, g in question.keys)
        ]
        return bisect_left(rows, min(turns), key=self._turn) if turns else None

    def skip(self, question: QueueQuestion) -> None:
        """Send it to the end of the queue, until the workbench closes."""
        row = self.row_of(question.pr_key, {question.lead.id}, question.key[1])
        if row is not None:
            self._rows = rows = list(self.rows)
            rows.append(rows.pop(row))
            self._skipped[rows[-1].key] = max(self._skipped.values(), default=0) + 1

    def ungrouped(
        self, questions: Iterable[QueueQuestion]
    ) -> tuple[PullRequest, list[Member]] | None:
        """The first PR of these questions with findings that the matcher has not grouped yet."""
        for one in (self._prs[key] for key in dict.fromkeys(q.pr_key for q in questions)):
            members = {} if one.scan else {m.finding.id: m for q in one.asked for m in q.members}
            if members and not members.keys() <= self._issues(one).keys():
                return one.pr, list(members.values())
        return None

    def regroup(self, pr_key: str, issues: Mapping[str, Hashable]) -> None:
        """Take the matcher's groups, except for findings that a person set apart."""
        known = self._regrouped.get(pr_key, {})
        apart = {id_: issue for id_, issue in known.items() if issue == (id_,)}
        self._group(pr_key, {**issues, **apart})

    def split(self, question: QueueQuestion) -> None:
        """Ask about each finding of a group on its own."""
        self._group(question.pr_key, {f.id: (f.id,) for f in question.findings})

    def _group(self, pr_key: str, issues: Mapping[str, Hashable]) -> None:
        self._regrouped[pr_key] = {**self._regrouped.get(pr_key, {}), **issues}
        if before := self._prs.get(pr_key):
            after = self._regathered(before)
            change = len(after.questions) - len(before.questions)
            self._changes.add(count_changes.SPLIT if change > 0 else count_changes.REPEATS, change)
            self._replace(after)

    def _issues(self, one: PrQuestions) -> Mapping[str, Hashable]:
        known, later = one.scan.issues if one.scan else {}, one.regrouped or {}
        return {**known, **later} if known and later else known or later

    def _gathered(self, one: PrQuestions, earlier: Iterable[QueueQuestion]) -> PrQuestions:
        """A question that has not changed stays the same object."""
        one = one._replace(regrouped=self._regrouped.get(one.pr.key))
        known = {question.order: question for question in earlier}
        questions = gathered(one.asked, self._issues(one))
        kept = [known[q.order] if known.get(q.order) == q else q for q in questions]
        return one._replace(questions=kept)

    def _regathered(self, one: PrQuestions) -> PrQuestions:
        current = one.regrouped is self._regrouped.get(one.pr.key)
        return one if current else self._gathered(one, one.questions)

    def _questions(self, pr_key: str) -> Sequence[QueueQuestion]:
        return self._prs[pr_key].questions if pr_key in self._prs else ()

    def _contest(self) -> object:
        ranks = self.ranks
        board = self._owner.board if ranks else None
        return ranks and board and (board.view, board.judge, ranks.leaders, ranks.rivals)

    def _weigh(self, questions: Sequence[QueueQuestion]) -> Effects | None:
        if not self._places:
            self._ordered_for = self._contest()
        if not ((ranks := self.ranks) and (board := self._owner.board)):
            return None
        doubts = {key: one.doubts for key, one in self._prs.items()}
        return Effects(board, ranks.counts, ranks.rivals, questions, doubts)

    def _place(self, question: QueueQuestion) -> Effect:
        """A group stands where its first finding did, so grouping moves no other row."""
        places, effect = [], None
        for key in question.keys:
            if (place := self._places.get(key)) is None:
                place = self._places[key] = effect = effect or self._effect(question)
            places.append(place)
        return min(places)

    def _effect(self, question: QueueQuestion) -> Effect:
        one = self._prs[question.pr_key]
        if one.scan:
            return NO_RANK, -best_chance(one.scan.record, question)
        return self._effects.of(question, one.doubts) if self._effects else (NO_RANK, 0.0)

    def _turn(self, question: QueueQuestion) -> tuple[int, int, Effect, Priority, int, object]:
        """Disputes and rewordings come first: there, people have already spoken."""
        skipped = self._skipped.get(question.key, 0) if self._skipped else 0
        priority, pr = question.priority, self._queued_prs[question.pr_key]
        return (
            skipped,
            min(priority[0], UNSURE),
            self._place(question),
            priority,
            pr,
            question.order,
        )

    def _replace(self, one: PrQuestions) -> None:
        before, after = self._questions(one.pr.key), one.questions
        self._prs[one.pr.key] = one
        if self._rows is None or one.pr.key not in self._queued_prs:
            return
        gone, new = _not_among(before, after), _not_among(after, before)
        if not (gone or new):
            return
        if len(gone) > _REMOVED_ONE_BY_ONE:
            rows = _not_among(self._rows, gone)
        else:  # going through the whole queue would take longer than the verdict
            rows = list(self._rows)
            for question in gone:
                del rows[bisect_left(rows, self._turn(question), key=self._turn)]
        # Turns are slow to work out: sort only where bisecting would need more of them.
        if len(new) * len(rows).bit_length() > len(rows):
            rows = sorted(rows + new, key=self._turn)
        else:
            for question in new:
                insort(rows, question, key=self._turn)
        self._rows = rows


def best_chance(record: TrackRecord, question: QueueQuestion) -> float:
    """That the likeliest of its findings is true, by the verdicts on earlier scans."""
    members = question.members
    return max((record.chance(tool_name(run.agent), f.rule) for run, f in members), default=1)


def _not_among(
    these: Iterable[QueueQuestion], those: Iterable[QueueQuestion]
) -> list[QueueQuestion]:
    known = set(map(id, those))
    return [question for question in these if id(question) not in known]
