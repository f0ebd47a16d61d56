"""A PR's name for a person. A reviewer under test gets the plain title, which marks no replay."""

import re

from rbtui.core.records import PullRequest

REPLAY = "replay"
UNCOMMITTED = " with uncommitted changes"  # ends the title of a scan whose head is no real commit


def with_replay_mark(pr: PullRequest, name: str) -> str:
    """A PR's title or key, after the mark of a replay. It leads, so that no cut can hide it."""
    return f"[{REPLAY}] {name}" if pr.kind == "replayed" else name


def shown_title(pr: PullRequest) -> str:
    return with_replay_mark(pr, pr.title or pr.key)


def number_in(name: str) -> int | None:
    """Of `12` or `#12`. No PR has the number 0, which stands for none."""
    found = re.fullmatch(r"#?([0-9]{1,15})", name.strip())
    return int(found[1]) or None if found else None


def is_short_for(start: str, key: str) -> bool:
    """Whether a key begins so. A number is whole: `12` and `app_12` never stand for `app_123`."""
    if re.fullmatch(r"[0-9]*", start) or not key.startswith(start):
        return False
    return not (re.search(r"_[0-9]+$", start) and key[len(start) :][:1].isdigit())
