"""A bug tracker's export: which commits fixed bugs, and how bad those were."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.formats.common.node import Node, fold
from rbtui.formats.common.reading import decode_text, parse_json, records_of
from rbtui.formats.common.sheets import Sheet, read_sheets
from rbtui.formats.common.table import find_header, header_key, match_fields, read_table
from rbtui.formats.common.vocabulary import cwes_in, severity_of
from rbtui.formats.tables.marks import rejects

_COLUMNS = {
    "id": (
        "issue key",
        "key",
        "ticket",
        "bug id",
        "iid",
        "number",
        "id",
        "issue id",
        "issue",
        "bug",
    ),
    "title": ("title", "summary", "subject", "name", "short desc"),
    "description": ("description", "details"),
    "cwes": ("cwe", "cwes", "weakness"),
    "aliases": ("aliases", "cve", "ghsa"),
    "introduced": ("introduced", "introduced by", "introduced in"),
    "severity": ("severity", "bug severity", "priority"),
    "commits": (
        *("fix commit", "fix commits", "fixing commit", "fixed in commit", "commit", "commits"),
        *("commit sha", "commit hash", "commit id", "fix sha", "sha", "hash", "revision"),
        *("fixed by", "fixed in", "fix"),
    ),
    "prs": (
        "pr",
        "prs",
        "fix pr",
        "pull request",
        "merge request",
        "closedByPullRequestsReferences",
    ),
    "type": ("issue type", "work item type", "type", "tracker", "kind"),
    "labels": ("labels", "tags"),
    "resolution": ("resolution", "status"),
}
_SEVERAL = {"labels", "commits", "prs"}
_LISTS = ("issues", "bugs", "items", "tickets", "results", "data", "value")
_NAMES = ("name", "oid", "sha", "number", "value", "id")
_SHA = re.compile(r"(?<![\w.])[0-9a-f]{7,40}(?![\w.+]\w)(?!\w)")
_EXPONENT = re.compile(r"\d[.,]\d+e\+?\d+")
_GROUPED = re.compile(r"\d{1,2}[.,'\s]\d{3}")
_PR_AMONG_COMMITS = re.compile(r"(?:[#!]|/pull/|/merge_requests/)\d+")
_PR_NUMBER = re.compile(r"(?:^|[\s,;#!]|/pull/|/merge_requests/)(\d{1,9})(?:\.0)?(?![\w/])")
_BUG = re.compile(r"bug|defect|regression|incident|vulnerab|security|crash|fault|error", re.I)
_NO_BUG = re.compile(
    r"feature|enhancement|story|task|epic|improvement|chore|question|documentation", re.I
)
_GRADES = {
    **dict.fromkeys(("urgent", "immediate", "s1", "sev1", "1"), "high"),
    **dict.fromkeys(("normal", "s2", "sev2", "2"), "medium"),
    **dict.fromkeys(("s3", "s4", "sev3", "sev4", "3", "4"), "low"),
}
_HOW = "Export a title, with the fixing commit, its PR or a key that commit messages name."


class Bug(NamedTuple):
    id: str
    title: str
    severity: str | None
    commits: tuple[str, ...]  # perhaps abbreviated
    prs: tuple[int, ...]
    is_bug: bool  # false for a feature, a task or a rejected report, whose commits are no fixes
    description: str = ""
    cwes: tuple[str, ...] = ()  # each as "CWE-79"
    aliases: tuple[str, ...] = ()  # its other ids, such as a CVE's or a GHSA's
    introduced: tuple[str, ...] = ()  # the commits that the row says brought the fault
    introduced_prs: tuple[int, ...] = ()
    place: str = ""  # such as "cves.csv, line 4"
    problem: str = ""  # why the row cannot be used, and what to do


def read_bugs(data: bytes, name: str, encoding: str | None = None) -> list[Bug]:
    bugs = list(map(_bug, _rows(data, name, encoding)))
    if not bugs:
        raise RbtuiError(f"{name} lists no bugs with a key, a commit or a PR.", _HOW)
    return bugs


def _rows(data: bytes, name: str, encoding: str | None) -> Iterator[Node]:
    if (sheets := read_sheets(data, name)) is not None:
        return _table_rows([sheet for sheet in sheets if not sheet.hidden], name)
    text = decode_text(data, name, encoding=encoding)
    if not text.strip():
        raise RbtuiError(f"{name} is empty.", _HOW)
    if re.match(r"\s*(?:\{|\[\s*[{\[\]])", text):
        return _json_rows(text, name)
    return _table_rows([text], name)


def _table_rows(sources: Sequence[str | Sheet], name: str) -> Iterator[Node]:
    found = [(one, header) for one in sources if (header := find_header(one, _COLUMNS))]
    if not found:
        raise RbtuiError(f"{name} has no header row that names issue key.", _HOW)
    # One known word on another sheet is a label on a cover or in a summary.
    least = min(2, max(len(header.fields) for _, header in found))
    for source, header in found:
        if len(header.fields) < least:
            continue
        table = read_table(source, name, header, _COLUMNS)
        keys = [header_key(cell) for cell in table.headers]
        # Jira gives each of an issue's labels or links a column of its own, under one header.
        places = {
            field: [at for at, key in enumerate(keys) if key == keys[first]]
            for field, first in header.fields.items()
        }
        for row in table.rows:
            cells = {
                field: list(dict.fromkeys(filter(None, (row.value[at] for at in columns))))
                for field, columns in places.items()
            }
            for field in cells.keys() - _SEVERAL:
                if len(cells[field]) > 1:
                    twice = table.headers[places[field][0]]
                    raise row.error(f"two columns are headed {twice!r}", "Rename one of them.")
            yield Node({field: _flat(own) for field, own in cells.items()}, name, row.place)


def _json_rows(text: str, name: str) -> Iterator[Node]:
    for record in records_of(parse_json(text, name)):
        wrapped = (record[key] for key in _LISTS if isinstance(record[key].value, list))
        inner = next(wrapped, None)
        for bug in [record] if inner is None else inner.each():
            values = {**bug["fields"].mapping(), **bug.mapping()}  # Jira nests most of them
            values = {key: value for key, value in values.items() if value is not None}
            cells = list(values.values())
            fields = match_fields(list(values), _COLUMNS)
            yield Node({field: _flat(cells[at]) for field, at in fields.items()}, name, bug.place)


def _flat(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_flat, value))
    if isinstance(value, dict):
        return _flat(next((value[key] for key in _NAMES if key in value), ""))
    return "" if value is None else str(value)


def _grade(word: str) -> str | None:
    """Also from `2 - High`, and from labels such as `severity::high`."""
    named = (severity_of(part) for part in re.split(r"[\s:/-]+", word))
    return severity_of(word) or next(filter(None, named), None) or _GRADES.get(fold(word))


def _ungrouped(cell: Node) -> str:
    """A number as a spreadsheet shows it, `1,016`, is one number and not a list of two."""
    word = cell.word()
    if _EXPONENT.fullmatch(word.lower()):
        raise cell.error(f"{word!r} is no whole number", "Format the column as text.")
    return re.sub(r"\D", "", word) if _GROUPED.fullmatch(word) else word


def _bug(row: Node) -> Bug:
    commits, labels, kind = row["commits"].word().lower(), row["labels"].word(), row["type"].word()
    introduced, problem = row["introduced"].word().lower(), ""
    if _EXPONENT.fullmatch(commits):
        problem = f"A spreadsheet turned the commit into {commits}. Format the column as text."
    elif not any(fold(row[field].word()) for field in ("id", "aliases", "commits", "prs")):
        problem = "The row names no fix. Add its commit, its PR or an id that commits name."
    prs = " ".join([_ungrouped(row["prs"]), *_PR_AMONG_COMMITS.findall(commits)])
    graded = (_grade(label.strip()) for label in labels.split(",") if not _BUG.fullmatch(label))
    described = kind if _BUG.search(kind) or _NO_BUG.search(kind) else labels
    return Bug(
        _ungrouped(row["id"]).removeprefix("#").removesuffix(".0"),
        " ".join((row["title"].word() or row["description"].word()).split()),
        _grade(row["severity"].word()) or next(filter(None, graded), None),
        tuple(_SHA.findall(commits)),
        tuple(map(int, _PR_NUMBER.findall(prs))),
        (bool(_BUG.search(described)) or not _NO_BUG.search(described))
        and not rejects(row["resolution"].word()),
        row["description"].word(),
        tuple(cwes_in(row["cwes"].word())),
        tuple(re.findall(r"[\w-]+", row["aliases"].word())),
        tuple(_SHA.findall(introduced)),
        tuple(map(int, _PR_NUMBER.findall(" ".join(_PR_AMONG_COMMITS.findall(introduced))))),
        f"{row.name}, {row.place}" if row.place else row.name,
        problem,
    )
