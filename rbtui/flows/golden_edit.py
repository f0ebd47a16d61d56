"""People's changes to a golden set. Each is one step of a desk, and so can be undone."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from rbtui.core import candidates
from rbtui.core.decisions import Change
from rbtui.core.diffs import split_lines
from rbtui.core.errors import RbtuiError
from rbtui.core.golden import GoldenEntry
from rbtui.core.labels import Label
from rbtui.core.limits import MAX_MESSAGE_CHARS
from rbtui.core.records import (
    GOLDEN_OWNER,
    Finding,
    Membership,
    PullRequest,
    identify,
    normalise_path,
)
from rbtui.core.text import counted
from rbtui.flows.cases import golden_entries
from rbtui.flows.code import open_code
from rbtui.flows.triage import Desk, Step, label_changes
from rbtui.flows.workspace import Workspace

ID_SHOWN = 8
_SHORTEST_ID = 4


class Row(NamedTuple):
    """A golden finding, as it stands, with its PR."""

    pr: PullRequest
    entry: GoldenEntry

    @property
    def finding(self) -> Finding:
        return self.entry.finding


def keys_in(workspace: Workspace, set_name: str | None = None, pr: str | None = None) -> list[str]:
    """One PR, else one set's, else all."""
    if pr:
        return [workspace.find_pr(pr).key]
    store = workspace.store
    return store.sets.members(workspace.find_set(set_name)) if set_name else store.prs.keys()


def rows_of(workspace: Workspace, pr_keys: Iterable[str], *wanted: Membership) -> list[Row]:
    """With the given memberships, or with any."""
    with workspace.store.snapshot():
        return [
            Row(pr, entry)
            for pr in map(workspace.find_pr, pr_keys)
            for entry in golden_entries(workspace, pr.key)
            if not wanted or entry.membership in wanted
        ]


def find_rows(workspace: Workspace, ids: Iterable[str]) -> list[Row]:
    """By their ids, or by prefixes that only one id has."""
    rows, found = rows_of(workspace, keys_in(workspace)), {}
    for prefix in ids:
        matches = [row for row in rows if row.finding.id.startswith(prefix.lower())]
        if len(prefix) < _SHORTEST_ID or len(matches) > 1:
            raise RbtuiError(
                f"{prefix!r} is too short to name one finding.", "Type more of the id."
            )
        if not matches:
            raise RbtuiError(
                f"No golden finding's id starts with {prefix!r}.",
                "See the ids with `rbtui golden list --proposed`, or `rbtui golden list`.",
            )
        found[matches[0].finding.id] = matches[0]
    return list(found.values())


def shown_label(finding: Finding) -> Label:
    """Its own labels, and the judge's suggestions where it has none: what accepting confirms."""
    own, (suggested, _) = finding.label, candidates.suggestion(finding)
    return Label(own.valid, own.severity or suggested.severity, own.category or suggested.category)


def place_in(workspace: Workspace, pr: PullRequest, place: str) -> Finding:
    """An empty finding at `path`, `path:3` or `path:3-5`, checked against the PR's code."""
    path, colon, lines = place.strip().rpartition(":")
    ends = [end.strip() for end in lines.split("-")]
    if not (colon and len(ends) <= 2 and all(end.isdecimal() and len(end) < 10 for end in ends)):
        path, ends = place.strip(), []
    numbers = sorted(map(int, ends))
    path = normalise_path(path) if path else ""
    code = open_code(workspace, pr)
    text = path and code and (code.new_text(path) or code.old_text(path))
    if path and code and text is None and path not in code.paths():
        raise RbtuiError(
            f"{pr.key} has no file {path!r}.", "Write its path from the repository's top: PATH:3-5."
        )
    length = len(split_lines(text)) if text else None
    if numbers and (not path or numbers[0] < 1 or numbers[-1] > (length or numbers[-1])):
        has = f" {path} has {counted(length, 'line')}." if length else ""
        raise RbtuiError(f"{place!r} names no lines.{has}", "Write PATH:3 or PATH:3-5.")
    return Finding("", path or None, min(numbers, default=None), max(numbers, default=None))


def _key(rows: Sequence[Row]) -> str:
    if len({row.pr.key for row in rows}) > 1:
        raise RbtuiError("These findings are on different PRs.", "Name findings of one PR.")
    return rows[0].pr.key


def _times(summary: str, rows: Sequence[Row]) -> str:
    return summary + f" ×{len(rows)}" * (len(rows) > 1)


def accept(
    desk: Desk, rows: Sequence[Row], valid: bool | None = True, origin: str = "triage"
) -> Step:
    """Put findings of one PR in the golden set: as true, or as known false findings.

    With `valid` None, each is true unless its source, such as an audit, said that it is false.
    """
    changes = []
    for row in rows:
        label = shown_label(row.finding)
        label = replace(label, valid=label.valid is not False if valid is None else valid)
        changes += [Change("membership", row.finding.id, "accepted")]
        changes += label_changes([row.finding], label)
    summary = "Rejected as a known false finding" if valid is False else "Accepted"
    return desk.decide(_key(rows), changes, _times(summary, rows), origin)


def discard(desk: Desk, rows: Sequence[Row], origin: str = "triage") -> Step:
    """Neither true nor false: it is not scored, and not proposed again."""
    changes = [Change("membership", row.finding.id, "removed") for row in rows]
    return desk.decide(_key(rows), changes, _times("Discarded", rows), origin)


def relabel(desk: Desk, row: Row, label: Label) -> Step:
    named = " ".join(filter(None, (label.severity, label.category)))
    return desk.decide(row.pr.key, label_changes([row.finding], label), f"Labelled {named}")


def write(desk: Desk, pr: PullRequest, finding: Finding) -> Step:
    """A person's own finding is accepted as it is written."""
    author = desk.workspace.author
    label = replace(finding.label, valid=finding.label.valid is not False)
    own = replace(finding, producer="human_review", label=label)
    draft = candidates.candidate(own, candidates.BY_HAND, (own.place, own.message), author=author)
    draft = _reworded(draft, draft.message)
    return _exchange(desk, pr.key, None, [draft], "accepted", "write", "Added to the golden set")


def edit(desk: Desk, row: Row, written: Finding) -> Step:
    """Take another's text, place and known labels. A new text or place makes a new finding."""
    old = row.finding
    label = replace(
        old.label,
        severity=written.label.severity or old.label.severity,
        category=written.label.category or old.label.category,
    )
    if (written.place, written.message) == (old.place, old.message):
        if label == old.label:
            raise RbtuiError("Nothing was changed.", "Give another message, place or label.")
        return relabel(desk, row, replace(written.label, valid=None))
    new = replace(
        _reworded(old, written.message),
        file=written.file,
        start_line=written.start_line,
        end_line=written.end_line,
        label=label,
    )
    return _exchange(desk, row.pr.key, old, [new], row.entry.membership, "edit", "Edited")


def merge(desk: Desk, rows: Sequence[Row]) -> Step:
    """The first finding stays, and takes the others' sources."""
    key = _key(rows)
    if len(rows) < 2:
        raise RbtuiError("There is nothing to merge it with.", "Name two findings or more.")
    kept, *others = rows
    reason = candidates.MERGED_INTO + kept.finding.id
    changes = [Change("membership", row.finding.id, "removed", reason=reason) for row in others]
    if kept.entry.membership != "accepted" and (
        accepted := [row for row in others if row.entry.membership == "accepted"]
    ):
        label = replace(shown_label(kept.finding), valid=accepted[0].finding.label.valid)
        changes += [Change("membership", kept.finding.id, "accepted")]
        changes += label_changes([kept.finding], label)
    return desk.decide(key, changes, "Merged", "merge")


def split(desk: Desk, row: Row, messages: Sequence[str] = ()) -> Step:
    """Into one finding for each message or, with none, for each of its sources."""
    whole = row.finding
    if messages:
        parts = [_reworded(whole, message) for message in dict.fromkeys(messages)]
    else:
        parts = candidates.parts_of(whole)
    if len(parts) < 2:
        raise RbtuiError(
            "This finding has only one wording to split into.", "Write a message for each part."
        )
    summary = f"Split in {len(parts)}"
    return _exchange(desk, row.pr.key, whole, parts, row.entry.membership, "split", summary)


def _reworded(finding: Finding, message: str) -> Finding:
    if not message.strip() or len(message) > MAX_MESSAGE_CHARS:
        raise RbtuiError(
            f"The message is empty, or longer than {MAX_MESSAGE_CHARS:,} characters.",
            "Say what is wrong in a sentence or two.",
        )
    suggested = {k: v for k, v in finding.source.items() if k == candidates.SUGGESTED}
    own = replace(finding, message=message.strip(), source=suggested)
    return candidates.with_sources(own, candidates.sources_of(finding))


def _exchange(
    desk: Desk,
    key: str,
    old: Finding | None,
    new: Sequence[Finding],
    membership: Membership,
    origin: str,
    summary: str,
) -> Step:
    """Put findings in place of another, which stays if it is among them."""
    with desk.workspace.store.transaction():
        standing = {e.finding.id: e.membership for e in golden_entries(desk.workspace, key)}
        changes, kept = [], set()
        for finding in new:
            [named] = identify(GOLDEN_OWNER, key, [finding])
            kept.add(named.id)
            if standing.get(named.id) in ("accepted", membership):
                continue
            if named.id not in standing:
                desk.draft_golden(key, finding)
            changes += [Change("membership", named.id, membership)]
            changes += label_changes([named], finding.label) * (named.id in standing)
        if old and old.id not in kept:
            changes.append(Change("membership", old.id, "removed"))
        if not changes:
            raise RbtuiError("The PR has this finding already.", "Give another message or place.")
        return desk.decide(key, changes, summary, origin)
