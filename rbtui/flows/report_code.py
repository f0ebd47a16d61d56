"""The highlighted lines around each finding in a report."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rbtui.core.diffs import split_lines
from rbtui.core.errors import RbtuiError
from rbtui.core.patches import decode_code, is_binary
from rbtui.core.records import PullRequest
from rbtui.flows.code import mirror_path
from rbtui.flows.workspace import Workspace
from rbtui.formats.report_model import CodeLine, Topic
from rbtui.repos.mirror import Mirror
from rbtui.syntax.highlight import Span, highlight

MOST_LINES = 12
_CONTEXT_LINES, _LONGEST_LINE = 2, 240
# What opens or closes a string, a comment or a language that can span lines.
_DELIMITER = re.compile(r"""\"{3}|'{3}|`+|/\*|\*/|<!--|-->|<\?php|\?>|</?(?:script|style)\b""")


class Excerpt(NamedTuple):
    """Code that a topic should show."""

    topic: Topic
    file: str
    start: int
    end: int


def add_code(workspace: Workspace, pr: PullRequest, excerpts: list[Excerpt], quick: bool) -> None:
    """Mostly waits for git and the parser, and never touches the store: run it in a thread.

    `quick` parses little more than the lines on show, and may leave a few of their names plain.
    """
    by_file: dict[str, list[Excerpt]] = defaultdict(list)
    for excerpt in excerpts:
        by_file[excerpt.file].append(excerpt)
    mirror = Mirror(mirror_path(workspace, pr.nwo))
    if not (by_file and pr.head and mirror.path.is_dir()):
        return
    try:
        files = mirror.read_many(pr.head, by_file)
    except RbtuiError:
        return  # a damaged mirror costs its code, and not the report
    for path, content in files.items():
        if content and not is_binary(content):
            _fill(path, split_lines(decode_code(content)), by_file[path], quick)


def _fill(path: str, lines: list[str], excerpts: list[Excerpt], quick: bool) -> None:
    windows = [_window(excerpt, len(lines)) for excerpt in excerpts]
    shown = set().union(*windows)
    parsed = [
        number
        for number, line in enumerate(lines, 1)
        if not quick or number in shown or len(_DELIMITER.findall(line)) % 2
    ]
    spans = highlight(path, "".join(f"{lines[number - 1]}\n" for number in parsed))
    tokens = {
        n: _tokens(lines[n - 1], spans[index]) for index, n in enumerate(parsed) if n in shown
    }
    for (topic, _, start, end), window in zip(excerpts, windows, strict=True):
        topic.code = [CodeLine(n, tokens[n], start <= n <= end) for n in window]


def _window(excerpt: Excerpt, line_count: int) -> range:
    first = max(excerpt.start - _CONTEXT_LINES, 1)
    return range(first, min(excerpt.end + _CONTEXT_LINES, first + MOST_LINES - 1, line_count) + 1)


def _tokens(whole_line: str, spans: Sequence[Span]) -> list[tuple[str, str]]:
    line = whole_line.rstrip("\r")[:_LONGEST_LINE]
    tokens: list[tuple[str, str]] = []
    done = 0
    for start, end, kind in spans:
        if kind != "operator":  # it is drawn as plain text
            tokens += [(line[done:start], ""), (line[start:end], kind)]
            done = end
    tokens.append((line[done:] + "…" * (len(whole_line) > _LONGEST_LINE + 1), ""))
    return [token for token in tokens if token[0]]
