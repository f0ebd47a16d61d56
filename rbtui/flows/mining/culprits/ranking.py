"""Ranking the commits that may have brought the fault that a fix mends."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from rbtui.core.mining.fix_messages import reformats
from rbtui.core.mining.merges import History
from rbtui.flows.mining.culprits.blame import Blamer
from rbtui.flows.mining.culprits.corrections import Hit
from rbtui.flows.mining.culprits.places import mended_places
from rbtui.flows.mining.fixes import Fix
from rbtui.repos.history import Origin
from rbtui.repos.mirror import Mirror

_STRONG, _MOST = 0.6, 10


class Culprit(NamedTuple):
    """A commit that may have brought the fault. `hits` is the mended code that it added."""

    commit: str
    probability: float
    evidence: tuple[str, ...]
    hits: tuple[Hit, ...]
    named: bool = False  # by the row, or by the fix's message

    @property
    def is_strong(self) -> bool:
        """Whether the fault can be taken as traced to it."""
        return bool(self.hits) and (self.named or self.probability >= _STRONG)


class Tracer:
    def __init__(self, repository: Mirror, history: History) -> None:
        self._repository, self._history = repository, history
        self._blamer = Blamer(repository, history)

    def culprits(
        self, fixes: Sequence[Fix], report: str = "", named: Collection[str] = ()
    ) -> list[Culprit]:
        """The likeliest first. `fixes` mend one fault, which `report` describes."""
        places = mended_places(self._repository, fixes, report)
        asked = [
            Origin(fix.before, corrected.file.old_path or "", line)
            for fix, corrected, suspect in places
            for line in suspect.lines
        ]
        origins = self._blamer.origins(asked)
        hits: dict[str, list[Hit]] = defaultdict(list, {sha: [] for sha in sorted(named)})
        for fix, corrected, suspect in places:
            written = defaultdict(list)
            for line in suspect.lines:
                if origin := origins.get(Origin(fix.before, corrected.file.old_path or "", line)):
                    written[origin.commit].append((origin, corrected.lines[line - 1]))
            for sha, lines in written.items():
                commit = self._history.commits.get(sha)
                if commit and len(commit.parents) == 1 and not reformats(commit.subject):
                    hits[sha].append(Hit(corrected, suspect, lines))
        whole = sum(suspect.weight for _, _, suspect in places) or 1
        found = [
            Culprit(
                sha,
                (sha in named) / len(named) if named else 0.7 * sum(h.weight for h in own) / whole,
                ("Wrote code that the fix changes",) if own else (),
                tuple(own),
                sha in named,
            )
            for sha, own in hits.items()
        ]
        return sorted(found, key=lambda one: (-one.probability, one.commit))[:_MOST]
