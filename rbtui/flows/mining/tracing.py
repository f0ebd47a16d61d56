"""Tracing fixes by blame to the PRs that wrote the faulty lines."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from rbtui.core.golden import proposals
from rbtui.core.labels import Label
from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.fix_messages import fix_message, reformats
from rbtui.core.mining.merges import History, Merged
from rbtui.core.mining.suspects import Suspect, essence, names_in, telling, uses_later_member
from rbtui.core.progress import Flow, Progress
from rbtui.core.prs.diffs import FileDiff, Hunk, split_lines
from rbtui.core.prs.line_map import LineMap, LineSpan
from rbtui.core.records import Finding, PullRequest
from rbtui.flows.mining.choice import day_of
from rbtui.flows.mining.culprits.blame import Blamer
from rbtui.flows.mining.culprits.corrections import Corrected, Hit, code_files, corrections
from rbtui.flows.mining.fixes import Fix
from rbtui.flows.prs.code import PrCode
from rbtui.flows.prs.placement.findings import NOT_IN_REVISION
from rbtui.repos import history as git
from rbtui.repos.history import Origin
from rbtui.repos.mirror import Mirror

_DISTINCTIVE = 16  # characters; a shorter line is a lead only in a file of the same name
_LATE = "fixed long after (--include-late-fixes keeps them)"
_LATE_SECONDS, _LATE_COMMITS = 183 * 86400, 100
_MOST_NAMES = 40
_SAME_PLACE, _LONGEST_PLACE = 4, 30  # lines


@dataclass(slots=True)
class Target:
    """A chosen PR at its evaluated revision, and what was gathered for it."""

    merged: Merged
    pr: PullRequest
    last: str  # its final revision
    found: list[Finding] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)

    def code(self, mirror: Mirror) -> PrCode:
        return PrCode(mirror, self.pr, mirror.fork_point(self.pr.base, self.pr.head))


def trace_fixes(
    mirror: Mirror, history: History, targets: Sequence[Target], fixes: Iterable[Fix], late: bool
) -> Flow[None]:
    """Give each target the later fixes of its code. `late` keeps those that came long after."""
    tracer = _Tracer(mirror, history, targets, late)
    yield from tracer.index()
    first = min(history.order[target.merged.landed.sha] for target in targets)
    later = [fix for fix in fixes if history.order[fix.commit.sha] > first]
    focused: list[Fix] = []
    while later:
        parts: list[Fix] = []
        sizes = git.counts_of(mirror, [fix.span for fix in later])
        for done, (fix, files) in enumerate(zip(later, sizes, strict=True)):
            yield Progress("Looking for fixes", done, len(later))
            if fix.is_focused(files):
                focused.append(fix)
            else:
                parts += fix.parts
        later = parts
    diffs = git.diffs_of(mirror, [fix.span for fix in focused])
    for done, (fix, diff) in enumerate(zip(focused, diffs, strict=True)):
        yield Progress("Tracing fixes", done, len(focused))
        tracer.trace(fix, diff)


def _clue(path: str, line: str) -> int:
    text = essence(line)
    return hash(text if len(text) >= _DISTINCTIVE else (path.rpartition("/")[2], text))


class _Tracer:
    """Blame is slow, so it is asked only about fixes that touch a line which a target wrote."""

    def __init__(
        self, mirror: Mirror, history: History, targets: Sequence[Target], late: bool
    ) -> None:
        self._mirror, self._history, self._late = mirror, history, late
        self._targets = sorted(targets, key=lambda one: history.order[one.merged.landed.sha])
        self._owners = {
            commit.sha: index
            for index, target in enumerate(self._targets)
            for commit in target.merged.commits
            if not reformats(commit.subject)
        }
        self._writers: dict[int, list[int]] = defaultdict(list)  # by clue, oldest first
        self._blamer = Blamer(mirror, history)

    def index(self) -> Flow[None]:
        for index, target in enumerate(self._targets):
            yield Progress("Reading the PRs", index, len(self._targets))
            [diff] = git.diffs_of(self._mirror, [(target.merged.before, target.merged.landed.sha)])
            for clue in {
                _clue(file.path, line.text)
                for file in diff
                if role_of(file.path) == "code"
                for hunk in file.hunks
                for line in hunk.lines
                if line.kind == "+"
            }:
                self._writers[clue].append(index)

    def _earliest_writer(self, fix: Fix, lines: Iterable[tuple[str, str]]) -> Merged | None:
        writers = (self._writers.get(_clue(*line), ()) for line in lines if telling(line[1]))
        index = min((found[0] for found in writers if found), default=None)
        merged, order = None if index is None else self._targets[index].merged, self._history.order
        return merged if merged and order[merged.landed.sha] < order[fix.commit.sha] else None

    def trace(self, fix: Fix, diff: Sequence[FileDiff]) -> None:
        nearby = (
            (file.old_path or "", line.text)
            for file in code_files(diff)
            for hunk in file.hunks
            for line in hunk.lines
            if line.old
        )
        if not self._earliest_writer(fix, nearby):
            return
        corrected = corrections(self._mirror, fix, diff)
        hits: dict[int, list[Hit]] = defaultdict(list)
        for one in corrected:
            origins = self._blame(fix, one)
            for suspect in one.suspects:
                for index, hit in self._hits(one, suspect, origins).items():
                    hits[index].append(hit)
        # A fix also adjusts code around the fault. The PR that wrote most of it is to blame.
        whole = sum(suspect.weight for one in corrected for suspect in one.suspects)
        order = self._history.order
        for index, own in hits.items():
            target = self._targets[index]
            landed_before = order[target.merged.landed.sha] < order[fix.commit.sha]
            if not landed_before or 2 * sum(hit.weight for hit in own) < whole:
                continue
            if self._is_late(fix, target.merged) and not (self._late or fix.bug):
                target.left_out[_LATE] += 1
            else:
                propose_fix(target, target.code(self._mirror), fix, diff, own)

    def _is_late(self, fix: Fix, merged: Merged) -> bool:
        """Much later, a fix is as likely to meet a new need as to cure an old fault."""
        order, landed = self._history.order, merged.landed
        return (
            fix.commit.committed - landed.committed > _LATE_SECONDS
            and order[fix.commit.sha] - order[landed.sha] > _LATE_COMMITS
        )

    def _blame(self, fix: Fix, corrected: Corrected) -> dict[int, Origin]:
        path, lines = corrected.file.old_path or "", corrected.lines
        numbers = [number for suspect in corrected.suspects for number in suspect.lines]
        writer = self._earliest_writer(fix, ((path, lines[number - 1]) for number in numbers))
        if writer is None:
            return {}
        asked = (Origin(fix.before, path, number) for number in numbers)
        return {at.line: was for at, was in self._blamer.origins(asked, writer.before).items()}

    def _hits(
        self, corrected: Corrected, suspect: Suspect, origins: Mapping[int, Origin]
    ) -> dict[int, Hit]:
        numbers = defaultdict(list)
        for number in suspect.lines:
            if number in origins and origins[number].commit in self._owners:
                numbers[self._owners[origins[number].commit]].append(number)
        return {
            index: Hit(corrected, suspect, [(origins[n], corrected.lines[n - 1]) for n in own])
            for index, own in numbers.items()
            # Added code blames a PR that wrote both of its neighbours, or the one that it is about.
            if not suspect.inserted or tuple(own) in (suspect.lines, suspect.related)
        }


def propose_fix(
    target: Target,
    code: PrCode,
    fix: Fix,
    diff: Sequence[FileDiff],
    hits: Sequence[Hit],
    kind: str = "",
) -> None:
    """One candidate, at the fix's weightiest edit and those next to it."""
    located = [(hit, span) for hit in hits if (span := _locate(code, hit))]
    located.sort(key=lambda pair: -pair[0].weight)
    if not located or (not kind and _is_about_later_code(code, fix, *located[0])):
        target.left_out[NOT_IN_REVISION] += 1
        return
    (main, (path, start, end)), elsewhere = located[0], []
    for hit, span in sorted(located[1:], key=lambda pair: abs(pair[1].start - start)):
        first, last = min(start, span.start), max(end, span.end)
        near = span.start - _SAME_PLACE <= end and start <= span.end + _SAME_PLACE
        near |= _hunk_of(hit) is _hunk_of(main)
        if span.path == path and near and last - first < _LONGEST_PLACE:
            start, end = first, last
        else:
            elsewhere.append(f"{span.path}:{span.start}")
    kind = kind or (proposals.REVERT if fix.revert else proposals.LATER_FIX)
    message, bug = fix_message(fix.subject, fix.body), fix.bug
    if bug and bug.title and bug.title.casefold() not in message.casefold():
        message = f"{bug.title}\n\n{message}"
    producer = "inferred_author_action" if kind == proposals.FOLLOW_UP else proposals.LATER_FIX
    label = Label(severity=bug.severity if bug else None)
    target.found.append(
        proposals.sourced(
            Finding(message, path, start, end, producer, label=label),
            kind,
            fix.commit.sha,
            commit=fix.commit.sha,
            pr_number=fix.number or None,
            author=fix.author,
            date=day_of(fix.commit.committed).isoformat(),
            bug=bug and {"id": bug.id, "title": bug.title, "severity": bug.severity},
            also_at=elsewhere,
            diff=proposals.diff_text(_from_the_fault(diff, main)),
        )
    )


def _is_about_later_code(code: PrCode, fix: Fix, hit: Hit, span: LineSpan) -> bool:
    """A fix that adapts the PR's lines to something that came after it shows no fault of the PR."""
    at_revision, added = code.new_text(span.path) or "", hit.suspect.added
    if uses_later_member(added, "\n".join(hit.corrected.lines), at_revision):
        return True
    fresh = sorted(names_in(added) - names_in(split_lines(at_revision)))[:_MOST_NAMES]
    # Only compound names: a plain word is as likely the language's, or a library's.
    names = {name for name in fresh if "_" in name or not name[1:].islower()}
    names -= git.names_used(code.mirror, code.pr.head, names, span.path)
    return bool(git.names_used(code.mirror, fix.before, names, span.path))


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
    return [replace(own, hunks=tuple(hunks)), *(file for file in others if file is not own)]


def _locate(code: PrCode, hit: Hit) -> LineSpan | None:
    """The hit's lines at the evaluated revision, if its diff shows most of them."""
    commits = {origin.commit for origin, _ in hit.lines}
    paths = {origin.path for origin, _ in hit.lines}
    maps = {sha: _line_map(code, sha, paths) for sha in commits}
    places = [place for line in hit.lines if (place := _line_at(code, maps[line[0].commit], *line))]
    if not places or 2 * len(places) < len(hit.lines):
        return None
    path = places[0][0]
    numbers = sorted(number for own, number in places if own == path)
    return LineSpan(path, numbers[0], max(n for n in numbers if n < numbers[0] + _LONGEST_PLACE))


def _line_map(code: PrCode, commit: str, paths: set[str]) -> LineMap:
    """Of these files alone, unless one was renamed: the rest of a branch may have moved far."""
    changes = code.mirror.changes(commit, code.pr.head, paths)
    if any(file.new_path is None for file in changes):
        changes = code.mirror.changes(commit, code.pr.head)
    return LineMap(changes)


def _line_at(code: PrCode, line_map: LineMap, origin: Origin, text: str) -> tuple[str, int] | None:
    """Followed by the diff, else found by its text. It must be a line that the PR changed."""
    span = line_map.span(origin.path, origin.line, origin.line)
    path = span.path if span else line_map.path(origin.path) or origin.path
    if role_of(path) != "code":  # git took a generated twin for the file's old name
        name = "/" + path.rpartition("/")[2]
        twins = (f.path for f in code.diff() if f.path.endswith(name) and role_of(f.path) == "code")
        path, span = next(twins, ""), None
    changed = code.changed_lines(path)
    if span:
        return (path, span.start) if span.start in changed else None
    lines = split_lines(code.new_text(path) or "")
    same = [n for n in changed if n <= len(lines) and essence(lines[n - 1]) == essence(text)]
    return (path, same[0]) if len(same) == 1 else None
