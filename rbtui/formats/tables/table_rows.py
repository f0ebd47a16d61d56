"""Findings as the rows of a CSV, TSV or Markdown table, read."""

from rbtui.formats.common.format import TextFormat
from rbtui.formats.common.items import OTHER_TEXT, Reading
from rbtui.formats.common.table import find_header, read_table
from rbtui.formats.tables.rows import COLUMNS, add_row

_PLACE_FIELDS = ("file", "start_line")


def table_fields(text: str, name: str) -> set[str]:
    """What a table's header names; nothing if the text is no table.

    One known word on a line is a heading of prose, unless the file is named as a table.
    """
    header = find_header(text, COLUMNS, ("message",)) or find_header(text, COLUMNS, _PLACE_FIELDS)
    fields = set(header.fields) if header else set()
    return fields if len(fields) > 1 or name.lower().endswith((".csv", ".tsv")) else set()


def read(text: str, reading: Reading) -> bool:
    if not table_fields(text, reading.name):
        return False
    table = read_table(text, reading.name, COLUMNS, ("message",))
    if table.unread:
        reading.notes.append(f"{reading.name}: columns not read: {', '.join(table.unread)}.")
    if table.other_lines:
        reading.skipped[OTHER_TEXT] += table.other_lines
    for row in table.rows:
        add_row(row, {field: row[field] for field in table.fields}, reading)
    return True


FORMAT = TextFormat("table", "CSV, TSV, a Markdown table", read, hint="with a `message` column")
