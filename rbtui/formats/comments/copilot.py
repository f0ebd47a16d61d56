"""What Copilot says only in a review's body: comments that it withheld, and severities."""

import re

from rbtui.formats.comments.body import PLACE, Body, BodyFinding, opening_place, place_of
from rbtui.formats.comments.bot_markup import FENCED, badges_in, clean
from rbtui.formats.comments.folds import Fold, Outside

_WITHHELD = (
    r"(?P<name>suppressed comments?|comments? suppressed(?: [a-z]{1,20}){0,8}|previously missed)"
    r"(?: \((?P<count>\d{1,6})\))?"
)
_SUMMARY = re.compile(_WITHHELD, re.IGNORECASE)
_START = Outside(
    rf"^\*\*{PLACE}\*\*(?::| [-—])?"
    rf"|^#{{1,6}} (?:{_WITHHELD})?|^\*\*Previously missed[^\n]*+"
    r"|^(?P<footer>[-*] \*\*(?:Files reviewed|Comments generated))",
    spans=False,
)
_LINK = re.compile(r"#discussion_r(\d{1,20})\)")


def read_body(whole: Fold) -> Body:
    body = Body()
    _read(whole, "", body)
    return body


def _open_section(heading: re.Match[str], body: Body) -> str:
    body.announced += int(heading["count"] or 0)
    return "suppressed" if "suppressed" in heading["name"].lower() else "previously missed"


def _read(fold: Fold, section: str, body: Body) -> None:
    within = section
    for match, comment in fold.split(_START):
        if match["name"]:
            within = _open_section(match, body)
        elif match["path"] and within:
            body.entries.append(BodyFinding(place_of(match), clean(_bullet(comment)), within))
        elif not match[0].startswith("**"):
            within = ""
    for inner in fold.folds:
        if section and (opening := opening_place(inner)):
            place, rest = opening
            text = clean(Fold(parts=[inner.summary, *rest.parts]))
            body.entries.append(BodyFinding(place, text, section))
        else:
            heading = _SUMMARY.search(inner.summary)
            _read(inner, _open_section(heading, body) if heading else "", body)


def _bullet(comment: Fold) -> Fold:
    """Without its bullet, and the code that it quotes at its end."""
    text = comment.own_text.strip()
    quoted = [block for block in FENCED.finditer(text) if block.end() == len(text)]
    if quoted and re.match(r"\s*+`++\n", quoted[0][0]):
        text = text[: quoted[0].start()]
    return Fold(parts=[re.sub(r"\A[-*] ", "", text)])


def inline_severities(text: str) -> dict[str, str]:
    """By comment id. The overview links to each comment, after its badge."""
    links = ((_LINK.search(line), line) for line in text.split("\n"))
    return {link[1]: stated[0] for link, line in links if link and (stated := badges_in(line))}
