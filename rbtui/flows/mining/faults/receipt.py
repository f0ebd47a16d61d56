"""What a trace did with each row."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from rbtui.core.mining.routes import REPLAYED, TRACED, routes_of, taken_route
from rbtui.core.text import counted
from rbtui.flows.golden.edit import ID_SHOWN, GoldenRow
from rbtui.flows.golden.gather import tally

PROPOSED = "proposed"


@dataclass(frozen=True, slots=True)
class TracedRow:
    """`golden` is there when the row is proposed. `earlier`: this trace changed nothing of it."""

    id: str
    status: str = PROPOSED
    note: str = ""
    golden: GoldenRow | None = None
    earlier: bool = False

    @property
    def route(self) -> str:
        if self.golden is None:
            return ""
        return REPLAYED if self.golden.pr.kind == "replayed" else TRACED

    @property
    def reason(self) -> str:
        """Why it took this route, or none."""
        if self.golden is None:
            return self.note
        taken = taken_route(self.golden.finding)
        best = next((route for route in routes_of(self.golden.finding) if route.commit), None)
        if taken and taken.commit:
            why = f"Brought by {taken.commit[:ID_SHOWN]} ({taken.probability:.0%})."
        elif best and not best.head:
            culprit = best.commit[:ID_SHOWN]
            why = f"Its likeliest culprit, {culprit}, has no diff with the faulty code."
        elif best:
            why = f"Its likeliest culprit, {best.commit[:ID_SHOWN]}, has {best.probability:.0%}."
        else:
            why = "No culprit was found."
        return f"{why} {self.note}".strip()

    @property
    def short_id(self) -> str:
        return self.id[:ID_SHOWN] if len(self.id) == 40 and self.id.isalnum() else self.id

    def cells(self) -> list[str]:
        """Its id, its route or why it has none, its PR, its place and the reason."""
        if self.golden is None:
            return [self.short_id, self.status, "", "", self.reason]
        pr, finding = self.golden.pr, self.golden.finding
        return [self.short_id, self.route, pr.key, finding.place, self.reason]

    def as_json(self) -> dict[str, Any]:
        routes = routes_of(self.golden.finding) if self.golden else []
        culprits = [
            {
                "commit": route.commit,
                "probability": route.probability,
                "subject": route.subject,
                "evidence": route.evidence.splitlines(),
            }
            for route in routes
            if route.commit
        ]
        row = {"id": self.id, "status": self.status, "reason": self.reason, "culprits": culprits}
        if self.golden is None:
            return row
        finding = self.golden.finding
        return row | {
            "route": self.route,
            "pr_key": self.golden.pr.key,
            "finding_id": finding.id,
            "file": finding.file,
            "start_line": finding.start_line,
            "end_line": finding.end_line,
        }


@dataclass(slots=True)
class Tracing:
    """What one run did. `rows` are in the order of the files."""

    set_name: str
    rows: list[TracedRow] = field(default_factory=list)
    clean_keys: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def pr_keys(self) -> list[str]:
        faulty = (row.golden.pr.key for row in self.rows if row.golden)
        return list(dict.fromkeys([*faulty, *self.clean_keys]))

    def summary(self) -> list[str]:
        proposed = [row for row in self.rows if row.golden]
        first = f"Proposed {len(proposed):,} of {counted(len(self.rows), 'row')}"
        if proposed:
            prs = counted(len(self.pr_keys) - len(self.clean_keys), "PR")
            routes = tally(Counter(row.route for row in proposed))
            first += f", on {prs} in the set {self.set_name}: {routes}"
        failed = Counter(row.status for row in self.rows if not row.golden)
        earlier = sum(row.earlier for row in proposed)
        return [
            f"{first}.",
            *([f"Of those, {earlier:,} came from an earlier trace."] if earlier else []),
            *([f"Not proposed: {tally(failed)}."] if failed else []),
            *self.notes,
        ]

    def lines(self) -> list[str]:
        """The summary, and a line for each row."""
        return [*self.summary(), "", *("  ".join(filter(None, row.cells())) for row in self.rows)]
