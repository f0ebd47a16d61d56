"""Findings as the rows of a CSV, TSV or Markdown table, or of a sheet, read."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath

from rbtui.core.errors import RbtuiError
from rbtui.core.text import counted
from rbtui.formats.common.format import TextFormat
from rbtui.formats.common.items import OTHER_TEXT, ParsedFinding, Reading
from rbtui.formats.common.node import Node
from rbtui.formats.common.table import ParsedTable, find_header, likely_headers, read_table
from rbtui.formats.tables.fields import COLUMNS, Cell, Row, check_names, columns_for, listing
from rbtui.formats.tables.marks import heading_severity, is_heading, marks_heading
from rbtui.formats.tables.rows import finding_of

_HEADINGS = "headings"
_MARKDOWN_HEADING = re.compile(r"^#{1,6} ", re.MULTILINE)
_MARKDOWN_ROW = re.compile(r"^ *+\|", re.MULTILINE)
_OF_DATA = {"valid", "false_positive", "pr", "pr_key", "round", "agent"}


def _is_named_as_table(name: str) -> bool:
    return name.lower().endswith((".csv", ".tsv"))


def table_fields(text: str, name: str) -> set[str]:
    """What a table's header names; nothing if the text is no table.

    One known word on a line is a heading of prose, unless the file is named as a table.
    """
    header = find_header(text, COLUMNS, ("message",)) or find_header(
        text, COLUMNS, ("file", "line")
    )
    fields = set(header.fields) if header else set()
    return fields if len(fields) > 1 or _is_named_as_table(name) else set()


def is_delimited(text: str, name: str) -> bool:
    """Whether it is plainly CSV or TSV, whose rows must not pass for lines of a list."""
    header = find_header(text, COLUMNS, ("message",))
    if header is None or header.delimiter == "|" or len(header.fields) < 2:
        return False
    return _is_named_as_table(name) or (header.line == 0 and len(header.fields) > 2)


def no_message(name: str, headers: list[str]) -> RbtuiError:
    return RbtuiError(
        f"{name} has no header row that names message; it has {listing(headers)}.",
        "Name the `message` column with --map message=NAME, or add a header above the rows.",
    )


def findings_in(
    table: ParsedTable,
    reading: Reading,
    title: str = "",
    inherited: Mapping[str, list[Cell]] | None = None,
) -> Iterator[tuple[Node, ParsedFinding]]:
    """`title` is the sheet's name. Like the file's name or a heading, it may mark the rows."""
    mapped, name = reading.options.field_names, reading.name
    where = f"{name}, sheet {title[:40]!r}" if title else name

    def row_of(node: Node, values: list[str], above: dict[str, list[Cell]]) -> Row:
        pairs = zip(table.headers, values, strict=True)
        cells = [Cell(head, Node(value, name, head[:60], node)) for head, value in pairs]
        return Row(node, cells, mapped, {**(inherited or {}), **above})

    headers = row_of(table.place, table.headers, {})
    if not headers.has("message"):
        raise no_message(where, table.headers)
    headers.report(reading)
    if unread := [cell.name for cell in headers.unread() if cell.name]:
        reading.notes.append(f"{where}: columns not read: {listing(unread)}.")
    if wide := sum(len(cells) > 2 for cells in table.above):
        reading.notes.append(f"{where}: not read: {counted(wide, 'row')} above the header.")
    if table.other_lines:
        reading.skipped[OTHER_TEXT] += table.other_lines
    whole = next(filter(marks_heading, (title, PurePath(name).stem)), "")
    last_above = table.above[-1] if table.above else []
    heading = last_above[0] if len(last_above) == 1 and marks_heading(last_above[0]) else ""
    graded: dict[str, list[Cell]] = {}
    for node in table.rows:
        filled = list(filter(None, node.value))
        if len(filled) == 1 and len(table.headers) > 1 and is_heading(filled[0]):
            heading = filled[0] if marks_heading(filled[0]) else ""
            grade = Cell("headings", Node(heading_severity(filled[0]), name))
            graded = {"severity": [grade]} if grade.node.value else {}
            reading.skipped[_HEADINGS] += 1
        elif item := finding_of(row_of(node, node.value, graded), reading, heading or whole):
            yield node, item
        elif len(filled) == 1 and not filled[0].isdigit():  # a heading in other words
            heading, graded = "", {}


def _is_table(text: str, name: str) -> bool:
    """A table in a long review may list anything, unless it has a data set's fields."""
    if _is_named_as_table(name):
        return True
    fields = table_fields(text, name)
    in_review = len(_MARKDOWN_HEADING.findall(text)) >= 3 and _MARKDOWN_ROW.search(text)
    return bool(fields & _OF_DATA if in_review else fields)


def read(text: str, reading: Reading) -> bool:
    mapped, name = reading.options.field_names, reading.name
    if not (mapped or reading.options.format or _is_table(text, name)):
        return False
    columns = columns_for(mapped)
    header = find_header(text, columns, ("message",))
    headers = header.cells if header else likely_headers(text, columns)
    check_names(reading, headers)
    if header is None:
        raise no_message(name, headers)
    for node, item in findings_in(read_table(text, name, header, columns), reading):
        reading.add(node, item)
    return True


FORMAT = TextFormat("table", "CSV, TSV, a Markdown table", read)
