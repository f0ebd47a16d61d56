"""How often each tool and rule has been right, by people's verdicts over all scans."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from rbtui.core.records import Finding
from rbtui.core.triage.query import Queried
from rbtui.core.triage.standing_rules import StandingRule, rule_verdicts
from rbtui.core.triage.verdicts import first_uid
from rbtui.flows.triage.history.decided_findings import joined
from rbtui.flows.triage.history.scan_summaries import ScanSummaries, ScanSummary
from rbtui.flows.workspace import Workspace

# A tool, a rule, the truth, and the bulk verdict or standing rule that said so, if one did.
_Decided: TypeAlias = tuple[str, str, bool | None, str]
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
    def __init__(self, sizes: Mapping[_Decided, int] | None = None) -> None:
        self.overall = VerdictTally()
        self._tallies: dict[tuple[str, str | None], VerdictTally] = defaultdict(VerdictTally)
        for (tool, rule, true, action), size in (sizes or {}).items():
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
    by_repository = defaultdict(list)
    with workspace.store.snapshot():
        summaries = ScanSummaries(workspace)
        for pr in summaries.scans:
            by_repository[pr.nwo].append(summaries.of(pr))
        sizes: Counter[_Decided] = Counter()
        for nwo, scans in by_repository.items():
            sizes += _by_people(scans)
            sizes += _by_rules(scans, workspace.store.standing_rules.standing(nwo))
    return TrackRecord(sizes)


def _by_people(scans: Sequence[ScanSummary]) -> Counter[_Decided]:
    """Each finding once, with the last word on it."""
    words = [word for scan in scans for word in scan.words]
    actions = {uid: action for scan in scans for uid, action in scan.actions.items()}
    sharing = defaultdict(list)
    for place, (_, tool, _, _, _, names) in enumerate(words):
        for name in names:
            sharing[tool, name].append(place)
    sizes: Counter[_Decided] = Counter()
    for places in joined(len(words), (one for one in sharing.values() if len(one) > 1)):
        _, tool, rule, true, uid, _ = words[max(places, key=lambda at: (words[at][0], at))]
        if uid:
            sizes[tool, rule, true, actions.get(uid, "")] += 1
    return sizes


def _by_rules(scans: Sequence[ScanSummary], rules: Sequence[StandingRule]) -> Counter[_Decided]:
    """A standing rule meets the same findings in scan after scan, so only its largest counts."""
    kinds = list({(t, r, f) for scan in scans for t, r, f, _ in scan.undecided} if rules else ())
    findings = (
        Queried(Finding("", file, rule=rule, id=str(number)), tool)
        for number, (tool, rule, file) in enumerate(kinds)
    )
    decided = {}
    for verdict in rule_verdicts(rules, "", findings):
        tool, rule, _ = kind = kinds[int(verdict.change.subject)]
        true = bool(verdict.change.value) if verdict.change.kind == "valid" else None
        decided[kind] = tool, rule or "", true, first_uid(verdict.uid)
    largest: Counter[_Decided] = Counter()
    for scan in scans if decided else ():
        sizes: Counter[_Decided] = Counter()
        for tool, rule, file, count in scan.undecided:
            if said := decided.get((tool, rule, file)):
                sizes[said] += count
        largest |= sizes
    return largest
