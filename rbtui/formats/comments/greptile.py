"""The findings that Greptile could not post on lines, and lists in a comment."""

import re
import textwrap

from rbtui.formats.comments.body import (
    LINES,
    NOT_POSTED,
    PLACE,
    Body,
    BodyFinding,
    counted_heading,
    place_of,
)
from rbtui.formats.comments.bot_markup import clean
from rbtui.formats.comments.folds import Fold, Outside
from rbtui.formats.common.places import commit_in

_NAME = r"(?:Comments Outside Diff|Additional Comments)"
_SECTION = re.compile(rf"(?:<h3>)?{_NAME}")
_HEADING = Outside(
    rf"^(?:<h\d>|#{{1,6}} )(?P<section>{_NAME}(?: \(\d{{1,6}}\))?)?|<!-- /greptile_failed_comments"
)
# A numbered item, a bold path, or a bullet that ends in its place.
_ENTRY = Outside(
    rf"^(?:\d{{1,4}}\. |\*\*)`(?P<path>[^`\n]{{1,1000}})`(?:\*\*(?= *+$)|, lines? {LINES}"
    r"|(?=,? \(\[link))(?:,? \(\[link\][^\n]*+)?"
    r"|^- (?P<bullet>(?:<a |<img |\*\*)[^\n]*+)",
    spans=False,
)
_BULLET_PLACE = re.compile(rf" `{PLACE}` *+(?=<a |$)| `(?P<file>[^`\n]{{1,1000}})` *+(?=<a )")
_PROMPT_LINES = re.compile(r"^ *+Line: (?P<start>\d{1,9})(?:[:-](?P<end>\d{1,9}))?$", re.MULTILINE)


def read_body(whole: Fold) -> Body:
    body = Body()
    sections = [(fold.summary, fold) for fold in whole.folds if _SECTION.match(fold.summary)]
    sections += [
        (match["section"], rest) for match, rest in whole.split(_HEADING) if match["section"]
    ]
    for heading, section in sections:
        entries = _entries(section)
        counted = counted_heading(heading)
        body.announced += counted[1] if counted else len(entries)
        body.entries += entries
    return body


def _entries(section: Fold) -> list[BodyFinding]:
    found: list[tuple[re.Match[str], str, Fold]] = []
    for match, comment in section.split(_ENTRY):
        if match["path"]:
            found.append((match, "", comment))
        elif place := _BULLET_PLACE.search(match["bullet"]):
            found.append((place, match["bullet"][: place.start()], comment))
        elif found:  # a bullet of the finding above
            found[-1][2].parts += [match[0], *comment.parts]
    return [_entry(*one) for one in found]


def _entry(match: re.Match[str], title: str, comment: Fold) -> BodyFinding:
    path = match["path"] or match["file"]
    prompt = "\n".join(text for fold in comment.folds for text in fold.texts())
    lines = match if match["start"] else _PROMPT_LINES.search(prompt) or match
    parts = [textwrap.dedent(part) if isinstance(part, str) else part for part in comment.parts]
    return BodyFinding(
        place_of(lines, path),
        clean(Fold(parts=[title, *parts])),
        NOT_POSTED,
        commit_in(match.string if title else match[0]),
    )
