"""The findings that CodeRabbit posts only in a review's body, in nested `<details>`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rbtui.formats.comments.bot_markup import Cleaned, Fold, clean, unfold
from rbtui.formats.common.vocabulary import severity_of

_COUNTED = re.compile(r"(.+) \((\d{1,6})\)", re.DOTALL)
_SECTION = re.compile(r"\bcomments\b(?![./_-])", re.IGNORECASE)
_ANNOUNCED = re.compile(r"^\W{0,20}([A-Z][A-Za-z ]{1,50} comments[a-z ]{0,30}) \((\d{1,6})\)", re.M)
_ENTRY = re.compile(r"^[ \t]*+(?:Line range hint\s*+)?`L?(\d{1,9})(?:-L?(\d{1,9}))?`: ?", re.M)
_QUOTE = re.compile(r"^(?: {0,3}> ?)++", re.MULTILINE)
_INLINE_COUNT = re.compile(r"Actionable comments posted: (\d{1,6})")
# Praise, and findings that an earlier review already posted.
_NOT_FINDINGS = {"additional": "remarks that ask for nothing", "duplicate": "repeats of a review"}


class BodyFinding(NamedTuple):
    path: str
    start: int
    end: int
    text: Cleaned
    skip: str | None  # why it is no finding


class Body(NamedTuple):
    entries: list[BodyFinding]
    announced: int  # what the headings of its sections add up to
    inline: int  # how many more it says that it posted as review comments


def read_body(text: str) -> Body:
    text = _QUOTE.sub("", text)
    entries, announced = [], 0
    whole = unfold(text)
    for section, count in _sections(whole):
        announced += count
        name = section.summary.lower()
        skip = next((why for word, why in _NOT_FINDINGS.items() if word in name), None)
        implied = next(filter(None, map(severity_of, name.split())), None)
        for file in section.parts:
            if isinstance(file, Fold) and (heading := _COUNTED.fullmatch(file.summary)):
                for start, end, comment in _split(file):
                    cleaned = clean(comment)
                    cleaned = cleaned._replace(severity=cleaned.severity or implied)
                    path = heading[1].removesuffix(f"-{start}-{end}")
                    entries.append(BodyFinding(path, start, end, cleaned, skip))
    # A section under a plain heading is in a layout that is not read, and must not go unnoticed.
    for part in whole.parts:
        if isinstance(part, str):
            announced += sum(int(count) for _, count in _ANNOUNCED.findall(part))
    inline = _INLINE_COUNT.search(text)
    return Body(entries, announced, int(inline[1]) if inline else 0)


def _sections(fold: Fold) -> Iterator[tuple[Fold, int]]:
    for part in fold.parts:
        if isinstance(part, Fold):
            heading = _COUNTED.fullmatch(part.summary)
            if heading and _SECTION.search(heading[1]) and " " in heading[1]:
                yield part, int(heading[2])
            else:
                yield from _sections(part)


def _split(file: Fold) -> list[tuple[int, int, Fold]]:
    """A file's findings. Each starts with its lines, as in `12-14`:"""
    found: list[tuple[int, int, Fold]] = []

    def extend(part: str | Fold) -> None:
        if found:
            found[-1][2].parts.append(part)

    for part in file.parts:
        if isinstance(part, Fold):
            extend(part)
            continue
        position = 0
        for match in _ENTRY.finditer(part):
            extend(part[position : match.start()])
            found.append((int(match[1]), int(match[2] or match[1]), Fold()))
            position = match.end()
        extend(part[position:])
    return found
