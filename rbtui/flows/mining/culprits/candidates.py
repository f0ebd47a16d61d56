"""The commits that may have brought a fault, each with the signals for and against it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rbtui.core.mining.culprits.likelihood import Signals
from rbtui.core.mining.culprits.lineage import Change
from rbtui.core.mining.culprits.words import identifiers, parts_of, words_in
from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.fix_messages import fix_message, intent
from rbtui.core.mining.suspects import names_in
from rbtui.core.text import counted
from rbtui.flows.mining.culprits.authorship import Authorship, Shares, names_changed
from rbtui.flows.mining.culprits.commits import Commits
from rbtui.flows.mining.culprits.file_history import FileHistories
from rbtui.flows.mining.culprits.places import mended_places
from rbtui.flows.mining.fixes import Fix
from rbtui.repos import history as git
from rbtui.repos.repository import Repository

_BEST_OF_EACH = 10  # commits that one signal puts forward
_DAY = 86400
_LONGEST_REPORT = 4000
_TELLING_WORD = 3.5  # a rarity: about one subject in thirty


class Candidates:
    """`signals` has each one's, by its hash."""

    def __init__(
        self,
        repository: Repository,
        commits: Commits,
        files: FileHistories,
        fixes: Sequence[Fix],
        report: str,
    ) -> None:
        self._commits, self._fixed = commits, min(fix.commit.committed for fix in fixes)
        report = report[:_LONGEST_REPORT]
        text = "\n".join([report, *(fix_message(fix.subject, fix.body) for fix in fixes)])
        titles = [report.partition("\n")[0], *(fix.subject for fix in fixes)]
        self._headline = words_in(" ".join(titles))
        self._said = {
            word: commits.rarity(word) * (1 if word in self._headline else 0.5)
            for word in sorted(words_in(text) | self._headline)
        }
        self._length = math.hypot(*self._said.values()) or 1
        self.places = mended_places(repository, fixes, report)
        in_code = [place for place in self.places if role_of(place[1].file.path) != "docs"]
        self.authors = authors = Authorship(files, commits, in_code, self._said)

        own = {fix.commit.sha for fix in fixes}
        self._changes: dict[str, list[Change]] = defaultdict(list)
        for change in sorted(authors.changes, key=lambda one: commits.age_order(one.commit)):
            # One that wrote no line here, and brought no name, only moved or restyled code.
            wrote = change.commit in authors.hits or authors.around.get(change.commit)
            if (wrote or change.names) and not commits.is_passed_over(change.commit):
                self._changes[change.commit].append(change)
        self._first_names: dict[str, list[str]] = defaultdict(list)
        self._names = self._who_brought_names(text)
        far = commits.about(self._said, self._fixed, 6 * _BEST_OF_EACH)
        far = sorted(far, key=lambda sha: -self._subject(sha))[:_BEST_OF_EACH]
        far = [sha for sha in far if not commits.is_passed_over(sha)]
        self._code = {
            sha: self._cosine(set().union(*(change.words for change in changes)), 200)
            for sha, changes in self._changes.items()
        }
        subjects = {sha: self._subject(sha) for sha in self._changes}
        removed = {sha: own for sha, own in authors.removed.items() if sha in self._changes}
        found = git.behind(repository, far, [fix.before for fix in fixes]) | set(authors.hits)
        for shares in (authors.around, removed, self._names, self._code, subjects):
            found.update(sorted(shares, key=lambda sha: (-shares[sha], sha))[:_BEST_OF_EACH])
        self.signals = {sha: self._signals(sha) for sha in sorted(found - own)}

    def _signals(self, sha: str) -> Signals:
        commit, authors = self._commits[sha], self.authors
        days = max(self._fixed - commit.committed, 0) / _DAY
        headline = math.hypot(*map(self._commits.rarity, sorted(self._shared_words(sha))))
        message = self._cosine(words_in(f"{commit.subject} {commit.body[:1500]}"))
        added = sum(len(edit.added) for one in self._changes.get(sha, ()) for edit in one.edits)
        last, removed = (math.sqrt(own.get(sha, 0)) for own in (authors.last, authors.removed))
        undone = authors.undone.get(sha, 0)
        return Signals(
            changed=math.sqrt(authors.changed.get(sha, 0)),
            undone=undone,
            last=last,
            around=math.sqrt(authors.around.get(sha, 0)),
            removed=removed,
            names=math.sqrt(self._names.get(sha, 0)),
            message=headline / 20 + 1.25 * message,
            vocabulary=2.5 * self._code.get(sha, 0),
            size=math.log1p(added) / 5,
            rewrote=last * removed * (1 - undone),
            decades=days / 3650,
            age=math.log1p(days) / 4,
            is_fix=float(intent(commit.subject) == "fix"),
        )

    def evidence(self, sha: str) -> tuple[str, ...]:
        """What speaks for a commit, in words."""
        plain = "Changed the same file" if sha in self._changes else "Its message has like words"
        return tuple(self._evidence(sha)) or (plain,)

    def _evidence(self, sha: str) -> Iterator[str]:
        authors = self.authors
        hits = authors.hits.get(sha, [])
        if wrote := sum(len(hit.lines) for hit in hits if not hit.suspect.inserted):
            suspects = (place[2] for place, _ in authors.places)
            lines = max(sum(len(one.lines) for one in suspects if not one.inserted), wrote)
            which = "the line" if lines == 1 else f"{wrote} of the {counted(lines, 'line')}"
            form = "" if authors.last.get(sha) else "an earlier form of "
            yield f"Wrote {form}{which} that the fix changes"
        elif hits:
            yield "Wrote the code beside which the fix adds its own"
        if authors.undone.get(sha, 0) >= 0.5:
            yield "The fix takes back its edit"
        if (share := authors.around.get(sha, 0)) >= 0.05:
            much = "most" if share > 0.5 else "much" if share > 0.2 else "some"
            yield f"Wrote {much} of the code around the fault"
        if authors.removed.get(sha, 0) >= 0.16:
            yield "Reworked older code here" if hits else "Took out code at this place"
        if names := self._first_names.get(sha):
            yield f"First used {', '.join(names[:3])} here"
        rarity = self._commits.rarity
        telling = {word for word in self._shared_words(sha) if rarity(word) >= _TELLING_WORD}
        subject = identifiers(self._commits[sha].subject)
        if words := [word for word in dict.fromkeys(subject) if telling & set(parts_of(word))]:
            yield f"Its subject is about the same: {', '.join(words[:4])}"

    def _shared_words(self, sha: str) -> set[str]:
        return words_in(self._commits[sha].subject) & self._headline

    def _subject(self, sha: str) -> float:
        return self._cosine(words_in(self._commits[sha].subject))

    def _cosine(self, words: set[str], padding: float = 40) -> float:
        """With what was said about the fault. The padding keeps one word from counting as all."""
        rarity, said = self._commits.rarity, self._said
        shared = math.fsum(said[word] * rarity(word) for word in words if word in said)
        if not shared:
            return 0
        return shared / self._length / math.sqrt(math.fsum(rarity(w) ** 2 for w in words) + padding)

    def _who_brought_names(self, text: str) -> Shares:
        """Over three sets of identifiers: those at the places, those added, and those reported."""
        at_places: dict[str, float] = defaultdict(float)
        added: dict[str, float] = defaultdict(float)
        for (_, corrected, suspect), weight in self.authors.places:
            old = names_in(corrected.lines[number - 1] for number in suspect.lines)
            weights = dict.fromkeys(old, 0.4)
            weights |= dict.fromkeys(names_changed(corrected, suspect), 1.0)
            if function := corrected.function_at(suspect.lines[0]):
                weights[function.name.rpartition(".")[2]] = 0.5
            for name, own in weights.items():
                reported = sum(self._said.get(part, 0) for part in parts_of(name))
                at_places[name] += weight * own * (1 + reported / 8)
            for name in names_in(suspect.added) - old:
                added[name] += weight
        compound = dict.fromkeys((n for n in identifiers(text) if len(parts_of(n)) > 1), 1.0)

        wanted = {*at_places, *added, *compound}
        first: dict[str, str] = {}
        uses: Counter[str] = Counter()
        for sha, changes in self._changes.items():
            for name in wanted.intersection(name for one in changes for name in one.brought):
                first.setdefault(name, sha)
                uses[name] += 1
        shares: Shares = defaultdict(float)
        for weights in (at_places, added, compound):
            rare = {n: weights[n] / math.sqrt(uses[n]) for n in sorted(weights) if n in first}
            whole = sum(rare.values()) + 0.15 * max(weights.values(), default=1)
            for name, weight in sorted(rare.items(), key=lambda pair: -pair[1]):
                shares[first[name]] += weight / whole / 3
                if weight / whole >= 0.15 and name not in self._first_names[first[name]]:
                    self._first_names[first[name]].append(name)
        return shares
