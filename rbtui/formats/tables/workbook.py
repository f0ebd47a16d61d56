"""Findings as the rows of a workbook, read. Each sheet is read, or named in a note."""

import re
from collections.abc import Hashable

from rbtui.core.errors import RbtuiError
from rbtui.core.text import counted
from rbtui.formats.common.format import BinaryFormat
from rbtui.formats.common.items import Reading
from rbtui.formats.common.node import Node
from rbtui.formats.common.sheets import Sheet, read_sheets
from rbtui.formats.common.table import Columns, Header, find_header, likely_headers, read_table
from rbtui.formats.tables.fields import (
    LIST,
    Cell,
    check_names,
    columns_for,
    list_names,
    listing,
    map_option,
    same_name,
)
from rbtui.formats.tables.marks import marks_heading
from rbtui.formats.tables.rows import NO_MESSAGE
from rbtui.formats.tables.table_rows import findings_in, no_message

_ON_TWO_SHEETS = "also on another sheet"
_ABOUT_THE_REVIEW = re.compile(
    r"\b(?:summary|cover|overview|legend|scope|read ?me|instructions|checklist|history"
    r"|files (?:reviewed|changed)|(?:reviewed|changed) files)\b",
    re.IGNORECASE,
)
_SHEET_FIELDS = {
    "pr": re.compile(r"[PM]R ?[#!]?\d{1,15}"),
    "round": re.compile(r"round[ _-]?\d{1,4}", re.IGNORECASE),
}


def _choose(sheets: list[Sheet], columns: Columns, reading: Reading) -> list[tuple[Sheet, Header]]:
    wanted = list_names(reading.options.field_names.get(LIST, ""))
    open_to_us = [
        sheet
        for sheet in sheets
        if (any(same_name(sheet.name, name) for name in wanted) if wanted else not sheet.hidden)
    ]
    headers = [find_header(sheet, columns, ("message",)) for sheet in open_to_us]
    found = [(sheet, header) for sheet, header in zip(open_to_us, headers, strict=True) if header]
    names = [name for sheet in open_to_us for name in likely_headers(sheet, columns)]
    check_names(reading, names, [sheet.name for sheet in sheets])
    if not found:
        if hidden := [
            one for one in sheets if one.hidden and find_header(one, columns, ("message",))
        ]:
            raise RbtuiError(
                f"{reading.name} has findings only on the hidden sheet {hidden[0].name[:40]!r}.",
                f"Read it with {map_option(LIST, hidden[0].name)}.",
            )
        raise no_message(reading.name, names)
    if wanted:
        return found
    found = [pair for pair in found if not _ABOUT_THE_REVIEW.search(pair[0].name)] or found
    found = [pair for pair in found if len(pair[1].fields) > 1] or found
    marked = {sheet.name for sheet, _ in found if marks_heading(sheet.name)}
    plain = [pair for pair in found if pair[0].name not in marked]
    if any("file" in header.fields for _, header in plain):
        return [pair for pair in found if "file" in pair[1].fields or pair[0].name in marked]
    if len({frozenset(header.fields) for _, header in plain}) > 1:
        raise RbtuiError(
            f"Several sheets of {reading.name} could hold the findings: "
            f"{listing(sheet.name for sheet, _ in plain)}.",
            f"Name it with {map_option(LIST, plain[0][0].name)}, or several with commas between.",
        )
    return found


def _said_by_name(sheet: Sheet, name: str) -> dict[str, list[Cell]]:
    cell = Cell("the sheet's name", Node(sheet.name, name))
    return {field: [cell] for field, form in _SHEET_FIELDS.items() if form.fullmatch(sheet.name)}


def read(data: bytes, reading: Reading) -> bool:
    name = reading.name
    if (sheets := read_sheets(data, name)) is None:
        return False
    columns = columns_for(reading.options.field_names)
    chosen = _choose(sheets, columns, reading)
    names = [sheet.name for sheet, _ in chosen]
    reading.fields[LIST] = listing(names)
    for sheet in sheets:
        if sheet.name not in names and (filled := sum(map(any, sheet.rows))):
            reading.notes.append(
                f"{name}: the {'hidden ' * sheet.hidden}sheet {sheet.name[:40]!r} "
                f"({counted(filled, 'row')}) was not read. `--map findings=A,B` names the sheets."
            )
    earlier: dict[Hashable, int] = {}  # the findings of the sheets before this one
    for sheet, header in chosen:
        table = read_table(sheet, name, header, columns)
        own: dict[Hashable, int] = {}
        for node, item in findings_in(table, reading, sheet.name, _said_by_name(sheet, name)):
            finding = item.finding
            key = (finding.place, finding.message, finding.producer, item.pr, item.round)
            if (at := earlier.get(key)) is None:
                own[key] = len(reading.items)
                reading.add(node, item)
                continue
            reading.skipped[_ON_TWO_SHEETS] += 1
            if item.label and item.label.valid is False:
                reading.items[at] = item
        earlier |= own
    if reading.skipped[NO_MESSAGE] and not reading.items:
        raise RbtuiError(f"No row of {name} has a message.", "Fill that column in.")
    return True


FORMAT = BinaryFormat("workbook", "XLSX, ODS", read)
