"""Putting the fault that a fix mends on the lines of a PR, as a golden finding."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from rbtui.core.golden import proposals
from rbtui.core.labels import Label
from rbtui.core.mining.fault_messages import ADVISORY_ID, fault_message
from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.fix_messages import fix_message
from rbtui.core.mining.suspects import Suspect, essence
from rbtui.core.prs.diffs import FileDiff, Hunk, split_lines
from rbtui.core.prs.line_map import LineMap, LineSpan
from rbtui.core.records import Finding
from rbtui.flows.mining.choice import day_of
from rbtui.flows.mining.culprits.corrections import Corrected, Hit
from rbtui.flows.mining.fixes import Fix
from rbtui.flows.prs.code import PrCode
from rbtui.repos.history import Origin

_SAME_PLACE, _LONGEST_PLACE = 4, 30  # lines
_LONGEST_DESCRIPTION = 10_000


class FaultPlace(NamedTuple):
    """The fault's likeliest edit and those near it. `elsewhere` names the other edits."""

    hit: Hit
    span: LineSpan
    elsewhere: list[str]


def hit_before(fix: Fix, corrected: Corrected, suspect: Suspect) -> Hit:
    """A suspect's lines as they stood just before the fix."""
    path = corrected.file.old_path or ""
    lines = [(Origin(fix.before, path, n), corrected.lines[n - 1]) for n in suspect.lines]
    return Hit(corrected, suspect, lines)


def locate(code: PrCode, hits: Iterable[Hit]) -> FaultPlace | None:
    """`hits` come likeliest first. None if the PR's diff shows none of them."""
    maps: dict[object, LineMap] = {}
    located = [(hit, span) for hit in hits if (span := _span_of(code, hit, maps))]
    if not located:
        return None
    (main, (path, start, end)), elsewhere = located[0], []
    for hit, span in sorted(located[1:], key=lambda pair: abs(pair[1].start - start)):
        first, last = min(start, span.start), max(end, span.end)
        near = span.start - _SAME_PLACE <= end and start <= span.end + _SAME_PLACE
        near |= _hunk_of(hit) == _hunk_of(main) or _in_one_function(hit, main)
        if span.path == path and near and last - first < _LONGEST_PLACE:
            start, end = first, last
        else:
            elsewhere.append(f"{span.path}:{span.start}")
    return FaultPlace(main, LineSpan(path, start, end), elsewhere)


def fix_finding(
    fix: Fix, diff: Sequence[FileDiff], located: FaultPlace, kind: str = "", **evidence: Any
) -> Finding:
    """`diff` is the fix's. Two faults that one commit fixes are told apart by their ids."""
    kind = kind or (proposals.REVERT if fix.revert else proposals.LATER_FIX)
    producer = "inferred_author_action" if kind == proposals.FOLLOW_UP else proposals.LATER_FIX
    finding = Finding(fix_message(fix.subject, fix.body), *located.span, producer)
    if bug := fix.bug:
        cwe = next(iter(bug.cwes), None)
        is_security = cwe or ADVISORY_ID.search(" ".join([bug.id, *bug.aliases]))
        finding = replace(
            finding,
            message=fault_message(bug.title, bug.description, cwe, finding.message),
            cwe=cwe,
            label=Label(severity=bug.severity, category="security" if is_security else None),
        )
        facts = {
            "id": bug.id,
            "title": bug.title,
            "severity": bug.severity,
            "cwes": list(bug.cwes),
            "aliases": list(bug.aliases),
            "description": bug.description[:_LONGEST_DESCRIPTION],
        }
        evidence["bug"] = {name: fact for name, fact in facts.items() if fact}
    return proposals.sourced(
        finding,
        kind,
        fix.commit.sha,
        commit=fix.commit.sha,
        pr_number=fix.number or None,
        author=fix.author,
        date=day_of(fix.commit.committed).isoformat(),
        also_at=located.elsewhere,
        diff=proposals.diff_text(_from_the_fault(diff, located.hit)),
        **evidence,
    )


def _in_one_function(*hits: Hit) -> bool:
    first, second = (hit.corrected.function_at(hit.suspect.lines[0]) for hit in hits)
    return first is not None and first == second


def _hunk_of(hit: Hit) -> Hunk:
    line = hit.suspect.lines[0]
    return min(
        hit.corrected.file.hunks,
        key=lambda hunk: max(hunk.old_start - line, line - hunk.old_start - hunk.old_count),
    )


def _from_the_fault(diff: Sequence[FileDiff], hit: Hit) -> list[FileDiff]:
    """The fix as it is best read: the hunk with the fault, the other code, and then its tests."""
    own, first = hit.corrected.file, _hunk_of(hit)
    hunks = sorted(own.hunks, key=lambda hunk: hunk is not first)
    others = (f for role in ("code", "test") for f in diff if role_of(f.path) == role)
    return [replace(own, hunks=tuple(hunks)), *(file for file in others if file.path != own.path)]


def _span_of(code: PrCode, hit: Hit, maps: dict[object, LineMap]) -> LineSpan | None:
    """The hit's lines at the PR's revision, if its diff shows most of them."""
    places: list[tuple[str, int]] = []
    for origin, text in hit.lines:
        if origin[:2] not in maps:
            maps[origin[:2]] = _line_map(code, origin)
        places += filter(None, [_line_at(code, maps[origin[:2]], origin, text)])
    if not places or 2 * len(places) < len(hit.lines):
        return None
    path = places[0][0]
    numbers = sorted(number for own, number in places if own == path)
    return LineSpan(path, numbers[0], max(n for n in numbers if n < numbers[0] + _LONGEST_PLACE))


def _line_map(code: PrCode, origin: Origin) -> LineMap:
    """Of its file alone, unless that was renamed: the rest of a branch may have moved far."""
    if origin.commit == code.pr.head:
        return LineMap(())
    changes = code.mirror.changes(origin.commit, code.pr.head, [origin.path])
    if any(file.new_path is None for file in changes):
        changes = code.mirror.changes(origin.commit, code.pr.head)
    return LineMap(changes)


def _line_at(code: PrCode, line_map: LineMap, origin: Origin, text: str) -> tuple[str, int] | None:
    """Followed by the diff, else found by its text. It must be a line that the PR changed."""
    span = line_map.span(origin.path, origin.line, origin.line)
    path = span.path if span else line_map.path(origin.path) or origin.path
    if role_of(path) != role_of(origin.path):  # git took a generated twin for the file's old name
        name = "/" + path.rpartition("/")[2]
        twins = (f.path for f in code.diff() if f.path.endswith(name) and role_of(f.path) == "code")
        path, span = next(twins, ""), None
    changed = code.changed_lines(path)
    if span:
        return (path, span.start) if span.start in changed else None
    lines = split_lines(code.new_text(path) or "")
    same = [n for n in changed if n <= len(lines) and essence(lines[n - 1]) == essence(text)]
    return (path, same[0]) if len(same) == 1 else None
