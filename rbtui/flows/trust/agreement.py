"""How well two judges or people agree, and where they do not."""

from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.judgments import JudgeIdentity
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding, RunKey, comparable
from rbtui.core.triage.verdicts import BY_RULE
from rbtui.core.trust.agreement import Agreement, Rated, measure_agreement
from rbtui.flows.judges.hosted import hosted_coverage, hosted_judges
from rbtui.flows.judges.registry import LOCAL_JUDGES
from rbtui.flows.scoring.cases import Case, load_case
from rbtui.flows.trust.people import find_person, people_named
from rbtui.flows.workspace import Workspace

PEOPLE = "people"
PERSON = "person:"  # before the name of one who is named like a judge
MATCHING, VALIDITY = "matching", "validity"
_NAME_TWO = f"Name two judges, two people, or a judge and a person or {PEOPLE}."


@dataclass
class Answers:
    """What one side has decided about one PR. Keys hold finding ids."""

    covered: dict[tuple[RunKey, str], bool] = field(default_factory=dict)
    links: dict[tuple[str, str], bool] = field(default_factory=dict)
    likelihood: dict[tuple[str, str], float] = field(default_factory=dict)
    valid: dict[str, bool] = field(default_factory=dict)


class Rater(NamedTuple):
    """A judge, a person or people. `judge` has no fingerprint if it stored no answers."""

    judge: JudgeIdentity
    answers: Callable[[str], Answers]
    person: str = ""

    @property
    def is_human(self) -> bool:
        return bool(self.person) or self.judge.name == PEOPLE


@dataclass(frozen=True, slots=True)
class Dispute:
    """`golden` is None for validity. `finding` is None when the review has none to compare."""

    question: str
    pr_key: str
    run: RunKey
    finding: Finding | None
    golden: Finding | None
    first_says: bool
    settled: bool = False  # two people disagreed, and one answer stands now


@dataclass(frozen=True, slots=True)
class AgreementReport:
    set_name: str
    by_question: dict[str, Agreement]
    disputes: list[Dispute]
    raters: tuple[Rater, Rater]

    @property
    def triage_pairs(self) -> list[tuple[str, str, str]]:
        return [
            (dispute.pr_key, dispute.finding.id, dispute.golden.id if dispute.golden else "")
            for dispute in self.disputes
            if dispute.finding and not dispute.settled
        ]


def imported_judges(workspace: Workspace) -> list[str]:
    stored = [judge.name for judge in workspace.store.judges.all() if judge.imported]
    return list(dict.fromkeys([*stored, *hosted_judges(workspace)]))


def _other_names(workspace: Workspace) -> list[str]:
    stored = (judge.name for judge in workspace.store.judges.all())
    return list(dict.fromkeys([*LOCAL_JUDGES, *stored, *hosted_judges(workspace), PEOPLE]))


def hides_a_person(workspace: Workspace, name: str) -> bool:
    return name in _other_names(workspace) and bool(people_named(workspace, name))


def rater(workspace: Workspace, name: str) -> Rater:
    """A judge's name, or `people`, means that before it means a person."""
    judges, stored = _other_names(workspace), workspace.store.judges.current(name)
    is_person = name not in judges and people_named(workspace, name)
    if is_person or name.startswith(PERSON):
        person = find_person(workspace, name if is_person else name.removeprefix(PERSON))
        nobody = JudgeIdentity("", "")
        return Rater(
            nobody, lambda key: _by_person(load_case(workspace, key, nobody), person), person
        )
    judge = stored or JudgeIdentity(name, "")
    if name == PEOPLE:
        return Rater(judge, lambda key: _by_people(load_case(workspace, key, judge)))
    coverage = hosted_coverage(workspace, name)
    if stored is None and coverage is None:
        if name in LOCAL_JUDGES:
            raise RbtuiError(f"{name} has not judged yet.", f"Run `rbtui judge --judge {name}`.")
        people = (PERSON * (one in judges) + one for one in workspace.store.decisions.authors())
        known = ", ".join([*judges, *people])
        raise RbtuiError(
            f"There is no judge named {name!r}, and no such person.", f"Choose from: {known}."
        )
    hosted: dict[str, dict[tuple[RunKey, str], bool]] = {}
    for (pr_key, agent, golden_id), covered in (coverage or {}).items():
        hosted.setdefault(pr_key, {})[RunKey(agent), golden_id] = covered

    def answers(key: str) -> Answers:
        said = _by_judge(load_case(workspace, key, judge, judge_only=True)) if stored else Answers()
        said.covered |= _as_reworded(workspace, key, hosted.get(key, {}))
        return said

    return Rater(judge, answers)


def _as_reworded(
    workspace: Workspace, key: str, covered: dict[tuple[RunKey, str], bool]
) -> dict[tuple[RunKey, str], bool]:
    """What a hosted judge said of a golden finding holds for the finding's later wordings."""
    for one in workspace.store.decisions.current(key).succession.replacements:
        if one.how == "edited":
            covered = {
                (run, one.new[0] if id_ == one.old else id_): hit
                for (run, id_), hit in covered.items()
            }
    return covered


def compare_judges(
    workspace: Workspace,
    first: str,
    second: str,
    set_name: str | None = None,
    pr_keys: Collection[str] | None = None,
) -> Flow[AgreementReport]:
    """Over the questions that both have answered. A judge's answers ignore people's verdicts.

    Judges are asked whether a review covers a golden finding, which is all that some imported
    ones record. People answer pair by pair, so against them the question is the pair.
    """
    if first == second:
        raise RbtuiError(f"{first} is named twice.", _NAME_TWO)
    set_name = workspace.find_set(set_name)
    raters = rater(workspace, first), rater(workspace, second)
    humans = sum(side.is_human for side in raters)
    if humans == 2 and len({side.person for side in raters} - {""}) < 2:
        raise RbtuiError(f"{first} and {second} hold the same verdicts.", _NAME_TWO)
    matching = _pair_questions if humans else _coverage_questions
    keys = [
        key for key in workspace.store.sets.members(set_name) if pr_keys is None or key in pr_keys
    ]
    rated: dict[str, list[Rated]] = {MATCHING: [], VALIDITY: []}
    disputes = []
    for done, key in enumerate(keys):
        yield Progress("Comparing answers", done, len(keys))
        case = load_case(workspace, key, JudgeIdentity("", ""))
        one, other = (side.answers(key) for side in raters)
        for asked, second_says in (*matching(case, one, other), *_validity(case, one, other)):
            rated[asked.question].append(Rated(key, asked.first_says, second_says))
            if asked.first_says != second_says:
                disputes.append(replace(asked, settled=humans == 2 and _is_settled(case, asked)))
    if not any(rated.values()):
        raise RbtuiError(
            f"{first} and {second} have answered no question in common in the set {set_name}.",
            "One can answer what the other decided, with `rbtui audit --second-opinion NAME`."
            if humans == 2
            else "Run `rbtui judge` with each, or give verdicts in `rbtui audit` or in triage.",
        )
    by_question = {name: measure_agreement(rows) for name, rows in rated.items() if rows}
    return AgreementReport(set_name, by_question, disputes, raters)


def _is_settled(case: Case, dispute: Dispute) -> bool:
    assert dispute.finding is not None, "people are asked about findings"
    verdicts, subject, golden = case.evidence.verdicts, dispute.finding.id, dispute.golden
    if golden:
        return not verdicts.disputed("link", subject, golden.id)
    return not verdicts.disputed("valid", subject)


def _by_person(case: Case, person: str) -> Answers:
    """Their own opinions. To settle a dispute is to see another's, so that changes no κ."""
    said, verdicts = Answers(), case.evidence.verdicts
    for _, finding in _findings(case):
        for kind, other in verdicts.about(finding.id):
            for one in verdicts.given(kind, finding.id, other):
                if one.author != person or one.settles or one.origin == BY_RULE:
                    continue
                if kind == "link":
                    said.links[finding.id, other] = bool(one.change.value)
                elif kind == "valid":
                    said.valid[finding.id] = bool(one.change.value)
    return said


def _by_people(case: Case) -> Answers:
    said = Answers()
    for _, finding in _findings(case):
        for (kind, other), verdict in case.evidence.verdicts.about(finding.id).items():
            if kind == "link" and not verdict.disputed:
                said.links[finding.id, other] = bool(verdict.value)
            elif kind == "valid" and not verdict.disputed:
                said.valid[finding.id] = bool(verdict.value)
    return said


def _by_judge(case: Case) -> Answers:
    said = Answers()
    for run, resolved in case.resolved.items():
        if resolved.findings and not case.evidence.comparisons:
            continue  # it never saw this PR, so even its "nothing to compare" is no answer
        for entry, covered in zip(case.golden, resolved.covered, strict=True):
            if covered is not None:
                said.covered[run, entry.finding.id] = covered
    for finding_id, by_golden in case.evidence.comparisons.items():
        for golden_id, answer in by_golden.items():
            if answer.linked is not None:
                said.links[finding_id, golden_id] = answer.linked
                said.likelihood[finding_id, golden_id] = answer.linked + (answer.probability or 0)
    for finding_id, assessment in case.evidence.assessments.items():
        if assessment.label.valid is not None:
            said.valid[finding_id] = assessment.label.valid
    return said


def _findings(case: Case) -> Iterator[tuple[RunKey, Finding]]:
    for run, review in case.reviews.items():
        for finding in review.findings if review.status == "ok" else ():
            yield run, finding


def _coverage_questions(case: Case, one: Answers, other: Answers) -> Iterator[tuple[Dispute, bool]]:
    for run, review in case.reviews.items():
        for golden in (entry.finding for entry in case.golden):
            unit = run, golden.id
            if unit not in one.covered or unit not in other.covered:
                continue
            # The finding to look at: the one that the side saying yes linked, else the likeliest.
            sides = (one, other) if one.covered[unit] else (other, one)
            ranked = [
                ([side.likelihood.get((finding.id, golden.id), 0) for side in sides], finding)
                for finding in review.findings
                if comparable(finding, golden)
            ]
            finding = max(ranked, key=lambda pair: pair[0])[1] if ranked else None
            asked = Dispute(MATCHING, case.pr.key, run, finding, golden, one.covered[unit])
            yield asked, other.covered[unit]


def _pair_questions(case: Case, one: Answers, other: Answers) -> Iterator[tuple[Dispute, bool]]:
    """A verdict on a group is stored for each finding in it, and counts once for each wording."""
    asked: dict[Hashable, tuple[Dispute, bool]] = {}
    for run, finding in _findings(case):
        for golden in (entry.finding for entry in case.golden):
            pair = finding.id, golden.id
            if pair in one.links and pair in other.links:
                question = Dispute(MATCHING, case.pr.key, run, finding, golden, one.links[pair])
                asked[finding.place, finding.message, golden.id] = question, other.links[pair]
    yield from asked.values()


def _validity(case: Case, one: Answers, other: Answers) -> Iterator[tuple[Dispute, bool]]:
    asked: dict[Hashable, tuple[Dispute, bool]] = {}
    for run, finding in _findings(case):
        if finding.id in one.valid and finding.id in other.valid:
            question = Dispute(VALIDITY, case.pr.key, run, finding, None, one.valid[finding.id])
            asked[finding.place, finding.message] = question, other.valid[finding.id]
    yield from asked.values()
