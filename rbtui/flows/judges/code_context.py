"""The code that a judge sees beside a finding."""

from collections.abc import Callable

from rbtui.core.prs.diffs import DiffLine, FileDiff, split_lines
from rbtui.core.records import Finding, PullRequest, normalise_path
from rbtui.flows.prs.code import PrCode, open_code
from rbtui.flows.workspace import Workspace
from rbtui.judge.base import CodeContext
from rbtui.judge.chat.prompts import FLAG
from rbtui.syntax.highlight import enclosing_function

_MARGIN = 6  # lines on each side of a finding that no function encloses


def code_context(workspace: Workspace, pr: PullRequest) -> Callable[[Finding], CodeContext]:
    """Gives nothing where the workspace lacks the code, or the finding names no file."""
    code = open_code(workspace, pr)
    return lambda finding: _around(code, finding) if code and finding.file else CodeContext()


def _around(code: PrCode, finding: Finding) -> CodeContext:
    path, line = normalise_path(finding.file or ""), finding.start_line
    file = next((file for file in code.diff() if file.path == path), None)
    text = code.new_text(path)
    if line is None or text is None:  # about the whole file, or a deleted one
        return CodeContext(_written(_diff_lines(file, range(0), whole=True), None))

    if function := enclosing_function(path, text, line):
        first, last = function.start_line, function.end_line
    else:
        first, last = line - _MARGIN, line + _MARGIN
    lines = split_lines(text)
    span = range(max(first, 1), min(max(last, finding.end_line or line), len(lines)) + 1)
    changes = _diff_lines(file, span)
    hunk = _written(changes, line)
    if {one.new for one in changes}.issuperset(span):  # the hunk shows the whole function
        return CodeContext(hunk)
    return CodeContext(hunk, "\n".join(lines[n - 1] + FLAG * (n == line) for n in span))


def _diff_lines(file: FileDiff | None, span: range, whole: bool = False) -> list[DiffLine]:
    """A removed line lies where the next line that remains does."""
    kept = []
    for hunk in file.hunks if file else ():
        position = hunk.new_start
        for line in hunk.lines:
            if whole or position in span or (line.new is None and position == span.stop):
                kept.append(line)
            position += line.new is not None
    return kept


def _written(lines: list[DiffLine], flagged: int | None) -> str:
    return "\n".join(
        line.kind + line.text + FLAG * (flagged is not None and line.new == flagged)
        for line in lines
    )
