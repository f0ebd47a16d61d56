"""A row's places, from every column that holds one. Columns that disagree are refused."""

import re
from pathlib import PurePosixPath

from rbtui.core import limits
from rbtui.core.details import Location
from rbtui.core.errors import RbtuiError
from rbtui.core.prs.languages import main_language
from rbtui.formats.common.items import line_range
from rbtui.formats.common.places import LineRange, line_ranges, read_places
from rbtui.formats.common.table import header_key
from rbtui.formats.tables.fields import Cell, Row, map_option

_WHOLE_FILE = re.compile(
    r"all|(?:whole|entire)(?: file)?|file(?:.level|.wide)?|multiple|various|several|throughout"
    r"|general|global|unknown|tbd|\?",
    re.IGNORECASE,
)
_PLAIN_PATH = re.compile(r"[\w./-]++")
# Remarks, the end of an open list, and what keeps a spreadsheet from making a date of a range.
_REMARK = re.compile(r""" \([^\W\d][^()]*+\)|[,;]? ?(?:etc\.?|\.\.\.|…|[,;"])\Z|\A(?:'|=")""")
# `1 204` is one number, and `7/9` may be a date.
_SEPARATOR = re.compile(r"(?<=\d)(?: ?[|+] ?| or | / | (?!\d{3}\b))(?=L?\d)")
_FILE_NAME = re.compile(r"file|path|loc|datei|fichier|archivo", re.I)
_LINE_NAME = re.compile(
    r"(?:(?<![A-Za-z])(?i:l[ií]nea?|ln|lnum|row|pos|position|range|span|zeile|ligne)|Line|Row)"
    r"(?i:s|no|nr|num|number)?(?![a-z])"
)
_ADDRESS_NAME = re.compile(r"url|endpoint|host|references", re.I)
_COUNT_NAME = re.compile(r"count|total|added|removed|deleted|changed|of.?code|^row", re.I)
# These may hold a function's name or an offset, so they yield to any other column.
_LOOSE_NAMES = ("location", "locations", "where", "start", "end")


def _places(cell: Cell) -> list[Location]:
    if not cell.words or not isinstance(cell.node.value, str | list | int):
        raise cell.node.expected("text")
    places: list[Location] = []
    for word in cell.words:
        if len(word) > limits.MAX_PATH_CHARS or _PLAIN_PATH.fullmatch(word):
            places.append(Location(word))
        else:
            places += read_places(word)
    return places


def _ranges(cell: Cell) -> list[LineRange] | None:
    node, words = cell.node, cell.words
    if isinstance(node.value, list):
        pair = len(words) == 2 and all(map(str.isdecimal, words))
        return line_ranges(("-" if pair else ", ").join(words))
    try:
        line = node.line()
    except RbtuiError:
        word = _SEPARATOR.sub(", ", _REMARK.sub("", node.word()[:2000]))
        return [] if _WHOLE_FILE.fullmatch(word) else line_ranges(word)
    return [(line, line)] if line else []


def _is_loose(cell: Cell) -> bool:
    return header_key(cell.name) in _LOOSE_NAMES


def _is_file(place: Location) -> bool:
    """Told from the word alone: `src/cart.py` and `cart.py` are, and `cart.total` is not."""
    path = PurePosixPath(place.file.replace("\\", "/"))
    if not path.suffix[1:2].isalpha() or any(mark in place.file for mark in (" ", "://", "@")):
        return False
    return bool(place.start_line or len(path.parts) > 1 or main_language([path.name]))


def _same_file(first: str, second: str) -> bool:
    short, long = sorted(
        (one.replace("\\", "/").removeprefix("./") for one in (first, second)), key=len
    )
    return f"/{long}".endswith(f"/{short}")


def _files(row: Row) -> list[tuple[Cell, list[Location]]]:
    """The columns that name the row's file, which all agree."""
    found = [(cell, places) for cell in row.filled("file") if (places := _places(cell))]
    agreeing = found[:1]
    for cell, places in found[1:]:
        first, named = found[0][0], found[0][1][0].file
        if not places[0].file or not named or _same_file(named, places[0].file):
            agreeing.append((cell, places))
        elif not _is_loose(cell) or _is_file(places[0]):
            said = f"{first.name} ({named[:60]}) and {cell.name} ({places[0].file[:60]})"
            raise row.either("file", f"{said} could both be the file", first, cell)
    return agreeing


def _lines(row: Row, field: str) -> list[tuple[Cell, list[LineRange]]]:
    cells = row.filled(field)
    cells = [cell for cell in cells if not _is_loose(cell)] or cells
    read = [(cell, ranges) for cell in cells if (ranges := _ranges(cell)) is not None]
    if cells and not read:  # beside a `line_number`, a `line` may be the line's text
        raise cells[0].node.error(
            f"{str(cells[0].node.value)[:40]!r} is not a line or a range of lines",
            "Write 12 or 12-14, without separators. A spreadsheet turns a range into a date "
            "unless its column is formatted as text.",
        )
    return [(cell, ranges) for cell, ranges in read if ranges]


def _check_agreement(row: Row, field: str, read: list[tuple[Cell, list[LineRange]]]) -> None:
    for cell, ranges in read[1:]:
        first, (start, end) = read[0][0], read[0][1][0]
        if not any(low <= end and start <= high for low, high in ranges):
            said = f"{first.name} ({start}) and {cell.name} ({ranges[0][0]})"
            raise row.either(field, f"{said} could both be the line", first, cell)


def _looks_like_lines(cell: Cell, word: str) -> bool:
    return bool(
        _LINE_NAME.search(cell.name) and not _COUNT_NAME.search(cell.name) and _ranges(cell)
    )


def _looks_like_file(cell: Cell, word: str) -> bool:
    if "." not in word or word.count(" ") > 3:
        return False
    if _ADDRESS_NAME.search(cell.name) and "/blob/" not in word:
        return False
    first = next(iter(read_places(word)), Location(""))
    named = _FILE_NAME.search(cell.name) and PurePosixPath(first.file).suffix[1:2].isalpha()
    fits = _is_file(first) or (named and "://" not in first.file)
    return bool(fits) and word.lstrip("`[").startswith((first.file, "http"))


def _check_unread(row: Row, field: str) -> None:
    """A place under a name that is not known would leave every finding without one."""
    if row.has(field) or field in row.mapped:
        return
    fits = _looks_like_lines if field == "line" else _looks_like_file
    for cell in row.unread():
        word = next(iter(cell.words), "")
        if not cell.blank and len(word) <= 300 and fits(cell, word):
            raise cell.node.error(
                f"{word[:60]!r} looks like the finding's {field}, under a name that is not known",
                f"Read it with {map_option(field, cell.name)}, or read no {field} with "
                f"{map_option(field, '')}.",
            )


def _in_file(places: list[Location]) -> list[LineRange]:
    own = (one for one in places if one.file == places[0].file)
    return [(one.start_line, one.end_line or one.start_line) for one in own if one.start_line]


def places_of(row: Row) -> list[Location]:
    """The main place first. Its file is "" where the row has none."""
    _check_unread(row, "file")
    files, starts, ends = _files(row), _lines(row, "line"), _lines(row, "end_line")
    # In GitHub's comments, `line` is the last line of the range that begins at `start_line`.
    names = [header_key(cell.name) for cell, _ in starts]
    of_github = names == ["startline", "line"] and row.cell("message").name == "body"
    if of_github and not ends and starts[0][1] < starts[1][1]:
        ends = [starts.pop()]
    _check_agreement(row, "end_line", ends)
    if not (starts and "line" in row.mapped):
        starts += [(cell, ranges) for cell, places in files if (ranges := _in_file(places))]
    if ends:
        cell, ranges = starts[0] if starts else ends[0]
        low, high = line_range(ranges[0][0], ends[0][1][0][1])
        starts[:1] = [(cell, [(low or 0, high or 0), *ranges[1:]])]
    _check_agreement(row, "line", starts)
    if files and not starts:
        _check_unread(row, "line")
    path = max((places[0].file for _, places in files), key=len, default="")
    ranges = starts[0][1] if starts else []
    others = [one for _, places in files for one in places if one.file != places[0].file]
    if len(ranges) == len(others) + 1 and not any(one.start_line for one in others):
        paths = [path, *(one.file for one in others)]  # a range for each file
        return [Location(file, *lines) for file, lines in zip(paths, ranges, strict=True)]
    return [*([Location(path, *lines) for lines in ranges] or [Location(path)]), *others]
