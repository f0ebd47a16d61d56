"""The CI gate's rule: what stands against a candidate, on the PRs it shares with a baseline."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from rbtui.core.scoring.bootstrap import ROUNDING, Bootstrap, Resampled
from rbtui.core.scoring.columns import lower_is_better
from rbtui.core.scoring.counts import COUNT_NAMES, Counts
from rbtui.core.scoring.metrics import PER_PR, RATIOS, Estimate

_NOISE = "false_alarms_per_pr"
# A smaller one would often fail equal reviewers on 50 PRs with one golden finding each.
_LARGE_DROP = 1 / 3


class Objection(NamedTuple):
    reason: Literal["worse", "pending", "undefined", "too few"]
    column: str
    candidate: Estimate
    baseline: Estimate
    prs: int  # those that bear on the figure


def objections(drawn: Bootstrap, candidate: int, baseline: int, ranking: str) -> list[Objection]:
    """None, if the candidate passes."""
    pair = (candidate, baseline)
    found = [_objection(drawn, column, *pair) for column in (ranking, "grounded_recall")]
    # While matches are this open it fails anyway, and its few sure hits say nothing against it.
    is_open = found[1] is not None and found[1].reason == "pending"
    found += [o for o in _on_noise(drawn, *pair) if o and (o.column == _NOISE or not is_open)]
    return list(dict.fromkeys(filter(None, found)))


def _on_noise(drawn: Bootstrap, candidate: int, baseline: int) -> Iterator[Objection | None]:
    """Most judges label no unmatched finding, so pending noise needs a figure to stand in."""
    gap, _, significance = drawn.of(_NOISE).difference(candidate, baseline)
    if not gap.pending or significance in ("better", "worse"):
        yield _objection(drawn, _NOISE, candidate, baseline)
        return
    known = Bootstrap(_sure_hits(drawn.counts), drawn.membership, drawn.beta, drawn.micro)
    ours, theirs = (known.of("hit_rate").figure(agent).low for agent in (candidate, baseline))
    if not ours and not theirs:  # with no hit on either side, all that they say may be noise
        yield _objection(known, "findings_per_pr", candidate, baseline)
    elif ours is not None and theirs is not None:
        yield _objection(known, "hit_rate", candidate, baseline)


def _sure_hits(counts: Counts) -> Counts:
    """Under a filter an unlabelled finding may lie outside it. Here it counts, on both sides."""
    hits, others, findings = map(COUNT_NAMES.index, RATIOS["hit_rate"])
    array = counts.array.copy()
    array[hits, 1] = array[hits, 0]
    array[[others, findings], 0] = array[[others, findings], 1]
    return Counts(array)


def _objection(drawn: Bootstrap, column: str, candidate: int, baseline: int) -> Objection | None:
    figures = drawn.of(column)
    significance = figures.difference(candidate, baseline).significance
    facts = figures.figure(candidate), figures.figure(baseline), figures.prs(candidate, baseline)
    if significance == "better":
        return None
    if significance != "too close to call":
        return Objection(significance, column, *facts)
    if _may_be_far_worse(figures, column, candidate, baseline):
        return Objection("too few", column, *facts)
    return None


def _may_be_far_worse(figures: Resampled, column: str, candidate: int, baseline: int) -> bool:
    """Whether the candidate lost somewhere, is not ahead, and a large loss is not ruled out."""
    less = lower_is_better(column)
    pair = (baseline, candidate) if less else (candidate, baseline)
    lead, interval, _ = figures.difference(*pair)  # below zero, the candidate is behind
    if (lead.low or 0) > ROUNDING or figures.least_gap(*pair) > -ROUNDING:
        return False
    if interval is None:
        return True
    ours, theirs = figures.figure(candidate).low or 0, figures.figure(baseline).low or 0
    if column in PER_PR and less:
        # It may have trebled, or it has doubled; below one for each PR that says little.
        return -interval[0] > 2 * max(theirs, 1) or ours - theirs >= max(theirs, 1) - ROUNDING
    if less:  # a share that should be low is judged by the rest, which should be high
        ours, theirs = 1 - ours, 1 - theirs
    return -interval[0] > _LARGE_DROP or ours <= theirs / 2 + ROUNDING
