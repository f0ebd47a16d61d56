"""Files and lines as people type them: `app.py, lines 12-14`, `line 12 of app.py`, a blob URL."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from rbtui.core import limits
from rbtui.core.details import Location

LineRange = tuple[int, int]

_MOST_RANGES = 100
_ABOUT = r"(?:[~≈] ?|(?:around|about|near|approx\.?|ca\.?) )?"
_NUMBER = r"L?(\d{1,9}+)(?:C\d{1,9}+|:\d{1,9}+(?![ \t]*+[:.]\d))?"  # with its column
_TO = r"(?: ?(?:--?|[–—‑−~]|\.\.\.?) ?| to | through | thru )"
_SPAN = rf"{_ABOUT}{_NUMBER}(?:{_TO}{_NUMBER})?(?:\+|ff?\b)?"
_WORD = (
    r"(?:(?:lines?|line\(s\)|lns?\.?|ll?\.|zeilen?|z\.|lignes?|l[ií]neas?|linhas?|riga|righe|"
    r"regels?|строк[аи])(?: no\.?| numbers?)?:? ?#?)"
)
_AND = rf"(?:[ \t]?[,;&][ \t]?(?:and )?| and ){_WORD}?"
# A number that goes on as a word, a version or a path is not a line.
_END = r"(?![\w/%]|\.\w|-[^\W\d])"
_LIST = rf"{_SPAN}{_END}(?:{_AND}{_SPAN}{_END}){{0,{_MOST_RANGES}}}"
_NAMED = rf"{_ABOUT}(?:{_WORD}|(?=L\d))"
_CLOSE = r"[`*\"'”’]{0,4}"

_SPANS = re.compile(_SPAN, re.I)
_LINES = re.compile(rf"{_ABOUT}{_WORD}?[#:]?(?P<lines>{_LIST})\.?", re.I)
_NAMED_LINES = re.compile(rf"(?<![\w/.-]){_NAMED}[`*]{{0,3}}(?P<lines>{_LIST})", re.I)
_THOUSANDS = re.compile(r"\d\d?,\d{3}(?: ?- ?\d\d?,\d{3})?|\d{3} ?- ?\d,\d{3}")
_ONE_LONG_NUMBER = re.compile(r"(?<=\bline \d),(?=\d{3}\b)", re.I)
_AFTER_PATH = tuple(
    re.compile(_CLOSE + pattern, re.I)
    for pattern in (
        r"\((?P<lines>\d{1,9}),\d{1,9}\)",  # a compiler's line and column
        rf"(?::|#|@)`?(?P<lines>{_LIST})",
        rf"[,:]? ?(?:[-–—@|·] ?|(?:at|on) )?[(\[]?[`*]{{0,3}}{_NAMED}"
        rf"[`*: ]{{0,4}}(?P<lines>{_LIST})",
        rf" ?[(\[](?P<lines>{_LIST})[)\]]",
        rf" ?[:@] (?P<lines>{_LIST})(?= ?(?:[-–—:;,.()|`*\n]|\Z))",
    )
)
_BARE_LINES = re.compile(rf"{_CLOSE}(?:,? | ?[-–—] ?)(?P<lines>{_LIST})\Z", re.I)
_LINES_FIRST = re.compile(rf"({_NAMED}{_LIST})(?:[,:]| [-–—]) (?=\S*[^\W\d])", re.I)
# A function's name between a file and its lines: `a.py:total:12`, `a.py - total(), 12`.
_SYMBOL = re.compile(
    r"(?<=\w)(?:::?(?!L\d)[^\W\d][\w.]{0,100}+(?:\(\))?(?=:\d| \(\d)|"
    r" [-–—] [\w.]{1,100}+\(\)(?=,? \(?\d))"
)
_ROW = re.compile(r"(?<=[ (])rows?(?= \d)", re.I)  # in running text, a row is mostly a table's
_BEFORE_PATH = re.compile(rf"{_CLOSE}\)? (?:of|in) (?:the )?(?:file )?[`*\"'“‘\[]{{0,4}}", re.I)
# Brackets belong to a path where they are a part of its names, as in `app/(shop)/[id].tsx`.
_NAME = r"(?:[\w.+$%~/\\-]|@(?!L?\d)|\([\w.-]{1,60}\)(?=[/\\])|\[\[?[\w.]{1,60}\]\]?(?=[/\\]|\.\w))"
_TOKEN = re.compile(rf"(?P<url>https?://[^\s<>`\"|]++)|(?:[A-Za-z]:(?=[/\\]))?{_NAME}++")
_EXTENSION = re.compile(r"\.[^\W\d][\w+]{0,15}\Z")
_BLOB = re.compile(
    r"(?:/blob|/blame|//bitbucket\.org/[^/]++/[^/]++/src)/(?P<ref>[^/]++)/(?P<path>[^?#]++)"
    r"(?:\?[^#]*+)?(?:#(?P<at>.*))?"
)
_LINK = re.compile(r"\[([^\[\]\n]{1,500})\]\(([^\s()]{1,2000})\)")
_BETWEEN = re.compile(r"[,;\n|&+→(]|->|: | / | [-–—] |\band ", re.I)
_FILLER = re.compile(r"(?:^|\s)(?:in|at|of|see|also|file:?|[-*•]|\d{1,2}[.)]) |: |[`\"“]", re.I)


class _Found(NamedTuple):
    start: int
    end: int
    path: str
    ranges: list[LineRange]
    exact: bool = False  # the words before it are no part of its path


def _ranges(lines: str) -> list[LineRange]:
    """In the order given, with neighbours joined. Tools write 0 for no line."""
    ranges: list[LineRange] = []
    for match in _SPANS.finditer(lines):
        if ends := sorted(int(end) for end in match.groups() if end and int(end)):
            follows = ranges and ends[0] == ranges[-1][1] + 1
            ranges.append((ranges.pop()[0] if follows else ends[0], ends[-1]))
    return ranges


def line_ranges(text: str) -> list[LineRange] | None:
    """A text that is only lines: `12`, `L12-L14`, `lines 12, 15-18`. None for any other.

    That includes what a spreadsheet has made of a number or a range: `1,204`, `03-May`, `12:14`.
    """
    text = re.sub(r"[,;]? ?\n", ", ", " ".join(filter(None, text.strip("`*[]() \n").split(" "))))
    match = _LINES.fullmatch(_ONE_LONG_NUMBER.sub("", text))
    if not match or _THOUSANDS.fullmatch(text) or re.match(r"\d++:", text):
        return None
    return _ranges(match["lines"])


def find_lines(text: str) -> list[LineRange]:
    """The first lines that running text calls so: `on line 12`, `(L12-L14)`."""
    match = _NAMED_LINES.search(_ONE_LONG_NUMBER.sub("", text))
    return _ranges(match["lines"]) if match else []


def commit_in(text: str) -> str:
    """The commit that the first blob URL in a text is pinned to."""
    match = re.search(r"/(?:blob|blame)/([0-9a-f]{7,64})/", text)
    return match[1] if match and "://" in text else ""


def _in_url(token: re.Match[str]) -> Iterator[_Found]:
    if blob := _BLOB.search(token[0][: limits.MAX_PATH_CHARS].rstrip(".,;:)]*'")):
        at = blob["at"] or ""
        ranges = line_ranges(at[6:].replace(":", "-") if at.startswith("lines-") else at) or []
        yield _Found(*token.span(), unquote(blob["path"]), ranges, exact=True)


def _find(text: str) -> Iterator[_Found]:
    before = {
        words.end(): _ranges(match["lines"])
        for match in _NAMED_LINES.finditer(text)
        if (words := _BEFORE_PATH.match(text, match.end()))
    }
    position = 0
    while token := _TOKEN.search(text, position):
        position = token.end()
        if token["url"]:
            yield from _in_url(token)
            continue
        path = token[0].rstrip(".")
        if len(path) > limits.MAX_PATH_CHARS or not any(map(str.isalpha, path)):
            continue
        pathlike = _EXTENSION.search(path[-20:]) or "/" in path or "\\" in path
        pathlike = pathlike or path.startswith("Dockerfile.")
        # `Makefile:12` is a place, and `Bug (12)` or `fails on line 12` is none.
        named = pathlike or (path.endswith("file") and path != "file")
        forms = _AFTER_PATH if named else _AFTER_PATH[1:2]
        after = next(filter(None, (form.match(text, position) for form in forms)), None)
        if after and path == token[0] and (named or not _LINES.match(text, token.start())):
            position = after.end()
            yield _Found(token.start(), position, path, _ranges(after["lines"]))
        elif named:
            ranges = before.get(token.start(), [])
            yield _Found(token.start(), position, path, ranges, exact=bool(ranges))


def _locations(path: str, ranges: list[LineRange]) -> list[Location]:
    return [Location(path, *lines) for lines in ranges] or [Location(path)]


def _without_repeats(places: list[Location]) -> list[Location]:
    with_lines = {place.file for place in places if place.start_line}
    return [one for one in dict.fromkeys(places) if one.start_line or one.file not in with_lines]


def find_places(text: str) -> list[Location]:
    """Each word of running text that may be a file, in order, once for each of its ranges.

    Only the repository can tell `cart.py` from `cart.total`, so both are returned.
    """
    found = _find(_ONE_LONG_NUMBER.sub("", text))
    return _without_repeats([place for one in found for place in _locations(one.path, one.ranges)])


def _unlink(link: re.Match[str]) -> str:
    label, target = link.groups()
    if "://" in target and not _BLOB.search(target):
        return label
    return target if "#" in target or not any(map(str.isdigit, label)) else label


def read_places(cell: str) -> list[Location]:
    """The places in a text that holds nothing else, such as a cell; the main one first.

    A path may hold spaces or lack an extension here. Lines without a file have the file "".
    """
    text = _ONE_LONG_NUMBER.sub("", _LINK.sub(_unlink, cell.replace("\xa0", " "))).strip("`* \n")
    if not text:
        return []
    if ranges := _NAMED_LINES.match(text) and line_ranges(text):
        return _locations("", ranges)
    if first := _LINES_FIRST.match(text):
        text = f"{first[1]} in {text[first.end() :]}"
    text = _SYMBOL.sub("", _ROW.sub("line", text.replace("：", ":")))
    found = list(_find(text))
    # A folder or a first word before a space is the start of the next path: `src/my notes.md`.
    found = [
        one
        for one, following in zip(found, [*found[1:], None], strict=False)
        if one.ranges
        or following is None
        or _EXTENSION.search(one.path[-20:])
        or _BETWEEN.search(text, one.end, following.start)
    ]
    if not found:
        lines = _NAMED_LINES.search(text)
        path = text[: lines.start()].rstrip("`*,:(-–— ") if lines else text
        return _locations(path, find_lines(text))
    places: list[Location] = []
    for index, one in enumerate(found):
        lead = text[found[index - 1].end if index else 0 : one.start]
        lead = _FILLER.split(_BETWEEN.split(lead)[-1] if index else lead)[-1].lstrip(" *'")
        rest = text[one.end : found[index + 1].start if index + 1 < len(found) else None]
        bare = _BARE_LINES.match(rest.rstrip(",; \n"))
        ranges = one.ranges or (_ranges(bare["lines"]) if bare else find_lines(rest))
        places += _locations(one.path if one.exact else lead + one.path, ranges)
    return _without_repeats(places)
