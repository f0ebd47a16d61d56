"""What a PR's own review left behind: people's comments, and the author's follow-up commits."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.core.golden import proposals
from rbtui.core.labels import Label
from rbtui.core.mining.fix_messages import intent
from rbtui.core.mining.merges import Merged
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding
from rbtui.flows.mining.culprits.corrections import Hit, corrections
from rbtui.flows.mining.fixes import commit_as_fix
from rbtui.flows.mining.later_fixes import Target
from rbtui.flows.mining.location import fix_finding, hit_before, locate
from rbtui.flows.prs.code import PrCode
from rbtui.flows.prs.placement.findings import NOT_IN_REVISION, in_revision, place_findings
from rbtui.formats.common.items import ParsedFinding, Reading, ReadOptions
from rbtui.formats.common.reading import list_files, read_file
from rbtui.formats.detect import read_with_failures
from rbtui.repos import history as git

_NEAR_COMMENT = 3  # lines


@dataclass(slots=True)
class Comments:
    """Saved review comments on lines of code, by PR number."""

    by_number: dict[int, dict[object, ParsedFinding]] = field(
        default_factory=lambda: defaultdict(dict)
    )

    def on(self, pr: Merged, left_out: Counter[str]) -> list[ParsedFinding]:
        """People's comments on the PR's code, other than its author's own."""
        author, kept = pr.listed.author.casefold() if pr.listed else "", []
        for item in self.by_number.get(pr.number, {}).values():
            if item.finding.source.get("bot"):
                left_out["comments by bots"] += 1
            elif item.general:
                left_out["comments on the whole PR"] += 1
            elif item.author.casefold() == author:
                left_out["comments by the PR's author"] += 1
            else:
                kept.append(item)
        return kept


def files_in(paths: Iterable[Path]) -> list[Path]:
    return [file for path in paths for file in (list_files(path) if path.is_dir() else [path])]


def read_comments(paths: Iterable[Path], encoding: str | None = None) -> Flow[Comments]:
    comments, files = Comments(), files_in(paths)
    for done, path in enumerate(files):
        yield Progress("Reading comments", done, len(files))
        reading = read_with_failures(read_file(path), str(path), ReadOptions(encoding))
        if not reading.by_author:  # a bot that failed takes nothing from people's comments
            reading.check_success()
        for item in reading.items:
            if not (item.author and item.pr and item.pr.number):
                raise RbtuiError(
                    f"{path} does not hold GitHub's or GitLab's comments, which name their PR.",
                    "Bring other findings in with `rbtui golden gather --from FILE`.",
                )
            comments.by_number[item.pr.number][_identity(item)] = item
    return comments


def _identity(item: ParsedFinding) -> tuple[object, ...]:
    finding = item.finding
    return item.author, finding.source.get("comment_id") or (finding.file, finding.message)


def commented_commits(comments: Iterable[ParsedFinding]) -> list[str]:
    """For each comment, the commit that it was written on."""
    return [sha.lower() for item in comments if (sha := item.finding.source.get("commit"))]


def gather_comments(target: Target, code: PrCode, comments: Sequence[ParsedFinding]) -> None:
    placed = place_findings(Reading("comments", items=list(comments)), target.pr, code)
    for written, item in zip(comments, placed.items, strict=True):
        if not in_revision(item.finding, code):
            target.left_out[NOT_IN_REVISION] += 1
            continue
        label = Label(severity=item.finding.severity)
        finding = replace(item.finding, producer="human_review", label=label)
        target.found.append(proposals.sourced(finding, proposals.COMMENT, _identity(written)))


def gather_follow_ups(target: Target, code: PrCode) -> None:
    """The author's commits after the evaluated revision that correct its lines."""
    mirror, pr = code.mirror, target.pr
    own = git.commits_between(mirror, [target.last], target.merged.before)
    own = [commit for commit in own if len(commit.parents) == 1]
    # After a rebase the same commits are there under other names.
    reviewed = git.commits_between(mirror, [pr.head], target.merged.before)
    seen = {(commit.authored, commit.subject) for commit in reviewed}
    if earlier := sum(intent(commit.subject) == "fix" for commit in reviewed[1:]):
        target.left_out["fixed before the evaluated revision"] += earlier
    fixes = [
        commit_as_fix(commit, pr.number)
        for commit in own
        if (commit.authored, commit.subject) not in seen
        and commit.email == own[0].email
        and intent(commit.subject) != "upkeep"
    ]
    spans = [fix.span for fix in fixes]
    for fix, files in zip(fixes, git.counts_of(mirror, spans), strict=True):
        if not fix.is_focused(files):
            continue
        diff = mirror.changes(*fix.span)
        hits = [
            hit_before(fix, one, at)
            for one in corrections(mirror, fix, diff)
            for at in one.suspects
        ]
        if located := locate(code, sorted(hits, key=lambda hit: -hit.weight)):
            target.found.append(fix_finding(fix, diff, located, proposals.FOLLOW_UP))
            _settle_follow_up(target, hits, vague=intent(fix.subject) == "unknown")
        elif hits:
            target.left_out[NOT_IN_REVISION] += 1


def _settle_follow_up(target: Target, hits: Sequence[Hit], vague: bool) -> None:
    """A follow-up on commented lines answers the comment, however little its message says."""
    follow_up = target.found[-1]
    for index, other in enumerate(target.found[:-1]):
        if other.source["type"] == proposals.COMMENT and _close(other, follow_up):
            target.found[index] = proposals.merged([other, target.found.pop()])
            return
    if vague and all(hit.suspect.inserted for hit in hits):
        target.found.pop()  # the author went on writing


def _close(first: Finding, second: Finding) -> bool:
    return (
        first.file == second.file
        and (first.start_line or 0) - _NEAR_COMMENT <= (second.end_line or 0)
        and (second.start_line or 0) - _NEAR_COMMENT <= (first.end_line or -_NEAR_COMMENT)
    )
