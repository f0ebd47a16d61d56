"""Which reviewers no other beats on both counts: what it catches, and what there is to read."""

from collections.abc import Mapping
from typing import TypeVar

Key = TypeVar("Key")


def pareto_front(points: Mapping[Key, tuple[float, float]]) -> set[Key]:
    """Each point is (caught, to read). Equal points are both on the front."""
    return {
        key
        for key, own in points.items()
        if not any(to != own and to[0] >= own[0] and to[1] <= own[1] for to in points.values())
    }
