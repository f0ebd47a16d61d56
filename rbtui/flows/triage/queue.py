"""The triage queue: what needs a person, most useful first."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from rbtui.core.labels import severity_order
from rbtui.core.prs.scan_marks import is_reopened
from rbtui.core.records import Finding, RunKey, claim_of
from rbtui.core.scoring.resolution import ResolvedFinding
from rbtui.core.triage.verdicts import CARRIED, LABEL_KINDS
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.doubtful_misses import doubtful_misses
from rbtui.flows.triage.rewordings import Rewordings

# Are these one issue? Is this finding true? Is this golden finding true?
Asks: TypeAlias = Literal["link", "valid", "golden"]
# Why a question is in the queue, in the order of questions of equal effect.
DISPUTED, REWORDED, UNSURE, MISSED, UNLABELLED, DUPLICATE = range(6)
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

    @property
    def keys(self) -> list[tuple[str, str]]:
        """The `key` that each of its findings would give it."""
        golden_id = self.golden.id if self.golden else ""
        return [(member.finding.id, golden_id) for member in self.members] or [self.key]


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
        missed = _on_missed_lines(case, run) if pairs is None else {}
        for nth_finding, resolved in enumerate(review.findings):
            finding = resolved.finding
            asked = list(_link_questions(case, resolved, pairs)) if case.golden else []
            asked += missed.get(finding.id, ())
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
        if reworded := list(_reworded(case)):
            known = {question.key for question in questions}
            questions += [one for one in reworded if one.key not in known]
        questions.sort(key=lambda question: question.order)
    disputed = [entry.finding for entry in case.golden if entry.disputed and pairs is None]
    return questions + [
        QueueQuestion((DISPUTED, 0), key, "golden", (), g, (len(case.resolved), nth_golden[g.id]))
        for g in disputed
    ]


def _on_missed_lines(case: Case, run: RunKey) -> dict[str, list[tuple[Priority, Finding]]]:
    """By finding id. An unsure pair is asked about in any case."""
    asked = defaultdict(list)
    for index, findings in doubtful_misses(case, run).items():
        golden = case.golden[index].finding
        for nth, resolved in enumerate(findings):
            answer = case.evidence.comparison(resolved.finding, golden)
            if not (answer and answer.unsure):
                asked[resolved.finding.id].append(((MISSED, float(nth)), golden))
    return asked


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


def _is_back(case: Case, finding: Finding) -> bool:
    """It was marked fixed and is reported again, so "true" from an earlier scan closes nothing."""
    if not is_reopened(finding) or not (valid := case.evidence.verdicts.get("valid", finding.id)):
        return False
    return valid.value is True and valid.verdicts[-1].origin == CARRIED


def _label_priority(case: Case, resolved: ResolvedFinding) -> Priority | None:
    finding, verdicts = resolved.finding, case.evidence.verdicts
    said = verdicts.about(finding.id)
    if said and any(
        verdicts.disputed(kind, finding.id) for kind in (*LABEL_KINDS, "duplicate", "resolution")
    ):
        return DISPUTED, 0
    if not resolved.may_be_unmatched or resolved.undecided:
        return None  # its links come first: it may turn out to need no label
    if resolved.label.valid is not None and not _is_back(case, finding):
        return None
    resolution = verdicts.value("resolution", finding.id) if said else None
    if resolution not in (None, "open") and case.pr.kind == "scan":
        return None
    if said and verdicts.value("duplicate", finding.id):
        # Being a duplicate never decides validity, which only a score still needs.
        return (DUPLICATE, 0) if case.golden else None
    return UNLABELLED, severity_order(finding.severity)
