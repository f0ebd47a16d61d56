"""Turning a sample's two trees into commits whose SHAs are the same on every machine."""

from collections.abc import Mapping

from rbtui.repos.mirror import Mirror

# A commit's SHA covers its author and time, so both are fixed.
_SIGNATURE = "rbtui samples <samples@git.example> 1736935200 +0000"
_BRANCH = "refs/samples/latest"


def build_commits(
    mirror: Mirror, base: Mapping[str, str], head: Mapping[str, str], title: str
) -> tuple[str, str]:
    """Commit `base`, then `head` on top of it, and give both SHAs. Trees map paths to text.

    fast-import takes bytes as they are: no work tree, filter, hook or signing key has a say.
    """
    commits = _commit(1, "Start the project", base) + _commit(2, title, head)
    stream = f"reset {_BRANCH}\n".encode() + commits + b"get-mark :1\nget-mark :2\n"
    output = mirror.run("fast-import", "--quiet", "--force", stdin=stream)
    base_sha, head_sha = output.decode().split()
    mirror.keep(base_sha, head_sha)
    return base_sha, head_sha


def _commit(mark: int, subject: str, tree: Mapping[str, str]) -> bytes:
    header = f"commit {_BRANCH}\nmark :{mark}\ncommitter {_SIGNATURE}\n".encode()
    files = (f"M 100644 inline {path}\n".encode() + _data(text) for path, text in tree.items())
    return header + _data(f"{subject}\n") + b"deleteall\n" + b"".join(files) + b"\n"


def _data(text: str) -> bytes:
    content = text.encode()
    return b"data %d\n%b\n" % (len(content), content)
