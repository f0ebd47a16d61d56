"""Real git repositories for tests.

repo = Repo(tmp_path / "app")
base = repo.commit({"a.py": "x = 1\\n"})
repo.branch("feature")
head = repo.commit({"a.py": "x = 2\\n", "gone.txt": None}, "Raise x")
pr = repo.as_pr(workspace, base, head)  # its code is in the workspace; it is not yet stored
"""

import os
import subprocess
from pathlib import Path

from rbtui.core.progress import finish
from rbtui.core.records import PullRequest, make_pr_key
from rbtui.flows.prs.code import mirror_of
from rbtui.repos.repository import Repository


def git(folder, *args, stdin=None, env=None):
    """Run git without this machine's configuration, and give its output as stripped text."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    own = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        own |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.invalid"}
    done = subprocess.run(
        ["git", "-C", str(folder), *map(str, args)],
        input=stdin,
        env=inherited | own | (env or {}),
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode(errors="replace").strip()


class Repo:
    """A work tree on branch `main`. Commits are a minute apart, so SHAs are stable."""

    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self._clock = 1_700_000_000
        self.git("init", "--template=", "--initial-branch=main")

    def git(self, *args, stdin=None):
        date = f"{self._clock} +0000"
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        return git(self.path, *args, stdin=stdin, env=dates)

    def write(self, files):
        """Change the work tree. A content is text, bytes, or None to delete the file."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink(missing_ok=True)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files=None, message="Change files"):
        self.write(files or {})
        self._clock += 60
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self.head

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def branch(self, name, start="HEAD"):
        self.git("switch", "--create", name, start)

    def switch(self, name):
        self.git("switch", name)

    def merge(self, name, message="Merge", squash=False):
        self.git("merge", "--no-commit", "--squash" if squash else "--no-ff", name)
        return self.commit(message=message)

    def as_pr(self, workspace, base, head, nwo="acme/app", number=1, **fields):
        """Copy the code into the workspace and give the PR's record, without storing it."""
        source = Repository(self.path / ".git")
        finish(mirror_of(workspace, nwo).copy_from(source, {base, head}))
        key = make_pr_key(nwo, number, head)
        return PullRequest(key, f"https://example.invalid/{nwo}", nwo, number, base, head, **fields)
