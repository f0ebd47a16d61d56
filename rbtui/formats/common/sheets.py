"""The sheets of an XLSX or ODS workbook, with each cell as the text that CSV would hold."""

import io
import zipfile
import zlib
from typing import NamedTuple
from xml.parsers.expat import ExpatError

from rbtui.core.errors import RbtuiError
from rbtui.formats.common.reading import check_size, check_values
from rbtui.formats.common.sheet_layout import SheetLayout, WorkbookScan

_ODS_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"
_NOT_CELLS = ("pivotcache", "drawings", "charts", "externallinks", "customxml", "calcchain")
_OFFICE_97 = b"\xd0\xcf\x11\xe0"
_UNREADABLE = (
    *(zipfile.BadZipFile, zlib.error, ExpatError, EOFError, OSError),
    *(ValueError, LookupError, NotImplementedError, OverflowError),
)


class Sheet(NamedTuple):
    name: str
    rows: list[list[str]]  # from A1, all of one width
    hidden: bool
    continued: set[int]  # the rows that share a merged cell with the row above


def _locked(name: str) -> RbtuiError:
    return RbtuiError(f"{name} is protected by a password.", "Save a copy without it.")


def _damaged(name: str, error: BaseException) -> RbtuiError:
    return RbtuiError(
        f"{name} is a damaged workbook ({str(error)[:80].rstrip('.')}).",
        "Open it in a spreadsheet program and save it again, or save the sheet as CSV.",
    )


def _open(data: bytes, name: str) -> zipfile.ZipFile | None:
    """None for an archive of another kind."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _UNREADABLE:
        if name.lower().endswith((".xlsx", ".xlsm", ".ods")):
            raise
        return None
    names = archive.namelist()
    if any(part.flag_bits & 1 for part in archive.infolist()):
        raise _locked(name)
    # The standard library bounds its output for these methods alone.
    methods = {part.compress_type for part in archive.infolist()}
    if not methods <= {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        return None
    if "mimetype" in names:
        with archive.open("mimetype") as kind:
            return archive if kind.read(len(_ODS_TYPE)) == _ODS_TYPE else None
    return archive if "xl/workbook.xml" in map(_part_name, names) else None


def _part_name(name: str) -> str:
    return name.replace("\\", "/").lower()


def _checked_copy(archive: zipfile.ZipFile, scan: WorkbookScan, name: str) -> io.BytesIO:
    """An archive of the parts that were measured, so that calamine sees nothing else."""
    is_ods = "mimetype" in archive.namelist()
    wanted = {
        _part_name(part.filename): part
        for part in archive.infolist()
        if part.filename in ("META-INF/manifest.xml", "content.xml")
        or (not is_ods and part.filename.lower().endswith((".xml", ".rels")))
        if not any(word in part.filename.lower() for word in _NOT_CELLS)
    }
    check_size(sum(part.file_size for part in wanted.values()), f"{name}, unpacked,")
    if is_ods and "content.xml" not in wanted and "encrypted-package" in archive.namelist():
        raise _locked(name)
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as checked:
        if is_ods:
            checked.writestr("mimetype", _ODS_TYPE)
        # The manifest comes first, since it says whether the rest is encrypted.
        for key, part in sorted(wanted.items(), key=lambda pair: "manifest" not in pair[0]):
            with archive.open(part) as stream:
                content = stream.read(part.file_size)
            if key == "meta-inf/manifest.xml" and b":encryption-data" in content:
                raise _locked(name)
            scan.add(key, content)
            checked.writestr(part.filename, content)
    scan.finish()
    return copy


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.replace("\r\n", "\n").replace("\r", "\n").strip()
    if isinstance(value, bool):
        return str(value).upper()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _complete(rows: list[list[str]], layout: SheetLayout, name: str) -> set[int]:
    """Puts in what calamine leaves empty: errors, and a merged cell's text in each of its rows."""
    for (row, column), error in layout.errors.items():
        if row < len(rows) and column < len(rows[row]):
            rows[row][column] = error
    filled = {number for number, cells in enumerate(rows) if any(cells)}
    continued: set[int] = set()
    spans = [(top, column, min(end, len(rows))) for top, column, end in layout.merged]
    check_values(sum(max(end - top, 0) for top, _, end in spans), name)
    for top, column, end in spans:
        for number in filled.intersection(range(top + 1, end)):
            if column < len(rows[top]):
                rows[number][column] = rows[top][column]
                continued.add(number)
    return continued


def _load(copy: io.BytesIO, scan: WorkbookScan, name: str) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    copy.seek(0)
    sheets = []
    with CalamineWorkbook.from_filelike(copy) as workbook:
        for about in workbook.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet:
                values = workbook.get_sheet_by_name(about.name).to_python(skip_empty_area=False)
                rows = [list(map(_text, row)) for row in values]
                continued = _complete(rows, scan.layout_of(about.name), name)
                hidden = about.visible != SheetVisibleEnum.Visible
                sheets.append(Sheet(about.name, rows, hidden, continued))
    return sheets


def read_sheets(data: bytes, name: str) -> list[Sheet] | None:
    """None for a file that is no such workbook."""
    if data.startswith(_OFFICE_97) and "EncryptedPackage".encode("utf-16-le") in data:
        raise _locked(name)
    if not data.startswith(b"PK\x03\x04"):
        return None
    try:
        if (archive := _open(data, name)) is None:
            return None
        scan = WorkbookScan(name)
        return _load(_checked_copy(archive, scan, name), scan, name)
    except BaseException as error:
        # A panic in calamine is no Exception, and its class cannot be imported.
        from_calamine = type(error).__module__ in ("python_calamine", "pyo3_runtime")
        if from_calamine or isinstance(error, _UNREADABLE):
            raise _damaged(name, error) from None
        raise
