"""Reading the commit message that a host writes when it merges a pull request."""

import re
from typing import NamedTuple

_N = r"(?P<number>\d{1,9})"
# As GitHub, Gitea, Bitbucket Cloud, Bitbucket Server and Azure DevOps write them, then a squash.
_SUBJECTS = tuple(
    map(
        re.compile,
        (
            rf"Merge pull request #{_N}(?: in \S+)?(?: from (?P<branch>\S+).*)?",
            rf"Merge pull request '(?P<title>.*)' \(#{_N}\) from (?P<branch>\S+).*",
            rf"Merged in (?P<branch>\S+) \(pull request #{_N}\)",
            rf"(?:Pull request #|Merged PR ){_N}: (?P<title>.*)",
            rf"(?P<title>.*?) ?\([#!]{_N}\)\.?",
        ),
    )
)
_GITLAB_TRAILER = re.compile(rf"^See merge request \S*!{_N}\s*$", re.MULTILINE)
BRANCH_MERGE = re.compile(r"Merge (?:remote-tracking )?branch '(?P<branch>[^']+)'(?P<of> of )?")


class MergeMark(NamedTuple):
    number: int
    title: str
    body: str
    branch: str


def merge_mark(subject: str, body: str) -> MergeMark | None:
    """None if no host wrote this message."""
    if trailer := _GITLAB_TRAILER.search(body):
        body = body[: trailer.start()].strip()
        merge = BRANCH_MERGE.match(subject)
        found = {"number": trailer["number"], "branch": merge["branch"] if merge else ""}
        found["title"] = "" if merge else subject
    elif match := next(filter(None, (form.fullmatch(subject) for form in _SUBJECTS)), None):
        found = match.groupdict("")
    else:
        return None
    title = found.get("title", "")
    if not title:
        title, _, body = body.partition("\n")
    return MergeMark(int(found["number"]), title, body.strip(), found.get("branch", ""))
