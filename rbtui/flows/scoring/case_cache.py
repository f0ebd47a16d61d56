"""A workspace's cases under one judge, loaded once and then kept up to date PR by PR."""

from collections import Counter, OrderedDict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from rbtui.core.audit.questions import AuditTable, questions_in
from rbtui.core.errors import RbtuiError
from rbtui.core.golden.bugs import bug_of
from rbtui.core.golden.entries import pr_golden_hash, scored
from rbtui.core.golden.proposals import LATER_FIX, REVERT, sources_of
from rbtui.core.records import PullRequest, RunKey
from rbtui.core.scoring.counts import OutcomeCounter, PrOutcomes
from rbtui.core.scoring.outcomes import Facets, golden_facets
from rbtui.flows.judges.choice import stored_judge
from rbtui.flows.judges.versions import version_note
from rbtui.flows.scoring.cached_summaries import BareReviews, CachedSummaries, Summary
from rbtui.flows.scoring.cases import Case, load_case, together, with_new_verdicts
from rbtui.flows.workspace import Workspace, choose_set

_FROM_FIXES = (LATER_FIX, REVERT)


@dataclass(frozen=True, slots=True, eq=False)
class CaseSummary:
    """What a leaderboard needs of a case. Small, so that one is kept for every PR.

    It is also kept between runs, in a form that follows from these annotations. So it may be made
    only from the case, and from tables that draw a new stamp (`store/stamps.py`).
    """

    pr: PullRequest
    outcomes: PrOutcomes
    reviews: BareReviews
    succeeded: frozenset[RunKey]
    by_agent: dict[str, tuple[int, int]]  # findings that people checked, and all findings
    blindness: frozenset[tuple[str, bool | None]]  # of each agent's reviews; None if imported
    awaiting_code: frozenset[str]  # agents whose scans cannot be limited to the change yet
    has_samples: bool
    has_golden: bool  # even an empty set
    golden_count: int
    proposal_count: int
    golden_hash: str
    true_golden: tuple[Facets, ...]  # undecided ones too
    false_golden: frozenset[Facets]
    golden_producers: frozenset[str]
    excluded_producers: frozenset[str]
    undecided: bool  # some link is unjudged or disputed
    unjudged: bool
    traced: bool  # a later fix gave one of its golden findings
    questions: AuditTable  # that an audit could ask; none for a PR that is in no set
    has_vulnerability: bool  # one of them has a CWE or a bug's id


class CaseCache:
    """Holds at most `keep` whole cases, so that memory does not grow with the findings.

    Make it and read it inside one `store.snapshot()`, so that all that it gives is of one moment.
    """

    def __init__(
        self,
        workspace: Workspace,
        judge: str | None = None,
        *,
        judge_only: bool = False,
        exclude_producers: Sequence[str] = (),
        keep: int = 8,
    ) -> None:
        if any(not prefix.strip() or prefix.startswith("-") for prefix in exclude_producers):
            raise RbtuiError(
                "A producer to exclude is blank or starts with '-'.",
                "Give the start of a producer's name, as `rbtui golden list` shows it.",
            )
        self.workspace = workspace
        self.judge_only = judge_only
        self.exclude_producers = tuple(exclude_producers)
        self.counter = OutcomeCounter()
        store = workspace.store
        with store.snapshot():
            self.judge = stored_judge(workspace, judge)
            self.version_note = version_note(workspace, self.judge.name)
            self.sets = {name: store.sets.members(name) for name in store.sets.names()}
            self._default_set = store.settings.get("default_set")
            self._kept = self.keeping(CaseSummary, self.counter)
        self._in_a_set = set[str]().union(*self.sets.values())
        self._keep = keep
        self._cases: OrderedDict[str, Case] = OrderedDict()
        self._summaries: dict[str, CaseSummary] = {}
        self._changes: Counter[str] = Counter()

    def keeping(self, kind: type[Summary], counter: OutcomeCounter) -> CachedSummaries[Summary]:
        """Keeps what is made from these cases between runs. `counter` numbers its outcomes."""
        options = self.judge_only, self.exclude_producers
        return CachedSummaries(kind, self.workspace, self.judge, options, counter)

    def find_set(self, name: str | None = None) -> str:
        return choose_set(list(self.sets), name, self._default_set)

    def read(self, pr_key: str, agent: str | None = None, *, brief: bool = False) -> Case:
        """A case straight from the store. Any thread may call this, `stamp` and `keeping`."""
        return load_case(
            self.workspace,
            pr_key,
            self.judge,
            judge_only=self.judge_only,
            exclude_producers=self.exclude_producers,
            agent=agent,
            brief=brief,
        )

    def stamp(self, pr_key: str) -> str | None:
        """Differs whenever what `read` gives may differ. None if that cannot be known."""
        return self._kept.key(pr_key)

    def case(self, pr_key: str) -> Case:
        case = self._cases.pop(pr_key, None)
        return self._hold(case or self.read(pr_key))

    def holds(self, pr_key: str) -> bool:
        return pr_key in self._cases

    def keeper(self, pr_key: str) -> Callable[[Case], None]:
        """Takes the case that another thread is about to read, unless the PR changes meanwhile."""
        changes = self._changes[pr_key]

        def keep(case: Case) -> None:
            if changes == self._changes[pr_key] and not self.holds(pr_key):
                self._hold(case)

        return keep

    def _hold(self, case: Case) -> Case:
        self._cases[case.pr.key] = case
        if len(self._cases) > self._keep:
            self._cases.popitem(last=False)
        return case

    def summary(self, pr_key: str) -> CaseSummary:
        if not self._finds_summary(pr_key):
            self._read_and_keep(pr_key)
        return self._summaries[pr_key]

    def summarise(self, pr_key: str, agents: Sequence[str] = ()) -> Case:
        """Summarise a PR, and give its case, which may be brief and may hold only `agents`."""
        if not self._finds_summary(pr_key):
            return self._read_and_keep(pr_key)
        if case := self._cases.get(pr_key):
            return case
        with self.workspace.store.snapshot():
            cases = [self.read(pr_key, agent, brief=True) for agent in agents]
        return together(cases) if cases else self.read(pr_key, brief=True)

    def _finds_summary(self, pr_key: str) -> bool:
        """Without reading the PR."""
        if pr_key not in self._summaries:
            # A case in memory may be of an earlier state than the PR's stamp, so it is not kept.
            if case := self._cases.get(pr_key):
                self._summaries[pr_key] = self._summarise(case)
            elif kept := self._kept.get(pr_key, pr_key in self._in_a_set):
                self._summaries[pr_key] = kept
        return pr_key in self._summaries

    def _read_and_keep(self, pr_key: str) -> Case:
        with self.workspace.store.snapshot():
            case = self.read(pr_key, brief=True)
            summary = self._summaries[pr_key] = self._summarise(case)
            self._kept.put(pr_key, summary, pr_key in self._in_a_set)
        return case

    def forget(
        self, pr_key: str, decided: Collection[str] = (), *, keep_summary: bool = False
    ) -> None:
        """Call after a PR's data changed: it is read again when next needed.

        If all that changed is people's verdicts on the findings in `decided`, the rest is kept.
        """
        case = self._cases.pop(pr_key, None)
        if not keep_summary:
            self._summaries.pop(pr_key, None)
        self._changes[pr_key] += 1
        if (
            case
            and decided
            and not self.judge_only
            and (updated := with_new_verdicts(self.workspace, case, decided))
        ):
            self._cases[pr_key] = updated

    def _summarise(self, case: Case) -> CaseSummary:
        golden = [entry.finding for entry in case.golden]
        producers = frozenset(finding.producer for finding in golden)
        resolved = case.resolved
        made = [(run, case.reviews[run]) for run in resolved]
        audited = resolved.values() if case.pr.key in self._in_a_set else ()
        by_agent: dict[str, tuple[int, int]] = {}
        for run, review in resolved.items():
            checked, findings = by_agent.get(run.agent, (0, 0))
            checked += sum([finding.checked for finding in review.findings])
            by_agent[run.agent] = checked, findings + len(review.findings)
        undecided = [f for review in resolved.values() for f in review.findings if f.undecided]
        return CaseSummary(
            pr=case.pr,
            outcomes=self.counter.outcomes_of(resolved.values()),
            reviews=BareReviews.of(case.pr.key, case.reviews),
            succeeded=frozenset(resolved),
            by_agent=by_agent,
            blindness=frozenset((run.agent, r.details.get("blind")) for run, r in made),
            awaiting_code=frozenset(run.agent for run, r in made if r.details.get("awaits_code")),
            has_samples=any(r.details.get("sample") for _, r in made),
            has_golden=bool(golden) or self.workspace.store.golden.is_reviewed(case.pr.key),
            golden_count=len(golden),
            proposal_count=case.proposal_count,
            golden_hash=pr_golden_hash(case.golden),
            true_golden=tuple(golden_facets(f) for f in golden if f.label.valid is not False),
            false_golden=frozenset(golden_facets(f) for f in golden if not f.label.valid),
            golden_producers=producers,
            excluded_producers=frozenset(e.finding.producer for e in scored(case.entries))
            - producers,
            undecided=bool(undecided),
            unjudged=not all(
                case.resolver.is_disputed(f.finding, index)
                for f in undecided
                for index in f.undecided
            ),
            questions=questions_in(case.pr.key, case.resolver, audited),
            has_vulnerability=any(f.cwe or bug_of(f).id for f in golden),
            traced=not producers.isdisjoint(_FROM_FIXES)
            or any(source.get("type") in _FROM_FIXES for f in golden for source in sources_of(f)),
        )
