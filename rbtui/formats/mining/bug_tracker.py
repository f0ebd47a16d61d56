"""A list of bugs or vulnerabilities: what each was, how bad, and which commits fixed it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from rbtui.core import limits
from rbtui.core.errors import RbtuiError
from rbtui.core.mining.fault_messages import ADVISORY_ID
from rbtui.formats.common.vocabulary import cwes_in, cwes_in_column, truth_of
from rbtui.formats.mining.bug_files import HOW, read_rows
from rbtui.formats.mining.bug_rows import FIX_FIELDS, BugRow
from rbtui.formats.mining.grades import grade_of, is_score
from rbtui.formats.mining.references import (
    URL,
    References,
    advisory_ids,
    joined,
    linked,
    named,
    unique,
    with_hyphens,
)
from rbtui.formats.tables.marks import rejects

_EXPONENT = re.compile(r"\d(?:[.,]\d+e\+?|e\+)\d+", re.IGNORECASE)
_GROUPED = re.compile(r"\d{1,2}[.,'\s]\d{3}")
_NUMBER = re.compile(r"(?<![^\s,;])(\d{1,9})(?:\.0)?(?![^\s,;])")
_OTHER_ID = re.compile(r"(?<![\w-])[A-Z][A-Z0-9]*+-(?=[\w:-]*\d)[\w:-]++")
_VERSION = re.compile(r"[^\d\s]{0,20}\d+(?:[._]\d+|\.x)+[\w.+-]*|v\d+|\d{8}|\d{4}-\d\d-\d\d")
_BUG = re.compile(r"bug|defect|regression|incident|vulnerab|security|crash|fault|error", re.I)
_NO_BUG = re.compile(
    r"feature|enhancement|(?<!hi)story|task|epic|improvement|chore|question|documentation", re.I
)
_PARAGRAPH = re.compile(r"^(?!#+ )\S.*(?:\n(?!#+ ).*\S.*)*", re.MULTILINE)
_NO_FIX = "The row names no fix. Add its commit, its PR, or an id that a commit's message names."


class Bug(NamedTuple):
    id: str  # empty if the row has none
    title: str  # without one, the first paragraph of the description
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
    """Every row, in order. A bad one has a `problem`; only an unreadable file raises."""
    rows = read_rows(data, name, encoding)
    if not any(any(row.cells.values()) for row in rows):
        raise RbtuiError(f"{name} lists no bugs.", HOW)
    scored = any(is_score(row.cells.get("severity", "")) for row in rows)
    return [_bug(row, scored) for row in rows]


def _bug(row: BugRow, scored: bool) -> Bug:
    cells = defaultdict(str, {f: text[: limits.MAX_MESSAGE_CHARS] for f, text in row.cells.items()})
    if ADVISORY_ID.fullmatch(with_hyphens(cells["title"])):  # under `Vulnerability`, say
        cells["aliases"] += f"\n{cells.pop('title')}"
    ids = _ids(cells)
    fixes = _fixes(cells, has_own_column="commits" in row.cells)
    introduced = joined([named(cells["introduced"]), _prs(cells["introduced_prs"])])
    cwes = unique(
        [
            *cwes_in_column(cells["cwes"].replace("\n", ",")),
            *cwes_in(cells["labels"], cells["type"]),
        ]
    )
    paragraph = _PARAGRAPH.search(cells["description"])
    title = cells["title"] or (paragraph[0] if paragraph else "")
    is_vulnerability = bool(cwes or advisory_ids(" ".join(ids)))
    return Bug(
        id=ids[0] if ids else "",
        title=" ".join(title.split()),
        severity=_severity(cells, scored),
        commits=fixes.commits,
        prs=fixes.prs,
        is_bug=(is_vulnerability or _is_bug(cells)) and not rejects(cells["resolution"]),
        description=cells["description"].strip(),
        cwes=cwes,
        aliases=ids[1:],
        introduced=introduced.commits,
        introduced_prs=introduced.prs,
        place=", ".join(filter(None, (row.place.name, row.place.place))),
        problem=row.problem or _problem(cells, fixes) or ("" if ids or fixes else _NO_FIX),
    )


def _ungrouped(word: str) -> str:
    """A number as a spreadsheet shows it, `1,016`, is one number and not a list of two."""
    return re.sub(r"\D", "", word) if _GROUPED.fullmatch(word) else word


def _ids(cells: Mapping[str, str]) -> tuple[str, ...]:
    """The row's own id first. A cell may hold several advisories, or a link to one."""
    own, known = cells["id"], advisory_ids(cells["id"])
    only_known = URL.match(own) or not ADVISORY_ID.sub("", with_hyphens(own)).strip(" \n,;/()")
    own = "" if known and only_known else _ungrouped(own).removeprefix("#").removesuffix(".0")
    aliases = ADVISORY_ID.sub(" ", with_hyphens(URL.sub(" ", cells["aliases"])))
    others = [word for word in _OTHER_ID.findall(aliases) if not word.endswith("-")]
    listed = advisory_ids(f"{cells['aliases']} {cells['labels']}")
    return unique(filter(None, (" ".join(own.split()), *known, *listed, *others)))


def _prs(cell: str) -> References:
    """In a column of PRs, a bare number is one."""
    lines = "\n".join(map(_ungrouped, cell.split("\n")))
    return named(_NUMBER.sub(r"#\1", lines))


def _fixes(cells: Mapping[str, str], has_own_column: bool) -> References:
    said = joined([named(cells["commits"]), named(cells["remedies"])])
    # A column called `Fix` may hold advice, and leave the hash to `Commit`.
    if not said.commits and (cells["commits"] or not has_own_column):
        said = joined([said, named(cells["any_commits"])])
    return joined([said, _prs(cells["prs"])]) or linked(cells["links"])


def _problem(cells: Mapping[str, str], fixes: References) -> str:
    for field in ("id", *FIX_FIELDS):
        if _EXPONENT.fullmatch(cells[field]):
            return f"A spreadsheet made the number {cells[field][:40]}. Format its column as text."
    for word in () if fixes else (cells["commits"], cells["any_commits"]):
        is_remark = len(word.split()) != 1 or truth_of(word) is not None
        if not (is_remark or named(word) or URL.match(word) or _VERSION.fullmatch(word[:80])):
            return (
                f"{word[:80]!r} is no commit. Write 7 or more characters of its hash, or #12 "
                "for a PR."
            )
    return ""


def _severity(cells: Mapping[str, str], scored: bool) -> str | None:
    labels = map(str.strip, re.split("[,\n]", cells["labels"]))
    return (
        grade_of(cells["severity"], scored)
        or grade_of(cells["cvss"], scored=True)
        or grade_of(cells["priority"])
        or next(filter(None, (grade_of(one) for one in labels if not _BUG.fullmatch(one))), None)
    )


def _is_bug(cells: Mapping[str, str]) -> bool:
    kind = cells["type"]
    described = kind if _BUG.search(kind) or _NO_BUG.search(kind) else cells["labels"]
    return bool(_BUG.search(described)) or not _NO_BUG.search(described)
