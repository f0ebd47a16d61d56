"""The labelled examples that a judge is checked on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding, PullRequest, comparable
from rbtui.flows.judges.code_context import code_context
from rbtui.flows.prs.samples import build_samples
from rbtui.flows.scoring.cases import Case, load_case
from rbtui.flows.trust.agreement import PEOPLE, Answers, imported_judges, rater
from rbtui.flows.workspace import Workspace
from rbtui.judge.base import CodeContext
from rbtui.judge.trust.trial import LabelExample, MatchExample


@dataclass
class LabelledData:
    """Rounds repeat findings word for word, and each such example is kept once."""

    source: str
    code: Callable[[PullRequest, Finding], CodeContext]
    smoke: bool = False
    matches: dict[object, MatchExample] = field(default_factory=dict)
    labels: dict[object, LabelExample] = field(default_factory=dict)

    def add_match(
        self, pr: PullRequest, golden: Finding, candidates: list[Finding], truth: bool, by: str = ""
    ) -> None:
        texts = [(finding.place, finding.message) for finding in (golden, *candidates)]
        self.matches[pr.key, by, *texts] = MatchExample(pr, golden, tuple(candidates), truth)

    def add_label(self, pr: PullRequest, finding: Finding, valid: bool | None) -> None:
        if valid is not None:
            self.labels[pr.key, finding.place, finding.message] = LabelExample(pr, finding, valid)


def sample_data(scratch: Workspace) -> Flow[LabelledData]:
    """The samples, with their repositories built in a workspace that is then thrown away."""
    data = LabelledData("the samples, a smoke check only", _code_reader(scratch), smoke=True)
    for pr, sample in (yield from build_samples(scratch)):
        reported = sample.reports_to_measure
        for one in (*sample.golden, *reported):
            data.add_label(pr, one.finding, one.finding.label.valid)
        for golden in sample.golden:
            for one in reported:
                if comparable(one.finding, golden.finding):
                    data.add_match(pr, golden.finding, [one.finding], one.issue == golden.issue)
    return data


def holds_only_samples(workspace: Workspace, set_name: str | None) -> bool:
    """True of an empty workspace too."""
    store = workspace.store
    if not set_name and not store.sets.names():
        return True
    keys = store.sets.members(workspace.find_set(set_name))
    return all(any(r.details.get("sample") for r in store.reviews.of_pr(key)) for key in keys)


def workspace_data(
    workspace: Workspace, set_name: str | None, against: str | None
) -> Flow[LabelledData]:
    """Matches by an imported judge or by people; labels by people, else as imported."""
    set_name = workspace.find_set(set_name)
    references = [*imported_judges(workspace), PEOPLE]
    if against not in (None, *references):
        raise RbtuiError(
            f"{against!r} cannot stand for the truth.",
            f"Check against one of: {', '.join(references)}. `rbtui agreement` compares judges.",
        )
    keys = workspace.store.sets.members(set_name)
    for reference in [against] if against else references:
        data = LabelledData(
            f"set {set_name}", _code_reader(workspace), holds_only_samples(workspace, set_name)
        )
        truth = rater(workspace, reference)
        for done, key in enumerate(keys):
            yield Progress("Reading labelled data", done, len(keys))
            case = load_case(workspace, key, truth.judge)
            _add_matches(data, case, truth.answers(key), reference == PEOPLE)
            _add_labels(data, case, only_people=against == PEOPLE)
        if data.matches or against:
            data.source += f", against {reference}"
            break
    if data.smoke:
        data.source += ", a smoke check only"
    return data


def _add_matches(data: LabelledData, case: Case, truth: Answers, by_pair: bool) -> None:
    for entry in case.golden:
        golden = entry.finding
        for run, resolved in case.resolved.items():
            findings = resolved.review.findings
            if by_pair:
                for finding in findings:
                    if (same := truth.links.get((finding.id, golden.id))) is not None:
                        data.add_match(case.pr, golden, [finding], same)
            elif (covered := truth.covered.get((run, golden.id))) is not None:
                candidates = [finding for finding in findings if comparable(finding, golden)]
                data.add_match(case.pr, golden, candidates, covered, run.agent)


def _add_labels(data: LabelledData, case: Case, only_people: bool) -> None:
    verdicts = case.evidence.verdicts
    findings = [finding for review in case.reviews.values() for finding in review.findings]
    findings += [entry.finding for entry in case.golden]
    # People's verdicts come last, so that they replace a recorded label of the same text.
    for finding in sorted(findings, key=lambda one: bool(verdicts.get("valid", one.id))):
        if verdicts.get("valid", finding.id) or not only_people:
            data.add_label(case.pr, finding, verdicts.relabel(finding.id, finding.label).valid)


def _code_reader(workspace: Workspace) -> Callable[[PullRequest, Finding], CodeContext]:
    reader = cache(lambda pr: code_context(workspace, pr))
    return lambda pr, finding: reader(pr)(finding)
