"""Storing imported reviews without overwriting other findings by accident."""

import dataclasses
from collections.abc import Iterable

from rbtui.core.errors import RbtuiError
from rbtui.core.limits import MAX_FINDINGS_PER_PR, check_findings_per_pr
from rbtui.core.records import Finding, Review, normalise_path
from rbtui.flows.prs.code import require_code
from rbtui.flows.prs.placement.again import AWAITS_CODE, SCANNED
from rbtui.flows.prs.placement.written import UNPLACED
from rbtui.flows.workspace import Workspace

REPLACE_REMEDY = "Add --replace to overwrite them, or import into another round with --round."


def wording(finding: Finding) -> tuple[str, int, int, str]:
    """What makes two findings the same, whichever file they came through."""
    start = finding.start_line or 0
    path = normalise_path(finding.file) if finding.file else ""
    return path, start, finding.end_line or start, finding.message


def same_findings(first: Iterable[Finding], second: Iterable[Finding]) -> bool:
    return list(map(wording, first)) == list(map(wording, second))


def save_review(
    workspace: Workspace, review: Review, replace: bool, remedy: str = REPLACE_REMEDY
) -> tuple[Review, bool]:
    """The review as it is now stored, and whether that is a change."""
    if review.details.get(AWAITS_CODE) and len(review.findings) > MAX_FINDINGS_PER_PR:
        require_code(workspace, workspace.find_pr(review.pr_key))  # which would limit the scan
    check_findings_per_pr(len(review.findings), review.pr_key)
    reviews = workspace.store.reviews
    earlier = reviews.get(review.run, review.pr_key)
    outside = reviews.outside(review.run, review.pr_key) if earlier else []
    if earlier and earlier.status == "ok" and not replace:
        if not same_findings(earlier.findings, review.findings):
            raise RbtuiError(
                f"{review.run.agent} already has other findings for {review.pr_key} in round "
                f"{review.run.round}. Nothing was imported.",
                remedy,
            )
        # A scan that waits for code may come again with a baseline, a root or --keep-all.
        if not (SCANNED in review.details and UNPLACED in earlier.details):
            review = dataclasses.replace(earlier, outside=review.outside or None)
    saved = reviews.save(review)
    same_outside = saved.outside is None or same_findings(saved.outside, outside)
    return saved, not same_outside or reviews.get(saved.run, saved.pr_key) != earlier
