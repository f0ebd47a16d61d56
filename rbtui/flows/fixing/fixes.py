"""Working out what the suggested fixes of some findings do to the checkout."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

from rbtui.core.details import SuggestedFix, suggested_fixes
from rbtui.core.fixing.refusal import SCAN_AGAIN, EditRefused, lines_changed
from rbtui.core.fixing.source_file import LINE_BREAK, SourceFile, TextEdit, edited
from rbtui.core.prs.patches import decode_code
from rbtui.core.records import Finding
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.triaged import status_of
from rbtui.flows.edit_journal import FileChange
from rbtui.flows.fixing.checkout import EditableFiles
from rbtui.flows.fixing.plan import EditPlan
from rbtui.flows.prs.code import PrCode
from rbtui.syntax.comments import breaks_syntax

_Edits: TypeAlias = dict[str, list[TextEdit]]  # by path
_NO_FIX = EditRefused("without a fix", "The reviewer gave no fix that can be applied.")
_UNSAFE = EditRefused("that may be unsafe", "The fix may be unsafe.")
_TURNED_DOWN = EditRefused("marked false or won't fix", "The finding was turned down.")
_OVERLAPS = EditRefused("overlapping another fix", "The fix overlaps another.", SCAN_AGAIN)


def fix_choices(
    code: PrCode, root: Path, rows: Sequence[Sequence[Finding]], verdicts: CurrentVerdicts
) -> list[tuple[str, EditPlan]]:
    """Plans with their names: one finding's alternatives, or else safe fixes and then all.

    Among others, a finding that a person has turned down is left out.
    """
    wanted = [row for row in rows if status_of(row[0].id, verdicts) not in ("false", "wont_fix")]
    turned_down = sum(map(len, rows)) - sum(map(len, wanted or rows))
    rows = wanted or rows
    if len(rows) == 1:
        count = max(1, *(len(suggested_fixes(finding.details)) for finding in rows[0]))
        plans = {
            f"choice {number + 1} of {count}" if count > 1 else "": plan_fixes(
                code, root, rows, alternative=number
            )
            for number in range(count)
        }
    else:
        plans = {"": (safe := plan_fixes(code, root, rows, unsafe=False))}
        if _UNSAFE in safe.refusals:
            plans = {"only those without a warning": safe}
            plans["all of them" if safe.settled else ""] = plan_fixes(code, root, rows)
    for plan in plans.values():
        plan.refusals += [_TURNED_DOWN] * turned_down
    usable = [(name, plan) for name, plan in plans.items() if plan.settled]
    return usable or [("", [*plans.values()][-1].required())]


def plan_fixes(
    code: PrCode,
    root: Path,
    rows: Sequence[Sequence[Finding]],
    *,
    alternative: int = 0,
    unsafe: bool = True,
) -> EditPlan:
    """Each row holds the findings of one issue. Of fixes that overlap, the first is taken."""
    paths = {finding.file for row in rows for finding in row if finding.file}
    fixes = (fix for row in rows for one in row for fix in suggested_fixes(one.details))
    paths |= {edit.file for fix in fixes for edit in fix.replacements}
    files = EditableFiles(code, root, paths)
    # Two fixes can each be sound and still empty a block. Parsing after each is slow, so it is
    # done only for files that all of them together break.
    checked: set[str] = set()
    while True:
        plan = _FixPlanner(files, checked, alternative, unsafe).plan(rows)
        broken = {one.path for one in plan.changes if one.path not in checked and _breaks(one)}
        if not broken:
            return plan
        checked |= broken


def text_after_fix(finding: Finding, text: str) -> str | None:
    """Its own file as scanned, with its first fix. None if that is not all in this file."""
    fix = next(iter(suggested_fixes(finding.details)), None)
    if fix is None or any(edit.file != finding.file for edit in fix.replacements):
        return None
    file = SourceFile(finding.file or "", text.encode(errors="replace"))
    try:
        edits = _apart(map(file.edit_for, fix.replacements))
    except EditRefused:
        return None
    edits = [one._replace(text=LINE_BREAK.sub(file.line_break(0), one.text)) for one in edits]
    return edited(file.data, edits).decode(errors="replace")


def _breaks(change: FileChange) -> bool:
    before, after = (decode_code(data).removeprefix("\ufeff") for data in change[1:])
    return breaks_syntax(change.path, before, after)


def _apart(edits: Iterable[TextEdit]) -> list[TextEdit]:
    ordered = sorted(edits, key=lambda edit: edit[:2])
    if any(later.start < earlier.end for earlier, later in pairwise(ordered)):
        raise EditRefused("that overlap themselves", "The parts of the fix overlap each other.")
    return ordered


class _FixPlanner:
    def __init__(
        self, files: EditableFiles, checked: Collection[str], alternative: int, unsafe: bool
    ) -> None:
        self._files, self._checked = files, checked
        self._alternative, self._unsafe = alternative, unsafe
        self._taken: _Edits = defaultdict(list)
        self._plan = EditPlan()

    def plan(self, rows: Sequence[Sequence[Finding]]) -> EditPlan:
        plan = self._plan
        for row in rows:
            # One tool's fix mends the issue, and another's would mend it twice.
            tool = next((one.producer for one in row if suggested_fixes(one.details)), None)
            own = [one for one in row if tool in (None, one.producer)]
            refusals = [self._try(finding) for finding in own]
            others = [one for one in row if one not in own]
            if refusal := next(filter(None, refusals), None):
                plan.refusals += [refusal] * len(others)
            else:
                plan.settled += others
        changes = (self._change(path, []) for path in sorted(self._taken))
        plan.changes = [change for change in changes if change.before != change.after]
        return plan

    def _try(self, finding: Finding) -> EditRefused | None:
        plan, fixes = self._plan, suggested_fixes(finding.details)
        try:
            if not fixes:
                raise _NO_FIX
            fix = fixes[min(self._alternative, len(fixes) - 1)]
            if fix.caution and not self._unsafe:
                raise _UNSAFE
            self._take(self._edits(finding, fix))
        except EditRefused as refusal:
            plan.refusals.append(refusal.with_traceback(None))
            return refusal
        plan.settled.append(finding)
        plan.descriptions.update(filter(None, [fix.description]))
        plan.cautions.update(filter(None, [fix.caution]))
        return None

    def _edits(self, finding: Finding, fix: SuggestedFix) -> _Edits:
        """For the files as they are now. None at all if the fix is there already."""
        due, made = [], False
        for path in dict.fromkeys(one.file for one in fix.replacements):
            tracked = self._files.tracked(finding, path)
            own = (tracked.old.edit_for(one) for one in fix.replacements if one.file == path)
            for edit in _apart(own):
                if tracked.is_made(edit):
                    made = True
                elif moved := tracked.moved(edit):
                    due.append((path, moved))
                else:
                    raise lines_changed(f"{path}:{tracked.old.line_of(edit.start) + 1}")
        # ruff rewrites a line as it is to claim it, so such a part is no change.
        if all(self._files.now(path).data[one.start : one.end] == one.text for path, one in due):
            if made:
                return {}
            raise EditRefused(
                "whose fix changes nothing", "The fix changes nothing, or only line endings."
            )
        self._files.flagged_line(finding)
        edits: _Edits = defaultdict(list)
        for path, edit in due:
            edits[path].append(edit)
        return edits

    def _take(self, edits: _Edits) -> None:
        """An edit that two fixes share, such as a new import, is made once."""
        new = {
            path: [edit for edit in own if edit not in self._taken[path]]
            for path, own in edits.items()
        }
        for path, own in new.items():
            if any(edit.collides(other) for edit in own for other in self._taken[path]):
                raise _OVERLAPS
            if path in self._checked and _breaks(self._change(path, own)):
                raise EditRefused(
                    "that would break the syntax", f"With the fix, {path} would no longer parse."
                )
        for path, own in new.items():
            self._taken[path] += own

    def _change(self, path: str, more: list[TextEdit]) -> FileChange:
        now = self._files.now(path).data
        return FileChange(path, now, edited(now, [*self._taken[path], *more]))
