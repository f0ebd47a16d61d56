"""Ranking the commits that may have brought the fault that a fix mends."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rbtui.core.mining.culprits import likelihood
from rbtui.core.mining.culprits.mentions import mentions
from rbtui.core.mining.culprits.words import likeness
from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.merges import History
from rbtui.core.mining.suspects import telling
from rbtui.flows.mining.culprits.candidates import Candidates
from rbtui.flows.mining.culprits.commits import Commits
from rbtui.flows.mining.culprits.corrections import Hit
from rbtui.flows.mining.culprits.file_history import FileHistories
from rbtui.flows.mining.culprits.places import Place
from rbtui.flows.mining.fixes import Fix
from rbtui.repos import history as git
from rbtui.repos.history import Origin
from rbtui.repos.mirror import Mirror

_MOST = 10
_ALIKE, _SHORTEST_ALIKE, _MOST_PLACES, _MOST_LINES = 0.75, 12, 12, 10
_SAME_PLACE = 30  # lines


class Culprit(NamedTuple):
    """A commit that may have brought the fault. `hits` is the mended code that it added."""

    commit: str
    probability: float
    evidence: tuple[str, ...]
    hits: tuple[Hit, ...]
    named: bool = False  # by the row, or by the fix's message
    doubtful: bool = False  # even if it is likely, its diff may not show the fault

    @property
    def is_strong(self) -> bool:
        """Whether the fault can be taken as traced to it."""
        likely = self.probability >= likelihood.STRONG and not self.doubtful
        return bool(self.hits) and (self.named or likely)


class Tracer:
    """It keeps the history of each file that it has read, so use one for many fixes."""

    def __init__(self, repository: Mirror, history: History) -> None:
        self._repository, self._length = repository, len(history.commits)
        self._commits = commits = Commits(repository, history)
        self.files = FileHistories(repository, lambda sha: commits[sha].parents)

    def candidates(self, fixes: Sequence[Fix], report: str = "") -> Candidates:
        self.files.make_room()
        return Candidates(self._repository, self._commits, self.files, fixes, report)

    def culprits(
        self, fixes: Sequence[Fix], report: str = "", named: Collection[str] = ()
    ) -> list[Culprit]:
        """The likeliest first. `fixes` mend one fault, which `report` describes.

        `named` are said to have brought it. A merge stands for the likeliest of its commits.
        """
        if not fixes:
            return []
        commits, found = self._commits, self.candidates(fixes, report)
        weights = likelihood.REPORTED if report.strip() else likelihood.UNREPORTED
        others = math.inf if commits.boundary else self._length - len(found.signals)
        chances = likelihood.probabilities(found.signals, weights, others)
        unfit = commits.boundary | {fix.commit.sha for fix in fixes}

        def likeliest(groups: Iterable[Iterable[str]]) -> list[str]:
            fit = ([sha for sha in group if sha not in unfit] for group in groups)
            return sorted({max(own, key=lambda sha: chances.get(sha, 0)) for own in fit if own})

        here = self._repository.commits_among(named)
        by_row = likeliest(map(commits.brought_by, sorted(here)))
        blamed, followed = (likeliest(self._mentioned(fixes, sure)) for sure in (True, False))
        sure = by_row or blamed
        chances = likelihood.pointed_at(chances, followed, likelihood.FOLLOWED_UP)
        chances = likelihood.pointed_at(chances, sure, likelihood.NAMED)
        words = dict.fromkeys(followed, "The fix's message follows it up")
        words |= dict.fromkeys(blamed, "The fix's message blames it")
        words |= dict.fromkeys(by_row, "The report names it")

        def culprit(sha: str) -> Culprit:
            hits = found.authors.hits.get(sha, [])
            evidence = found.evidence(sha) if sha in found.signals else ()
            if sha in sure and not hits and (hits := self._alike(sha, found.places)):
                evidence = ("Added lines like those that the fix mends", *evidence)
            said = (words[sha],) if sha in words else ()
            doubtful = likelihood.is_doubtful(found.signals.get(sha, likelihood.Signals()))
            return Culprit(
                sha, chances[sha], (*said, *evidence), tuple(hits), sha in sure, doubtful
            )

        ranked = sorted(chances.keys() - unfit, key=lambda s: (s not in sure, -chances[s], s))
        return [culprit(sha) for sha in ranked[:_MOST]]

    def _mentioned(self, fixes: Sequence[Fix], sure: bool) -> Iterator[list[str]]:
        """For each name in the fixes' messages, the earlier commits that it stands for."""
        for fix in fixes:
            for mention in mentions(f"{fix.subject}\n{fix.body}")[:_MOST]:
                if mention.sure == sure and (shas := self._commits.meant_by(mention)):
                    earlier = git.behind(self._repository, shas, [fix.before])
                    yield [s for s in sorted(earlier) if not self._commits.is_passed_over(s)]

    def _alike(self, sha: str, places: Sequence[Place]) -> list[Hit]:
        """By their text alone, as for a commit whose copy on another branch was mended."""
        parents = self._commits[sha].parents
        if not parents or self._commits.is_passed_over(sha):
            return []
        [diff] = git.diffs_of(self._repository, [(parents[0], sha)])
        hits = []
        for _, corrected, suspect in places[:_MOST_PLACES]:
            same = [file for file in diff if file.path == corrected.file.old_path]
            added = {
                Origin(sha, file.path, line.new): line.text
                for file in same or (file for file in diff if role_of(file.path) == "code")
                for hunk in file.hunks
                for line in hunk.lines
                if line.kind == "+" and line.new and telling(line.text)
            }
            texts = [corrected.lines[number - 1] for number in suspect.lines[:_MOST_LINES]]
            if lines := _most_alike(texts, added):
                hits.append(Hit(corrected, suspect, lines))
        return sorted(hits, key=lambda hit: -hit.weight)


def _most_alike(texts: Sequence[str], added: Mapping[Origin, str]) -> list[tuple[Origin, str]]:
    """The longest text decides the place, since a short one may have a twin anywhere."""
    found: list[Origin] = []
    for text in sorted(texts, key=lambda text: -len(text.strip())):
        if found:
            _, path, line = found[0]
            near = [at for at in added if at.path == path and abs(at.line - line) < _SAME_PLACE]
            near = [at for at in near if at not in found]
        else:
            near = list(added) if len(text.strip()) >= _SHORTEST_ALIKE else []
        best = max(near, key=lambda at: likeness(text, added[at]), default=None)
        if best and likeness(text, added[best]) >= _ALIKE:
            found.append(best)
    return [(at, added[at]) for at in sorted(found)]
