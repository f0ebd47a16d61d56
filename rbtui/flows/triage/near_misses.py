"""A finding's match or nearest miss on the other side, and what a person is asked about it."""

from collections.abc import Iterable
from functools import partial

from rbtui.core.records import Finding
from rbtui.core.scoring.resolution import ResolvedFinding
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.queue import Member

# Below this, the nearest finding on the other side is not worth showing.
_NEAR_MISS = 0.05


def resolved_finding(case: Case, member: Member) -> ResolvedFinding | None:
    """None if the review no longer has it."""
    review = case.resolved.get(member.run)
    findings = review.findings if review else ()
    return next((one for one in findings if one.finding.id == member.finding.id), None)


def _closeness(case: Case, resolved: ResolvedFinding, index: int) -> float:
    answer = case.evidence.comparison(resolved.finding, case.golden[index].finding)
    chance = (answer and answer.probability) or 0
    return 2 * (resolved.claimed == index) + (index in resolved.linked) + chance


def nearest_golden(case: Case, resolved: ResolvedFinding) -> int | None:
    closeness = partial(_closeness, case, resolved)
    index = max(range(len(case.golden)), key=closeness, default=None)
    return index if index is not None and closeness(index) >= _NEAR_MISS else None


def nearest_finding(
    case: Case, findings: Iterable[ResolvedFinding], index: int
) -> ResolvedFinding | None:
    nearest = max(findings, key=lambda one: _closeness(case, one, index), default=None)
    return nearest if nearest and _closeness(case, nearest, index) >= _NEAR_MISS else None


def asked_golden(case: Case, resolved: ResolvedFinding) -> Finding | None:
    """Its match, or its near miss while that is in doubt. With neither, its validity is asked."""
    if (index := nearest_golden(case, resolved)) is None:
        return None
    golden = case.golden[index].finding
    answer = case.evidence.comparison(resolved.finding, golden)
    decided = case.evidence.verdicts.value("link", resolved.finding.id, golden.id) is not None
    in_doubt = answer and answer.unsure and not decided
    return golden if resolved.claimed == index or in_doubt else None
