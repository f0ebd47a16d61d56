"""From a path as a reviewer wrote it to a file of the PR, without guessing between two."""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from rbtui.formats.common.items import path_of_uri
from rbtui.formats.reviews.review_folder import path_in_repository

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/|https?:/")
_DIFF_PREFIXES = ("a/", "b/")
_DEEPEST_ROOT = 64


def tidy(path: str) -> str:
    """Forward slashes, and no `./`. A `file:` URI is encoded whichever format it stands in."""
    path = path.strip()
    path = path_of_uri(path) if path[:5].lower() == "file:" else path
    return posixpath.normpath(path.replace("\\", "/")) if path else ""


def is_absolute(path: str) -> bool:
    return bool(_ABSOLUTE.match(path))


def escapes(path: str) -> bool:
    return path == ".." or path.startswith("../")


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def below(path: str, root: str) -> str | None:
    """A tidy path as seen from `root`: the checkout if absolute, else the folder worked in."""
    if not root or is_absolute(root) != is_absolute(path):
        return None
    if not is_absolute(root):
        return posixpath.normpath(f"{root}/{path}")
    prefix = root.rstrip("/") + "/"
    return path[len(prefix) :] if path.casefold().startswith(prefix.casefold()) else None


class Tree:
    """A PR's files. `written` is every path of one report: together they show where it ran."""

    def __init__(self, files: Iterable[str], written: Iterable[str], name: str = "") -> None:
        self._files = set(files)
        self._written = set(written)
        self._prefixes = (*_DIFF_PREFIXES, f"{name}/")

    def __contains__(self, path: str) -> bool:
        return path in self._files

    def resolve(self, written: str, root: str = "", likely_root: str = "") -> list[str]:
        """The files that it may mean. Only an answer of exactly one locates it."""
        path = tidy(written)
        inside = below(path, tidy(root))
        if inside is not None and (self._spelled(inside) or is_absolute(path)):
            return self._spelled(inside)
        if written in self._files:  # a name may hold a backslash or end in a space
            return [written]
        if found := self._spelled(below(path, tidy(likely_root)) or ""):
            return found
        if not self._spelled(path) and (found := self._spelled(path_in_repository(path))):
            return found
        if is_absolute(path):
            return self._under_best_root(path)
        if escapes(path):
            return []
        return self._spelled(path) or self._without_prefix(path) or self._ending_in(path)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for file in sorted(self._files):
            index[_folded(posixpath.basename(file))].append(file)
        return index

    @cached_property
    def _by_spelling(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for file in sorted(self._files):
            index[_folded(file)].append(file)
        return index

    def _spelled(self, path: str) -> list[str]:
        """Windows and macOS report names in another case or Unicode form."""
        return [path] if path in self._files else self._by_spelling.get(_folded(path), [])

    def _without_prefix(self, path: str) -> list[str]:
        return self._spelled(path.partition("/")[2]) if path.startswith(self._prefixes) else []

    def _ending_in(self, path: str) -> list[str]:
        """As a tool writes it when it is run in a subfolder."""
        named = self._by_name.get(_folded(posixpath.basename(path)), [])
        return [file for file in named if file.endswith(f"/{path}")]

    @staticmethod
    def _cuts(path: str) -> Iterator[tuple[str, str]]:
        parts = path.split("/", _DEEPEST_ROOT)
        for depth in range(1, len(parts)):
            yield "/".join(parts[:depth]), "/".join(parts[depth:])

    @cached_property
    def _votes(self) -> Counter[str]:
        """For each folder, how many of the paths are files of the PR if it is the checkout."""
        paths = filter(is_absolute, set(map(tidy, self._written)))
        return Counter(root for p in paths for root, rest in self._cuts(p) if self._spelled(rest))

    def _under_best_root(self, path: str) -> list[str]:
        cuts = [(self._votes[root], self._spelled(rest)) for root, rest in self._cuts(path)]
        most = max((votes for votes, _ in cuts), default=0)
        best = [files for votes, files in cuts if votes == most]
        # Under a root as likely as any it is no file of the PR, as with one in a virtualenv.
        return [file for files in best for file in files] if all(best) else []
