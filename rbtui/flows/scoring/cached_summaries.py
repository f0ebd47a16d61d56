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
from rbtui.core.workspace_files import SCORE_CACHE
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.cache_folder import CacheFolder, stamped
from rbtui.formats.common.typed_json import StoredAs, TypedJson
from rbtui.store.stamps import Stamps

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


class CachedSummaries(Generic[Summary]):
    """`options` is whatever else a summary depends on, besides the workspace and the judge."""

    def __init__(
        self,
        kind: type[Summary],
        workspace: Workspace,
        judge: JudgeIdentity,
        options: object,
        counter: OutcomeCounter,
    ) -> None:
        self._kind, self._group = kind.__name__, repr((judge.name, options))
        self._folder = CacheFolder(workspace.home / SCORE_CACHE, self._group)
        self._stamps = Stamps(workspace.store.connection, judge)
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
        """`variant` is whatever else this one PR's summary depends on."""
        place = self._place(pr_key, variant)
        content = self._folder.read(*place) if place else None
        return self._form.loads(content) if content else None

    def put(self, pr_key: str, summary: Summary, variant: object = None) -> None:
        """Call it inside the snapshot that the summary was read from."""
        if place := self._place(pr_key, variant):
            self._folder.write(*place, self._form.dumps(summary))

    def key(self, pr_key: str) -> str | None:
        """Equal keys mean equal cases. None if that cannot be known."""
        place = self._place(pr_key, None)
        return place[1] if place else None

    def _place(self, pr_key: str, variant: object) -> tuple[str, str] | None:
        """The file's name and key."""
        if not (stamp := self._stamps.of(pr_key)):
            return None
        name = stamped(stamp, self._kind)
        return name, repr((name, pr_key, self._stamps.shared, self._group, variant))
