"""CSV, TSV, Markdown tables and a workbook's sheets, as spreadsheets and people save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from rbtui.core import limits
from rbtui.core.errors import RbtuiError
from rbtui.formats.common.node import Node, fold
from rbtui.formats.common.reading import check_values
from rbtui.formats.common.sheets import Sheet

# For each field, the headers that name it, best first. Case, spaces and punctuation never matter.
Columns = Mapping[str, Sequence[str]]
NumberedCells = tuple[int, list[str]]  # a row, and where it starts, from 0

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines that are not blank
_RULE = re.compile(r":?-+:?")
_PROSE = re.compile(r"^[ \t]*+[^|#\s]", re.MULTILINE)
_SECOND_TABLE = "a second table has other columns"
_TOTALS = ("total", "totals", "grandtotal", "sum")
_JIRA_FIELD = re.compile(r"custom field \((.+)\)", re.IGNORECASE)
_ASIDE = re.compile(r"(?<=[\w?]) ?\([^()]*\)\Z")


class Header(NamedTuple):
    line: int  # from 0
    delimiter: str
    cells: list[str]
    fields: dict[str, int]


class ParsedTable(NamedTuple):
    place: Node  # of its header
    headers: list[str]
    rows: list[Node]  # each holds a list with a text for each header
    above: list[list[str]]  # the filled cells of each row above the header
    other_lines: int = 0  # of Markdown around the table


@lru_cache(maxsize=4096)
def header_key(name: str) -> str:
    """One spelling for `File`, `File (full path)` and Jira's `Custom field (File)`."""
    name = name[:80]
    custom = _JIRA_FIELD.fullmatch(name)
    return fold(_ASIDE.sub("", custom[1] if custom else name)) or name


def match_fields(names: Sequence[str], columns: Columns) -> dict[str, int]:
    """For each field that has one, the position of its best name."""
    positions: dict[str, int] = {}
    for index, name in enumerate(names):
        positions.setdefault(header_key(name), index)
    fields: dict[str, int] = {}
    for field, synonyms in columns.items():
        for synonym in synonyms:
            if (position := positions.pop(header_key(synonym), None)) is not None:
                fields[field] = position
                break
    return fields


def _is_markdown(text: str, delimiter: str) -> bool:
    return delimiter == "|" and text.lstrip().startswith("|")


def _split_markdown(text: str) -> Iterator[NumberedCells]:
    header = above = None
    for number, line in enumerate(io.StringIO(text)):
        if not line.lstrip().startswith("|"):
            continue
        cells = [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)]
        if not any(cells) or not all(_RULE.fullmatch(cell) for cell in cells if cell):
            header, above = header or cells, cells
            yield number, cells
        elif above != header and "--" in line:
            raise csv.Error(number - 1, _SECOND_TABLE)


def _split(text: str, delimiter: str) -> Iterator[NumberedCells]:
    """Each row with the line that it starts on, from 0."""
    if _is_markdown(text, delimiter):
        yield from _split_markdown(text)
        return
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t"
    )
    number = 0
    try:
        for row in reader:
            yield number, [cell.strip() for cell in row]
            number = reader.line_num
    except csv.Error as error:
        raise csv.Error(number, str(error)) from None


def _top_rows(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each line near the top, split in every way."""
    lines = enumerate(io.StringIO(text[: 1024**2]))
    filled = (pair for pair in lines if pair[1].strip(" \t\n,;"))
    for number, line in islice(filled, _HEADER_WITHIN):
        for delimiter in _DELIMITERS:
            try:
                yield number, delimiter, next(_split(line[:100_000], delimiter), (0, []))[1]
            except csv.Error:
                continue


def _rows_to_try(source: str | Sheet) -> Iterable[tuple[int, str, list[str]]]:
    if isinstance(source, str):
        return _top_rows(source)
    filled = ((number, "", cells) for number, cells in enumerate(source.rows) if any(cells))
    return islice(filled, _HEADER_WITHIN)


def find_header(
    source: str | Sheet, columns: Columns, required: Sequence[str] = ()
) -> Header | None:
    """The row near the top, and the delimiter, that name the most fields."""
    best = None
    for number, delimiter, cells in _rows_to_try(source):
        fields = match_fields(cells, columns)
        if fields.keys() >= set(required) and len(fields) > (len(best.fields) if best else 0):
            best = Header(number, delimiter, cells, fields)
    return best


def likely_headers(source: str | Sheet, columns: Columns) -> list[str]:
    """To offer as choices when no row names what is needed: the best row, or the widest."""
    header = find_header(source, columns)
    tried = ([cell for cell in cells if cell] for _, _, cells in islice(_rows_to_try(source), 20))
    return list(filter(None, header.cells)) if header else max(tried, key=len, default=[])


def read_table(
    source: str | Sheet, name: str, header: Header, columns: Columns, keep_long: bool = False
) -> ParsedTable:
    """The rows under the header, without blank rows, comments, repeated headers and totals.

    A row with more cells than the header is refused; with `keep_long`, it keeps them all.
    """
    unit = "line" if isinstance(source, str) else f"sheet {source.name[:40]!r}, row"
    builder = _TableBuilder(name, unit, header, columns, keep_long)
    if isinstance(source, str):
        return _read_text(source, name, header, builder)
    read = list(header.fields.values())
    numbered = (
        (number, cells)
        for number, cells in enumerate(source.rows)
        # Merged cells make one row of several.
        if number not in source.continued
        or any(cells[at] != source.rows[number - 1][at] for at in read)
        or number <= header.line
    )
    return builder.build(numbered)


def _read_text(text: str, name: str, header: Header, builder: "_TableBuilder") -> ParsedTable:
    check_values(text.count(header.delimiter) + 10 * text.count("\n"), name)
    above = [
        (number, cells)
        for number, delimiter, cells in _top_rows(text)
        if number < header.line and delimiter == header.delimiter
    ]
    body = text.split("\n", header.line)[-1]
    below = ((header.line + number, cells) for number, cells in _split(body, header.delimiter))
    try:
        table = builder.build(chain(above, below))
    except csv.Error as error:
        number, cause = error.args
        where = builder.place(header.line + number)
        if cause == _SECOND_TABLE:
            raise _second_table(where) from None
        if "field limit" in cause:
            problem = f"a cell is longer than {limits.MAX_MESSAGE_CHARS:,} characters"
            raise where.error(problem, "Shorten it, or close its quote.") from None
        raise where.error(
            "a quote is not closed, or text follows it",
            "Put the whole cell in quotes, and double each quote inside it.",
        ) from None
    around = len(_PROSE.findall(text)) if _is_markdown(body, header.delimiter) else 0
    return table._replace(other_lines=around)


def _second_table(where: Node) -> RbtuiError:
    return where.error(_SECOND_TABLE, "Keep one table in a file, or on a sheet.")


class _TableBuilder:
    def __init__(
        self, name: str, unit: str, header: Header, columns: Columns, keep_long: bool
    ) -> None:
        self._name, self._unit, self._header, self._columns = name, unit, header, columns
        self._keep_long = keep_long

    def place(self, number: int) -> Node:
        return Node(None, self._name, f"{self._unit} {number + 1}")

    def _is_header(self, filled: list[str]) -> bool:
        """Of another table like this one, whose rows would be read under the wrong names."""
        fields = match_fields(filled, self._columns).keys() & self._header.fields.keys()
        return len(fields) > max(1, len(filled) // 2)

    def build(self, numbered: Iterable[NumberedCells]) -> ParsedTable:
        header, width = self._header, len(self._header.cells)
        table = ParsedTable(self.place(header.line), header.cells, [], [])
        after_gap = False
        for number, cells in numbered:
            filled, row = [cell for cell in cells if cell], self.place(number)
            if number < header.line and filled:
                if number < header.line - 1 and self._is_header(filled):
                    raise _second_table(table.place)
                table.above.append(filled)
            elif number > header.line and cells != header.cells and _is_data(cells, filled):
                if after_gap and self._is_header(filled):
                    raise _second_table(row)
                if (is_long := any(cells[width:])) and not self._keep_long:
                    raise row.error(
                        f"the row has {len(cells)} cells, and the header {width}",
                        f"Put quotes around a cell that holds {header.delimiter!r}.",
                    )
                check_values(len(table.rows) * width, self._name)
                row.value = cells if is_long else cells[:width] + [""] * (width - len(cells))
                table.rows.append(row)
            after_gap = len(filled) < 2
        return table


def _is_data(cells: list[str], filled: list[str]) -> bool:
    if not filled or (len(filled) == 1 and cells[0].startswith("# ")):
        return False
    is_total = fold(filled[0][:20]) in _TOTALS
    return not (is_total and all(cell[0].isdigit() for cell in filled[1:]))
