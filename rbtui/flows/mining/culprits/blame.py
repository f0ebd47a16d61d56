"""Who wrote a line: blame, carried on past commits that only moved or restyled it.

Git's own `-M` and `-C` also follow copies, and so would blame a PR for a line that another one
pasted. Here a line has moved only if the same commit removed it somewhere.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from rbtui.core.errors import RbtuiError
from rbtui.core.mining.merges import History
from rbtui.core.mining.moves import Moves
from rbtui.repos import history as git
from rbtui.repos.history import Origin
from rbtui.repos.repository import Repository

_MOST_MOVES = 8  # of one line
_LARGEST_DIFF = 30_000  # lines; in a larger commit, only moves within a file are seen


class Blamer:
    def __init__(self, repository: Repository, history: History) -> None:
        self._repository, self._history = repository, history
        self._moves = lru_cache(16)(self._read_moves)
        self._is_huge = lru_cache(None)(self._measure)

    def origins(self, lines: Iterable[Origin], not_before: str = "") -> dict[Origin, Origin]:
        """Where each line was written. Those that `not_before` already had are left out."""
        written, pending = {}, {line: line for line in lines}
        for _ in range(_MOST_MOVES):
            blamed = self._blame(pending.values(), not_before)
            found = {line: blamed[at] for line, at in pending.items() if at in blamed}
            pending = {}
            for line, origin in found.items():
                if earlier := self._moved_from(origin):
                    pending[line] = earlier
                else:
                    written[line] = origin
        return written

    def _blame(self, lines: Iterable[Origin], not_before: str) -> dict[Origin, Origin]:
        by_file = defaultdict(set)
        for commit, path, line in lines:
            by_file[commit, path].add(line)
        return {
            Origin(commit, path, line): origin
            for (commit, path), numbers in by_file.items()
            for line, origin in git.blame(
                self._repository, commit, path, numbers, not_before
            ).items()
        }

    def _moved_from(self, origin: Origin) -> Origin | None:
        known = self._history.commits.get(origin.commit)
        parents = known.parents if known else ()
        if not parents:
            return None
        span = (parents[0], origin.commit)
        moves = self._moves(span, origin.path if self._is_huge(span) else "")
        place = moves.source_of(origin.path, origin.line)
        return Origin(parents[0], *place) if place else None

    def _measure(self, span: tuple[str, str]) -> bool:
        [files] = git.counts_of(self._repository, [span])
        return files is None or sum(file.lines for file in files) > _LARGEST_DIFF

    def _read_moves(self, span: tuple[str, str], only: str) -> Moves:
        try:
            return Moves(self._repository.changes(*span, [only] if only else ()))
        except RbtuiError:  # the clone lacks the file
            return Moves(())
