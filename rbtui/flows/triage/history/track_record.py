"""How often each tool and rule has been right, by people's verdicts over all scans."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from rbtui.flows.triage.history.decided_findings import DecidedFinding, decided_findings
from rbtui.flows.workspace import Workspace

_PRIOR_LOOKS = 2  # that a tool's rate counts for within a rule's, and the overall one in a tool's


@dataclass(slots=True)
class VerdictTally:
    """Counts of findings. `true` and `false` were decided one by one."""

    true: int = 0
    false: int = 0
    bulk_true: int = 0  # by a bulk verdict or a standing rule
    bulk_false: int = 0
    wont_fix: int = 0  # and not called true or false
    true_looks: float = 0.0  # in which n findings decided at once count as √n
    false_looks: float = 0.0

    def add(self, true: bool | None, size: int, in_bulk: bool) -> None:
        looks = math.sqrt(size) if in_bulk else size
        if true is None:
            self.wont_fix += size
        elif true:
            self.true_looks += looks
            self.bulk_true += size * in_bulk
            self.true += size * (not in_bulk)
        else:
            self.false_looks += looks
            self.bulk_false += size * in_bulk
            self.false += size * (not in_bulk)

    @property
    def looks(self) -> float:
        return self.true_looks + self.false_looks

    @property
    def precision(self) -> float | None:
        return self.true_looks / self.looks if self.looks else None

    def smoothed(self, prior: float) -> float:
        return (self.true_looks + _PRIOR_LOOKS * prior) / (self.looks + _PRIOR_LOOKS)

    @property
    def text(self) -> str:
        """Such as "3 of 314 true, 300 in bulk". Empty when nothing was called true or false."""
        bulk = self.bulk_true + self.bulk_false
        if not (decided := self.true + self.false + bulk):
            return ""
        share = f"{self.true + self.bulk_true:,} of {decided:,} true"
        return f"{share}, {'all' if bulk == decided else f'{bulk:,}'} in bulk" if bulk else share


class TrackRecord:
    def __init__(self, findings: Iterable[DecidedFinding] = ()) -> None:
        self.overall = VerdictTally()
        self._tallies: dict[tuple[str, str | None], VerdictTally] = defaultdict(VerdictTally)
        said = (one.last_word for one in findings)
        sizes = Counter((one.tool, one.finding.rule or "", one.true, one.action) for one in said)
        for (tool, rule, true, action), size in sizes.items():
            for tally in (self.overall, self._tallies[tool, None], self._tallies[tool, rule]):
                tally.add(true, size, bool(action))

    def of(self, tool: str, rule: str | None = None) -> VerdictTally:
        """A tool's, or one of its rules'. The rule "" stands for its findings that name none."""
        return self._tallies.get((tool, rule)) or VerdictTally()

    def chance(self, tool: str, rule: str | None = None) -> float:
        """That its next finding is true. Few verdicts lean on the tool's, and those on all."""
        by_tool = self.of(tool).smoothed(self.overall.smoothed(0.5))
        return self.of(tool, rule).smoothed(by_tool) if rule else by_tool

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each tool and then its rules, the likeliest to be right first, in their JSON form."""
        for tool, rule in sorted(self._tallies, key=self._turn):
            if rule == "":
                continue
            tally = self.of(tool, rule)
            yield {
                "tool": tool,
                "rule": rule,
                "true": tally.true,
                "false": tally.false,
                "bulk_true": tally.bulk_true,
                "bulk_false": tally.bulk_false,
                "wont_fix": tally.wont_fix,
                "precision": tally.precision,
                "chance": self.chance(tool, rule),
            }

    def _turn(self, key: tuple[str, str | None]) -> tuple[object, ...]:
        tool, rule = key
        return -self.chance(tool), tool, rule is not None, -self.chance(*key), rule or ""


def track_record(workspace: Workspace) -> TrackRecord:
    return TrackRecord(decided_findings(workspace))
