"""CSV, TSV and Markdown tables, as spreadsheets and people save them."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from rbtui.core import limits
from rbtui.core.errors import RbtuiError
from rbtui.formats.common.node import Node, fold
from rbtui.formats.common.reading import check_values

# For each field, the headers that name it, best first. Case, spaces and punctuation never matter.
Columns = Mapping[str, Sequence[str]]

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines that are not blank
_RULE = re.compile(r":?-+:?")
_PROSE = re.compile(r"^[ \t]*+[^|#\s]", re.MULTILINE)
_SECOND_TABLE = "a second table has other columns"
_TOTALS = ("total", "totals", "grandtotal", "sum")


class Header(NamedTuple):
    line: int  # from 0
    delimiter: str
    cells: list[str]
    fields: dict[str, int]


class ParsedTable(NamedTuple):
    rows: list[Node]  # each holds its cells by field; `row["file"].text()`
    fields: list[str]
    unread: list[str]  # the headers that name no field
    other_lines: int  # of Markdown around the table


def match_fields(names: Sequence[str], columns: Columns) -> dict[str, int]:
    """For each field that has one, the position of its best name."""
    positions: dict[str, int] = {}
    for index, name in enumerate(names):
        positions.setdefault(fold(name[:80]), index)
    fields: dict[str, int] = {}
    for field, synonyms in columns.items():
        for synonym in synonyms:
            if (position := positions.pop(fold(synonym), None)) is not None:
                fields[field] = position
                break
    return fields


def _is_markdown(text: str, delimiter: str) -> bool:
    return delimiter == "|" and text.lstrip().startswith("|")


def _split_markdown(text: str) -> Iterator[tuple[int, list[str]]]:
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


def _split(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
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


def find_header(text: str, columns: Columns, required: Sequence[str] = ()) -> Header | None:
    """The line near the top, and the delimiter, that name the most fields."""
    best = None
    lines = enumerate(io.StringIO(text[: 1024**2]))
    for number, line in islice(
        (pair for pair in lines if pair[1].strip(" \t\n,;")), _HEADER_WITHIN
    ):
        for delimiter in _DELIMITERS:
            try:
                _, cells = next(_split(line[:10_000], delimiter), (0, []))
            except csv.Error:
                continue
            fields = match_fields(cells, columns)
            if fields.keys() >= set(required) and len(fields) > (len(best.fields) if best else 0):
                best = Header(number, delimiter, cells, fields)
    return best


def read_table(text: str, name: str, columns: Columns, required: Sequence[str] = ()) -> ParsedTable:
    """The rows under the header, without blank rows, comments, repeated headers and totals."""
    header = find_header(text, columns, required)
    if header is None:
        wanted = " and ".join(columns[field][0] for field in required or list(columns)[:1])
        raise RbtuiError(
            f"{name} has no header row that names {wanted}.", "Add one above the rows."
        )
    folded = [fold(cell) for cell in header.cells]
    for index in header.fields.values():
        if folded.count(folded[index]) > 1:
            raise Node(None, name, f"line {header.line + 1}").error(
                f"two columns are headed {header.cells[index]!r}", "Rename one of them."
            )
    check_values(text.count(header.delimiter) + 10 * text.count("\n"), name)
    body = text.split("\n", header.line)[-1]
    rows = []
    try:
        for number, cells in islice(_split(body, header.delimiter), 1, None):
            row = Node({}, name, f"line {header.line + number + 1}")
            if _is_data(cells, header, row):
                row.value = {f: cells[i] for f, i in header.fields.items() if i < len(cells)}
                rows.append(row)
    except csv.Error as error:
        number, cause = error.args
        where = Node(None, name, f"line {header.line + number + 1}")
        if cause == _SECOND_TABLE:
            raise where.error(cause, "Keep one table in the file.") from None
        if "field limit" in cause:
            problem = f"a cell is longer than {limits.MAX_MESSAGE_CHARS:,} characters"
            raise where.error(problem, "Shorten it, or close its quote.") from None
        raise where.error(
            "a quote is not closed, or text follows it",
            "Put the whole cell in quotes, and double each quote inside it.",
        ) from None
    used = set(header.fields.values())
    unread = [cell for index, cell in enumerate(header.cells) if cell and index not in used]
    around = len(_PROSE.findall(text)) if _is_markdown(body, header.delimiter) else 0
    return ParsedTable(rows, list(header.fields), unread, around)


def _is_data(cells: list[str], header: Header, row: Node) -> bool:
    filled = [cell for cell in cells if cell]
    if not filled or cells == header.cells or fold(filled[0][:20]) in _TOTALS:
        return False
    if len(filled) == 1 and cells[0].startswith("# "):
        return False
    if any(cells[len(header.cells) :]):
        raise row.error(
            f"the row has {len(cells)} cells, and the header {len(header.cells)}",
            f"Put quotes around a cell that holds {header.delimiter!r}.",
        )
    return True
