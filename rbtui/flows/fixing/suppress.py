"""Working out the comments that make tools pass over some findings."""

import re
from collections.abc import Sequence
from pathlib import Path

from rbtui.core.fixing.refusal import EditRefused
from rbtui.core.fixing.source_file import SourceFile, TextEdit, edited
from rbtui.core.fixing.suppressions import (
    Directive,
    checked_reason,
    directive_for,
    no_place,
    with_directive,
    without_directives,
)
from rbtui.core.records import Finding
from rbtui.flows.edit_journal import FileChange
from rbtui.flows.fixing.checkout import EditableFiles
from rbtui.flows.fixing.plan import EditPlan
from rbtui.flows.prs.code import PrCode
from rbtui.syntax.comments import CommentSlots

_NO_PLACE = "a comment there would be part of a string, or change the code"
# ShellCheck takes a directive only before a whole command.
_GOES_ON = ("\\", "|", "&&")
_INSIDE_A_COMMAND = re.compile(r"\s*(?:(?:elif|else|then|do|done|fi|esac)\b|[})]|[^(\s]+\))")


def plan_suppressions(
    code: PrCode, root: Path, findings: Sequence[Finding], reason: str
) -> EditPlan:
    """One line gets one comment, for all the tools and rules that flag it."""
    reason = checked_reason(reason)
    paths = {finding.file for finding in findings if finding.file}
    files = EditableFiles(code, root, paths, without_directives)
    plan, commented = EditPlan(), dict[str, _CommentedFile]()
    for finding in findings:
        try:
            directive = directive_for(finding)
            if (line := files.flagged_line(finding)) is None or not finding.file:
                raise no_place(finding.file or "this finding", "the finding is on no line")
            if finding.file not in commented:
                commented[finding.file] = _CommentedFile(files.now(finding.file), reason)
            commented[finding.file].add(line, directive, finding)
        except EditRefused as refusal:
            plan.refusals.append(refusal)
        else:
            plan.settled.append(finding)
            plan.descriptions[directive.form.format(finding.rule).strip()] += 1
    changes = (commented[path].change() for path in sorted(commented))
    plan.changes = [change for change in changes if change.before != change.after]
    return plan


class _CommentedFile:
    def __init__(self, file: SourceFile, reason: str) -> None:
        file.encoded(reason)  # refuses letters that it cannot hold
        self._file, self._reason = file, reason
        self._slots = CommentSlots(file.path, file.lines)
        # By a line, and whether a new one goes above it: the code, and the comment after it.
        self._written: dict[tuple[int, bool], tuple[str, str]] = {}

    def add(self, line: int, directive: Directive, finding: Finding) -> None:
        slots, place = self._slots, finding.place
        if not slots.sign or slots.language not in (directive.languages or [slots.language]):
            raise no_place(place, "rbtui writes this tool's comments in no file of this kind")
        if line == 0 and self._file.starts[0] and "ruff" in directive.tools:
            raise no_place(place, "after a byte order mark, ruff may not heed it on the first line")
        gap = "  " if slots.language == "python" else " "
        if directive.place == "above":
            line, inserted, code, comment = self._above(line, directive, place)
        else:
            line, code, comment = self._at_end(line, directive, place, gap)
            inserted = False
        code, before = self._written.get((line, inserted), (code, comment))
        rule = finding.rule or ""
        comment = with_directive(before, slots.sign, gap, directive, rule, self._reason, place)
        if comment != before:
            if not slots.is_harmless(line, code, comment, inserted=inserted):
                raise no_place(place, _NO_PLACE)
            self._written[line, inserted] = code, comment

    def _at_end(
        self, line: int, directive: Directive, place: str, gap: str
    ) -> tuple[int, str, str]:
        slot = self._slots.at_end(line)
        if slot is None or not slot.past <= set(directive.reads_past):
            raise no_place(place, _NO_PLACE)
        text = self._file.lines[slot.line]
        code, comment = text[: slot.column], text[slot.column :].rstrip()
        if slot.line == 0 and text.startswith("#!"):
            raise no_place(place, "it would become part of the `#!` line")
        if directive.needs_code and not code.strip():
            raise no_place(place, "on a line without code it would silence the lines below too")
        if code.strip() and not comment:
            code = code.rstrip() + gap
        return slot.line, code, comment

    def _above(self, line: int, directive: Directive, place: str) -> tuple[int, bool, str, str]:
        lines = self._file.lines
        if self._slots.language == "bash":
            while line and lines[line - 1].rstrip().endswith(_GOES_ON):
                line -= 1
            if _INSIDE_A_COMMAND.match(lines[line]):
                raise no_place(place, "ShellCheck takes one only before a whole command")
            if all(earlier.lstrip()[:1] in ("", "#") for earlier in lines[:line]):
                raise no_place(place, "before the first command it would cover the whole file")
        if line == 0 and lines[0].startswith("#!"):
            raise no_place(place, "the `#!` line must stay first")
        above = lines[line - 1] if line else ""
        if directive.pattern.match(above.lstrip()):
            return line - 1, False, _indent(above), above.strip()
        if without_directives(above.encode(errors="replace")) == b"" and above.strip():
            raise no_place(place, "it would come between another tool's comment and its line")
        return line, True, _indent(lines[line]), ""

    def change(self) -> FileChange:
        file, edits = self._file, []
        for (line, inserted), (code, comment) in sorted(self._written.items(), reverse=True):
            start, text = (
                file.starts[line],
                (code + comment).encode(file.encoding, "surrogateescape"),
            )
            if inserted:
                edits.append(TextEdit(start, start, text + file.line_break(line)))
            else:
                edits.append(TextEdit(start, file.end_of(line), text))
        return FileChange(file.path, file.data, edited(file.data, edits))


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
