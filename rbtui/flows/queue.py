"""The triage queue: what needs a person, most useful first."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Literal, NamedTuple, TypeAlias

from rbtui.core.decisions import LABEL_KINDS
from rbtui.core.labels import severity_order
from rbtui.core.records import Finding, PullRequest, RunKey
from rbtui.core.resolution import ResolvedFinding
from rbtui.flows.cases import Case
from rbtui.flows.grouping import group_same_issue
from rbtui.flows.judges import encoder_installed, open_judge
from rbtui.flows.workspace import Workspace

# Are these one issue? Is this finding true? Is this golden finding true?
Asks: TypeAlias = Literal["link", "valid", "golden"]
# Why a question is in the queue, in the queue's order.
DISPUTED, UNSURE, UNLABELLED, DUPLICATE = range(4)
Priority: TypeAlias = tuple[int, float]


class Member(NamedTuple):
    run: RunKey
    finding: Finding


class Question(NamedTuple):
    """One thing to decide, for every finding of a group at once."""

    priority: Priority
    pr_key: str
    asks: Asks
    members: tuple[Member, ...]
    golden: Finding | None = None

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
    case: Case, groups: Mapping[str, Hashable], pairs: Collection[tuple[str, str]] | None = None
) -> list[Question]:
    """A PR's open questions. `groups` names each finding's issue; others group by exact wording.

    With `pairs` of (finding id, golden id), only those are asked about, sure or not. An empty
    golden id asks whether the finding is true.
    """
    gathered: dict[Hashable, list[tuple[Priority, Member, Finding | None]]] = defaultdict(list)
    for run, review in case.resolved.items():
        for resolved in review.findings:
            finding = resolved.finding
            asked = list(_link_questions(case, resolved, pairs))
            if pairs is None and (priority := _label_priority(case, resolved)):
                asked.append((priority, None))
            elif pairs and (finding.id, "") in pairs:
                asked.append(((UNLABELLED, severity_order(finding.severity)), None))
            for priority, golden in asked:
                issue = groups.get(finding.id) or (
                    finding.file,
                    finding.start_line,
                    finding.message,
                )
                gathered[issue, golden and golden.id].append(
                    (priority, Member(run, finding), golden)
                )
    questions = []
    for group in gathered.values():
        group.sort(key=lambda asked: asked[0])
        priority, _, golden = group[0]
        members = tuple(member for _, member, _ in group)
        questions.append(
            Question(priority, case.pr.key, "link" if golden else "valid", members, golden)
        )
    disputed = [entry.finding for entry in case.golden if entry.disputed and pairs is None]
    return questions + [Question((DISPUTED, 0), case.pr.key, "golden", (), g) for g in disputed]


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
        standing = evidence.verdicts.get("link", finding.id, golden.id)
        if pairs is not None:
            if (finding.id, golden.id) in pairs:
                yield (UNSURE, doubt), golden
        elif standing:
            if standing.disputed:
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


def issue_groups(
    workspace: Workspace, judge: str, prs: Sequence[tuple[PullRequest, Sequence[Member]]]
) -> Iterator[tuple[str, dict[str, Hashable]]]:
    """For each PR, its key and the issue of each finding. The chat model is never waited for."""
    name = "fast" if judge != "words" and encoder_installed(workspace) else "words"
    with closing(open_judge(workspace, name)) as matcher:
        for pr, members in prs:
            run_of = {member.finding.id: member.run for member in members}
            issues: dict[str, Hashable] = {}
            for group in group_same_issue(matcher, pr, [member.finding for member in members]):
                # One review that speaks of two lines means two things, however alike they read.
                places = {(run_of[finding.id], finding.start_line) for finding in group}
                by_line = len(places) > len({run for run, _ in places})
                issues |= {f.id: (group[0].id, f.start_line if by_line else None) for f in group}
            yield pr.key, issues
