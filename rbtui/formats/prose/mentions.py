"""Where a finding lies, from all that its text says."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rbtui.core.details import Location
from rbtui.formats.common.places import find_lines, line_ranges, read_places
from rbtui.formats.prose.file_names import is_file, leading_place, places_in
from rbtui.formats.prose.outline import BlockForm, TextBlock
from rbtui.formats.prose.selection.blocks import Selected
from rbtui.formats.prose.selection.setting import own_labels
from rbtui.formats.prose.titles import read_title, without_bold

_MOST = 30
_COMMENT = re.compile(r"\s*+(?://|#|--|/\*|<!--|;)")
_COMMENT_AFTER = re.compile(r" (?://|#) ")
_CITATION = re.compile(r"(\d{1,9}):(\d{1,9}):(\S+)")  # as Cursor heads a fence
_BARE_LINES = re.compile(r"[`(]:(\d[\d,–-]{0,30})")
# The rules that a finding appeals to are seldom where it lies.
_GUIDES = re.compile(r"(?:^|/)(?:CLAUDE|AGENTS|GEMINI|CONTRIBUTING|REVIEW)\.md$")


class Whereabouts(NamedTuple):
    place: Location | None  # where the text clearly gives a path
    mentions: tuple[Location, ...]
    also: list[Location]
    related: list[Location]


def whereabouts(selected: Selected) -> Whereabouts:
    block = selected.block
    labels = [*block.labels, *own_labels(block)]
    labelled = [one for label in labels if label.kind == "place" for one in _labelled(label.value)]
    del labelled[_MOST:]
    parts = list(_parts(block))
    titled = places_in(block.text)[:_MOST]
    under = [
        first.location
        for part in block.children[:1]
        if (first := leading_place(part.text)) and first.location.start_line
    ]
    told = [one for part, is_fix in parts if not is_fix for one in _places(part)]
    # Where a label says `several files`, one that the text names in passing is not the place.
    is_spread = not any(map(is_file, labelled)) and any(one.kind == "place" for one in labels)
    if is_spread and any(one.kind == "place" and "/`" in one.value for one in labels):  # folders
        told = [one for one in told if one.start_line]
    advised = [one for part, is_fix in parts if is_fix and not is_spread for one in _places(part)]
    above = [Location(selected.setting.file)] if selected.setting.file else []
    lines = _lines_alone(selected, [part for part, is_fix in parts if not is_fix])
    is_title = block.form is BlockForm.HEADING or len(block.text) < 120
    opening = leading_place(read_title(block.text).text)
    # In `a.json lacks a field` above `b.py:5`, the first is only the subject.
    is_subject = opening and under and not (opening.joined or opening.location.start_line)
    stated = [*labelled, *([opening.location] if opening and not is_subject else [])]
    stated += [one for one in [*(titled if is_title else []), *under] if one.start_line]
    if above and lines and not stated:
        stated = above
    in_text = [*titled, *told]
    ranked = [
        *stated,
        *(one for one in titled if is_title and _has_lines(one, in_text)),
        *(one for one in titled if is_title and f"({one.file})" in block.text.replace("`", "")),
        *(one for one in above if _has_lines(one, in_text)),
        *sorted((one for one in in_text if one.start_line), key=_is_document),
        *(titled if is_title else []),
        *above,
        *in_text,
        *(one for one in advised if one.start_line),
        *advised,
    ]
    ranked = [one for one in ranked if not _is_guide(one, [*stated, *above])]
    ranked.sort(key=lambda one: not (one in labelled or is_file(one)))
    ranked = list(dict.fromkeys(ranked))[:_MOST]
    completed = [_with_lines(one, ranked) for one in ranked]
    files = [one for one in completed if is_file(one) or one in labelled]
    if lines and files and not files[0].start_line:
        completed[0] = files[0] = Location(files[0].file, *lines)
    elif lines and not files:
        completed = [one if one.start_line else Location(one.file, *lines) for one in completed]
        completed.append(Location("", *lines))
    is_clear = files and (files[0].start_line or ranked[0] in (*stated, *above, *in_text))
    place = files[0] if is_clear else None
    others = [one for one in dict.fromkeys(files[1:]) if one != place]
    also = [one for one in others if one in labelled]
    related = [one for one in others if one.start_line and one not in also]
    # The fuller path may be one that the PR lacks, such as a part of an absolute one.
    pairs = zip(completed, ranked, strict=False)
    written = [one for full, short in pairs for one in (full, full._replace(file=short.file))]
    return Whereabouts(place, tuple(dict.fromkeys([*written, *completed])), also, related)


def _labelled(value: str) -> list[Location]:
    """A label may also hold a function's name, or `throughout`."""
    named = places_in(value)
    files = [one for one in named if is_file(one)]
    only = re.fullmatch(r"`([^`]{1,500}(?<!/))`", value.strip())
    if only and (spaced := [one for one in read_places(only[1]) if is_file(one)]):
        return spaced if "/" in only[1].partition(" ")[0] else files
    return files or [
        one
        for one in named
        if ("/" in one.file and only) or ("." in one.file and (one.start_line or "/" in one.file))
    ]


def _parts(block: TextBlock) -> Iterator[tuple[TextBlock, bool]]:
    """Each block below, and whether it belongs to the proposed fix."""
    is_fix = False
    for child in block.children:
        is_fix = child.labels[0].kind == "fix" if child.labels else is_fix
        yield from ((part, is_fix) for part in child.walk())


def _places(block: TextBlock) -> list[Location]:
    if block.form is not BlockForm.CODE:
        return places_in(" | ".join(cell for row in block.rows for cell in row) or block.text)
    if cited := _CITATION.fullmatch(block.language):
        return [Location(cited[3], int(cited[1]), int(cited[2]))]
    first = block.text.lstrip("\n").partition("\n")[0]
    if _COMMENT.match(first) or first.startswith("+++") or leading_place(first):
        return [
            one for one in places_in(re.sub(r"^(?:---|\+\+\+) [ab]/", "", first)) if is_file(one)
        ]
    return []


def _lines_alone(selected: Selected, parts: list[TextBlock]) -> tuple[int, int] | None:
    """Lines that stand apart from their file: in a label, the title, the text or a comment."""
    block = selected.block
    for label in (*block.labels, *own_labels(block)):
        if label.kind in ("lines", "place"):
            first = re.split(r" \(| [-–—] \D|: ", label.value)[0]
            first = re.sub(r"^`\w{1,10}:(?=\d)", "", first)  # a file's name, cut short
            is_anothers = any(one.start_line for one in _labelled(label.value)[1:])
            if not is_anothers and (ranges := line_ranges(first) or find_lines(label.value)):
                return ranges[0]
    title = read_title(block.text)
    # Without a file above it, `L3` numbers the third finding of low severity.
    texts = [without_bold(block.text) if selected.setting.file else title.text]
    for part in parts:
        first = part.text.lstrip("\n").partition("\n")[0]
        if part.form is not BlockForm.CODE:
            texts.append(part.text)
        elif comment := _COMMENT.match(first) or _COMMENT_AFTER.search(first):
            texts.append(first[comment.start() :])
    for at, text in enumerate(texts):
        named = text if at == 0 or selected.setting.file else re.sub(r"\bL\d\b", "", text)
        bare = _BARE_LINES.search(text)
        found = find_lines(named) or line_ranges(bare[1] if bare else "")
        if found and not any(one[1:3] == found[0] and is_file(one) for one in places_in(text)):
            return found[0]
    return None


def same_file(one: str, other: str) -> bool:
    return f"/{one}".endswith(f"/{other}") or f"/{other}".endswith(f"/{one}")


def _has_lines(place: Location, others: list[Location]) -> bool:
    return bool(_with_lines(place, others[:_MOST]).start_line)


def _with_lines(place: Location, others: list[Location]) -> Location:
    """A file with the lines, and the fullest path, that the text gives for it anywhere."""
    same = [one for one in (place, *others) if same_file(one.file, place.file)]
    lined = next((one for one in same if one.start_line), place)
    path = (
        place.file
        if "/" in place.file
        else next((o.file for o in same if "/" in o.file), place.file)
    )
    return Location(path, lined.start_line, lined.end_line)


def _is_document(place: Location) -> bool:
    """One that is cited beside code is mostly what the code departs from."""
    return place.file.endswith(".md")


def _is_guide(place: Location, stated: list[Location]) -> bool:
    return bool(_GUIDES.search(place.file)) and place not in stated
