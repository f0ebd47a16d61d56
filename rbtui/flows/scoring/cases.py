"""A case: all that is known about one PR under one judge."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from rbtui.core.golden.entries import GoldenEntry, apply_verdicts, inherited_answers, scored
from rbtui.core.judgments import JudgeIdentity
from rbtui.core.records import PullRequest, Review, RunKey
from rbtui.core.scoring.repeated_findings import unseen, with_repeats
from rbtui.core.scoring.resolution import Evidence, ResolvedReview, Resolver
from rbtui.core.scoring.rival_links import weigh_rival_links
from rbtui.core.scoring.shown_matches import with_strongest_matches
from rbtui.core.triage.current_verdicts import NOBODY
from rbtui.flows.scoring.ensemble_members import current_reviews
from rbtui.flows.workspace import Workspace


@dataclass(frozen=True)
class Case:
    pr: PullRequest
    entries: list[GoldenEntry]  # proposed and removed ones too
    golden: list[GoldenEntry]  # the scored ones; resolved findings index this list
    reviews: dict[RunKey, Review]  # failed ones too
    evidence: Evidence
    unchanged: Mapping[RunKey, ResolvedReview] = field(default_factory=dict)  # resolved before

    @property
    def proposal_count(self) -> int:
        return sum(entry.membership == "proposed" for entry in self.entries)

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.golden, self.evidence)

    @cached_property
    def resolved(self) -> dict[RunKey, ResolvedReview]:
        """The reviews that succeeded."""
        return {
            run: self.unchanged.get(run) or self.resolver.resolve(review)
            for run, review in self.reviews.items()
            if review.status == "ok"
        }

    @cached_property
    def shown(self) -> dict[RunKey, ResolvedReview]:
        """The same with the strongest links as the matches. What needs a label is in `resolved`."""
        return {
            run: with_strongest_matches(self.resolver, review)
            for run, review in self.resolved.items()
        }


def with_new_verdicts(workspace: Workspace, case: Case, subjects: Collection[str]) -> Case | None:
    """The case after verdicts on some agents' findings; None if a subject is no such finding."""
    run_of = {f.id: run for run, review in case.reviews.items() for f in review.findings}
    if not all(subject in run_of for subject in subjects):
        return None
    verdicts = workspace.store.decisions.current(case.pr.key)
    touched = set(map(run_of.get, verdicts.changed_since(case.evidence.verdicts)))
    unchanged = {run: review for run, review in case.resolved.items() if run not in touched}
    return replace(case, evidence=replace(case.evidence, verdicts=verdicts), unchanged=unchanged)


def together(cases: Sequence[Case]) -> Case:
    """One PR's case, from those that were read for one agent each."""
    first, *others = cases
    for case in others:
        ours, theirs = first.evidence, case.evidence
        comparisons = {**ours.comparisons, **theirs.comparisons}
        evidence = Evidence(comparisons, {**ours.assessments, **theirs.assessments}, ours.verdicts)
        first = replace(first, reviews=first.reviews | case.reviews, evidence=evidence)
    return first


def golden_entries(workspace: Workspace, pr_key: str) -> list[GoldenEntry]:
    """A PR's golden findings as they stand, whatever their membership. Needs no judge."""
    store = workspace.store
    return apply_verdicts(store.golden.stored(pr_key), store.decisions.current(pr_key))


def load_case(
    workspace: Workspace,
    pr_key: str,
    judge: JudgeIdentity,
    *,
    judge_only: bool = False,
    exclude_producers: Sequence[str] = (),
    agent: str | None = None,
    brief: bool = False,
) -> Case:
    """`judge_only` ignores people's links and labels, but not their work on the golden set.

    With `agent`, only its reviews are loaded. A `brief` case scores the same, but its comparisons
    lack their reasons, and only links and unsure answers have a probability.
    """
    store = workspace.store
    with store.snapshot():
        pr = workspace.find_pr(pr_key)
        verdicts = store.decisions.current(pr.key)
        entries = apply_verdicts(store.golden.stored(pr.key), verdicts)
        reviews = {review.run: review for review in current_reviews(workspace, pr.key, agent)}
        people = NOBODY if judge_only else verdicts
        read = store.judges.links if brief else store.judges.comparisons

        def judged(of: str | None) -> Evidence:
            return Evidence(read(judge, pr.key, of), store.judges.assessments(judge, pr.key, of))

        said = judged(agent)
        if judge.imported and any(unseen(r, said) for r in reviews.values()):
            said = with_repeats(judged(None) if agent else said, store.reviews.of_pr(pr.key))
        answers = said.comparisons
        if judge.imported:
            answers = inherited_answers(answers, reviews.values(), entries, verdicts, people)
        elif judge.details.get("rival_links"):
            rivals = [entry.finding for entry in scored(entries)]
            answers = weigh_rival_links(answers, reviews.values(), rivals)
        evidence = Evidence(answers, said.assessments, people)
    return Case(pr, entries, scored(entries, exclude_producers), reviews, evidence)
