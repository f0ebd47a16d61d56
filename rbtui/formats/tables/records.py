"""Where the findings are in JSON of no known tool: the record itself, or a list inside it."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.text import one_line
from rbtui.formats.common.items import Reading, ReviewFailure
from rbtui.formats.common.node import Node, fold
from rbtui.formats.common.places import find_places
from rbtui.formats.common.table import header_key
from rbtui.formats.tables.fields import (
    COLUMNS,
    LIST,
    Cell,
    Row,
    list_names,
    listing,
    map_option,
    same_name,
)
from rbtui.formats.tables.marks import heading_severity, marks_heading

_LISTS = {
    fold(name)
    for name in [
        "findings",
        "results",
        "issues",
        "comments",
        "vulnerabilities",
        "review_comments",
        "inline_comments",
        "line_comments",
        "security_findings",
        "security_issues",
        "issues_found",
        "bugs",
        "problems",
        "violations",
    ]
}
_PLACE_LISTS = ("locations", "instances", "occurrences")
_SHARED = ("pr", "repo", "commit", "round", "run")
_OF_A_GROUP = (*_SHARED, "file", "category", "agent", "producer")
_KEPT_WHEN_EMPTY = {header_key(name) for field in ("valid", "file") for name in COLUMNS[field]}
_SET_ASIDE = re.compile(r"excluded|filtered|suppressed|ignored", re.IGNORECASE)
_SEVERAL_LISTS = "more than one list could hold the findings"
_NOT_DONE = (
    *("error", "errored", "failed", "failure", "timeout", "timedout", "skipped", "aborted"),
    *("cancelled", "canceled", "incomplete", "pending", "running", "inprogress", "ratelimited"),
)
_DEEPEST = 4
_MOST_KEYS = 1000
_SAMPLE = 20
# Beside a `message` without a place, these make the record a commit, a log's line or a reply.
_NOT_A_FINDING = {
    *("sha", "parents", "committer", "authordate", "timestamp", "time", "logger", "error"),
    *("errors", "documentationurl", "statuscode", "requestid", "success", "ok", "role"),
}


class _List(NamedTuple):
    name: str  # dotted
    key: str
    node: Node


def _walk(node: Node, prefix: str = "", depth: int = 0) -> Iterator[tuple[str, str, Node]]:
    """Each value that is no object, with its dotted name and its own key."""
    for key in node.mapping():
        inner = node.entry(key)
        if not isinstance(inner.value, dict):
            yield f"{prefix}{key[:200]}", key, inner
        elif depth < _DEEPEST:
            yield from _walk(inner, f"{prefix}{key[:200]}.", depth + 1)


def _holds_objects(node: Node) -> bool:
    return isinstance(node.at(0).value, dict)


def _cells(record: Node) -> Iterator[Cell]:
    for name, key, node in _walk(record):
        if not _holds_objects(node):
            if node.value not in (None, "") or header_key(key) in _KEPT_WHEN_EMPTY:
                yield Cell(name, node)
        elif fold(key) in _PLACE_LISTS:
            yield from (Cell(inner, value) for inner, _, value in _walk(node.at(0), f"{name}."))


def row_of(
    record: Node, mapped: Mapping[str, str], inherited: Mapping[str, list[Cell]] | None = None
) -> Row:
    if isinstance(record.value, str):
        return Row(record, [Cell("message", record)], {}, inherited)
    return Row(record, list(islice(_cells(record), _MOST_KEYS)), mapped, inherited)


def further_places(row: Row) -> Iterator[Row]:
    """The rest of a list of places, whose first is among the row's own cells."""
    if not isinstance(row.node.value, dict):
        return
    for key in row.node.value:
        if fold(key) in _PLACE_LISTS and _holds_objects(listed := row.node.entry(key)):
            for place in islice(listed.each(), 1, None):
                cells = [Cell(name, node) for name, _, node in _walk(place, f"{key}.")]
                yield Row(place, cells, row.mapped)


def _lists(record: Node) -> list[_List]:
    lists = [_List(*found) for found in _walk(record) if isinstance(found[2].value, list)]
    for key, value in record.mapping().items():
        if isinstance(value, dict) and key in _LISTS:  # findings under their ids
            members = [record.entry(key).entry(own) for own in value]
            if members and all(_is_record(one) for one in members):
                node = Node(list(value.values()), record.name, key, record)
                lists = [one for one in lists if not one.name.startswith(f"{key}.")]
                lists.append(_List(key, key, node))
    return lists


def _is_record(node: Node) -> bool:
    return isinstance(node.value, dict) and row_of(node, {}).has("message")


def _members(listed: _List) -> list[Node]:
    return [one for one in islice(listed.node.each(), _SAMPLE) if isinstance(one.value, dict)]


def _group_field(key: str) -> str | None:
    """For lists under each file's path, or under each severity."""
    if heading_severity(key) not in ("", "error", "note", "info", "information"):
        return "severity"
    places = find_places(key[:300]) if " " not in key else []
    return "file" if places and places[0].file == key else None


def _is_located(listed: _List, mapped: Mapping[str, str]) -> bool:
    return any(row_of(one, mapped).has("file", "line") for one in _members(listed))


def _holds_findings(listed: _List, mapped: Mapping[str, str]) -> bool:
    """Whatever its name. A file with a summary, and no line or severity, is not a finding."""
    rows = (row_of(one, mapped) for one in _members(listed))
    return any(row.has("message") and row.has("line", "severity") for row in rows)


def _has_files_and_messages(listed: _List, mapped: Mapping[str, str]) -> bool:
    rows = (row_of(one, mapped) for one in _members(listed))
    about_files = "file" in listed.key.lower() or fold(listed.key) == "errors"
    return not about_files and any(row.has("message") and row.has("file") for row in rows)


def _holds_lists(listed: _List, mapped: Mapping[str, str], depth: int = 0) -> bool:
    inner = (found for one in _members(listed) for found in _lists(one))
    return any(
        fold(one.key) in _LISTS
        or _holds_findings(one, mapped)
        or (depth < 1 and _holds_lists(one, mapped, depth + 1))
        for one in inner
    )


def _is_itself_a_finding(row: Row, lists: list[_List]) -> bool:
    """A finding may have comments, or steps, of its own. A file with a summary has findings."""
    if not row.has("message"):
        return False
    top = {field for field in ("file", "line") for cell in row.filled(field) if cell.node}
    if "line" in top:
        return True
    for one in lists:
        if fold(one.key) in _PLACE_LISTS:
            continue
        known = fold(one.key) in _LISTS
        if known and (fold(one.key) != "comments" or not (top or row.has("severity"))):
            return False
        if _holds_findings(one, row.mapped) or (known and _is_located(one, row.mapped)):
            return False
        if not top and _holds_lists(one, row.mapped):
            return False
        if not (top or row.has("severity")) and _is_located(one, row.mapped):
            return False
    return True


def _which_list(record: Node, problem: str, lists: list[_List]) -> RbtuiError:
    options = " or ".join(map_option(LIST, one.name) for one in lists[:5])
    together = ", or several with commas between them" if len(lists) > 1 else ""
    return record.error(
        f"{problem}: {listing(one.name for one in lists)}", f"Name it with {options}{together}."
    )


def _named_lists(lists: list[_List], wanted: str) -> list[_List]:
    names = list_names(wanted)
    return [one for one in lists if any(same_name(one.name, name) for name in names)]


def _choose_lists(record: Node, lists: list[_List], mapped: Mapping[str, str]) -> list[_List]:
    """Nothing where the record has no list to choose. An empty list is a clean review."""
    if named := _named_lists(lists, mapped.get(LIST, "")):
        return named
    lists = [
        one
        for one in lists
        if not (
            fold(one.key) in _PLACE_LISTS or marks_heading(one.key) or _SET_ASIDE.search(one.name)
        )
    ]
    groups = [one for one in lists if _group_field(one.key) and _holds_objects(one.node)]
    grouped = {one.name for one in groups}
    lists = [one for one in lists if one.name not in grouped]
    known = [one for one in lists if fold(one.key) in _LISTS or _group_field(one.key)]
    full = [
        one
        for one in lists
        if (fold(one.key) in _LISTS and _holds_objects(one.node))
        or (fold(one.key) != "errors" and _holds_findings(one, mapped))
        or _holds_lists(one, mapped)
    ]
    if len(full) + bool(groups) > 1:
        raise _which_list(record, _SEVERAL_LISTS, full + groups)
    if full and (fold(full[0].key) in (*_LISTS, "suggestions") or _holds_lists(full[0], mapped)):
        return full
    if groups:
        return groups
    texts = [one for one in known if one.node.value]
    objects = [one for one in lists if _holds_objects(one.node)]
    # Beside an empty list of findings, records with a message and a file may be the real ones.
    doubtful = [one for one in objects if not known or _has_files_and_messages(one, mapped)]
    if unknown := full or doubtful:
        raise _which_list(record, "the findings may be in a list whose name is not known", unknown)
    if len(texts) > 1 and not all(_group_field(one.key) for one in texts):
        raise _which_list(record, _SEVERAL_LISTS, texts)
    return texts or known[:1]


def _note_unread(record: Node, lists: list[_List], chosen: list[_List], reading: Reading) -> None:
    names = {one.name for one in chosen}
    unread = [one for one in lists if one.node.value and one.name not in names]
    if unread:
        said = listing(f"{one.name[:50]} ({len(one.node.value):,})" for one in unread)
        reading.notes.append(f"{record.name}: lists not read: {said}.")


def _check_message(row: Row) -> None:
    """Commits, logs and APIs' replies have a `message` too."""
    if not row.has("message"):
        wanted = row.mapped.get("message")
        lacking = f"no column or key {wanted[:60]!r}" if wanted else "no key that is known"
        raise row.node.error(
            f"{lacking} holds the message; it has {listing(c.name for c in row.cells)}",
            "Name the key with --map message=NAME.",
        )
    message = row.named("message")[0]
    if not isinstance(message.node.value, str | int | float | list):
        raise message.node.expected("text")
    if "message" in row.mapped or header_key(message.name) not in ("message", "msg", "text"):
        return
    keys = {header_key(cell.name.partition(".")[0]) for cell in row.cells}
    of_commit = row.has("commit") and not keys.isdisjoint(("author", "email", "date"))
    others = [cell for cell in row.unread() if header_key(cell.name) in COLUMNS["message"]]
    if of_commit and others:
        problem = f"{message.name} may be the commit's, and {others[0].name} the finding's"
        raise row.either("message", problem, others[0], message)
    if not row.has("file") and (of_commit or keys & _NOT_A_FINDING):
        raise row.node.error(
            "this looks like a commit, a log or an error report, not a finding: "
            + one_line(str(row.node.value), 120),
            f"Export the findings again. If it is one, add {map_option('message', message.name)}.",
        )


def failure(record: Node) -> str:
    """Why a result without findings is not a clean one."""
    for name, key, node in _walk(record):
        word, value = fold(key), node.value
        if (
            (fold(name.partition(".")[0]) in ("error", "errors") and value and value != "0")
            or (word in ("success", "reviewcompleted") and value is False)
            or (fold(name) == "ok" and value is False)
            or (word in ("iserror", "timedout") and value is True)
            or (name.lower() == "status" and fold(str(value)[:20]) in _NOT_DONE)
        ):
            return one_line(f"{name} is {value}", 200)
    return ""


def recognises(record: Node) -> bool:
    lists = _lists(record)
    return row_of(record, {}).has("message") or any(
        fold(one.key) in _LISTS or _holds_findings(one, {}) or _holds_lists(one, {})
        for one in lists
    )


def is_finding(record: Node) -> bool:
    """A lone object with a message and nothing else of a finding is an error report."""
    fields = row_of(record, {}).choice.keys() - {"title", "reason", "status"}
    return len(fields) > 1 or any(
        fold(one.key) in _LISTS or _members(one) for one in _lists(record)
    )


def names_in(record: Node) -> Iterator[str]:
    """What `--map` can name in a record, and in the records of its lists."""
    yield from (cell.name for cell in _cells(record))
    for name, _, node in _walk(record):
        yield name
        if _holds_objects(node):
            for one in node.each():
                yield from names_in(one) if isinstance(one.value, dict) else ()


def rows_in(
    record: Node, reading: Reading, inherited: Mapping[str, list[Cell]] | None = None
) -> Iterator[Row]:
    """Each finding, with what the objects around it say of its PR, its file or its severity."""
    mapped = reading.options.field_names
    row = row_of(record, mapped, inherited)
    lists = _lists(record) if isinstance(record.value, dict) and mapped.get(LIST) != "" else []
    chosen = []
    if lists and (
        _named_lists(lists, mapped.get(LIST, "")) or not _is_itself_a_finding(row, lists)
    ):
        chosen = _choose_lists(record, lists, mapped)
    if not chosen:
        _check_message(row)
        yield row
        return
    if inherited is None:
        _note_unread(record, [one for one in lists if one.name != "errors"], chosen, reading)
    is_group = inherited is not None or row.has("file")
    if inherited is None and not any(one.node.value for one in chosen):
        if not is_group and (reason := failure(record)):
            reading.failures.append(ReviewFailure(reason))
    elif errors := record["errors"].value:
        reading.notes.append(f"{record.name} also lists errors: {one_line(str(errors), 200)}")
    for listed in chosen:
        own = {field: row.filled(field)[:1] for field in (_OF_A_GROUP if is_group else _SHARED)}
        if is_group and not row.has("file"):  # a file's severity is that of its worst finding
            own["severity"] = row.filled("severity")[:1]
        if field := _group_field(listed.key):
            said = heading_severity(listed.key) if field == "severity" else listed.key
            own[field] = [Cell("the list's key", Node(said, record.name))]
        else:
            reading.fields.setdefault(LIST, listed.name)
        # A list of the files that were reviewed is no finding's file.
        shared = {
            field: cells
            for field, cells in own.items()
            if cells and not isinstance(cells[0].node.value, list)
        }
        for node in listed.node.each():
            yield from rows_in(node, reading, shared)
