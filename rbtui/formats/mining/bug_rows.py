"""The rows of a spreadsheet or a tracker's JSON, with each cell under the field that it fills."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from rbtui.formats.common.node import Node, fold
from rbtui.formats.common.sheets import Sheet
from rbtui.formats.common.table import Header, header_key, read_table
from rbtui.formats.common.vocabulary import is_undecided


def _words(text: str) -> list[str]:
    return text.split(", ")


def _pairs(kinds: str, things: str) -> list[str]:
    """Such as `fix commit`, and `commit (fix)`."""
    pairs = product(_words(kinds), _words(things))
    return [name for kind, thing in pairs for name in (f"{kind} {thing}", f"{thing} {kind}")]


_FIX = "fix, fixing, fixed, fixed in, fixed by, patch, patched, remediation, resolving, backport"
_CAUSE = (
    "introduced, introduced by, introduced in, introducing, inducing, bug introducing, "
    "bug inducing, culprit, caused by, offending, first bad"
)
_COMMIT = "commit, commits, commit id, commit sha, commit hash, commit url, commit link, sha, hash"
_LINK = "url, urls, link, links"
_PR = "pr, prs, pr number, pr url, pr link, pull request, pull requests, merge request, mr"
_CVSS = "cvss, cvss3, cvss v3, cvss 3.1, cvss v3.1, cvss4, cvss v4, cvss 4.0, cvss v4.0, cvss v2"
# Best first.
COLUMNS = {
    "id": _words(
        "issue key, key, ticket, ticket id, bug id, iid, number, id, issue id, vulnerability id, "
        "vuln id, incident id, finding id, identifier, issue, bug"
    ),
    "aliases": _words(
        "cve, cve id, cves, cve ids, cve number, ghsa, ghsa id, advisory id, advisory, "
        "advisory url, advisory link, aliases, alias, identifiers"
    ),
    "title": _words(
        "title, summary, subject, vulnerability name, vulnerability title, name, short desc, "
        "short description, vulnerability, incident, finding"
    ),
    "description": _words("description, details, vulnerability description, long description"),
    "severity": _words("severity, bug severity, base severity, cvss severity, risk, risk rating"),
    "cvss": [
        *_pairs(_CVSS, "score, base score"),
        *_words(f"{_CVSS}, base score"),
        *_pairs(_CVSS, "vector"),
        *_words("vector, vector string"),
    ],
    "priority": ["priority"],
    "cwes": _words("cwe, cwes, cwe id, cwe ids, weakness, weaknesses, weakness id"),
    "commits": [*_pairs(_FIX, f"{_COMMIT}, {_LINK}"), "fix"],
    # These as often hold a version, a person or a remark.
    "remedies": _words("fixes, fixed by, fixed in, patch, patches, backport, backports"),
    # Beside a column of fixes, this is the commit that was examined.
    "any_commits": _words(f"{_COMMIT}, revision"),
    "prs": [*_pairs(_FIX, _PR), *_words(f"{_PR}, closedByPullRequestsReferences")],
    "links": _words(f"references, reference, {_LINK}"),
    "introduced": [*_pairs(_CAUSE, f"{_COMMIT}, {_LINK}"), *_words(_CAUSE)],
    "introduced_prs": _pairs(_CAUSE, _PR),
    "type": _words("issue type, work item type, type, tracker, kind"),
    "labels": _words("labels, tags"),
    "resolution": _words("resolution, status"),
}
FIX_FIELDS = ("commits", "remedies", "any_commits", "prs", "introduced", "introduced_prs")
_SEVERAL = {*FIX_FIELDS, "aliases", "cvss", "cwes", "labels", "links"}
_RANKS = {
    fold(name): (rank, field)
    for field, names in COLUMNS.items()
    for rank, name in reversed(list(enumerate(names)))
}
_NAMES = ("name", "oid", "sha", "number", "value", "id", "url")


class BugRow(NamedTuple):
    place: Node
    cells: dict[str, str]  # by field; the values of several columns stand a line each
    problem: str = ""


def _fields(headers: Sequence[str]) -> dict[str, list[int]]:
    """Each field's columns, best first. `Commit (introduced)` is no `Commit`."""
    ranks = (_RANKS.get(fold(name[:80])) or _RANKS.get(header_key(name)) for name in headers)
    fields: dict[str, list[int]] = {}
    for (_, field), at in sorted((rank, at) for at, rank in enumerate(ranks) if rank):
        fields.setdefault(field, []).append(at)
    return fields


def _row(
    place: Node, headers: Sequence[str], fields: dict[str, list[int]], values: list[Any]
) -> BugRow:
    cells, problem = {}, ""
    for field, columns in fields.items():
        texts = ((headers[at], _flat(values[at])) for at in columns)
        filled = [(header, text) for header, text in texts if fold(text[:200])]
        if field not in ("title", "resolution"):
            filled = [(header, text) for header, text in filled if not is_undecided(text[:200])]
        # Jira gives each of an issue's labels or links a column of its own, under one header.
        kept = (text for header, text in filled if field in _SEVERAL or header == filled[0][0])
        own = list(dict.fromkeys(kept))
        if len(own) > 1 and field not in _SEVERAL:
            problem = f"Two columns are headed {filled[0][0][:40]!r}. Rename one of them."
        cells[field] = "\n".join(own if field in _SEVERAL else own[:1])
    return BugRow(place, cells, problem)


def table_rows(source: str | Sheet, name: str, header: Header) -> Iterator[BugRow]:
    table = read_table(source, name, header, COLUMNS, keep_long=True)
    fields, width = _fields(table.headers), len(table.headers)
    for node in table.rows:
        row = _row(node, table.headers, fields, node.value)
        if len(node.value) > width:  # its cells may stand under the wrong headers
            first = {field: row.cells[field] for field, at in fields.items() if at[0] == 0}
            row = BugRow(
                node,
                {field: text for field, text in first.items() if field not in FIX_FIELDS},
                f"The row has {len(node.value)} cells, and the header {width}. "
                f"Put quotes around a cell that holds {header.delimiter!r}.",
            )
        yield row


def record_row(record: Node) -> BugRow:
    values = {**record["fields"].mapping(), **record.mapping()}  # Jira nests most of them
    headers = [key for key, value in values.items() if value is not None]
    return _row(record, headers, _fields(headers), [values[key] for key in headers])


def _flat(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(filter(None, map(_flat, value)))
    if isinstance(value, dict) and value.get("type") == "doc":  # Jira's rich text
        return " ".join(_rich_text(value).split())
    if isinstance(value, dict):
        return _flat(next((value[key] for key in _NAMES if key in value), ""))
    return "" if value is None else str(value).strip()


def _rich_text(part: Any) -> str:
    if isinstance(part, list):
        return "".join(map(_rich_text, part))
    if not isinstance(part, dict):
        return ""
    return str(part.get("text") or _rich_text(part.get("content")) + " ")
