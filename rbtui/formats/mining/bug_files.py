"""What kind of list of fixes a file is, and its rows."""

import re
from collections.abc import Iterator
from itertools import islice

from rbtui.core.errors import RbtuiError
from rbtui.formats.common.embedded import unfenced
from rbtui.formats.common.node import Node
from rbtui.formats.common.reading import (
    check_values,
    decode_text,
    load_yaml,
    parse_json,
    records_of,
)
from rbtui.formats.common.sheets import Sheet, read_sheets
from rbtui.formats.common.table import Header, find_header
from rbtui.formats.mining.advisories import advisory_row, is_advisory
from rbtui.formats.mining.bug_rows import COLUMNS, BugRow, record_row, table_rows
from rbtui.formats.mining.commit_lists import is_log, line_row, list_rows, log_rows
from rbtui.formats.mining.references import advisory_ids, named

HOW = "Give a table with id, title and fix columns, OSV or GitHub advisories, or a commit a line."
_JSON = re.compile(r"\s*+(?:\{|\[\s*+[{\[\]\"])")
_JSON_PART = re.compile(r'[\s\[{]*+"\w+": ?["\[{]')
_YAML = re.compile(r"(?:(?:#.*|---)?\n)*+(?:- +)?\w+:\s")
_YAML_KEY = re.compile(r"^(?:- | {2})?(?:id|schema_version|affected|vulns|fixes): ?", re.MULTILINE)
_LISTS = ("issues", "bugs", "items", "tickets", "results", "data", "value")
# A bug may have such a key too, so these count only in an object without an id.
_WRAPPERS = (
    *("vulns", "vulnerabilities", "advisories", "fixes", "packages", "nodes", "edges", "node"),
    *("advisory", "securityAdvisory", "securityAdvisories", "securityVulnerabilities"),
)


def read_rows(data: bytes, name: str, encoding: str | None) -> list[BugRow]:
    if (sheets := read_sheets(data, name)) is not None:
        return _sheet_rows([sheet for sheet in sheets if not sheet.hidden], name)
    text = unfenced(decode_text(data, name, encoding=encoding))
    if not text.strip():
        raise RbtuiError(f"{name} is empty.", HOW)
    if _JSON.match(text):
        return _document_rows(parse_json(text, name), name)
    if _YAML.match(text) and _YAML_KEY.search(text):
        return _document_rows([load_yaml(text, name)], name)
    if is_log(text):
        return list(log_rows(text, name))
    check_values(10 * text.count("\n"), name)
    header = _header(text)
    first = next(list_rows(text, name), None)
    if header and (len(header.fields) > 1 or not first or first.problem):
        return list(table_rows(text, name, header))
    return _checked_list(list(list_rows(text, name)), name)


def _header(source: str | Sheet) -> Header | None:
    """A commit's subject may hold a column's name, but a header holds no commit."""
    header = find_header(source, COLUMNS)
    cells = " ".join(header.cells) if header else ""
    return None if named(cells).commits or advisory_ids(cells) else header


def _sheet_rows(sheets: list[Sheet], name: str) -> list[BugRow]:
    found = [(sheet, header) for sheet in sheets if (header := _header(sheet))]
    if not found:
        rows: list[BugRow] = []
        for sheet in sheets:
            text = "\n".join("\t".join(cells).replace("\n", " ") for cells in sheet.rows)
            rows += list_rows(text, name, f"sheet {sheet.name[:40]!r}, row")
        return _checked_list(rows, name)
    # One known word on another sheet is a label on a cover or in a summary.
    least = min(2, max(len(header.fields) for _, header in found))
    return [
        row
        for sheet, header in found
        if len(header.fields) >= least
        for row in table_rows(sheet, name, header)
    ]


def _checked_list(rows: list[BugRow], name: str) -> list[BugRow]:
    """Not prose or JSON that mentions a commit, nor a table whose columns could be mistaken."""
    for row in islice(rows, 1):
        if row.problem and len(re.findall(r"\S[,;\t|]", row.place.text().strip())) > 1:
            raise row.place.error("no column has a known name", "Name them id, title and fix.")
    for row in rows:
        if _JSON_PART.match(row.place.text()):
            raise row.place.error("JSON stands among other text", "Keep only the JSON.")
    if sum(not row.problem for row in rows) * 3 < len(rows):
        raise RbtuiError(f"{name} has no known header, and is no list of commits.", HOW)
    return rows


def _document_rows(documents: list[Node], name: str) -> list[BugRow]:
    rows: list[BugRow] = []
    for top in records_of(documents):
        for record in _records(top):
            check_values(10 * len(rows), name)
            rows.append(_record_row(record))
    return rows


def _records(node: Node) -> Iterator[Node]:
    """The bugs inside the lists and objects that APIs put around them."""
    if isinstance(node.value, list):
        inner = list(node.each())
    elif not isinstance(node.value, dict) or is_advisory(node):
        inner = None
    else:
        inner = _wrapped(node)
    if inner is None:
        yield node
    for one in inner or ():
        yield from _records(one)


def _wrapped(record: Node) -> list[Node] | None:
    if lists := [record[key] for key in _LISTS if isinstance(record[key].value, list)]:
        return lists[:1]
    if record.has("id", "key", "cve", "cve_id", "title") and not record.has("securityAdvisory"):
        return None
    if isinstance(answers := record["data"].value, dict):  # GraphQL names each as the query did
        return [record["data"].entry(key) for key, answer in answers.items() if answer]
    held = [record[key] for key in _WRAPPERS if isinstance(record[key].value, dict | list)]
    return held[:1] or None


def _record_row(record: Node) -> BugRow:
    try:
        if isinstance(record.value, str):
            return line_row(record)
        return advisory_row(record) if is_advisory(record) else record_row(record)
    except RbtuiError as error:
        own = record.value.get("id") if isinstance(record.value, dict) else None
        cause = str(error).removeprefix(record.name).lstrip(",: ")
        return BugRow(record, {"id": own} if isinstance(own, str) else {}, f"Unreadable at {cause}")
