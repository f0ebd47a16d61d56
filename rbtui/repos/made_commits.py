"""Making commits whose SHAs are the same on every machine."""

from collections.abc import Mapping

from rbtui.repos.mirror import Mirror
from rbtui.repos.repository import lines_of
from rbtui.repos.scratch import scratch_folder

# A commit's SHA covers its author and time, so both are fixed.
_SIGNATURE = "developer <developer@git.example> 1736935200 +0000"


def edited_tree(mirror: Mirror, start: str, files: Mapping[str, bytes | None]) -> str:
    """The tree of `start` with these files' contents, and without those that have None."""
    with scratch_folder(mirror.path) as folder:
        env = {"GIT_INDEX_FILE": str(folder / "index")}
        mirror.run("read-tree", start, env=env)
        entries = []
        for path, content in files.items():
            if content is None:
                entries.append(f"0 {'0' * 40}\t{path}\0")
                continue
            mode = mirror.ask("ls-tree", start, "--", f":(literal){path}")[:6] or "100644"
            entries.append(f"{mode} {_write(mirror, 'blob', content)}\t{path}\0")
        stdin = "".join(entries).encode()
        mirror.run("update-index", "-z", "--index-info", stdin=stdin, env=env)
        return mirror.run("write-tree", "--missing-ok", env=env).decode().strip()


def commit_tree(mirror: Mirror, tree: str, subject: str, parent: str = "") -> str:
    parents = [f"parent {parent}"] if parent else []
    headers = [f"tree {tree}", *parents, f"author {_SIGNATURE}", f"committer {_SIGNATURE}"]
    return _write(mirror, "commit", lines_of([*headers, "", subject]))


def _write(mirror: Mirror, kind: str, content: bytes) -> str:
    return mirror.run("hash-object", "-t", kind, "-w", "--stdin", stdin=content).decode().strip()
