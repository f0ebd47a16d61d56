"""What a team would notice in a review, beyond the leaderboard's counts."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from rbtui.core.golden.proposals import COMMENT, TOOL
from rbtui.core.prs.diffs import FileDiff
from rbtui.core.prs.line_map import LineMap
from rbtui.core.records import Finding
from rbtui.core.scoring import outcomes as roles
from rbtui.core.scoring.counts import COUNTED_ROLES
from rbtui.core.scoring.outcomes import PossibleOutcomes
from rbtui.core.scoring.resolution import ResolvedReview

_USEFUL = COUNTED_ROLES["useful_count"]
_EARLIER_SOURCES = (COMMENT, TOOL)
_EARLIER_PRODUCERS = ("human_review", "deterministic_tool")


def was_said_before(golden: Finding) -> bool:
    """Whether a person or a linter had raised this golden finding on the PR."""
    merged = golden.source.get("sources")
    sources = [golden.source, *(merged if isinstance(merged, list) else ())]
    return golden.producer.startswith(_EARLIER_PRODUCERS) or any(
        isinstance(source, dict) and source.get("type") in _EARLIER_SOURCES for source in sources
    )


def changed_by(diff: Iterable[FileDiff]) -> Callable[[Finding], bool]:
    """Whether a later diff rewrote or removed a finding's lines, or added lines among them."""
    files = list(diff)
    line_map = LineMap(files)
    removed = {
        file.old_path: [n.old for hunk in file.hunks for n in hunk.lines if n.old and not n.new]
        for file in files
    }

    def changed(finding: Finding) -> bool:
        path, start = finding.file or "", finding.start_line or 0
        end = finding.end_line or start
        later = line_map.span(path, start, end)
        return (
            later is None
            or later.end - later.start != end - start
            or any(start <= line <= end for line in removed.get(path, ()))
        )

    return changed


@dataclass(slots=True)
class Tally:
    """One review's findings, within a slice."""

    surely_useful: int = 0
    maybe_useful: int = 0
    surely_said_before: int = 0
    maybe_said_before: int = 0
    actionable: list[bool] = field(default_factory=list)  # of those labelled either way
    acted_on: list[bool] = field(default_factory=list)  # of those whose later history is known


def tally_review(
    review: ResolvedReview,
    roles_of: Callable[[PossibleOutcomes], int],
    said_before: Collection[int],
    changed: Callable[[Finding], bool] | None,
) -> Tally:
    """`roles_of` is a slice's `possible_roles`, and `said_before` holds golden indices.

    `changed` is None where the history is unknown.
    """
    tally = Tally()
    for resolved in review.findings:
        possible = roles_of(resolved.outcomes) & ~roles.UNDECIDED
        if possible == roles.ABSENT:
            continue
        tally.surely_useful += not possible & ~_USEFUL
        tally.maybe_useful += bool(possible & _USEFUL)
        surely_inside = not possible & roles.ABSENT
        if said_before:
            repeats = any(index in said_before for index in resolved.linked)
            tally.surely_said_before += repeats and surely_inside
            tally.maybe_said_before += repeats or any(i in said_before for i in resolved.undecided)
        if surely_inside and resolved.label.actionable is not None:
            tally.actionable.append(resolved.label.actionable)
        if surely_inside and changed and resolved.finding.file and resolved.finding.start_line:
            tally.acted_on.append(changed(resolved.finding))
    return tally
