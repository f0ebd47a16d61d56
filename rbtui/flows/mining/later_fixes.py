"""Mining's use of ordinary fixes: the PRs that they blame, and their findings on those PRs."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rbtui.core.mining import sampling
from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.merges import Merged
from rbtui.core.mining.suspects import essence, names_in, telling, uses_later_member
from rbtui.core.progress import Flow, Progress
from rbtui.core.prs.diffs import FileDiff, split_lines
from rbtui.core.records import Finding, PullRequest
from rbtui.flows.mining.choice import last_revision
from rbtui.flows.mining.clone import Clone
from rbtui.flows.mining.culprits.corrections import Hit, code_files, corrections
from rbtui.flows.mining.culprits.ranking import Culprit, Tracer
from rbtui.flows.mining.fixes import Fix
from rbtui.flows.mining.location import FaultPlace, fix_finding, locate
from rbtui.flows.prs.code import PrCode
from rbtui.flows.prs.placement.findings import NOT_IN_REVISION
from rbtui.repos import history as git
from rbtui.repos.mirror import Mirror

_DISTINCTIVE = 16  # characters; a shorter line is a lead only in a file of the same name
_LATE = "fixed long after (--include-late-fixes keeps them)"
_LATE_SECONDS, _LATE_COMMITS = 183 * 86400, 100
_MOST_NAMES = 40
_FEW_PRS = 1000  # whose diffs are quicker to read than the fixes that concern none of them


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


class _Blame(NamedTuple):
    fix: Fix
    culprit: Culprit
    pr: Merged


class LaterFixes:
    """`late` keeps the fixes that came long after their PR."""

    def __init__(self, clone: Clone, fixes: Iterable[Fix], late: bool) -> None:
        self._clone, self._fixes, self._late = clone, list(fixes), late
        self._tracer = Tracer(clone.reader, clone.history)
        self._blames: dict[Fix, _Blame | None] = {}

    def blamed(self, among: Collection[Merged], seed: int) -> Iterator[Merged | None]:
        """For each fix in a seeded order, the PR that would get its finding, or else None."""
        reader = self._clone.reader
        fixes = sorted(self._after(among), key=lambda f: sampling.draw(seed, f.commit.sha, "fix"))
        writers = _Writers(self._clone, among) if len(among) <= _FEW_PRS else None
        for fix, diff in self._focused(fixes):
            blame = self._blame(fix, diff) if not writers or writers.concern(fix, diff) else None
            if blame is None or blame.pr not in among or self._is_late(blame):
                yield None
                continue
            head = last_revision(reader, blame.pr)
            base = reader.merge_base(blame.pr.before, head) or blame.pr.before
            code = PrCode(reader, PullRequest("", "", "", 0, base, head), base)
            yield blame.pr if _fault_in(code, blame) else None

    def propose(self, targets: Sequence[Target]) -> Flow[None]:
        """Give each target every later fix of its code."""
        own = {target.merged.landed.sha: target for target in targets}
        prs = [target.merged for target in targets]
        fixes, writers = self._after(prs), _Writers(self._clone, prs)
        edits: set[object] = set()
        for done, (fix, diff) in enumerate(self._focused(fixes)):
            yield Progress("Tracing fixes", min(done, len(fixes)), len(fixes))
            known = fix in self._blames or writers.concern(fix, diff)
            blame = self._blame(fix, diff) if known else None
            if blame is None or (target := own.get(blame.pr.landed.sha)) is None:
                continue
            if self._is_late(blame):
                target.left_out[_LATE] += 1
            elif located := _fault_in(target.code(self._clone.reader), blame):
                edit = (blame.pr, located.span, tuple(map(essence, located.hit.suspect.added)))
                if edit not in edits:  # else it is a backport, whose branch was merged back
                    target.found.append(fix_finding(fix, diff, located))
                edits.add(edit)
            else:
                target.left_out[NOT_IN_REVISION] += 1

    def _after(self, prs: Iterable[Merged]) -> list[Fix]:
        order = self._clone.history.order
        first = min(order[pr.landed.sha] for pr in prs)
        return [fix for fix in self._fixes if order[fix.commit.sha] > first]

    def _focused(self, fixes: Sequence[Fix]) -> Iterator[tuple[Fix, list[FileDiff]]]:
        """Each fix, or the parts of a large one, with its diff. That of a mass change is empty."""
        reader = self._clone.reader
        for batch in (fixes[start : start + 40] for start in range(0, len(fixes), 40)):
            sizes = git.counts_of(reader, [fix.span for fix in batch])
            small = [fix for fix, files in zip(batch, sizes, strict=True) if fix.is_focused(files)]
            diffs = dict(zip(small, git.diffs_of(reader, [fix.span for fix in small]), strict=True))
            for fix in batch:
                if fix in diffs or not fix.parts:
                    yield fix, diffs.get(fix, [])
                else:
                    yield from self._focused(fix.parts)

    def _blame(self, fix: Fix, diff: Sequence[FileDiff]) -> _Blame | None:
        if fix not in self._blames:
            self._blames[fix] = self._trace(fix, diff)
        return self._blames[fix]

    def _trace(self, fix: Fix, diff: Sequence[FileDiff]) -> _Blame | None:
        clone, order = self._clone, self._clone.history.order
        report = f"{fix.bug.title}\n\n{fix.bug.description}" if fix.bug else ""
        culprit = next(iter(self._tracer.culprits([fix], report)), None) if diff else None
        pr = clone.pr_of.get(culprit.commit) if culprit else None
        if (
            not (culprit and culprit.is_strong and pr)
            or order[pr.landed.sha] >= order[fix.commit.sha]
        ):
            return None
        # Only its message says that it is a fix, so it must change what old code does.
        if _is_as_written(culprit.hits[0]) and corrections(clone.reader, fix, diff):
            return _Blame(fix, culprit, pr)
        return None

    def _is_late(self, blame: _Blame) -> bool:
        """Much later, a fix is as likely to meet a new need as to cure an old fault."""
        order, fix, landed = self._clone.history.order, blame.fix, blame.pr.landed
        return (
            not (self._late or fix.bug)
            and fix.commit.committed - landed.committed > _LATE_SECONDS
            and order[fix.commit.sha] - order[landed.sha] > _LATE_COMMITS
        )


def _is_as_written(hit: Hit) -> bool:
    """If the lines were edited between the PR and the fix, that edit may have brought the fault."""
    mended = {essence(hit.corrected.lines[number - 1]) for number in hit.suspect.lines}
    return all(essence(text) in mended for _, text in hit.lines)


def _clue(path: str, line: str) -> int:
    text = essence(line)
    return hash(text if len(text) >= _DISTINCTIVE else (path.rpartition("/")[2], text))


class _Writers:
    """Tracing is slow, so it is asked only about fixes that touch a line which these PRs wrote."""

    def __init__(self, clone: Clone, prs: Iterable[Merged]) -> None:
        self._order = clone.history.order
        self._first: dict[int, int] = {}  # by clue: when it was first written
        prs = sorted(prs, key=lambda pr: self._order[pr.landed.sha])
        diffs = git.diffs_of(clone.reader, [(pr.before, pr.landed.sha) for pr in prs])
        for pr, diff in zip(prs, diffs, strict=True):
            for file in diff:
                hunks = file.hunks if role_of(file.path) == "code" else ()
                for line in (line for hunk in hunks for line in hunk.lines if line.kind == "+"):
                    self._first.setdefault(_clue(file.path, line.text), self._order[pr.landed.sha])

    def concern(self, fix: Fix, diff: Sequence[FileDiff]) -> bool:
        fixed = self._order[fix.commit.sha]
        return any(
            self._first.get(_clue(file.old_path or "", line.text), fixed) < fixed
            for file in code_files(diff)
            for hunk in file.hunks
            for line in hunk.lines
            if line.old and telling(line.text)
        )


def _fault_in(code: PrCode, blame: _Blame) -> FaultPlace | None:
    located = locate(code, blame.culprit.hits)
    return None if not located or _is_about_later_code(code, blame.fix, located) else located


def _is_about_later_code(code: PrCode, fix: Fix, located: FaultPlace) -> bool:
    """A fix that adapts the PR's lines to something that came after it shows no fault of the PR."""
    hit, path = located.hit, located.span.path
    at_revision, added = code.new_text(path) or "", hit.suspect.added
    if uses_later_member(added, "\n".join(hit.corrected.lines), at_revision):
        return True
    fresh = sorted(names_in(added) - names_in(split_lines(at_revision)))[:_MOST_NAMES]
    # Only compound names: a plain word is as likely the language's, or a library's.
    names = {name for name in fresh if "_" in name or not name[1:].islower()}
    names -= git.names_used(code.mirror, code.pr.head, names, path)
    return bool(git.names_used(code.mirror, fix.before, names, path))
