"""A plain list of fixes: a commit, a link or an id on each line, or the output of `git log`."""

import re
from collections.abc import Iterator
from textwrap import dedent

from rbtui.core.mining.fault_messages import ADVISORY_ID
from rbtui.formats.common.node import Node
from rbtui.formats.common.vocabulary import cwes_in
from rbtui.formats.mining.bug_rows import BugRow
from rbtui.formats.mining.references import (
    URL,
    advisory_ids,
    linked,
    named,
    with_hyphens,
)
from rbtui.formats.prose.markup import COLOUR

_COMMENT = re.compile(r"#(?!\d+\b)|//|```")
_MARGIN = re.compile(r"(?:[-*+•|/\\_\s]|\d{1,4}[.)]\s|\[[ x]\])*+")  # bullets, and git's graph
_WORD = re.compile(r"[\s,;:|\"'`<>–—-]*+(?:#\s)?([^\s,;|\"'`<>]+)")
_KEY = re.compile(r"[A-Z][A-Z0-9_]*-\d+")
_BEFORE_TITLE = re.compile(
    r"(?:[\s,;:|–—-]|[`'\">](?=[\s,;:]|\Z)|#\s|//\s)*+"
    r"(?:\((?:HEAD|tag: |origin/|upstream/|main\b|master\b)[^()]*\))?"
)
_LOG_ENTRY = re.compile(r"^commit ([0-9a-f]{7,64})\b.*\n(?=Merge: |Author: )", re.MULTILINE)
_NO_FIX = "The line names no commit, PR or id. Correct it, or start it with # to make it a comment."


def is_log(text: str) -> bool:
    return bool(_LOG_ENTRY.match(COLOUR.sub("", text[:2000]).lstrip()))


def log_rows(text: str, name: str) -> Iterator[BugRow]:
    above, *parts = _LOG_ENTRY.split(COLOUR.sub("", text))
    line = above.count("\n") + 1
    for sha, entry in zip(parts[::2], parts[1::2], strict=True):
        message = re.match(r"(?:(?: {4}.*)?\n)*", entry.partition("\n\n")[2] + "\n")
        title, _, body = dedent(message[0] if message else "").strip().partition("\n")
        cells = {"commits": sha, "title": title, "description": body, "aliases": _only_id(title)}
        yield BugRow(Node(None, name, f"line {line}"), cells)
        line += entry.count("\n") + 1


def list_rows(text: str, name: str, unit: str = "line") -> Iterator[BugRow]:
    for number, line in enumerate(COLOUR.sub("", text).split("\n"), 1):
        if any(map(str.isalnum, line)) and not _COMMENT.match(line.lstrip()):
            yield line_row(Node(line, name, f"{unit} {number}"))


def _only_id(title: str) -> str:
    ids = advisory_ids(title)
    return ids[0] if len(ids) == 1 else ""


def line_row(place: Node) -> BugRow:
    """Ids and fixes stand first, and the rest is the title, whose hashes are other commits."""
    line = place.text()
    at = margin.end() if (margin := _MARGIN.match(line)) else 0
    ids: list[str] = []
    fixes: list[str] = []
    key = ""
    while match := _WORD.match(line, at):
        if link := URL.match(line, match.start(1)):
            word, end = link[0], link.end()
        else:
            word, end = with_hyphens(match[1].rstrip(":")), match.end()
        # After a fix, `#12` and `defaced` begin its subject.
        found = named(f"and {word}" if fixes else word)
        if "/" in word and not URL.search(word):  # a branch's name may hold a hash
            break
        if found.commits or (found.prs and (link or not fixes or fixes[-1].startswith("#"))):
            fixes.append(word)
        elif advisory_ids(word) and (link or (not fixes and ADVISORY_ID.fullmatch(word))):
            ids.append(word)
        elif _KEY.fullmatch(word) and not (key or ids or fixes):
            key = word
        else:
            break
        at = end
    title = _BEFORE_TITLE.sub("", line[at:], count=1).strip()
    aliases = " ".join(ids) or _only_id(title)
    cells = {
        "id": key,
        "aliases": aliases,
        "title": "" if ADVISORY_ID.fullmatch(title) else title,
        "cwes": " ".join(cwes_in(title)),
        "commits": " ".join(fixes or named(title).commits),
        "links": "" if fixes else title,
    }
    names_one = key or aliases or cells["commits"] or linked(title)
    return BugRow(place, cells, "" if names_one else _NO_FIX)
