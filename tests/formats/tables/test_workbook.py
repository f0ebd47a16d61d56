"""XLSX and ODS, as spreadsheet programs save them and as nobody would."""

import datetime
import io
import zipfile

import openpyxl
import pytest
from odf import opendocument, style, table, text

from rbtui.core import limits
from rbtui.core.errors import RbtuiError
from rbtui.formats.common.items import ReadOptions
from rbtui.formats.detect import read_findings
from rbtui.formats.mining.bug_tracker import read_bugs
from tests.support.reports import places, read

HEADER = ["File", "Line", "Issue"]
LEAK, RACE = ["a.py", 3, "Leaks"], ["b.py", "12-14", "Races"]
BOTH = [("a.py:3", "Leaks"), ("b.py:12-14", "Races")]
MERGED = object()  # with the cell above
SHEET = "xl/worksheets/sheet1.xml"


def xlsx(sheets, hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row, cells in enumerate(rows, 1):
            for column, value in enumerate(cells, 1):
                if value is MERGED:
                    sheet.merge_cells(None, row - 1, column, row, column)
                else:
                    sheet.cell(row, column, value)
    book.save(out := io.BytesIO())
    return out.getvalue()


def ods_cell(value):
    if value is MERGED:
        return table.CoveredTableCell()
    if value is None:
        return table.TableCell()
    if isinstance(value, bool):
        return table.TableCell(valuetype="boolean", booleanvalue=value)
    if isinstance(value, datetime.date):
        return table.TableCell(valuetype="date", datevalue=value.isoformat())
    if isinstance(value, int):
        return table.TableCell(valuetype="float", value=value)
    cell = table.TableCell(valuetype="string")
    cell.addElement(text.P(text=value))
    return cell


def ods(sheets, hidden=()):
    book = opendocument.OpenDocumentSpreadsheet()
    unseen = style.Style(name="unseen", family="table")
    unseen.addElement(style.TableProperties(display="false"))
    book.automaticstyles.addElement(unseen)
    for name, rows in sheets.items():
        sheet = table.Table(name=name, **({"stylename": unseen} if name in hidden else {}))
        above = []
        for values in rows:
            row, cells = table.TableRow(), list(map(ods_cell, values))
            for column, cell in enumerate(cells):
                if values[column] is MERGED:
                    above[column].setAttribute("numberrowsspanned", 2)
                row.addElement(cell)
            row.addElement(table.TableCell(numbercolumnsrepeated=16_000))
            sheet.addElement(row)
            above = cells
        rest = table.TableRow(numberrowsrepeated=1_048_000)  # as LibreOffice ends a styled sheet
        rest.addElement(table.TableCell(numbercolumnsrepeated=16_384))
        sheet.addElement(rest)
        book.spreadsheet.addElement(sheet)
    book.write(out := io.BytesIO())
    return out.getvalue()


def archive(parts):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as written:
        for name, content in parts.items():
            written.writestr(name, content)
    return out.getvalue()


def parts_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as source:
        return {name: source.read(name) for name in source.namelist()}


def edited(write, part, old, new):
    parts = parts_of(write({"Audit": [HEADER, LEAK]}))
    assert old.encode() in parts[part]
    return archive(parts | {part: parts[part].replace(old.encode(), new.encode())})


@pytest.fixture(params=[xlsx, ods])
def write(request):
    return request.param


def test_a_title_a_margin_and_a_total_change_nothing(write):
    rows = [["Audit of March"], [], HEADER, LEAK, [], RACE, ["Total", 2]]
    reading = read(write({"Audit": [[None, *row] for row in rows]}))
    assert (reading.format, places(reading), reading.notes) == ("workbook", BOTH, [])
    assert reading.fields == {
        "findings": "Audit",
        "message": "Issue",
        "file": "File",
        "line": "Line",
    }


def test_a_merged_cell_holds_for_each_of_its_rows(write):
    rows = [
        [*HEADER, "False positive", "Step"],
        [*LEAK, True, "one"],
        [MERGED, 9, "Hangs", MERGED],
        [*RACE, False, "one"],
        [MERGED, MERGED, MERGED, MERGED, "two"],
    ]
    reading = read(write({"Audit": rows}))
    assert [(item.finding.place, item.label.valid) for item in reading.items] == [
        ("a.py:3", False),
        ("a.py:9", False),
        ("b.py:12-14", True),
    ]


def test_each_sheet_is_read_or_named(write):
    data = write(
        {
            "Cover": [["Title", "Audit of March"], ["Auditor", "ops"]],
            "Summary": [["File", "Issue"], ["a.py", "Leak"]],
            "Server": [HEADER, LEAK],
            "Client": [HEADER[::-1], RACE[::-1], LEAK[::-1]],
            "False positives": [HEADER, RACE, ["c.py", 1, "Hangs"]],
            "Old": [HEADER, ["d.py", 1, "Crashes"]],
            "Empty": [],
        },
        hidden=["Old"],
    )
    reading = read(data)
    assert [(item.finding.file, item.label.valid) for item in reading.items] == [
        ("a.py", True),
        ("b.py", False),
        ("c.py", False),
    ]
    assert reading.skipped == {"also on another sheet": 2}
    unread = ["sheet 'Cover' (2 rows)", "sheet 'Summary' (2 rows)", "hidden sheet 'Old' (2 rows)"]
    assert all(words in note for words, note in zip(unread, reading.notes, strict=True))
    chosen = read_findings(data, "a", ReadOptions(field_names={"findings": "old, Server"}))
    assert [finding.file for finding in chosen.findings] == ["a.py", "d.py"]


def test_a_sheet_s_name_may_give_the_pr(write):
    reading = read(write({"PR 7": [HEADER, LEAK], "PR #8": [HEADER, LEAK]}))
    assert [item.pr.number for item in reading.items] == [7, 8]


@pytest.mark.parametrize(
    ("sheets", "complaint"),
    [
        (
            {"Audit": [HEADER, ["a.py", datetime.date(2025, 5, 3), "Leaks"]]},
            "sheet 'Audit', row 2, Line: '2025-05-03' is not a line",
        ),
        ({"Audit": [["Datei", "Befund"], ["a.py", "Leck"]]}, "Datei, Befund.*--map message="),
        ({"Audit": []}, "no header row"),
        ({"Audit": [["Hello"]], "Old": [HEADER, LEAK]}, "hidden sheet 'Old'.*findings=Old"),
        ({"A": [["Issue", "Risk"]], "B": [["Issue", "CWE"]]}, "Several sheets.*A, B"),
    ],
)
def test_what_is_unclear_is_refused(write, sheets, complaint):
    with pytest.raises(RbtuiError, match=complaint):
        read(write(sheets, hidden=["Old"]))


@pytest.mark.parametrize(("cell", "said"), [("#REF!", "#REF!"), ("=1+2", "#NOT CALCULATED!")])
def test_a_cell_without_a_value_matters_only_in_a_column_that_is_read(cell, said):
    assert places(read(xlsx({"A": [[*HEADER, "Age"], [*LEAK, cell]]}))) == BOTH[:1]
    with pytest.raises(RbtuiError, match=f"row 2, Line: the cell holds {said}"):
        read(xlsx({"A": [HEADER, ["a.py", cell, "Leaks"]]}))


def test_an_error_cell_in_ods():
    error = 'office:value-type="string" office:string-value="" calcext:value-type="error">'
    data = edited(
        ods, "content.xml", 'office:value-type="string"><text:p>a.py', f"{error}<text:p>#REF!"
    )
    with pytest.raises(RbtuiError, match="File: the cell holds #REF!"):
        read(data)


def with_shared_strings(strings, cells):
    parts = parts_of(xlsx({"Audit": [HEADER]}))
    sheet = f"<worksheet><sheetData><row>{cells}</row></sheetData></worksheet>"
    return archive(parts | {SHEET: sheet, "xl/sharedStrings.xml": strings})


def in_ods_row(cell_attributes, content="<text:p>x</text:p>", row_attributes=""):
    cell = f'<table:table-cell office:value-type="string" {cell_attributes}>{content}'
    row = f"<table:table-row {row_attributes}>{cell}</table:table-cell></table:table-row>"
    return edited(ods, "content.xml", 'table:name="Audit">', f'table:name="Audit">{row}')


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (
            lambda: edited(xlsx, SHEET, 'r="C2"', 'r="XFD1048576"'),
            "row 1,048,576 and column 16,384",
        ),
        (lambda: edited(xlsx, SHEET, 'r="C2"', 'r="C4000000000"'), "damaged"),
        (lambda: with_shared_strings('<sst uniqueCount="99999999999"/>', ""), "more than"),
        (
            lambda: with_shared_strings(
                f"<sst><si><t>{'x' * 100_000}</t></si></sst>", '<c t="s"><v>0</v></c>' * 2000
            ),
            "The text in report is larger",
        ),
        (
            lambda: in_ods_row(
                'table:number-columns-repeated="9000"',
                row_attributes='table:number-rows-repeated="9000"',
            ),
            "spans more than",
        ),
        (lambda: in_ods_row("", '<text:s text:c="2000000000"/>'), "The text in report is larger"),
        (lambda: in_ods_row("", "<a>" * 200 + "</a>" * 200), "nested deeper"),
        (lambda: edited(xlsx, SHEET, "<worksheet", "<!DOCTYPE a><worksheet"), "document type"),
        (lambda: edited(ods, "content.xml", "</table:table>", ""), "damaged"),
        (lambda: with_shared_strings("<sst/>", '<c t="s"><v>7</v></c>'), "damaged"),
        (
            lambda: edited(
                ods, "META-INF/manifest.xml", "</manifest:m", "<m:encryption-data/></manifest:m"
            ),
            "password",
        ),
        (lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        (lambda: ods({f"S{number}": [] for number in range(1001)}), "more than 1,000 sheets"),
        (lambda: archive({"word/document.xml": "<a/>"}), "zip archive"),
    ],
)
def test_a_file_past_a_limit_locked_or_damaged_is_refused(make, complaint):
    with pytest.raises(RbtuiError, match=complaint):
        read(make())


def test_the_unpacked_size_is_limited():
    parts = parts_of(xlsx({"Audit": [HEADER]}))
    with pytest.raises(RbtuiError, match="unpacked, is larger than the limit"):
        read(archive(parts | {SHEET: b" " * (limits.MAX_FILE_BYTES + 1)}))


def test_a_workbook_that_is_cut_short():
    with pytest.raises(RbtuiError, match="damaged workbook"):
        read(xlsx({"Audit": [HEADER]})[:900], "audit.xlsx")


def test_a_tracker_s_export_may_be_a_workbook_with_repeated_columns(write):
    rows = [
        ["Summary", "Issue key", "Labels", "Labels", "Comment", "Comment", "Custom field (PR)"],
        ["Totals are short", "SHOP-7", "bug", "severity::high", "Seen", "Mended", 1204],
    ]
    [bug] = read_bugs(write({"About": [["Title", "Bugs"]], "Bugs": rows}), "bugs")
    assert (bug.id, bug.severity, bug.prs) == ("SHOP-7", "high", (1204,))


def test_a_panic_in_calamine_is_an_error_like_another(monkeypatch):
    panic = type("PanicException", (BaseException,), {"__module__": "pyo3_runtime"})

    class Panicking:
        @staticmethod
        def from_filelike(_):
            raise panic("index out of bounds")

    monkeypatch.setattr("python_calamine.CalamineWorkbook", Panicking)
    with pytest.raises(RbtuiError, match=r"damaged workbook \(index out of bounds\)"):
        read(xlsx({"Audit": [HEADER, LEAK]}))
