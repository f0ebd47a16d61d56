"""The PRs on which a known fault can be shown. They are kept in its golden finding's source."""

from typing import Any, NamedTuple

from rbtui.core.details import has_shape
from rbtui.core.golden.proposals import Source, sources_of
from rbtui.core.prs.line_map import LineSpan
from rbtui.core.records import Finding

TRACED, REPLAYED = "traced", "replayed"


class Route(NamedTuple):
    """A commit that may have brought the fault or, without one, the replay.

    `head` is empty if no diff of that commit holds the code that the fix mends.
    """

    commit: str = ""
    probability: float = 0.0
    subject: str = ""
    date: str = ""
    evidence: str = ""
    number: int = 0
    base: str = ""
    head: str = ""
    landed: str = ""
    title: str = ""
    body: str = ""
    file: str = ""
    start_line: int = 0
    end_line: int = 0

    @property
    def name(self) -> str:
        return TRACED if self.commit else REPLAYED

    @property
    def line(self) -> str:
        """For a list of candidates."""
        if not self.commit:
            return "replay: the code before the fix, shown as newly written"
        lacking = "" if self.head else " (no diff with the faulty code)"
        return f"{self.probability:3.0%} {self.commit[:8]} {self.date}{lacking} {self.subject}"

    def at(self, span: LineSpan) -> "Route":
        return self._replace(file=span.path, start_line=span.start, end_line=span.end)

    def stored(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value}


def traced_source(finding: Finding) -> Source | None:
    return next((one for one in sources_of(finding) if isinstance(one.get("routes"), list)), None)


def routes_of(finding: Finding) -> list[Route]:
    """The likeliest commit first, and the replay last."""
    kinds = {name: type(value) for name, value in Route._field_defaults.items()}
    return [
        Route(**entry)
        for entry in (traced_source(finding) or {}).get("routes", ())
        if has_shape(entry, kinds)
    ]


def taken_route(finding: Finding) -> Route | None:
    commit = (traced_source(finding) or {}).get("culprit", "")
    return next((route for route in routes_of(finding) if route.commit == commit), None)
