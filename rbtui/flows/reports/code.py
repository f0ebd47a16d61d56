"""The highlighted lines around each finding in a report."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rbtui.core.records import PullRequest
from rbtui.core.secrets.masking import Mask
from rbtui.flows.masking import read_lines
from rbtui.formats.reports.model import CodeLine, PrDetail, Token, Topic
from rbtui.formats.reports.pr_detail import render_detail
from rbtui.repos.mirror import Mirror
from rbtui.syntax.highlight import highlight
from rbtui.syntax.tokens import Highlights

MOST_LINES = 12
_CONTEXT_LINES, _LONGEST_LINE = 2, 240
# What opens or closes a string, a comment or a language that can span lines.
_DELIMITER = re.compile(r"""\n|\"\"\"|'''|``*|/\*|\*/|<!--|-->|<\?php|\?>|</?(?:script|style)\b""")


class Excerpt(NamedTuple):
    """Code that a topic should show."""

    topic: Topic
    file: str
    start: int
    end: int


def written_with_code(
    detail: PrDetail,
    mirror_path: Path,
    pr: PullRequest,
    excerpts: list[Excerpt],
    quick: bool,
    mask: Mask,
) -> str:
    """A PR's part of the page. It needs no workspace, so any process may write it."""
    add_code(Mirror(mirror_path), pr, excerpts, quick, mask)
    return render_detail(detail)


def add_code(
    mirror: Mirror, pr: PullRequest, excerpts: list[Excerpt], quick: bool, mask: Mask
) -> None:
    """`quick` parses little more than the lines on show, and may leave a few names plain."""
    by_file: dict[str, list[Excerpt]] = defaultdict(list)
    for excerpt in excerpts:
        by_file[excerpt.file].append(excerpt)
    for path, lines in read_lines(mirror, pr.head, by_file).items():
        windows = [_window(excerpt, len(lines)) for excerpt in by_file[path]]
        shown = set[int]().union(*windows)
        tokens = _highlighted(path, mask.code(lines, shown, pr.key), shown, quick)
        for (topic, _, start, end), window in zip(by_file[path], windows, strict=True):
            topic.code = [CodeLine(n, tokens[n], start <= n <= end) for n in window]


def _highlighted(
    path: str, lines: list[str], shown: set[int], quick: bool
) -> dict[int, Sequence[Token]]:
    parsed = sorted(shown | _delimiting(lines)) if quick else range(1, len(lines) + 1)
    colours = highlight(
        path, "".join([f"{lines[number - 1]}\n" for number in parsed]), outline=False
    )
    return {
        n: _tokens(lines[n - 1], colours, index) for index, n in enumerate(parsed) if n in shown
    }


def _delimiting(lines: list[str]) -> set[int]:
    """The numbers of the lines that open or close something."""
    # With the line breaks as one more delimiter, a single search tells them all.
    marks = "".join([mark[0] for mark in _DELIMITER.findall("\n".join(lines))]).split("\n")
    return {number for number, on_line in enumerate(marks, 1) if len(on_line) % 2}


def _window(excerpt: Excerpt, line_count: int) -> range:
    first = max(excerpt.start - _CONTEXT_LINES, 1)
    return range(first, min(excerpt.end + _CONTEXT_LINES, first + MOST_LINES - 1, line_count) + 1)


def _tokens(whole_line: str, colours: Highlights, index: int) -> Sequence[Token]:
    tokens = colours.pieces(index, whole_line.rstrip("\r")[:_LONGEST_LINE])
    return [*tokens, ("…", None)] if len(whole_line) > _LONGEST_LINE + 1 else tokens
