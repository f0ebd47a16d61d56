"""Whether the files for a PR hold a whole review, a clean one, a failed one, or too little."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from rbtui.core.errors import RbtuiError
from rbtui.core.text import counted
from rbtui.flows.imports.posted import leave_out_repeats, take_severities
from rbtui.flows.prs.placement.receipt import Receipt
from rbtui.formats.comments.body import NOT_POSTED
from rbtui.formats.comments.discussion import login_of
from rbtui.formats.comments.github import INLINE
from rbtui.formats.comments.github_comment import COMMENTS_COMMAND
from rbtui.formats.common.items import ParsedFinding, PostedReview, Reading, ReviewFailure
from rbtui.formats.detect import EMPTY_LIST

_SAVE_COMMENTS = f"Save them with `{COMMENTS_COMMAND}`, and import a folder with both files."
_VIEW_LACKS = "`gh pr view --json` leaves out comments on lines."


@dataclass(slots=True)
class PrOutcome:
    """Of one PR in one round."""

    has_result: bool = False
    clean: list[str] = field(default_factory=list)  # authors who say that they found nothing
    failed: list[tuple[str, ReviewFailure]] = field(default_factory=list)  # each with its file
    lacking: str = ""  # why its findings may not all be here, so that silence proves nothing


def settle(key: str, readings: Sequence[Reading], receipt: Receipt, keep_all: bool) -> PrOutcome:
    """Takes out of the readings what must not count, and says so in the receipt."""
    outcome = PrOutcome()
    if any(reading.by_author for reading in readings):
        _settle_discussion(key, readings, receipt, keep_all, outcome)
    broken = [(one.name, f) for one in readings for f in one.failures if not f.author]
    if broken:  # the other files are only a part of this review
        outcome.failed.insert(0, broken[0])
        _leave_out(readings, lambda item: not item.author, "in a failed review", receipt)
    for name, failure in outcome.failed:
        whose = f"{failure.author}'s review" if failure.author else "The review"
        receipt.notes.append(f"{whose} of {key} failed ({name}): {failure.reason.rstrip('.')}.")
    items = (item for reading in readings for item in reading.items)
    outcome.has_result = bool(outcome.clean) or any(
        not item.general or (keep_all and not outcome.failed) for item in items
    )
    return outcome


def refuse_failures(outcomes: Iterable[PrOutcome], golden: bool = False) -> None:
    """For an import that has nothing else to store, or cannot record a failure."""
    outcomes = list(outcomes)
    for name, failure in (failed for outcome in outcomes for failed in outcome.failed):
        whose = f" by {failure.author}" if failure.author else ""
        others = " To take only others' comments, name them with --author." * bool(golden and whose)
        raise RbtuiError(
            f"{name} holds a failed review{whose}: {failure.reason.rstrip('.')}.",
            f"Run the reviewer again, and check that it ends without an error.{others}",
        )
    for outcome in outcomes:
        if outcome.lacking and not outcome.has_result:
            raise RbtuiError(outcome.lacking, _SAVE_COMMENTS)


def _leave_out(
    readings: Sequence[Reading], test: Callable[[ParsedFinding], bool], why: str, receipt: Receipt
) -> None:
    for reading in readings:
        kept = [item for item in reading.items if not test(item)]
        receipt.skipped[why] += len(reading.items) - len(kept)
        reading.items = kept


def _lists_held(readings: Sequence[Reading]) -> dict[str, bool]:
    """Pages may be saved apart, so one file with a list's end is enough."""
    held: dict[str, bool] = defaultdict(bool)
    for reading in readings:
        for (_, name), has_end in reading.complete.items():
            held[name] |= has_end
    for reading in readings:
        if cut := [name for _, name in reading.complete if not held[name] and name != INLINE]:
            raise RbtuiError(
                f"{reading.name} was cut short: more pages of {cut[0]} follow.",
                "Export it with `gh api graphql --paginate`, whose query must take $endCursor.",
            )
    return held


def _settle_discussion(
    key: str, readings: Sequence[Reading], receipt: Receipt, keep_all: bool, outcome: PrOutcome
) -> None:
    found: dict[str, list[ParsedFinding]] = defaultdict(list)
    posted: dict[str, dict[str, PostedReview]] = defaultdict(dict)
    for reading in readings:
        for item in (item for item in reading.items if not item.general):
            found[login_of(item.author)].append(item)
        for review in reading.reviewed:
            posted[login_of(review.author)][review.id] = review
    failed = {
        login_of(failure.author): (reading.name, failure)
        for reading in readings
        for failure in reading.failures
        if failure.author
    }
    outcome.failed += [
        one for login, one in failed.items() if login not in found and login not in posted
    ]
    held = _lists_held(readings)
    has_inline = held.get(INLINE) or any(reading.format == EMPTY_LIST for reading in readings)
    only_view = INLINE in held and not has_inline
    for login, reviews in posted.items():
        own, author = found.get(login, []), next(iter(reviews.values())).author
        counts = [review.inline for review in reviews.values()]
        announced = sum(filter(None, counts))
        inline = sum(
            not item.in_review_body or item.finding.source.get("section") == NOT_POSTED
            for item in own
        )
        missing = (
            f"{author} announces {counted(announced, 'comment')} on lines of {key}, and "
            f"{inline:,} could be read." + f" {_VIEW_LACKS}" * only_view
        )
        if announced > inline:
            receipt.notes.append(f"{missing} {_SAVE_COMMENTS}")
        if announced and not inline and (not own or (only_view and not keep_all)):
            outcome.lacking = missing
            _leave_out_findings(readings, login, receipt)
        elif not own and 0 in counts and (has_inline or None not in counts):
            outcome.clean.append(author)
    if only_view and not outcome.lacking:
        outcome.lacking = f"{readings[0].name} may lack findings: {_VIEW_LACKS}"
        receipt.notes.append(f"{_VIEW_LACKS} {_SAVE_COMMENTS}")
    _note_missing_reviews(readings, receipt)
    take_severities(readings)
    leave_out_repeats(readings, receipt)


def _leave_out_findings(readings: Sequence[Reading], login: str, receipt: Receipt) -> None:
    """Ranked on a part of its findings, a bot would seem to have missed the rest."""
    why = "from reviews whose comments on lines are missing"
    _leave_out(readings, lambda i: not i.general and login_of(i.author) == login, why, receipt)


def _note_missing_reviews(readings: Sequence[Reading], receipt: Receipt) -> None:
    items = [item for reading in readings for item in reading.items if item.pr and item.pr.nwo]
    with_body = {login_of(item.author) for item in items if item.general or item.in_review_body}
    for login in sorted({login_of(item.author) for item in items} - with_body):
        if name := {"coderabbitai": "CodeRabbit", "copilot": "Copilot"}.get(login):
            receipt.notes.append(
                f"{name} posts some findings only in its reviews. "
                "Import `pulls/N/comments` together with `pulls/N/reviews`."
            )
