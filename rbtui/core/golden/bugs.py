"""The bug or advisory that a golden finding stands for, or a spreadsheet's ticket."""

from typing import NamedTuple

from rbtui.core.golden.proposals import sources_of
from rbtui.core.records import Finding


class BugFacts(NamedTuple):
    """Any of them may be empty."""

    id: str
    title: str
    description: str


def bug_of(finding: Finding) -> BugFacts:
    """A finding that was merged from several bugs has all their ids, and the first one's text."""
    bugs = [
        bug if isinstance(bug := source.get("bug"), dict) else {"id": source.get("ticket")}
        for source in sources_of(finding)
    ]
    ids, titles, descriptions = (
        list(dict.fromkeys(str(bug[name]) for bug in bugs if bug.get(name)))
        for name in BugFacts._fields
    )
    return BugFacts(", ".join(ids), next(iter(titles), ""), next(iter(descriptions), ""))


def bug_json(finding: Finding) -> dict[str, str | None]:
    """What names a golden finding's bug, in JSON and CSV."""
    return {"bug_id": bug_of(finding).id or None, "cwe": finding.cwe}
