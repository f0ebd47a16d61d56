"""Plain and Markdown lists of `path:line: message`, read."""

import io
import re
from dataclasses import dataclass

from rbtui.core.labels import Label
from rbtui.core.records import Finding
from rbtui.formats.common.format import TextFormat
from rbtui.formats.common.items import OTHER_TEXT, ParsedFinding, Reading, line_range
from rbtui.formats.common.node import Node
from rbtui.formats.common.reading import check_values
from rbtui.formats.common.vocabulary import severity_of
from rbtui.formats.prose.file_names import BARE_NAME, is_file, places_in
from rbtui.formats.prose.labels import labels_in
from rbtui.formats.prose.markup import COLOUR
from rbtui.formats.prose.review import MAX_CHARACTERS
from rbtui.formats.prose.sections import Holds, section_of
from rbtui.formats.prose.titles import severity_in
from rbtui.formats.tables.marks import is_tagged_false
from rbtui.formats.tables.table_rows import table_fields

_BULLET = re.compile(r"\s*+(?:> ?)*+(?:(?:[-*+•]|\d{1,6}[.)]|#{1,6})\s++(?:\[[ xX]\]\s++)?)?")
_TAG = re.compile(r"[*_]{0,2}[\[(]?(\w{1,13})(?:[\])]|[*_]{0,2}:|\*\*)[*_:]{0,3}\s++")
_PATH = r"(?P<path>(?:file:/*+)?(?:[A-Za-z]:[\\/])?[^\s:`*\"<>|\[][^:`*\"<>|]{0,1000}?)"
_SPAN = r"L?(?P<start>\d{1,9})(?:(?:[-–]| [-–] (?=\d{1,9}:))L?(?P<end>\d{1,9}))?"
_WRAP = r"[`*\]]{0,4}+"
_LOCATED = re.compile(
    rf"[`*\[]{{0,4}}+{_PATH}{_WRAP}(?:: ?|#(?=L)|,? \(?lines? |\((?=[\d,]{{1,20}}\) ?:)){_SPAN}"
    rf"(?:[:,]\d{{1,9}}(?:-\d{{1,9}})?(?!\w))?\)?{_WRAP}(?:\([^()\s]*+\))?{_WRAP}"
    r"(?P<joint>\s*+[:—–-]\**+|\s|$)\s*+(?P<message>.*)",
    re.IGNORECASE,
)
# Codex's prose puts the place last.
_PLACE_LAST = re.compile(rf"(?>(?P<message>.{{1,500}}) (?P<joint>[—–]) )`?{_PATH}:{_SPAN}`?")
_WHOLE_FILE = re.compile(r"[`*]{0,3}(?P<path>[^\s:`*]{1,1000})[`*]{0,3}:\**\s++(?P<message>.+)")
_EXTENSION = re.compile(r"\.(?!(?:com|net|io|local|internal)$)[A-Za-z]\w{0,11}$")
_STRUCTURE = re.compile(r"\s*+(?:[-*+•] |\d{1,3}[.)] |#{1,6} |\*\*|[|<])")


@dataclass(slots=True)
class _Entry:
    line: int
    indent: int
    path: str
    span: tuple[int | None, int | None]
    severity: str | None
    texts: list[str]
    is_title: bool  # a heading, or in bold, so the text under it is its own


def _is_path(path: str, joint: str) -> bool:
    """Times, addresses and sentences also hold a colon and a number."""
    if " " in path:
        return joint.strip().startswith((":", "—")) and bool(_EXTENSION.search(path))
    has_folder = ("/" in path or "\\" in path) and any(map(str.isalpha, path))
    return has_folder or bool(_EXTENSION.search(path) or BARE_NAME.match(path))


def _severity_tag(text: str) -> tuple[str | None, int]:
    tag = _TAG.match(text)
    severity = severity_of(tag[1]) if tag else None
    return severity, tag.end() if tag and severity else 0


def _entry(number: int, line: str) -> _Entry | None:
    bullet = _BULLET.match(line)
    text = line[bullet.end() if bullet else 0 :]
    severity, skip = _severity_tag(text)
    text, indent = text[skip:], len(line) - len(line.lstrip())
    for match in (_PLACE_LAST.fullmatch(text) if skip else None, _LOCATED.match(text)):
        if match and _is_path(match["path"], match["joint"]):
            span = line_range(int(match["start"]), int(match["end"] or 0))
            break
    else:
        match, span = _WHOLE_FILE.match(text), (None, None)
        if not match or not _is_path(match["path"], ":"):
            return None
    severity = severity or _severity_tag(match["message"])[0]
    is_title = line.startswith(("#", "**"))
    return _Entry(
        number, indent, match["path"].strip(), span, severity, [match["message"]], is_title
    )


def _is_of_a_review(line: str, is_first: bool) -> bool:
    """Whether a line besides the entries is one that only the reader of Markdown understands."""
    holds, generic = section_of(line.lstrip("# "))
    if generic and (holds in (Holds.PRAISE, Holds.RESOLVED) or severity_in(line)):
        return True
    if is_first and line.startswith("#"):
        return any(map(is_file, places_in(line)))
    has_place = any(one.start_line and is_file(one) for one in places_in(line))
    return bool(_STRUCTURE.match(line) or labels_in(line) or has_place)


def read(text: str, reading: Reading) -> bool:
    if "file" in table_fields(text, reading.name):  # one with no places may only sum up a list
        return False
    check_values(10 * text.count("\n"), reading.name)
    entries: list[_Entry] = []
    current: _Entry | None = None
    other, fenced = 0, False
    may_be_review = not reading.options.format and len(text) <= MAX_CHARACTERS
    for number, line in enumerate(io.StringIO(COLOUR.sub("", text)), 1):
        line = line.rstrip()
        is_fence = line.lstrip().startswith("```")
        is_below = current is not None and len(line) - len(line.lstrip()) > current.indent
        if current and (fenced or is_fence or not line):
            current.texts.append(line)
            fenced ^= is_fence
        elif (entry := _entry(number, line)) and (entry.span[0] or not is_below):
            entries.append(current := entry)
        elif current and (is_below or not any(current.texts)):
            if may_be_review and labels_in(line.lstrip(" -*")):
                return False
            current.texts.append(line.strip())
        elif line and not is_fence:
            is_body = current is not None and current.is_title
            if may_be_review and (is_body or _is_of_a_review(line, not entries and not other)):
                return False
            current, other = None, other + bool(re.search(r"\w", line) and line[0] != "#")
    if not entries or (other and not any(entry.span[0] for entry in entries)):
        return False
    for entry in entries:
        message = "\n".join(entry.texts).strip()
        if message.count("```") % 2:  # the end of a fence around the whole list
            message = message.rpartition("```")[0].strip() or message
        if not message:
            other += 1
            continue
        finding = Finding(message, entry.path, *entry.span, severity=entry.severity)
        label = Label(valid=False, severity=entry.severity) if is_tagged_false(message) else None
        node = Node(None, reading.name, f"line {entry.line}")
        reading.add(node, ParsedFinding(finding, label=label))
    if other and reading.items:
        reading.skipped[OTHER_TEXT] += other
    return bool(reading.items)


FORMAT = TextFormat("list", "a plain or Markdown list", read)
