"""A PR's name for a person. A reviewer under test gets the plain title, which marks no replay."""

from rbtui.core.records import PullRequest

REPLAY = "replay"


def marked(pr: PullRequest, name: str) -> str:
    """A PR's title or key, after the mark of a replay. It leads, so that no cut can hide it."""
    return f"[{REPLAY}] {name}" if pr.kind == "replayed" else name


def shown_title(pr: PullRequest) -> str:
    return marked(pr, pr.title or pr.key)
