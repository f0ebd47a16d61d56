"""Whether an alarm names something that a change removed."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rbtui.core.prs.diffs import FileDiff

_NAME = re.compile(r"(?<!\w)[^\W\d]\w*")
_QUOTED = re.compile(r"""(?<!\w)[`'"‘“]([^\s`'"’”][^`'"’”\n]{0,200})[`'"’”]""")
_CODE_LIKE = re.compile(r"_|[a-z][A-Z]")
_COMMENT = re.compile(r"(?:^|\s)(?:#(?![a-z\[])|//|/\*).*|^\s*\* .*")
_DEFINED = re.compile(
    r"\b(?:def|class|func|function|fn|struct|enum|interface|type|define)\s+(\w+)"
    r"|^(?:(?:export|pub|const|let|var) )*(\w+)\s*(?::[^=]*)?=(?!=)"
    r"|^\w[\w *]*[ *](\w+)\("
)
# Words of both code and messages, which name nothing.
_KEYWORD = re.compile(
    "and|as|assert|async|await|class|const|def|else|except|False|for|from|func|function|if|import"
    "|in|is|let|new|None|not|null|of|or|raise|return|self|this|True|try|use|var|while|with"
)


class RemovedNames:
    def __init__(self, diff: Sequence[FileDiff]) -> None:
        self._by_file: dict[str, set[str]] = {}
        self._defined: set[str] = set()  # modules and definitions, which other files may use
        for file in diff:
            gone = self._by_file[file.path] = set()
            for removed, added in _edits(file):
                lost = _names(removed) - _names(added)
                gone |= lost
                defined = (match for line in removed if (match := _DEFINED.search(line)))
                self._defined |= lost & {name for match in defined for name in match.groups()}
            if file.old_path and file.old_path != file.new_path:
                self._defined.add(posixpath.splitext(posixpath.basename(file.old_path))[0])

    def named_by(self, path: str, message: str, flagged_code: str) -> bool:
        """For an alarm in a changed file. A message that quotes nothing may still name something:
        a word that is in the flagged code, or that no prose would hold."""
        if path not in self._by_file:
            return False
        named = _names(_QUOTED.findall(message))
        if not named:
            in_code = _names([flagged_code])
            named = {n for n in _names([message]) if n in in_code or _CODE_LIKE.search(n)}
        return not (named.isdisjoint(self._by_file[path]) and named.isdisjoint(self._defined))


def _names(lines: Iterable[str]) -> set[str]:
    return {name for line in lines for name in _NAME.findall(line) if not _KEYWORD.fullmatch(name)}


def _edits(file: FileDiff) -> Iterator[tuple[list[str], list[str]]]:
    """The code that each run of changed lines removed, and what it put there."""
    for hunk in file.hunks:
        for unchanged, run in groupby(hunk.lines, lambda line: line.kind == " "):
            if not unchanged:
                code = [(line.kind, _COMMENT.sub("", line.text[:2000])) for line in run]
                yield [t for kind, t in code if kind == "-"], [t for kind, t in code if kind == "+"]
