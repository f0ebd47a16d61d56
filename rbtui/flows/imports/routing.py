"""Which PR a file, or a finding in it, is for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath

from rbtui.core.errors import RbtuiError
from rbtui.core.prs.names import is_short_for, number_in
from rbtui.core.records import PullRequest
from rbtui.core.text import one_of
from rbtui.flows.imports.rounds import without_counts
from rbtui.formats.common.items import PrHint, Reading
from rbtui.formats.common.node import fold

_SHORT = 7
_HEX = re.compile(rf"(?<![0-9a-z])[0-9a-f]{{{_SHORT},64}}(?![0-9a-z])")
_NAMED_NUMBER = re.compile(
    r"(?:(?<![a-z])(?:pr|mr|pulls?|requests?)[-_ /#]?|#)(\d{1,9})(?![\da-z])"
)
_YEAR, _TWO = r"(?:19|20)\d\d", r"[0-3]?\d"
_MONTH = r"(?<![a-z])(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
# Dates, times and versions, none of whose numbers is a PR's.
_NOT_A_PR = re.compile(
    rf"(?<!\d)(?:{_YEAR}([-_./]){_TWO}\1{_TWO}|{_TWO}([-_.]){_TWO}\2{_YEAR}|{_YEAR}[01]\d[0-3]\d)"
    r"(?:[t_ -][0-2]\d[-_.:h]?[0-5]\d(?:[-_.:m]?[0-5]\d)?)?(?!\d)"
    rf"|(?<!\d){_YEAR}[-/][01]\d(?!\d)|{_MONTH}[-_ ]?{_TWO}(?!\d)(?:[-_, ]+{_YEAR})?"
    rf"|(?<!\d){_TWO}[-_ ]{_MONTH}(?![a-z])(?:[-_ ]{_YEAR})?|(?<![\d.])\d++(?:\.\d++)++"
    r"|(?<![a-z])(?:round|run|trial|attempt)s?/\d++(?=/)"
)
_ENDS_IN_NUMBER = re.compile(r"(?:(.*)[-_ #])?(\d{1,9})")
_FOLDERS_ABOVE = 3
_LEADING_NUMBER = re.compile(r"^(\d{1,9})(?![\da-z])")
_NUMBER = re.compile(r"(?<![\da-z])(\d{1,9})(?![\da-z])")


def _repository_name(nwo: str) -> str:
    return nwo.rpartition("/")[2].lower()


class PrIndex:
    def __init__(self, prs: Iterable[PullRequest]) -> None:
        self.by_key: dict[str, PullRequest] = {}
        self._by_head: dict[str, list[PullRequest]] = defaultdict(list)
        self._by_number: dict[int, list[PullRequest]] = defaultdict(list)
        for pr in prs:
            self.add(pr)

    def add(self, pr: PullRequest) -> None:
        self.by_key[pr.key] = pr
        self._by_head[pr.head[:_SHORT]].append(pr)
        self._by_number[pr.number].append(pr)

    def at(self, commit: str) -> list[PullRequest]:
        """The PRs whose head this is."""
        alike = self._by_head.get(commit[:_SHORT], []) if len(commit) >= _SHORT else []
        return [pr for pr in alike if pr.head.startswith(commit) or commit.startswith(pr.head)]

    def named_by(self, hint: PrHint) -> list[PullRequest]:
        """By key, else by head and number, else by repository and number."""
        if hint.key in self.by_key:
            return [self.by_key[hint.key]]
        if hint.head:
            found = [pr for pr in self.at(hint.head) if hint.number in (None, pr.number)]
            return [pr for pr in found if pr.nwo.lower() == hint.nwo.lower()] or found
        if hint.number is None and (number := number_in(hint.key)):
            return self._by_number.get(number, [])
        if hint.number is None:
            return [pr for key, pr in self.by_key.items() if is_short_for(hint.key, key)]
        numbered = self._by_number.get(hint.number, [])
        if not hint.nwo:
            return numbered
        # A clone that came by path or bundle may not know its owner.
        return [pr for pr in numbered if pr.nwo.lower() == hint.nwo.lower()] or [
            pr for pr in numbered if _repository_name(pr.nwo) == _repository_name(hint.nwo)
        ]

    def named_plainly(self, names: Sequence[str]) -> list[PullRequest]:
        """By a key, a head or `pr-12`, in the first of the names that has one."""
        for name in names:
            if name in self.by_key:
                return [self.by_key[name]]
            found = [pr for commit in _HEX.findall(name.lower()) for pr in self.at(commit)]
            if found := found or self._numbered(_marked_numbers(name)):
                return _narrowed(found, names)
        return []

    def named_by_number(self, names: Sequence[str]) -> list[PullRequest]:
        """By each name that is only a number, or a repository's name and a number."""
        found = []
        for match in filter(None, map(_ENDS_IN_NUMBER.fullmatch, _undated(names))):
            before = fold(match[1] or "")
            found += [
                pr
                for pr in self._numbered([match[2]])
                if not before or before.endswith(fold(_repository_name(pr.nwo)) or "/")
            ]
        return _narrowed(found, names)

    def named_loosely(self, names: Sequence[str], any_number: bool) -> list[PullRequest]:
        """By a number that nothing marks as a PR's."""
        for name in map(without_counts, _undated(names)):
            numbers = _LEADING_NUMBER.findall(name) or _NUMBER.findall(name) * any_number
            if found := self._numbered(numbers):
                return _narrowed(found, names)
        return []

    def _numbered(self, numbers: Iterable[str]) -> list[PullRequest]:
        return [pr for number in numbers for pr in self._by_number.get(int(number), [])]


def _undated(names: Sequence[str]) -> list[str]:
    """In lower case. A date may span several folders, as in `2026/01/12`."""
    path = "/".join(reversed(names)).lower()
    return _NOT_A_PR.sub("~", path).split("/")[::-1]


def _marked_numbers(name: str) -> list[str]:
    text = without_counts(name).lower()
    marked = _NAMED_NUMBER.finditer(text)
    return [match[1] for match in marked if not _NOT_A_PR.match(text, match.start(1))]


def _narrowed(found: list[PullRequest], names: Sequence[str]) -> list[PullRequest]:
    whole = "/".join(reversed(names)).lower()
    found = [pr for pr in found if pr.key.lower() in whole] or found
    found = [pr for pr in found if _repository_name(pr.nwo) in whole] or found
    found = [pr for pr in found if fold(pr.nwo) in fold(whole)] or found
    return list(dict.fromkeys(found))


def _names_in(path: PurePath) -> list[str]:
    """From the file outwards."""
    return [path.stem, *reversed(path.parent.parts)]


def _folders_above(source: Path, is_folder: bool) -> list[str]:
    """The folder that was named or that holds the file, and those typed above it."""
    folder = source if is_folder else source.parent
    typed = [part for part in reversed(folder.parts) if part != folder.anchor]
    nearest = folder.resolve().name if folder.name in ("", "..") else folder.name
    return [nearest, *typed[1:_FOLDERS_ABOVE]]


def only(found: list[PullRequest], name: str) -> PullRequest | None:
    if len(found) > 1:
        raise RbtuiError(
            f"{name} could be for {one_of(pr.key for pr in found[:10])}.",
            "Name the PR with --pr, or put its key in the file's name.",
        )
    return next(iter(found), None)


class Router:
    """`source` is the file or folder that was named, or None for a pipe."""

    def __init__(
        self, prs: Iterable[PullRequest], chosen: PullRequest | None, source: Path | None
    ) -> None:
        self._index, self.chosen = PrIndex(prs), chosen
        self._in_folder = bool(source and source.is_dir())
        self._above = _folders_above(source, self._in_folder) if source else []
        self.brought_by: dict[PullRequest, str] = {}  # each new PR's file
        self.notes: list[str] = []

    def names(self, pr: PullRequest, name: PurePath) -> bool:
        """Whether the file's own name says that it is for the PR."""
        stem = [name.stem]
        return pr in (self._index.named_plainly(stem) or self._index.named_loosely(stem, True))

    def _named_in(self, name: PurePath) -> list[PullRequest]:
        index, inner = self._index, _names_in(name)
        if plainly := index.named_plainly([*inner, *self._above]):
            return plainly
        if any(map(_marked_numbers, inner)):
            return []  # it is for a PR that is not here
        # A bare number further up is more often a job's or a user's.
        nearest = _undated([*inner[-1:], *self._above])[1:2]
        by_number = index.named_by_number(inner) or index.named_by_number(nearest)
        if by_number or any(map(_marked_numbers, self._above[:1])):
            return by_number
        return index.named_loosely(inner, self._in_folder)

    def _is_for_another(self, name: PurePath, pr: PullRequest) -> bool:
        """Whether a path in the folder names a PR, here or not, and not this one."""
        inner = _names_in(name)
        if named := self._index.named_plainly(inner):
            return pr not in named
        if pr.number and any(map(_marked_numbers, inner)):
            return True
        named = self._index.named_by_number(["", *inner[1:]])
        return bool(named) and pr not in named

    def route(
        self, reading: Reading, name: PurePath, hint: PrHint | None, own: Reading, alone: bool
    ) -> PullRequest | None:
        """`own` is what the file holds under this hint, and `alone` says that it has no other."""
        if hint in reading.covered and hint is not None and hint != PrHint():
            return self._route_whole_result(reading, hint)
        named = self._index.named_by(hint) if hint else []
        if self.chosen:
            if self._in_folder and not hint and self._is_for_another(name, self.chosen):
                return None
            if (
                not hint
                or self.chosen in named
                or (hint.number == self.chosen.number and not named)
            ):
                return self.chosen
            if alone and not named and not self._in_folder:
                note = f"{reading.name} names {hint}, and was taken for {self.chosen.key}."
                self.notes.append(note)
                return self.chosen
            return None
        commits = {reading.commit, *(one.commit for item in own.items for one in item.anchors)}
        seen = list(dict.fromkeys(pr for commit in commits for pr in self._index.at(commit)))
        in_name = self._named_in(name)
        if hint and hint != PrHint():
            for evidence in (in_name, seen):
                named = [pr for pr in named if pr in evidence] or named
            return only(named or seen, reading.name)
        pr = only([pr for pr in in_name if pr in seen] or in_name or seen, reading.name)
        if pr is None and len(self._index.by_key) == 1 and not self._in_folder:
            [pr] = self._index.by_key.values()
            if pr.number and any(map(_marked_numbers, [name.stem, *self._above[:1]])):
                pr = None
        if pr is None and (own.items or own.failures or not (reading.by_author or self._in_folder)):
            raise RbtuiError(
                f"{reading.name} does not say which of this workspace's PRs it is for.",
                "Name the PR with --pr, or put its key or number in the file's name. "
                "`rbtui pr list` shows them.",
            )
        return pr

    def _route_whole_result(self, reading: Reading, hint: PrHint) -> PullRequest | None:
        """A ReviewBench file is for one revision, and can bring its PR with it."""
        named, chosen = self._index.named_by(hint), self.chosen
        if chosen:
            if chosen in named or chosen in self._index.at(hint.head):
                named = [chosen]
            elif self._in_folder or len(reading.covered) > 1:
                return None
            else:
                raise RbtuiError(
                    f"{reading.name} is for {hint}, not {chosen.key}.", "Leave --pr out."
                )
        pr = only(named, reading.name)
        if pr and hint.head and pr.head and pr not in self._index.at(hint.head):
            raise RbtuiError(
                f"{reading.name} is for head {hint.head}, but {pr.key} is at {pr.head}.",
                "Correct its `pr` object, or review that revision.",
            )
        if pr is None:
            pr = hint.pull_request() if hint.key or (hint.head and hint.base) else None
            if pr is None or pr.key in self._index.by_key:
                raise RbtuiError(
                    f"{reading.name} is for {hint}, which is not in this workspace.",
                    "Add the PR first, or give its `pr` object repo, pr_number, base and head.",
                )
            self._index.add(pr)
            self.brought_by[pr] = reading.name
        return pr
