"""An imported judge cannot be asked again, so its answers serve a reviewer's repeated findings.

Only that reviewer's own rounds and versions count, since no score may depend on another agent.
"""

from collections.abc import Sequence

from rbtui.core.records import Review, claim_of, split_agent
from rbtui.core.scoring.resolution import Evidence


def unseen(review: Review, evidence: Evidence) -> bool:
    """Whether it has findings, and the judge has said nothing of any."""
    ids = [finding.id for finding in review.findings]
    return bool(ids) and not any(
        i in evidence.comparisons or i in evidence.assessments for i in ids
    )


def with_repeats(evidence: Evidence, reviews: Sequence[Review]) -> Evidence:
    """Each unseen review takes its answers from the judged one that is most like it."""
    comparisons, assessments = dict(evidence.comparisons), dict(evidence.assessments)
    for review in (review for review in reviews if unseen(review, evidence)):
        if not (judged := _most_alike(review, reviews, evidence)):
            continue
        claims = set(map(claim_of, review.findings))
        answers = {f.id: evidence.comparisons.get(f.id, {}) for f in judged.findings}
        # Some judges name only the best match. Once that is gone, their no to the rest is void.
        reopened = {
            golden
            for gone in judged.findings
            for golden, answer in answers[gone.id].items()
            if answer.linked and claim_of(gone) not in claims
        }
        earlier = {claim_of(finding): finding.id for finding in reversed(judged.findings)}
        for finding in review.findings:
            if same := earlier.get(claim_of(finding)):
                own = answers[same].items()
                comparisons[finding.id] = {g: a for g, a in own if a.linked or g not in reopened}
                if same in assessments:
                    assessments[finding.id] = assessments[same]
    return Evidence(comparisons, assessments, evidence.verdicts)


def _most_alike(review: Review, reviews: Sequence[Review], evidence: Evidence) -> Review | None:
    name, claims = split_agent(review.run.agent)[0], set(map(claim_of, review.findings))
    judged = [
        other
        for other in reviews
        if split_agent(other.run.agent)[0] == name
        and other.findings
        and not unseen(other, evidence)
    ]
    return min(
        judged,
        key=lambda other: (
            len(claims.symmetric_difference(map(claim_of, other.findings))),
            other.run.round != review.run.round,
            other.run,
        ),
        default=None,
    )
