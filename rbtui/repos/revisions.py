"""Working out a pull request's commits and description from git alone, with no hosting API."""

from collections.abc import Iterable
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.mining.merge_messages import merge_mark
from rbtui.repos.branch.remotes import USUAL_DEFAULTS, Remotes
from rbtui.repos.repository import Repository

_PR_REFS = ("refs/pull/{}/", "refs/merge-requests/{}/")
# Where the usual recipes for fetching pull requests into a clone put them.
_FETCHED_PR_HEADS = ("refs/remotes/origin/pr/{}", "refs/remotes/origin/merge-requests/{}")
_MESSAGES_IN_BODY = 50


class CommitMessage(NamedTuple):
    parents: list[str]
    subject: str
    body: str


def pr_refspecs(number: int) -> list[str]:
    return [f"+{prefix.format(number)}*:{prefix.format(number)}*" for prefix in _PR_REFS]


def find_revision(repository: Repository, revision: str) -> str | None:
    """Like `git switch`, this also finds a branch that only the origin has."""
    return repository.resolve(revision) or repository.resolve(f"origin/{revision}")


def require_revision(repository: Repository, revision: str, label: str) -> str:
    if commit := find_revision(repository, revision):
        return commit
    raise RbtuiError(
        f"{label} has no commit, branch or tag named {revision!r}.",
        "Check the spelling, or give the commit's full SHA.",
    )


def pr_head(repository: Repository, number: int) -> str | None:
    names = [*(prefix + "head" for prefix in _PR_REFS), *_FETCHED_PR_HEADS]
    return next(filter(None, (repository.resolve(name.format(number)) for name in names)), None)


def default_branch(repository: Repository) -> dict[str, str]:
    """The default branch's commit under each ref that it has here: local, and the origin's."""
    origin_head = "refs/remotes/origin/HEAD"
    refs = repository.refs("refs/heads", "refs/remotes/origin")
    named = repository.ask("symbolic-ref", origin_head).removeprefix("refs/remotes/origin/")
    if origin_head in refs and not named:
        return {origin_head: refs[origin_head]}
    checked_out = repository.ask("symbolic-ref", "HEAD").removeprefix("refs/heads/")
    bare = repository.ask("rev-parse", "--is-bare-repository") == "true"
    for name in (named, checked_out if bare else "", *USUAL_DEFAULTS):
        copies = (f"refs/heads/{name}", f"refs/remotes/origin/{name}")
        if found := {ref: refs[ref] for ref in copies if ref in refs}:
            return found
    return {}


def unmerged_branches(repository: Repository) -> dict[str, str]:
    """The branches that hold commits which the default branch lacks."""
    merged = [f"--no-merged={sha}" for sha in default_branch(repository).values()]
    refs = repository.refs(*merged, "refs/heads")
    return {ref.removeprefix("refs/heads/"): sha for ref, sha in refs.items()}


def pr_base(repository: Repository, head: str, number: int | None) -> str | None:
    """Where a PR left its target branch, whether it is open, merged or squashed."""
    targets = []
    for prefix in _PR_REFS if number else ():
        # The host's trial merge of an open PR: its first parent is the target's tip.
        for trial in _log(repository, "--no-walk", prefix.format(number) + "merge"):
            if trial.parents[1:] == [head]:
                return repository.merge_base(trial.parents[0], head)
            targets += trial.parents[:1]
    targets += [commit.parents[0] for commit in _landings(repository, head, number)]
    remotes, tips = Remotes(repository), default_branch(repository)
    for ref in list(tips)[:1]:  # a fork's own copy may be far behind the project's
        tips |= remotes.copies(ref.removeprefix("refs/heads/").removeprefix("refs/remotes/origin/"))
    targets += [before_merging(repository, tip, head) or tip for tip in tips.values()]
    forks = {repository.merge_base(target, head) for target in targets}
    fork = nearest(repository, (fork for fork in forks if fork and fork != head), head)
    unsure = not fork or repository.may_hide_fork(fork, *targets, head)
    if unsure and repository.shallow_commits() and remotes.names:
        raise RbtuiError(
            f"The clone is shallow, and does not show where the change at {head[:8]} began.",
            f"Run `{remotes.fetch_command()}` in it, or give --base REV.",
        )
    return fork


def nearest(repository: Repository, ancestors: Iterable[str], *heads: str) -> str | None:
    def distance(ancestor: str) -> int:
        return int(repository.run("rev-list", "--count", *heads, f"^{ancestor}", "--"))

    return min(sorted(ancestors), key=distance, default=None)


def describe(repository: Repository, base: str, head: str, number: int | None) -> tuple[str, str]:
    """A title and a body. Git holds neither, so they come from commit messages."""
    commits = _log(repository, "--reverse", "--no-merges", f"{base}..{head}")
    commits = commits or _log(repository, "--no-walk", head)
    landed = (_landing_title(commit, number) for commit in _landings(repository, head, number))
    title = next(filter(None, landed), commits[0].subject)
    if len(commits) == 1:
        return title, commits[0].body
    items = [
        f"- {commit.subject}\n\n{commit.body}".strip()
        .replace("\n", "\n  ")
        .replace("\n  \n", "\n\n")
        for commit in commits[:_MESSAGES_IN_BODY]
    ]
    if len(commits) > _MESSAGES_IN_BODY:
        items.append(f"- and {len(commits) - _MESSAGES_IN_BODY} more")
    return title, "\n".join(items)


def _landings(repository: Repository, head: str, number: int | None) -> list[CommitMessage]:
    """Merge and squash commits whose message, as a host writes it, names the PR. Oldest first."""
    if not number:
        return []
    greps = (f"--grep=[#! ]{number}", "--reverse", "--branches", "--remotes", f"^{head}")
    return [
        commit
        for commit in _log(repository, *greps)
        if commit.parents and _landing_title(commit, number) is not None
    ]


def _landing_title(commit: CommitMessage, number: int | None) -> str | None:
    """None when the commit did not land this PR; empty when it did, and gives no title."""
    mark = merge_mark(commit.subject, commit.body)
    return mark.title if mark and mark.number == number else None


def before_merging(repository: Repository, tip: str, head: str) -> str | None:
    """The branch as it was just before it took in `head`; None if it never did."""
    span = (f"{head}..{tip}", "--")
    descendants = set(repository.ask("rev-list", "--ancestry-path", *span).split())
    own_line = repository.ask("rev-list", "--first-parent", "--parents", "--reverse", *span)
    rows = (line.split() for line in own_line.splitlines())
    return next((row[1] for row in rows if row[0] in descendants), None)


def _log(repository: Repository, *args: str) -> list[CommitMessage]:
    form = ("-z", "--basic-regexp", "--encoding=UTF-8", "--format=%P%x00%s%x00%b")
    fields = repository.ask("log", *form, *args, "--").split("\0")
    rows = zip(fields[0::3], fields[1::3], fields[2::3], strict=False)
    return [
        CommitMessage(parents.split(), subject, body.strip()) for parents, subject, body in rows
    ]
