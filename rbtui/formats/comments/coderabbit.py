"""The findings that CodeRabbit posts only in a review's body, in nested `<details>`."""

import re
from typing import NamedTuple

from rbtui.core.details import Location
from rbtui.formats.comments.body import (
    DUPLICATE,
    LINES,
    NOT_POSTED,
    PLACE,
    Body,
    BodyFinding,
    counted_heading,
    opening_place,
    place_of,
)
from rbtui.formats.comments.bot_markup import clean, plain, severity_among
from rbtui.formats.comments.folds import Fold, Outside

_SECTION = re.compile(
    r" comments\b(?![./_-]| posted)|comments failed|^\W*follow-up$", re.IGNORECASE
)
_HEADING = Outside(r"^(?:\*\*|#{1,6} )(?P<heading>[^*\n]{1,1000})(?:\*\*)?[ \t]*+$")
_ENTRY = Outside(
    rf"^[ \t]*+(?:Line range hint\s*+)?(?P<tick>`)?{LINES}(?(tick)`: ?|: (?=_|\*\*))", spans=False
)
_ENTRY_WITH_PATH = Outside(rf"^(?:`|\*\*){PLACE}(?:`|\*\*)(?:: |[ \t]*+$)", spans=False)
_NAMES = {
    "duplicate": DUPLICATE,
    "failed to post": NOT_POSTED,
    "outside": "outside the diff",
    "additional": "",  # praise
}


class _Section(NamedTuple):
    name: str
    severity: str | None


def read_body(whole: Fold) -> Body:
    body = Body()
    _read(whole, None, body)
    return body


def _open_section(heading: str, body: Body) -> _Section | None:
    counted = counted_heading(heading)
    if not counted or not _SECTION.search(title := counted[0].lower()):
        return None
    name = next((name for word, name in _NAMES.items() if word in title), None)
    if name == "":
        body.remarks += counted[1]
    else:
        body.announced += counted[1]
    if name is not None:
        return _Section(name, None)
    words = [word for word in title.split() if word.isascii() and word != "comments"]
    return _Section(" ".join(words) or "other", severity_among(title))


def _read(fold: Fold, section: _Section | None, body: Body) -> None:
    """Below a section's heading lie groups by severity, files, or a fold for each finding."""
    for part in fold.parts:
        if isinstance(part, str):
            for match in _HEADING.each(part):
                section = _open_section(match["heading"], body) or section
        elif inner := _open_section(part.summary, body):
            if inner.name:
                _read(part, inner, body)
                for match, comment in part.split(_ENTRY_WITH_PATH):
                    _add(place_of(match), comment, inner, body)
        elif " · " in part.summary and (opening := opening_place(part)):
            body.announced += section is None
            stated = severity_among(plain(part.summary).partition(" · ")[0])
            _add(*opening, _Section(section.name if section else "other", stated), body)
        elif section and section.name and (counted := counted_heading(part.summary)):
            for match, comment in (entries := part.split(_ENTRY)):
                place = place_of(match, counted[0])
                path = place.file.removesuffix(f"-{place.start_line}-{place.end_line}")
                _add(place._replace(file=path), comment, section, body)
            if not entries:
                _read(part, section._replace(severity=severity_among(counted[0])), body)
        else:
            _read(part, None, body)


def _add(place: Location, comment: Fold, section: _Section, body: Body) -> None:
    text = clean(comment)
    text = text._replace(severity=text.severity or section.severity)
    body.entries.append(BodyFinding(place, text, section.name))
