"""Which link is shown as a finding's match.

Scores go by the agent's order, so a weak link that comes first takes the match from a strong one.
People are shown the strong one instead, wherever every count in every slice stays the same.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from rbtui.core.scoring.resolution import ResolvedFinding, ResolvedReview, Resolver

_PERSONS_LINK = 2.0  # above any probability
_DIGITS = 9  # a probability that went through JSON still ties with its equal


def link_strength(resolver: Resolver, resolved: ResolvedFinding, index: int | None) -> float:
    """0 if they are not linked. A judge that gave no probability counts as sure."""
    if index is None or index not in resolved.linked:
        return 0.0
    finding, golden = resolved.finding, resolver.golden[index].finding
    if resolver.evidence.verdicts.value("link", finding.id, golden.id):
        return _PERSONS_LINK
    answer = resolver.evidence.comparison(finding, golden)
    return round((answer and answer.probability) or 1.0, _DIGITS)


def strongest_first(
    resolver: Resolver, findings: Iterable[ResolvedFinding], index: int
) -> list[ResolvedFinding]:
    """The findings that are linked to a golden one."""
    linked = [one for one in findings if index in one.linked]
    return sorted(linked, key=lambda f: (-link_strength(resolver, f, index), f.claimed != index))


def shown_golden(resolver: Resolver, resolved: ResolvedFinding) -> int | None:
    """The golden finding that it claims, else the one that it is most strongly linked to."""
    if resolved.claimed is not None:
        return resolved.claimed
    return max(resolved.linked, key=lambda i: link_strength(resolver, resolved, i), default=None)


def with_strongest_matches(resolver: Resolver, review: ResolvedReview) -> ResolvedReview:
    """The review as it is shown. While a link is undecided, so is who claims what."""
    spare = any(len(one.linked) > (one.claimed is not None) for one in review.findings)
    if not spare or any(one.undecided for one in review.findings):
        return review
    findings = list(review.findings)
    strengths = {
        (at, index): link_strength(resolver, one, index)
        for at, one in enumerate(findings)
        for index in one.linked
    }
    links = sorted(strengths, key=lambda link: -strengths[link])
    holders = {one.claimed: at for at, one in enumerate(findings) if one.claimed is not None}
    changed = True
    while changed:  # each exchange brings in a link stronger than those it drops, so this ends
        changed = False
        for link in links:
            changed |= _exchange(resolver, findings, holders, *link)
    for scored, shown in zip(review.findings, findings, strict=True):
        shown.exchanged = (scored.claimed is None) != (shown.claimed is None)
    return replace(review, findings=tuple(findings))


def _exchange(
    resolver: Resolver,
    findings: list[ResolvedFinding],
    holders: dict[int, int],
    at: int,
    index: int,
) -> bool:
    """Let one finding claim a golden one, whose holder gets what that finding had, if it may."""
    taker, freed = findings[at], findings[at].claimed
    claims: dict[int, int | None] = {at: index}
    if index in holders:
        holder = findings[holders[index]]
        claims[holders[index]] = freed if freed in holder.linked else None
    strength = link_strength(resolver, taker, index)
    if any(link_strength(resolver, findings[n], findings[n].claimed) >= strength for n in claims):
        return False
    after = {n: resolver.with_claim(findings[n], claim) for n, claim in claims.items()}
    outcomes = Counter(one.outcomes for one in after.values())
    if outcomes != Counter(findings[n].outcomes for n in claims):
        return False
    moved = {golden: n for golden, n in holders.items() if n not in claims}
    moved |= {claim: n for n, claim in claims.items() if claim is not None}
    # A duplicate is linked only to golden findings that others claim.
    for n, before in enumerate(findings):
        one = after.get(n, before)
        if one.claimed is None and not all(golden in moved for golden in one.linked):
            return False
    for n, one in after.items():
        findings[n] = one
    holders.clear()
    holders |= moved
    return True
