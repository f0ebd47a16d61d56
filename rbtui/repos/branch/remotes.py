"""What a clone knows of its remotes. Uses no network."""

import shlex
from functools import cached_property

from rbtui.repos.repository import Repository

USUAL_DEFAULTS = ("main", "master", "trunk", "develop")


class Remotes:
    def __init__(self, repository: Repository) -> None:
        self._git = repository
        self.names = sorted(repository.ask("remote").split(), key=lambda name: name != "origin")

    def copies(self, branch: str) -> dict[str, str]:
        """A branch's commit under each ref that it has here: local first, then the origin's."""
        refs = (f"refs/heads/{branch}", *(f"refs/remotes/{name}/{branch}" for name in self.names))
        return {ref: self._refs[ref] for ref in refs if ref in self._refs and branch != "HEAD"}

    def default(self, remote: str) -> str:
        """The remote's default branch, or nothing if that was not recorded or not fetched."""
        ref = self._git.ask("symbolic-ref", f"refs/remotes/{remote}/HEAD")
        return ref.removeprefix(f"refs/remotes/{remote}/") if ref in self._refs else ""

    def own_default(self) -> str:
        """The default branch of a bare repository, also when asked from a work tree of it."""
        common = Repository(self._git.common_dir)
        bare = common.ask("config", "--bool", "core.bare") == "true"
        return common.ask("symbolic-ref", "HEAD").removeprefix("refs/heads/") if bare else ""

    def tracked(self, branch: str) -> str:
        """The ref that a local branch tracks, or nothing."""
        return self._git.ask("for-each-ref", "--format=%(upstream)", f"refs/heads/{branch}")

    def single_branch(self) -> bool:
        """Whether the clone fetches only the branches that it names."""
        if not self.names:
            return False
        wanted = self._git.ask("config", "--get-all", f"remote.{self.names[0]}.fetch")
        return bool(wanted) and "*" not in wanted

    def fetch_command(self) -> str:
        """A command line that brings all branches and history. Empty without a remote."""
        if not self.names:
            return ""
        remote = shlex.quote(self.names[0])
        steps = [f"git remote set-branches {remote} '*'"] if self.single_branch() else []
        depth = "--unshallow " if self._git.shallow_commits() else ""
        steps.append(f"git fetch {depth}{remote}")
        if not any(map(self.copies, USUAL_DEFAULTS)):
            steps.append(f"git remote set-head {remote} --auto")
        return " && ".join(steps)

    @cached_property
    def _refs(self) -> dict[str, str]:
        return self._git.refs("refs/heads", "refs/remotes")
