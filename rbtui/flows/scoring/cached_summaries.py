"""Summaries of PRs, kept between runs. One is found only while nothing it came from has changed."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, NewType, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from rbtui.core.judgments import JudgeIdentity
from rbtui.core.records import Review, RunKey
from rbtui.core.scoring.counts import OutcomeCounter, PrOutcomes
from rbtui.core.scoring.outcomes import Outcome, PossibleOutcomes
from rbtui.flows.prs.pr_cache import PrCache
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.typed_json import StoredAs, TypedJson

Summary = TypeVar("Summary")
# Numbers hold only within one counter, so what they stand for is stored in their place.
_RunNumber = NewType("_RunNumber", int)
_OutcomesNumber = NewType("_OutcomesNumber", int)


@dataclass(frozen=True, eq=False)
class BareReviews(Mapping[RunKey, Review]):
    """A PR's, without findings. A ranking needs only the runs, so the rest is parsed on demand."""

    pr_key: str
    runs: tuple[RunKey, ...]
    as_json: str

    @classmethod
    def of(cls, pr_key: str, reviews: Mapping[RunKey, Review]) -> Self:
        rest = [(r.status, r.duration_ms, dict(r.usage), dict(r.details)) for r in reviews.values()]
        return cls(pr_key, tuple(reviews), json.dumps(rest))

    @cached_property
    def _reviews(self) -> dict[RunKey, Review]:
        pairs = zip(self.runs, json.loads(self.as_json), strict=True)
        return {run: Review(run, self.pr_key, (), *rest) for run, rest in pairs}

    def __getitem__(self, run: RunKey) -> Review:
        return self._reviews[run]

    def __iter__(self) -> Iterator[RunKey]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)


class _StoredOutcomes(NamedTuple):
    """`PrOutcomes` with each number listed once, and arrays that index those lists."""

    distinct_runs: list[_RunNumber]
    runs: NDArray[np.unsignedinteger]
    distinct_outcomes: list[_OutcomesNumber]
    outcomes: NDArray[np.unsignedinteger]

    @classmethod
    def of(cls, pr: PrOutcomes) -> "_StoredOutcomes":
        return cls(*_distinct(pr.runs), *_distinct(pr.outcomes))

    def restored(self) -> PrOutcomes:
        return PrOutcomes(
            np.array(self.distinct_runs, np.int32).take(self.runs),
            np.array(self.distinct_outcomes, np.int32).take(self.outcomes),
        )


def _distinct(numbers: NDArray[np.int32]) -> tuple[list[Any], NDArray[np.unsignedinteger]]:
    distinct, places = np.unique(numbers, return_inverse=True)
    return distinct.tolist(), places.astype(np.min_scalar_type(len(distinct)))


class CachedSummaries(PrCache, Generic[Summary]):
    def __init__(
        self,
        kind: type[Summary],
        workspace: Workspace,
        judge: JudgeIdentity,
        options: object,
        counter: OutcomeCounter,
    ) -> None:
        super().__init__(kind, workspace, judge, options)
        index = counter.index
        known: dict[Outcome, Outcome] = {}

        def number(possible: PossibleOutcomes) -> int:
            """Thousands of sets are made of far fewer outcomes, so each is held once."""
            return index.number(tuple(map(known.setdefault, possible, possible)))

        special = {
            PrOutcomes: StoredAs(_StoredOutcomes, _StoredOutcomes.of, _StoredOutcomes.restored),
            _RunNumber: StoredAs(RunKey, counter.run_of, counter.run_number),
            _OutcomesNumber: StoredAs(PossibleOutcomes, index.__getitem__, number),
        }
        self._form = TypedJson(kind, special)

    def get(self, pr_key: str, variant: object = None) -> Summary | None:
        content = self.read(pr_key, variant)
        return self._form.loads(content) if content else None

    def put(self, pr_key: str, summary: Summary, variant: object = None) -> None:
        self.write(pr_key, self._form.dumps(summary), variant)
