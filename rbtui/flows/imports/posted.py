"""Completing bots' findings from the rest of a PR's discussion."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from rbtui.flows.prs.placement.links import path_hash
from rbtui.flows.prs.placement.receipt import Receipt
from rbtui.formats.comments.body import DUPLICATE, PATH_HASH, PROSE
from rbtui.formats.comments.discussion import login_of
from rbtui.formats.common.items import ParsedFinding, Reading
from rbtui.formats.common.node import fold

_NEAR = 3  # lines
_MOST_COMPARED = 200  # of one bot's findings on one file


def take_severities(readings: Sequence[Reading]) -> None:
    """Copilot states them in its review, and not in the comments themselves."""
    stated = {
        comment: severity
        for reading in readings
        for review in reading.reviewed
        for comment, severity in review.severities.items()
    }
    for reading in readings if stated else ():
        for index, item in enumerate(reading.items):
            severity = item.finding.severity or stated.get(
                item.finding.source.get("comment_id", "")
            )
            reading.items[index] = replace(item, finding=replace(item.finding, severity=severity))


def _title(item: ParsedFinding) -> str:
    return fold(item.finding.message[:300].partition("\n")[0])


def _retells(item: ParsedFinding) -> bool:
    return item.finding.source.get("section") in (DUPLICATE, PROSE)


def _repeats(item: ParsedFinding, earlier: ParsedFinding) -> bool:
    """For two findings by one bot on one file."""
    one, other = item.finding, earlier.finding
    is_elsewhere = not earlier.in_review_body or one.source.get("comment_id") != other.source.get(
        "comment_id"
    )
    gap = None
    if one.start_line and one.end_line and other.start_line and other.end_line:
        gap = max(one.start_line - other.end_line, other.start_line - one.end_line)
    if not is_elsewhere:  # one body may list several findings at a place
        return (one.place, one.message) == (other.place, other.message)
    if _title(item) == _title(earlier):
        return gap is None or gap <= _NEAR or _retells(item)
    return _retells(item) and gap is not None and gap <= 0


def leave_out_repeats(readings: Sequence[Reading], receipt: Receipt) -> None:
    """A finding in a body that the bot also posted on a line, or in another review, is one."""
    items = [item for reading in readings for item in reading.items if not item.general]
    kept: dict[tuple[str, str], list[ParsedFinding]] = defaultdict(list)
    repeats: set[int] = set()
    for item in sorted(items, key=lambda one: (one.in_review_body, _retells(one))):
        where = item.finding.source.get(PATH_HASH) or path_hash(item.finding.file or "")
        others = kept[login_of(item.author), where]
        if item.in_review_body and any(_repeats(item, one) for one in others[:_MOST_COMPARED]):
            repeats.add(id(item))
        else:
            others.append(item)
    for reading in readings:
        reading.items = [item for item in reading.items if id(item) not in repeats]
    receipt.skipped["posted twice"] += len(repeats)
