"""Codex's and Bugbot's findings in a review's body, which a link places."""

import re

from rbtui.core.details import Location
from rbtui.formats.comments.body import LINES, Body, BodyFinding, place_of
from rbtui.formats.comments.bot_markup import clean, plain
from rbtui.formats.comments.folds import Fold, Outside
from rbtui.formats.common.places import commit_in, find_places

_LINK = r"^https?://\S{1,300}?/blob/\S++"
_CODEX = Outside(
    rf"(?:(?P<link>{_LINK})\s*+)?^(?P<title>\*\*(?:<sub>){{0,2}}!?\[P\d(?: Badge)?\][^\n]*+)"
    r"|^\*\*Reviewed commit:"
)
_BUGBOT = Outside(r"^### (?=\S)")
_LOCATIONS = re.compile(rf"<!-- LOCATIONS START\s++(?P<path>[^#\n]{{1,1000}})#{LINES}")
_OWN_LINK = Outside(rf"{_LINK}|^- \[[^\n]{{1,1000}}?\]\((?P<listed>{_LINK[1:]})", spans=False)
_LINK_FOLD = re.compile(r"#L\d|Locations? \(\d")


def _place(link: str) -> Location:
    return next(iter(find_places(link)), Location(""))


def read_codex(whole: Fold) -> Body:
    entries = []
    for match, comment in whole.split(_CODEX):
        if title := match["title"]:
            text, link = clean(Fold(parts=[title, *comment.parts])), match["link"] or ""
            entries.append(BodyFinding(_place(link), text, commit=commit_in(link)))
    return Body(entries, len(entries))


def read_bugbot(whole: Fold) -> Body:
    """Each bug is under a heading, or in a fold whose title starts with `Bug:`."""
    headed = (bug for _, bug in whole.split(_BUGBOT))
    bugs = [
        bug
        for bug in headed
        if _LOCATIONS.search(bug.own_text) or any(_LINK_FOLD.search(f.summary) for f in bug.folds)
    ] or [
        Fold(parts=[fold.summary, *fold.parts])
        for fold in whole.folds
        if plain(fold.summary).startswith("Bug: ")
    ]
    entries = []
    for bug in bugs:
        text = "\n".join(bug.texts())
        stated, link = _LOCATIONS.search(text), _OWN_LINK.first(text)
        place = place_of(stated) if stated else _place((link["listed"] or link[0]) if link else "")
        said = [p for p in bug.parts if isinstance(p, str) or not _LINK_FOLD.search(p.summary)]
        entries.append(BodyFinding(place, clean(Fold(parts=said)), commit=commit_in(text)))
    return Body(entries, len(entries))
