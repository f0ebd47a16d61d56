"""Choosing merged PRs from a history, and the revision at which each is evaluated."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.core.mining import sampling
from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.merges import History, Listed, Merged
from rbtui.core.mining.sampling import Specimen
from rbtui.core.progress import Flow, Progress
from rbtui.core.prs.languages import main_language
from rbtui.formats.comments.discussion import is_bot
from rbtui.repos import history as git
from rbtui.repos.repository import Repository

DEFAULT_COUNT = 50
# A seeded pool of this many PRs for each place is measured, so that a long history costs little.
_POOL = 12
_BOT = re.compile(r"(?:^|/)(?:dependabot|renovate|snyk-|greenkeeper|github-actions|pre-commit-ci)")


@dataclass(frozen=True, slots=True)
class Plan:
    """What to mine. `count` defaults to all of the `last`, else to 50."""

    source: str
    branch: str | None = None
    last: int | None = None
    count: int | None = None
    since: date | None = None
    until: date | None = None
    seed: int = 0
    clean: int = 0
    bots: bool = False
    lockfiles: bool = False
    late_fixes: bool = False
    set_name: str | None = None
    pr_lists: Sequence[Path] = ()
    comments: Sequence[Path] = ()
    bugs: Sequence[Path] = ()
    encoding: str | None = None
    judge: str | None = None
    rewrite: bool = True


@dataclass(slots=True)
class ChosenPrs:
    prs: dict[Merged, Specimen] = field(default_factory=dict)  # oldest first
    in_range: int = 0
    left_out: Counter[str] = field(default_factory=Counter)


def find_merged(
    repository: Repository, history: History, saved: Sequence[Listed], heads: Mapping[int, str]
) -> list[Merged]:
    """`heads` come from refs, which also exist for PRs that were never merged."""
    listed = {number: Listed(number, head) for number, head in heads.items()}
    listed |= {
        one.number: replace(one, head=one.head or heads.get(one.number, "")) for one in saved
    }
    tips = repository.commits_among(one.head for one in listed.values())
    outside = git.commits_between(repository, tips, next(reversed(history.commits)))
    return history.merged(listed, {commit.sha: commit for commit in outside})


def choose(
    repository: Repository,
    merged: Sequence[Merged],
    plan: Plan,
    with_problems: Callable[[set[Merged]], Iterable[Merged | None]],
) -> Flow[ChosenPrs]:
    """Those that `with_problems` finds come first, and a sample of the others fills up."""
    dated = [pr for pr in merged if _in_range(pr, plan)]
    if not dated:
        first, last = (day_of(pr.landed.committed) for pr in (merged[0], merged[-1]))
        raise RbtuiError(
            f"No PR was merged in that range. They run from {first} to {last}.",
            "Widen --since and --until.",
        )
    choice = ChosenPrs(in_range=len(dated))
    count = plan.count or plan.last or DEFAULT_COUNT
    if plan.last:
        turns = sorted(dated, key=lambda pr: pr.landed.committed)[::-1]
    else:
        turns = sorted(dated, key=lambda pr: sampling.draw(plan.seed, pr.landed.sha, "pool"))
    wanted = plan.last or _POOL * max(count, DEFAULT_COUNT)
    pool: dict[Merged, Specimen] = {}
    for pr, fit in _measured(repository, turns, plan):
        yield Progress("Measuring PRs", len(pool), min(wanted, len(turns)))
        if isinstance(fit, str):
            choice.left_out[fit] += 1
            continue
        pool[pr] = fit
        if len(pool) == wanted:
            break
    if not pool:
        why = ", ".join(f"{reason} ({times:,})" for reason, times in choice.left_out.items())
        raise RbtuiError(
            f"Every PR was left out: {why}.",
            "Try --include-bots or --include-lockfiles. For missing files, clone without --filter.",
        )
    taken: dict[Merged, Specimen] = {}
    # If all are taken there is nothing to choose.
    for found in with_problems(set(pool if plan.last else dated)) if len(pool) > count else ():
        yield Progress("Finding PRs with known problems", len(taken), count)
        if found and found not in taken:
            fits = _measured(repository, [found], plan)
            taken |= {pr: fit for pr, fit in fits if isinstance(fit, Specimen)}
        if len(taken) == count:
            break
    others = [one for pr, one in pool.items() if pr not in taken]
    drawn = sampling.sample(others, count - len(taken), plan.seed)
    taken |= {pr: one for pr, one in pool.items() if one.name in drawn}
    choice.prs = {pr: taken[pr] for pr in dated if pr in taken}
    return choice


def _measured(
    repository: Repository, prs: Sequence[Merged], plan: Plan
) -> Iterator[tuple[Merged, Specimen | str]]:
    """Each with its language and size, or with why it is left out."""
    counts = git.counts_of(repository, [(pr.before, pr.landed.sha) for pr in prs])
    for pr, files in zip(prs, counts, strict=True):
        reviewable = [f for f in files or () if role_of(f.path) not in ("lockfile", "generated")]
        language = main_language(file.path for file in reviewable)
        size = sum(file.lines for file in reviewable)
        yield pr, _unfit(pr, files, plan) or Specimen(pr.landed.sha, language, size)


def day_of(seconds: int) -> date:
    """In UTC. A broken clock can put a commit beyond the calendar."""
    return datetime.fromtimestamp(min(max(seconds, 0), 2**36), UTC).date()


def _in_range(pr: Merged, plan: Plan) -> bool:
    return (plan.since or date.min) <= day_of(pr.landed.committed) <= (plan.until or date.max)


def _unfit(pr: Merged, files: Sequence[git.FileCount] | None, plan: Plan) -> str:
    if files is None:
        return "files missing from the clone"
    if not files:
        return "empty"
    if not plan.bots and by_bot(pr):
        return "by bots"
    if not plan.lockfiles and all(role_of(file.path) == "lockfile" for file in files):
        return "lockfiles only"
    return ""


def by_bot(pr: Merged) -> bool:
    """A bot may merge people's work, so the merge commit's author says nothing."""
    if pr.listed and pr.listed.author:
        return pr.listed.bot
    authors = {commit.author for commit in pr.commits if len(commit.parents) == 1}
    return bool(_BOT.search(pr.branch)) or (
        bool(authors)
        and all(is_bot(name.replace(" ", "-")) or _BOT.search(name.lower()) for name in authors)
    )


def last_revision(repository: Repository, pr: Merged) -> str:
    """The tip of the PR's own branch, if the clone has it, in place of a squash or a rebase."""
    head = pr.listed.head if pr.listed else ""
    if head in ("", pr.head) or not repository.has_commit(head):
        return pr.head
    fork = repository.merge_base(pr.before, head)
    if fork in (None, head):
        return pr.head
    # A subject's number can be an issue's, or a backported PR's: the change must be the same.
    own, landed = (
        {file.path for file in files or ()}
        for files in git.counts_of(repository, [(fork or "", head), (pr.before, pr.landed.sha)])
    )
    return head if own == landed else pr.head


def most_commented(repository: Repository, pr: Merged, last: str, commits: Sequence[str]) -> str:
    """Among the commits that comments were made on and the clone has. A tie goes to the earlier."""
    tally = Counter(commits)
    present = git.read_commits(repository, tally)
    for commit in sorted(present, key=lambda one: (-tally[one.sha], one.committed, one.sha)):
        if repository.merge_base(pr.before, commit.sha) not in (None, commit.sha):
            return commit.sha
    return last
