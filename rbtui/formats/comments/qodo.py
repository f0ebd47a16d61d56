"""The tables that PR-Agent posts, and the reviews of Qodo, which grew from it."""

import re
from collections.abc import Iterator

from rbtui.core.details import Location
from rbtui.formats.comments.body import Body, BodyFinding, place_of
from rbtui.formats.comments.bot_markup import (
    FENCED,
    Cleaned,
    badges_in,
    clean,
    plain,
    severity_of_importance,
    without_tags,
)
from rbtui.formats.comments.folds import Fold, Outside
from rbtui.formats.common.items import paragraphs
from rbtui.formats.common.places import commit_in, find_places
from rbtui.formats.common.vocabulary import severity_of

GUIDE = re.compile(r"^#+ (?:Incremental )?PR Reviewer Guide", re.MULTILINE)
_TITLE = (
    r"(?:(?P<issues>Recommended focus areas for review|Key issues to review)|Security concerns)"
)
_CELL = Outside(r"</t[dr]>")
_CELL_TITLE = re.compile(rf"<strong>{_TITLE}</strong>")
# Where the host shows no HTML, each cell is a section, and each issue has a bold line.
_SECTION = Outside(r"^#{2,4} (?P<title>\S[^\n]*+)|^<details>", spans=False)
_SECTION_TITLE = re.compile(rf"\W*+{_TITLE}\b")
_BOLD_ISSUE = Outside(
    r"^(?:#### *+\n++)?\[?\*\*(?!Suggested)(?P<header>[^*\n]{1,200})\*\*"
    r"(?:\]\((?P<link>\S{1,2000})\))? *+$",
    spans=False,
)
_BITBUCKET_LINK = re.compile(r"/#L(?P<path>\S{1,1000})T(?P<start>\d{1,9})(?P<end>)\Z")
_ISSUE = Outside(
    r"^[ \t]*+(?:<details><summary>)?(?:<a href=['\"](?P<link>[^'\"<>]*+)['\"]>)?"
    r"<strong>(?P<header>[^\n]{1,200}?)</strong>(?:</a>(?:<br>)?|<br>)"
)
_DIFF_LINK = re.compile(
    r"#diff-(?P<hash>[0-9a-f]{1,64})(?:R(?P<start>\d{1,9})(?:-R(?P<end>\d{1,9}))?)?"
)
# `[src/a.py [12-14]](link)`, or `[src/a.py[R12-14]](link)`.
_NAMED_PLACE = re.compile(
    r"(?:^|<code>|>)\[?(?P<path>[^<>\n]{1,500}?) ?\[R?(?P<start>\d{1,9})(?:-R?(?P<end>\d{1,9}))?\]"
    r"(?:\]\(|</a>)",
    re.MULTILINE,
)
_IMPACT = re.compile(r"\s*+</td><td align=center>\s*+(\w{0,12})")
_COMMIT = re.compile(r"(?:<!-- (?:\S{1,300}/commit/)?|up to commit )([0-9a-f]{7,64})\b")
_NUMBERED = re.compile(r"\d{1,4}\. ++")
_KINDS = re.compile(r"<code>[^<>]{1,60} \((\d{1,6})\)</code>")


def _commit(text: str) -> str:
    return next(iter(_COMMIT.findall(text)), "")


def _linked(link: str, text: Cleaned, section: str) -> BodyFinding:
    """GitHub's links name the file by its hash, and GitLab's by its path."""
    if diff := _DIFF_LINK.search(link):
        lines = place_of(diff, "?")._replace(file="")
        return BodyFinding(lines, text, section, path_hash=diff["hash"])
    if on_bitbucket := _BITBUCKET_LINK.search(link):
        return BodyFinding(place_of(on_bitbucket), text, section)
    return BodyFinding(next(iter(find_places(link)), Location("")), text, section, commit_in(link))


def _guide_parts(text: str) -> Iterator[tuple[re.Match[str], Fold, Outside]]:
    """Each title that findings stand under, its content, and what starts an issue there."""
    if not _CELL.first(text):
        for heading, content in Fold(parts=[text]).split(_SECTION):
            if title := _SECTION_TITLE.match(heading["title"] or ""):
                yield title, content, _BOLD_ISSUE
        return
    for cell in _CELL.pattern.sub(lambda match: match["code"] or "\0", text).split("\0"):
        if title := _CELL_TITLE.search(cell):
            yield title, Fold(parts=[cell[title.end() :].replace("<br><br>", "\n", 1)]), _ISSUE


def read_guide(text: str) -> Body:
    """Its summaries hold whole paragraphs, so it is read as text."""
    entries = []
    for title, content, start in _guide_parts(text):
        issues = content.split(start) if title["issues"] else []
        for match, issue in issues:
            said = plain(issue.own_text.partition("</summary>")[0])
            message = paragraphs(plain(match["header"]), said)
            entries.append(_linked(match["link"] or "", Cleaned(message), "focus areas"))
        if not issues and (concern := clean(content)).message:
            section = "focus areas" if title["issues"] else "security concerns"
            entries.append(BodyFinding(Location(""), concern, section))
    return Body(entries, len(entries))


def read_suggestions(whole: Fold) -> Body:
    entries = _suggestions(whole, _commit(whole.own_text))
    return Body(entries, len(entries))


def _suggestions(fold: Fold, commit: str) -> list[BodyFinding]:
    """A suggestion is a fold before a cell with its impact. Other folds hold earlier tables."""
    entries = []
    for part, after in zip(fold.parts, [*fold.parts[1:], ""], strict=False):
        if isinstance(part, str):
            continue
        if not (isinstance(after, str) and (impact := _IMPACT.match(after))):
            entries += _suggestions(part, _commit(part.summary))
            continue
        own = part.own_text
        named = _NAMED_PLACE.search(own) or _NAMED_PLACE.search("\n".join(part.texts()))
        end = named.start() if named and named.string is own else len(own)
        said = clean(Fold(parts=[re.sub(r" ?<br>", " ", own[:end].partition("\n### ")[0])])).message
        patch = FENCED.search(own, end)
        text = Cleaned(
            paragraphs(plain(part.summary).lstrip("✅ "), said.removeprefix("**").rstrip("*")),
            severity_of_importance(int(impact[1])) if impact[1].isdecimal() else None,
            patch[2].rstrip("\n") if patch else None,
        )
        text = text._replace(severity=text.severity or severity_of(impact[1]))
        place = place_of(named) if named else Location("")
        entries.append(BodyFinding(place, text, "suggestions", commit))
    return entries


def read_compliance(whole: Fold) -> Body:
    """A check that failed links to the code. One that passed does not."""
    entries = []
    for fold in whole.folds:
        if link := _DIFF_LINK.search(own := fold.own_text):
            said = own.partition("> Learn more about")[0].partition("\nLearn more about")[0]
            text = clean(Fold(parts=[fold.summary, re.sub(r" ?<br>", " ", said)]))
            entry = _linked(link[0], text, "compliance")
            entries.append(entry._replace(commit=_commit(whole.own_text)))
    return Body(entries, len(entries))


def read_review(whole: Fold) -> Body:
    entries = _numbered(whole, None, _commit(whole.own_text))
    # The counts at its top leave out what has been resolved since.
    return Body(entries, max(len(entries), sum(map(int, _KINDS.findall(whole.own_text)))))


def _numbered(fold: Fold, severity: str | None, commit: str) -> list[BodyFinding]:
    """A finding is a numbered fold, under the banner of its severity."""
    entries = []
    for part in fold.parts:
        if isinstance(part, str):
            severity = next(reversed(badges_in(part)), severity)
        elif number := _NUMBERED.match(part.summary):
            inner = {plain(one.summary).lower(): one for one in part.folds}
            said = clean(inner.get("description") or Fold(parts=[part.own_text])).message
            title = plain(without_tags(part.summary[number.end() :]))
            named = _NAMED_PLACE.search("\n".join(inner.get("code", part).texts()))
            place = place_of(named) if named else Location("")
            text = Cleaned(paragraphs(title, said), severity)
            entries.append(BodyFinding(place, text, commit=commit))
        else:
            entries += _numbered(part, severity, _commit(part.summary) or commit)
    return entries
