"""What the commits' messages say: which ones only restyle, and which are about a subject."""

import re
from collections import Counter, defaultdict
from functools import cached_property

from rbtui.core.mining.culprits.mentions import Mention
from rbtui.core.mining.culprits.words import Rarity, words_in
from rbtui.core.mining.fix_messages import reformats
from rbtui.core.mining.merges import Commit, History
from rbtui.core.prs.patches import decode_code
from rbtui.repos import history as git
from rbtui.repos.repository import Repository

_IGNORE_FILE = ".git-blame-ignore-revs"
_COMMON_WORD = 1500  # subjects


class Commits:
    """Those of the history, and any others of the clone that are asked for."""

    def __init__(self, repository: Repository, history: History) -> None:
        self._repository, self._history = repository, history
        self._known = dict(history.commits)
        self._passed_over: dict[str, bool] = {}
        self.boundary = repository.shallow_commits()  # they seem to have written everything

    def __getitem__(self, sha: str) -> Commit:
        if sha not in self._known:  # of another branch, as those just behind it may be
            tips = list(self._history.commits)[-1:]
            near = git.commits_between(self._repository, [sha], *tips) if tips else []
            found = near or git.read_commits(self._repository, [sha])
            self._known |= {commit.sha: commit for commit in found}
        return self._known[sha]

    def age_order(self, sha: str) -> tuple[int, int]:
        return self[sha].committed, self._history.order.get(sha, 0)

    def is_passed_over(self, sha: str) -> bool:
        """Whether it is a merge, or is known to change no meaning."""
        if sha not in self._passed_over:
            commit = self[sha]
            restyles = sha in self._ignored or reformats(commit.subject)
            self._passed_over[sha] = restyles or len(commit.parents) > 1
        return self._passed_over[sha]

    def brought_by(self, sha: str) -> list[str]:
        """The commit itself, or those that it merged."""
        parents = self[sha].parents
        if len(parents) < 2:
            return [sha]
        merged = git.commits_between(self._repository, parents[1:], parents[0])
        return [commit.sha for commit in merged if len(commit.parents) == 1]

    def meant_by(self, mention: Mention) -> list[str]:
        if mention.number:
            return self._prs.get(mention.number, [])
        found = git.read_commits(self._repository, [mention.sha])
        return self.brought_by(found[0].sha) if found else []

    def about(self, words: dict[str, float], before: int, most: int) -> list[str]:
        """Earlier commits whose subjects have most of these weighted words."""
        scores: dict[str, float] = defaultdict(float)
        for word in sorted(words):
            if len(shas := self._by_word.get(word, ())) < _COMMON_WORD:
                weight = words[word] * self.rarity(word)
                for sha in shas:
                    scores[sha] += weight
        earlier = (sha for sha in scores if self._known[sha].committed < before)
        return [sha for sha, _ in Counter({s: scores[s] for s in earlier}).most_common(most)]

    @cached_property
    def rarity(self) -> Rarity:
        """Of a word, among the subjects."""
        return Rarity(self._subjects.values())

    @cached_property
    def _subjects(self) -> dict[str, set[str]]:
        commits = self._history.commits.values()
        return {one.sha: words_in(one.subject[:300]) for one in commits if len(one.parents) < 2}

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        shas = defaultdict(list)
        for sha, words in self._subjects.items():
            for word in words:
                shas[word].append(sha)
        return shas

    @cached_property
    def _prs(self) -> dict[int, list[str]]:
        return {
            pr.number: [commit.sha for commit in pr.commits if len(commit.parents) == 1]
            for pr in self._history.merged({}, {})
        }

    @cached_property
    def _ignored(self) -> set[str]:
        tip = next(reversed(self._history.commits), None)
        listed = decode_code((tip and self._repository.read(tip, _IGNORE_FILE)) or b"")
        return set(re.findall(r"^[ \t]*([0-9a-f]{40})\b", listed.lower(), re.MULTILINE))
