"""The triage queue: what needs a person, most useful first."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from rbtui.core.labels import severity_order
from rbtui.core.progress import Flow
from rbtui.core.records import Finding, PullRequest, RunKey, claim_of
from rbtui.core.scoring.resolution import ResolvedFinding
from rbtui.core.triage.verdicts import LABEL_KINDS
from rbtui.flows.judges.choice import matcher_name
from rbtui.flows.judges.grouping import grouping
from rbtui.flows.judges.registry import open_judge
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.rewordings import Rewordings
from rbtui.flows.workspace import Workspace
from rbtui.judge.base import Judge

# Are these one issue? Is this finding true? Is this golden finding true?
Asks: TypeAlias = Literal["link", "valid", "golden"]
# Why a question is in the queue, in the queue's order.
DISPUTED, REWORDED, UNSURE, UNLABELLED, DUPLICATE = range(5)
Priority: TypeAlias = tuple[int, float]


class Member(NamedTuple):
    run: RunKey
    finding: Finding


class QueueQuestion(NamedTuple):
    """One thing to decide, for every finding of a group at once."""

    priority: Priority
    pr_key: str
    asks: Asks
    members: tuple[Member, ...]
    golden: Finding | None = None
    order: tuple[int, ...] = ()  # among its PR's questions of one priority

    @property
    def findings(self) -> list[Finding]:
        return [member.finding for member in self.members]

    @property
    def lead(self) -> Finding:
        """The finding that stands for the question."""
        if self.members:
            return self.members[0].finding
        assert self.golden is not None
        return self.golden

    @property
    def key(self) -> tuple[str, str]:
        return self.lead.id, self.golden.id if self.golden else ""


def questions_of(
    case: Case,
    pairs: Collection[tuple[str, str]] | None = None,
    earlier: Iterable[QueueQuestion] | None = None,
) -> list[QueueQuestion]:
    """A PR's open questions, each about one finding.

    With `pairs` of (finding id, golden id), only those are asked about, sure or not. An empty
    golden id asks whether the finding is true. `earlier` ones stand for unchanged reviews.
    """
    questions, key = [], case.pr.key
    nth_golden = {entry.finding.id: index for index, entry in enumerate(case.golden)}
    before: dict[RunKey, list[QueueQuestion]] = defaultdict(list)
    for question in earlier or ():
        # A verdict on one review can make or end a rewording in any other.
        for run, _ in question.members if question.priority[0] != REWORDED else ():
            before[run].append(question)
    for nth_run, (run, review) in enumerate(case.resolved.items()):
        if earlier is not None and run in case.unchanged:
            questions += before[run]
            continue
        for nth_finding, resolved in enumerate(review.findings):
            finding = resolved.finding
            asked = list(_link_questions(case, resolved, pairs))
            if pairs is None and (priority := _label_priority(case, resolved)):
                asked.append((priority, None))
            elif pairs and (finding.id, "") in pairs:
                asked.append(((UNLABELLED, severity_order(finding.severity)), None))
            for priority, golden in asked:
                asks: Asks = "link" if golden else "valid"
                order = nth_run, nth_finding, nth_golden[golden.id] if golden else len(nth_golden)
                members = (Member(run, finding),)
                questions.append(QueueQuestion(priority, key, asks, members, golden, order))
    if pairs is None:
        known = {question.key for question in questions}
        questions += [one for one in _reworded(case) if one.key not in known]
        questions.sort(key=lambda question: question.order)
    disputed = [entry.finding for entry in case.golden if entry.disputed and pairs is None]
    return questions + [
        QueueQuestion((DISPUTED, 0), key, "golden", (), g, (len(case.resolved), nth_golden[g.id]))
        for g in disputed
    ]


def _reworded(case: Case) -> Iterator[QueueQuestion]:
    """Where the judge is sure, and people decided otherwise on a finding that reads alike."""
    verdicts = case.evidence.verdicts
    if not (rewordings := Rewordings(verdicts)):
        return
    for nth_run, (run, review) in enumerate(case.resolved.items()):
        for nth_finding, resolved in enumerate(review.findings):
            finding = resolved.finding
            if not case.golden and resolved.label_source in ("", "person"):
                continue  # no judge has had a say, as in most scans
            near = rewordings.near(finding, review.review)
            if not (near and near[0].alike):
                continue
            for index in _overruled(case, resolved, near[0].claim_id):
                golden = case.golden[index].finding if index < len(case.golden) else None
                yield QueueQuestion(
                    (REWORDED, 0), case.pr.key, "link" if golden else "valid",
                    (Member(run, finding),), golden, (nth_run, nth_finding, index),
                )  # fmt: skip


def _overruled(case: Case, resolved: ResolvedFinding, claim_id: str) -> Iterator[int]:
    """The golden indices on which a finding counts otherwise than people decided for a claim.

    The index after the last stands for its validity.
    """
    verdicts, own = case.evidence.verdicts, resolved.finding.id
    for index, entry in enumerate(case.golden):
        said = verdicts.value("link", claim_id, entry.finding.id)
        is_open = index in resolved.undecided or verdicts.get("link", own, entry.finding.id)
        if said is not None and said != (index in resolved.linked) and not is_open:
            yield index
    said, valid = verdicts.value("valid", claim_id), resolved.label.valid
    by_others = resolved.label_source in ("judge", "recorded")
    if said is not None and said != valid and by_others and not resolved.undecided:
        yield len(case.golden)


def gathered(
    questions: Sequence[QueueQuestion], issues: Mapping[str, Hashable]
) -> list[QueueQuestion]:
    """One question for each issue. Findings that `issues` lacks go together as exact repeats."""
    groups: dict[Hashable, list[QueueQuestion]] = defaultdict(list)
    # Their links come first: they may turn out to need no label.
    waiting = {q.lead.id for q in questions if q.priority[0] == REWORDED and q.golden}
    for question in questions:
        lead = question.lead
        if waiting and lead.id in waiting and question.priority[0] >= UNLABELLED:
            continue
        issue = issues.get(lead.id) or claim_of(lead)
        groups[issue, question.asks, question.key[1]].append(question)
    return [group[0] if len(group) == 1 else _as_one(group) for group in groups.values()]


def _as_one(group: list[QueueQuestion]) -> QueueQuestion:
    order = group[0].order
    group.sort(key=lambda question: question.priority)
    members = tuple(member for question in group for member in question.members)
    return group[0]._replace(members=members, order=order)


def _link_questions(
    case: Case, resolved: ResolvedFinding, pairs: Collection[tuple[str, str]] | None
) -> Iterator[tuple[Priority, Finding | None]]:
    finding, evidence = resolved.finding, case.evidence
    answers = evidence.comparisons.get(finding.id, {}).values()
    if pairs is None and not (resolved.undecided or any(answer.unsure for answer in answers)):
        return
    for index in dict.fromkeys([*case.resolver.comparable_with(finding), *resolved.undecided]):
        golden = case.golden[index].finding
        answer = evidence.comparison(finding, golden)
        doubt = abs(answer.probability - 0.5) if answer and answer.probability is not None else 0
        verdict = evidence.verdicts.get("link", finding.id, golden.id)
        if pairs is not None:
            if (finding.id, golden.id) in pairs:
                yield (UNSURE, doubt), golden
        elif verdict:
            if verdict.disputed:
                yield (DISPUTED, 0), golden
        elif answer and (answer.unsure or answer.linked is None):
            yield (UNSURE, doubt), golden


def _label_priority(case: Case, resolved: ResolvedFinding) -> Priority | None:
    finding, verdicts = resolved.finding, case.evidence.verdicts
    if verdicts.about(finding.id) and any(
        verdicts.disputed(kind, finding.id) for kind in (*LABEL_KINDS, "duplicate", "resolution")
    ):
        return DISPUTED, 0
    if not resolved.may_be_unmatched or resolved.undecided:
        return None  # its links come first: it may turn out to need no label
    if resolved.label.valid is not None:
        return None
    if verdicts.value("duplicate", finding.id):
        # Being a duplicate never decides validity, which only a score still needs.
        return (DUPLICATE, 0) if case.golden else None
    return UNLABELLED, severity_order(finding.severity)


class Grouper:
    """Tells which findings are one issue. It keeps its matcher, which may take a second to open."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._matchers: dict[str, Judge] = {}

    def issues(
        self, judge: str, pr: PullRequest, members: Sequence[Member]
    ) -> Flow[dict[str, Hashable]]:
        """The issue of each finding. The chat model is never waited for."""
        name = matcher_name(self._workspace, judge)
        if name not in self._matchers:
            self._matchers[name] = open_judge(self._workspace, name)
        issues: dict[str, Hashable] = {}
        findings, runs = [m.finding for m in members], [m.run for m in members]
        for group in (yield from grouping(self._matchers[name], pr, findings, runs)):
            issues |= {finding.id: group[0].id for finding in group}
        return issues

    def close(self) -> None:
        while self._matchers:
            self._matchers.popitem()[1].close()
