"""The places that explain a finding, in the order in which to visit them."""

from collections.abc import Iterable
from typing import NamedTuple

from rbtui.core.details import Location, flows_of, further_places, related_places
from rbtui.core.records import Finding


class TrailStop(NamedTuple):
    place: Location
    series: str  # "Step", "Flow 2, step", "Related place" or "Further place"
    number: int
    total: int

    @property
    def name(self) -> str:
        return f"{self.series} {self.number} of {self.total}"


def trail_of(findings: Iterable[Finding]) -> list[TrailStop]:
    """Each data flow from its source on, then the other places. Of one issue's findings."""
    details = [finding.details for finding in findings]
    flows = list(dict.fromkeys(tuple(flow) for one in details for flow in flows_of(one)))
    series = {
        f"Flow {number}, step" if len(flows) > 1 else "Step": flow
        for number, flow in enumerate(flows, 1)
    }
    for name, places_in in (("Related place", related_places), ("Further place", further_places)):
        series[name] = tuple(dict.fromkeys(place for one in details for place in places_in(one)))
    return [
        TrailStop(place, name, number, len(places))
        for name, places in series.items()
        for number, place in enumerate(places, 1)
    ]
