"""What one agent did about one true golden finding, over all its rounds."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from rbtui.core.records import Finding, RunKey
from rbtui.core.scoring import statuses
from rbtui.core.scoring.statuses import Badge

# Of a round, and of a cell. A cell may also be "some": caught, but not surely in every round.
CatchResult: TypeAlias = Literal["caught", "some", "missed", "pending", "not_reviewed"]
RESULT_BADGES: dict[CatchResult, Badge] = {
    "caught": statuses.MATCHED._replace(word="caught", meaning="Caught in every round."),
    "some": Badge("◐", "in some rounds", "accent", "Caught, but not in every round."),
    "missed": statuses.MISSED._replace(meaning="Missed in every round."),
    "pending": statuses.PENDING._replace(meaning="Not decided yet, so it is no miss."),
    "not_reviewed": statuses.UNREVIEWED._replace(
        word="not reviewed", meaning="A review failed or is absent, so it is no miss."
    ),
}


class RoundResult(NamedTuple):
    """One round. `said` holds the findings that are or may be the golden one or, after a miss,
    those on its lines."""

    run: RunKey
    result: CatchResult
    said: tuple[Finding, ...] = ()
    failure: str = ""


@dataclass(frozen=True, slots=True)
class CatchCell:
    rounds: tuple[RoundResult, ...]

    def count(self, *results: CatchResult) -> int:
        return sum(one.result in results for one in self.rounds)

    @property
    def result(self) -> CatchResult:
        if caught := self.count("caught"):
            return "caught" if caught == len(self.rounds) else "some"
        if self.count("pending"):
            return "pending"
        return "not_reviewed" if self.count("not_reviewed") else "missed"

    @property
    def badge(self) -> Badge:
        return RESULT_BADGES[self.result]

    @property
    def written(self) -> str:
        """Such as 'missed', '2 of 3', or '1–2 of 3' while a round is open."""
        least, most = self.count("caught"), len(self.rounds) - self.count("missed")
        if least == most and self.result == "some":
            return f"{least} of {len(self.rounds)}"
        if least < most and self.count("caught", "missed"):
            return f"{least}–{most} of {len(self.rounds)}"
        return self.badge.word

    @property
    def telling_round(self) -> RoundResult:
        """The round that best shows why the cell is what it is."""
        order = ("caught", "pending", "missed", "not_reviewed")
        return min(self.rounds, key=lambda one: (order.index(one.result), not one.said))
