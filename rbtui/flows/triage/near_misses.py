"""A finding's match or nearest miss on the other side, and what a person is asked about it."""

from collections.abc import Sequence
from functools import partial

from rbtui.core.records import Finding, RunKey
from rbtui.core.scoring.resolution import ResolvedFinding
from rbtui.core.scoring.shown_matches import shown_golden, strongest_first
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.queue import Member, QueueQuestion

# Below this, the nearest finding on the other side is not worth showing.
_NEAR_MISS = 0.05


def resolved_finding(case: Case, member: Member) -> ResolvedFinding | None:
    """As it is shown. None if the review no longer has it."""
    review = case.shown.get(member.run)
    findings = review.findings if review else ()
    return next((one for one in findings if one.finding.id == member.finding.id), None)


def _closeness(case: Case, resolved: ResolvedFinding, index: int) -> float:
    answer = case.evidence.comparison(resolved.finding, case.golden[index].finding)
    return (answer and answer.probability) or 0


def nearest_golden(case: Case, resolved: ResolvedFinding) -> int | None:
    if resolved.linked:
        return shown_golden(case.resolver, resolved)
    closeness = partial(_closeness, case, resolved)
    index = max(range(len(case.golden)), key=closeness, default=None)
    return index if index is not None and closeness(index) >= _NEAR_MISS else None


def nearest_finding(
    case: Case, findings: Sequence[ResolvedFinding], index: int
) -> ResolvedFinding | None:
    if linked := strongest_first(case.resolver, findings, index):
        return linked[0]
    nearest = max(findings, key=lambda one: _closeness(case, one, index), default=None)
    return nearest if nearest and _closeness(case, nearest, index) >= _NEAR_MISS else None


def _asked_golden(case: Case, resolved: ResolvedFinding) -> Finding | None:
    """Its match, or its near miss while that is in doubt. With neither, its validity is asked."""
    if (index := nearest_golden(case, resolved)) is None:
        return None
    golden = case.golden[index].finding
    answer = case.evidence.comparison(resolved.finding, golden)
    decided = case.evidence.verdicts.value("link", resolved.finding.id, golden.id) is not None
    in_doubt = answer and answer.unsure and not decided
    return golden if resolved.claimed == index or resolved.exchanged or in_doubt else None


def finding_question(case: Case, run: RunKey, resolved: ResolvedFinding) -> QueueQuestion:
    """For a finding that a person picked, whether or not the queue has it."""
    golden, members = _asked_golden(case, resolved), (Member(run, resolved.finding),)
    return QueueQuestion((0, 0), case.pr.key, "link" if golden else "valid", members, golden)


def golden_question(case: Case, index: int) -> QueueQuestion:
    return QueueQuestion((0, 0), case.pr.key, "golden", (), case.golden[index].finding)


def has_open_question(case: Case, answered: QueueQuestion) -> bool:
    """A finding that lost its match is not yet false."""
    if (resolved := resolved_finding(case, answered.members[0])) is None:
        return False
    if (golden := _asked_golden(case, resolved)) is None:
        return resolved.label.valid is None
    said = case.evidence.verdicts.value("link", resolved.finding.id, golden.id)
    return golden.id != answered.key[1] and said is None


def golden_by_likeness(case: Case, finding: Finding) -> list[tuple[Finding, float | None]]:
    """The likeliest match first, each with the judge's probability if it was compared."""
    found = []
    for entry in case.golden:
        answer = case.evidence.comparison(finding, entry.finding)
        chance = None if answer is None else answer.probability or float(bool(answer.linked))
        found.append((entry.finding, chance))
    return sorted(found, key=lambda pair: 1 if pair[1] is None else -pair[1])
