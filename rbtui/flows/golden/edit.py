"""People's changes to a golden set. Each is one step of a recorder, and so can be undone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.golden import proposals
from rbtui.core.golden.entries import GoldenEntry
from rbtui.core.golden.tags import TAGS, tags_of
from rbtui.core.labels import NO_LABEL, Label
from rbtui.core.limits import MAX_MESSAGE_CHARS
from rbtui.core.prs.diffs import split_lines
from rbtui.core.records import (
    GOLDEN_OWNER,
    Finding,
    Membership,
    PullRequest,
    identify,
    normalise_path,
)
from rbtui.core.text import counted
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.likeness import most_alike
from rbtui.core.triage.succession import How, replacement_reason
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.prs.code import open_code
from rbtui.flows.scoring.cases import golden_entries
from rbtui.flows.triage.verdicts import Step, VerdictRecorder, label_changes
from rbtui.flows.workspace import Workspace

ID_SHOWN = 8
_SHORTEST_ID = 4


class GoldenRow(NamedTuple):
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


def rows_of(workspace: Workspace, pr_keys: Iterable[str], *wanted: Membership) -> list[GoldenRow]:
    """With the given memberships, or with any."""
    with workspace.store.snapshot():
        return [
            GoldenRow(pr, entry)
            for pr in map(workspace.find_pr, pr_keys)
            for entry in golden_entries(workspace, pr.key)
            if not wanted or entry.membership in wanted
        ]


def proposals_by(workspace: Workspace, pr_keys: Iterable[str], prefix: str) -> list[GoldenRow]:
    """Those with a source whose producer starts so."""
    return [
        row
        for row in rows_of(workspace, pr_keys, "proposed")
        if any(
            str(source.get("producer", "")).startswith(prefix)
            for source in proposals.sources_of(row.finding)
        )
    ]


def find_rows(workspace: Workspace, ids: Iterable[str]) -> list[GoldenRow]:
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
    """Its own labels, and the judge's suggestions where it has none."""
    own, (suggested, _) = finding.label, proposals.suggestion(finding)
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


def _key(rows: Sequence[GoldenRow]) -> str:
    if len({row.pr.key for row in rows}) > 1:
        raise RbtuiError("These findings are on different PRs.", "Name findings of one PR.")
    return rows[0].pr.key


def _times(summary: str, rows: Sequence[GoldenRow]) -> str:
    return summary + (f" ×{len(rows)}" if len(rows) > 1 else "")


def decide_each(
    recorder: VerdictRecorder, decide: Callable[..., Step], rows: Iterable[GoldenRow], origin: str
) -> None:
    """`accept` or `discard` for findings of several PRs: all of them, or none."""
    with recorder.workspace.store.transaction():
        for _, own in groupby(sorted(rows, key=lambda row: row.pr.key), lambda row: row.pr.key):
            decide(recorder, list(own), origin=origin)


def accept(
    recorder: VerdictRecorder,
    rows: Sequence[GoldenRow],
    valid: bool | None = True,
    origin: str = "triage",
) -> Step:
    """Put findings of one PR in the golden set: as true, or as known false findings.

    With `valid` None, each is true unless its source, such as an audit, said that it is false.
    """
    changes = []
    for row in rows:
        said = row.finding.label.valid is not False if valid is None else valid
        changes += [NewVerdict("membership", row.finding.id, "accepted")]
        changes += [NewVerdict("valid", row.finding.id, said)]
    summary = "Rejected as a known false finding" if valid is False else "Accepted"
    return recorder.decide(_key(rows), changes, _times(summary, rows), origin)


def discard(recorder: VerdictRecorder, rows: Sequence[GoldenRow], origin: str = "triage") -> Step:
    """Neither true nor false: it is not scored, and not proposed again."""
    changes = [NewVerdict("membership", row.finding.id, "removed") for row in rows]
    return recorder.decide(_key(rows), changes, _times("Discarded", rows), origin)


def relabel(recorder: VerdictRecorder, row: GoldenRow, label: Label) -> Step:
    named = " ".join(filter(None, (label.severity, label.category)))
    return recorder.decide(row.pr.key, label_changes([row.finding], label), f"Labelled {named}")


def write(recorder: VerdictRecorder, pr: PullRequest, finding: Finding) -> Step:
    """A person's own finding is accepted as it is written."""
    author = recorder.workspace.author
    label = replace(finding.label, valid=finding.label.valid is not False)
    own = replace(finding, producer="human_review", label=label)
    draft = proposals.sourced(own, proposals.BY_HAND, (own.place, own.message), author=author)
    draft = _reworded(draft, draft.message)
    with recorder.transaction():
        known = {entry.finding.id for entry in recorder.workspace.store.golden.stored(pr.key)}
        [new], changes = _bring_in(recorder, pr.key, [draft], "accepted")
        if not changes:
            raise RbtuiError("The PR has this finding already.", "Give another message or place.")
        changes += label_changes([new], label) if new.id in known else []
        return recorder.decide(pr.key, changes, "Added to the golden set", "write")


def edit(recorder: VerdictRecorder, row: GoldenRow, written: Finding) -> Step:
    """Take another's text, place and known labels.

    A new text or place gives a new id, to which all that was said about the old one applies.
    """
    old, given = row.finding, written.label
    label = Label(
        severity=None if given.severity == old.label.severity else given.severity,
        category=None if given.category == old.label.category else given.category,
    )
    new = replace(
        _reworded(old, written.message),
        file=written.file,
        start_line=written.start_line,
        end_line=written.end_line,
    )
    with recorder.transaction():
        verdicts_on(recorder, [row])
        if (new.place, new.message) == (old.place, old.message.strip()):
            if label == NO_LABEL:
                raise RbtuiError("Nothing was changed.", "Give another message, place or label.")
            return relabel(recorder, row, label)
        [new], changes = _bring_in(recorder, row.pr.key, [new], row.entry.membership)
        how: How = "edited" if changes else "merged"  # the PR has this wording already
        changes += label_changes([new], label)
        reason = replacement_reason(how, [new.id])
        changes.append(NewVerdict("membership", old.id, "removed", reason=reason))
        return recorder.decide(row.pr.key, changes, "Edited", "edit")


def merge(recorder: VerdictRecorder, rows: Sequence[GoldenRow]) -> Step:
    """The first finding stays, and takes the others' sources, links, notes and tags."""
    key = _key(rows)
    if len(rows) < 2:
        raise RbtuiError("There is nothing to merge it with.", "Name two findings or more.")
    kept, *others = rows
    reason = replacement_reason("merged", [kept.finding.id])
    changes = [NewVerdict("membership", row.finding.id, "removed", reason=reason) for row in others]
    tags = {tag for row in others for tag in tags_of(row.finding)} - {*tags_of(kept.finding)}
    changes += [NewVerdict("tag", kept.finding.id, True, tag) for tag in sorted(tags)]
    if kept.entry.membership != "accepted" and (
        accepted := [row for row in others if row.entry.membership == "accepted"]
    ):
        changes += [NewVerdict("membership", kept.finding.id, "accepted")]
        changes += label_changes([kept.finding], Label(accepted[0].finding.label.valid))
    with recorder.transaction():
        verdicts_on(recorder, rows)
        return recorder.decide(key, changes, "Merged", "merge")


def split(recorder: VerdictRecorder, row: GoldenRow, messages: Sequence[str] = ()) -> Step:
    """Into one finding for each message or, with none, for each of its sources."""
    whole, key = row.finding, row.pr.key
    if messages:
        parts = [_reworded(whole, text) for text in dict.fromkeys(map(str.strip, messages))]
    else:
        parts = proposals.parts_of(whole)
    if len(parts) < 2:
        raise RbtuiError(
            "This finding has only one wording to split into.", "Write a message for each part."
        )
    with recorder.transaction():
        verdicts = verdicts_on(recorder, [row])
        parts, changes = _bring_in(recorder, key, parts, row.entry.membership)
        # A part that was merged in goes back to what people said about it then.
        merges = (one for one in verdicts.succession.replacements if one.how == "merged")
        returning = {one.old for one in merges} & {change.subject for change in changes}
        for entry in golden_entries(recorder.workspace, key):
            if entry.finding.id in returning and entry.finding.label.valid is None:
                changes += label_changes([entry.finding], Label(whole.label.valid))
        heirs = [part for part in parts if part.id not in returning]
        stays = any(part.id == whole.id for part in parts)
        if stays and not changes:
            raise RbtuiError("The PR has these findings already.", "Give other messages.")
        links = {
            finding.id: most_alike(finding, parts).id
            for review in recorder.workspace.store.reviews.of_pr(key)
            for finding in review.findings
            if verdicts.get("link", finding.id, whole.id)
        }
        if not stays or len(heirs) > 1:
            reason = replacement_reason("split", [part.id for part in heirs or parts], links)
            membership = row.entry.membership if stays else "removed"
            changes.append(NewVerdict("membership", whole.id, membership, reason=reason))
        return recorder.decide(key, changes, f"Split in {len(parts)}", "split")


def verdicts_on(recorder: VerdictRecorder, rows: Sequence[GoldenRow]) -> CurrentVerdicts:
    """Those of the findings' PR. It is an error if one has given way to another."""
    verdicts = recorder.workspace.store.decisions.current(rows[0].pr.key)
    for row in rows:
        if gone := verdicts.succession.replacement_of(row.finding.id):
            ids = " and ".join(new[:ID_SHOWN] for new in gone.new)
            raise RbtuiError(
                f"{row.finding.id[:ID_SHOWN]} was {gone.how} into {ids}.", "Change that instead."
            )
    return verdicts


def _reworded(finding: Finding, message: str) -> Finding:
    if not message.strip() or len(message) > MAX_MESSAGE_CHARS:
        raise RbtuiError(
            f"The message is empty, or longer than {MAX_MESSAGE_CHARS:,} characters.",
            "Say what is wrong in a sentence or two.",
        )
    kept = {k: v for k, v in finding.source.items() if k in (proposals.SUGGESTED, TAGS)}
    own = replace(finding, message=message.strip(), source=kept)
    return proposals.with_sources(own, proposals.sources_of(finding))


def _bring_in(
    recorder: VerdictRecorder, key: str, findings: Sequence[Finding], membership: Membership
) -> tuple[list[Finding], list[NewVerdict]]:
    """The findings with their ids, and the changes that admit those which are not in yet."""
    memberships = {e.finding.id: e.membership for e in golden_entries(recorder.workspace, key)}
    named, changes = [], []
    for finding in findings:
        named += identify(GOLDEN_OWNER, key, [finding])
        if named[-1].id not in memberships:
            recorder.draft_golden(key, finding)
        if memberships.get(named[-1].id) not in ("accepted", membership):
            changes.append(NewVerdict("membership", named[-1].id, membership))
    return named, changes
