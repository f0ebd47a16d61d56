"""Counting the votes for each issue that several reviews of one PR report."""

from collections.abc import Sequence
from dataclasses import replace

from rbtui.core.records import Finding, PullRequest, Review
from rbtui.flows.judges.grouping import group_same_issue
from rbtui.judge.base import Judge


def elect(
    judge: Judge, pr: PullRequest, reviews: Sequence[Review], votes: int
) -> tuple[Finding, ...]:
    """Each issue with enough votes, in the words of the first voter that gave it a line."""
    run_of = {finding.id: review.run for review in reviews for finding in review.findings}
    findings = [finding for review in reviews for finding in review.findings]
    elected = []
    for issue in group_same_issue(judge, pr, findings, [run_of[one.id] for one in findings]):
        voters = list(dict.fromkeys(run_of[finding.id].owner for finding in issue))
        if len(voters) >= votes:
            first = min(issue, key=lambda one: (not one.file, one.start_line is None))
            elected.append(replace(first, source={**first.source, "voters": voters}))
    return tuple(elected)
