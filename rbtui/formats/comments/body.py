"""The findings that a bot lists in a review's body, or in a comment on the whole PR."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from rbtui.core.details import Location
from rbtui.formats.comments.bot_markup import Cleaned, plain
from rbtui.formats.comments.folds import Fold

# Sections, as a finding's source names them.
DUPLICATE = "duplicate"  # the bot has probably posted it before, in other words
PROSE = "review"  # a whole Markdown review, which may retell comments on lines
NOT_POSTED = "not posted"  # the bot counts it among its comments on lines
# What links say of a place, in a finding's source until the PR's code settles it.
LINKED_COMMIT, PATH_HASH = "linked_commit", "path_sha256"

LINES = r"L?(?P<start>\d{1,9})(?:-L?(?P<end>\d{1,9}))?"
PLACE = rf"(?P<path>[^`*\n]{{1,1000}}?):{LINES}"
_OPENING_PLACE = re.compile(rf"`{PLACE}`(?:\n|\Z)")
_COUNTED = re.compile(r"(.{1,1000}?):? ?(?:\((\d{1,6})\)|: (\d{1,6}))")


class BodyFinding(NamedTuple):
    place: Location
    text: Cleaned
    section: str = ""
    commit: str = ""  # that its link is pinned to
    path_hash: str = ""  # all that a link into GitHub's diff says of the file


@dataclass(slots=True)
class Body:
    entries: list[BodyFinding] = field(default_factory=list)
    announced: int = 0  # what the headings of its sections add up to
    remarks: int = 0  # praise, which the bot itself sets apart


def place_of(match: re.Match[str], path: str = "") -> Location:
    """From a pattern with `LINES`, and a `path` unless that is given."""
    start, end = (int(line) if line else None for line in (match["start"], match["end"]))
    return Location(path or match["path"].replace("\u200b", ""), start, end)


def counted_heading(heading: str) -> tuple[str, int] | None:
    """The name and the number in `Name (3)` or `Name: 3`."""
    match = _COUNTED.fullmatch(plain(heading))
    return (match[1], int(match[2] or match[3])) if match else None


def opening_place(fold: Fold) -> tuple[Location, Fold] | None:
    """For a fold that starts with `path:12` on a line: that place, and the rest of it."""
    opening = fold.parts[0] if fold.parts else ""
    match = _OPENING_PLACE.match(plain(opening)) if isinstance(opening, str) else None
    if not match or not isinstance(opening, str):
        return None
    return place_of(match), Fold(parts=[opening.split("`", 2)[-1], *fold.parts[1:]])
