"""What people's verdicts alone leave possible for a review. No completion may go beyond it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rbtui.core.labels import NO_LABEL
from rbtui.core.records import Review
from rbtui.core.scoring.counts import COUNTED_ROLES, Floats
from rbtui.core.scoring.outcomes import Facets
from rbtui.core.scoring.resolution import Evidence, Resolver

# A row for each possible outcome of each finding. FIRST marks where a finding's rows start.
ROUND, FIRST, ROLES, FACETS = COLUMNS = range(4)
_LIMITED = (
    "true_count", "useful_count", "matched_tp_count", "matched_fp_count", "unmatched_tp_count",
)  # fmt: skip
Limits: TypeAlias = dict[str, Floats]  # by count: [least or most, round, PR]


def without_judge(resolver: Resolver) -> Resolver:
    return Resolver(resolver.golden, Evidence(verdicts=resolver.evidence.verdicts))


def possible_outcomes(by_people: Resolver, review: Review) -> Iterator[tuple[bool, int, Facets]]:
    unlabelled = tuple(replace(finding, label=NO_LABEL) for finding in review.findings)
    for resolved in by_people.resolve(replace(review, findings=unlabelled)).findings:
        for place, (roles, facets) in enumerate(resolved.outcomes):
            if facets:
                yield place == 0, roles, facets


def limits_of(
    first: NDArray[np.integer],
    roles: NDArray[np.integer],
    cells: NDArray[np.intp],
    shape: tuple[int, ...],
) -> Limits:
    """`cells` places each row in [round, PR]. A cell without any row has no limit."""
    starts, size = np.flatnonzero(first), int(np.prod(shape))
    possible, cells = np.bitwise_or.reduceat(roles, starts).astype(np.intp), cells[starts]
    unlimited = np.where(np.bincount(cells, minlength=size), 0, np.inf)
    return {
        name: np.array(
            [
                np.bincount(cells, possible & ~COUNTED_ROLES[name] == 0, size),
                np.bincount(cells, possible & COUNTED_ROLES[name] != 0, size) + unlimited,
            ]
        ).reshape(2, *shape)
        for name in _LIMITED
    }
