"""Where a checkout's branch began, whatever state the checkout is in."""

from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.repos.branch.remotes import USUAL_DEFAULTS, Remotes
from rbtui.repos.repository import Repository
from rbtui.repos.revisions import before_merging, nearest, require_revision

_NAME_IT = "name the branch that this one is for: `--base REV`"
_UNCOMMITTED = "`--base HEAD` shows only what is uncommitted."


class Branch:
    """The branch of a checkout that has a commit. `name` is empty when HEAD is detached."""

    def __init__(self, repository: Repository, head: str) -> None:
        self._git, self._head = repository, head
        self._remotes = Remotes(repository)
        ref = repository.ask("symbolic-ref", "HEAD") or self._rebase_state("head-name")
        self.name = ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else ""
        # The files already hold what is being merged, so those commits count as parents.
        self.parents = [head, *filter(repository.has_commit, self._state("MERGE_HEAD").split())]

    def fork_from(self, revision: str, label: str) -> str:
        """Where the branch left `revision`. A branch's name stands for each of its copies."""
        tip = require_revision(self._git, revision, label)
        return self._nearest_fork([tip, *self._remotes.copies(revision).values()], revision)

    def fork(self) -> str:
        """Where it left the nearest branch that it can be meant for."""
        defaults = self._default_names()
        if not defaults:
            raise self._unknown("It is not clear which branch is the default one.")
        if self.name in defaults:
            return self._unpublished_since()
        names = dict.fromkeys([*defaults, *USUAL_DEFAULTS])
        tips = [
            tip
            for name in names
            if name != self.name
            for tip in self._remotes.copies(name).values()
        ]
        fork = self._nearest_fork(tips, defaults[0], self._other_targets())
        rebasing = self._rebase_state("onto")
        if fork == self._head and not (self.name or rebasing or self._head in tips):
            raise RbtuiError(
                f"HEAD is an earlier commit of {defaults[0]}, so it has no branch of its own.",
                f"Give `--base HEAD~` for that commit's change. {_UNCOMMITTED}",
            )
        return fork

    def published_target(self, revision: str | None) -> tuple[str, str] | None:
        """The remote commit that a pull request would be held against, and where it forks.

        A local branch may be ahead of its remote, and `revision` may be no branch at all.
        """
        git, remotes = self._git, self._remotes
        named = revision and git.resolve(revision) and revision != "HEAD"
        ref = git.ask("rev-parse", "--symbolic-full-name", revision or "") if named else ""
        if ref.startswith("refs/remotes/"):
            refs = git.refs(ref)
        else:
            is_branch = ref.startswith("refs/heads/")
            defaults = () if is_branch else (*self._default_names(), *USUAL_DEFAULTS)
            names = defaults or [ref.removeprefix("refs/heads/")]
            refs = {ref: tip for name in names for ref, tip in remotes.copies(name).items()}
            if not is_branch and (tracked := self._tracked()) and not self._is_own_copy(tracked):
                refs |= git.refs(tracked)
        tips = [tip for ref, tip in refs.items() if ref.startswith("refs/remotes/")]
        forks = {git.merge_base(tip, self._head): tip for tip in reversed(tips)}
        fork = nearest(git, (one for one in forks if one and one != self._head), self._head)
        return (forks[fork], fork) if fork else None

    def _nearest_fork(self, tips: list[str], target: str, others: list[str] | None = None) -> str:
        """`others` are given when rbtui chose the tips. They count only short of HEAD."""
        git, head, chosen = self._git, self._head, others is not None
        if chosen:
            tips = [before_merging(git, tip, head) or tip for tip in tips]
        forks = {git.merge_base(tip, *self.parents) for tip in tips}
        forks |= {git.merge_base(tip, *self.parents) for tip in others or ()} - {head}
        if chosen and forks - {head, None} and self._head_is_own_commit():
            forks -= {head}  # a copy was fast-forwarded to this branch, and did not start it
        fork = nearest(git, filter(None, forks), *self.parents)
        if fork and not git.may_hide_fork(fork, *tips, *self.parents):
            return fork
        if git.shallow_commits():
            raise self._unknown(f"It does not show where this branch left {target}.")
        raise RbtuiError(
            f"This branch and {target} have no commit in common.",
            f"Give the commit before the change as `--base REV`. {_UNCOMMITTED}",
        )

    def _default_names(self) -> list[str]:
        """The default branch, by the best sign that there is of it."""
        remotes = self._remotes
        named = {remote: name for remote in remotes.names if (name := remotes.default(remote))}
        if trusted := [name for remote, name in named.items() if self._trusts(remote, name)]:
            return trusted
        configured = self._git.setting("init.defaultBranch")
        for name in (remotes.own_default(), *USUAL_DEFAULTS, configured, *named.values()):
            # A clone of one branch cannot tell whether there are others.
            alone = remotes.single_branch() and name not in USUAL_DEFAULTS
            if name and remotes.copies(name) and not alone:
                return [name]
        if remotes.names:
            return []
        branches = {ref: self._reflog(ref)[-1:] for ref in self._git.refs("refs/heads")}
        for ref, oldest in branches.items():
            began = "".join(oldest)
            only = len(branches) == 1 and not began.startswith(("clone:", "branch:"))
            if only or began.startswith("commit (initial)"):
                return [ref.removeprefix("refs/heads/")]
        return []

    def _trusts(self, remote: str, name: str) -> bool:
        """A clone of someone's checkout takes whatever was checked out there for the default."""
        detached_at = not self.name and self._git.resolve(f"{remote}/{name}") == self._head
        if name in USUAL_DEFAULTS or not (name == self.name or detached_at):
            return True
        url = self._git.ask("config", "--get", f"remote.{remote}.url").removeprefix("file://")
        return not (self._remotes.single_branch() or Path(url, ".git").exists())

    def _unpublished_since(self) -> str:
        """On the default branch, the change is what the project's own copy lacks."""
        project = self._remotes.default("upstream") or self.name
        copies = self._remotes.copies(self.name) | self._remotes.copies(project)
        remote = [ref for ref in copies if ref.startswith("refs/remotes/")]
        for ref in (f"refs/remotes/upstream/{project}", self._tracked(), *remote):
            if ref in remote:
                return self._nearest_fork([copies[ref]], ref.removeprefix("refs/remotes/"))
        return self._head

    def _other_targets(self) -> list[str]:
        """The branch that this one tracks, and the one that it is being rebased onto."""
        refs = [self._tracked()]
        onto, before = self._rebase_state("onto"), self._rebase_state("orig-head")
        if onto and self._git.merge_base(onto, before) != onto:
            refs += self._git.refs(f"--points-at={onto}", "refs/heads", "refs/remotes")
        tips = (self._git.resolve(ref) for ref in refs if ref and not self._is_own_copy(ref))
        return list(filter(None, tips))

    def _is_own_copy(self, ref: str) -> bool:
        if ref in self._remotes.copies(self.name):
            return True
        return any(entry.startswith("update by push") for entry in self._reflog(ref))

    def _tracked(self) -> str:
        return self._remotes.tracked(self.name) if self.name else ""

    def _head_is_own_commit(self) -> bool:
        latest = self._reflog(f"refs/heads/{self.name}")[:1] if self.name else []
        made_here = any(entry.startswith("commit") for entry in latest)
        return made_here and not self._rebase_state("onto")

    def _reflog(self, ref: str) -> list[str]:
        """Latest first."""
        return self._git.ask("log", "--walk-reflogs", "--format=%gs", ref, "--").splitlines()

    def _unknown(self, why: str) -> RbtuiError:
        shallow = "The clone is shallow. " if self._git.shallow_commits() else ""
        fetch = self._remotes.fetch_command()
        remedy = f"Run `{fetch}`, or {_NAME_IT}." if fetch else f"Please {_NAME_IT}."
        return RbtuiError(f"The base is unknown. {shallow}{why}", f"{remedy} {_UNCOMMITTED}")

    def _rebase_state(self, name: str) -> str:
        return self._state(f"rebase-merge/{name}") or self._state(f"rebase-apply/{name}")

    def _state(self, name: str) -> str:
        """One of the files in which git keeps an unfinished merge or rebase."""
        path = self._git.path / name
        return path.read_text("utf-8", "replace").strip() if path.is_file() else ""
