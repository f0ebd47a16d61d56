"""Triaged findings as the requests that post a GitHub review, or GitLab discussions.

A host refuses a comment on a line outside its diff, and GitHub then refuses the whole review. So
a finding gets a line only where that is certain, and otherwise goes into the summary.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.prs.diffs import DiffLine, FileDiff
from rbtui.core.records import Finding
from rbtui.core.text import counted, one_line
from rbtui.core.triage.severity_gate import UNRESOLVED, worst_first
from rbtui.core.triage.triaged import Triaged
from rbtui.formats.branch import kept_markdown as markdown
from rbtui.formats.branch.kept_model import HostDiff, KeptDocument, KeptText
from rbtui.formats.common.writing import json_text


class _Host(NamedTuple):
    """Its limits. Past those on a diff, it does not show a file's lines."""

    name: str
    comment_characters: int
    diff_files: int
    file_lines: int
    file_bytes: int


_GITHUB = _Host("GitHub", 65_536, 300, 20_000, 500_000)
_GITLAB = _Host("GitLab", 1_000_000, 1000, 50_000, 200_000)
_SHORT_MESSAGE, _MANY_COMMENTS = 120, 100


class _Anchor(NamedTuple):
    old_path: str
    path: str
    first: DiffLine
    last: DiffLine


class _PlacedReview(NamedTuple):
    diff: HostDiff | None
    body: str
    comments: list[tuple[_Anchor, str]]
    notices: list[str]


def write_github_review(document: KeptDocument) -> KeptText:
    def comment(anchor: _Anchor, body: str) -> dict[str, Any]:
        _, path, first, last = anchor
        start = {"start_line": first.new, "start_side": "RIGHT"} if first != last else {}
        return {"path": path, **start, "line": last.new, "side": "RIGHT", "body": body}

    diff, body, comments, notices = _place(document, _GITHUB)
    review = {
        **({"commit_id": diff.head} if diff else {}),
        "event": "COMMENT",
        "body": body,
        "comments": [comment(*one) for one in comments],
    }
    return KeptText(json_text(review), notices)


def write_gitlab_discussions(document: KeptDocument) -> KeptText:
    """One request for each thread. A thread lies on the last line, and its text names the range."""

    def position(diff: HostDiff, anchor: _Anchor) -> dict[str, Any]:
        return {
            "position_type": "text",
            "base_sha": diff.base,
            "start_sha": diff.target,
            "head_sha": diff.head,
            "old_path": anchor.old_path,
            "new_path": anchor.path,
            **({"old_line": anchor.last.old} if anchor.last.old else {}),  # an unchanged line
            "new_line": anchor.last.new,
        }

    diff, body, comments, notices = _place(document, _GITLAB)
    threads = [{"body": text, "position": position(diff, at)} for at, text in comments if diff]
    return KeptText(json_text([{"body": body}, *threads]), notices)


def _place(document: KeptDocument, host: _Host) -> _PlacedReview:
    diff = document.host_diff()
    files = {f.path: f for f in diff.files[: host.diff_files] if _shown(f, host)} if diff else {}
    texts: dict[_Anchor, list[str]] = defaultdict(list)
    rest, uncommitted = [], 0
    for entry in worst_first(document.chosen):
        finding = _at_head(entry.finding, diff) if diff else entry.finding
        uncommitted += finding is None
        file = files.get(finding.file or "") if finding and entry.status in UNRESOLVED else None
        if finding and file and (anchor := _anchor(finding, file)):
            fix, word = document.fix(entry.finding), markdown.STATUS_WORDS[entry.status]
            text = markdown.item(replace(entry, finding=finding), fix, word)
            if _size(text) <= host.comment_characters:
                texts[anchor].append(text)
                continue
        rest.append(entry)
    comments = [(at, body) for at, own in texts.items() for body in _joined(own, host)]
    comments.sort(key=lambda one: (one[0].path, one[0].last.new))

    opening = markdown.summary(document)
    if uncommitted:
        opening += f" For {counted(uncommitted, 'finding')} below, the code is not committed yet."
    body, shortened = _body(document, opening, rest, host)
    inline = len(document.chosen) - len(rest)
    notices = [f"On lines of the diff: {inline:,}. In the summary: {len(rest):,}{shortened}."]
    if diff:
        notices.append(f"It is for commit {diff.head[:8]}, which must be pushed first.")
    else:
        notices.append("There is no commit whose diff is known, so no finding has a line.")
    if diff and document.uncommitted:
        notices.append("The scan held uncommitted changes, so lines were moved to that commit.")
    if uncommitted:
        findings = counted(uncommitted, "finding")
        notices.append(f"It lacks the code of {findings}. Commit and scan again to place those.")
    if len(comments) > _MANY_COMMENTS:
        notices.append(f"{host.name} may limit the rate of so many comments ({len(comments):,}).")
    return _PlacedReview(diff, body, comments, notices)


def _shown(file: FileDiff, host: _Host) -> bool:
    lines = [line.text for hunk in file.hunks for line in hunk.lines]
    size = sum(len(line.encode(errors="replace")) + 2 for line in lines)
    named = "\\x" not in file.path  # which stands for a byte that JSON cannot hold
    small = len(lines) <= host.file_lines and size <= host.file_bytes
    return named and small and file.change != "retyped"


def _at_head(finding: Finding, diff: HostDiff) -> Finding | None:
    """None unless the commit holds each flagged line as it was scanned."""
    if not finding.file:
        return finding
    if not (start := finding.start_line):
        return finding if diff.from_scan.path(finding.file) else None
    end = finding.end_line or start
    span = diff.from_scan.unchanged(finding.file, start, end)
    return span and replace(finding, file=span.path, start_line=span.start, end_line=span.end)


def _anchor(finding: Finding, file: FileDiff) -> _Anchor | None:
    """The flagged lines within one hunk: the one in which the change wrote most of them."""
    start = finding.start_line or 0
    flagged = range(start, (finding.end_line or start) + 1)
    parts = [
        [line for line in hunk.lines if line.new and line.new in flagged]
        for hunk in file.hunks
        if hunk.new_start <= flagged[-1] and start < hunk.new_start + hunk.new_count
    ]
    lines = max(filter(None, parts), key=lambda own: sum(not x.old for x in own), default=None)
    return _Anchor(file.old_path or file.path, file.path, lines[0], lines[-1]) if lines else None


def _size(text: str) -> int:
    """No less than any host counts, whether in characters or in UTF-16."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _joined(items: Sequence[str], host: _Host) -> Iterator[str]:
    """The findings on the same lines share a comment, as far as it holds them."""
    body = items[0]
    for text in items[1:]:
        if _size(longer := f"{body}\n\n{text}") > host.comment_characters:
            yield body
            longer = text
        body = longer
    yield body


def _body(
    document: KeptDocument, opening: str, entries: list[Triaged], host: _Host
) -> tuple[str, str]:
    """The fullest wording that fits, and what the user should know of it."""

    whole = partial(markdown.items, document)

    def cut(limit: int, own: list[Triaged]) -> list[str]:
        texts = zip(own, whole(own), strict=True)
        return [text if len(text) <= limit else _one_line(entry) for entry, text in texts]

    wordings: list[tuple[Callable[[list[Triaged]], list[str]], str]] = [
        (whole, ""),
        (partial(cut, host.comment_characters // 16), ", the longest shortened to fit"),
        (partial(cut, 0), ", each shortened to fit"),
        (_by_rule, ", listed by rule to fit"),
    ]
    for blocks_of, shortened in wordings:
        intro = ["These have no comment on a line:"] if entries else []
        body = "\n\n".join([opening, *intro, *markdown.sections(entries, "###", blocks_of)])
        if _size(body) <= host.comment_characters:
            return body, shortened
    raise RbtuiError(
        f"{len(entries):,} findings have no line in the diff, and {host.name} takes only "
        f"{host.comment_characters:,} characters for them.",
        "Commit and scan again, or export fewer with --only confirmed or --agent.",
    )


def _one_line(entry: Triaged) -> str:
    message = one_line(entry.finding.message, _SHORT_MESSAGE)
    return f"- {markdown.headline(entry)} {markdown.prose(message)}"


def _by_rule(entries: list[Triaged]) -> list[str]:
    """A rule's first message stands for its others. Findings without a rule keep their own."""
    groups: dict[object, list[Triaged]] = defaultdict(list)
    for entry in entries:
        groups[entry.tool, entry.finding.rule or entry.finding.message].append(entry)
    blocks = []
    for first, *others in groups.values():
        lines: dict[str, list[str]] = defaultdict(list)
        for finding in (entry.finding for entry in others):
            lines[finding.file or "the whole change"].append(str(finding.start_line or "all"))
        places = (f"`{path}:{','.join(own)}`" for path, own in lines.items())
        also = f" Also at {markdown.prose(', '.join(places))}." if others else ""
        blocks.append(_one_line(first) + also)
    return blocks
