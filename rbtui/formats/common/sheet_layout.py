"""A pass over a workbook's XML before calamine loads it.

Calamine allocates whatever a file claims, and a failed allocation ends the process. So the claims
are held against the limits here. The pass also finds what calamine does not report: cells that
hold an error, and merged cells in ODS. Names are matched as calamine matches them.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from xml.parsers import expat

from rbtui.core import limits
from rbtui.core.errors import RbtuiError
from rbtui.formats.common.reading import check_size, check_values, too_deep

NOT_CALCULATED = "#NOT CALCULATED!"
_MOST_SHEETS = 1000
_ADDRESS = re.compile(r"([A-Za-z]{1,3})(\d{1,7})", re.ASCII)
_ODS_CELLS = ("table:table-cell", "table:covered-table-cell")
_ODS_VALUES = ("office:value", "office:string-value", "office:date-value", "office:time-value")
_ODS_FILLED = {*_ODS_VALUES, "office:boolean-value", "office:value-type", "table:formula"}


@dataclass(slots=True)
class SheetLayout:
    """Rows and columns count from 0."""

    height: int = 0
    width: int = 0
    errors: dict[tuple[int, int], str] = field(default_factory=dict)
    merged: list[tuple[int, int, int]] = field(default_factory=list)  # top, column, row below it

    @property
    def values(self) -> int:
        return self.height * (self.width + 10)  # a row counts as ten, as in CSV


def _position(address: str) -> tuple[int, int]:
    match = _ADDRESS.fullmatch(address)
    if not match or not int(match[2]):
        raise ValueError(f"{address[:20]!r} is no cell")
    column = 0
    for letter in match[1].upper():
        column = column * 26 + ord(letter) - ord("A") + 1
    return int(match[2]) - 1, column - 1


def _count(attributes: dict[str, str], name: str, default: int = 1) -> int:
    count = int(attributes.get(name, default))
    if count < default:
        raise ValueError(f"{name} is {count}")
    return count


class WorkbookScan:
    def __init__(self, name: str) -> None:
        self._name = name
        self._layouts: dict[str, SheetLayout] = {}  # by part in XLSX, by sheet in ODS
        self._ids: dict[str, str] = {}  # of each sheet's relationship
        self._targets: dict[str, str] = {}
        self._string_lengths: list[int] = []
        self._string_uses: Counter[int] = Counter()
        self._values = self._characters = self._ods_sheets = 0
        self._part, self._sheet = "", SheetLayout()
        self._depth = self._row = self._column = self._row_repeats = 0
        self._cell: dict[str, str] | None = None  # the open cell's attributes
        self._children: set[str] = set()
        self._text: list[str] = []
        self._spaces = 0

    def add(self, part: str, content: bytes) -> None:
        self._part, self._sheet = part, SheetLayout()
        self._row = self._column = 0
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = self._refuse_doctype
        parser.CharacterDataHandler = self._text.append
        if part == "content.xml":
            parser.StartElementHandler, parser.EndElementHandler = self._ods_start, self._ods_end
        else:
            self._layouts[part] = self._sheet
            parser.StartElementHandler, parser.EndElementHandler = self._xlsx_start, self._xlsx_end
        parser.Parse(content, True)

    def finish(self) -> None:
        # A text that is stored once is copied into each cell that uses it.
        longest = max(self._string_lengths, default=0)
        lengths = dict(enumerate(self._string_lengths))
        shared = sum(lengths.get(at, longest) * uses for at, uses in self._string_uses.items())
        check_size(self._characters + shared, f"The text in {self._name}")
        if len(self._ids) + self._ods_sheets > _MOST_SHEETS:
            raise RbtuiError(f"{self._name} has more than {_MOST_SHEETS:,} sheets.", "Split it.")
        parts = [self._targets.get(id_, id_) for id_ in self._ids.values()]
        if len(set(parts)) < len(parts):
            raise ValueError("two sheets are one")

    def layout_of(self, sheet: str) -> SheetLayout:
        part = self._targets.get(self._ids.get(sheet, ""), sheet)
        return self._layouts.get(part, SheetLayout())

    def _refuse_doctype(self, *_: object) -> None:
        raise ValueError("it declares a document type")

    def _enter(self, is_row_or_cell: bool) -> None:
        self._depth += 1
        if self._depth > limits.MAX_NESTING:
            raise too_deep(self._name)
        if is_row_or_cell and self._cell is not None:
            raise ValueError("a cell holds a table")

    def _open_cell(self, attributes: dict[str, str]) -> None:
        self._cell, self._spaces = attributes, 0
        self._children.clear()
        self._text.clear()

    def _reach(self, height: int, width: int) -> None:
        sheet = self._sheet
        before = sheet.values
        sheet.height, sheet.width = max(sheet.height, height), max(sheet.width, width)
        self._values += sheet.values - before
        if self._values > limits.MAX_VALUES:
            raise RbtuiError(
                f"{self._name} spans more than {limits.MAX_VALUES:,} cells: a sheet reaches row "
                f"{sheet.height:,} and column {sheet.width:,}.",
                "Delete the cells outside the table, or split the workbook.",
            )

    def _xlsx_start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        self._enter(tag in ("row", "c", "si"))
        if self._cell is not None:
            self._children.add(tag)
            if tag == "v":
                self._text.clear()  # of its formula
        elif tag == "c":
            self._open_cell(attributes)
        elif tag == "row":
            self._row = _count(attributes, "r") - 1 if "r" in attributes else self._row
        elif tag == "si":
            self._text.clear()
        elif tag == "sst":
            check_values(_count(attributes, "uniqueCount", 0), self._name)
        elif tag == "mergeCells":
            check_values(_count(attributes, "count", 0), self._name)
        elif tag == "mergeCell":
            first, _, last = attributes["ref"].partition(":")
            self._sheet.merged.append((*_position(first), _position(last or first)[0] + 1))
        elif tag == "sheet" and self._part == "xl/workbook.xml":
            ids = (value for name, value in attributes.items() if name.endswith(":id"))
            if attributes["name"] in self._ids:
                raise ValueError("two sheets have one name")
            self._ids[attributes["name"]] = next(ids, "")
        elif tag == "Relationship" and self._part == "xl/_rels/workbook.xml.rels":
            target = attributes["Target"].lower().removeprefix("/").removeprefix("xl/")
            self._targets[attributes["Id"]] = f"xl/{target}"

    def _xlsx_end(self, tag: str) -> None:
        tag = tag.rpartition(":")[2]
        self._depth -= 1
        if tag == "row":
            self._row, self._column = self._row + 1, 0
        elif tag == "si":
            self._string_lengths.append(sum(map(len, self._text)))
        elif tag == "c" and (cell := self._cell) is not None:
            row, column = _position(cell["r"]) if "r" in cell else (self._row, self._column)
            self._cell, self._column = None, column + 1
            text, kind = "".join(self._text).strip(), cell.get("t")
            if self._children:
                self._reach(row + 1, column + 1)
            if kind == "s" and "v" in self._children:
                self._string_uses[int(text) if text.isdecimal() else -1] += 1
            elif kind == "e":
                self._sheet.errors[row, column] = text
            elif "f" in self._children and kind != "str" and not ("v" in self._children and text):
                self._sheet.errors[row, column] = NOT_CALCULATED

    def _ods_start(self, tag: str, attributes: dict[str, str]) -> None:
        self._enter(tag in (*_ODS_CELLS, "table:table-row", "table:table"))
        if tag in _ODS_CELLS:
            self._open_cell(attributes)
        elif tag == "text:s":
            self._spaces += _count(attributes, "text:c", 0) or 1
        elif tag == "text:p":
            self._spaces += 1
        elif tag == "table:table-row":
            self._column, self._row_repeats = 0, _count(attributes, "table:number-rows-repeated")
        elif tag == "table:table":
            if self._depth != 4:  # calamine would take its rows for the outer table's
                raise ValueError("a sheet holds a table")
            self._sheet, self._row = SheetLayout(), 0
            self._ods_sheets += 1
            self._layouts[attributes.get("table:name", "")] = self._sheet

    def _ods_end(self, tag: str) -> None:
        self._depth -= 1
        if tag == "table:table-row":
            self._row += self._row_repeats
        elif tag in _ODS_CELLS and (cell := self._cell) is not None:
            repeats = _count(cell, "table:number-columns-repeated")
            row, column = self._row, self._column
            self._cell, self._column = None, column + repeats
            if not _ODS_FILLED.isdisjoint(cell):
                self._reach(row + self._row_repeats, self._column)
                text = "".join(self._text)
                length = len(text) + self._spaces + len(cell.get("table:formula", ""))
                length += sum(len(cell.get(name, "")) for name in _ODS_VALUES)
                self._characters += length * repeats * self._row_repeats
                if cell.get("calcext:value-type") == "error":
                    self._sheet.errors[row, column] = text.strip()
            if (height := _count(cell, "table:number-rows-spanned")) > 1:
                self._sheet.merged.append((row, column, row + height))
