"""Each golden finding and each comment of one PR, as gone, kept or new from agent B to agent A."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from rbtui.core.records import Finding, PullRequest, RunKey
from rbtui.core.scoring import outcomes as roles
from rbtui.core.scoring.outcomes import Slice
from rbtui.core.scoring.resolution import ResolvedFinding
from rbtui.core.scoring.shown_matches import shown_golden
from rbtui.flows.analysis.changes.peoples_words import noise_reason
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.miss_causes import MissExplainer, MissReason
from rbtui.flows.triage.queue import Member
from rbtui.flows.triage.same_issue import issues_by_words

Movement: TypeAlias = Literal["gone", "kept", "new"]
MOVEMENTS: tuple[Movement, ...] = ("gone", "kept", "new")
# The first three are golden findings. The others are comments, and a `match` is one of a catch.
EntryKind: TypeAlias = Literal[
    "catch", "miss", "undecided", "match", "noise", "beyond_golden", "unlabelled"
]
COMMENTS: tuple[EntryKind, ...] = ("match", "noise", "beyond_golden", "unlabelled")


class InRounds(NamedTuple):
    times: int
    of: int

    @property
    def partly(self) -> bool:
        return 0 < self.times < self.of


class ChangeEntry(NamedTuple):
    kind: EntryKind
    movement: Movement
    pr: PullRequest
    finding: Finding  # a comment is in A's words, unless it is gone
    run: RunKey  # in which it can be seen
    a: InRounds  # in how many A caught it, or said it
    b: InRounds
    why: str = ""  # a miss's cause, or the reason for noise
    miss: MissReason | None = None  # A's; B's for a miss that is gone, or a catch that is new
    was_noise: bool = False  # B's wording of a kept comment


class _Comment(NamedTuple):
    run: RunKey
    resolved: ResolvedFinding


def _movement(in_a: object, in_b: object) -> Movement:
    return "kept" if in_a and in_b else "new" if in_a else "gone"


def golden_entries(
    case: Case, a: str, b: str, within: Slice, explainer: MissExplainer
) -> Iterator[ChangeEntry]:
    """Where a review failed, only that is told: it is no sign of what the agent would catch."""
    for index, entry in enumerate(case.golden):
        possible = within.possible_roles(case.resolver.outcomes_of_golden(index, False))
        if not possible & roles.MISSED:
            continue
        ours, theirs = (explainer.of_agent(case, agent, index) for agent in (a, b))
        (in_a, run_a), (in_b, run_b) = (_caught(case, agent, index) for agent in (a, b))
        causes = {one.cause for one in (ours, theirs) if one}
        base = ChangeEntry("miss", "kept", case.pr, entry.finding, run_a, in_a, in_b)
        if "failed" in causes:
            ours, theirs = (
                one if one and one.cause == "failed" else None for one in (ours, theirs)
            )
        elif "pending" in causes or possible != roles.MISSED:
            yield base._replace(kind="undecided")
            continue
        elif in_a.times or in_b.times:
            movement = _movement(in_a.times, in_b.times)
            why_not = {"new": theirs, "gone": ours}.get(movement)
            run = run_a if in_a.times else run_b
            yield base._replace(kind="catch", movement=movement, run=run, miss=why_not)
        if miss := ours or theirs:
            movement = _movement(ours, theirs)
            yield base._replace(movement=movement, run=miss.run, why=miss.cause, miss=miss)


def _caught(case: Case, agent: str, index: int) -> tuple[InRounds, RunKey]:
    """With a run that caught it, if one did."""
    runs = [run for run in case.reviews if run.agent == agent]
    hits = [run for run in runs if run in case.resolved and case.resolved[run].covered[index]]
    return InRounds(len(hits), len(runs)), (hits or runs)[0]


def comment_entries(case: Case, a: str, b: str, within: Slice) -> Iterator[ChangeEntry]:
    """A point that is made in other words, or in several rounds, is one comment."""
    # In an order of their own, so that swapping the agents gives the same groups.
    runs = sorted(run for run in case.resolved if run.agent in (a, b))
    said = [_Comment(run, one) for run in runs for one in case.shown[run].findings]
    rounds = Counter(run.agent for run in runs)
    for group in _same_points(case, said):
        if not any(within.may_count(one.resolved.outcomes) for one in group):
            continue
        ours, theirs = ([one for one in group if one.run.agent == agent] for agent in (a, b))
        in_a, in_b = (
            InRounds(len({one.run for one in own}), rounds[agent])
            for agent, own in ((a, ours), (b, theirs))
        )
        shown = min(ours or theirs, key=lambda one: COMMENTS.index(_kind(case, one.resolved)))
        kind = _kind(case, shown.resolved)
        yield ChangeEntry(
            kind,
            _movement(ours, theirs),
            case.pr,
            shown.resolved.finding,
            shown.run,
            in_a,
            in_b,
            why=(_reason(case, ours) or _reason(case, theirs)) if kind == "noise" else "",
            was_noise=any(_kind(case, one.resolved) == "noise" for one in theirs),
        )


def _kind(case: Case, resolved: ResolvedFinding) -> EntryKind:
    if resolved.is_noise:
        return "noise"
    if any(case.golden[index].finding.label.valid for index in resolved.linked):
        return "match"
    return "beyond_golden" if resolved.status == "novel_tp" else "unlabelled"


def _same_points(case: Case, said: Sequence[_Comment]) -> list[list[_Comment]]:
    """By their golden finding, or else by their words. True and false are never one point."""
    groups: dict[Hashable, list[_Comment]] = defaultdict(list)
    loose = []
    for one in said:
        index = shown_golden(case.resolver, one.resolved)
        if index is None or one.resolved.status == "novel_fp":
            loose.append(one)
        else:
            groups["golden", index].append(one)
    issues = issues_by_words(case.pr, [Member(one.run, one.resolved.finding) for one in loose])
    by_issue = list(zip(issues, loose, strict=True))
    false = {issue for issue, one in by_issue if one.resolved.status == "novel_fp"}
    for issue, one in by_issue:
        groups[issue, issue in false and one.resolved.status == "novel_tp"].append(one)
    return list(groups.values())


def _reason(case: Case, said: Sequence[_Comment]) -> str:
    """The commonest."""
    reasons = Counter(noise_reason(case, resolved) for _, resolved in said)
    return max(sorted(filter(None, reasons)), key=reasons.__getitem__, default="")
