"""Tagging golden findings."""

from collections.abc import Collection, Iterable

from rbtui.core.errors import RbtuiError
from rbtui.core.golden.tags import UNTAGGED, tags_of
from rbtui.core.records import Finding
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.golden.edit import GoldenRow, verdicts_on
from rbtui.flows.triage.verdicts import Step, VerdictRecorder


def _changes(finding: Finding, tags: Collection[str]) -> list[NewVerdict]:
    if UNTAGGED in tags:
        raise RbtuiError(f"{UNTAGGED!r} stands for having no tag.", "Choose another word.")
    differing = set(tags).symmetric_difference(tags_of(finding))
    return [NewVerdict("tag", finding.id, tag in tags, tag) for tag in sorted(differing)]


def set_tags(recorder: VerdictRecorder, row: GoldenRow, tags: Collection[str]) -> Step:
    """Give a finding exactly these."""
    summary = f"Tagged {', '.join(tags)}" if tags else "Took its tags off"
    with recorder.transaction():
        verdicts_on(recorder, [row])
        return recorder.decide(row.pr.key, _changes(row.finding, tags), summary, "tag")


def change_tags(
    recorder: VerdictRecorder,
    rows: Iterable[GoldenRow],
    added: Collection[str],
    removed: Collection[str],
) -> int:
    """For all of the findings, or none. Gives how many changed."""
    changed = 0
    with recorder.transaction():
        for row in rows:
            tags = {*tags_of(row.finding), *added}.difference(removed)
            changed += bool(set_tags(recorder, row, sorted(tags)).verdicts)
    return changed
